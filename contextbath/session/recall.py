"""What a recall answers: archived text, quoted, within a limit."""

import bisect

from contextbath.errors import InputError
from contextbath.session.index import RECALLED, Passage
from contextbath.session.store import Store
from contextbath.treatment import markers
from contextbath.treatment.api import checked_budget
from contextbath.treatment.tokens import Counter
from contextbath.values import well_formed

LIMIT = 2000
TOOL_DESCRIPTION = (
    "Get back text from earlier in this conversation that was compacted away. The query is an id from the compacted "
    "history or from an earlier recall, such as t4kq2xa or m7.1, or a few words that the text contains."
)
NOTHING_FOUND = "Nothing in the archive has that id or those words."
_LEAST_LIMIT, _LONGEST_QUERY = 50, 2000
# This only bounds the work: no text has tokens this long on average.
_MOST_CHARS_A_TOKEN = 16


def recall(store: Store, key: str | None, query: str, limit: int, count: Counter) -> str:
    """Search the round `key` and those that led to it, or with None the whole store."""
    if not isinstance(query, str):
        raise InputError(f"query: expected an id or words, got {type(query).__name__}")
    if checked_budget(limit, "limit") < _LEAST_LIMIT:
        raise InputError(f"limit: expected at least {_LEAST_LIMIT} tokens, got {limit}")
    passages = store.find(store.lineage(key), well_formed(query[:_LONGEST_QUERY]).replace("\0", " "))
    if not passages:
        return NOTHING_FOUND
    answer = RECALLED
    for passage in passages:
        is_short = len(passage.text) <= limit * _MOST_CHARS_A_TOKEN
        if is_short and count(longer := f"{answer}\n{_block(passage)}") <= limit:
            answer = longer
        elif answer == RECALLED:
            return _cut(passage, limit, count)
    return answer


def _block(passage: Passage) -> str:
    """Every line of the text is indented, so that none can pass for a heading or a marker."""
    return f"[{passage.id}] {passage.label}".rstrip() + f"\n{markers.quoted(passage.text)}"


def _cut(passage: Passage, limit: int, count: Counter) -> str:
    """As much as fits, up to the end of a line where there is one, and how to get the rest."""

    def answer(size: int) -> str:
        rest = passage.id if passage.start is None else f"{passage.id}@{passage.start + size}"
        return (
            f"{RECALLED}\n{_block(passage._replace(text=passage.text[:size]))}\n{markers.GAP} For more, recall {rest}"
        )

    if count(answer(1)) > limit * 3 / 4:
        passage = passage._replace(label="")
    sizes = range(1, min(len(passage.text), limit * _MOST_CHARS_A_TOKEN))
    size = max(1, bisect.bisect_left(sizes, True, key=lambda size: count(answer(size)) > limit))
    at_a_break = passage.text.rfind("\n", size // 2, size) + 1
    return answer(at_a_break if at_a_break and count(answer(at_a_break)) <= limit else size)
