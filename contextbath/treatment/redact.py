"""Mask known shapes of keys, tokens and passwords. Best effort: it knows shapes, not secrets."""

import re

MASK = "[secret]"

# Each pattern opens with a literal, which the regex engine scans for quickly.
_TOKENS = [
    (opening, re.compile(rf"{opening}(?<![A-Za-z0-9]{opening}){rest}"))
    for opening, rest in (
        ("sk-", r"(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}"),
        ("sk_", r"(?:live|test)_[A-Za-z0-9]{16,}"),
        ("rk_", r"(?:live|test)_[A-Za-z0-9]{16,}"),
        ("whsec_", r"[A-Za-z0-9]{20,}"),
        ("gh", r"[pousr]_[A-Za-z0-9]{20,}"),
        ("github_pat_", r"\w{20,}"),
        ("glpat-", r"[\w-]{20,}"),
        ("xox", r"[abeprs]-[A-Za-z0-9-]{10,}"),
        ("AKIA", r"[0-9A-Z]{16}\b"),
        ("ASIA", r"[0-9A-Z]{16}\b"),
        ("AIza", r"[\w-]{30,}"),
        ("hf_", r"[A-Za-z0-9]{30,}"),
        ("npm_", r"[A-Za-z0-9]{30,}"),
        ("pypi-", r"AgE[\w-]{30,}"),
        ("eyJ", r"[\w-]{8,2000}+\.[\w-]{8,}+\.[\w-]{8,}"),
    )
]
_ANY_OPENING = re.compile("|".join(opening for opening, _ in _TOKENS))
_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----)"
    r"(?:(?:\s|\\[nr])++(?:\d{1,6}[→\t|])?(?:[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/=]++(?=(?:\s|\\[nr])++-----END)|"
    r"(?:Proc-Type|DEK-Info): [\w,-]++))++"
)
_URL_PASSWORD = re.compile(r"(://[^\s:/@\"']{0,64}+:)(?![$<{*\[])[^\s/@\"']{1,200}+(?=@)")
_AUTHORIZATION = re.compile(r"(earer |Basic )(?=[\w.~+/=-]{0,200}[0-9=])[\w.~+/=-]{16,}")
_NAMES = ("passw", "passphrase", "pwd", "senha", "secret", "token", "apikey", "_key", "-key", " key")
_NAME = re.compile(
    r"(?:password|passwd|passphrase|pwd|senha|secret|token|(?:api|access|secret|private|account)[_ -]?key)\b"
    r"(?:\\?[\"'])?(?P<link>[ \t]{0,3}[:=][ \t]{0,3}| is | é | )(?P<quote>\\?[\"'`])?",
    re.IGNORECASE,
)
_QUOTED_VALUE = re.compile(r"[^\"'`\\\n]{4,400}(?=\\?[\"'`])")
_BARE_VALUE = re.compile(r"[^\s\"'`,;\\]{4,400}(?<![.)\]}])")
_PLACEHOLDER = re.compile(r"[$<{%*\[(=/~]|(?:none|null|true|false|required|optional|string)$|x{3}|your", re.IGNORECASE)
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[]|[A-Za-z_]\w*\.[A-Za-z_][\w.]*$")
_LONGEST_NAME, _SHORTEST_SECRET, _SHORT = 12, 8, 120


def redact(text: str) -> str:
    """`text` with each recognised secret replaced by `[secret]`."""
    if len(text) < _SHORTEST_SECRET:
        return text
    for opening, pattern in _TOKENS if len(text) > _SHORT or _ANY_OPENING.search(text) else ():
        if opening in text:
            text = pattern.sub(MASK, text)
    if "PRIVATE KEY" in text:
        text = _PRIVATE_KEY.sub(rf"\1 {MASK}", text)
    if "://" in text and "@" in text:
        text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
    if "earer " in text or "Basic " in text:
        text = _AUTHORIZATION.sub(rf"\1{MASK}", text)
    return _mask_assignments(text)


def redact_value(key: str, value: str) -> str:
    """The key may be all that shows a value to be a secret."""
    prefix = f"{key}="
    masked = redact(prefix + value)
    return masked[len(prefix) :] if masked.startswith(prefix) else redact(value)


def _mask_assignments(text: str) -> str:
    pieces, done = [], 0
    for at in _name_positions(text):
        name = _NAME.search(text, max(done, at - _LONGEST_NAME), at + 3 * _LONGEST_NAME) if at >= done else None
        value = name and (_QUOTED_VALUE if name["quote"] else _BARE_VALUE).match(text, name.end())
        if name and value and _is_secret(name, value[0]):
            pieces += [text[done : value.start()], MASK]
            done = value.end()
    return "".join([*pieces, text[done:]]) if pieces else text


def _name_positions(text: str) -> list[int]:
    lower = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    positions = []
    for name in filter(lower.__contains__, _NAMES):
        at = lower.find(name)
        while at >= 0:
            positions.append(at)
            at = lower.find(name, at + 1)
    return sorted(positions)


def _is_secret(name: re.Match[str], value: str) -> bool:
    """Tell `password=hunter2` from `password = form.password` and `token: the next word`."""
    if _PLACEHOLDER.match(value) or (not name["quote"] and _CODE.match(value)):
        return False
    is_password = name[0].lower().startswith(("pass", "pwd", "senha"))
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    if name["link"] == " ":
        return is_password and mixed and name.string[max(0, name.start() - 2) : name.start()] == "--"
    if name["link"] in (" is ", " é "):
        return mixed and " " not in value and (is_password or len(value) >= 16)
    is_setting = name["link"] == "=" and name[0].isupper()
    if is_password:
        return mixed or is_setting or bool(name["quote"]) or value.isdigit()
    return " " not in value and ((mixed and len(value) >= 8) or (is_setting and len(value) >= 12))
