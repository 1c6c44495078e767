"""Bytes to text, a block of lines at a time, so that a stream of any length decodes in one pass."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO, Any

from contextbath.errors import InputError

_BLOCK, _OPENING = 1 << 17, 512
_DEFAULT = "utf-8-sig"
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32")
_LATIN = ("cp1252", "cp1250", "cp1254")
_OTHER_SCRIPTS = (
    *("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc_jis_2004", "cp949", "gb18030", "big5hkscs"),
)
# A wrong guess on a few accents takes "à la carte" for Cyrillic, so the usual encoding has the benefit of the doubt.
_FEWEST_STRAY_BYTES, _WESTERN_ADVANTAGE = 6, 1.4
_WORD_OF_ANOTHER_SCRIPT = re.compile(rb"([\x80-\xff])(?!\1)[\x80-\xff]{3}")
_STRAY = re.compile("[\udc80-\udcff]")
_CONTROLS = bytes([*range(9), *range(11, 32)])
_NEVER_TYPED = bytes([*range(1, 7), *range(14, 26), *range(28, 32)])
_PADDING = re.compile(rb"\0{4,}")


class BinaryError(InputError):
    """The file is not text."""


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# A log may hold UTF-8 from one program and Windows-1252 from another.
codecs.register_error("contextbath-1252", _as_windows_1252)


def as_text_stream(stream: IO[bytes]) -> IO[str]:
    """With `\\n` line ends."""
    return io.TextIOWrapper(io.BufferedReader(_Chunks(map(str.encode, _decoded(stream)))), encoding="utf-8")


def _decoded(stream: IO[bytes]) -> Iterator[str]:
    name = legacy = _DEFAULT
    decoder = codecs.getincrementaldecoder(name)("contextbath-1252")
    for number, block in enumerate(iter(lambda: stream.read(_BLOCK) + stream.readline(_BLOCK), b"")):
        if name in _WIDE:
            found = name
        elif not number and _is_wide_or_binary(block):
            found = _guess(block[:_BLOCK], (*_WIDE, *_LATIN))
        elif lines := _lines_that_are_not_utf_8(block):
            if len(_STRAY.findall(lines.decode(errors="surrogateescape"))) >= _FEWEST_STRAY_BYTES:
                legacy = _guess(lines, _LATIN + _OTHER_SCRIPTS if _WORD_OF_ANOTHER_SCRIPT.search(lines) else _LATIN)
            found = legacy
        else:
            found = _DEFAULT
        if found != name:
            name, errors = found, "contextbath-1252" if found == _DEFAULT else "replace"
            decoder = codecs.getincrementaldecoder(name)(errors)
        yield decoder.decode(block)
    yield decoder.decode(b"", final=True)


def _guess(evidence: bytes, candidates: tuple[str, ...]) -> str:
    import chardet

    guesses = chardet.detect_all(evidence, ignore_threshold=True, include_encodings=candidates, compat_names=False)
    best = max(guesses, key=lambda guess: guess["confidence"] * _WESTERN_ADVANTAGE ** (guess["encoding"] == "cp1252"))
    if best["encoding"] is None:
        raise BinaryError("this is binary data, not text")
    return _DEFAULT if best["encoding"] == "cp1252" else best["encoding"]


def _is_wide_or_binary(block: bytes) -> bool:
    """chardet is asked only then, since it takes colour codes, padding and a first word such as "BM" for binary."""
    opening = _PADDING.sub(b"", block[:_OPENING])
    controls = len(opening) - len(opening.translate(None, _NEVER_TYPED))
    is_marked = block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"%PDF-", b"\x89PNG"))
    return is_marked or opening.count(0) > 1 or opening.startswith(b"\0") or controls > 4 + len(opening) // 25


def _lines_that_are_not_utf_8(block: bytes) -> bytes:
    """Empty where most of what is not ASCII is UTF-8. The other lines stay out, as English would outvote these."""
    try:
        block.decode()
    except UnicodeDecodeError:
        text = block.decode(errors="surrogateescape")
        if 2 * len(_STRAY.findall(text)) > len(text) - len(text.encode("ascii", "ignore")):
            lines = "".join(f"\n{line}" for line in text.split("\n") if _STRAY.search(line))
            return lines.encode(errors="surrogateescape").translate(None, _CONTROLS)
    return b""


class _Chunks(io.RawIOBase):
    """An iterator of bytes as a stream."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._chunk = filter(None, chunks), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (count := self._chunk.readinto(buffer)):
            self._chunk = io.BytesIO(next(self._chunks, b""))
            count = self._chunk.readinto(buffer)
        return count
