"""The items chosen so far, and exactly what their text costs."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from contextbath.treatment.render.layout import EDGE, Layout


class Draft:
    def __init__(self, layout: Layout, measure: Callable[[str], int]) -> None:
        self._layout, self._measure = layout, measure
        self._keys: list[tuple[int, ...]] = [(EDGE,), (len(layout.order), EDGE)]
        self._costs = {EDGE: 0}
        """Of each item's piece. That of `EDGE` is the end of the text."""
        self.items: set[int] = set()
        self.cost = 0

    def try_adding(self, group: Sequence[int], limit: float) -> bool:
        """Add all of the group, unless the text would then cost more than `limit`."""
        keys, piece, measure, costs = self._keys, self._layout.piece, self._measure, self._costs
        added = sorted(map(self._layout.key, group))
        changed: dict[int, int] = {}
        places = [bisect_left(keys, key) for key in added]
        cost, before, previous = self.cost, EDGE, -1
        for key, index, following in zip(added, places, [*places[1:], -1], strict=False):
            item = key[-1]
            changed[item] = measure(piece(before if index == previous else keys[index - 1][-1], item))
            cost += changed[item]
            if index != following:
                after = keys[index][-1]
                changed[after] = measure(piece(item, after))
                cost += changed[after] - costs[after]
            before, previous = item, index
        if cost > limit:
            return False
        for key, index in zip(reversed(added), reversed(places), strict=True):
            keys.insert(index, key)
        costs.update(changed)
        self.items.update(group)
        self.cost = cost
        return True

    def remove(self, item: int) -> None:
        index = bisect_left(self._keys, self._layout.key(item))
        del self._keys[index]
        before, after = self._keys[index - 1][-1], self._keys[index][-1]
        joined = self._measure(self._layout.piece(before, after))
        self.cost += joined - self._costs[after] - self._costs.pop(item)
        self._costs[after] = joined
        self.items.remove(item)
