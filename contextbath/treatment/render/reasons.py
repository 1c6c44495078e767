"""Say in plain words what became of a fragment, and why.

It reads only an entry's kind and evidence, which is all that a saved evaluation has. An id in the evidence gives way
to the text that it names.
"""

import re
from collections.abc import Mapping

from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.model import Entry

FATES = {"keep": "Kept", "archive": "Archived", "discard": "Discarded"}
_KINDS = {
    "goal": "the goal",
    "constraint": "a rule for the work",
    "request": "something that the person asked for or said",
    "decision": "a decision",
    "finding": "a finding",
    "problem": "a problem",
    "state": "how things stand",
    "next": "a next step",
    "attempt": "something that was tried",
    "done": "finished work",
    "question": "an open question",
    "answered": "a question",
    "guess": "a guess",
    "note": "a remark of no special kind",
    "code": "code, a table, a heading or a quotation",
    "narration": "a remark on what is about to be done",
    "pleasantry": "a pleasantry",
    "listing": "part of a list",
    "error": "an error",
    "warning": "a warning",
    "neighbour": "a line near an error or a warning",
    "output": "a command's output",
    "similar": "a routine row",
    "source": "a file's contents",
    "change": "part of a diff",
    "hit": "a search hit, or part of a listing",
    "record": "JSON data",
    "noise": "noise",
    "repeat": "a repeated line",
    "call": "a tool call",
    "argument": "text that the agent passed to a tool",
    "injected": "text from the program that runs the agent",
    "outdated": "an old copy of a file",
    "duplicate": "a duplicate",
    "superseded": "no longer holds",
    "refuted": "a guess that proved wrong",
}
# The evidence of these rules says no more than their kind does.
_SELF_EVIDENT = frozenset(
    {"no-rule", "tool-call", "command-output", "file-read", "diff", "search", "json", "tool-argument", "harness"}
    | {"neighbourhood"}
)
_EVIDENCE = {
    **dict.fromkeys(("question", "courtesy", "short", "code", "quote", "heading", "piece", "said by the person"), ""),
    "declared": "declared in the request, so it always stays",
    "quantity": "it gives a value",
    "latest": "part of the latest request",
    "progress or a wrapper": "a progress bar, or the wrapping of a command's output",
}
_RELATIONS = {"by": "replaced by", "it undoes": "it undoes", "it replaces": "it replaces", "under": "it stands under"}
_REFERENCE = re.compile(rf"({'|'.join(_RELATIONS)}) (\S+\.\d+)(?:: (.*))?", re.DOTALL)
_LONGEST_QUOTE = 90


def reason(entry: Entry, texts: Mapping[str, str], rules: Ruleset | None) -> str:
    """`texts` has each fragment's text by its id. With `rules`, it also says why a fragment was only archived."""
    what, why = _KINDS.get(entry.kind, entry.kind), _evidence(entry, texts)
    said = f"{what} ({why})." if why else f"{what}."
    if entry.fate != "archive" or rules is None or (is_wanted := has_value(entry, rules)) is None:
        return said
    return f"{said} {'There was no room for it' if is_wanted else 'These rules leave such text out'}."


def has_value(entry: Entry, rules: Ruleset) -> bool | None:
    """Would the rules keep it if there were room? `None` for a kind that has no weight."""
    if entry.kind not in type(rules.weights).model_fields:
        return None
    is_in_turns = entry.kind == "narration" and entry.speaker != "notes" and rules.layout == "handover"
    return bool(getattr(rules.weights, entry.kind)) or is_in_turns


def _evidence(entry: Entry, texts: Mapping[str, str]) -> str:
    evidence = entry.evidence
    if entry.rule in _SELF_EVIDENT:
        return ""
    if evidence.startswith('"'):
        return f"it says {evidence}"
    if reference := _REFERENCE.fullmatch(evidence):
        verb, other, grounds = reference.groups()
        relation = {"answered": "answered by", "refuted": "see"}.get(entry.kind, _RELATIONS[verb])
        return f"{relation} {_quoted(texts.get(other, ''))}" + (f": {grounds}" if grounds else "")
    match entry.rule:
        case "duplicate":
            return "another copy stands for it"
        case "fold":
            return "like another line of this output, but for its numbers and ids"
        case "outdated":
            return f"{evidence.rpartition(' in ')[0] or evidence} later"
        case "carried":
            return f"an earlier compaction had it under {evidence}"
    return _EVIDENCE.get(evidence, evidence)


def _quoted(text: str) -> str:
    text = " ".join(text.split())
    return f"“{text[:_LONGEST_QUOTE]}{'…' * (len(text) > _LONGEST_QUOTE)}”" if text else "another sentence"
