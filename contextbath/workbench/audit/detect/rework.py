"""Tell when an edit takes out lines that the agent itself wrote earlier."""

import re

from contextbath.messages import ToolCall

_EDITS = re.compile(r"edit|write|patch|replace|create", re.IGNORECASE)
_PATCH = "*** Begin Patch"
# Shorter lines, such as a closing brace, recur by chance.
_SHORTEST_LINE = 13


def is_edit(call: ToolCall, text: str) -> bool:
    return (_EDITS.search(call.name) is not None and "todo" not in call.name.lower()) or _PATCH in text


class Rework:
    def __init__(self) -> None:
        self._written: set[str] = set()

    def lines_undone(self, arguments: list[tuple[str, str]]) -> int:
        """Takes each edit in order."""
        before: set[str] = set()
        after: set[str] = set()
        for key, value in arguments:
            lines = value.split("\n")
            if _PATCH in value:
                before.update(line[1:].strip() for line in lines if line.startswith("-"))
                after.update(line[1:].strip() for line in lines if line.startswith("+"))
            else:
                (before if key.lower().startswith("old") else after).update(map(str.strip, lines))
        undone = sum(len(line) >= _SHORTEST_LINE for line in (before - after) & self._written)
        self._written |= after - before
        return undone
