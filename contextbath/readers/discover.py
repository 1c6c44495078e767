"""Expand files, folders and globs into the files worth reading."""

import glob
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from contextbath.decoding import BinaryError
from contextbath.errors import InputError, InputWarning
from contextbath.files import PACKED_SUFFIXES, STDIN, PathLike, display, expanded, open_bytes, read_text
from contextbath.readers.detect import Expected, sniff
from contextbath.readers.fields import Fields
from contextbath.readers.items import is_event
from contextbath.readers.job import Job
from contextbath.values import parse_json

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj")
_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")
_NOTE_SUFFIXES = (".md", ".markdown", ".txt")
_PAPERWORK = re.compile(r"(?:readme|licen[cs]e|copying|notice)\.", re.IGNORECASE)
_TOOL_FOLDERS = ("node_modules", "__pycache__", "site-packages")
# OpenHands saves each event of a conversation as a file.
_EVENT_FILE = re.compile(r"(?:event-(\d+)-[\w-]+|(\d+))\.json")
_WILDCARD = re.compile(r"[*?[]")


class Source(NamedTuple):
    path: Path | str
    name: str
    """What its cases are called."""
    is_named: bool
    """It was asked for by name, and not found in a folder or by a glob."""
    events: tuple[Path, ...] = ()
    """Where `path` is a folder that holds one log, its files in order."""

    @property
    def files(self) -> tuple[Path | str, ...]:
        return self.events or (self.path,)


def find_sources(paths: PathLike | Iterable[PathLike], job: Job) -> list[Source]:
    sources: dict[str, Source] = {}
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"expected a path, got {type(path).__name__}")
        try:
            for source in _expand(path, job):
                sources.setdefault(STDIN if source.path == STDIN else os.path.realpath(source.path), source)
        except (OSError, RuntimeError) as error:
            raise InputError(f"{display(path):.300}: cannot be read: {getattr(error, 'strerror', error)}") from None
    uses = Counter(source.name for source in sources.values())
    return [
        source._replace(name=display(source.path)) if uses[source.name] > 1 else source for source in sources.values()
    ]


def expected_of(path: PathLike) -> Expected:
    return "json" if _suffix(path) in _JSON_SUFFIXES else "table" if _suffix(path) in _TABLE_SUFFIXES else ""


def _expand(given: PathLike, job: Job) -> list[Source]:
    if given == STDIN:
        return [Source(STDIN, "stdin", is_named=True)]
    if not os.fspath(given) or "\0" in os.fspath(given):
        raise InputError(f"{display(given)!r} is not a path")
    path = expanded(given)
    if path.is_dir():
        return _choose(given, path, list(_walk(path, set())), _NOTE_SUFFIXES, job)
    if path.exists():
        return [Source(path, display(path.name), is_named=True)]
    # A folder may have brackets in its name.
    wild = (at for at, part in enumerate(path.parts) if _WILDCARD.search(part))
    fixed = next((at for at in wild if not Path(*path.parts[: at + 1]).is_dir()), None)
    if fixed is None:
        raise InputError(f"{display(given)}: no such file or folder")
    files = list(_glob(Path(*path.parts[:fixed]), path.parts[fixed:]))
    if not files:
        raise InputError(f"{display(given)}: no file matches")
    # `*.log` asks for logs.
    suffixes = (*_NOTE_SUFFIXES, _suffix(path)) if _suffix(path) else _NOTE_SUFFIXES
    return _choose(given, Path(*path.parts[:fixed]), files, suffixes, job)


def _glob(base: Path, pattern: tuple[str, ...]) -> Iterator[Path]:
    """`**` goes by `_folders`, since the standard one follows links round in circles."""
    matches: set[Path] = set()
    if "**" in pattern:
        at = pattern.index("**")
        rest = tuple(part for part in pattern[at + 1 :] if part != "**") or ("*",)
        for root in _matches(base, pattern[:at]) if at else [base]:
            folders = _folders(root, set()) if root.is_dir() else ()
            matches.update(path for folder, _ in folders for path in _matches(folder, rest) if path.is_file())
    else:
        matches.update(_matches(base, pattern))
    seen: set[str] = set()
    for match in sorted(matches):
        yield from _walk(match, seen) if match.is_dir() else [match] if match.is_file() else []


