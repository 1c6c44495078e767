"""A JSON object that readers can query without checking each key's spelling and type."""

import functools
from collections.abc import Mapping
from typing import Any

from contextbath.errors import InputError
from contextbath.values import Json, as_text, fold_key, parse_json

# Folding keys is most of the work of reading a log.
_folded = functools.lru_cache(maxsize=1024)(fold_key)


class Fields:
    """Keys match in any letter case, with or without `_`. A null is an absent key, and a non-object has no keys."""

    __slots__ = ("_values", "place", "raw")

    def __init__(self, raw: Any, place: str = "") -> None:
        self.raw = raw
        self.place = place
        pairs = raw.items() if isinstance(raw, dict) else ()
        self._values: Json = {_folded(key): value for key, value in pairs if value is not None}

    def has(self, *keys: str) -> bool:
        return all(map(self._values.__contains__, map(_folded, keys)))

    def has_any(self, *keys: str) -> bool:
        return not self._values.keys().isdisjoint(map(_folded, keys))

    def get(self, *keys: str) -> Any:
        """The value of the first of `keys` that is there."""
        for key in keys:
            if (value := self._values.get(_folded(key))) is not None:
                return value
        return None

    def text(self, *keys: str) -> str:
        return as_text(self.get(*keys))

    def flag(self, key: str) -> bool:
        value = self.get(key)
        return value is not None and str(value).strip().lower() in ("true", "1", "yes")

    def count(self, *keys: str) -> int:
        """A whole number, perhaps written as text. Anything else is 0."""
        digits = str(self.get(*keys)).removesuffix(".0")
        return int(digits) if digits.isdecimal() and len(digits) < 20 else 0

    def tag(self, *keys: str) -> str:
        """A value that names a kind, folded as keys are: `tool_use` and `toolUse` are both `tooluse`."""
        value = self.get(*keys)
        return _folded(value) if isinstance(value, str) else ""

    def child(self, *path: str) -> "Fields":
        found = self
        for key in path:
            found = Fields(found.get(key), found._place_of(key))
        return found

    def peek(self, key: str) -> list["Fields"]:
        """The objects listed under `key`, whatever else is there."""
        listed = self._listed(key)
        return [Fields(item) for item in listed if isinstance(item, Mapping)] if isinstance(listed, list) else []

    def children(self, key: str) -> list["Fields"]:
        """The objects listed under `key`. Anything else there is an error."""
        listed = self._listed(key)
        if not isinstance(listed, list):
            raise self.child(key).error(f"expected a list, got {type(listed).__name__}")
        found = [Fields(item, self._place_of(f"{key}[{at}]")) for at, item in enumerate(listed) if item is not None]
        for item in found:
            if not isinstance(item.raw, Mapping):
                raise item.error(f"expected an object, got {type(item.raw).__name__}")
        return found

    def replacing(self, **changes: Any) -> "Fields":
        """A copy with other values for some keys."""
        replaced = set(map(fold_key, changes))
        pairs = self.raw.items() if isinstance(self.raw, Mapping) else ()
        return Fields({key: value for key, value in pairs if fold_key(key) not in replaced} | changes, self.place)

    def error(self, cause: object) -> InputError:
        return InputError(f"{self.place}: {cause}" if self.place else str(cause))

    def _listed(self, key: str) -> Any:
        value = self.get(key)
        # Data set exports store a list as JSON text, and PowerShell writes a list of one as the item.
        if isinstance(value, str) and value.startswith("["):
            value = parse_json(value) or value
        return [] if value in (None, "") else [value] if isinstance(value, Mapping) else value

    def _place_of(self, step: str) -> str:
        return f"{self.place}: {step}" if self.place else step
