"""Join likely sentences to their likely neighbours, into quotes that can be read."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from contextbath.request import Request
from contextbath.workbench.audit.detect.turns import LONGEST_STATEMENT, Statement

# A neighbour joins when it is at least this likely, as a share of the sentence that it joins.
_FAIR_SHARE = 0.2


class Passage(NamedTuple):
    core: Statement
    text: str
    statements: list[Statement]
    chance: float


def passages(request: Request, statements: Sequence[Statement], chances: Mapping[int, float]) -> Iterator[Passage]:
    """Around each of the likeliest `statements` in turn. `chances` go by place. No two passages overlap."""
    left = dict(chances)
    for place in sorted(chances, key=lambda place: (-chances[place], -place)):
        if place not in left:
            continue
        core, first, last = statements[place], place, place
        least = _FAIR_SHARE * left.pop(place)
        content = request.messages[core.message].content
        while True:
            joining = [
                near
                for near, edge in ((last + 1, last), (first - 1, first))
                if left.get(near, -1) >= least
                and _adjoin(statements[min(near, edge)], statements[max(near, edge)], content)
                and statements[max(near, last)].end - statements[min(near, first)].start <= LONGEST_STATEMENT
            ]
            if not joining:
                break
            near = max(joining, key=left.__getitem__)
            first, last = min(first, near), max(last, near)
            del left[near]
        text = core.text if first == last else content[statements[first].start : statements[last].end]
        yield Passage(core, text, [*statements[first : last + 1]], sum(chances[at] for at in range(first, last + 1)))


def _adjoin(first: Statement, second: Statement, content: str) -> bool:
    """No words lie between them, since those would be code or somebody else's."""
    is_one_text = first.message == second.message and not first.call and not second.call
    return is_one_text and not any(map(str.isalpha, content[first.end : second.start]))
