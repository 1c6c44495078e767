"""`Session`. It keeps no copy of a conversation: a round is found again by a hash of the messages that it replaced."""

import hashlib
import json
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, overload

from pydantic import ValidationError

from contextbath import shapes
from contextbath.errors import InputError, InputWarning, describe
from contextbath.files import PathLike, display, expanded, naming
from contextbath.messages import Message, parse_message
from contextbath.request import Request, parse_messages
from contextbath.rulesets.ruleset import Ruleset
from contextbath.session import policy, saved
from contextbath.session.reading import Reader, Reading, keys
from contextbath.session.recall import LIMIT, recall
from contextbath.session.store import Round, Store
from contextbath.treatment import pipeline, tokens
from contextbath.treatment.api import Treatment, check_rules, checked_budget, uncollected
from contextbath.treatment.carry import NOTHING

_Message = TypeVar("_Message")
_NO_ROUND = Round("", "")


class _Place(NamedTuple):
    """Where a history stands."""

    round: Round
    """The latest round of its conversation."""
    start: int
    """The first message that the round does not stand for."""
    is_shown: bool
    """The message before that one is the round's handover, so the history needs no change."""


class Session:
    """Compacts an agent's history whenever it passes `threshold` tokens, and keeps what it took out."""

    def __init__(
        self,
        rules: PathLike | Ruleset = "standard",
        threshold: int = 100_000,
        budget: int = 8_000,
        tokenizer: str = tokens.ESTIMATE,
        store: PathLike | None = None,
    ) -> None:
        self.rules, self.tokenizer = Ruleset.load(rules), tokenizer
        self.threshold, self.budget = checked_budget(threshold, "threshold"), checked_budget(budget)
        self._count = tokens.counter(tokenizer)
        check_rules(self.rules)
        if not isinstance(store, str | os.PathLike | None):
            raise InputError(f"store: expected the path of a file, got {type(store).__name__}")
        if self.budget >= self.threshold:
            problem = f"the budget ({self.budget:,}) is not below the threshold ({self.threshold:,})"
            warnings.warn(f"{problem}, so every call may compact; lower the budget", InputWarning, stacklevel=2)
        self._store, self._reader = Store(store), Reader(self._count)
        settings = json.dumps([self.rules.to_table(), self.budget, tokenizer], sort_keys=True)
        self._salt = hashlib.sha256(settings.encode()).digest()[:16]
        self._current: str | None = None
        """The key of the latest round of the conversation last seen."""

    def compact(self, messages: Sequence[_Message], *, recall_tool: str | None = None) -> list[_Message]:
        """The messages to send to the model. With `recall_tool`, the handover names that tool."""
        readings = self._reader.read(messages)
        place = self._place(readings)
        since = [reading.outline for reading in readings[place.start :]]
        shown = readings[place.start - 1].outline.tokens if place.is_shown else self._size(place.round)
        if policy.is_due(shown, since, self.threshold):
            place = self._next_round(messages, readings, place, policy.cut(since, self.budget), recall_tool)
        self._current = place.round.key
        return list(messages) if place.is_shown or not place.start else _history(messages, readings, place)

    def recall(self, query: str, limit: int = LIMIT, *, messages: Sequence[Any] | None = None) -> str:
        """Archived text, by its id or by words, as quoted data of at most `limit` tokens.

        It is from the conversation of `messages`, or else from the one that `compact` last saw.
        """
        key = self._current if messages is None else self._place(self._reader.read(messages)).round.key
        return recall(self._store, key, query, limit, self._count)

    @property
    def rounds(self) -> Sequence[Treatment]:
        """Each round's treatment, oldest first, of the conversation that `compact` last saw."""
        return _Rounds(self._store, self._store.lineage(self._current))

    def save(self, path: PathLike) -> Path:
        """Write the settings and the archive to one JSON file. With a store, the file only names it."""
        target, store = expanded(path).resolve(), self._store.path
        if saved.is_a_store(target):
            raise InputError(f"{display(path)}: this file is a store, and would be lost")
        settings = {"threshold": self.threshold, "budget": self.budget, "tokenizer": self.tokenizer}
        where = {"store": store and os.path.relpath(store, target.parent), "current": self._current}
        fields = {"rules": self.rules.to_table(), **settings, **where, "rounds": [] if store else self._store.export()}
        saved.write(saved.Saved.model_validate(fields), target)
        return expanded(path)

    @classmethod
    def load(cls, path: PathLike) -> "Session":
        found = saved.read(path)
        with naming(path):
            store = None if found.store is None else expanded(path).resolve().parent / found.store
            if store and not store.is_file():
                raise InputError(f"its store is missing: {display(store)}")
            session = cls(Ruleset.from_table(found.rules), found.threshold, found.budget, found.tokenizer, store)
            try:
                for round in found.rounds:
                    session._store.restore(round.key, round.parent, round.carry, round.treatment)
            except ValidationError as error:
                raise InputError(f"the saved session is damaged: carry{describe(error)}") from None
        session._current = found.current
        return session

    def _place(self, readings: list[Reading]) -> _Place:
        """A history may open with one of our handovers, and may go on with messages that later rounds replaced."""
        place, shown = _Place(_NO_ROUND, 0, False), 0
        first = next((at for at, reading in enumerate(readings) if reading.outline.role != "system"), 0)
        if readings and readings[first].round and (round := self._store.latest([readings[first].round])):
            place, shown = _Place(round, first + 1, True), readings[first].outline.tokens
        since = [reading.outline for reading in readings[place.start :]]
        if not policy.is_due(shown, since, self.threshold):
            return place
        prefixes = list(keys(place.round.key, readings[place.start :], self._salt))
        starts = {prefixes[point]: place.start + point for point in reversed(policy.cut_points(since)[1:])}
        later = self._store.latest(list(reversed(starts)))
        return _Place(later, starts[later.key], False) if later else place

    def _next_round(
        self, messages: Sequence[Any], readings: list[Reading], place: _Place, cut: policy.Cut, tool: str | None
    ) -> _Place:
        stop, parent = place.start + cut.start, place.round.key
        if any(reading.outline.tokens for reading in readings[place.start : stop]):
            *_, key = keys(parent, readings[place.start : stop], self._salt)
            added = _added_to(place.round.handover, messages[place.start - 1]) if place.is_shown else []
            new, _ = parse_messages([*added, *messages[place.start : stop]], after_reply=bool(parent))
            request = Request.model_construct(messages=tuple(m for m in new if m.role != "system"))
            earlier = self._store.carry(parent) if parent else NOTHING
            with uncollected():
                preface = policy.preface(key, tool, cut.room, self._count)
                record, carry = pipeline.run_round(request, earlier, self.rules, cut.room, self.tokenizer, preface)
                notices = (*record.warnings, *self._notices(record.tokens_after, cut))
                self._store.add(key, parent, replace(record, warnings=notices), carry)
            place = _Place(self._store.latest([key]) or _NO_ROUND, stop, False)
        for notice in self._notices(self._count(place.round.handover), cut):
            warnings.warn(notice, InputWarning, stacklevel=3)
        return place

    def _size(self, round: Round) -> int:
        """Of its handover as a message, which is counted once."""
        return self._reader.read([{"role": "user", "content": round.handover}])[0].outline.tokens if round.key else 0

    def _notices(self, handover: int, cut: policy.Cut) -> Iterator[str]:
        if cut.room + cut.kept > self.budget and handover + cut.kept > self.budget:
            yield (
                f"A pending call, or what the model has not yet seen, takes {cut.kept:,} tokens. "
                f"It stays whole, so the history is over the budget of {self.budget:,}."
            )


