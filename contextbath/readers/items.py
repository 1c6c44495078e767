"""From JSON values to transcripts: each value may hold some, or all may be the events of one log."""

from collections.abc import Callable, Iterable, Iterator

from contextbath.cases import Case
from contextbath.errors import InputError
from contextbath.files import check_size
from contextbath.readers import traces
from contextbath.readers.blocks import unknown_blocks
from contextbath.readers.fields import Fields
from contextbath.readers.formats import case_file, request_json
from contextbath.readers.formats.logs import format_of_events
from contextbath.readers.formats.records import RecordFormat, format_of_record
from contextbath.readers.job import Found, Job
from contextbath.readers.transcript import Transcript
from contextbath.request import Request

# JSON in which no format knows any of this many values is given up on.
VALUES_TO_SNIFF = 2000
Sized = tuple[Fields, int]


class UnknownFormatError(InputError):
    """No format knows the values."""


def read_values(values: Iterable[Sized], job: Job, on_log: Callable[[], None] | None = None) -> Iterator[Case | Found]:
    """`on_log` is called on finding that all the values will be needed at once."""
    return _read(values, job, on_log, job.omissions.weigh)


def read_part(values: Iterable[object], whole: Fields, job: Job) -> Iterator[Case | Found]:
    """Values from inside `whole`, all of which is then weighed for unread text."""
    yield from _read(((Fields(value, whole.place), 0) for value in values), job, None, weigh=lambda _: None)
    job.omissions.weigh([whole.raw])


def settle(transcript: Transcript, job: Job) -> Iterator[Found]:
    """The transcript, unless it is empty. What its reader left out goes to the job."""
    job.omissions.skipped.update(transcript.skipped)
    job.omissions.kept_as_text.update(transcript.kept_as_text)
    if found := transcript.found():
        job.omissions.use(found.request.messages, transcript.ignored)
        yield found
    else:
        job.omissions.skipped["empty transcript"] += 1


def is_event(value: Fields) -> bool:
    return not value.has("messages") and (traces.owns(value) or format_of_events([value]) is not None)


def is_known(value: Fields) -> bool:
    return is_event(value) or format_of_record(value) is not None or bool(_wrapped(value))


def _read(
    values: Iterable[Sized], job: Job, on_log: Callable[[], None] | None, weigh: Callable[[list[object]], object]
) -> Iterator[Case | Found]:
    """The first value that a format knows says whether these are records or events."""
    events: list[Fields] = []
    total, is_log, has_records = 0, False, False
    strict: RecordFormat | None = None
    for value, size in values:
        if not (is_log or has_records) and is_event(value):
            is_log = True
            if on_log:
                on_log()
        if not is_log and (format := format_of_record(value) or strict):
            # In the project's own files, a line that fits no format is a mistake to point out.
            has_records, strict = True, format if format in (case_file, request_json) else None
            yield from _read_record(format, value, job)
            weigh([value.raw])
        elif not is_log and (inner := _wrapped(value)):
            has_records = True
            yield from read_part(inner, value, job)
        elif has_records:
            job.omissions.skipped["record that holds no transcript"] += 1
        else:
            total += size
            check_size(total, job.max_megabytes)
            events.append(value)
            if not is_log and len(events) >= VALUES_TO_SNIFF:
                break
    if has_records:
        job.omissions.skipped["record that holds no transcript"] += len(events)
    else:
        for transcript in _read_log(events, job):
            yield from settle(transcript, job)
        weigh([event.raw for event in events])


def _read_record(format: RecordFormat, record: Fields, job: Job) -> Iterator[Case | Found]:
    for reading in format.read_record(record):
        if isinstance(reading, Transcript):
            yield from settle(reading, job)
        elif isinstance(reading, Request):
            job.omissions.kept_as_text.update(name for part in record.peek("messages") for name in unknown_blocks(part))
            yield Found(format.NAME, reading)
        else:
            yield reading


def _read_log(values: list[Fields], job: Job) -> Iterable[Transcript]:
    events = [value for value in values if isinstance(value.raw, dict)]
    job.omissions.skipped["value that is not an object"] += len(values) - len(events)
    if traces.owns(next(filter(is_event, events), Fields(None))):
        return traces.read(events)
    if format := format_of_events(events):
        transcript = Transcript(format.NAME)
        format.read_events(events, transcript)
        return [transcript]
    cause = "not a request, a case file or a transcript in a known format"
    try:
        if len(values) == 1:
            Request.of(values[0].raw)
    except InputError as error:
        cause += f". As a request: {error}"
    raise UnknownFormatError(cause)


def _wrapped(value: Fields) -> list[object]:
    """The known values inside a list, or inside an object with one such list, such as `{"data": [...]}`."""
    if value.has_any("goal", "constraints", "toolResults"):
        return []
    candidates = list(value.raw.values()) if isinstance(value.raw, dict) else [value.raw]
    lists = [
        items
        for items in candidates
        if isinstance(items, list) and any(is_event(part) or format_of_record(part) for part in map(Fields, items[:50]))
    ]
    return lists[0] if len(lists) == 1 else []
