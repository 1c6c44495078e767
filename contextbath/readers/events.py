"""Which events of a log still count, going by their ids."""

from collections.abc import Iterable

from contextbath.readers.fields import Fields


def once(events: Iterable[Fields], key: str) -> list[Fields]:
    """Without the events that were written again under an earlier one's id."""
    first: dict[object, Fields] = {}
    for at, event in enumerate(events):
        first.setdefault(event.text(key) or at, event)
    return list(first.values())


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
