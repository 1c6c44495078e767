"""Tables in which a conversation takes several rows: one for each message, or for each prompt with its response."""

import itertools
from collections.abc import Iterable, Iterator

from contextbath.errors import unknown_name
from contextbath.files import check_size
from contextbath.messages import ROLES
from contextbath.readers.fields import Fields
from contextbath.readers.items import Sized
from contextbath.readers.job import Job
from contextbath.readers.tables import cells
from contextbath.values import Json, fold_key

_ROLES = {
    **ROLES,
    **dict.fromkeys(("customer", "client", "person"), "user"),
    **dict.fromkeys(("agent", "bot", "chatbot", "gpt", "chatgpt", "llm"), "assistant"),
    **dict.fromkeys(("observation", "toolresult", "tooloutput"), "tool"),
}
_SPEAKERS = ("person", "harness", "summary")


def conversations(rows: Iterable[Sized], chosen: dict[str, str], job: Job) -> Iterator[tuple[str, list[Fields]]]:
    """Each id with its rows in order. They may be anywhere in the table, so all of it is held."""
    groups: dict[str, list[Fields]] = {}
    total, label = 0, ""
    for row, size in rows:
        total += size
        check_size(total, job.max_megabytes)
        # A spreadsheet's merged cell gives its value once.
        label = cells.word(_cell(row, chosen, "conversation")) or label
        groups.setdefault(label, []).append(row)
    if "conversation" not in chosen and groups:
        _doubt_one_conversation(groups[""], chosen, job)
    for label, group in groups.items():
        yield label, _in_order(group, chosen, job)


def as_message(row: Fields, chosen: dict[str, str]) -> Fields:
    """In OpenAI chat shape."""
    given = cells.word(_cell(row, chosen, "role"))
    role = _ROLES.get(fold_key(given).removesuffix(":"), "user" if fold_key(given) in _SPEAKERS else None)
    if role is None:
        cause = unknown_name("role", given, ("system", "user", "assistant", "tool")) if given else "it is empty"
        raise row.child(chosen["role"]).error(cause)
    message: Json = {"role": role, "content": _content(_cell(row, chosen, "content"))}
    speaker = row.tag("speaker") if row.tag("speaker") in _SPEAKERS else fold_key(given)
    if role == "user" and speaker in _SPEAKERS:
        message["speaker"] = speaker
    if role == "tool":
        message |= {key: cells.word(_cell(row, chosen, key)) for key in ("tool_call_id", "name")}
    if cells.word(calls := _cell(row, chosen, "tool_calls")):
        calls = cells.structured(calls)
        message["tool_calls"] = [calls] if isinstance(calls, dict) else calls
    return Fields(message, row.place)


def as_exchange(row: Fields, chosen: dict[str, str]) -> Iterator[Fields]:
    for role, meaning in (("user", "prompt"), ("assistant", "response")):
        said = cells.structured(_cell(row, chosen, meaning))
        listed = [Fields(item, row.place) for item in said] if isinstance(said, list) else []
        if listed and all(message.has("role") for message in listed):
            yield from listed
        else:
            yield Fields({"role": role, "content": _content(_cell(row, chosen, meaning))}, row.place)


def _cell(row: Fields, chosen: dict[str, str], meaning: str) -> object:
    return row.raw.get(chosen[meaning], row.get(chosen[meaning])) if meaning in chosen else None


def _content(value: object) -> object:
    """Text that only looks like JSON, as a tool's output may, stays as it was written."""
    blocks = cells.structured(value)
    kinds = [Fields(block).tag("type") for block in blocks] if isinstance(blocks, list) else []
    is_blocks = all(kinds) and any(kind.endswith(("text", "tooluse", "toolcall", "toolresult")) for kind in kinds)
    return blocks if is_blocks else "" if value is None else value


def _in_order(rows: list[Fields], chosen: dict[str, str], job: Job) -> list[Fields]:
    if "order" not in chosen or len(rows) < 2:
        return rows
    ranked: list[tuple[float, int, Fields]] = []
    for row in rows:
        value = _cell(row, chosen, "order")
        if (rank := cells.rank(value)) is None:
            cause = f"{cells.word(value)[:40]!r} is neither a number nor a time such as 2026-01-31 14:05"
            if "order" in job.columns:
                raise row.child(chosen["order"]).error(cause)
            if not job.omissions.remarks and cells.word(value):
                job.omissions.remarks.append(f"rows were read in the table's order: {row.place}: {cause}")
            return rows
        ranked.append((rank, len(ranked), row))
    return [row for *_, row in sorted(ranked)]


def _doubt_one_conversation(rows: list[Fields], chosen: dict[str, str], job: Job) -> None:
    """A column whose values come in runs may well be the conversation's id."""
    for column in (name for name in rows[0].raw if name.strip() and name not in chosen.values()):
        values = [cells.word(row.get(column)) for row in rows]
        runs = [value for value, _ in itertools.groupby(values)]
        if all(values) and 1 < len(runs) == len(set(runs)) <= len(rows) * 2 / 3:
            remedy = f'columns={{"conversation": {column!r}}} or --column conversation=NAME'
            job.omissions.remarks.append(f"read as one conversation; if {column!r} tells several apart, use {remedy}")
            return
