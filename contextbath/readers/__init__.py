"""Read requests, case files, agent transcripts, traces, tables and notes, telling the format from the content."""

import io
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from contextbath.cases import Case
from contextbath.errors import InputError, InputWarning
from contextbath.files import MAX_MEGABYTES, STDIN, PathLike, display, naming, open_bytes, read_text
from contextbath.readers import detect, tables
from contextbath.readers.discover import Source, expected_of, find_sources
from contextbath.readers.forks import Histories
from contextbath.readers.job import Found, Job
from contextbath.readers.tables import frame
from contextbath.readers.tables.columns import checked_columns
from contextbath.readers.tables.frame import is_frame
from contextbath.request import Request

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Columns", "Histories", "find_files", "is_frame", "read", "read_text_as_requests", "stream_cases"]

Columns = Mapping[str, str] | None
_FRAME = "DataFrame"


def read(
    path: "PathLike | pd.DataFrame", *, max_megabytes: float = MAX_MEGABYTES, columns: Columns = None
) -> list[Request]:
    """One request for each transcript in a file, a folder, a glob, `-` (stdin) or a DataFrame.

    `columns` names the columns of a table where they have unusual names, as in `{"role": "who", "content": "said"}`.
    """
    source: Any = path if is_frame(path) else [path]
    return [case.request for case in stream_cases(source, max_megabytes=max_megabytes, columns=columns)]


def read_text_as_requests(text: str, *, max_megabytes: float = MAX_MEGABYTES) -> list[Request]:
    """One request for each transcript in pasted text."""
    job = _job(max_megabytes, None)
    requests = [found.request for found in _some(detect.read_text(io.StringIO(text, newline=None), job), job)]
    job.omissions.report("the text")
    return requests


def find_files(
    paths: PathLike | Iterable[PathLike], *, max_megabytes: float = MAX_MEGABYTES, columns: Columns = None
) -> list[Path | str]:
    """The files that `stream_cases` would read, each once."""
    return [path for source in find_sources(paths, _job(max_megabytes, columns)) for path in source.files]


def stream_cases(
    paths: "PathLike | Iterable[PathLike] | pd.DataFrame",
    *,
    max_megabytes: float = MAX_MEGABYTES,
    columns: Columns = None,
    histories: Histories | None = None,
) -> Iterator[Case]:
    """Every transcript as a case, one at a time.

    A bad file raises `InputError` if it was named. If it was found in a folder or by a glob, it gives an
    `InputWarning` and the rest go on. Calls that share `histories` count a fork's copied history once among them.
    """
    job, histories = _job(max_megabytes, columns), histories or Histories()
    if is_frame(paths):
        with naming(_FRAME):
            yield from _as_cases(_some(tables.read_rows(frame.rows(paths), job), job), _FRAME, histories, job)
        job.omissions.report(_FRAME)
        return
    sources, total = find_sources(cast("Iterable[PathLike]", paths), job), 0
    # A fork waits once for its parent, so that the parent is the one to keep their history.
    queue = deque((source, len(sources) > 1) for source in sources)
    while queue:
        (source, may_wait), before = queue.popleft(), total
        try:
            for case in _read_source(source, Job(job.max_megabytes, job.columns), histories, may_wait):
                total += 1
                yield case
        except _ParentNotReadError:
            queue.append((source, False))
        except InputError as error:
            if source.is_named:
                raise
            outcome = f"only its first {total - before} transcript(s) were read" if total > before else "file skipped"
            warnings.warn(f"{error} ({outcome})", InputWarning, stacklevel=2)
    if sources and not total and not histories.has_left_out:
        raise InputError(f"none of the {len(sources)} file(s) found could be read")


class _ParentNotReadError(Exception):
    pass


def _read_source(source: Source, job: Job, histories: Histories, may_wait: bool) -> Iterator[Case]:
    with naming(source.path):
        readings = _some(_readings(source, job), job)
        if may_wait and source.path != STDIN and Path(source.path).is_file():
            readings = _unless_waiting(readings, histories)
        yield from _as_cases(readings, source.name, histories, job)
    job.omissions.report(display(source.path))


def _readings(source: Source, job: Job) -> Iterator[Case | Found]:
    if source.events:
        lines = (read_text(path, job.max_megabytes) for path in source.events)
        yield from detect.read_text(io.StringIO("\n".join(lines)), job, "json")
    else:
        with open_bytes(source.path) as stream:
            yield from detect.read_bytes(stream, job, expected_of(source.path))


def _some(readings: Iterator[Case | Found], job: Job) -> Iterator[Case | Found]:
    is_empty = True
    for reading in readings:
        is_empty = False
        yield reading
    if is_empty:
        skipped = ", ".join(what for what in +job.omissions.skipped if what != "empty transcript")
        raise InputError("it holds no text to treat" + (f" (skipped: {skipped:.300})" if skipped else ""))


def _unless_waiting(readings: Iterator[Case | Found], histories: Histories) -> Iterator[Case | Found]:
    for number, reading in enumerate(readings):
        if not number and isinstance(reading, Found) and histories.lacks_parent_of(reading):
            raise _ParentNotReadError
        yield reading


def _as_cases(readings: Iterator[Case | Found], name: str, histories: Histories, job: Job) -> Iterator[Case]:
    for reading, suffix in _numbered(readings):
        if isinstance(reading, Case):
            yield reading
        elif own := histories.own_part(reading):
            case_id = name + (f"#{own.label}" if suffix and own.label else suffix)
            yield Case(case_id, own.request, extra={"format": own.format}, recording=own.recording)
        else:
            job.omissions.skipped["transcript that only repeats another session's history"] += 1


def _numbered(readings: Iterator[Case | Found]) -> Iterator[tuple[Case | Found, str]]:
    """The first transcript waits for the second, which decides whether ids are numbered."""
    first: Found | None = None
    for number, reading in enumerate(readings, start=1):
        if first:
            yield first, "#1"
            first = None
        if number == 1 and isinstance(reading, Found):
            first = reading
        else:
            yield reading, f"#{number}"
    if first:
        yield first, ""


def _job(max_megabytes: float, columns: Columns) -> Job:
    if not (isinstance(max_megabytes, int | float) and max_megabytes > 0):
        raise InputError(f"max_megabytes must be a number above zero; got {max_megabytes!r}")
    return Job(max_megabytes, checked_columns(columns))
