"""Where each fragment and source stands in the course of the work, and which identifiers it mentions."""

from collections.abc import Iterable
from itertools import chain
from operator import is_not, itemgetter

import numpy as np

from contextbath.treatment.analysis import Analysis
from contextbath.treatment.identifiers import in_word, odd_words
from contextbath.treatment.rank.table import Whole

# Identifiers are sought in this much of the newest text: older bulk could not win a place by them.
_MOST_CHARS = 3_000_000


class Timeline:
    def __init__(self, analysis: Analysis) -> None:
        document = analysis.document
        sources = document.sources
        self.texts: list[str] = list(map(itemgetter(3), document.fragments))
        self.lengths = _array(map(len, self.texts))
        self.sizes = _array(map(len, document.spans))
        self.source = np.repeat(np.arange(len(sources)), self.sizes)
        self.place = np.arange(len(self.texts)) - (np.cumsum(self.sizes) - self.sizes)[self.source]
        """Of each fragment within its source."""
        self.steps_since = _since([source.part in ("prose", "call") for source in sources])
        self.turns_since = _since([source[1:3] == ("person", "prose") for source in sources])
        self.messages_since = _since([source.part == "prose" for source in sources])
        self.age = self.steps_since / max(10, self.steps_since.max(initial=0))
        verdicts = analysis.verdicts
        is_new = np.fromiter(map(is_not, verdicts, [None, *verdicts]), bool)  # most lines share their neighbour's
        codes: dict[tuple[str, str], int] = {}
        of_runs = [codes.setdefault(verdicts[at][:2], len(codes)) for at in np.flatnonzero(is_new).tolist()]
        self.verdicts = list(codes)
        """The distinct pairs of kind and rule."""
        self.verdict = _array(of_runs)[np.cumsum(is_new) - 1]
        is_bulk = [bool(span) and document.fragments[span.start].form == "bulk" for span in document.spans]
        self.is_bulk = np.array(is_bulk, dtype=bool)[self.source]
        self.names, self.mentioner, self.mentioned = self._mentions()

    def has_kind(self, *kinds: str) -> np.ndarray:
        return np.asarray(np.array([kind in kinds for kind, _ in self.verdicts], dtype=bool)[self.verdict])

    def _mentions(self) -> tuple[list[str], Whole, Whole]:
        """The identifiers, and each mention as a fragment and an index among them, in order."""
        rows = np.flatnonzero(~self.has_kind("noise", "repeat", "duplicate", "superseded", "refuted") & ~self.is_bulk)
        rows = rows[np.cumsum(self.lengths[rows][::-1])[::-1] <= _MOST_CHARS]
        words, starts = odd_words(" ".join(map(self.texts.__getitem__, rows.tolist())))
        holders = rows[np.cumsum(self.lengths[rows] + 1).searchsorted(starts, side="right")]
        numbers = {word: at for at, word in enumerate(dict.fromkeys(words))}
        found = list(map(in_word, numbers))
        names = {name: at for at, name in enumerate(dict.fromkeys(chain.from_iterable(found)))}
        coded, sizes = _array(map(numbers.__getitem__, words)), _array(map(len, found))
        flat, counts = _array(map(names.__getitem__, chain.from_iterable(found))), sizes[coded]
        members = np.repeat(np.cumsum(sizes)[coded] - np.cumsum(counts), counts) + np.arange(counts.sum())
        pairs = np.sort(np.repeat(holders, counts) * len(names) + flat[members])
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return list(names), *np.divmod(pairs, max(1, len(names)))


def _array(values: Iterable[int]) -> Whole:
    return np.fromiter(values, np.intp)


def _since(marks: list[bool]) -> Whole:
    counts = np.cumsum(marks, dtype=np.intp)
    return np.asarray(sum(marks) - counts)
