"""Read the caller's messages before each model call, quickly: what was read before is remembered by its bytes."""

import functools
import hashlib
import json
import pickle
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from contextbath.errors import InputError
from contextbath.messages import Message, fields_of, parse_message, thinking_of
from contextbath.responses import STANDING_ITEMS
from contextbath.session.policy import Outline, outline
from contextbath.treatment.tokens import Counter
from contextbath.values import fold_key

_KEY_BYTES = 10
_HANDOVER = re.compile(rf"\[Compacted history[^\n]{{0,40}}? ([0-9a-f]{{{2 * _KEY_BYTES}}})\b")
_MOST_REMEMBERED = 50_000


class Reading(NamedTuple):
    outline: Outline
    digest: bytes
    """Of what it says. A moved `cache_control` or a new message id leaves it the same."""
    round: str = ""
    """The key in its first line, if it is a handover."""


class Reader:
    def __init__(self, count: Counter) -> None:
        self._count = count
        self._known: dict[bytes, Reading] = {}

    def read(self, messages: Sequence[Any]) -> list[Reading]:
        if not isinstance(messages, list | tuple):
            raise InputError(f"messages: expected a list, got {type(messages).__name__}")
        if len(self._known) > _MOST_REMEMBERED + 2 * len(messages):
            self._known = {}
        return [self._remembered(at, message) for at, message in enumerate(messages)]

    def _remembered(self, at: int, message: Any) -> Reading:
        """By content and not by identity, since callers copy messages, and edit them in place."""
        try:
            name = hashlib.sha256(pickle.dumps(message)).digest()
        except (pickle.PicklingError, TypeError, AttributeError, RecursionError):
            return self._reading(at, message)
        if (reading := self._known.get(name)) is None:
            reading = self._known[name] = self._reading(at, message)
        return reading

    def _reading(self, at: int, message: Any) -> Reading:
        try:
            fields = message if isinstance(message, Message) else fields_of(message)
            if isinstance(fields, Mapping) and fold_key(fields.get("type", "")) in STANDING_ITEMS:
                return Reading(Outline("system", 0), _digest(json.dumps(fields, default=str)))
            parts = parse_message(fields)
            found = outline(parts, self._count, thinking_of(fields))
        except ValueError as error:
            raise InputError(f"messages[{at}]: {error}") from None
        said = "".join(part.model_dump_json() for part in parts)
        key = _HANDOVER.match(parts[0].content) if found.role == "user" else None
        return Reading(
            found,
            _digest(said if any(part.content for part in parts) else f"{said}{_settings(fields)}"),
            key[1] if key else "",
        )


def keys(start: str, readings: Sequence[Reading], salt: bytes) -> Iterator[str]:
    """A key for each prefix of the messages that follow the round `start`. System messages change none."""
    key, hasher = bytes.fromhex(start), functools.partial(hashlib.blake2b, digest_size=_KEY_BYTES, salt=salt)
    yield start
    for reading in readings:
        key = key if reading.outline.role == "system" else hasher(key + reading.digest).digest()
        yield key.hex()


def _settings(fields: Any) -> Any:
    """All that tells apart two system messages without text."""
    return fields.get("output_config") if isinstance(fields, Mapping) else None


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]
