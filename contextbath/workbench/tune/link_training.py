"""Fit the link model to labelled cases."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from contextbath.cases import Case
from contextbath.errors import InputError
from contextbath.files import PathLike, write_atomically
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.links.features import Features, is_word, template_of
from contextbath.treatment.links.linker import RELATIONS
from contextbath.treatment.links.rules import RULES
from contextbath.treatment.links.weights import LinkWeights, load_weights
from contextbath.workbench.corpora.masking import masked_case
from contextbath.workbench.tune.link_examples import Examples, examples_of

Array = NDArray[np.float64]
Loss = Callable[[Array], tuple[float, Array]]
FEWEST_CORRECTIONS = 20
FEWEST_NEGATIVES = 20
# How hard a weight is held back. A named rule needs less proof than a chance meeting of two attributes.
_PENALTY_OF_A_RULE, _PENALTY_OF_AN_ATTRIBUTE, _PENALTY_OF_A_WORD, _PENALTY_OF_A_CONJUNCTION = 1.5, 3.0, 6.0, 14.0
# A feature must be in this many cases to get a weight, so that the file does not memorise one of them.
FEWEST_CASES_A_WORD, _FEWEST_CASES = 12, 5
_SMALLEST_WEIGHT = 0.04


class Fit(NamedTuple):
    """What a fit learned from."""

    path: Path
    cases: int
    corrections: int
    contradictions: int
    negatives: int
    """Pairs of notes that are known to have no link."""
    unmatched: int
    """Labelled links whose quotes are not two notes, and which were left out."""
    weights: int

    def __str__(self) -> str:
        left_out = f" {self.unmatched:,} labelled links did not match two notes." if self.unmatched else ""
        return (
            f"Wrote {self.weights:,} weights to {self.path}, from {self.corrections:,} corrections, "
            f"{self.contradictions:,} contradictions and {self.negatives:,} other pairs in {self.cases:,} cases."
            f"{left_out}"
        )


def fit(cases: Iterable[Case], rules: Ruleset, out: PathLike) -> Fit:
    """Write weights for `links.weights`: the built-in ones, moved as far as the cases give reason to."""
    labelled = (case for case in cases if case.labels)
    examples = [examples_of(masked_case(case) if rules.mask_secrets else case, rules) for case in labelled]
    relations = Counter(relation for case in examples for choice in case.choices for relation in choice.relations)
    negatives = relations[""]
    if relations["supersedes"] < FEWEST_CORRECTIONS or negatives < FEWEST_NEGATIVES:
        raise InputError(
            f"too little to learn from: {relations['supersedes']} usable corrections and {negatives} pairs with no "
            f"link, where {FEWEST_CORRECTIONS} and {FEWEST_NEGATIVES} are the least. Label more under `superseded` and "
            "`compatible`, mark cases `complete`, or fit on the bundled corrections corpus as well"
        )
    weights = learn(examples, load_weights("semantic" if rules.uses("embeddings") else "standard"))
    size = len(weights.supersedes) + len(weights.contradicts) + len(weights.partial)
    counts = (relations["supersedes"], relations["contradicts"], negatives, sum(case.unmatched for case in examples))
    return Fit(write_atomically(out, weights.to_toml()), len(examples), *counts, size)


def learn(examples: Sequence[Examples], start: LinkWeights, words: Container[str] | None = None) -> LinkWeights:
    """The penalty pulls each weight towards its value in `start`. `words` limits the features that name a word."""
    names = common_features(examples, words)
    weights = Choices(examples, names, start).solve()
    supersedes, contradicts = (_named(getattr(start, head), names, weights[:, at]) for at, head in enumerate(RELATIONS))
    partial = _learn_partial([remainder for case in examples for remainder in case.remainders], start.partial)
    return LinkWeights(supersedes, contradicts, partial, max(case.dimensions for case in examples))


def common_features(examples: Sequence[Examples], words: Container[str] | None) -> list[str]:
    cases = Counter(name for case in examples for name in features_in(case))
    return sorted(
        name
        for name, count in cases.items()
        if (count >= FEWEST_CASES_A_WORD and (words is None or name in words))
        or (count >= _FEWEST_CASES and not is_word(name))
    )


def features_in(case: Examples) -> set[str]:
    return {name for choice in case.choices for row in (choice.note, *choice.options) for name in row}


class Choices:
    """The choices of some cases as a matrix: a row for each candidate, and a column for each of `names`."""

    def __init__(self, examples: Sequence[Examples], names: list[str], start: LinkWeights) -> None:
        choices = [choice for case in examples for choice in case.choices]
        sizes = np.array([len(choice.options) for choice in choices])
        self._starts, self._owner = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(choices)), sizes)
        rows = [option for choice in choices for option in choice.options]
        # Features too rare to be fitted here still count, at the weights they have.
        heads = (start.supersedes, start.contradicts)
        others = sorted({name for head in heads for name in head}.difference(names))
        whole = _matrix(rows, names + others) + _matrix([c.note for c in choices], names + others)[self._owner]
        self.features, self._offsets = whole[:, : len(names)], whole[:, len(names) :] @ _columns(heads, others)
        self.names, self.start = names, _columns(heads, names)
        self.right = np.array([[relation == head for head in RELATIONS] for c in choices for relation in c.relations])
        emphasis = np.array([case.emphasis for case in examples for _ in case.choices])
        self._emphasis = emphasis[self._owner] * self.right.any(axis=1)
        self._is_unlinked = np.add.reduceat(self._emphasis, self._starts) == 0

    def chances(self, weights: Array) -> Array:
        """For each candidate and relation, against all the other candidates and "no link"."""
        masses = np.exp(self._logits(weights))
        return np.asarray(masses / (1 + np.add.reduceat(masses.sum(axis=1), self._starts))[self._owner, None])

    def loss(self, weights: Array) -> tuple[float, Array]:
        """A softmax for each right link against the wrong ones and "no link", or for "no link" if none is right."""
        logits, right, emphasis, is_unlinked = self._logits(weights), self.right, self._emphasis, self._is_unlinked
        masses = np.exp(logits)
        wrong = 1 + np.add.reduceat((masses * ~right).sum(axis=1), self._starts)
        whole = wrong[self._owner] + (masses * right).sum(axis=1)
        value = (emphasis * (np.log(whole) - (logits * right).sum(axis=1))).sum() + np.log(wrong[is_unlinked]).sum()
        pull = np.add.reduceat(emphasis / whole, self._starts) + is_unlinked / wrong
        errors = np.where(right, emphasis[:, None] * (masses / whole[:, None] - 1), masses * pull[self._owner, None])
        return value, self.features.T @ errors

    def solve(self, guess: Array | None = None) -> Array:
        """The best weights. A `guess` only shortens the search."""
        return _minimise(self.loss, self.names, self.start, self.features, guess)

    def _logits(self, weights: Array) -> Array:
        return np.asarray(np.minimum(self.features @ weights + self._offsets, 50))


def _learn_partial(remainders: Sequence[tuple[Features, bool]], start: Features) -> Features:
    if not any(is_partial for _, is_partial in remainders):  # then they were not marked
        return start
    names = sorted({name for features, _ in remainders for name in features})
    rows = _matrix([features for features, _ in remainders], names)
    right = np.array([[is_partial] for _, is_partial in remainders], dtype=float)

    def loss(weights: Array) -> tuple[float, Array]:
        logits = rows @ weights
        return (np.logaddexp(0, logits) - logits * right).sum(), rows.T @ (special.expit(logits) - right)

    weights = _minimise(loss, names, _columns([start], names), rows)
    return _named(start, names, weights[:, 0])


def _minimise(loss: Loss, names: list[str], start: Array, rows: Any, guess: Array | None = None) -> Array:
    """The penalised loss is strictly convex, so every machine arrives at the same weights."""
    penalty = np.array([_penalty(name) for name in names])[:, None]
    uses = np.asarray(rows.power(2).sum(axis=0)).ravel()
    step = 1 / np.sqrt(penalty + 0.03 * uses[:, None])  # common features take smaller steps, which converges sooner

    def penalised(steps: Array) -> tuple[float, Array]:
        moved = steps.reshape(start.shape) * step
        value, gradient = loss(start + moved)
        return value + (penalty * moved * moved).sum() / 2, ((gradient + penalty * moved) * step).ravel()

    limits = {"maxiter": 2000, "ftol": 1e-8, "gtol": 1e-4}
    first = np.zeros(start.size) if guess is None else ((guess - start) / step).ravel()
    found = optimize.minimize(penalised, first, jac=True, method="L-BFGS-B", options=limits)
    return np.asarray(start + found.x.reshape(start.shape) * step)


def _penalty(name: str) -> float:
    first, *rest = template_of(name)
    if first in RULES:
        return _PENALTY_OF_A_RULE
    return _PENALTY_OF_A_WORD if is_word(name) else _PENALTY_OF_A_CONJUNCTION if rest else _PENALTY_OF_AN_ATTRIBUTE


def _columns(heads: Sequence[Features], names: list[str]) -> Array:
    return np.array([[head.get(name, 0.0) for head in heads] for name in names]).reshape(len(names), len(heads))


def _matrix(rows: Sequence[Features], names: list[str]) -> Any:
    columns = {name: column for column, name in enumerate(names)}
    indices: list[int] = []
    values: list[float] = []
    ends = [0]
    for row in rows:
        known = [name for name in row if name in columns]
        indices += map(columns.__getitem__, known)
        values += map(row.__getitem__, known)
        ends.append(len(indices))
    return sparse.csr_matrix((values, indices, ends), shape=(len(rows), len(names)))


def _named(start: Features, names: list[str], weights: Array) -> Features:
    merged = start | dict(zip(names, weights.tolist(), strict=True))
    return {name: round(weight, 2) for name, weight in merged.items() if abs(weight) >= _SMALLEST_WEIGHT}
