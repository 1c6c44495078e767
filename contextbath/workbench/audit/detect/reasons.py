"""Say why a turn is suspected. A reason holds only what can be seen in the transcript and raised the probability."""

from collections.abc import Iterator, Sequence

from contextbath.workbench.audit.detect.signs import (
    HINTS,
    MOST_SENTENCES,
    OPENING,
    PLAIN_CUES,
    Features,
    reply_to,
)
from contextbath.workbench.audit.detect.turns import Dialogue, Statement

_EVENTS = {
    "after rejected call": "follows a rejected call",
    "after interruption": "follows an interruption",
    "after failed call": "follows a failed call",
    "own lines undone": "the agent then rewrites lines that it wrote before",
    "then undo": "the agent then undoes changes with git",
}
# Words such as "not" and "but" are too common to be given as a reason.
_TELLING = PLAIN_CUES | {"concession", "actuality", "change", "removal", "comparison", "preference"}
_YIELDING = PLAIN_CUES | {"concession", "acknowledgement", "apology"}
_NO_SIGN = "No clear sign in its words or in what surrounds it."
_LEAST_WEIGHT, _MOST_SIGNS, _MOST_PHRASES = 0.15, 3, 2


def reason_for(dialogue: Dialogue, at: int, features: Features, weights: dict[str, float]) -> str:
    signs = [sign for sign in _signs(dialogue, at, features, weights) if sign[0] >= _LEAST_WEIGHT]
    text = "; ".join(words for _, words in sorted(signs, reverse=True)[:_MOST_SIGNS])
    return f"{text[0].upper()}{text[1:]}." if text else _NO_SIGN


def _signs(dialogue: Dialogue, at: int, features: Features, weights: dict[str, float]) -> Iterator[tuple[float, str]]:
    for name, words in _EVENTS.items():
        yield features.get(name, 0) * weights.get(name, 0), words
    turn = dialogue.turns[at]
    weight, phrases = _phrases("says ", "", _TELLING, turn.prose[:MOST_SENTENCES], features, weights)
    yield weight, f"says {phrases}"
    if turn.speaker == "person" and (reply := reply_to(dialogue, at)):
        weight, phrases = _phrases("reply says ", "reply ", _YIELDING, reply.prose[:OPENING], features, weights)
        yield weight, f"the agent's answer says {phrases}"


def _phrases(
    opening: str,
    place: str,
    cues: frozenset[str],
    statements: Sequence[Statement],
    features: Features,
    weights: dict[str, float],
) -> tuple[float, str]:
    """The cues that weigh most, each with its part in the count of its group."""
    found: dict[str, float] = {}
    for cue in sorted(cues):
        if value := features.get(opening + cue):
            group = "plain cues" if cue in PLAIN_CUES else "hints" if cue in HINTS else ""
            weight = value * (weights.get(opening + cue, 0) + weights.get(place + group, 0))
            phrase = next(s.wording.cues[cue] for s in statements if cue in s.wording.cues)
            found[phrase] = found.get(phrase, 0) + weight
    best: list[str] = []
    for phrase in sorted(found, key=found.__getitem__, reverse=True):
        if found[phrase] >= _LEAST_WEIGHT and not any(phrase in other or other in phrase for other in best):
            best.append(phrase)
    del best[_MOST_PHRASES:]
    return sum(map(found.__getitem__, best)), " and ".join(f"“{phrase}”" for phrase in best)
