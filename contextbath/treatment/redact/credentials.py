"""Secrets known by their place: in a URL, an `Authorization` header, SQL or a command's flags."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from contextbath.treatment.redact.scanning import Span, is_placeholder, is_random, places

_ARGUMENT = r"""\\?["']?(?P<secret>(?<=["'])[^\n"'\\]{3,200}+|[^\s"'`\\]{3,200}+)"""
_URL_PASSWORD = r"[^\s/\"'<>,]{1,200}|(?!\d+/)[^\s@\"'<>,]{1,200}"
_HEADER_VALUE = r" (?=[\w.~+/-]{0,200}[0-9=])(?P<secret>[\w.~+/=-]{16,})"


class _Place(NamedTuple):
    opening: bytes
    """The pattern is tried where this stands, in any letter case."""
    sign: str
    """A character that it needs. One character is found far sooner than a word."""
    pattern: re.Pattern[str]


_PLACES = [
    _Place(opening, sign, re.compile(pattern))
    for opening, sign, pattern in (
        # The user may be a mail address, and the password may hold an @ or, where it is no port, a slash.
        (b"://", "@", rf"://[^\s:/\"'<>]{{0,128}}+:(?P<secret>{_URL_PASSWORD})@(?!sha\d+:)"),
        (b"bearer ", " ", f"(?i:bearer){_HEADER_VALUE}"),
        (b"basic ", "B", r"Basic (?=[\w+/]{0,200}[0-9=])(?P<secret>[A-Za-z0-9+/=]{16,}+)(?![\w-]|\.\w)"),
        (b"identified ", "'", r"(?i:identified (?:with \w{1,40} )?by )\\?'(?P<secret>[^\n'\\]{1,200}+)"),
        (b"curl ", "-", r"curl (?:[^\n|;]{0,200}? )?(?:-u ?|--user[ =])\\?[\"']?[^\s:\"']{1,100}+:" + _ARGUMENT),
        (b"mysql", "-", r"mysql\w{0,8} (?:[^\n|;]{0,200}? )?-p" + _ARGUMENT),
        (b"sshpass ", "-", r"sshpass -p ?" + _ARGUMENT),
    )
]
OPENINGS = tuple(place.opening for place in _PLACES)


def find(text: str, lower: bytes) -> list[Span]:
    found: list[Span] = []
    for opening, sign, pattern in _PLACES:
        if sign in text and lower.find(opening) >= 0:  # `in` is slow on bytes
            found += _at(text, lower, opening, pattern)
    return found


def _at(text: str, lower: bytes, opening: bytes, pattern: re.Pattern[str]) -> Iterator[Span]:
    for at in places(lower, opening):
        if (found := pattern.match(text, at)) and not is_placeholder(secret := found["secret"]):
            is_path = opening == b"://" and "/" in secret[1:] and not is_random(secret)
            if not is_path:
                yield found.span("secret")
