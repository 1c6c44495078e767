"""A guess at a cause, then the cause itself, and it is something else."""

from collections.abc import Iterator

from contextbath.treatment.links.claims import Claim
from contextbath.treatment.links.patterns.match import Match
from contextbath.treatment.links.walk import Walk

RULE = "other-cause"
_REACH = 12
_NOT_YET_FOUND = ("question", "step", "plan")
_NOT_A_DIAGNOSIS = ("intent", "choice", "proposal", "assumption", "condition")


class Causes:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._guesses: list[int] = []

    def take(self, at: int) -> Iterator[Match]:
        sketch = self._walk.sketches[at]
        if sketch.mood == "guess":
            if sketch.cues.keys().isdisjoint(_NOT_A_DIAGNOSIS):
                self._guesses = [*self._guesses[-2:], at]
        elif "diagnosis" in sketch.cues and _names_a_cause(claim := self._walk.claims[at]):
            guesses = [old for old in self._guesses if at - old <= _REACH and self._walk.stands(old)]
            self._guesses = []
            # With two open guesses there may be two problems, and nothing says which one this is about.
            if len(guesses) == 1 and self._walk.claims[guesses[0]].stems.keys().isdisjoint(claim.stems):
                why = f'the earlier note is a guess, and "{claim.phrase("diagnosis")}" names something else'
                yield Match(guesses[0], RULE, why, is_sure=not self._walk.is_crowded)


def _names_a_cause(claim: Claim) -> bool:
    is_asserted = claim.cues["diagnosis"][0].start not in claim.denied and claim.mood not in _NOT_YET_FOUND
    return is_asserted and "confirmation" not in claim.cues and len(claim.stems) > 2
