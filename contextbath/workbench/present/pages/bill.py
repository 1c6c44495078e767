"""The report on a simulation: which setting to use, and what it is worth."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from contextbath.errors import InputError, unknown_name
from contextbath.values import Json
from contextbath.workbench.present import bill_plots
from contextbath.workbench.present.pages.parts import MOST_LOSSES, MOST_STALE, before_and_after, chart
from contextbath.workbench.simulate.advice import setting_of
from contextbath.workbench.simulate.simulation import CAVEAT, Simulation
from contextbath.workbench.simulate.totals import in_turns, is_counted


def facts(simulation: Simulation, variant: str | None, case: str | None, least: float) -> Json:
    advice, overall = simulation.recommend(least, variant), simulation.recommend(least)
    found: Json = {
        "simulation": simulation,
        "advice": advice,
        "better": overall if overall.pays and overall.variant != advice.variant else None,
        "each": {name: simulation.recommend(least, name) for name in simulation.variants},
        "sessions": simulation.sessions["transcript"].nunique(),
        "rule_sets": simulation.rule_sets,
        "caveat": CAVEAT,
    }
    return found | (_details(simulation, setting_of(advice.figures), case, least) if advice.figures else {})


def _details(simulation: Simulation, setting: Mapping[str, Any], case: str | None, least: float) -> Json:
    counted = simulation.sessions[is_counted(simulation.sessions)]
    keys = counted[["transcript", *setting]].merge(pd.DataFrame([setting]))
    compactions, stale = simulation.compactions.merge(keys), simulation.stale.merge(keys)
    losses = simulation.worst_losses(**setting, limit=len(simulation.losses)).merge(keys[["transcript"]])
    last = _example(compactions.drop_duplicates("transcript", keep="last"), case)
    name = last["transcript"]
    text = simulation.text(name, **setting, compaction=last["compaction"])
    sizes = last["history_tokens"], last["text_tokens"]

    def heat_maps(figure: Figure, is_narrow: bool) -> None:
        axs = figure.subplots(*((2, 1) if is_narrow else (1, 2)))
        bill_plots.heat_maps(simulation, setting["variant"], least, list(axs))

    return {
        "example": last | before_and_after(simulation.before(name, **setting), text, *sizes),
        "is_typical": case is None,
        "without_usage": counted[counted["has_usage"].eq(False)]["transcript"].nunique(),
        "least_kept": compactions["handover"].min(),
        "stale": in_turns(stale).head(MOST_STALE).to_dict("records"),
        "losses": losses.head(MOST_LOSSES).to_dict("records"),
        "context": chart(lambda figure, _: bill_plots.context(simulation, name, **setting, ax=figure.subplots()), 4, 4),
        "heat_maps": chart(heat_maps, 3.8, 6.4),
    }


def _example(lasts: pd.DataFrame, case: str | None) -> Json:
    """By default it is the one that keeps the median share, and not one picked to flatter."""
    if case is not None:
        if case not in set(lasts["transcript"]):
            raise InputError(unknown_name("compacted session", case, lasts["transcript"]))
        lasts = lasts[lasts["transcript"] == case]
    rows = lasts.sort_values("handover", kind="stable").to_dict("records")
    return {str(name): value for name, value in rows[(len(rows) - 1) // 2].items()}
