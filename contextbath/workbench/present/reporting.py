"""One self-contained HTML page for stakeholders, on a simulation or an evaluation."""

from pathlib import Path

import jinja2

from contextbath.errors import InputError
from contextbath.files import PathLike, write_atomically
from contextbath.version import __version__
from contextbath.workbench.figures import money, number_of, percent
from contextbath.workbench.measure.evaluation import Evaluation
from contextbath.workbench.present.pages import bill, scores
from contextbath.workbench.present.pages.parts import described
from contextbath.workbench.simulate.advice import LEAST_QUALITY, checked_quality
from contextbath.workbench.simulate.cost import Prices
from contextbath.workbench.simulate.simulation import Simulation


def report(
    evaluation: Evaluation | Simulation,
    out: PathLike = "report.html",
    *,
    variant: str | None = None,
    prices: Prices | None = None,
    corrections: Evaluation | None = None,
    case: str | None = None,
    note: str = "",
    least_quality: float = LEAST_QUALITY,
) -> Path:
    """Write a page that recommends what keeps `least_quality`. Only that of a simulation can speak of the bill.

    `variant` is the one to show in detail, `case` the session or case to show before and after, and `note` a line
    about the data. With an evaluation, `corrections` is another one to take the labelled corrections from.
    """
    least = checked_quality(least_quality)
    if isinstance(evaluation, Simulation):
        if prices or corrections:
            raise InputError("prices and corrections go with an evaluation; a simulation has its own")
        template, facts = "bill.html", bill.facts(evaluation, variant, case, least)
    elif isinstance(evaluation, Evaluation):
        template, facts = "scores.html", scores.facts(evaluation, variant, case, least, prices, corrections)
    else:
        raise InputError(f"expected the result of simulate or of evaluate, got {type(evaluation).__name__}")
    page = _environment().get_template(template).render(facts, note=note, least=least, version=__version__)
    return write_atomically(out, page)


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("contextbath.workbench.present", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"percent": percent, "money": money, "number_of": number_of, "described": described}
    environment.filters["whole"] = "{:,.0f}".format
    return environment
