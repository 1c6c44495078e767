"""Close a choice over all that it cannot be shown without."""

from collections.abc import Container, Iterable, Sequence
from operator import attrgetter

import numpy as np

from contextbath.treatment.render.layout import Layout
from contextbath.treatment.ties import GONE_KINDS, Ties, leads_in

_MOST_CHILDREN = 12


class Needs:
    def __init__(self, layout: Layout, ties: Ties) -> None:
        self._document, self._verdicts, self._apart = layout.document, layout.analysis.verdicts, layout.apart
        self._needs, self.wants = (
            {item: [*ours.get(item, ()), *theirs.get(item, ())] for item in ours | theirs}
            for ours, theirs in ((ties.needs, layout.needs), (ties.wants, layout.wants))
        )
        self._calls = [self._document.spans[s.call].start if s.call >= 0 else -1 for s in self._document.sources]
        fragments = self._document.fragments
        calls = np.repeat(self._calls, list(map(len, self._document.spans)))
        places, backs = np.arange(len(fragments)), np.fromiter(map(attrgetter("parent"), fragments), np.intp)
        self.above = np.append(np.where(backs != 0, places - backs, np.where(calls == places, -1, calls)), -1)
        """The line or else the call that each fragment hangs under, or -1, which hangs under itself."""
        self.above[list(self._apart)] = -1

    def is_a_lead_in(self, item: int) -> bool:
        fragments = self._document.fragments
        return item < len(fragments) and item not in self._apart and leads_in(fragments[item])

    def with_a_child(self, position: int, values: Sequence[float]) -> list[int]:
        """A lead-in or a heading says nothing without something under it, so the best of that comes along."""
        fragments, chosen = self._document.fragments, [position]
        while self.is_a_lead_in(chosen[-1]):
            stop = min(self._document.spans[fragments[chosen[-1]].source].stop, chosen[-1] + _MOST_CHILDREN)
            children = [
                at for at in range(chosen[-1] + 1, stop) if chosen[-1] in self._document.ancestors(at) and values[at]
            ]
            if not children:
                break
            chosen.append(max(children, key=values.__getitem__))
        return chosen

    def group(self, chosen: Iterable[int], kept: Container[int]) -> list[int]:
        """The items of `chosen` and those that they need, but for any that is `kept` already."""
        fragments, verdicts, needs = self._document.fragments, self._verdicts, self._needs
        group = [item for item in chosen if item not in kept]
        pending, seen, size = list(group), set(group), len(fragments)
        for item in pending:
            needed: Sequence[int] = needs.get(item, ())
            if item < size and item not in self._apart:
                fragment = fragments[item]
                needed = (item - fragment.parent, self._calls[fragment.source], *needed)
            for other in needed:
                if other not in seen and other not in kept and other >= 0:
                    seen.add(other)
                    pending.append(other)
                    if other >= size or verdicts[other].kind not in GONE_KINDS:  # else what it needs stands in
                        group.append(other)
        return group
