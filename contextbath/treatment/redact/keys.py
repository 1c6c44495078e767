"""Secrets that show what they are: an issuer's prefix, or the armour of a private key."""

import re
import string
from collections.abc import Iterator

from contextbath.treatment.redact.scanning import Span, is_random, places

_TOKENS = (
    r"sk-[\w-]{20,}",  # OpenAI, Anthropic and the many that follow them
    r"sk_(?:live|test)_[A-Za-z0-9]{16,}",  # Stripe
    r"rk_(?:live|test)_[A-Za-z0-9]{16,}",
    r"whsec_[A-Za-z0-9]{20,}",
    r"gh[pousr]_[A-Za-z0-9]{20,}",  # GitHub
    r"github_pat_\w{20,}",
    r"gl(?:pat|ptt|dt|rt)-[\w-]{20,}",  # GitLab
    r"xox[abeprs]-[A-Za-z0-9-]{10,}",  # Slack
    r"xapp-\d-[A-Za-z0-9-]{20,}",
    r"A[KS]IA[0-9A-Z]{16}\b",  # AWS
    r"AIza[\w-]{30,}",  # Google
    r"GOCSPX-[\w-]{20,}",
    r"ya29\.[\w.-]{30,}",
    r"hf_[A-Za-z0-9]{30,}",  # Hugging Face
    r"gsk_[A-Za-z0-9]{40,}",  # Groq
    r"xai-[A-Za-z0-9]{40,}",
    r"pplx-[A-Za-z0-9]{40,}",  # Perplexity
    r"lsv2_[a-z]{2}_\w{30,}",  # LangSmith
    r"npm_[A-Za-z0-9]{30,}",
    r"pypi-AgE[\w-]{30,}",
    r"dckr_pat_[\w-]{20,}",  # Docker
    r"do[opr]_v1_[0-9a-f]{40,}",  # DigitalOcean
    r"dapi[0-9a-f]{32}\b",  # Databricks
    r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}",  # Shopify
    r"hv[sb]\.[\w-]{24,}",  # Vault
    r"SG\.[\w-]{20,30}\.[\w-]{30,}",  # SendGrid
    r"ATATT3[\w=-]{40,}",  # Atlassian
    r"AGE-SECRET-KEY-1[0-9A-Z]{40,}",
    r"eyJ[\w-]{8,2000}+\.[\w-]{8,}+\.[\w-]{8,}",  # a JSON web token
)
# A token starts a word. An escape, such as `\n` or `%3D`, does not join it to the one before.
_BOUNDARY = r"[^A-Za-z0-9](?:(?<=\\)(?:[nrtbf]|x[0-9a-f]{2}|u[0-9a-fA-F]{4})|(?<=%)[0-9A-F]{2}|)"
TOKEN = re.compile(rf"{_BOUNDARY}({'|'.join(_TOKENS)})", re.ASCII)
"""For text with a space put before it."""
# A token is a long run of these.
_RUN_CHARACTERS = (string.ascii_lowercase + string.digits + "_-.=").encode()
_RUNS = bytes(ord("x" if byte in _RUN_CHARACTERS else " ") for byte in range(256))
_SHORTEST_RUN = b"x" * 20
_SLUG = re.compile(r"sk(?:[-_]+[A-Za-z]{0,15}+\d{0,8}+[a-z]{0,3}+)++")
_SLUG_WORD = re.compile(r"(?<=[-_])[A-Za-z]{3,}(?![^-_])")

_ARMOUR = re.compile(r"-----(BEGIN|END) [A-Z0-9 ]{0,30}-----")
_BASE64 = re.compile(r"[A-Za-z0-9+/=]{16,}")
_BREAKS = re.compile(r"(?:\s|\\[nr]?)*+")
_LAST_LINE = re.compile(r"(?s:.*)[A-Za-z0-9+/=](?=[\"', +]*(?:[\r\n]|\\+[nr])|\s*$)")
# The most that stands between two lines of a key: a file name, a time, or the headers of an encrypted one.
_LONGEST_GAP = 300


def find(text: str, lower: bytes) -> list[Span]:
    runs = lower.translate(_RUNS)
    found = list(_tokens(text, runs)) if runs.find(_SHORTEST_RUN) >= 0 else []
    return [*found, *_private_keys(text, lower)] if "PRIVATE KEY" in text else found


def _tokens(text: str, runs: bytes) -> Iterator[Span]:
    padded, end = f" {text}", 0
    while (at := runs.find(_SHORTEST_RUN, end)) >= 0:
        end = runs.find(b" ", at)
        end = len(runs) if end < 0 else end
        for token in TOKEN.finditer(padded, at, end + 1):
            if not _is_slug(token[1]):
                yield token.start(1) - 1, token.end() - 1


def _is_slug(token: str) -> bool:
    """A branch or a package, such as `sk-1234-fix-the-login`, is made of words."""
    return _SLUG.fullmatch(token) is not None and len(_SLUG_WORD.findall(token)) > 1


def _private_keys(text: str, lower: bytes) -> Iterator[Span]:
    for at in places(lower, b"-----begin "):
        if (opening := _ARMOUR.match(text, at)) and "PRIVATE KEY" in opening[0]:
            closing = _ARMOUR.search(text, opening.end())
            stop = closing.start() if closing else len(text)
            if body := _body(text, opening.end(), stop):
                start, end = body
                is_closed = closing and closing[1] == "END" and stop - end <= _LONGEST_GAP
                short_line = _LAST_LINE.match(text, end, stop) if is_closed else None
                yield start, short_line.end() if short_line else end


def _body(text: str, at: int, stop: int) -> Span | None:
    """The lines of a key may each have a prefix, and its end may be cut off. Code that names the armour has none."""
    start = None
    for run in _BASE64.finditer(text, at, stop):
        if run.start() - at > _LONGEST_GAP:
            break
        if is_random(run[0][:64]) or run[0].startswith(("MII", "b3Blbn")) or _BREAKS.fullmatch(text, at, run.start()):
            follows_escape = text[run.start() - 1] == "\\"
            start, at = start or run.start() + follows_escape, run.end()
    return (start, at) if start else None
