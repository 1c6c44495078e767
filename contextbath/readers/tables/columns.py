"""What each column of a table means: as the caller says, or else by its name."""

from collections.abc import Iterable, Mapping
from typing import Any

from contextbath.errors import InputError, unknown_name
from contextbath.readers.tables import cells
from contextbath.values import fold_key, well_formed

# The usual names of each meaning, folded as keys are, the likeliest first.
NAMES = {
    "conversation": (
        *("conversationid", "conversation", "convid", "chatid", "threadid", "dialogueid", "dialogid", "sessionid"),
        *("transcriptid", "traceid", "runid", "thread", "session", "chat"),
    ),
    "role": ("role", "speaker", "sender", "author", "from"),
    "content": ("content", "text", "message", "body", "utterance", "value"),
    "order": (
        *("order", "position", "sequence", "seq", "messageindex", "turnindex", "turnidx", "turn", "step"),
        *("timestamp", "createdat", "sentat", "datetime", "time"),
    ),
    "tool_calls": ("toolcalls",),
    "tool_call_id": ("toolcallid",),
    "name": ("toolname", "name"),
    "messages": (
        "messages",
        "conversations",
        "conversation",
        "transcript",
        "trajectory",
        "dialogue",
        "chat",
        "history",
    ),
    "prompt": ("prompt", "question", "user", "input"),
    "response": ("response", "answer", "completion", "assistant", "output"),
    "goal": ("goal",),
    "constraints": ("constraints",),
    "context": ("context",),
    "system": ("system", "systemprompt"),
}
HOW_TO_NAME = 'name them with columns={"role": ..., "content": ...} or --column role=NAME --column content=NAME'
_SHAPES = (("role", "content"), ("messages",), ("prompt", "response"), ("goal", "context"))
_MOST_LISTED = 20


def checked_columns(columns: Any) -> dict[str, str]:
    if not isinstance(columns, Mapping | None):
        raise InputError(f"columns: expected a mapping such as {{'content': 'said'}}; got {type(columns).__name__}")
    meanings = {fold_key(meaning): meaning for meaning in NAMES}
    for meaning in columns or ():
        if fold_key(meaning) not in meanings:
            raise InputError(f"columns: {unknown_name('meaning', well_formed(str(meaning)), NAMES)}")
    return {meanings[fold_key(meaning)]: str(name) for meaning, name in (columns or {}).items()}


def candidates(row: Mapping[str, Any], named: Mapping[str, str]) -> dict[str, list[str]]:
    """For each meaning, the columns that could have it, the likeliest first. `row` is the table's first."""
    taken = set(map(fold_key, named.values()))
    found = {}
    for meaning, usual in NAMES.items():
        names = [fold_key(named[meaning])] if meaning in named else [name for name in usual if name not in taken]
        columns = [column for name in names for column in row if fold_key(column) == name]
        if meaning == "messages" and meaning not in named:
            # A column called `conversation` may hold one, or only its id.
            columns = [name for name in columns if fold_key(name) == meaning or cells.holds_talk(row[name])]
        if columns:
            found[meaning] = [named[meaning]] if named.get(meaning) in columns else columns
    return found


def shape_of(found: Iterable[str], named: Mapping[str, str]) -> str:
    """`role` for a row a message, `messages` or `goal` for a row a conversation, `prompt` for a row an exchange."""
    meanings = set(found)
    asked = [shape for shape in _SHAPES if not named.keys().isdisjoint(shape)]
    if "context" in named and all(shape[0] == "goal" for shape in asked):
        return "goal" if "context" in meanings else ""
    return next((shape[0] for shape in asked or _SHAPES if meanings.issuperset(shape)), "")


def choose(row: Mapping[str, Any], named: Mapping[str, str]) -> dict[str, str]:
    """A column for each meaning that the table has. Where the text could be in two, the caller must say."""
    found = candidates(row, named)
    if absent := [meaning for meaning in named if meaning not in found]:
        raise InputError(f"it has no column {named[absent[0]]!r} for the {absent[0]}; its columns are {listed(row)}")
    for meaning in ("role", "content") if shape_of(found, named) == "role" else ():
        first, *others = found[meaning]
        if others and (fold_key(first) != meaning or fold_key(others[0]) == meaning):
            choices = listed(found[meaning])
            remedy = f'columns={{"{meaning}": ...}} or --column {meaning}=NAME'
            raise InputError(f"the {meaning} could be in any of the columns {choices}; choose with {remedy}")
    return {meaning: columns[0] for meaning, columns in found.items()}


def listed(columns: Iterable[str]) -> str:
    header = list(columns)
    names = ", ".join(repr(well_formed(name[:40])) for name in header[:_MOST_LISTED])
    return names + (", ..." if len(header) > _MOST_LISTED else "")
