"""Set two claims side by side."""

from typing import NamedTuple

from contextbath.treatment.links.claims import Claim, places
from contextbath.treatment.links.quantities import Value

_NOT_AMOUNTS = frozenset({"name", "literal", "day"})
Change = tuple[Value, Value]


class Comparison(NamedTuple):
    old: Claim
    new: Claim
    shared: set[str]
    changed: list[Change]
    """Values of one kind that differ, the older first. The pair that is most alike in other ways leads."""
    repeated: list[Change]
    """Values that both notes assert."""
    dropped: set[str]
    """What the old note asserts and the new one gives up."""
    dropped_values: list[Value]
    flipped: set[str]
    """What one note denies and the other does not."""
    rivals: dict[str, tuple[str, str]]
    """For `alternatives`, `opposites`, `settings` and `subjects`: two words of one group, one in each note."""

    @property
    def differs(self) -> bool:
        return bool(self.changed or self.dropped or self.dropped_values or self.flipped or self.rivals)


def compare(old: Claim, new: Claim) -> Comparison:
    shared = old.stems.keys() & new.stems.keys()
    dropped = {stem for stem in shared if new.stems[stem] in new.given_up and old.stems[stem] not in old.given_up}
    flipped = {stem for stem in shared if (new.stems[stem] in new.denied) != (old.stems[stem] in old.denied)}
    changed, repeated, dropped_values = _values(old, new) if old.values and new.values else ([], [], [])
    return Comparison(old, new, shared, changed, repeated, dropped, dropped_values, flipped, _rivals(old, new))


def topic(claim: Claim, value: Value) -> set[str]:
    """What a value is given for: the words since the last value of its kind, and the one after it."""
    framing = places(claim.cues, ["framing"])
    start = max((v.stop for v in claim.values if v.kind == value.kind and v.stop <= value.start), default=0)
    own = {stem for stem, at in claim.stems.items() if start <= at < value.start or at == value.stop}
    own -= {stem for stem in own if claim.stems[stem] in framing}
    # In "start them with 'a' and end them with 'b'", the kind of thing is named once.
    unsaid = (
        stems for (relation, _), stems in claim.groups.items() if relation == "subjects" and own.isdisjoint(stems)
    )
    return own.union(*unsaid)


def _values(old: Claim, new: Claim) -> tuple[list[Change], list[Change], list[Value]]:
    held = [value for value in old.values if value.start not in old.given_up]
    equal = [(before, after) for before in held for after in new.values if _are_comparable(before, after)]
    equal = [(before, after) for before, after in equal if before.equals(after)]
    rejected = new.given_up if "continuity" in new.cues else new.given_up | new.denied
    repeated = [(before, after) for before, after in equal if after.start not in rejected]
    dropped = [before for before, after in equal if after.start in rejected]
    befores = [value for value in held if all(value is not before for before, _ in repeated)]
    afters = [value for value in new.values if all(value is not after for _, after in equal)]

    def likeness(change: Change) -> tuple[bool, bool, int, bool]:
        before, after = change
        ours, theirs = topic(old, before), topic(new, after)
        is_same_role = old.words.at(before.start - 1) == new.words.at(after.start - 1)
        fit = 2 * len(ours & theirs) + 2 * is_same_role - len((ours ^ theirs) & new.meanings.things)
        return before.kind != "name", before.kind == after.kind, fit, before.unit == after.unit

    options = [(before, after) for before in befores for after in afters if _are_comparable(before, after)]
    changed: list[Change] = []
    for before, after in sorted(options, key=likeness, reverse=True) if len(options) > 1 else options:
        if all(before is not a and after is not b for a, b in changed):
            changed.append((before, after))
    return changed, repeated, dropped


def _are_comparable(a: Value, b: Value) -> bool:
    """A later bare number may stand for any amount: "make it 45"."""
    if a.kind == b.kind:
        return a.kind != "count" or a.unit == b.unit or not (a.unit and b.unit)
    if a.kind in _NOT_AMOUNTS or b.kind in _NOT_AMOUNTS:
        return False
    return b.kind == "count" and not b.unit


def _rivals(old: Claim, new: Claim) -> dict[str, tuple[str, str]]:
    rivals: dict[str, tuple[str, str]] = {}
    for group, stems in new.groups.items():
        if group in old.groups:
            ours = [stem for stem in stems if stem not in old.stems or old.stems[stem] in old.given_up]
            theirs = [s for s in old.groups[group] if s not in new.stems or new.stems[s] in new.given_up]
            if ours and theirs:
                rivals.setdefault(group[0], (theirs[0], ours[0]))
    return rivals
