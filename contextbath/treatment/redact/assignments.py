"""Secrets known by their name: `DB_PASS=…`, `"apiKey": "…"`, `--token …`. Code that handles one is left alone."""

import functools
import re
from typing import Literal, NamedTuple

from contextbath.treatment.redact.scanning import Span, is_mixed, is_placeholder, is_random, pieces

STEMS = (b"pass", b"pwd", b"senha", b"secret", b"token", b"key")
_STEM = re.compile(b"|".join(STEMS).decode(), re.IGNORECASE)
_QUOTE = r"""\\{0,3}["'`]"""
_LINKS = (
    r"[ \t]{0,80}+(?:: ?[A-Za-z&][\w\[\]]{1,20} = |:=|=>|\?=|=(?![=~])|:(?!:)\*{0,2})[ \t]{0,80}+",
    r"(?:,|\s|\\n){1,40}+" + f"(?:{_QUOTE})?value(?:{_QUOTE})? ?[:=] ?",  # an entry of a list of variables
    r"(?<=\w)>(?=[^<\n]{1,200}+</)",
    r", ?(?=\\?[\"'])",
    r" (?:is|é) ",
    r" ",
)
_REST_OF_NAME = re.compile(
    rf"(?P<rest>[\w-]{{0,48}}+)(?:{_QUOTE}\]?|\*\*)?(?P<link>{'|'.join(_LINKS)})(?P<quote>{_QUOTE})?"
)
_START_OF_NAME = re.compile(r"[\w.-]*")
_LONGEST_NAME, _LONGEST_JUDGED = 48, 100
# A comma, semicolon or ampersand ends a bare value only where another field or nothing follows.
_BARE = r"""(?:[^\s"'`,;&\\<]|[,;&](?=[^\s"'`&\\])(?![\w .-]{1,30}[=:])|<(?![/a-z]))"""
_VALUES = {"": _BARE} | {quote: rf"(?:[^{quote}\\\n]|\\(?![\\nr{quote}]))" for quote in "\"'`"}
_OPENINGS = {quote: re.compile(rf"{one}{{4,{_LONGEST_JUDGED}}}+") for quote, one in _VALUES.items()}
_RESTS = {quote: re.compile(rf"{one}*+") for quote, one in _VALUES.items()}

_PASSWORD = re.compile(r"(?:password|passwd|passphrase|senha)$")
_TOKEN = re.compile(r"(?:secret|token|(?:api|access|secret|private)key)$")
_KINDS_OF_KEY = {"api", "access", "secret", "private", "account", "encryption", "signing", "master", "auth", "license"}
_KINDS_OF_CURSOR = {"page", "next", "continuation", "pagination"}
# After the word for a secret, these name something about it.
_ABOUT = re.compile(
    r"(?:file|filename|path|dir|url|uri|endpoint|name|id|arn|ref|type|kind|env|var|field|label|header|prefix|pattern"
    r"|regex|format|count|length|len|size|limit|budget|usage|ttl|timeout|expiry|expire|expiration|at|age|day|policy"
    r"|version|hint|prompt|error|message|method|mode|algorithm|provider|source|store|helper|command|enabled|required"
    r"|stdin|reset|input|authentication|encryption|encoder|hasher|validator|manager|class|model|address|keyring)s?"
)
_PATH = re.compile(r"(?:~|\.{1,2})/|/(?:[\w.@-]+/|[a-z]+$)|[A-Za-z]:$|\w+://")
_CALL = re.compile(r"[&*!@]?[A-Za-z_][\w.:?!>-]*[(\[{<]")
_VARIABLE = re.compile(r"[&*!@]?[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*[!?:]?")
_TYPE = re.compile(r"[A-Z]\w*(?:Key|Pair|Token|Secret|Password|Credentials?|Str|String|Bytes|Array|Buffer|Hash|Type)")
_OWN = ("self.", "this.", "cls.")


class _Name(NamedTuple):
    kind: Literal["password", "token", "unclear"]
    """`pass` and `key` have other meanings, so their values must look the part."""
    is_flag: bool
    is_variable: bool
    """Of the environment, in capitals."""
    is_attribute: bool


def find(text: str, lower: bytes) -> list[Span]:
    found = []
    for stem in STEMS:
        at = lower.find(stem)
        while at >= 0:
            span = (link := _REST_OF_NAME.match(text, at)) and _value_after(link)
            if span:
                found.append(span)
            at = lower.find(stem, span[1] if span else at + 1)
    return found


def is_secret_value(name: str, value: str) -> bool:
    """Of a whole value, such as an argument of a call."""
    meaning = _meaning(name[-_LONGEST_NAME:])
    return meaning is not None and "\n" not in value.strip() and _is_secret(meaning, value[:_LONGEST_JUDGED], True)


def _value_after(link: re.Match[str]) -> Span | None:
    text, start, quote = link.string, link.end(), (link["quote"] or "")[-1:]
    if not (opening := _OPENINGS[quote].match(text, start)):
        return None
    value, form = opening[0] if quote else opening[0].rstrip(".:)]}>"), link["link"]
    is_spoken = form in (" ", " is ", " é ") or form.rstrip() == ","
    if is_spoken and not quote and not is_mixed(value):
        return None
    if not (name := _meaning(_name_at(link))) or (quote and _closes_a_string(link)):
        return None
    if is_spoken:
        is_secret = _is_spoken_secret(name, value, link)
    elif quote or form == ">" or (form == "=" and (name.is_variable or name.is_flag)):
        is_secret = _is_secret(name, value, True) and bool(quote or not _is_expression(value))
    else:
        is_secret = _is_secret(name, value, name.is_variable and value.islower()) and not _is_code(name, value, link)
    if not is_secret:
        return None
    rest = _RESTS[quote].match(text, opening.end())
    return start, rest.end() if rest and rest[0] else start + len(value)


