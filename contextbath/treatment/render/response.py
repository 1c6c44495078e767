"""The JSON response."""

from contextbath.treatment.record import Record
from contextbath.treatment.render.buckets import buckets
from contextbath.treatment.tokens import ESTIMATE
from contextbath.values import Json


def response(treatment: Record) -> Json:
    document, verdicts = treatment.document, treatment.verdicts
    is_plain = treatment.rules.layout == "plain"
    lists = buckets(document, verdicts, treatment.kept, is_plain)
    links = [link for link in treatment.links if link.certainty != "rejected"]
    texts = {position: document.fragments[position].text for link in links for position in (link.old, link.new)}
    tokens: Json = {
        "before": treatment.tokens_before,
        "after": treatment.tokens_after,
        "reductionPercent": round(100 * treatment.reduction),
    }
    if not is_plain or treatment.tokenizer != ESTIMATE:
        tokens["tokenizer"] = treatment.tokenizer
    added = {
        "supersessions": [
            {"old": texts[link.old], "new": texts[link.new], "certainty": link.certainty, "rule": link.rule}
            for link in links
            if link.relation == "supersedes"
        ],
        "overBudget": treatment.over_budget,
        "warnings": list(treatment.warnings),
    }
    return {
        "keep": {"objective": " ".join(lists["objective"])}
        | _pick(lists, "constraints", "decisions", "currentState", "discoveries"),
        "archive": _pick(lists, "completedBranches", "previousAttempts", "supersededDecisions", "staleReasoning"),
        "discard": {
            "duplicates": sum(verdict.kind == "duplicate" for verdict in verdicts),
            "irrelevant": lists["irrelevant"],
            "noise": sum(verdict.kind in ("noise", "repeat") for verdict in verdicts),
            "obsoleteAssumptions": lists["obsoleteAssumptions"],
        },
        "compactContext": treatment.compact_context,
        "tokens": tokens,
        "contradictions": [
            {"a": texts[link.old], "b": texts[link.new], "note": link.why}
            for link in links
            if link.relation == "contradicts"
        ],
        **_pick(lists, "unresolvedQuestions", "assumptionsToVerify"),
        **{key: value for key, value in added.items() if value or not is_plain},
    }


def _pick(lists: dict[str, list[str]], *names: str) -> Json:
    return {name: lists[name] for name in names}
