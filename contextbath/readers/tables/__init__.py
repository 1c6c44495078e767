"""Tables: a row for each message, for each exchange or for each conversation."""

import itertools
from collections.abc import Iterable, Iterator, Mapping

from contextbath.cases import Case
from contextbath.errors import InputError
from contextbath.readers.fields import Fields
from contextbath.readers.formats import openai_chat
from contextbath.readers.formats.logs import format_of_events
from contextbath.readers.items import Sized, UnknownFormatError, is_known, read_part, read_values, settle
from contextbath.readers.job import Found, Job
from contextbath.readers.tables import cells, message_rows
from contextbath.readers.tables.columns import HOW_TO_NAME, candidates, choose, listed, shape_of
from contextbath.readers.transcript import Transcript
from contextbath.values import Json, as_text, fold_key

NAME = "table"
_LONGEST_SPREADSHEET_CELL = 32_000


def read_rows(rows: Iterable[Sized], job: Job, is_json: bool = False) -> Iterator[Case | Found]:
    """With `is_json`, the rows are the objects of a JSON file, and may have keys that the first one lacks."""
    filled = (sized for sized in rows if not cells.is_blank(sized[0]))
    if not (first := next(filled, None)):
        return
    header, table = list(first[0].raw), itertools.chain([first], filled)
    chosen = choose(first[0].raw, job.columns)
    shape = shape_of(chosen, job.columns)
    if not job.columns and shape not in ("role", "messages") and (not shape or is_known(_decoded(first[0]))):
        yield from _read_as_json(table, header, job)
    elif shape in ("role", "prompt"):
        yield from _read_conversations(_objects(table), chosen, shape, job, is_json)
    elif shape:
        for row, _ in _objects(table):
            yield from _read_conversation(row, chosen, job)
    else:
        raise InputError(_no_known_columns(header))


def is_row(value: Fields, named: Mapping[str, str]) -> bool:
    """Whether a JSON object is a table's row: it has the named columns, or is a message that names its conversation."""
    if not isinstance(value.raw, dict) or not (named or value.has("role")):
        return False
    found = candidates(value.raw, named)
    if named:
        return found.keys() >= named.keys() and bool(shape_of(found, named))
    # In a log, these two change with every turn.
    ids = set(map(fold_key, found.get("conversation", ()))) - {"traceid", "runid"}
    return shape_of(found, named) == "role" and bool(ids)


def knows(rows: Iterator[Sized], job: Job) -> bool:
    row, _ = next(rows, (Fields({}), 0))
    return bool(shape_of(candidates(row.raw, job.columns), job.columns)) or is_known(_decoded(row))


def doubt_unread(header: list[str], job: Job, is_table: bool) -> None:
    """For text with no header that we know, though its name or the named columns suggest a table."""
    if job.columns and is_table:
        choose(dict.fromkeys(header), job.columns)
        raise InputError(_no_known_columns(header))
    job.omissions.remarks.append(f"read as notes, since {_no_known_columns(header)}")


def _no_known_columns(header: list[str]) -> str:
    return f"its columns ({listed(header)}) give neither a role and a content nor messages; {HOW_TO_NAME}"


def _objects(rows: Iterable[Sized]) -> Iterator[Sized]:
    for row, size in rows:
        if not isinstance(row.raw, dict):
            raise row.error(f"expected an object, got {type(row.raw).__name__}")
        yield row, size


def _decoded(row: Fields) -> Fields:
    return Fields({name: cells.structured(value) for name, value in row.raw.items() if value != ""}, row.place)


def _read_as_json(rows: Iterable[Sized], header: list[str], job: Job) -> Iterator[Case | Found]:
    """Spans, cases and the records of a data set are saved as tables too."""
    try:
        yield from read_values(((_decoded(row), size) for row, size in rows), job)
    except UnknownFormatError:
        raise InputError(_no_known_columns(header)) from None


def _read_conversations(
    rows: Iterable[Sized], chosen: dict[str, str], shape: str, job: Job, is_json: bool
) -> Iterator[Found]:
    if is_json and not job.columns:
        chosen.pop("order", None)  # a log is written in order
    for label, group in message_rows.conversations(rows, chosen, job):
        is_one = shape == "role" or "conversation" in chosen
        for run in [group] if is_one else [[row] for row in group]:
            if shape == "prompt":
                messages = [message for row in run for message in message_rows.as_exchange(row, chosen)]
            elif is_json:
                messages = [_as_whole_message(row, chosen) for row in run]
            else:
                messages = [message_rows.as_message(row, chosen) for row in run]
            format = format_of_events(messages) or openai_chat
            transcript = Transcript(format.NAME if is_json else NAME)
            transcript.system(run[0].get(chosen["system"]) if "system" in chosen else None)
            format.read_events(messages, transcript)
            yield from (found._replace(label=label) for found in settle(transcript, job))
        job.omissions.weigh([_decoded(row).raw for row in group])


def _as_whole_message(row: Fields, chosen: dict[str, str]) -> Fields:
    is_plain = all(fold_key(chosen[meaning]) == meaning for meaning in ("role", "content"))
    return row if is_plain else row.replacing(**message_rows.as_message(row, chosen).raw)


def _read_conversation(row: Fields, chosen: dict[str, str], job: Job) -> Iterator[Case | Found]:
    given = {key: row.get(chosen[key]) for key in ("goal", "constraints", "context", "system") if key in chosen}
    fields: Json = {key: value for key, value in given.items() if value not in (None, "")}
    if "constraints" in fields:
        fields["constraints"] = cells.structured(fields["constraints"])
    said = cells.structured(row.get(chosen["messages"])) if "messages" in chosen else None
    if isinstance(said, str) and cells.is_broken_structure(said):
        is_cut = len(said) >= _LONGEST_SPREADSHEET_CELL and not said.rstrip().endswith("]")
        raise row.child(chosen["messages"]).error("broken JSON" + " (did a spreadsheet cut the cell?)" * is_cut)
    if isinstance(said, str) and said.strip():
        if "messages" not in job.columns and not cells.holds_talk(said):
            raise row.child(chosen["messages"]).error("expected a list of messages")
        fields["context"] = "\n".join(filter(None, [as_text(fields.get("context")), said]))
    elif isinstance(said, dict):
        fields = said
    elif said:
        fields["messages"] = said
    if fields.keys() <= {"system"}:
        job.omissions.skipped["empty transcript"] += 1
        return
    ids = [name for name in (chosen.get("conversation"), "id") if name and name != chosen.get("messages")]
    label = cells.word(row.get(*ids))
    try:
        for found in read_part([fields], _decoded(row), job):
            yield found._replace(label=label) if isinstance(found, Found) else found
    except UnknownFormatError:
        raise row.error("expected a list of messages, each with a role") from None
