"""Two instructions on one subject with different values: start tables with "a", and later with "b"."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from contextbath.treatment.judge.notes import Note
from contextbath.treatment.links.claims import Claim, Sketch
from contextbath.treatment.links.patterns.match import Match
from contextbath.treatment.links.quantities import Value
from contextbath.treatment.links.reasons import for_new_value
from contextbath.treatment.links.walk import Walk

RULE = "changed-instruction"
_INSTRUCTIONS_A_STEM = 12
_LONGEST_SUBJECT = 8
_LONGEST_PURPOSE = 10
_QUOTE = re.compile(r"""[`"“‘]|['’](?<!\w.)""")
_NAME = re.compile(rf"{_QUOTE.pattern}|[_/@.][\w./@-]|.[A-ZÀ-Ý]")


class _Instruction(NamedTuple):
    at: int
    claim: Claim
    subject: frozenset[str]
    value: Value


class Instructions:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        self._given: dict[int, list[_Instruction]] = {}

    def take(self, at: int) -> Iterator[Match]:
        sketch = self._walk.sketches[at]
        if not _may_instruct(sketch):
            return
        stems = {*sketch.stems, *(self._walk.sketches[at - 1].stems if self._refers_back(at) else ())}
        places = self._sharing(at, stems)
        for stem in stems:
            self._places[stem].append(at)
        if not any(_may_change(self._walk.notes[old], sketch) for old in places):
            return
        claim = self._walk.claims[at]
        for new in self._read(at):
            earlier = (old for place in sorted(places, reverse=True) for old in reversed(self._read(place)))
            old = next((old for old in earlier if old.subject & new.subject and _agree(old, new)), None)
            if old and old.value.amount != new.value.amount and _may_change(old.claim.note, claim):
                about = claim.spell(new.subject & old.subject)
                why = f'{for_new_value(old.claim.quote(old.value), claim.quote(new.value))}, for "{about}"'
                yield Match(old.at, RULE, why, keeps_old=True, heeds_traps=False)

    def _sharing(self, at: int, stems: set[str]) -> list[int]:
        """The earlier instructions that have enough of these stems to be on the same subject."""
        if at in self._walk.formulas:
            return [old for old in self._walk.candidates(at) if _may_instruct(self._walk.sketches[old])]
        shared = Counter([old for stem in stems for old in self._places[stem][-_INSTRUCTIONS_A_STEM:]])
        return [old for old, count in shared.items() if count > 1 or "using" in self._walk.sketches[at].cues]

    def _refers_back(self, at: int) -> bool:
        note, before = self._walk.notes[at], self._walk.sketches.get(at - 1)
        return "anaphor" in note.reading.cues and before is not None and before.note.turn == note.turn

    def _read(self, at: int) -> list[_Instruction]:
        if at not in self._given:
            claims = self._walk.claims
            self._given[at] = list(_instructions(at, claims[at], claims[at - 1] if self._refers_back(at) else None))
        return self._given[at]


def _may_instruct(sketch: Sketch | Claim) -> bool:
    if sketch.note.speaker not in ("person", "notes") or sketch.mood in ("question", "report"):
        return False
    return (_NAME if "using" in sketch.cues else _QUOTE).search(sketch.note.text) is not None


def _may_change(old: Note, new: Sketch | Claim) -> bool:
    """Two bare statements in one message are a list or a conflict."""
    return old.turn != new.note.turn or new.signal != "none"


def _instructions(at: int, claim: Claim, before: Claim | None) -> Iterator[_Instruction]:
    """A quoted value's subject is what is said before it. That of "use X for Y" is Y."""
    rejected = claim.given_up | claim.denied
    examples = [found.start for found in claim.cues.get("example", ())]
    values = [
        value
        for value in claim.values
        if value.start not in rejected and not any(0 <= value.start - example <= 6 for example in examples)
    ]
    quoted = [value for value in values if value.unit == "quoted"]
    if not quoted and "using" not in claim.cues:
        return
    stems = _telling_stems(claim)
    start, last = 0, frozenset[str]()
    for value in quoted:
        start = max([start, *(found.stop for found in claim.cues.get("preamble", ()) if found.stop <= value.start)])
        subject = {stem for stem, place in stems.items() if start <= place < value.start}
        subject |= {stem for stem, place in stems.items() if place == value.stop and stem in claim.meanings.groups}
        if last:  # "start them with 'a' and end them with 'b'"
            subject |= _unsaid(last, subject, claim)
        elif len(subject) < 3 and "anaphor" in claim.cues and before:
            subject |= _unsaid(_things(before), subject, claim)
        if len(subject) < 2:
            subject = set(stems)
        if 2 <= len(subject) <= _LONGEST_SUBJECT:
            last = frozenset(subject)
            yield _Instruction(at, claim, last, value)
        start = value.stop
    for found in () if quoted or claim.mood == "guess" else claim.cues["using"][:1]:
        for value in [value for value in values if value.is_name and 0 <= value.start - found.stop <= 1][:1]:
            stop = min([value.stop + _LONGEST_PURPOSE, *(place for place in claim.breaks if place >= value.stop)])
            purpose = frozenset(stem for stem, place in stems.items() if value.stop < place < stop)
            if purpose and any(cue.start == value.stop for cue in claim.cues.get("purpose", ())):
                yield _Instruction(at, claim, purpose, value)


def _telling_stems(claim: Claim) -> dict[str, int]:
    """The stems of a note, without its quoted values and the words that only frame an instruction."""
    silent = {place for found in claim.cues.get("framing", ()) for place in found}
    silent.update(place for v in claim.values if v.unit == "quoted" for place in range(v.start, v.stop))
    for found in claim.cues.get("aspect", ()):  # the "start" of "start ending them with"
        if claim.words.at(found.stop).endswith(claim.meanings.gerund_endings):
            silent.update(found)
    return {stem: place for stem, place in claim.stems.items() if place not in silent}


def _things(claim: Claim) -> frozenset[str]:
    """What a "them" in the next sentence may stand for: the last words of this one."""
    return frozenset(list(_telling_stems(claim))[-3:])


def _unsaid(earlier: frozenset[str], subject: set[str], claim: Claim) -> set[str]:
    """The words of an earlier subject for which this one has no word of its own."""
    groups = claim.meanings.groups
    taken = {group for stem in subject for group in groups.get(stem, ())}
    return {stem for stem in earlier if taken.isdisjoint(groups.get(stem, ()))} if taken else set()


def _agree(old: _Instruction, new: _Instruction) -> bool:
    """Do they have the same subject?"""
    shared, apart = old.subject & new.subject, old.subject ^ new.subject
    if (old.value.unit == "quoted") != (new.value.unit == "quoted"):
        return False
    groups = new.claim.meanings.groups
    if any(relation in ("settings", "subjects") for stem in apart for relation, _ in groups.get(stem, ())):
        return False
    narrowed = [_is_narrowed(instruction, shared) for instruction in (old, new)]
    if new.value.unit != "quoted":
        return not apart or (new.claim.signal != "none" and (len(shared) > 1 or not all(narrowed)))
    if len(shared) < 3:
        return len(shared) == 2 and not any(narrowed) and shared in (old.subject, new.subject) and len(apart) <= 2
    return not all(narrowed)


def _is_narrowed(instruction: _Instruction, shared: frozenset[str]) -> bool:
    """A word of its own right beside a shared one narrows a subject: staging tables, audit tables."""
    claim = instruction.claim
    beside = {claim.stems[stem] + claim.meanings.modifier_offset for stem in shared & claim.stems.keys()}
    return any(claim.stems.get(stem) in beside for stem in instruction.subject - shared)
