"""Helpers for parsed JSON and TOML as people really write them."""

import functools
import json
import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from rapidfuzz.distance import OSA

from contextbath.errors import InputError, unknown_name

Json = dict[str, Any]
MAX_DEPTH = 100
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
_SURROGATE = re.compile("[\ud800-\udfff]")
_WINDOWS_LINE_END = re.compile(r"(?<!\r)\r+\n")
_TOML_FENCE = re.compile(r"\A(\s*)```(?:toml)?(\n.*\n)```\s*\Z", re.DOTALL | re.IGNORECASE)
_ERROR_LINE = re.compile(r"\(at line (\d+),")
_SEPARATORS = str.maketrans("", "", "_- ")


def well_formed(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold."""
    try:
        text.isascii() or text.encode()  # several times faster than a search
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def unix_lines(text: str) -> str:
    return _WINDOWS_LINE_END.sub("\n", text) if "\r" in text else text


def trim_blank_lines(text: str) -> str:
    """Strip both ends, but keep the first line's indent."""
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :].rstrip()


def fold_key(key: object) -> str:
    """`toolResults`, `tool_results` and `ToolResults` all fold to one name."""
    name = str(key)
    return _folded(name) if len(name) < 40 else _folded.__wrapped__(name)


@functools.lru_cache(maxsize=4096)
def _folded(name: str) -> str:
    return name.strip().lower().translate(_SEPARATORS)


def meant_key(key: object, names: Iterable[str]) -> str | None:
    """The name that `key` is a slip of the fingers away from. Names under four letters are near too much."""
    typed = fold_key(key)
    return next(
        (name for name in names if len(name) >= 4 and _is_near(typed, fold_key(name), 1 + len(name) // 9)), None
    )


def _is_near(typed: str, name: str, slips: int) -> bool:
    """Within `slips` letters added, dropped, changed or swapped."""
    return OSA.distance(typed, name, score_cutoff=slips) <= slips


def respell_and_carry(data: Mapping[Any, Any], names: Collection[str], what: str) -> tuple[Json, Json]:
    """The keys in `names`, respelt, and all the others. A near miss of a name that is absent is an error."""
    folded = set(map(fold_key, names))
    known = respell({key: value for key, value in data.items() if fold_key(key) in folded}, names)
    others = {well_formed(str(key)): value for key, value in data.items() if fold_key(key) not in folded}
    for key in others:
        if meant := meant_key(key, [name for name in names if name not in known]):
            raise ValueError(f"unknown {what} {key!r}; did you mean {meant!r}?")
    return known, others


def is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        if not level:
            break
        members = (parent.values() if isinstance(parent, dict) else parent for parent in level)
        # By identity, so that a Python value that holds itself cannot multiply.
        level = list({id(item): item for items in members for item in items if isinstance(item, dict | list)}.values())
    return bool(level)


def parse_json(text: str) -> Any:
    """The value of `text`, or None where it is not strict JSON within the nesting limit."""
    try:
        value = json.loads(text, parse_constant=int)  # `int` refuses NaN and Infinity
    except (ValueError, RecursionError):
        return None
    return None if text.count("[") + text.count("{") > MAX_DEPTH and is_too_deep(value) else value


def parse_toml(text: str) -> Json:
    """Text pasted from a page may keep its code fence and no-break spaces. An error quotes its line."""
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        if (plain := _TOML_FENCE.sub(r"\1\2", text).replace("\xa0", " ")) != text:
            return parse_toml(plain)
        place = _ERROR_LINE.search(str(error))
        line = ": " + text.split("\n")[int(place[1]) - 1].strip()[:80] if place else ""
        raise InputError(f"not valid TOML: {error}{line}") from None


def respell(data: Mapping[Any, Any], names: Iterable[str], refuse: str | None = None) -> Json:
    """Give keys the spelling in `names` and drop nulls. With `refuse`, any other key is an unknown `refuse`."""
    spelling = _spellings(tuple(names))
    found: Json = {}
    for key, value in data.items():
        name = spelling.get(fold_key(key))
        if name is None and refuse:
            raise ValueError(unknown_name(refuse, well_formed(str(key)), spelling.values()))
        if value is None:
            continue
        if name is not None and name in found:
            raise ValueError(f"{name!r} is given twice, in different spellings")
        found[name or key] = value
    return found


@functools.lru_cache(maxsize=64)
def _spellings(names: tuple[str, ...]) -> dict[str, str]:
    return {fold_key(name): name for name in names}


def as_text(value: Any) -> str:
    """Text as it is; any other value as JSON."""
    if value is None:
        return ""
    if isinstance(value, str):
        return well_formed(value)
    if is_too_deep(value):
        raise ValueError(TOO_DEEP)
    try:
        return well_formed(json.dumps(value, ensure_ascii=False))
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    except TypeError as error:
        raise ValueError(f"expected text or a JSON value: {error}") from None


def leaves(value: Any) -> list[tuple[str, str]]:
    """Every scalar of a JSON value in order, as (nearest key, text)."""
    found = []
    pending: list[tuple[str, Any]] = [("", value)]
    while pending:
        key, item = pending.pop()
        if isinstance(item, dict):
            pending.extend(reversed(item.items()))
        elif isinstance(item, list):
            pending.extend((key, element) for element in reversed(item))
        elif item is not None:
            found.append((well_formed(key), well_formed(str(item))))
    return found
