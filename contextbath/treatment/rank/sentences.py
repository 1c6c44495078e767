"""The features of what people and the agent wrote."""

import math
import re
from collections import Counter
from itertools import chain

import numpy as np

from contextbath.rulesets.cues import Lexicon
from contextbath.rulesets.schema import Selection
from contextbath.treatment.analysis import Analysis
from contextbath.treatment.model import Document
from contextbath.treatment.rank.table import Real, Table, Whole
from contextbath.treatment.rank.timeline import Timeline
from contextbath.treatment.wording import has_literal, has_name_or_number

_LAST_MESSAGES = 3
_STEP_NUMBER = re.compile(r"[\s*]*+\d{1,2}[.)]\s")
_ANNOUNCEMENT = re.compile(r"(?:Now,? )?I['’](?:m \w+ing|ll) ")


class Sentences:
    def __init__(self, analysis: Analysis, timeline: Timeline, lexicon: Lexicon) -> None:
        self._analysis, self._timeline = analysis, timeline
        document, readings = analysis.document, analysis.readings
        stems = {at: dict.fromkeys(lexicon.content_stems(reading)) for at, reading in readings.items()}
        spread = Counter(chain.from_iterable(stems.values()))
        rarity = {count: round(math.log1p(len(readings) / count), 3) for count in set(spread.values())}
        self.stems = {at: {stem: rarity[spread[stem]] for stem in own} for at, own in stems.items()}
        self._shares = _shares(self.stems, spread, timeline, document)
        self._messages = self._describe_messages()
        self._roles: dict[int, list[str]] = {}
        for link in (link for link in analysis.links if link.certainty != "rejected"):
            self._roles.setdefault(link.old, []).append(f"old side of: {link.relation}")
            self._roles.setdefault(link.new, []).append(f"new side of: {link.relation}")
        for role, positions in {
            "is closed": analysis.closers,
            "closes": analysis.closers.values(),
            "leans on another": analysis.replies,
            "is leant on": chain.from_iterable(analysis.replies.values()),
        }.items():
            for position in dict.fromkeys(positions):
                self._roles.setdefault(position, []).append(role)

    def table(self, rows: Whole) -> Table:
        timeline, table = self._timeline, Table(rows)
        source, place = timeline.source[rows], timeline.place[rows]
        table.add(self._messages, source)
        table.add([[f"kind {kind}"] for kind, _ in timeline.verdicts], timeline.verdict[rows])
        table.add_steps("age in turns", timeline.turns_since[source], 1, 2, 3, 5, 9)
        table.add_steps("age in messages", timeline.messages_since[source], 1, 2, 4, 8, 16, 32)
        table.add_steps("age as a share", timeline.age[source], 0.1, 0.25, 0.5, 0.75)
        table.add_steps("sentences in the message", timeline.sizes[source], 2, 3, 5, 9, 16, 30, 60)
        table.add_steps("sentences before", place, 1, 2, 3, 6, 12)
        table.add_steps("sentences after", timeline.sizes[source] - 1 - place, 1, 2, 4, 8)
        table.add_steps("length", timeline.lengths[rows], 12, 20, 30, 45, 65, 90, 130, 200, 300)
        table.add_steps("sentences in all", np.full(len(rows), len(self.stems)), 60, 120, 240)
        table.add(*_distinct([self._describe(position) for position in rows.tolist()]))
        for name, shares in self._shares.items():
            table.add_steps(f"share of {name}", shares[rows], 0.1, 0.3, 0.5, 0.8)
        return table

    def thinned(self, values: Real, settings: Selection) -> Real:
        """The agent's remarks between calls lose value when a turn has many, or when they announce past work."""
        timeline, thinned = self._timeline, values.copy()
        is_remark = ["speaker agent" in own and "closes its side of the turn" not in own for own in self._messages]
        rows = np.flatnonzero(np.array(is_remark, dtype=bool)[timeline.source])
        turns = timeline.turns_since[timeline.source[rows]]
        order = np.lexsort((-values[rows] / (timeline.lengths[rows] + 1), turns))
        ranks = np.arange(len(rows)) - np.searchsorted(turns[order], turns[order]) + 1
        thinned[rows[order]] *= np.minimum(1, settings.commentary / ranks) ** 2
        past = rows[timeline.messages_since[timeline.source[rows]] >= _LAST_MESSAGES]
        thinned[list(filter(self._announces, past.tolist()))] *= settings.overtaken
        return thinned

    def evened(self, values: Real, settings: Selection) -> Real:
        """A step of a numbered list is worth nearly as much as the list's best, and a fence nothing by itself."""
        document, evened, costs = self._analysis.document, values.copy(), self._timeline.lengths + settings.gap
        lists: dict[tuple[int, int], list[int]] = {}
        for source, span in zip(document.sources, document.spans, strict=True):
            for at in span if source.part == "prose" else ():
                fragment = document.fragments[at]
                if fragment.parent < 0:
                    evened[[at, at - fragment.parent]] = 0
                elif values[at] and _STEP_NUMBER.match(fragment.lead or fragment.text):
                    lists.setdefault((fragment.source, fragment.parent and at - fragment.parent), []).append(at)
        for steps in lists.values():
            least = settings.steps * (values[steps] / costs[steps]).max() * costs[steps]
            evened[steps] = np.maximum(values[steps], least)
        return evened

    def _announces(self, position: int) -> bool:
        document, kind = self._analysis.document, self._analysis.verdicts[position].kind
        text, is_last = (
            document.fragments[position].text,
            position + 1 == document.spans[document.fragments[position].source].stop,
        )
        return kind in ("narration", "guess", "next") or (
            kind == "note" and ((is_last and text[-1] == ":") or bool(_ANNOUNCEMENT.match(text)))
        )

    def _describe(self, position: int) -> tuple[str, ...]:
        fragments = self._analysis.document.fragments
        fragment, reading = fragments[position], self._analysis.readings.get(position)
        text = fragment.text
        features = [f"form {fragment.form}", *self._roles.get(position, ())]
        if fragment.parent:
            features.append(f"under: {fragments[position - fragment.parent].form}")
        if not reading:
            return (*features, "table row") if text[0] == "|" else tuple(features)
        follows = position > 0 and fragments[position - 1].row == fragment.row and fragment.start > 0
        flags = {
            "follows in its line": follows,
            "numbered": fragment.lead.strip()[:1].isdigit(),
            "indented": fragment.lead[:1].isspace(),
            "ends in a colon": text.rstrip("*").endswith(":"),
            "has no full stop": text[-1].isalnum(),
            "bold": "**" in text,
            "has a link": "](" in text or "://" in text,
            "specific: literal": has_literal(text),
            "specific: name or number": has_name_or_number(text),
        }
        features += [flag for flag, holds in flags.items() if holds]
        features += [f"cue {cue}" for cue in reading.cues]
        return tuple(features)

    def _describe_messages(self) -> list[list[str]]:
        """A message by its part in the turn, and by what the calls around it did."""
        document, events = self._analysis.document, self._analysis.events
        described: list[list[str]] = [[] for _ in document.sources]
        before, since, has_edited = -1, ["after a message"], False
        for at, source in enumerate(document.sources):
            if at in events:
                event = events[at]
                has_edited |= event.call.action in ("edit", "write")
                if before >= 0 and since == ["after a message"]:
                    described[before].append(f"before a call: {event.call.action}")
                since = [f"after a call: {event.call.action}", f"after an outcome: {event.outcome}"]
            elif source.part == "prose":
                own = described[at] = [f"speaker {source.speaker}", *since]
                if before >= 0 and document.sources[before].speaker != source.speaker:
                    own.append("opens its side of the turn")
                    described[before].append("closes its side of the turn")
                    if document.spans[at].start in self._analysis.replies:
                        described[before].append("gets a short reply")
                own += ["after edits in this turn"] * has_edited + ["carried"] * bool(source.section)
                has_edited &= source.speaker != "person"
                before, since = at, ["after a message"]
        for name, message in (("opening request", document.opening), ("latest request", document.latest)):
            for at in document.message(message):
                described[at].append(name)
        if before >= 0:
            described[before] += ["closes its side of the turn"] * (since == ["after a message"])
        return described


