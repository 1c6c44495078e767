"""Sort fragments into the keep, archive and discard lists of the response."""

from collections.abc import Container

from contextbath.rulesets.kinds import ALERT_KINDS
from contextbath.treatment import markers
from contextbath.treatment.model import NOTE_PARTS, Document, Verdict

_KEPT = {"constraint": "constraints", "decision": "decisions", "finding": "discoveries"}
_ALWAYS = {
    "goal": "objective",
    "question": "unresolvedQuestions",
    "guess": "assumptionsToVerify",
    "attempt": "previousAttempts",
    "done": "completedBranches",
    "superseded": "supersededDecisions",
    "refuted": "obsoleteAssumptions",
    "pleasantry": "irrelevant",
}
_NAMES = (*_KEPT.values(), *_ALWAYS.values(), "currentState", "staleReasoning")
_MOST_ALERTS, _LONGEST_ALERT = 3, 200


def buckets(document: Document, verdicts: list[Verdict], kept: Container[int], is_plain: bool) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {name: [] for name in _NAMES}
    results = []
    opening = document.message(document.opening)
    for at, (source, span) in enumerate(zip(document.sources, document.spans, strict=True)):
        if source.part == "output" and source.tool != "harness" and source.call >= 0:
            results.append(_result_line(document, verdicts, at, with_id=not is_plain))
        is_task = at in opening or source.section == markers.INFERRED
        has_words = is_task and any(document.fragments[position].form == "sentence" for position in span)
        quoted = ("quote", "code") if has_words and not is_plain else ("quote",)
        for position in span if source.part in NOTE_PARTS else ():
            kind, fragment = verdicts[position].kind, document.fragments[position]
            if kind not in ("duplicate", "listing"):
                found[bucket(kind, position in kept, is_task and fragment.form not in quoted)].append(fragment.text)
    found["completedBranches"][:0] = results
    return found


def bucket(kind: str, is_kept: bool, is_task: bool) -> str:
    if is_kept and is_task:
        return "objective"
    return _ALWAYS.get(kind) or (_KEPT.get(kind, "currentState") if is_kept else "staleReasoning")


def _result_line(document: Document, verdicts: list[Verdict], at: int, with_id: bool) -> str:
    source, span = document.sources[at], document.spans[at]
    alerts = [position for position in span if verdicts[position].kind in ALERT_KINDS]
    alerts.sort(key=lambda position: verdicts[position].kind != "error")
    texts = list(dict.fromkeys(" ".join(document.fragments[position].text.split()) for position in alerts))
    shown = [
        text if len(text) <= _LONGEST_ALERT else f"{text[:_LONGEST_ALERT]}{markers.GAP}"
        for text in texts[:_MOST_ALERTS]
    ]
    count = len(source.text.splitlines())
    line = f"{source.tool} output ({count} {'line' if count == 1 else 'lines'})"
    return (f"[{source.id}] " if with_id else "") + line + (f": {' | '.join(shown)}" if shown else "")
