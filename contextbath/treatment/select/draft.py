"""The items chosen so far, and exactly what their text costs."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from contextbath.treatment.render.layout import EDGE, Layout

# This only decides when the layout is asked: a joint seldom costs so much, and many together never do.
_AMPLE_JOINT = 200


class Draft:
    """Far from the limit, groups are costed many at a time, which spares the joints that later ones replace."""

    def __init__(self, layout: Layout, measure: Callable[[str], int]) -> None:
        self._layout, self._measure = layout, measure
        self._keys: list[tuple[int, ...]] = [(EDGE,), (len(layout.order), EDGE)]
        self._costs = {EDGE: 0}
        """Of each item's piece. That of `EDGE` is the end of the text."""
        self._cost = self._set_aside = 0
        self._uncosted: list[int] = []
        self.items: set[int] = set()

    def cost(self) -> int:
        if self._uncosted:
            self._insert(self._uncosted, float("inf"))
            self._uncosted, self._set_aside = [], 0
        return self._cost

    def try_adding(self, group: Sequence[int], limit: float) -> bool:
        """Add all of the group, unless the text would then cost more than `limit`."""
        bare = sum(map(self._measure, map(self._layout.text, group)))
        ample = bare + _AMPLE_JOINT * len(group)
        if self._cost + self._set_aside + ample <= limit or self.cost() + ample <= limit:
            self._uncosted += group
            self._set_aside += ample
        elif (self._measure is len and self._cost + bare > limit) or not self._insert(group, limit):
            return False
        self.items.update(group)
        return True

    def remove(self, item: int) -> None:
        self.items.remove(item)
        if item not in self._costs:
            self._uncosted.remove(item)
            return
        index = bisect_left(self._keys, self._layout.key(item))
        del self._keys[index]
        before, after = self._keys[index - 1][-1], self._keys[index][-1]
        joined = self._measure(self._layout.piece(before, after))
        self._cost += joined - self._costs[after] - self._costs.pop(item)
        self._costs[after] = joined

    def _insert(self, group: Sequence[int], limit: float) -> bool:
        keys, piece, measure, costs = self._keys, self._layout.piece, self._measure, self._costs
        added = sorted(map(self._layout.key, group))
        changed: dict[int, int] = {}
        places = [bisect_left(keys, key) for key in added]
        cost, before, previous = self._cost, EDGE, -1
        for key, index, following in zip(added, places, [*places[1:], -1], strict=False):
            item = key[-1]
            changed[item] = measure(piece(before if index == previous else keys[index - 1][-1], item))
            if index != following:
                after = keys[index][-1]
                changed[after] = measure(piece(item, after))
                cost -= costs[after]
            before, previous = item, index
        if (cost := cost + sum(changed.values())) > limit:
            return False
        for key, index in zip(reversed(added), reversed(places), strict=True):
            keys.insert(index, key)
        costs.update(changed)
        self._cost = cost
        return True
