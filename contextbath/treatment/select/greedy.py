"""One pass: the pinned, then the reserves, then everything else by gain for its length."""

import heapq
from collections.abc import Iterator
from itertools import islice

import numpy as np

from contextbath.rulesets.kinds import ALERT_KINDS, ROUTINE_KINDS
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.identifiers import is_listable
from contextbath.treatment.rank import Worth
from contextbath.treatment.render.layout import Layout
from contextbath.treatment.select.draft import Draft
from contextbath.treatment.select.gains import Gains
from contextbath.treatment.select.needs import Needs
from contextbath.treatment.select.reserves import reserves
from contextbath.treatment.tokens import Counter, estimate

_BLOCK_KINDS = ("source", "change", "argument", "outdated")
# This only bounds the work: after so many misses, the room has run out.
_MOST_MISSES, _SHORTEST_ENTRY = 40, 8
# A unit whose priority is this near to the next one's bound is taken at once, which saves most of the second looks.
_NEAR = 0.85


class Greedy:
    """A unit is what is chosen at once: a sentence, a line of a log, a block of a file, or an entry of a list."""

    def __init__(self, layout: Layout, needs: Needs, worth: Worth, rules: Ruleset, budget: int, count: Counter) -> None:
        self._layout, self._needs, self._worth, self._settings = layout, needs, worth, rules.selection
        self._gains = Gains(layout, worth, rules.selection)
        # The estimate rounds, so only characters add up exactly.
        self._draft = Draft(layout, len if count is estimate else count)
        self._limit = 4 * budget + 1 if count is estimate else budget
        self._list_room = 4 * budget * rules.budget.lists
        self._groups: list[list[int]] = []
        self._listed: dict[int, int] = {}
        self._starts = self._unit_starts()
        self._alerts = self._standing_alerts(
            max(4 * budget * rules.selection.longest_alert, min(4 * budget, rules.selection.usual_alert))
        )

    def groups(self) -> list[list[int]]:
        """The items in the order of admission. The first group is the pinned one, and any prefix is sound."""
        layout, draft = self._layout, self._draft
        draft.try_adding(layout.pinned, np.inf)
        self._record(layout.pinned)
        for position in layout.pinned:
            self._admit(self._needs.group([position], draft.items - {position})[1:], self._limit)
        for items, share, is_one_owed in reserves(layout, self._worth, self._settings):
            limit = min(self._limit, draft.cost + share * self._limit)
            if is_one_owed:
                any(self._try(item, self._limit) for item in items[:_MOST_MISSES])
            list(islice((item for item in items if not self._try(item, limit)), _MOST_MISSES))
        self._fill()
        return [[item for item in group if item in draft.items] for group in self._groups]

    def _fill(self) -> None:
        """Lazy greedy. A unit waits under an upper bound on its priority, which is worked out when it surfaces."""
        queue, kept, place = self._queue(), self._draft.items, self._worth.timeline.place
        waiting = list(islice(queue, 1))
        newest = waiting[0] if waiting else None
        held: list[tuple[float, int]] = []
        misses = 0
        while waiting and misses < _MOST_MISSES:
            bound, unit = entry = heapq.heappop(waiting)
            if entry is newest and (newest := next(queue, None)):
                heapq.heappush(waiting, newest)
            if unit < 0 and self._list_room < _SHORTEST_ENTRY:
                continue
            if unit < 0:
                names = self._worth.timeline.names
                priority = self._gains.listing_priority(~unit) if ~unit < len(names) else -bound
                if waiting and 0 < priority < -_NEAR * max(waiting[0][0], bound):
                    heapq.heappush(waiting, (-priority, unit))
                elif priority:
                    self._list(~unit)
            elif group := self._needs.group(self._members(unit), kept):
                priority = self._gains.priority(group, kept)
                if waiting and priority < -_NEAR * max(waiting[0][0], bound):
                    heapq.heappush(waiting, (-priority, unit))
                elif self._alerts and self._is_routine(group[0]):  # its turn goes to an alert
                    held.append(entry)
                    if self._take_an_alert():
                        waiting, held = sorted(waiting + held), []
                elif not self._admit(group, self._limit):
                    misses += self._limit - self._draft.cost < self._limit / 20 + _MOST_MISSES
                elif (
                    unit + 2 < len(self._starts) and place[self._starts[unit + 1]]
                ):  # the next has no gap to pay for now
                    heapq.heappush(waiting, (-np.inf, unit + 1))

    def _queue(self) -> Iterator[tuple[float, int]]:
        """Every unit of any value, by an upper bound on its priority. The entries of lists have inverted numbers."""
        timeline, starts, gap = self._worth.timeline, self._starts[:-1], self._settings.gap
        units = np.add.reduceat(self._gains.upper_bounds(), starts) / (np.add.reduceat(timeline.lengths, starts) + gap)
        names = self._gains.listing_bounds()
        entries = np.concatenate([names, np.full(len(self._layout.files), np.finfo(float).tiny)]) * (
            self._list_room > 0
        )
        bounds = np.concatenate([units, entries])
        numbers = np.concatenate([np.arange(len(units)), ~np.arange(len(entries))])
        order = np.argsort(-bounds, kind="stable")[: np.count_nonzero(bounds)]
        for chunk in np.array_split(order, len(order) // 1000 + 1):
            yield from zip((-bounds[chunk]).tolist(), numbers[chunk].tolist(), strict=True)

    def _members(self, unit: int) -> list[int]:
        start, stop = self._starts[unit], self._starts[unit + 1]
        if stop == start + 1:
            return self._led(start) if self._gains.values[start] else []
        return list(filter(self._gains.values.__getitem__, range(start, stop)))

    def _led(self, item: int) -> list[int]:
        is_open = item in self._needs.lead_ins and item not in self._draft.items
        return self._needs.with_a_child(item, self._gains.values) if is_open else [item]

    def _is_routine(self, position: int) -> bool:
        return self._layout.analysis.verdicts[position].kind in ROUTINE_KINDS and position not in self._layout.apart

    def _take_an_alert(self) -> bool:
        """Each distinct error or warning that stands outranks routine output. Are all of them in now?"""
        position = self._alerts.pop()
        if not self._gains.is_shown(position) and not self._try(position, self._limit):
            self._alerts.insert(0, position)
        return not self._alerts

    def _list(self, number: int) -> None:
        """Name an identifier that no chosen line holds. The numbers after theirs are the files."""
        layout, names = self._layout, self._worth.timeline.names
        is_name = number < len(names)
        if is_name and not is_listable(names[number]):
            return
        length = len(names[number] if is_name else layout.texts[layout.files[number - len(names)]]) + 1
        if length <= self._list_room:
            entry = layout.add_name(names[number]) if is_name else layout.files[number - len(names)]
            if entry not in self._draft.items and self._try(entry, self._limit):
                self._list_room -= length
                self._listed |= {number: entry} if is_name else {}

    def _try(self, item: int, limit: float) -> bool:
        return item in self._draft.items or self._admit(self._needs.group(self._led(item), self._draft.items), limit)

    def _admit(self, group: list[int], limit: float) -> bool:
        if group and not self._draft.try_adding(group, limit):
            return False
        wanted = self._record(group)
        while wanted:
            group = self._needs.group([wanted.pop()], self._draft.items)
            wanted += self._record(group) if group and self._draft.try_adding(group, self._limit) else []
        return True

    def _record(self, group: list[int]) -> list[int]:
        """Returns what the group wants. A listed identifier that it shows leaves the list."""
        self._groups.append(group)
        for item in group:
            for number in self._gains.show(item):
                if self._listed and (entry := self._listed.pop(number, None)):
                    self._draft.remove(entry)
                    self._list_room += len(self._layout.texts[entry]) + 1
        return [wanted for item in group for wanted in self._needs.wants.get(item, ())]

    def _unit_starts(self) -> list[int]:
        """Lines of a file go in blocks, which end at a blank line."""
        is_block = self._worth.timeline.has_kind(*_BLOCK_KINDS)
        is_block[list(self._layout.apart)] = False
        rows = np.array([fragment.row for fragment in self._layout.document.fragments])
        follows = np.concatenate([[False], is_block[1:] & is_block[:-1] & (np.diff(rows) == 1)])
        places = np.arange(len(rows))
        starts = np.maximum.accumulate(np.where(follows, 0, places))
        return [*np.flatnonzero((places - starts) % self._settings.block_lines == 0).tolist(), len(rows)]

    def _standing_alerts(self, longest: float) -> list[int]:
        """The best last. A huge one is not owed."""
        values, timeline, events = self._worth.values, self._worth.timeline, self._layout.analysis.events
        stands = np.array([s.call < 0 or events[s.call].stands for s in self._layout.document.sources])[timeline.source]
        found = np.flatnonzero(timeline.has_kind(*ALERT_KINDS) & stands & (values > 0) & (timeline.lengths <= longest))
        return list(
            found[np.argsort((values / (timeline.lengths + self._settings.gap))[found], kind="stable")].tolist()
        )
