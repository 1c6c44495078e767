"""What a group would add to the text so far: its value, less what is said already, and the identifiers it brings."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from contextbath.rulesets.schema import Selection
from contextbath.treatment.identifiers import identifiers, is_listable
from contextbath.treatment.rank import Worth
from contextbath.treatment.rank.table import Real
from contextbath.treatment.render.layout import Layout

# A service answers with the records that its next call takes. JSON from these tools is only text.
_SHELL = re.compile(r"bash|shell|exec|terminal|command|stdin|patch|read|agent|task|paste|toolsearch", re.IGNORECASE)
# This only bounds the work.
_MOST_PATHS = 120


class Gains:
    def __init__(self, layout: Layout, worth: Worth, settings: Selection) -> None:
        timeline = worth.timeline
        self._layout, self._worth, self._settings, self._texts = layout, worth, settings, timeline.texts
        self._unsaid = worth.name_values.copy()
        # A view gives Python's numbers as quickly as a list, without holding an object for each.
        self.values: Sequence[float] = worth.values.data
        self.name_values: Sequence[float] = self._unsaid.data
        self._mentioned = timeline.mentioned.data
        self._first_mention = np.searchsorted(timeline.mentioner, np.arange(len(self.values) + 1)).data
        self._numbers = {name: number for number, name in enumerate(timeline.names)}
        services = {tool for tool in {source.tool for source in layout.document.sources} if not _SHELL.search(tool)}
        is_service = np.array([source.tool in services for source in layout.document.sources])[timeline.source]
        is_record = timeline.has_kind("record") & is_service
        self._records = set(np.flatnonzero(is_record).tolist())
        self._shares = np.where(is_record, settings.in_records, settings.in_lines)
        self._within: dict[int, list[int]] = {}
        self._stems: dict[str, int] = {}
        """The last place where each is shown."""
        self._lines: set[str] = set()
        self._as_entries = self._first_listing_bounds()
        self.is_open = np.ones(len(self.values) + 1, dtype=bool)
        """Which fragments are not shown yet. The last place stands for no fragment."""
        self.is_open[-1] = False

    def upper_bounds(self) -> Real:
        """Of each fragment's gain."""
        timeline = self._worth.timeline
        named = np.bincount(timeline.mentioner, self._unsaid[timeline.mentioned], len(self.values))
        return self._worth.values + named * self._shares

    def priority(self, group: list[int], kept: set[int]) -> float:
        """The gain for each character."""
        texts, first, settings, stems_of = self._texts, self._first_mention, self._settings, self._worth.stems
        value, length, previous = 0.0, 1.0, -2
        names: list[int] = []
        for item in group:
            if item >= len(texts):
                continue
            if stems := stems_of.get(item):
                said = 0.0
                for stem in filter(self._stems.__contains__, stems):  # it may correct what was said before it
                    said += stems[stem] * (settings.overlap if self._stems[stem] > item else settings.follow_up)
                value += self.values[item] * (1 - said / sum(stems.values()))
            else:
                value += self.values[item] * (settings.repeated if texts[item].strip() in self._lines else 1)
            length += len(texts[item]) + (1 if abs(item - previous) == 1 or item - 1 in kept else settings.gap)
            if first[item] < first[item + 1]:
                names += self._mentioned[first[item] : first[item + 1]].tolist()
            previous = item
        if names:
            share = settings.in_records if group[0] in self._records else settings.in_lines
            value += share * sum(map(self.name_values.__getitem__, dict.fromkeys(names)))
        return value / length

    def within(self, number: int) -> list[int]:
        """An identifier, and if it is a path, those that it spells out too: its folders and its shorter forms."""
        name = self._worth.timeline.names[number]
        if "/" not in name:
            return [number]
        if number not in self._within:
            steps = name.split("/")
            folders = list(accumulate(steps, "{}/{}".format))
            parts = [*folders, *(whole[len(cut) + 1 :] for whole in folders[-2:] for cut in folders)]
            self._within[number] = list(
                dict.fromkeys(map(self._numbers.__getitem__, filter(self._numbers.__contains__, parts)))
            )
        return self._within[number]

    def listing_bounds(self) -> Real:
        """Of each identifier's priority as an entry of a list."""
        return self._as_entries * (self._unsaid > 0)

    def _first_listing_bounds(self) -> Real:
        names = self._worth.timeline.names
        values = self._worth.name_values * list(map(is_listable, names))
        for number in np.argsort(-values, kind="stable")[:_MOST_PATHS].tolist():
            if "/" in names[number] and values[number]:
                values[number] = sum(map(self.name_values.__getitem__, self.within(number)))
        return self._settings.names * np.sqrt(values / [len(name) + 1 for name in names])

    def listing_priority(self, number: int) -> float:
        """The root keeps the order of the identifiers, and keeps the list from ousting what was said."""
        value = sum(map(self.name_values.__getitem__, self.within(number))) if self.name_values[number] else 0.0
        return self._settings.names * math.sqrt(value / (len(self._worth.timeline.names[number]) + 1))

    def is_shown(self, position: int) -> bool:
        """Is a line with the same text?"""
        return self._texts[position].strip() in self._lines

    def show(self, item: int) -> list[int]:
        """Returns the identifiers that the item brings."""
        if item < len(self._texts):
            self.is_open[item] = False
            for stem in self._worth.stems.get(item, ()):
                if self._stems.get(stem, -1) < item:
                    self._stems[stem] = item
            self._lines.add(self._texts[item].strip())
            numbers = self._mentioned[self._first_mention[item] : self._first_mention[item + 1]].tolist()
        elif (text := self._layout.texts[item]) in self._numbers:
            numbers = [self._numbers[text]]
        else:
            numbers = [self._numbers[name] for name in identifiers(text) if name in self._numbers]
        numbers = numbers and [inner for number in numbers if self.name_values[number] for inner in self.within(number)]
        for number in numbers:
            self._unsaid[number] = 0.0
        return numbers
