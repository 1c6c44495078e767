"""Find the few earlier notes that each note might correct, through an index."""

import math
from collections import Counter, deque
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain

from contextbath.treatment.links.claims import Claim
from contextbath.treatment.links.conversation import turns_away

_NOTES_A_KEY = 6
_MOST_KEYS = 16
_BY_WORDING = 4
_BY_NEARNESS = 6
_BY_KIND = 2
_NEAR = 20
# Where a correction is improbable, a little overlap is chance, so a candidate needs this much.
_CLOSE_WORDING = 0.35
_GUESS, _PLAN = ("guess",), ("plan",)


class Wording:
    """How alike the words of two notes are."""

    def __init__(self, stems: Mapping[int, Collection[str]]) -> None:
        self._stems = stems
        self.spread = spread = Counter(chain.from_iterable(stems.values()))
        """How many notes have each stem."""
        self.weight = weight = cache(lambda stem: 1 / math.sqrt(math.log2(1 + max(1, spread[stem] - 1))))
        self.size = cache(lambda at: math.sqrt(math.fsum(map(weight, stems.get(at, ())))) or 1)

    def overlap(self, old: int, new: int) -> float:
        """The cosine of two notes' stems, in which a rare stem counts for more."""
        theirs = self._stems.get(old, ())
        shared = math.fsum([self.weight(stem) for stem in self._stems.get(new, ()) if stem in theirs])
        return round(shared / (self.size(old) * self.size(new)), 6)


class Index:
    """The notes so far, by their stems and by the kinds of thing they state."""

    def __init__(self, claims: Sequence[Claim], wording: Wording) -> None:
        self._claims, self._weight = claims, wording.weight
        self._sizes = [wording.size(at) for at in range(len(claims))]
        self._latest: dict[Hashable, deque[int]] = {}

    def take(self, at: int) -> set[int]:
        """The candidates of the next note, which then joins the index."""
        claim = self._claims[at]
        kinds = list(_kinds(claim))
        found = set(self._by_wording(at))
        if is_alert(claim):
            for key in (*kinds, _GUESS, *[_PLAN] * turns_away(claim)):
                found.update([old for old in self._latest.get(key, ()) if self._is_near(old, at)][-_BY_KIND:])
            if claim.signal != "none":
                found.update(old for old in range(max(0, at - _BY_NEARNESS), at) if self._is_near(old, at))
        for key in (*claim.stems, *kinds, *[(claim.mood,)] * (claim.mood in ("guess", "plan"))):
            if key in self._latest:
                self._latest[key].append(at)
            else:
                self._latest[key] = deque([at], _NOTES_A_KEY)
        return found

    def _by_wording(self, at: int) -> list[int]:
        claim = self._claims[at]
        shared: dict[int, float] = {}
        for stem in list(claim.stems)[:_MOST_KEYS]:
            for old in self._latest.get(stem, ()):
                shared[old] = shared.get(old, 0) + self._weight(stem)
        least, alert = _CLOSE_WORDING * self._sizes[at], is_alert(claim)
        ranked = [(weight / self._sizes[old], old) for old, weight in shared.items()]
        ranked = [
            (weight, old)
            for weight, old in ranked
            if weight >= least or ((alert or self._claims[old].mood == "guess") and self._is_near(old, at))
        ]
        return [old for _, old in sorted(ranked)[-_BY_WORDING:]]

    def _is_near(self, old: int, new: int) -> bool:
        """Within one message, people seldom correct themselves without saying so."""
        before, after = self._claims[old], self._claims[new]
        if new - old > _NEAR:
            return False
        is_one_message = before.note.turn == after.note.turn and after.note.speaker != "notes"
        return not is_one_message or "retraction" in after.cues or "hesitation" in after.cues


def is_alert(claim: Claim) -> bool:
    """Might it correct a note with which it shares few words? Most of what an agent says in a run does not."""
    if claim.note.speaker in ("person", "notes"):
        return True
    cues = claim.cues
    return claim.mood != "step" and (
        claim.signal == "strong" or "cleared" in cues or "cause" in cues or turns_away(claim)
    )


def _kinds(claim: Claim) -> Iterator[Hashable]:
    yield from dict.fromkeys((value.kind,) for value in claim.values if value.kind != "literal" or value.unit)
    yield from (group for group in claim.groups if group[0] in ("alternatives", "opposites"))
