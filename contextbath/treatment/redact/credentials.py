"""Secrets known by their place: in a URL, an `Authorization` header, SQL or a command's flags."""

import re
from collections.abc import Iterator

from contextbath.treatment.redact.scanning import Span, is_placeholder, is_random, places

_ARGUMENT = r"""\\?["']?(?P<secret>(?<=["'])[^\n"'\\]{3,200}+|[^\s"'`\\]{3,200}+)"""
_HEADER_VALUE = r" (?=[\w.~+/-]{0,200}[0-9=])(?P<secret>[\w.~+/=-]{16,})"
# Each pattern is tried where its plain opening stands.
_PLACES = [
    (opening.lower().encode(), re.compile(pattern))
    for opening, pattern in (
        # The user may be a mail address, and the password may hold an @ or, where it is no port, a slash.
        ("://", r"://[^\s:/\"'<>]{0,128}+:(?P<secret>[^\s/\"'<>,]{1,200}|(?!\d+/)[^\s@\"'<>,]{1,200})@(?!sha\d+:)"),
        ("Bearer ", f"(?i:bearer){_HEADER_VALUE}"),
        ("Basic ", r"Basic (?=[\w+/]{0,200}[0-9=])(?P<secret>[A-Za-z0-9+/=]{16,}+)(?![\w-]|\.\w)"),
        ("identified ", r"(?i:identified (?:with \w{1,40} )?by )\\?[\"'](?P<secret>[^\n\"'\\]{1,200}+)"),
        ("curl ", r"curl (?:[^\n|;]{0,200}? )?(?:-u ?|--user[ =])\\?[\"']?[^\s:\"']{1,100}+:" + _ARGUMENT),
        ("mysql", r"mysql\w{0,8} (?:[^\n|;]{0,200}? )?-p" + _ARGUMENT),
        ("sshpass ", r"sshpass -p ?" + _ARGUMENT),
    )
]


def find(text: str, lower: bytes) -> list[Span]:
    return [span for opening, pattern in _PLACES if opening in lower for span in _at(text, lower, opening, pattern)]


def _at(text: str, lower: bytes, opening: bytes, pattern: re.Pattern[str]) -> Iterator[Span]:
    for at in places(lower, opening):
        if (found := pattern.match(text, at)) and not is_placeholder(secret := found["secret"]):
            is_path = opening == b"://" and "/" in secret[1:] and not is_random(secret)
            if not is_path:
                yield found.span("secret")