def _name_at(link: re.Match[str]) -> str:
    at = link.start()
    before = link.string[max(0, at - _LONGEST_NAME) : at]
    backwards = _START_OF_NAME.match(before[::-1])
    start = len(before) - (backwards.end() if backwards else 0)
    follows_escape = before[start - 1 : start + 1] in ("\\n", "\\r", "\\t")
    return before[start + follows_escape :] + link["rest"]


@functools.lru_cache(maxsize=4096)
def _meaning(name: str) -> _Name | None:
    last = name.rpartition(".")[2]
    words = [word.lower() for word in pieces(name)]
    for at in reversed(range(len(words))):
        word, previous = words[at], words[at - 1] if at else ""
        kind: Literal["password", "token", "unclear"]
        if _PASSWORD.search(word) or (word in ("pass", "pwd") and previous and last.isupper()):
            kind = "password"
        elif word == "token" and previous in _KINDS_OF_CURSOR:
            return None
        elif _TOKEN.search(word) or (word == "key" and previous in _KINDS_OF_KEY):
            kind = "token"
        elif word in ("pass", "pwd") or (word == "key" and last.isupper() and previous not in ("", "public", "cache")):
            kind = "unclear"
        elif _ABOUT.fullmatch(word):
            return None
        else:
            continue
        after = words[at + 1 :]
        if len(after) > 2 or name == "PASS" or (after and kind == "unclear"):
            return None
        kind = "unclear" if after and kind == "token" and not last.isupper() else kind
        return _Name(kind, name.startswith("--"), last.isupper(), name.startswith(_OWN))
    return None


def _is_secret(name: _Name, value: str, is_literal: bool) -> bool:
    """A literal, in quotes or as the value of a setting, need not look like a password to be one."""
    if len(value) < 4 or is_placeholder(value) or (_PATH.match(value) and not _is_random_path(value)):
        return False
    if name.kind == "password":
        is_sentence = " " in value and (_STEM.search(value) or value.endswith((".", ":", "?")))
        return not is_sentence and (is_literal or is_mixed(value) or value.isdigit() or is_random(value))
    if " " in value:
        return False
    if name.kind == "unclear":
        return is_random(value)
    is_setting = is_literal and name.is_variable and len(value) >= 12
    return is_setting or (is_mixed(value) and len(value) >= 8) or is_random(value)


def _is_random_path(value: str) -> bool:
    """Base64 may start with a slash."""
    return value.startswith("/") and is_random(value) and not re.match(r"/[a-z]{3,}/", value)


def _is_spoken_secret(name: _Name, value: str, link: re.Match[str]) -> bool:
    """With no sign between them, most words that follow such a name are the rest of a sentence."""
    form, has_quotes = link["link"], link["quote"] is not None
    if form.startswith(","):
        return name.is_flag and not value.startswith("-") and _is_secret(name, value, False)
    if name.kind == "password" and link["quote"] in ("'", "\\'") and link["rest"] in ("PASSWORD", "password"):
        is_sql = link["rest"].isupper() or link.string.endswith(("with ", "encrypted "), 0, link.start())
        if is_sql:
            return not is_placeholder(value)
    if not _is_secret(name, value, has_quotes and name.is_flag) or value.startswith("-"):
        return False
    if name.is_flag:
        return True
    if " " in value or _is_expression(value) or _TYPE.fullmatch(value) or name.kind == "unclear":
        return False
    if name.kind == "password":
        return form != " " or has_quotes or is_random(value)
    return len(value) >= 16 and (form != " " or is_random(value))


def _closes_a_string(link: re.Match[str]) -> bool:
    """In `print("Password: ", end="")` the quote after the name opens no value."""
    text, at = link.string, link.end()
    if text[at].isalnum():
        return False
    line = text[max(0, at - 2 * _LONGEST_JUDGED) : at].rpartition("\n")[2]
    return text[at] in " ,;)" or line.count(link["quote"]) % 2 == 0


def _is_expression(value: str) -> bool:
    call = _CALL.match(value)
    return (call is not None and not is_random(call[0])) or value.startswith(("os.environ", "process.env", *_OWN))


def _is_code(name: _Name, value: str, link: re.Match[str]) -> bool:
    """Tell `password = new_password2` and `key: Ed25519PrivateKey` from `password = hunter2`."""
    if _is_expression(value) or _TYPE.fullmatch(value):
        return True
    if not _VARIABLE.fullmatch(value):
        return False
    words = pieces(value)
    numbers = [word for word in words if word.isdigit()]
    if name.is_attribute or (not numbers and ("." in value or "_" in value)):
        return True
    if len(numbers) > 1 or is_random(value) or (words and words[-1].isdigit() and len(words[-1]) > 1):
        return False
    end = link.end() + len(value)
    stands_in_code = link["link"].endswith(" = ") or link.string[end : end + 1] in (",", ")", ";")
    is_compound = len(words) - len(numbers) > 1 and not value[0].isupper()
    return is_compound and ("." in value or (stands_in_code and bool(_STEM.search(value) or words[-1].istitle())))
