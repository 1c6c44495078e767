"""Read files, packed or not, within limits, and write files whole or not at all."""

import contextlib
import gzip
import importlib
import io
import itertools
import os
import shutil
import sys
import uuid
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import IO, Any

from contextbath.decoding import as_text_stream
from contextbath.errors import InputError
from contextbath.values import well_formed

PathLike = str | os.PathLike[str]
STDIN = "-"
MEGABYTE = 1_000_000
MAX_MEGABYTES = 200.0
PACKED_SUFFIXES = (".gz", ".zst")
_GZIP, _ZSTANDARD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"


@contextlib.contextmanager
def open_bytes(path: PathLike) -> Iterator[io.BufferedReader]:
    """A file or `-` for stdin, unpacked if it is gzip or Zstandard."""
    try:
        with contextlib.ExitStack() as stack:
            stream: Any = _stdin() if path == STDIN else stack.enter_context(expanded(path).open("rb"))
            if stream.peek(4).startswith(_GZIP):
                stack.enter_context(_damage_to("gzip", EOFError, zlib.error, gzip.BadGzipFile))
                stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
            elif stream.peek(4).startswith(_ZSTANDARD):
                stack.enter_context(_damage_to("Zstandard", EOFError, zstandard().ZstdError))
                stream = stack.enter_context(zstandard().ZstdFile(stream))
            yield stream
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from None


def zstandard() -> ModuleType:
    return importlib.import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


@contextlib.contextmanager
def _damage_to(packing: str, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise InputError(f"the {packing} data is damaged: {error}") from None


def read_text(path: PathLike, max_megabytes: float = MAX_MEGABYTES) -> str:
    """The whole of a file. An error names it."""
    with naming(path), open_bytes(path) as stream:
        return read_rest(as_text_stream(stream), max_megabytes)


def read_rest(stream: IO[str], max_megabytes: float, head: str = "") -> str:
    """`head` and all that follows it."""
    chunks, size = [], 0
    for chunk in itertools.chain([head], iter(lambda: stream.read(MEGABYTE), "")):
        size += utf8_size(chunk)
        check_size(size, max_megabytes)
        chunks.append(chunk)
    return "".join(chunks)


def seekable(stream: IO[bytes], max_megabytes: float) -> IO[bytes]:
    """Parquet and zip keep their index at the end, so what comes through a pipe or packed is loaded whole."""
    if isinstance(stream, io.BufferedReader) and stream.seekable():
        return stream
    loaded = io.BytesIO()
    while chunk := stream.read(MEGABYTE):
        loaded.write(chunk)
        check_size(loaded.tell(), max_megabytes)
    return loaded


def utf8_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def check_size(size: int, max_megabytes: float) -> None:
    if size > max_megabytes * MEGABYTE:
        raise InputError(f"larger than the limit of {max_megabytes:g} MB; raise max_megabytes to read it")


@contextlib.contextmanager
def naming(place: PathLike) -> Iterator[None]:
    """Put `place` in front of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{display(place)}: {error}") from None


def display(path: PathLike) -> str:
    """A path as messages and ids give it."""
    return "stdin" if path == STDIN else well_formed(os.fspath(path))


def expanded(path: PathLike) -> Path:
    """With `~` as the home folder, as no shell has seen a path that comes from Python or a rule set."""
    if "\0" in os.fspath(path):
        raise InputError("not a valid path")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises on an unknown user)


def write_atomically(path: PathLike, data: str | bytes | Iterable[str]) -> Path:
    """Readers see the old file or the new one, never half of either."""
    target = expanded(path)
    try:
        # A pipe or a device, such as /dev/null, must be written to and not replaced.
        with target.open("wb") if target.exists() and not target.is_file() else _draft_of(target) as stream:
            for part in [data] if isinstance(data, str | bytes) else data:
                stream.write(part.encode() if isinstance(part, str) else part)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from None
    return target


@contextlib.contextmanager
def _draft_of(path: Path) -> Iterator[IO[bytes]]:
    target = path.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with draft.open("wb") as stream:
            yield stream
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _stdin() -> IO[bytes]:
    if sys.stdin is None:
        raise InputError("it is closed")
    if hasattr(sys.stdin, "buffer") and hasattr(sys.stdin.buffer, "peek"):
        return sys.stdin.buffer
    # A notebook or a test has put something else in its place.
    data = getattr(sys.stdin, "buffer", sys.stdin).read()
    return io.BufferedReader(io.BytesIO(well_formed(data).encode() if isinstance(data, str) else data))
