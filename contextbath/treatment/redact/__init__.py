"""Mask known shapes of keys, tokens and passwords. Best effort: it knows shapes, not secrets."""

import bisect
import re
from itertools import accumulate

from contextbath.treatment.redact import assignments, credentials, keys
from contextbath.treatment.redact.scanning import Span, folded
from contextbath.treatment.terminal import ESCAPE

MASK = "[secret]"
_SHORTEST_TEXT, _SHORT = 8, 100
# Most texts are short names and arguments, which one search clears sooner than each finder's own.
_ANY_OPENING = re.compile(b"|".join(map(re.escape, (*assignments.STEMS, *credentials.OPENINGS))))
# JSON and Python's `repr` spell a colour code out.
_ANY_ESCAPE = re.compile(rf"{ESCAPE.pattern}|\\\\?(?:u001[bB]|x1[bB]|033)\[[0-9;]{{0,40}}[mK]")
_SPELT_ESCAPE = re.compile(r"\\(?:u001[bB]|x1[bB]|033)\[")


def redact(text: str, name: str = "", found: set[str] | None = None) -> str:
    """`text` with each recognised secret replaced by `[secret]`, and added to `found`.

    The `name` that the text is the value of may be all that shows it to be a secret.
    """
    if name and assignments.is_secret_value(name, text):
        spans = [(0, len(text))]
    elif len(text) < _SHORTEST_TEXT or not (spans := _secrets_among_escapes(text)):
        return text
    if found is not None:
        found.update(_ANY_ESCAPE.sub("", text[start:end]) for start, end in spans)
    return with_masks(text, spans)


def with_masks(text: str, spans: list[Span]) -> str:
    """Spans that overlap get one mask."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _secrets_among_escapes(text: str) -> list[Span]:
    """A colour code may stand inside a secret or its name, as `grep` puts it there."""
    is_spelt = "\\" in text and _SPELT_ESCAPE.search(text)
    if not is_spelt and "\x1b" not in text:
        return _secrets(text)
    escapes = _ANY_ESCAPE if is_spelt else ESCAPE
    if not (spans := _secrets(escapes.sub("", text))):
        return []
    found = list(escapes.finditer(text))
    shifts = [0, *accumulate(len(escape[0]) for escape in found)]
    places = [escape.start() - shift for escape, shift in zip(found, shifts, strict=False)]
    return [
        (start + shifts[bisect.bisect_right(places, start)], end + shifts[bisect.bisect_left(places, end)])
        for start, end in spans
    ]


def _secrets(text: str) -> list[Span]:
    lower = folded(text)
    if len(text) < _SHORT and not _ANY_OPENING.search(lower) and not keys.TOKEN.search(f" {text}"):
        return []
    return [*keys.find(text, lower), *credentials.find(text, lower), *assignments.find(text, lower)]
