"""The old choice is named: "X instead of Y", after a decision for Y."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from contextbath.treatment.links.claims import CHOOSING, Claim, Sketch
from contextbath.treatment.links.patterns.match import Match
from contextbath.treatment.links.walk import Walk

RULE = "named-choice"
_LONGEST_CHOICE = 3
_REACH_OF_A_COMMON_WORD = 12
_MOST_TRIES = 40
_LEAST_SCORE = 0.25


class Choices:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._decided: defaultdict[str, list[int]] = defaultdict(list)

    def take(self, at: int) -> Iterator[Match]:
        sketch = self._walk.sketches[at]
        if "instead_of" in sketch.cues and sketch.mood not in ("guess", "question"):
            stems = sketch.given_up if isinstance(sketch, Sketch) else sketch.stems
            if any(self._is_in_reach(stem, old, at) for stem in stems for old in self._decided[stem][-1:]):
                yield from self._match(at)
        if sketch.mood in CHOOSING:
            for stem in sketch.stems:
                self._decided[stem].append(at)

    def _match(self, at: int) -> Iterator[Match]:
        claims = self._walk.claims
        claim = claims[at]
        given_up = claim.stems_at(claim.given_up)
        if "instead_of" not in claim.cues or not 0 < len(given_up) <= _LONGEST_CHOICE:
            return
        named_in = sorted(
            ((old, stem) for stem in given_up for old in self._decided[stem][-_MOST_TRIES:]), reverse=True
        )
        for old in islice((old for old, stem in named_in if _chooses(claims[old], stem)), 1):
            named = given_up & claims[old].stems.keys()
            is_whole = len(named) >= len(given_up) - 1 and max(given_up, key=claim.stems.__getitem__) in named
            if is_whole and self._walk.stands(old) and any(self._is_in_reach(stem, old, at) for stem in named):
                why = f'"{claim.phrase("instead_of")}" gives up "{claims[old].spell(named)}"'
                yield Match(old, RULE, why, least_score=_LEAST_SCORE)

    def _is_in_reach(self, stem: str, old: int, at: int) -> bool:
        return self._walk.spread(stem) <= 3 or (at - old <= _REACH_OF_A_COMMON_WORD and at not in self._walk.formulas)


def _chooses(claim: Claim, stem: str) -> bool:
    return stem in claim.stems and claim.stems[stem] not in claim.given_up | claim.denied
