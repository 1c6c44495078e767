"""What a labelled case teaches the ranker: the features of each fragment and identifier, and whether it was needed."""

import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from contextbath.cases import Case, Labels
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.model import Document
from contextbath.treatment.pipeline import analyse
from contextbath.treatment.rank import tables
from contextbath.treatment.rank.sentences import Sentences
from contextbath.treatment.rank.table import Real, Table, Whole
from contextbath.treatment.rank.timeline import Timeline
from contextbath.workbench.corpora.quotes import find, squeeze

# Of the many lines that nobody needed, an even sample stands for the rest.
_MOST_NEGATIVES = 300
_MOST_PLACES = 30
# Of a case with fewer needs than these, each counts for more, as it does in a mean over cases.
_USUAL_NEEDS, _MOST_WEIGHT = {"lone_log": 10, "reuse": 30, "name": 30}, 5
# Quotes that must be kept say nothing of the parts of a case in which few of them stand.
_LABELLED_SHARE = 0.2
# Labels that quote nearly all that the person said do not say which of it matters.
_MOST_QUOTED = 0.4
# A need that any of n places would meet makes each of them n to this power less needed.
_SHARING = 0.75
# To keep the wrong side of a correction does more harm than any other mistake, so both sides count for this many.
_CORRECTION_WEIGHT = 3

Need = list[range]


class Examples(NamedTuple):
    head: str
    rows: Whole
    names: list[str]
    features: Any
    """A sparse matrix, with a column for each of `names`."""
    targets: Real
    weights: Real


class Lesson(NamedTuple):
    """What one case teaches."""

    examples: list[Examples]
    needs: list[Need]
    """For each probe, correction and quote, the places that would meet it."""
    lengths: Whole

    def with_credit_for(self, chances: list[Real]) -> "Lesson":
        """Share each need among its places as they would be chosen, by `chances` for each of the examples."""
        appeal = np.zeros(len(self.lengths))
        told = [examples.head not in ("name", "reuse") for examples in self.examples]
        for examples, chance in compress(zip(self.examples, chances, strict=True), told):
            appeal[examples.rows] = chance / (self.lengths[examples.rows] + self.lengths.mean() / 4)
        targets = _targets(self.needs, appeal + 1e-12)
        pairs = zip(self.examples, told, strict=True)
        return self._replace(examples=[e._replace(targets=targets[e.rows]) if is_told else e for e, is_told in pairs])


def lesson_of(case: Case, rules: Ruleset) -> Lesson:
    labels = case.labels or Labels()
    analysis = analyse(case.request, rules, case.budget and 4 * case.budget)
    timeline, text = Timeline(analysis), _Text(analysis.document)
    probes = [probe.evidence for probe in labels.probes]
    quoted = [*probes, *(pair.new for pair in labels.corrections), *((quote,) for quote in labels.must_keep)]
    needs = [places for quotes in quoted if (places := text.places(quotes))]
    told = _targets(needs, np.ones(len(timeline.texts)))
    names, lines = set(labels.needed_identifiers), set(map(squeeze, labels.needed_lines))
    stress = np.ones(len(told))
    for place in text.places([quote for pair in labels.corrections for quote in (*pair.old, *pair.new)]):
        stress[place.start : place.stop] = _CORRECTION_WEIGHT
    examples: list[Examples] = []
    for head, table in tables(analysis, timeline, Sentences(analysis, timeline, rules.lexicon())):
        own = told[table.rows] if head != "name" else told
        if head == "name":
            examples += _sampled(head, table, np.array([name in names for name in timeline.names], float), len(names))
        elif probes or (
            own.sum() > _LABELLED_SHARE * told.sum() and not (head == "person" and (own > 0).mean() > _MOST_QUOTED)
        ):
            examples += (e._replace(weights=e.weights * stress[e.rows]) for e in _sampled(head, table, own, len(needs)))
        if head == "text" and lines:
            shown = (squeeze(timeline.texts[row]) for row in table.rows)
            found = [line in lines or line[1:].lstrip() in lines for line in shown]  # a diff's line has a sign
            examples += _sampled("reuse", table, np.array(found, dtype=float), len(lines))
    return Lesson(examples, needs, timeline.lengths)


def _targets(needs: list[Need], appeal: Real) -> Real:
    targets = np.zeros(len(appeal))
    for places in needs:
        shares = np.array([appeal[place.start : place.stop].min() for place in places])
        for place, share in zip(places, shares / shares.sum(), strict=True):
            targets[place.start : place.stop] += share * len(places) ** (1 - _SHARING)
    return np.asarray(targets.clip(0, 1))


class _Text:
    """The fragments as one text, in which a quote may span several."""

    def __init__(self, document: Document) -> None:
        texts = [squeeze(fragment.lead * (fragment.form != "json") + fragment.text) for fragment in document.fragments]
        self._text, self._ends = " ".join(texts), list(accumulate(len(text) + 1 for text in texts))

    def places(self, quotes: Sequence[str]) -> Need:
        return [range(first, last + 1) for first, last in sorted({p for q in quotes for p in self._places(squeeze(q))})]

    def _places(self, quote: str) -> Iterator[tuple[int, int]]:
        start = 0
        for _ in range(_MOST_PLACES):
            if (found := find(self._text[start:], quote)) < 0:
                return
            start += found + len(quote)
            yield bisect.bisect_right(self._ends, start - len(quote)), bisect.bisect_right(self._ends, start - 1)


def _sampled(head: str, table: Table, targets: Real, needs: int) -> Iterator[Examples]:
    if not needs or not len(targets):
        return
    stride = len(targets) // _MOST_NEGATIVES + 1
    rows = np.flatnonzero((targets > 0) | (np.arange(len(targets)) % stride == 0))
    columns = {"bias": 0}
    pairs = [(row, 0) for row in range(len(rows))]
    for options, codes, _ in table.factors:
        numbered = {
            code: [columns.setdefault(name, len(columns)) for name in options[code]]
            for code in np.unique(codes[rows]).tolist()
        }
        pairs += [(row, column) for row, code in enumerate(codes[rows].tolist()) for column in numbered[code]]
    features = sparse.csr_matrix((np.ones(len(pairs)), tuple(np.array(pairs).T)), shape=(len(rows), len(columns)))
    weight = min(_USUAL_NEEDS.get(head, needs) / needs, _MOST_WEIGHT)
    weights = np.where(targets[rows] > 0, weight, stride)
    yield Examples(head, table.rows[rows], list(columns), features, targets[rows], weights)
