"""`handover`: how much of what a successor must know is in a compact text, from the transcript alone.

The weights here are set by hand and share nothing with the ranker, or the figure would measure agreement with it.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import attrgetter
from pathlib import PurePath
from typing import NamedTuple

from contextbath.request import Request
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.events.calls import read_calls
from contextbath.treatment.gather import clean, gather
from contextbath.treatment.model import NOTE_PARTS, Source
from contextbath.treatment.split.prose import sentences
from contextbath.treatment.wording import is_courtesy

SHARES = {"said": 0.25, "reported": 0.45, "standing": 0.2, "used": 0.1}
"""What the person said, what the agent reported, how things stand, and what later calls used."""

_WORD = re.compile(r"\w+")
_FEWEST_WORDS, _FEWEST_CHARS = 3, 20
# A longer sentence is no more needed than one of this length.
_FULL_SENTENCE = 120
# A remark between calls, beside the message that ends the agent's turn.
_REMARK = 0.25
# So many turns back a message counts for half, and so does a sentence so far into its message.
_HALF_TURNS, _HALF_SENTENCES = 4, 6
_MOST_FILES, _OUTCOME_LINES = 8, 3


class Point(NamedTuple):
    """One thing to know. Any of `quotes` gives it, and the weights of a transcript's points add up to 1."""

    part: str
    quotes: tuple[str, ...]
    weight: float
    needed_by: str = ""
    message: int = -1
    """Of a sentence, which message it is in."""


class Handover:
    """What a successor must know of one request. `used` maps an identifier to the later call that takes it."""

    def __init__(self, request: Request, used: Mapping[str, str]) -> None:
        sources = gather(request)
        is_conversation = any(source.speaker in ("agent", "summary") and source.part == "prose" for source in sources)
        is_run = any(message.tool_calls for message in request.messages)
        later = (Point("used", (name,), 1, call) for name, call in used.items())
        found = [*_statements(sources), *_standing(sources), *later] if is_conversation or is_run else []
        self.points = _weighed(found)
        self._words = [tuple(map(_words, point.quotes)) for point in self.points]

    def omissions(self, text: str) -> list[Point]:
        """The points that `text` lacks, each with the weight that its absence costs.

        A message's gist matters more than its last detail, so losing a share of one costs the square of that share.
        """
        words = _words(clean(text))
        pairs = zip(self.points, self._words, strict=True)
        missed = [point for point, quotes in pairs if not any(quote in words for quote in quotes)]
        whole, lost = _by_message(self.points), _by_message(missed)
        costs = {message: weight / whole[message] for message, weight in lost.items() if message >= 0}
        return [point._replace(weight=point.weight * costs.get(point.message, 1)) for point in missed]

    def figure(self, omissions: list[Point]) -> float | None:
        """Notes and logs with no conversation have none."""
        return max(0.0, round(1 - sum(point.weight for point in omissions), 12)) if self.points else None


def _words(text: str) -> str:
    """Case, punctuation and markup never decide a match."""
    return f" {' '.join(_WORD.findall(text.lower()))} "


def _by_message(points: list[Point]) -> dict[int, float]:
    weights: dict[int, float] = defaultdict(float)
    for point in points:
        weights[point.message] += point.weight
    return weights


def _weighed(points: list[Point]) -> list[Point]:
    """Each part gets its share, and what was said twice counts once."""
    distinct = {_words(point.quotes[0]): point for point in sorted(points, key=attrgetter("weight"))}
    kept = sorted(distinct.values(), key=attrgetter("part"))
    totals = {part: sum(point.weight for point in own) for part, own in groupby(kept, attrgetter("part"))}
    whole = sum(SHARES[part] for part in totals)
    return [point._replace(weight=point.weight / totals[point.part] * SHARES[point.part] / whole) for point in kept]


def _statements(sources: list[Source]) -> Iterator[Point]:
    """A message counts by the root of its length, so that one long template or plan cannot stand for the rest."""
    spoken = [source for source in sources if source.part in NOTE_PARTS and source.speaker != "harness"]
    opening = next((source for source in spoken if source.speaker == "person"), None)
    turns_since, ends_turn = 0, True
    for number, source in enumerate(reversed(spoken)):
        is_persons = source.speaker == "person"
        stays_current = source is opening or source.part != "prose"
        weight = 1 if stays_current else _HALF_TURNS / (_HALF_TURNS + turns_since)
        weight *= _REMARK if source.speaker == "agent" and not ends_turn else 1
        texts = list(_sentences(source))
        sizes = [min(len(text), _FULL_SENTENCE) / (1 + at / _HALF_SENTENCES) for at, text in enumerate(texts)]
        for text, size in zip(texts, sizes, strict=True):
            part = "said" if is_persons else "reported"
            yield Point(part, (text,), weight * size / math.sqrt(sum(sizes)), message=number)
        turns_since += is_persons and not ends_turn
        ends_turn = is_persons


def _sentences(source: Source) -> Iterator[str]:
    """But for greetings, and replies too short to be told from other text."""
    lexicon = Ruleset.load("standard").lexicon()
    for fragment in sentences(0, source.text, has_marks=bool(source.section)):
        text = " ".join(fragment.text.split())
        words = _WORD.findall(text)
        is_long_enough = len(words) >= _FEWEST_WORDS or sum(map(len, words)) >= _FEWEST_CHARS
        if is_long_enough and not is_courtesy(text, lexicon.read(text), lexicon):
            yield text


def _standing(sources: list[Source]) -> Iterator[Point]:
    """The files that were changed last, and as much again, how the last check ended."""
    calls = read_calls(sources).values()
    changed = [path for call in calls if call.action in ("edit", "write") for path in call.paths]
    names = list(dict.fromkeys(PurePath(path).name for path in reversed(changed)))[:_MOST_FILES]
    yield from (Point("standing", (name,), 1 / len(names)) for name in names if _WORD.search(name))
    for check in [call for call in calls if call.action == "check" and call.result >= 0][-1:]:
        lines = (" ".join(line.split()) for line in sources[check.result].text.split("\n"))
        if ending := [line for line in lines if len(_WORD.findall(line)) > 1][-_OUTCOME_LINES:]:
            yield Point("standing", tuple(reversed(ending)), 1)
