"""One self-contained HTML page for stakeholders."""

import base64
import io
from collections.abc import Callable
from pathlib import Path

import jinja2
import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from contextbath.errors import InputError
from contextbath.files import PathLike, write_atomically
from contextbath.rulesets.kinds import plain_name
from contextbath.values import Json
from contextbath.workbench.audit.auditing import audit
from contextbath.workbench.measure import counting, describing, metrics
from contextbath.workbench.measure.evaluation import Evaluation
from contextbath.workbench.measure.tables import NEED_METRICS
from contextbath.workbench.present import plots
from contextbath.workbench.simulate.cost import Prices, project

EXAMPLE_PRICES = Prices(input=3.0, cached=0.3, cache_write=3.75)
_KEPT = {
    "judged": "what a successor must know, as a model judged it",
    "handover": "what a successor must know",
    "recall": "the text that was still needed",
}
_TURNS = (1, 5, 20, 100)
_EXAMPLES, _LOSSES = 3, 8


def report(
    evaluation: Evaluation,
    out: PathLike = "report.html",
    *,
    variant: str | None = None,
    prices: Prices | None = None,
    corrections: Evaluation | None = None,
    case: str | None = None,
    note: str = "",
) -> Path:
    """Write the report on `variant`, by default the first.

    `corrections` is another evaluation to take the links from, `case` the one to show before and after, and `note`
    a line about the data.
    """
    name = evaluation.variant(variant)
    ran = _ran(evaluation, name)
    rule_sets = [other for other in evaluation.variants if "rules" in evaluation.provenance["variants"][other]]
    shown = next((other for other in (name, *rule_sets) if other in rule_sets), None)
    lead, partial = metrics.lead(ran), counting.partial_variants(evaluation.cases)
    points = swept if len(swept := evaluation.select("sweep")) else ran
    columns = ["cases", "failed", "over_budget", lead, "handover", "reduction", "recall", *NEED_METRICS]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("contextbath.workbench.present", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["percent"] = lambda share: "–" if pd.isna(share) else f"{share:.0%}"
    environment.filters["plain_kind"] = plain_name
    page = environment.get_template("report.html").render(
        name=name,
        note=note,
        headline=headline(evaluation, name),
        figures={"reduction": metrics.value(ran, "reduction"), "kept": metrics.value(ran, lead)},
        kept=_KEPT[lead],
        remarks=list(describing.unfairness(evaluation.cases)),
        recoverable=_recoverable(evaluation, name),
        summary=evaluation.summary().drop(index=partial).filter(list(dict.fromkeys(columns))),
        titles=metrics.TITLES | {"cases": "Cases", "failed": "Failed", "over_budget": "Over budget"},
        frontier=_chart(lambda ax: plots.frontier(evaluation, ax=ax), 5)
        if points[metrics.lead(points)].notna().any()
        else "",
        dropped=_chart(lambda ax: plots.dropped(evaluation, "kind", shown, ax), 4.2) if shown else "",
        example=evaluation.show(case or _typical(_ran(evaluation, shown)), shown) if shown else "",
        has_needs=bool(ran[list(NEED_METRICS)].notna().any(axis=None)),
        is_typical=case is None,
        links=_links(corrections or evaluation, name),
        losses=evaluation.worst_losses(name, _LOSSES).to_dict("records"),
        cost=_cost(ran, prices),
        provenance=evaluation.provenance,
    )
    return write_atomically(out, page)


def headline(evaluation: Evaluation, variant: str) -> str:
    """The result in a plain sentence."""
    ran = _ran(evaluation, variant)
    lead = metrics.lead(ran)
    reduction, share, number = metrics.value(ran, "reduction"), metrics.value(ran, lead), ran["transcript"].nunique()
    change = f"removed {reduction:.0%} of the tokens" if reduction >= 0 else f"added {-reduction:.0%} to the tokens"
    kept = "" if pd.isna(share) else f" and kept {share:.0%} of {_KEPT[lead]}"
    return f"On {number:,} transcript{'s' * (number != 1)}, {variant} {change}{kept}."


def _ran(evaluation: Evaluation, variant: str) -> pd.DataFrame:
    cases = counting.counted(evaluation.cases[evaluation.cases["variant"] == variant])
    if cases["failed"].all():
        raise InputError(f"{variant} failed on every case: {cases['error'].iloc[0]}")
    return cases[~cases["failed"]]


def _typical(cases: pd.DataFrame) -> str:
    """The case nearest the median in recall and reduction: not one picked to flatter."""
    scores = cases[[metrics.lead(cases), "reduction"]].dropna(axis="columns", how="all")
    distance = (scores - scores.median()).abs().fillna(1).sum(axis="columns")
    return str(cases["case"].iloc[int(distance.argmin())])


def _recoverable(evaluation: Evaluation, variant: str) -> float:
    return float((evaluation.select("losses", variant=variant)["fate"] == "archive").mean())


def _chart(draw: Callable[[Axes], Axes], height: float) -> str:
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "contextbath", "font.size": 12}):
        figure = Figure(figsize=(10, height), layout="constrained")
        draw(figure.subplots())
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def _links(evaluation: Evaluation, variant: str) -> Json:
    name = variant if variant in evaluation.variants else evaluation.variant()
    findings = audit(evaluation, name).findings
    found = {outcome: rows.to_dict("records") for outcome, rows in findings.groupby("outcome")}
    unlabelled = evaluation.select("links", variant=name, outcome="unlabelled").to_dict("records")
    examples = {outcome: found.get(outcome, []) for outcome in ("caught", "missed", "false")}
    return {
        "variant": name,
        "counts": {outcome: len(rows) for outcome, rows in examples.items()} | {"unlabelled": len(unlabelled)},
        "examples": {
            key: rows[:_EXAMPLES] for key, rows in (examples if found else {"unlabelled": unlabelled}).items() if rows
        },
        "chart": _chart(lambda ax: plots.corrections(evaluation, name, ax), 4) if found else "",
    }


def _cost(cases: pd.DataFrame, prices: Prices | None) -> Json:
    before, after = float(cases["tokens_before"].mean()), float(cases["tokens_after"].mean())
    projection = project(before, after, prices or EXAMPLE_PRICES)
    return {
        "before": round(before),
        "after": round(after),
        "prices": prices or EXAMPLE_PRICES,
        "is_example": prices is None,
        "turns": projection.turns_to_pay_off,
        "rows": [(turns, *(1000 * cost for cost in projection.costs(turns))) for turns in _TURNS],
    }
