"""Find the corrections in a transcript: is this message one, which sentence states it, and what does it correct?"""

import functools
import math
from collections.abc import Mapping
from itertools import islice
from typing import Literal, NamedTuple

from contextbath.request import Request
from contextbath.workbench.audit.detect.earlier import Earlier
from contextbath.workbench.audit.detect.passages import Passage, passages
from contextbath.workbench.audit.detect.reasons import reason_for
from contextbath.workbench.audit.detect.signs import Features, sentence_features, turn_features
from contextbath.workbench.audit.detect.turns import Dialogue, Speaker, read_dialogue
from contextbath.workbench.audit.detect.weights import Scorer, Weights, load_weights, settings_of

MOST_OFFERS = 5
_PASSAGES_COMPARED, _FEWEST_WORDS = 12, 4


class Offer(NamedTuple):
    """An earlier statement or call that a suspect may correct."""

    message: int
    speaker: Speaker
    text: str
    """An exact stretch of the message's content, or of a call's argument values with a line break between them.

    A call without arguments has its tool's name."""
    sentence: str
    """The likeliest sentence of `text`. Of a call, all of `text`."""
    tool: str
    """The name of the tool, or empty if this is no call."""


class Suspect(NamedTuple):
    """A message that may be a correction."""

    message: int
    by: Literal["person", "agent"]
    probability: float
    new: str
    """The exact stretch of the message's content that states the correction."""
    reason: str
    offers: tuple[Offer, ...]
    """Best first."""
    sentence: str
    """The sentence of `new` that stands for it: the likeliest, unless that is a bare "No."."""


def find_corrections(request: Request, weights: Weights | None = None, *, threshold: float = 0.1) -> list[Suspect]:
    """The messages that are corrections with a probability of at least `threshold`, in the transcript's order."""
    dialogue = read_dialogue(request)
    scorer = functools.cache(functools.partial(Scorer, weights or load_weights()))
    earlier = Earlier(dialogue)
    found = []
    of_person: dict[int, float] = {}
    for at in dialogue.candidates():
        turn, settings = dialogue.turns[at], settings_of(dialogue, at)
        features, model = turn_features(dialogue, at), scorer("correction", settings)
        probability = (1 + math.tanh(model.odds(features) / 2)) / 2
        if turn.speaker == "person":
            of_person[at] = probability
        else:  # an agent that accepts a correction makes no second one
            probability *= 1 - of_person.get(at - 1, 0)
        if probability < threshold:
            continue
        rows = dict(enumerate(sentence_features(turn)))
        new = next(passages(request, turn.prose, _chances(rows, scorer("new", settings))))
        chances = _chances(earlier.candidates(at, new.statements), scorer("old", settings))
        found.append(
            Suspect(
                message=turn.message,
                by="person" if turn.speaker == "person" else "agent",
                probability=round(probability, 4),
                new=new.text,
                reason=reason_for(dialogue, at, features, model.weights),
                offers=_offers(request, dialogue, chances),
                sentence=_telling_sentence(new),
            )
        )
    return found


def _telling_sentence(passage: Passage) -> str:
    if len(passage.core.text.split()) >= _FEWEST_WORDS:
        return passage.core.text
    return max((statement.text for statement in passage.statements), key=len)


def _chances(rows: Mapping[int, Features], scorer: Scorer) -> dict[int, float]:
    """How likely each row is, as a share of the likeliest."""
    odds = {place: scorer.odds(features) for place, features in rows.items()}
    best = max(odds.values())
    return {place: math.exp(own - best) for place, own in odds.items()}


def _offers(request: Request, dialogue: Dialogue, chances: Mapping[int, float]) -> tuple[Offer, ...]:
    likeliest = islice(passages(request, dialogue.statements, chances), _PASSAGES_COMPARED)
    offers: dict[str, Offer] = {}
    for core, text, _, _ in sorted(likeliest, key=lambda passage: -passage.chance):
        offers.setdefault(text, Offer(core.message, core.speaker, text, core.text, core.call.name if core.call else ""))
    return tuple(offers.values())[:MOST_OFFERS]
