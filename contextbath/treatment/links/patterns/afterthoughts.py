"""A few words that take back what was just said: "Use pyarrow." "Actually, polars." """

from collections.abc import Iterator

from contextbath.treatment.links.claims import CHOOSING, Claim
from contextbath.treatment.links.comparison import Comparison
from contextbath.treatment.links.patterns.match import Match
from contextbath.treatment.links.walk import Walk

RULE = "afterthought"
_REACH = 4
_LONGEST_CHOICE = 2
_CUES = frozenset({"retraction", "emphasis", "using"})
_NOT_A_CHOICE = ("also", "pleasantry", "courtesy", "condition", "gives_up_next")


class Afterthoughts:
    """Such a note names no subject, so only nearness ties it to the old one, and the link is never `sure` by itself."""

    def __init__(self, walk: Walk) -> None:
        self._walk = walk

    def take(self, at: int) -> Iterator[Match]:
        sketch, claims = self._walk.sketches[at], self._walk.claims
        if _CUES.isdisjoint(sketch.cues) or len(sketch.stems) > _LONGEST_CHOICE or at in self._walk.formulas:
            return
        if sketch.note.speaker not in ("person", "notes") or not (cue := _cue(new := claims[at])):
            return
        near = [old for old in range(at - 1, max(-1, at - 1 - _REACH), -1) if self._walk.stands(old)]
        own = [old for old in near if claims[old].note.speaker == new.note.speaker and not claims[old].is_question]
        found = [old for old in own if _is_bare_value(self._walk.compare(old, at))]
        if not found and _is_bare_choice(new):
            found = [old for old in own if _names_a_choice(claims[old])]
        if found and new.stems.keys().isdisjoint(claims[found[0]].stems):
            yield Match(found[0], RULE, f'"{cue}" takes back the latest choice, and names another')


def _cue(claim: Claim) -> str:
    if "retraction" in claim.cues:
        return claim.phrase("retraction") or "scratch that"
    if claim.opens_with("emphasis"):
        return claim.phrase("emphasis")
    is_switch = "using" in claim.cues and (claim.opens_with("change") or "alternative" in claim.cues)
    return claim.phrase("alternative" if "alternative" in claim.cues else "using") if is_switch else ""


def _is_bare_value(pair: Comparison) -> bool:
    """All that it gives is another amount, or another word of the same sort: "make it green"."""
    return "alternatives" in pair.rivals if len(pair.new.stems) == 1 else bool(pair.new_amounts and not pair.new.stems)


def _names_a_choice(claim: Claim) -> bool:
    return "using" in claim.cues and claim.mood in CHOOSING and bool(claim.stems)


def _is_bare_choice(claim: Claim) -> bool:
    """ "Use X" with nothing about what for, or X alone."""
    retracted = {at for found in claim.cues.get("retraction", ()) for at in found}
    if claim.is_question or not claim.stems:
        return False
    if any(found.start not in retracted for cue in _NOT_A_CHOICE for found in claim.cues.get(cue, ())):
        return False
    first, last = min(claim.stems.values()), max(claim.stems.values())
    if last - first >= _LONGEST_CHOICE:
        return False
    if "using" in claim.cues:
        return 0 <= first - claim.cues["using"][0].stop <= 1 and claim.cues["using"][0].start not in claim.denied
    return first == last == len(claim.words.lower) - 1 and (first in claim.breaks or first - 1 in retracted)
