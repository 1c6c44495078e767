"""What a fragment can be, and what each kind is worth."""

from pydantic import BaseModel, ConfigDict, NonNegativeFloat

NOTE_KINDS = frozenset(
    {"constraint", "request", "decision", "finding", "problem", "state", "next", "attempt", "done"}
    | {"question", "answered", "guess", "note", "code", "narration", "pleasantry"}
)
ALERT_KINDS = frozenset({"error", "warning"})
ROUTINE_KINDS = frozenset({"output", "similar", "source", "change", "hit", "record"})
OUTPUT_KINDS = ALERT_KINDS | ROUTINE_KINDS | {"neighbour", "noise"}
# These rest on positive evidence. Whatever else is left out is archived.
DISCARDED_KINDS = frozenset({"duplicate", "repeat", "noise", "pleasantry", "refuted"})
# For charts and reports, where a kind's own name would say little.
_PLAIN_NAMES = {
    "source": "file contents",
    "change": "diffs",
    "hit": "search hits and listings",
    "record": "JSON records",
    "output": "other tool output",
    "similar": "look-alike rows",
    "repeat": "repeated log lines",
    "neighbour": "lines near an error",
    "outdated": "outdated file reads",
    "argument": "tool arguments",
    "call": "tool calls",
    "injected": "harness text",
    "note": "other notes",
}


def plain_name(kind: str) -> str:
    return _PLAIN_NAMES.get(kind, kind)


class Weights(BaseModel):
    """What scales the value of each kind, then of groups of features. A kind at 0 is never kept for its own sake."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    constraint: NonNegativeFloat = 0
    request: NonNegativeFloat = 0
    decision: NonNegativeFloat = 0
    finding: NonNegativeFloat = 0
    problem: NonNegativeFloat = 0
    state: NonNegativeFloat = 0
    next: NonNegativeFloat = 0
    attempt: NonNegativeFloat = 0
    done: NonNegativeFloat = 0
    question: NonNegativeFloat = 0
    answered: NonNegativeFloat = 0
    guess: NonNegativeFloat = 0
    note: NonNegativeFloat = 0
    code: NonNegativeFloat = 0
    narration: NonNegativeFloat = 0

    error: NonNegativeFloat = 0
    warning: NonNegativeFloat = 0
    neighbour: NonNegativeFloat = 0
    output: NonNegativeFloat = 0
    similar: NonNegativeFloat = 0
    source: NonNegativeFloat = 0
    change: NonNegativeFloat = 0
    hit: NonNegativeFloat = 0
    record: NonNegativeFloat = 0
    call: NonNegativeFloat = 0
    argument: NonNegativeFloat = 0
    injected: NonNegativeFloat = 0
    outdated: NonNegativeFloat = 0

    person: NonNegativeFloat = 1
    """Multiplies whatever the person said."""
    specific: NonNegativeFloat = 0
    """The bonus of a note that holds a quoted value, a name or a number."""
    recency: NonNegativeFloat = 0
    """How steeply value falls with age."""
    identifiers: NonNegativeFloat = 0
    """The value of an identifier that is not yet in the compact text."""
    own_use: NonNegativeFloat = 1
    """Multiplies a mention of an identifier by the agent or the person."""
    focus: NonNegativeFloat = 0
    """The bonus of lines around identifiers, and in files, that the agent is working with."""
    recurrence: NonNegativeFloat = 0
    """The bonus of a line that stands in several tool calls or results."""
    failure: NonNegativeFloat = 0
    """The bonus of lines near an error or before a failing exit."""