def _matches(base: Path, pattern: tuple[str, ...]) -> list[Path]:
    return [base / name for name in glob.glob(str(Path(*pattern)), root_dir=base)]  # noqa: PTH207


def _walk(root: Path, seen: set[str]) -> Iterator[Path]:
    for folder, names in _folders(root, seen):
        yield from (folder / name for name in names if os.path.isfile(folder / name))  # noqa: PTH113  (never raises)


def _folders(root: Path, seen: set[str]) -> Iterator[tuple[Path, list[str]]]:
    """Each folder once, however links lead to it, with its file names in order."""
    for folder, inner, names in os.walk(root, onerror=_report_unreadable, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            inner.clear()
            continue
        seen.add(real)
        inner[:] = sorted(name for name in inner if not name.startswith(".") and name not in _TOOL_FOLDERS)
        yield Path(folder), sorted(names)


def _report_unreadable(error: OSError) -> None:
    warnings.warn(f"{display(error.filename)}: cannot be read: {error.strerror}", InputWarning, stacklevel=2)


def _choose(given: PathLike, base: Path, files: list[Path], notes: tuple[str, ...], job: Job) -> list[Source]:
    """Text files count only where there is no transcript. Beside transcripts they are memory, output or paperwork."""
    kinds = {file: _kind(file, notes, job) for file in sorted(files)}
    wanted = ("transcript", "broken") if "transcript" in kinds.values() else ("notes", "broken")
    names = {file: display(file.relative_to(base).as_posix()) for file in kinds}
    chosen = _with_events_joined(base, [Source(file, names[file], False) for file in kinds if kinds[file] in wanted])
    if not chosen:
        raise InputError(f"{display(given)}: no transcript, case file or notes among its {len(files)} file(s)")
    if others := [names[file] for file, kind in kinds.items() if kind not in wanted]:
        examples = ", ".join(others[:3]) + (", ..." if len(others) > 3 else "")
        hint = "; to read notes too, name them" if "notes" in kinds.values() and "notes" not in wanted else ""
        message = f"{display(given)}: passed over {len(others)} file(s) that are not transcripts ({examples}){hint}"
        warnings.warn(message, InputWarning, stacklevel=2)
    return chosen


def _with_events_joined(base: Path, sources: list[Source]) -> list[Source]:
    logs: dict[Path, list[tuple[int, Path]]] = {}
    others = []
    for source in sources:
        file = Path(source.path)
        if file.absolute().parent.name == "events" and (name := _EVENT_FILE.fullmatch(file.name)) and _is_event(file):
            logs.setdefault(file.parent, []).append((int(name[1] or name[2]), file))
        else:
            others.append(source)
    for folder, files in logs.items():
        label = folder.relative_to(base).as_posix() if folder != base else "events"
        others.append(Source(folder, display(label), False, tuple(file for _, file in sorted(files))))
    return sorted(others, key=lambda source: Path(source.path))


def _is_event(file: Path) -> bool:
    try:
        return is_event(Fields(parse_json(read_text(file))))
    except InputError:
        return False


def _kind(file: Path, notes: tuple[str, ...], job: Job) -> Literal["transcript", "notes", "broken", "other"]:
    try:
        with open_bytes(file) as stream:
            kind = sniff(stream, job, expected_of(file))
    except BinaryError:
        # macOS leaves a `._name` file of metadata beside each file that it copies.
        return "broken" if expected_of(file) and not file.name.startswith(".") else "other"
    except InputError:
        if expected_of(file):
            return "broken"
        kind = "text"
    if kind != "text":
        return kind
    is_note = _suffix(file) in notes and not file.name.startswith(".") and not _PAPERWORK.match(file.name)
    return "notes" if is_note else "other"


def _suffix(path: PathLike) -> str:
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in PACKED_SUFFIXES else name.suffix
