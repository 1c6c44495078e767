"""Which events of a log still count, and in what order, going by their ids."""

from collections import deque
from collections.abc import Iterable

from contextbath.readers.fields import Fields


def once(events: Iterable[Fields], key: str) -> list[Fields]:
    """Without the events that were written again under an earlier one's id."""
    first: dict[object, Fields] = {}
    for at, event in enumerate(events):
        first.setdefault(event.text(key) or at, event)
    return list(first.values())


def parents_first(events: list[Fields], key: str, parent_key: str) -> list[Fields]:
    """An event that was written before its parent moves to just after it. Ids must be distinct."""
    unread = {event.text(key) for event in events} - {""}
    waiting: dict[str, list[Fields]] = {}
    ordered = []
    for event in events:
        if (parent := event.text(parent_key)) in unread:
            waiting.setdefault(parent, []).append(event)
            continue
        ready = deque([event])
        while ready:
            ordered.append(ready.popleft())
            unread.discard(name := ordered[-1].text(key))
            ready += waiting.pop(name, [])
    # Ids that form a circle tell nothing.
    return events if waiting else ordered


def left_behind(events: list[Fields], root: str) -> set[str]:
    """In a tree of `id` and `parentId`, the ids off the path to the last event. A first event's parent is `root`."""
    parents = {event.text("id"): event.text("parentId") for event in events if event.has("id")}
    if not any(parents.values()):
        return set()
    names = list(parents)
    before = dict(zip(names[1:], names, strict=False))
    left, name = set(names), names[-1]
    while name in left:
        left.remove(name)
        # A parent that is not in the file is taken to be the event before.
        name = parents[name] if parents[name] in parents or parents[name] == root else before.get(name, root)
    return left
