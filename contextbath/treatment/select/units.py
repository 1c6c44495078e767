"""What is chosen at once, and a quick forecast of the priority of each such unit."""

from operator import attrgetter

import numpy as np

from contextbath.rulesets.schema import Selection
from contextbath.treatment.rank import Worth
from contextbath.treatment.rank.table import Real, Whole
from contextbath.treatment.render.layout import Layout

_BLOCK_KINDS = ("source", "change", "argument", "outdated")
_LEVELS = 3


class Units:
    """A unit is a sentence, a line of a log, or a block of a file, which ends at a blank line."""

    def __init__(self, layout: Layout, worth: Worth, above: Whole, settings: Selection) -> None:
        timeline, self._gap = worth.timeline, settings.gap
        is_block = timeline.has_kind(*_BLOCK_KINDS)
        is_block[list(layout.apart)] = False
        rows = np.fromiter(map(attrgetter("row"), layout.document.fragments), np.intp)
        follows = np.concatenate([[False], is_block[1:] & is_block[:-1] & (np.diff(rows) == 1)])
        places = np.arange(len(rows))
        is_first = (places - np.maximum.accumulate(np.where(follows, 0, places))) % settings.block_lines == 0
        is_offered = worth.values > 0
        is_offered[layout.headers()] = False
        self._members = np.flatnonzero(is_offered)
        self._starts = np.flatnonzero(np.diff(np.cumsum(is_first)[self._members], prepend=0))
        self._edges = np.append(self._starts, len(self._members)).data
        self._lengths, self._firsts = timeline.lengths, self._members[self._starts]
        self._outer = [above[self._firsts]]
        while len(self._outer) < _LEVELS:
            self._outer.append(above[self._outer[-1]])

    def __len__(self) -> int:
        return len(self._starts)

    def members(self, unit: int) -> list[int]:
        return self._members.data[self._edges[unit] : self._edges[unit + 1]].tolist()

    def forecast(self, gains: Real, is_open: np.ndarray) -> tuple[Real, Whole]:
        """The priority and the length of what is still open of each unit and of the lines that it hangs under."""
        gains, lengths = np.append(gains, 0) * is_open, np.append(self._lengths + 1, 0) * is_open
        gain, length = (np.add.reduceat(column[self._members], self._starts) for column in (gains, lengths))
        gain *= length > 0
        for outer in self._outer:
            gain, length = gain + gains[outer] * (gain > 0), length + lengths[outer]
        # One gap at most: a forecast that is too high is found out, and one that is too low is not.
        return gain / (1 + length + is_open[self._firsts - 1] * self._gap), length
