"""The same sentence again with one thing different: "The batch size is now 2000", "Actually, don't add a retry"."""

from collections.abc import Iterator

from contextbath.treatment.links.claims import CHOOSING, UNSETTLED, Claim
from contextbath.treatment.links.comparison import Comparison
from contextbath.treatment.links.patterns.match import Match
from contextbath.treatment.links.reasons import for_new_value
from contextbath.treatment.links.walk import Walk

RULE = "restated"
_BOTH_HOLD = ("also", "proposal", "condition", "history")
_LONGEST_VALUE = 2


class Restatements:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk

    def take(self, at: int) -> Iterator[Match]:
        sketch = self._walk.sketches[at]
        if sketch.note.speaker not in ("person", "notes") or sketch.mood in UNSETTLED or not self._walk.candidates(at):
            return
        new = self._walk.claims[at]
        cue = _announcement(new)
        for old in reversed(self._walk.candidates(at) if cue or new.mood in CHOOSING else ()):
            pair = self._walk.compare(old, at)
            if (
                pair.shared
                and _may_replace(pair, cue)
                and (difference := _new_value(pair, cue) or _reversal(pair, cue))
            ):
                said = f'it says "{cue}"' if cue else "the same thing is decided again"
                yield Match(old, RULE, f'{said}; {difference}, for "{new.spell(pair.shared)}"', is_sure=bool(cue))
                return


def _announcement(claim: Claim) -> str:
    """The words that say that something changes. An opening "now" only moves on to the next task."""
    cues = ["retraction", "alternative", "withdrawal", "permission"]
    cues += ["emphasis"] * claim.opens_with("emphasis")
    cues += ["refusal"] * (claim.opens_with("refusal") and 1 in claim.breaks)
    times = [found for found in claim.cues.get("present", ()) if found not in claim.cues.get("newness", ())]
    cues += ["present"] * any(found.start or len(found) > 1 for found in times)
    return next((claim.phrase(cue) or "scratch that" for cue in cues if cue in claim.cues), "")


def _may_replace(pair: Comparison, cue: str) -> bool:
    old, new = pair.old, pair.new
    if old.mood in UNSETTLED or any(name in new.cues and name not in old.cues for name in _BOTH_HOLD):
        return False
    is_one_message = old.note.turn == new.note.turn and new.note.speaker == "person"
    is_parallel = old.mood == new.mood and old.words.lower[:2] == new.words.lower[:2]
    return (bool(cue) and cue not in " ".join(old.words.lower)) or (is_parallel and not cue and not is_one_message)


def _new_value(pair: Comparison, cue: str) -> str:
    """One amount, name or chosen thing differs, and no other word does."""
    old, new = pair.old, pair.new
    before, after = (_own_places(claim, pair) for claim in (old, new))
    if pair.flipped or len(pair.changed) > 1:
        return ""
    for was, now in pair.changed:
        is_all = all(was.start <= at < was.stop for at in before) and all(now.start <= at < now.stop for at in after)
        if is_all and (not was.is_name or (cue and was.start > min(old.stems.values()))):
            return for_new_value(old.quote(was), new.quote(now))
    if pair.new_amounts:
        return ""
    if not (_is_value(old, before) and _is_value(new, after)):
        return ""
    return for_new_value(" ".join(old.words.cased[at] for at in before), " ".join(new.words.cased[at] for at in after))


def _reversal(pair: Comparison, cue: str) -> str:
    """What was asked for is now denied or given up, or what was forbidden is allowed."""
    is_whole = not _own_places(pair.old, pair) and not _own_places(pair.new, pair) and not pair.changed
    is_reversed = len(pair.flipped | pair.dropped) == len(pair.shared) and not pair.old.given_up
    return "it says the opposite" if cue and is_whole and is_reversed else ""


def _own_places(claim: Claim, pair: Comparison) -> list[int]:
    """Where its words are that the other note lacks. Those of a cue are not about the subject."""
    names = ("permission", "withdrawal", "alternative", "gives_up_next", "intent")
    cued = {at for name in names for found in claim.cues.get(name, ()) for at in found}
    return [at for stem, at in claim.stems.items() if stem not in pair.shared and at not in cued]


def _is_value(claim: Claim, places: list[int]) -> bool:
    """They are the thing to use, or they end the sentence after its verb. Elsewhere they name another subject."""
    if not places or places[-1] - places[0] >= _LONGEST_VALUE:
        return False
    earlier = max((at for at in claim.stems.values() if at < places[0]), default=-1)
    later = min((at for at in claim.stems.values() if at > places[-1]), default=None)
    if any(earlier < found.stop <= places[0] for found in claim.cues.get("using", ())):
        return later != places[-1] + 1
    is_named = any(value.is_name and value.start == places[0] for value in claim.values)
    follows_verb = any(earlier <= found.start < places[0] for found in claim.cues.get("verb", ()))
    is_purpose = any(found.stop == places[0] for found in claim.cues.get("purpose", ()))
    return later is None and earlier >= 0 and (follows_verb or (is_named and not is_purpose))
