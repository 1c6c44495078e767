"""Tell the format from the content, and hand the content to its reader."""

import io
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Literal, NamedTuple

from contextbath.cases import Case
from contextbath.errors import InputError
from contextbath.files import MEGABYTE, check_size, read_rest
from contextbath.readers.fields import Fields
from contextbath.readers.formats import aider, case_file, request_json
from contextbath.readers.formats.logs import format_of_events
from contextbath.readers.formats.records import RecordFormat, format_of_record
from contextbath.readers.jsonstream import CHUNK, Item, JsonStream
from contextbath.readers.transcript import Transcript
from contextbath.recording import Recording
from contextbath.request import Request
from contextbath.values import parse_json, trim_blank_lines

NOTES = "notes"
# `[INFO] started`, `[ ] to do`, `[[a link]]` and `{{ a template }}` open notes.
_OBJECT_OPENING = r"""\{\s*(?:["'“”}]|\w+\s*:|//|/\*|\Z)"""
_JSON_OPENING = re.compile(
    rf"""[\s\ufeff]*+(?://[^\n]*\n\s*)*(?:/\*.*?\*/\s*)?(?:(?:\[\s*)*{_OBJECT_OPENING}|\[\s*(?:\]\s*)?\Z|\[{{9}})""",
    re.DOTALL,
)
_FENCED = re.compile(r"\s*+```(?:jsonl?)?\n(.*)\n```\s*", re.DOTALL | re.IGNORECASE)
# JSON in which no format knows any of this many values is given up on.
_ITEMS_TO_SNIFF = 2000


class Found(NamedTuple):
    format: str
    request: Request
    recording: Recording = Recording()


Reading = Case | Found | Transcript


def read_stream(
    stream: IO[str], max_megabytes: float, skipped: Counter[str], expect_json: bool = False
) -> Iterator[Case | Found]:
    """Every transcript of a stream. What is left out on the way is counted in `skipped`."""
    is_empty = True
    for reading in _readings(stream, max_megabytes, skipped, expect_json):
        if isinstance(reading, Transcript):
            skipped.update(reading.skipped)
            if (request := reading.request()) is None:
                skipped["empty transcript"] += 1
                continue
            reading = Found(reading.format, request, reading.record.recording(request.messages))
        is_empty = False
        yield reading
    if is_empty:
        raise InputError("it holds no text to treat")


def sniff(stream: IO[str], max_megabytes: float, expect_json: bool) -> Literal["transcript", "text", "other"]:
    """What a stream holds, going by its opening."""
    head = _head(stream, max_megabytes)
    if not head.strip():
        return "other"
    if aider.owns_text(head):
        return "transcript"
    if not (expect_json or _JSON_OPENING.match(head)):
        return "text"
    items = itertools.islice(JsonStream(stream, head, max_megabytes).items(Counter()), _ITEMS_TO_SNIFF)
    return "transcript" if any(_is_known(Fields(item.value)) for item in items) else "other"


def _head(stream: IO[str], max_megabytes: float) -> str:
    """The opening, up to some text however many blank lines come first."""
    chunks = [stream.read(CHUNK).lstrip("\ufeff")]
    while chunks[-1].isspace() and (more := stream.read(CHUNK)):
        check_size(len(chunks) * CHUNK, max_megabytes)
        chunks.append(more)
    return "".join(chunks)


