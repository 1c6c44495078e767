"""Fit the link scorer to labelled cases."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from contextbath.cases import Case
from contextbath.errors import InputError
from contextbath.files import PathLike, write_atomically
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.links.features import WORD, Features
from contextbath.treatment.links.weights import LinkWeights
from contextbath.workbench.corpora.masking import masked_case
from contextbath.workbench.tune.link_examples import Choice, Examples, examples_of

Array = NDArray[np.float64]
FEWEST_CORRECTIONS = 20
FEWEST_NEGATIVES = 20
_PENALTY = 5.0
# A word must be in this many cases to get a weight, so that the file does not memorise one of them.
_FEWEST_CASES_A_WORD = 12
_SMALLEST_WEIGHT = 0.03
# With no example of a relation the scorer must not guess it.
_NEVER = {"pair": -20.0}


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
    """Write weights for `links.weights`. They use embeddings if `rules` does."""
    labelled = (case for case in cases if case.labels)
    examples = [examples_of(masked_case(case) if rules.mask_secrets else case, rules) for case in labelled]
    choices = [choice for case in examples for choice in case.choices]
    relations = Counter(choice.relation for choice in choices)
    negatives = sum(len(choice.options) - bool(choice.relation) for choice in choices)
    if relations["supersedes"] < FEWEST_CORRECTIONS or negatives < FEWEST_NEGATIVES:
        raise InputError(
            f"too little to learn from: {relations['supersedes']} usable corrections and {negatives} pairs with no "
            f"link, where {FEWEST_CORRECTIONS} and {FEWEST_NEGATIVES} are the least. Label more under `superseded` and "
            "`compatible`, mark cases `complete`, or fit on the bundled corrections corpus as well"
        )
    weights = learn(examples)
    size = len(weights.supersedes) + len(weights.contradicts) + len(weights.partial)
    counts = (relations["supersedes"], relations["contradicts"], negatives, sum(case.unmatched for case in examples))
    return Fit(write_atomically(out, weights.to_toml()), len(examples), *counts, size)


def learn(examples: Sequence[Examples]) -> LinkWeights:
    choices = [choice for case in examples for choice in case.choices]
    supersedes, contradicts = _learn_relations(choices, _common_features(examples))
    if not any(choice.relation == "contradicts" for choice in choices):
        contradicts = dict(_NEVER)
    partial = _learn_partial([remainder for case in examples for remainder in case.remainders])
    return LinkWeights(supersedes, contradicts, partial, max(case.dimensions for case in examples))


def _common_features(examples: Sequence[Examples]) -> list[str]:
    cases: Counter[str] = Counter()
    for case in examples:
        cases.update({name for choice in case.choices for row in (choice.note, *choice.options) for name in row})
    return sorted(name for name, count in cases.items() if count >= (_FEWEST_CASES_A_WORD if WORD in name else 2))


def _learn_relations(choices: Sequence[Choice], names: list[str]) -> tuple[Features, Features]:
    """A softmax over each choice's options, under each relation, and "no link"."""
    options = _matrix([option for choice in choices for option in choice.options], names)
    notes = _matrix([choice.note for choice in choices], names)
    sizes = np.array([len(choice.options) for choice in choices])
    starts, owner = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(choices)), sizes)
    right = np.zeros((options.shape[0], 2))
    right[starts] = [(choice.relation == "supersedes", choice.relation == "contradicts") for choice in choices]

    def loss(flat: Array) -> tuple[float, Array]:
        weights = flat.reshape(-1, 2)
        logits = options @ weights + (notes @ weights)[owner]
        whole = np.logaddexp(0, np.logaddexp.reduceat(np.logaddexp(logits[:, 0], logits[:, 1]), starts))
        errors = np.exp(logits - whole[owner, None]) - right
        gradient = options.T @ errors + notes.T @ np.add.reduceat(errors, starts)
        return whole.sum() - (logits * right).sum(), gradient.ravel()

    weights = _minimise(loss, 2 * len(names)).reshape(-1, 2)
    return _named(names, weights[:, 0]), _named(names, weights[:, 1])


def _learn_partial(remainders: Sequence[tuple[Features, bool]]) -> Features:
    if not any(is_partial for _, is_partial in remainders):
        return dict(_NEVER)
    names = sorted({name for features, _ in remainders for name in features})
    rows = _matrix([features for features, _ in remainders], names)
    right = np.array([is_partial for _, is_partial in remainders], dtype=float)

    def loss(weights: Array) -> tuple[float, Array]:
        logits = rows @ weights
        return (np.logaddexp(0, logits) - logits * right).sum(), rows.T @ (special.expit(logits) - right)

    return _named(names, _minimise(loss, len(names)))


def _minimise(loss: Callable[[Array], tuple[float, Array]], size: int) -> Array:
    """The penalised loss is strictly convex, so every machine arrives at the same weights."""

    def penalised(weights: Array) -> tuple[float, Array]:
        value, gradient = loss(weights)
        return value + _PENALTY * (weights * weights).sum() / 2, gradient + _PENALTY * weights

    limits = {"maxiter": 2000, "ftol": 1e-12, "gtol": 1e-5}
    return np.asarray(optimize.minimize(penalised, np.zeros(size), jac=True, method="L-BFGS-B", options=limits).x)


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


def _named(names: list[str], weights: Array) -> Features:
    pairs = zip(names, weights.tolist(), strict=True)
    return {name: round(weight, 2) for name, weight in pairs if abs(weight) >= _SMALLEST_WEIGHT}
