"""Floors under the audit's figures."""

from collections.abc import Iterator, Mapping

from contextbath.workbench.audit.auditing import Audit
from contextbath.workbench.audit.outcomes import SAFE, STALE, UNCLEAR
from contextbath.workbench.audit.survey import DETECTOR
from contextbath.workbench.measure import comparison

_BASES = {"never_stale": ["confirmed", "labelled"], "likely_never_stale": ["likely"]}
FIGURES = (*_BASES, "reviewed_precision", "detector_precision")
"""Any other floor is under a metric of the evaluation."""
_NOTHING = {
    "never_stale": "it was given no confirmed or labelled correction; pass --answers, or gate on likely_never_stale",
    "likely_never_stale": "it was given no likely correction",
    "reviewed_precision": "none of its links was reviewed; for the suspected messages, gate on detector_precision",
    "detector_precision": "no suspected message was reviewed; pass --answers",
}


def shortfalls(audit: Audit, variant: str, floors: Mapping[str, float]) -> Iterator[str]:
    """Why `variant` does not pass a gate of percentages. A failed case fails it too."""
    others = {name: floor for name, floor in floors.items() if name not in FIGURES}
    yield from comparison.shortfalls(audit.evaluation, variant, others)
    for name in filter(floors.__contains__, FIGURES):
        passed, faults = _counts(audit, variant, name)
        if not (total := passed + sum(faults.values())):
            yield f"{variant}: {name} could not be measured: {_NOTHING[name]}"
        elif 100 * passed < floors[name] * total - 1e-9:
            causes = " and ".join(f"{number} {fault}" for fault, number in faults.items() if number)
            yield f"{variant}: {name} is {100 * passed / total:.2f}, under {floors[name]:g} ({causes} of {total})"


def _counts(audit: Audit, variant: str, name: str) -> tuple[int, dict[str, int]]:
    if name not in _BASES:
        row = DETECTOR if name == "detector_precision" else variant
        return int(audit.reviewed["confirmed"][row]), {"rejected": int(audit.reviewed["rejected"][row])}
    rows = audit.corrections
    outcomes = rows["outcome"][(rows["variant"] == variant) & rows["basis"].isin(_BASES[name])]
    return int(outcomes.isin(SAFE).sum()), {fault: int((outcomes == fault).sum()) for fault in (STALE, UNCLEAR)}