class _Rounds(Sequence[Treatment]):
    """A treatment is read from the store when it is asked for."""

    def __init__(self, store: Store, numbers: list[int]) -> None:
        self._store, self._numbers = store, numbers

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, at: int) -> Treatment: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[Treatment]: ...
    def __getitem__(self, at: int | slice) -> Treatment | Sequence[Treatment]:
        if isinstance(at, slice):
            return _Rounds(self._store, self._numbers[at])
        return self._store.treatment(self._numbers[at])

    def __repr__(self) -> str:
        return f"<{len(self)} round(s)>"


def _history(messages: Sequence[Any], readings: list[Reading], place: _Place) -> list[Any]:
    """The system messages that still apply, each wording once, then the handover and the caller's last messages."""
    replaced, kept = messages[: place.start], messages[place.start :]
    system = [at for at in range(place.start) if readings[at].outline.role == "system"]
    expired, placed = shapes.expired_system(messages), shapes.placed_system(replaced)
    leading = [at for number, at in enumerate(system) if at == number]
    later = {readings[at].digest: at for at in system[len(leading) :] if at not in expired}
    repeats = {readings[at].digest for at in leading}
    standing = [*leading, *sorted(at for digest, at in later.items() if digest not in repeats)]
    handover = shapes.user_message(place.round.handover, place.round.key, messages)
    rest = shapes.with_system(kept, [messages[at] for at in standing if at in placed])
    return [*(messages[at] for at in standing if at not in placed), handover, *rest]


def _added_to(handover: str, message: Any) -> list[Message]:
    """What the caller has added to a handover, as by merging it with the next user message."""
    own = set(handover.split("\n"))
    lines = [line for part in parse_message(message) for line in part.content.split("\n") if line not in own]
    return parse_message({"role": "user", "content": "\n".join(lines)}) if any(map(str.strip, lines)) else []
