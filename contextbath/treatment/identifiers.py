"""Identifiers: the names, paths, ids and long numbers that an agent cannot guess again."""

import re
import string
from itertools import chain

import numpy as np
from numpy.typing import NDArray

_TOKEN = re.compile(r"(?:(?<!\.)\.{1,2}(?=/)|(?<![\w.])\.)?[\w/][\w./-]{2,200}\w")
_PART = re.compile(r"\w{4,}")
# These two open with a set of characters, which the regex engine scans for quickly, and then look around it.
_NAME = re.compile(r"[A-Z_\d](?:(?<=\d)|(?<=[a-z][A-Z]|[^\W_]_)|(?<=[A-Z])[A-Z][a-z]{2}|(?<=_)[^\W_])")
_WHOLE = re.compile(r"[/.-](?:(?<=\w/)[\w.]|(?<=[\w-]{2}\.)[a-z]{1,4}$|(?<=\w-)\w*\d)")
_JOINT = re.compile(r"[/.-](?:(?<=\w/)|(?<=\.)[a-z]{1,4}\b|(?<=-)\w*\d)")
"""A word without this has no `_WHOLE` token."""
_FILE = re.compile(r"[^\W\d]\.[a-z]{1,4}$")
_BREAKS = string.whitespace + "!\"#$%&'()*+,:;<=>@[\\]^`{|}~"
_WORD = re.compile(f"[^?{re.escape(_BREAKS)}]{{4,}}")
_BREAK, _SMALL, _JOINER, _CAPITAL, _OTHER = range(5)
_SORTS = (_BREAKS, string.ascii_lowercase, "./-", string.ascii_uppercase)
_SORT = bytes(next((at for at, sort in enumerate(_SORTS) if chr(code) in sort), _OTHER) for code in range(256))
_SHORTEST, _LONGEST = 4, 200


def identifiers(text: str) -> list[str]:
    """Each identifier in `text` once, in order."""
    return list(dict.fromkeys(chain.from_iterable(map(in_word, dict.fromkeys(_WORD.findall(text))))))


def odd_words(text: str) -> tuple[list[str], NDArray[np.intp]]:
    """The words of a long text that could hold an identifier, and where each starts."""
    data = f" {text} ".replace("?", " ").encode("ascii", "replace")  # a byte for each character
    sorts = np.frombuffer(data.translate(_SORT), np.uint8)
    starts, lasts = np.flatnonzero(np.diff(sorts != _BREAK)).reshape(-1, 2).T
    is_odd = sorts > _SMALL
    is_odd[lasts] &= sorts[lasts] != _JOINER
    is_odd[starts + 1] = sorts[starts + 1] == _OTHER
    chosen = np.logical_or.reduceat(is_odd, starts) & (lasts - starts >= _SHORTEST)
    starts, stops = starts[chosen], lasts[chosen]
    return [text[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)], starts


def is_listable(name: str) -> bool:
    """A bare number or hash says nothing out of its line."""
    return not name[0].isdigit() or _FILE.search(name) is not None


def in_word(word: str) -> tuple[str, ...]:
    if word.isidentifier() or word.isalnum():
        return (word,) if len(word) <= _LONGEST and _NAME.search(word) else ()
    word = word[: 4 * _LONGEST]
    found = list(filter(_NAME.search, _PART.findall(word))) if _NAME.search(word) else []
    if _JOINT.search(word):
        found += filter(_WHOLE.search, _TOKEN.findall(word))
    return tuple(dict.fromkeys(found) if len(found) > 1 else found)
