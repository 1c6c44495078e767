"""Which lines of a Claude Code session a rewind undid.

Each line names its parent, but parallel tool results branch too. So only the person's prompts form the tree here, and
every other line belongs to the turn of the nearest prompt above it.
"""

from collections.abc import Iterable

from contextbath.readers.fields import Fields

_BEFORE_ANY_PROMPT = -1


def rewound_lines(events: list[Fields], prompts: Iterable[int]) -> set[int]:
    """The positions of the lines whose turn does not lead to the last prompt, given those of the prompts."""
    openings = set(prompts)
    is_linked = any(event.has("parentUuid") for event in events)
    turn_of_line: dict[str, int] = {}
    earlier_turn: dict[int, int] = {}
    roots: dict[str, int] = {}
    turns, turn = [], _BEFORE_ANY_PROMPT
    for at, event in enumerate(events):
        opens_turn = at in openings
        if parent := event.text("parentUuid", "logicalParentUuid"):
            # A parent that is not in the file is taken to be where it was first named.
            turn = turn_of_line.setdefault(parent, turn)
        elif opens_turn and is_linked and "parentUuid" in event.raw:
            turn = roots.setdefault(event.text("sessionId"), turn)
        if opens_turn:
            earlier_turn[at], turn = turn, at
        turn_of_line[event.text("uuid")] = turn
        turns.append(turn)
    live, turn = {_BEFORE_ANY_PROMPT}, max(earlier_turn, default=_BEFORE_ANY_PROMPT)
    while turn not in live:
        live.add(turn)
        turn = earlier_turn[turn]
    return {at for at, turn in enumerate(turns) if turn not in live}
