"""What the finders of secrets share.

Masking reads every character of every input, and a regular expression is too slow for that. So a finder looks for
plain strings, and tries a pattern of bounded length only where one stands. That also keeps it linear on any text.
"""

import re
from collections.abc import Iterator

Span = tuple[int, int]
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_DIGIT, _LETTER = re.compile(r"\d"), re.compile(r"[^\W\d_]")
_SHORTEST_RANDOM, _SHORTEST_MEAN_WORD = 10, 3
_PLACEHOLDER = re.compile(
    r"\$(?:[{(]|\d$|[A-Z_][A-Z0-9_]*\b|[a-z_]\w*(?:$|[-.:\[]))|#?\{|<[\w<% ]|\[|\(|%(?:[({]|\w+%|[a-z]\b)"
    r"|\*\*|x{3}|X{3}|(?i:your|(?:none|null|nil|undefined|true|false|required|optional|string|redacted)$)|[\W_]+$"
)


def folded(text: str) -> bytes:
    """In lower case, with a byte for each character, so that a place in it is the same place in `text`."""
    return text.encode("ascii", "replace").lower()


def places(lower: bytes, word: bytes) -> Iterator[int]:
    at = lower.find(word)
    while at >= 0:
        yield at
        at = lower.find(word, at + len(word))


def pieces(text: str) -> list[str]:
    """The words and numbers of a name in any style."""
    return _PIECE.findall(text)


def is_mixed(value: str) -> bool:
    return bool(_DIGIT.search(value) and _LETTER.search(value))


def is_random(value: str) -> bool:
    """Generated text changes between capitals, small letters and digits far more often than words do."""
    lengths = list(map(len, pieces(value)))
    return sum(lengths) >= _SHORTEST_RANDOM and sum(lengths) < _SHORTEST_MEAN_WORD * len(lengths)


def is_placeholder(value: str) -> bool:
    """Such as `$TOKEN`, `<password>`, `****` and the mask itself."""
    return _PLACEHOLDER.match(value) is not None
