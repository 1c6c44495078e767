"""A span's attributes, whether they were saved flat, nested or as OTLP's typed pairs."""

from collections.abc import Iterator
from typing import Any

from contextbath.readers.fields import Fields
from contextbath.readers.traces.payloads import decoded
from contextbath.values import as_text


class Attributes:
    def __init__(self, *sources: Any) -> None:
        pairs = [pair for source in sources for pair in _flattened(_untyped(source), "")]
        self._flat = {name.lower(): value for name, value in pairs}
        self._spelling = {name.lower(): name for name, _ in pairs}

    def get(self, *names: str) -> Any:
        """The value of the first of `names` that is there."""
        for name in names:
            if name in self._flat:
                return self._flat[name]
            if inner := {self._spelling[key][len(name) + 1 :]: self._flat[key] for key in self._under(name)}:
                return inner
        return None

    def text(self, *names: str) -> str:
        return as_text(next((self._flat[name] for name in names if name in self._flat), None))

    def count(self, *names: str) -> int:
        return Fields({"count": self.text(*names)}).count("count")

    def listed(self, name: str) -> list["Attributes"]:
        """The items of a list, saved whole or as `name.0.key`, `name.1.key` and so on."""
        if isinstance(whole := decoded(self._flat.get(name)), list):
            return [Attributes(item) for item in whole]
        items: dict[int, dict[str, Any]] = {}
        for key in self._under(name):
            number, _, rest = self._spelling[key][len(name) + 1 :].partition(".")
            if number.isdecimal() and len(number) < 10:
                items.setdefault(int(number), {})[rest] = self._flat[key]
        return [Attributes(items[number]) for number in sorted(items)]

    def _under(self, name: str) -> list[str]:
        prefix = f"{name}."
        return [key for key in self._flat if key.startswith(prefix)]


def _untyped(source: Any) -> Any:
    source = decoded(source)
    if not isinstance(source, list):
        return source
    return {pair.text("key"): _value(pair.get("value")) for pair in map(Fields, source)}


def _value(value: Any) -> Any:
    typed = Fields(value)
    if typed.has("arrayValue"):
        return [_value(item.raw) for item in typed.child("arrayValue").peek("values")]
    if typed.has("kvlistValue"):
        return _untyped(typed.child("kvlistValue").get("values") or [])
    return typed.get("stringValue", "intValue", "doubleValue", "boolValue") if isinstance(value, dict) else value


def _flattened(value: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for key, item in value.items() if isinstance(value, dict) else ():
        if isinstance(item, dict) and item:
            yield from _flattened(item, f"{prefix}{key}.")
        elif item is not None:
            yield f"{prefix}{key}", item
