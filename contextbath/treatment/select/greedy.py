"""One pass: the pinned, then the reserves, then everything else by gain for its length."""

import re
from itertools import islice

import numpy as np

from contextbath.rulesets.kinds import ALERT_KINDS, ROUTINE_KINDS
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.rank import Worth
from contextbath.treatment.render.layout import Layout
from contextbath.treatment.select.draft import Draft
from contextbath.treatment.select.gains import Gains
from contextbath.treatment.select.needs import Needs
from contextbath.treatment.select.reserves import reserves
from contextbath.treatment.select.units import Units
from contextbath.treatment.tokens import Counter, estimate

# This only bounds the work: after so many misses, the room has run out.
_MOST_MISSES = 40
# A round hands out this share of the room that is left. Each looks at more offers, so that there are few rounds.
_ROUND, _FIRST_LOOKS, _MORE_LOOKS = 0.3, 16, 1.25
# An offer whose priority is this near to its forecast is taken at once, which saves most of the second looks.
_NEAR = 0.85
_WORD = re.compile(r"[^\s()\[\]{};,]")


class Greedy:
    """The offers are numbered: the units of text, then the identifiers and the files that a list can name."""

    def __init__(self, layout: Layout, needs: Needs, worth: Worth, rules: Ruleset, budget: int, count: Counter) -> None:
        self._layout, self._needs, self._worth, self._settings = layout, needs, worth, rules.selection
        self._gains = Gains(layout, worth, rules.selection)
        # The estimate rounds, so only characters add up exactly.
        self._draft = Draft(layout, len if count is estimate else count)
        self._limit = 4 * budget + 1 if count is estimate else budget
        self._chars_a_cost = 1 if count is estimate else 4
        self._list_room = 4 * budget * rules.budget.lists
        self._groups: list[list[int]] = []
        self._listed: dict[int, int] = {}
        self._held: list[int] = []
        self._misses = 0
        self._units = Units(layout, worth, needs.above, rules.selection)
        self._entries = [*worth.timeline.names, *(layout.texts[entry] for entry in layout.files)]
        self._alerts = self._standing_alerts(
            max(4 * budget * rules.selection.longest_alert, min(4 * budget, rules.selection.usual_alert))
        )

    def groups(self) -> list[list[int]]:
        """The items in the order of admission. The first group is the pinned one, and any prefix is sound."""
        layout, draft = self._layout, self._draft
        draft.try_adding(layout.pinned, np.inf)
        self._record(list(layout.pinned))
        for position in layout.pinned:
            self._admit(self._needs.group([position], draft.items - {position})[1:], self._limit)
        for items, share, is_one_owed in reserves(layout, self._worth, self._settings):
            limit = min(self._limit, draft.cost() + share * self._limit)
            if is_one_owed:
                any(self._try(item, self._limit) for item in items[:_MOST_MISSES])
            list(islice((item for item in items if not self._try(item, limit)), _MOST_MISSES))
        self._fill()
        for group in self._groups:
            group[:] = filter(draft.items.__contains__, group)
        return self._groups

    def _fill(self) -> None:
        """In rounds. A forecast picks the best offers, and each is taken if its true priority bears that out."""
        units, gains = self._units, self._gains
        entry_lengths = np.array([len(entry) + 1 for entry in self._entries], dtype=np.intp)
        files = np.full(len(self._layout.files), np.finfo(float).tiny)
        trust = np.ones(len(units) + len(self._entries))
        looks = float(_FIRST_LOOKS)
        while self._misses < _MOST_MISSES:
            room = (self._limit - self._draft.cost()) * self._chars_a_cost
            of_units, lengths = units.forecast(gains.upper_bounds(), gains.is_open)
            of_entries = np.append(gains.listing_bounds(), files) * (entry_lengths <= self._list_room)
            lengths = np.append(lengths, entry_lengths)
            forecast = np.append(of_units, of_entries) * trust
            forecast[self._held if self._alerts else []] = 0
            order = np.flatnonzero(forecast)
            if not len(order):
                return
            order = order[np.argsort(-forecast[order], kind="stable")]
            fitting = int(np.searchsorted(np.cumsum(lengths[order[:-1]]), _ROUND * room))
            bar, order = float(forecast[order[fitting]]), order[: max(fitting, int(looks))]
            for offer, expected in zip(order.tolist(), forecast[order].tolist(), strict=True):
                if self._misses < _MOST_MISSES:
                    trust[offer] *= self._consider(offer, expected, _NEAR * min(expected, bar)) / expected
            looks *= _MORE_LOOKS

    def _consider(self, offer: int, expected: float, bar: float) -> float:
        """Take the offer if its priority reaches the `bar`. Returns the priority at which it waits, or 0."""
        kept, number = self._draft.items, offer - len(self._units)
        if number >= 0:
            if len(self._entries[number]) >= self._list_room:
                return expected
            priority = self._gains.listing_priority(number) if number < len(self._gains.name_values) else expected
            if priority < bar:
                return priority
            self._list(number)
            return 0
        members = self._units.members(offer)
        if not any(
            _WORD.search(self._worth.timeline.texts[member]) for member in members
        ):  # a closing bracket would fit any gap
            return 0
        group = self._needs.group(members if len(members) > 1 else self._led(members[0]), kept)
        if not group or (priority := self._gains.priority(group, kept)) < bar:
            return priority if group else 0
        if self._alerts and self._is_routine(group[0]):  # its turn goes to an alert
            self._held.append(offer)
            self._take_an_alert()
            return priority
        if not self._admit(group, self._limit):
            self._misses += self._limit - self._draft.cost() < self._limit / 20 + _MOST_MISSES
        return 0

    def _led(self, item: int) -> list[int]:
        is_open = item not in self._draft.items and self._needs.is_a_lead_in(item)
        return self._needs.with_a_child(item, self._gains.values) if is_open else [item]

    def _is_routine(self, position: int) -> bool:
        return self._layout.analysis.verdicts[position].kind in ROUTINE_KINDS and position not in self._layout.apart

    def _take_an_alert(self) -> None:
        """Each distinct error or warning that stands outranks routine output."""
        position = self._alerts.pop()
        if not self._gains.is_shown(position) and not self._try(position, self._limit):
            self._alerts.insert(0, position)

    def _list(self, number: int) -> None:
        """Name an identifier that no chosen line holds. The numbers after theirs are the files."""
        layout, names = self._layout, self._worth.timeline.names
        is_name = number < len(names)
        entry = layout.add_name(names[number]) if is_name else layout.files[number - len(names)]
        if entry not in self._draft.items and self._try(entry, self._limit):
            self._list_room -= len(self._entries[number]) + 1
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

    def _standing_alerts(self, longest: float) -> list[int]:
        """The best last. A huge one is not owed."""
        values, timeline, events = self._worth.values, self._worth.timeline, self._layout.analysis.events
        stands = np.array([s.call < 0 or events[s.call].stands for s in self._layout.document.sources])[timeline.source]
        found = np.flatnonzero(timeline.has_kind(*ALERT_KINDS) & stands & (values > 0) & (timeline.lengths <= longest))
        return list(
            found[np.argsort((values / (timeline.lengths + self._settings.gap))[found], kind="stable")].tolist()
        )
