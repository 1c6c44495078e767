"""A pandas DataFrame."""

import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeGuard

from contextbath.errors import InputError
from contextbath.readers.fields import Fields
from contextbath.readers.items import Sized
from contextbath.values import TOO_DEEP

if TYPE_CHECKING:
    import pandas as pd


def is_frame(value: object) -> "TypeGuard[pd.DataFrame]":
    """Whoever has one has loaded pandas."""
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def rows(frame: "pd.DataFrame") -> Iterator[Sized]:
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    table = frame.reset_index(level=levels) if levels else frame
    header = list(map(str, table.columns))
    if twice := [name for name in header if header.count(name) > 1]:
        raise InputError(f"it has two columns named {twice[0]!r}")
    filled = table.astype(object).where(table.notna(), None)
    for label, values in zip(frame.index, filled.itertuples(index=False, name=None), strict=True):
        try:
            text = json.dumps(dict(zip(header, values, strict=True)), default=_plain, skipkeys=True)
        except (ValueError, RecursionError):
            raise InputError(f"row {label}: {TOO_DEEP}") from None
        yield Fields(json.loads(text, parse_constant=lambda _: None), f"row {label}"), 0


def _plain(value: Any) -> Any:
    """Arrays, NumPy's numbers, the message objects of a provider's client, and times."""
    convert = getattr(value, "tolist", None) or getattr(value, "model_dump", None)
    return convert() if convert else str(value)