def _readings(stream: IO[str], max_megabytes: float, skipped: Counter[str], expect_json: bool) -> Iterator[Reading]:
    head = _head(stream, max_megabytes)
    if aider.owns_text(head):
        longest = int(min(max_megabytes * MEGABYTE, 1e15)) + 1
        lines = itertools.chain(
            io.StringIO(head + stream.readline(longest)), iter(lambda: stream.readline(longest), "")
        )
        yield from aider.read_lines(lines, max_megabytes)
    elif _JSON_OPENING.match(head) or (expect_json and head.strip() and not _FENCED.fullmatch(head)):
        values = JsonStream(stream, head, max_megabytes)
        for in_array, run in itertools.groupby(values.items(skipped), key=lambda item: item.in_array):
            yield from _read_items(run, max_megabytes, skipped, on_log=None if in_array else values.load_rest)
    else:
        text = read_rest(stream, max_megabytes, head)
        fenced = _FENCED.fullmatch(text)
        if fenced and "\n```" not in fenced[1] and _JSON_OPENING.match(fenced[1]):
            # The blank line stands for the fence, so that errors give the right line.
            yield from _readings(io.StringIO(f"\n{fenced[1]}"), max_megabytes, skipped, expect_json=True)
        elif text.strip():
            _refuse_json_with_a_broken_start(text)
            yield Found(NOTES, Request(context=trim_blank_lines(text)))


def _read_items(
    items: Iterable[Item], max_megabytes: float, skipped: Counter[str], on_log: Callable[[], None] | None = None
) -> Iterator[Reading]:
    """The first value that a format knows says whether these are records, or the events of one transcript."""
    events: list[Fields] = []
    size, is_log, has_records = 0, False, False
    strict: RecordFormat | None = None
    for item in items:
        value = Fields(item.value, f"line {item.line}")
        if not (is_log or has_records) and _is_event(value):
            is_log = True
            if on_log:
                on_log()
        if not is_log and (format := format_of_record(value) or strict):
            # In the project's own files, a line that fits no format is a mistake to point out.
            has_records, strict = True, format if format in (case_file, request_json) else None
            for reading in format.read_record(value):
                yield Found(format.NAME, reading) if isinstance(reading, Request) else reading
        elif not is_log and (inner := _wrapped(value)):
            has_records = True
            yield from _read_items((item._replace(value=part, size=0) for part in inner), max_megabytes, skipped)
        elif has_records:
            skipped["record that holds no transcript"] += 1
        else:
            size += item.size
            check_size(size, max_megabytes)
            events.append(value)
            if not is_log and len(events) >= _ITEMS_TO_SNIFF:
                break
    if has_records:
        skipped["record that holds no transcript"] += len(events)
    else:
        yield _read_log(events, skipped)


def _read_log(values: list[Fields], skipped: Counter[str]) -> Transcript:
    events = [value for value in values if isinstance(value.raw, dict)]
    format = format_of_events(events)
    if format is None:
        cause = "not a request, a case file or a transcript in a known format"
        try:
            if len(values) == 1:
                Request.of(values[0].raw)
        except InputError as error:
            cause += f". As a request: {error}"
        raise InputError(cause)
    skipped["value that is not an object"] += len(values) - len(events)
    transcript = Transcript(format.NAME)
    format.read_events(events, transcript)
    return transcript


def _is_event(value: Fields) -> bool:
    return not value.has("messages") and format_of_events([value]) is not None


def _is_known(value: Fields) -> bool:
    return _is_event(value) or format_of_record(value) is not None or bool(_wrapped(value))


def _wrapped(value: Fields) -> list[object]:
    """The known values inside a list, or inside an object with one such list, such as `{"data": [...]}`."""
    if value.has_any("goal", "constraints", "toolResults"):
        return []
    candidates = list(value.raw.values()) if isinstance(value.raw, dict) else [value.raw]
    lists = [
        items
        for items in candidates
        if isinstance(items, list)
        and any(_is_event(part) or format_of_record(part) for part in map(Fields, items[:50]))
    ]
    return lists[0] if len(lists) == 1 else []


def _refuse_json_with_a_broken_start(text: str) -> None:
    """A log cut by `tail -c`, or saved with a banner above it, must not pass for notes."""
    lines = [line for line in text.lstrip().split("\n", 40)[:40] if line.strip()]
    objects = [Fields(parse_json(line)) for line in lines if line.startswith('{"')]
    if (2 * len(objects) >= len(lines) and any(map(_is_event, objects))) or any(map(case_file.owns_record, objects)):
        line = text[: len(text) - len(text.lstrip())].count("\n") + 1
        raise InputError(f"line {line}: broken JSON: the lines after this one are JSON; remove what comes before them")
