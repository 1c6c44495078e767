"""JSON values from a stream, one at a time: JSON Lines, documents back to back, or the items of one long array."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from contextbath.errors import InputError
from contextbath.files import MEGABYTE, check_size, naming, read_rest, utf8_size
from contextbath.values import MAX_DEPTH, TOO_DEEP, is_too_deep

CHUNK = 1 << 16
NUL_PADDING = "run of NUL bytes, as a crash leaves"
# Joined files leave byte-order marks between values, and a crash can leave zeros anywhere.
_BLANK = re.compile(r"[\s\ufeff\0\x1a]*")
_BLANK_OR_COMMA = re.compile(r"[\s\ufeff\0\x1a,]*")
_CUT_TOKEN = re.compile(r"[-+.\w\\]{0,12}[\s\0]*")
_LINE_END_OR_NUL = re.compile(r"\n|\0\0")
_LONGEST_TOKEN = 16
_HINTS = {
    "'": "JSON needs double quotes",
    "“": "JSON needs straight quotes",
    "/": "JSON has no comments",
    "#": "JSON has no comments",
    "}": "is there a comma too many?",
    "]": "is there a comma too many?",
    "\\": "write a backslash twice",
    "\n": "close the quotes, or write a line break as \\n",
    "\t": "write a tab as \\t",
}


class Item(NamedTuple):
    value: Any
    line: int
    size: int
    in_array: bool
    """It belongs to the array that opens the stream."""


class _BrokenError(InputError):
    """The text is not JSON."""


class _CutShortError(_BrokenError):
    """The stream ends on the line where a value began."""


class JsonStream:
    """The values of `head` and the rest of `stream`. Only one is in memory at a time."""

    def __init__(self, stream: IO[str], head: str, max_megabytes: float) -> None:
        self._stream, self._max_megabytes = stream, max_megabytes
        self._text, self._at, self._ended = head, 0, False
        self._line = self._column = 1
        self._padded_lines: set[int] = set()
        self._decode = json.JSONDecoder().raw_decode

    def items(self, skipped: Counter[str]) -> Iterator[Item]:
        if self._next_character(_BLANK) == "[":
            yield from self._array_items()
            is_first = False
        else:
            is_first = True
        while (is_first and not self._padded_lines) or self._next_character(_BLANK_OR_COMMA):
            line = self._line
            try:
                yield self._item(in_array=False)
            except _BrokenError as error:
                if self._line == line and self._pass_damage():
                    skipped["line cut by NUL bytes"] += 1
                elif isinstance(error, _CutShortError) and not is_first:
                    skipped["half-written last line"] += 1
                    break
                else:
                    raise
            is_first = False
        skipped[NUL_PADDING] += len(self._padded_lines)

    def load_rest(self) -> None:
        """Where the rest is all one transcript, this refuses too large a one before any time goes on parsing it."""
        self._text, self._at, self._ended = (
            read_rest(self._stream, self._max_megabytes, self._text[self._at :]),
            0,
            True,
        )

    def _array_items(self) -> Iterator[Item]:
        self._move(self._at + 1)
        while self._next_character(_BLANK) != "]":
            yield self._item(in_array=True)
            following = self._next_character(_BLANK)
            if following == ",":
                self._move(self._at + 1)
            elif following != "]":
                raise InputError(self._fault("expecting ',' or ']'" if following else "it ends too early"))
        self._move(self._at + 1)

    def _next_character(self, blank: re.Pattern[str]) -> str:
        """Move past blanks. Empty at the end of the stream."""
        passed = 0
        while True:
            gap = blank.match(self._text, self._at)
            end = gap.end() if gap else self._at
            passed += end - self._at
            is_padded = self._text.find("\0", self._at, end) >= 0
            self._move(end)
            if is_padded:
                self._padded_lines.add(self._line)
            if end < len(self._text) or self._ended:
                return self._text[end : end + 1]
            self._check(passed)
            self._read(CHUNK)

    def _pass_damage(self) -> bool:
        """Move past the part of a line that comes before NUL bytes, or that is left after them."""
        while not (stop := _LINE_END_OR_NUL.search(self._text, self._at)) and not self._ended:
            self._check(len(self._text) - self._at)
            self._read(CHUNK + len(self._text))
        if not (stop and stop[0] == "\0\0") and self._line not in self._padded_lines:
            return False
        self._move(stop.start() if stop else len(self._text))
        return True

    def _item(self, in_array: bool) -> Item:
        value, end = self._value()
        source = self._text[self._at : end]
        item = Item(value, self._line, utf8_size(source), in_array)
        self._check(item.size)
        if source.count("{") + source.count("[") > MAX_DEPTH and is_too_deep(value):
            raise InputError(f"line {self._line}: {TOO_DEEP}")
        self._move(end)
        return item

    def _fault(self, cause: str) -> str:
        return f"line {self._line}, column {self._column}: broken JSON: {cause}"

    def _value(self) -> tuple[Any, int]:
        while True:
            try:
                value, end = self._decode(self._text, self._at)
                # A number at the end of what is loaded may go on.
                if self._ended or isinstance(value, dict | list) or end + _LONGEST_TOKEN < len(self._text):
                    return value, end
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or bool(_CUT_TOKEN.fullmatch(self._text, error.pos))
                if self._ended or not cut:
                    raise self._broken(error, cut) from None
            except RecursionError:
                raise InputError(f"line {self._line}: {TOO_DEEP}") from None
            except ValueError:
                raise InputError(self._fault("a number has too many digits")) from None
            loaded = len(self._text) - self._at
            self._check(loaded - _LONGEST_TOKEN)
            # Growing fourfold keeps the repeated parsing linear.
            self._read(CHUNK + int(min(3 * loaded, max(0, self._max_megabytes * MEGABYTE - loaded))))

    def _broken(self, error: json.JSONDecodeError, cut: bool) -> InputError:
        on_last_line = "\n" not in self._text[self._at :].rstrip()
        opens_value = self._text[self._at : self._at + 1] in ("{", "[")
        culprit = self._text[error.pos : error.pos + 1]
        self._move(error.pos)
        if cut and culprit not in ("}", "]") and (opens_value or not culprit):
            return (_CutShortError if on_last_line else _BrokenError)(self._fault("it ends too early"))
        cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
        return _BrokenError(self._fault(f"{cause} ({_HINTS[culprit]})" if culprit in _HINTS else cause))

    def _check(self, size: int) -> None:
        if size > self._max_megabytes * MEGABYTE:
            with naming(f"line {self._line}"):
                check_size(size, self._max_megabytes)

    def _read(self, count: int) -> None:
        more = self._stream.read(count)
        self._text, self._at, self._ended = self._text[self._at :] + more, 0, not more

    def _move(self, end: int) -> None:
        if breaks := self._text.count("\n", self._at, end):
            self._line += breaks
            self._column = end - self._text.rfind("\n", self._at, end)
        else:
            self._column += end - self._at
        self._at = end
