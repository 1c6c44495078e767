"""Read requests, case files, agent transcripts and notes, telling the format from the content."""

import io
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from contextbath.cases import Case
from contextbath.errors import InputError, InputWarning
from contextbath.files import MAX_MEGABYTES, PathLike, display, naming, open_text
from contextbath.readers.detect import Found, read_stream
from contextbath.readers.discover import Source, expects_json, find_sources
from contextbath.request import Request

__all__ = ["find_files", "read", "read_text_as_requests", "stream_cases"]


def read(path: PathLike, *, max_megabytes: float = MAX_MEGABYTES) -> list[Request]:
    """One request for each transcript in a file, a folder, a glob or `-` (stdin)."""
    return [case.request for case in stream_cases([path], max_megabytes=max_megabytes)]


def read_text_as_requests(text: str, *, max_megabytes: float = MAX_MEGABYTES) -> list[Request]:
    """One request for each transcript in pasted text."""
    _check_limit(max_megabytes)
    skipped: Counter[str] = Counter()
    requests = [found.request for found in read_stream(io.StringIO(text, newline=None), max_megabytes, skipped)]
    _report_skipped("the text", skipped)
    return requests


def find_files(paths: PathLike | Iterable[PathLike], *, max_megabytes: float = MAX_MEGABYTES) -> list[Path | str]:
    """The files that `stream_cases` would read, in its order, each once."""
    _check_limit(max_megabytes)
    return [source.path for source in find_sources(paths, max_megabytes)]


def stream_cases(paths: PathLike | Iterable[PathLike], *, max_megabytes: float = MAX_MEGABYTES) -> Iterator[Case]:
    """Every transcript as a case, one at a time.

    A bad file raises `InputError` if it was named. If it was found in a folder or by a glob, it gives an
    `InputWarning` and the rest go on.
    """
    _check_limit(max_megabytes)
    sources, total = find_sources(paths, max_megabytes), 0
    for source in sources:
        before = total
        try:
            for case in _read_source(source, max_megabytes):
                total += 1
                yield case
        except InputError as error:
            if source.is_named:
                raise
            outcome = f"only its first {total - before} transcript(s) were read" if total > before else "file skipped"
            warnings.warn(f"{error} ({outcome})", InputWarning, stacklevel=2)
    if sources and not total:
        raise InputError(f"none of the {len(sources)} file(s) found could be read")


def _read_source(source: Source, max_megabytes: float) -> Iterator[Case]:
    skipped: Counter[str] = Counter()
    with naming(source.path), open_text(source.path) as stream:
        yield from _as_cases(read_stream(stream, max_megabytes, skipped, expects_json(source.path)), source.name)
    _report_skipped(display(source.path), skipped)


def _as_cases(readings: Iterator[Case | Found], name: str) -> Iterator[Case]:
    """The first transcript waits for the second, which decides whether ids are numbered."""
    first: Found | None = None
    for number, reading in enumerate(readings, start=1):
        if first:
            yield _as_case(first, f"{name}#1")
            first = None
        if isinstance(reading, Case):
            yield reading
        elif number == 1:
            first = reading
        else:
            yield _as_case(reading, f"{name}#{number}")
    if first:
        yield _as_case(first, name)


def _as_case(found: Found, name: str) -> Case:
    return Case(id=name, request=found.request, extra={"format": found.format}, recording=found.recording)


def _report_skipped(name: str, skipped: Counter[str]) -> None:
    if counts := ", ".join(f"{what} ({count})" for what, count in skipped.items() if count):
        warnings.warn(f"{name}: skipped: {counts}", InputWarning, stacklevel=2)


def _check_limit(max_megabytes: float) -> None:
    if not (isinstance(max_megabytes, int | float) and max_megabytes > 0):
        raise InputError(f"max_megabytes must be a number above zero; got {max_megabytes!r}")
