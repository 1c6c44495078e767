"""Choose what to show, greedily by value for its length, at the costs that the layout gives."""

from typing import NamedTuple

import numpy as np

from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.rank import Worth
from contextbath.treatment.render.layout import Layout
from contextbath.treatment.select.greedy import Greedy
from contextbath.treatment.select.needs import Needs
from contextbath.treatment.ties import Ties
from contextbath.treatment.tokens import Counter, estimate

# This only bounds the work: no text has tokens this long on average.
_MOST_CHARS_A_TOKEN = 8


class Selection(NamedTuple):
    text: str
    kept: frozenset[int]
    tokens: int


def select(layout: Layout, ties: Ties, worth: Worth, rules: Ruleset, budget: int, count: Counter) -> Selection:
    needs, size = Needs(layout, ties), len(worth.values)

    def selection(items: set[int]) -> Selection:
        text = layout.render(items)
        return Selection(text, frozenset(item for item in items if item < size), count(text))

    wanted = np.flatnonzero(worth.values)
    if (length := int(worth.timeline.lengths[wanted].sum())) <= budget * (
        4 if count is estimate else _MOST_CHARS_A_TOKEN
    ):
        room = min(4 * budget, max(length, 4 * rules.budget.tokens)) * rules.budget.lists
        files = [entry for entry in layout.files if (room := room - len(layout.texts[entry])) >= 0]
        everything = needs.group([*layout.pinned, *layout.frame, *wanted.tolist(), *files], ())
        for items in ({*everything}, {*everything} - {*layout.frame}):
            if (whole := selection(items)).tokens <= budget:
                return whole
    groups = Greedy(layout, needs, worth, rules, budget, count).groups()
    dropped = 1
    while groups:  # a tokenizer may count the whole as more than its pieces
        if (chosen := selection({item for group in groups for item in group})).tokens <= budget:
            return chosen
        del groups[max(1, len(groups) - dropped) if len(groups) > 1 else 0 :]
        dropped *= 2
    bare = "\n".join(layout.document.source_of(position).text for position in layout.pinned)
    return Selection(bare, frozenset(layout.pinned), count(bare))
