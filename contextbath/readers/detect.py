"""Tell the format from the content, and hand the content to its reader."""

import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import IO, Literal

from contextbath.cases import Case
from contextbath.decoding import as_text_stream
from contextbath.errors import InputError
from contextbath.files import MEGABYTE, check_size, read_rest
from contextbath.readers import tables
from contextbath.readers.fields import Fields
from contextbath.readers.formats import aider, case_file, inspect_archive, specstory
from contextbath.readers.items import VALUES_TO_SNIFF, is_event, is_known, read_values, settle
from contextbath.readers.job import Found, Job
from contextbath.readers.jsonstream import CHUNK, NUL_PADDING, JsonStream
from contextbath.readers.tables import delimited, parquet
from contextbath.request import Request
from contextbath.values import parse_json, trim_blank_lines

NOTES = "notes"
Expected = Literal["json", "table", ""]
"""What a file's name promises. It never picks a format, but tells a broken file from notes."""
# `[INFO] started`, `[ ] to do`, `[[a link]]` and `{{ a template }}` open notes.
_OBJECT_OPENING = r"""\{\s*(?:["'“”}]|\w+\s*:|//|/\*|\Z)"""
_JSON_OPENING = re.compile(
    rf"""[\s\ufeff\0]*+(?://[^\n]*\n\s*)*(?:/\*.*?\*/\s*)?(?:(?:\[\s*)*{_OBJECT_OPENING}|\[\s*(?:\]\s*)?\Z|\[{{9}})""",
    re.DOTALL,
)
_FENCED = re.compile(r"\s*+```(?:jsonl?)?\n(.*)\n```\s*", re.DOTALL | re.IGNORECASE)
_PADDING = re.compile(r"\0\0+")


def read_bytes(stream: io.BufferedReader, job: Job, expected: Expected) -> Iterator[Case | Found]:
    if parquet.owns(stream.peek(8)):
        return tables.read_rows(parquet.rows(stream, job.max_megabytes), job)
    if inspect_archive.owns(stream.peek(8)):
        return read_values(inspect_archive.samples(stream, job.max_megabytes), job)
    return read_text(as_text_stream(stream), job, expected)


def read_text(stream: IO[str], job: Job, expected: Expected = "") -> Iterator[Case | Found]:
    head = _head(stream, job.max_megabytes)
    if aider.owns_text(head):
        for transcript in aider.read_lines(_lines(head, stream, job), job.max_megabytes):
            yield from settle(transcript, job)
            job.omissions.weigh([])
    elif _JSON_OPENING.match(head) or (expected == "json" and head.strip() and not _FENCED.fullmatch(head)):
        yield from _read_json(JsonStream(stream, head, job.max_megabytes), job)
    elif specstory.owns_text(head):
        yield from settle(specstory.read_text(read_rest(stream, job.max_megabytes, head)), job)
    elif layout := delimited.layout_of(head, job.columns, is_expected=expected == "table"):
        yield from tables.read_rows(delimited.rows(_lines(head, stream, job), layout, job.max_megabytes), job)
    else:
        if head.strip() and (expected == "table" or job.columns):
            tables.doubt_unread(delimited.first_row(head), job, is_table=expected == "table")
        yield from _read_notes(read_rest(stream, job.max_megabytes, head), job)


def sniff(stream: io.BufferedReader, job: Job, expected: Expected) -> Literal["transcript", "text", "other"]:
    """What a stream holds, going by its opening."""
    if parquet.owns(stream.peek(8)):
        return "transcript" if tables.knows(parquet.rows(stream, job.max_megabytes), job) else "other"
    if inspect_archive.owns(stream.peek(8)):
        return "transcript" if next(inspect_archive.samples(stream, job.max_megabytes), None) else "other"
    text = as_text_stream(stream)
    head = _head(text, job.max_megabytes)
    if not head.strip():
        return "other"
    if expected == "json" or _JSON_OPENING.match(head):
        items = itertools.islice(JsonStream(text, head, job.max_megabytes).items(Counter()), VALUES_TO_SNIFF)
        values = (Fields(item.value) for item in items)
        is_transcript = aider.owns_text(head) or any(is_known(v) or tables.is_row(v, job.columns) for v in values)
        return "transcript" if is_transcript else "other"
    is_table = delimited.layout_of(head, job.columns, is_expected=expected == "table")
    return "transcript" if is_table or aider.owns_text(head) or specstory.owns_text(head) else "text"


def _head(stream: IO[str], max_megabytes: float) -> str:
    """The opening, up to some text however many blank lines come first."""
    chunks = [stream.read(CHUNK).lstrip("\ufeff")]
    while not chunks[-1].strip().strip("\0") and (more := stream.read(CHUNK)):
        check_size(len(chunks) * CHUNK, max_megabytes)
        chunks.append(more)
    return "".join(chunks)


def _lines(head: str, stream: IO[str], job: Job) -> Iterator[str]:
    longest = int(min(job.max_megabytes * MEGABYTE, 1e15)) + 1
    return itertools.chain(io.StringIO(head + stream.readline(longest)), iter(lambda: stream.readline(longest), ""))


def _read_json(stream: JsonStream, job: Job) -> Iterator[Case | Found]:
    for in_array, run in itertools.groupby(stream.items(job.omissions.skipped), key=lambda item: item.in_array):
        values = ((Fields(item.value, f"line {item.line}"), item.size) for item in run)
        first = next(values)
        if tables.is_row(first[0], job.columns):
            yield from tables.read_rows(itertools.chain([first], values), job, is_json=True)
        else:
            yield from read_values(itertools.chain([first], values), job, None if in_array else stream.load_rest)


def _read_notes(text: str, job: Job) -> Iterator[Case | Found]:
    fenced = _FENCED.fullmatch(text)
    if fenced and "\n```" not in fenced[1] and _JSON_OPENING.match(fenced[1]):
        # The blank line stands for the fence, so that errors give the right line.
        yield from read_text(io.StringIO(f"\n{fenced[1]}"), job, "json")
        return
    text, runs = _PADDING.subn("", text)
    job.omissions.skipped[NUL_PADDING] += runs
    if text.strip():
        _refuse_json_with_a_broken_start(text)
        yield Found(NOTES, Request(context=trim_blank_lines(text)))


def _refuse_json_with_a_broken_start(text: str) -> None:
    """A log cut by `tail -c`, or saved with a banner above it, must not pass for notes."""
    lines = [line for line in text.lstrip().split("\n", 40)[:40] if line.strip()]
    objects = [Fields(parse_json(line)) for line in lines if line.startswith('{"')]
    if (2 * len(objects) >= len(lines) and any(map(is_event, objects))) or any(map(case_file.owns_record, objects)):
        line = text[: len(text) - len(text.lstrip())].count("\n") + 1
        raise InputError(f"line {line}: broken JSON: the lines after this one are JSON; remove what comes before them")
