"""A person gives a day, a time, a place or a count, and in a later turn gives another."""

from collections.abc import Iterator
from functools import cache

from contextbath.treatment.links.claims import Claim, Sketch
from contextbath.treatment.links.patterns.match import Match
from contextbath.treatment.links.quantities import Value
from contextbath.treatment.links.reasons import for_new_value
from contextbath.treatment.links.walk import Walk
from contextbath.treatment.wording import has_name_or_number

RULE = "changed-slot"
_LONGEST_REQUEST = 30
_REACH = 12
_LEAST_SCORE = 0.15
Slot = tuple[str, str]


class Slots:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._said: list[int] = []
        self._slots = cache(lambda at: _slots(walk.claims[at]) if _may_fill(walk.sketches[at]) else {})

    def take(self, at: int) -> Iterator[Match]:
        note, claims = self._walk.notes[at], self._walk.claims
        if note.speaker != "person" or len(note.reading.words) > _LONGEST_REQUEST or at in self._walk.formulas:
            return
        near = [old for old in self._said if at - old <= _REACH]
        self._said = [at, *near]
        if not near or self._walk.notes[near[-1]].turn == note.turn or "addition" in self._walk.sketches[at].cues:
            return
        for slot, values in self._slots(at).items():
            old = next((old for old in near if slot in self._slots(old)), at)
            before = self._slots(old)[slot]
            is_same = any(a.equals(b) for a in before for b in values if a.unit != "month" or len(before) == 1)
            if not is_same and claims[old].note.turn != note.turn:
                why = for_new_value(_quote(claims[old], before), _quote(claims[at], values))
                yield Match(old, RULE, why, keeps_old=True, least_score=_LEAST_SCORE)


def _may_fill(sketch: Sketch | Claim) -> bool:
    return isinstance(sketch, Claim) or sketch.has_amount or has_name_or_number(sketch.note.text)


def _slots(claim: Claim) -> dict[Slot, list[Value]]:
    slots: dict[Slot, list[Value]] = {}
    for value in claim.values:
        role = claim.meanings.roles.get(claim.words.at(value.start - 1), "")
        if value.start in claim.given_up or value.start in claim.denied:
            continue
        if value.kind in ("day", "clock"):
            slots.setdefault((value.kind, ""), []).append(value)
        elif value.kind == "name" and role:
            slots.setdefault((value.kind, role), []).append(value)
        elif value.kind == "count" and value.unit:
            slots.setdefault((value.kind, value.unit), []).append(value)
    return slots


def _quote(claim: Claim, values: list[Value]) -> str:
    return " ".join(claim.quote(value) for value in values[:2])
