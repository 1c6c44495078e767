"""The report on an evaluation: which variant keeps most. It has no bill, since each case is compacted only once."""

import pandas as pd
from matplotlib.figure import Figure

from contextbath.errors import InputError
from contextbath.values import Json
from contextbath.workbench.audit.auditing import OUTCOMES, audit
from contextbath.workbench.audit.outcomes import STALE
from contextbath.workbench.measure import counting, describing, metrics
from contextbath.workbench.measure.evaluation import Evaluation
from contextbath.workbench.measure.tables import NEED_METRICS
from contextbath.workbench.passages import passages_of
from contextbath.workbench.present import plots
from contextbath.workbench.present.pages.parts import MOST_LOSSES, MOST_STALE, before_and_after, chart
from contextbath.workbench.simulate.advice import KEPT
from contextbath.workbench.simulate.cost import Prices, project
from contextbath.workbench.variants.resolve import BASELINES

_KEPT = {
    "judged": f"{KEPT}, as a model judged it",
    "handover": KEPT,
    "recall": "of the text that was still needed",
}
_EXAMPLES = 2


def facts(
    evaluation: Evaluation,
    variant: str | None,
    case: str | None,
    least: float,
    prices: Prices | None,
    corrections: Evaluation | None,
) -> Json:
    name = evaluation.variant(variant)
    ran = _ran(evaluation, name)
    lead = metrics.lead(ran)
    summary = evaluation.summary().drop(index=counting.partial_variants(evaluation.cases))
    faults = [column for column in ("over_budget", "failed") if summary[column].any()]
    points = swept if len(swept := evaluation.select("sweep")) else ran
    has_frontier, has_texts = points[metrics.lead(points)].notna().any(), evaluation.provenance["details"]
    before, after = (float(ran[column].mean()) for column in ("tokens_before", "tokens_after"))
    checked = audit(evaluation, name).corrections.dropna(subset="outcome") if has_texts else None

    def frontier(figure: Figure, _: bool) -> None:
        plots.frontier(evaluation, ax=figure.subplots()).set_title(
            "Removed against kept", loc="left", fontweight="bold"
        )

    return {
        "name": name,
        "headline": headline(evaluation, name),
        "best": _best(summary, lead, least),
        "lead": lead,
        "kept": _KEPT[lead],
        "figures": {"reduction": metrics.value(ran, "reduction"), "kept": metrics.value(ran, lead)},
        "interval": metrics.interval(ran, lead),
        "sizes": {"before": before, "after": after},
        "summary": summary.filter(list(dict.fromkeys(["reduction", lead, *NEED_METRICS, *faults]))),
        "titles": metrics.TITLES
        | {"handover": "Kept of what it must know", "failed": "Failed", "over_budget": "Over budget"},
        "remarks": list(describing.unfairness(evaluation.cases)),
        "frontier": has_frontier and chart(frontier, 5, 5),
        "example": has_texts and _example(evaluation, ran, case),
        "is_typical": case is None,
        "stale": None if checked is None else _stale(checked),
        "links": _links(corrections or evaluation, name),
        "losses": evaluation.worst_losses(name, MOST_LOSSES).to_dict("records"),
        "has_needs": bool(ran[list(NEED_METRICS)].notna().any(axis=None)),
        "prices": prices,
        "turns": prices and project(before, after, prices).turns_to_pay_off,
        "rule_sets": [other for other, about in evaluation.provenance["variants"].items() if "rules" in about],
        "provenance": evaluation.provenance,
    }


def headline(evaluation: Evaluation, variant: str) -> str:
    """The result in a plain sentence."""
    ran = _ran(evaluation, variant)
    lead = metrics.lead(ran)
    reduction, share, number = metrics.value(ran, "reduction"), metrics.value(ran, lead), ran["transcript"].nunique()
    change = f"removed {reduction:.0%} of the tokens" if reduction >= 0 else f"added {-reduction:.0%} to the tokens"
    kept = "" if pd.isna(share) else f" and kept {share:.0%} {_KEPT[lead]}"
    return f"On {number:,} transcript{'s' * (number != 1)}, {variant} {change}{kept}."


def _ran(evaluation: Evaluation, variant: str) -> pd.DataFrame:
    cases = counting.counted(evaluation.cases[evaluation.cases["variant"] == variant])
    if cases["failed"].all():
        raise InputError(f"{variant} failed on every case: {cases['error'].iloc[0]}")
    return cases[~cases["failed"]]


def _best(summary: pd.DataFrame, lead: str, least: float) -> Json | None:
    """The one that keeps most, unless it does so by mostly passing its budget or by hardly compacting."""
    if lead not in summary or (tried := summary[(summary["failed"] == 0) & (summary["reduction"] > 0)]).empty:
        return None
    holds_budget = 2 * tried["over_budget"] <= tried["cases"]
    tried = tried[holds_budget] if holds_budget.any() else tried
    good = tried[tried[lead] >= least]
    among = tried if good.empty else good[2 * good["reduction"] >= good["reduction"].max()]
    row = among.sort_values([lead, "reduction"], ascending=False, kind="stable").iloc[0]
    return {"name": row.name, "kept": row[lead], "is_enough": not good.empty, "is_baseline": row.name in BASELINES}


def _example(evaluation: Evaluation, ran: pd.DataFrame, case: str | None) -> Json:
    """By default it is the case nearest the median in quality and reduction, and not one picked to flatter."""
    scores = ran[[metrics.lead(ran), "reduction"]].dropna(axis="columns", how="all")
    distance = (scores - scores.median()).abs().fillna(1).sum(axis="columns")
    case, variant = case or str(ran["case"].iloc[int(distance.argmin())]), ran["variant"].iloc[0]
    passages, text = passages_of(evaluation.case(case).request), evaluation.text(case, variant)
    row = evaluation.select("cases", case=case, variant=variant).iloc[0]
    return {"transcript": row["transcript"]} | before_and_after(
        passages, text, row["tokens_before"], row["tokens_after"]
    )


def _stale(checked: pd.DataFrame) -> Json:
    stale = checked[checked["outcome"] == STALE].rename(columns={"case": "transcript"})
    return {"of": len(checked), "count": len(stale), "rows": stale.head(MOST_STALE).to_dict("records")}


def _links(evaluation: Evaluation, variant: str) -> Json | None:
    """How many labelled corrections it recognised as such."""
    name = variant if variant in evaluation.variants else evaluation.variant()
    if (findings := audit(evaluation, name).findings).empty:
        return None
    rows = {outcome: findings[findings["outcome"] == outcome] for outcome in OUTCOMES}
    examples = {outcome: own.head(_EXAMPLES).to_dict("records") for outcome, own in rows.items() if len(own)}
    return {"variant": name, "counts": {outcome: len(own) for outcome, own in rows.items()}, "examples": examples}