def _shares(
    stems: dict[int, dict[str, float]], spread: Counter[str], timeline: Timeline, document: Document
) -> dict[str, Real]:
    """What share of each sentence's words is of each sort. Rare words count for more."""
    numbers = {stem: number for number, stem in enumerate(spread)}
    word = np.array(list(map(numbers.__getitem__, chain.from_iterable(stems.values()))), dtype=np.intp)
    weight = np.array(list(chain.from_iterable(map(dict.values, stems.values()))))
    holder = np.repeat(np.array(list(stems), dtype=np.intp), list(map(len, stems.values())))
    first, last = np.full(len(spread), len(timeline.texts)), np.zeros(len(spread), dtype=np.intp)
    np.minimum.at(first, word, holder)
    np.maximum.at(last, word, holder)
    is_persons = np.array([source.speaker == "person" for source in document.sources])[timeline.source[holder]]
    sorts = {
        "new words": first[word] == holder,
        "words never said again": last[word] == holder,
        "words in the latest turn": last[word] >= document.spans[max(0, document.latest)].start,
        "the person's words": np.bincount(word, is_persons, len(spread))[word] > 0,
        "recurring words": np.bincount(word)[word] > 2,
    }
    whole = np.bincount(holder, weight, len(timeline.texts)) + 1e-9
    return {name: np.bincount(holder, weight * holds, len(whole)) / whole for name, holds in sorts.items()}


def _distinct(options: list[tuple[str, ...]]) -> tuple[list[tuple[str, ...]], Whole]:
    codes: dict[tuple[str, ...], int] = {}
    numbers = [codes.setdefault(option, len(codes)) for option in options]
    return list(codes), np.array(numbers, dtype=np.intp)
