"""Bytes to text, as a stream."""

import codecs
import io
import re
from typing import IO, Any

from contextbath.errors import InputError

_HEAD, _OPENING = 500_000, 512
_GUESSED = (
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc_jis_2004", "cp949", "gb18030", "big5hkscs"),
)
_LEAST_CONFIDENCE = 0.2
# chardet takes colour codes and padding for binary, and English lines outvote the others, so it is shown neither.
_COLOUR_CODES, _PADDING = b"\a\b\x1b", re.compile(rb"\0\0\0\0+")
_TELLING = re.compile(rb"[\x80-\xff]{2}|\0.{0,3}\0")
_NEVER_TYPED = re.compile(rb"[\0-\6\x0e-\x19]")


class BinaryError(InputError):
    """The file is not text."""


def as_text_stream(stream: IO[bytes]) -> IO[str]:
    """With `\\n` line ends."""
    import chardet

    head = stream.read(_HEAD)
    sample = _PADDING.sub(b"", head.translate(None, _COLOUR_CODES))
    lines = (line for line in sample.splitlines(keepends=True) if not line.isascii() or 0 in line)
    evidence = b"".join(filter(_TELLING.search, lines))
    guess = chardet.detect(evidence, include_encodings=("utf-8", "cp1252", *_GUESSED), compat_names=False)
    if head.startswith(b"%PDF-") or (guess["encoding"] is None and _NEVER_TYPED.search(sample, 0, _OPENING)):
        raise BinaryError("this is binary data, not text")
    is_clear = guess["encoding"] in _GUESSED and guess["confidence"] >= _LEAST_CONFIDENCE
    encoding = guess["encoding"] if is_clear else "utf-8-sig"
    return io.TextIOWrapper(io.BufferedReader(_Rewound(head, stream)), encoding, errors="contextbath-1252")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# A log may hold UTF-8 from one program and Windows-1252 from another.
codecs.register_error("contextbath-1252", _as_windows_1252)


class _Rewound(io.RawIOBase):
    """A pipe cannot seek back over what was read of it."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or io.BytesIO(self._rest.read(len(buffer))).readinto(buffer)
