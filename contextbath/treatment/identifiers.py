"""Identifiers: the names, paths, ids and long numbers that an agent cannot guess again."""

import re
from itertools import chain

_TOKEN = re.compile(r"(?:(?<!\.)\.{1,2}(?=/)|(?<![\w.])\.)?[\w/][\w./-]{2,200}\w")
_PART = re.compile(r"\w{4,}")
_NAME = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[^\W_]_|_[^\W_]|\d")
_WHOLE = re.compile(r"\w/[\w.]|[\w-]{2}\.[a-z]{1,4}$|\d-\d|\w-\w*\d")
_FILE = re.compile(r"[^\W\d]\.[a-z]{1,4}$")
_PUNCTUATION = b"!\"#$%&'()*+,:;<=>?@[\\]^`{|}~"
_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_SHORTEST, _LONGEST = 4, 200


def words_in(data: bytes) -> list[bytes]:
    """Bytes split several times faster than text."""
    return data.translate(_SPACES).split()


def identifiers_by_word(words: list[bytes]) -> dict[bytes, tuple[str, ...]]:
    """The identifiers in each distinct word that has any."""
    odd = [
        w for w in dict.fromkeys(words) if len(w) >= _SHORTEST and not (w.strip(b"./-").isalpha() and w[1:].islower())
    ]
    return {word: found for word in odd if (found := _in_word(word.decode()))}


def identifiers(text: str) -> list[str]:
    """Each identifier in `text` once, in order."""
    return list(dict.fromkeys(chain.from_iterable(identifiers_by_word(words_in(text.encode())).values())))


def is_listable(name: str) -> bool:
    """A bare number or hash says nothing out of its line."""
    return not name[0].isdigit() or _FILE.search(name) is not None


def _in_word(word: str) -> tuple[str, ...]:
    if word.isidentifier() or word.isalnum():
        return (word,) if _SHORTEST <= len(word) <= _LONGEST and _NAME.search(word) else ()
    parts = [
        part
        for part in _PART.findall(word, 0, 4 * _LONGEST)
        if not (part.isalpha() and part[1:].islower()) and _NAME.search(part)
    ]
    return tuple(dict.fromkeys([*parts, *filter(_WHOLE.search, _TOKEN.findall(word, 0, 4 * _LONGEST))]))
