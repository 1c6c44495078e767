"""The values of cells, as spreadsheets and data frames save them."""

import ast
import json
import re
import warnings
from typing import Any

from contextbath.readers.fields import Fields
from contextbath.readers.recorder import moment
from contextbath.values import as_text, parse_json

_STRUCTURED = re.compile(r"""\s*(?:\[\s*)?\{\s*["']|\s*\[\s*(?:["']|\]\s*\Z)""")
_SPEAKER = re.compile(r"\w:\*{0,2}\s")
_WHOLE = re.compile(r"(-?\d+)[.,]0")
_NOTHING = ("", "nan", "null", "none", "n/a", "na", "#n/a", "<na>", "\\n", "-")
_INVISIBLE = " \t\n\r\xa0\u200b\ufeff"


def structured(value: Any) -> Any:
    """A list or object that was saved as JSON, or as pandas prints it. Anything else comes back as it is."""
    if not isinstance(value, str) or not _STRUCTURED.match(value):
        return value
    if (parsed := parse_json(value)) is not None:
        return parsed
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse_json(json.dumps(ast.literal_eval(value.strip()))) or value
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return value


def is_broken_structure(value: Any) -> bool:
    """It opens like a list or an object. If `structured` gave it back, it is broken."""
    return isinstance(value, str) and bool(_STRUCTURED.match(value))


def holds_talk(value: Any) -> bool:
    """A list of messages, or a conversation as text."""
    is_text = isinstance(value, str) and bool(_SPEAKER.search(value))
    return is_text or isinstance(value, list | dict) or is_broken_structure(value)


def word(value: Any) -> str:
    """An id, a name or a role. A column of numbers with a gap turns 7 into 7.0."""
    text = as_text(value).strip(_INVISIBLE)
    whole = _WHOLE.fullmatch(text)
    return "" if text.lower() in _NOTHING else whole[1] if whole else text


def rank(value: Any) -> float | None:
    """A number or a time to sort by."""
    text = word(value)
    if re.fullmatch(r"-?\d+(?:\.\d+)?", text):
        return float(text)
    when = moment(text) if text[:1].isdigit() else None
    return when.timestamp() if when else None


def is_blank(row: Fields) -> bool:
    return isinstance(row.raw, dict) and all(
        value is None or (isinstance(value, str) and not value.strip(_INVISIBLE)) for value in row.raw.values()
    )
