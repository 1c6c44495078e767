"""Fit the ranker to labelled cases: a logistic regression for each of its heads."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from contextbath.cases import Case
from contextbath.errors import InputError
from contextbath.files import PathLike, write_atomically
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.rank.table import Real
from contextbath.treatment.rank.weights import HEADS, SHARED, RankWeights, load_weights, to_toml
from contextbath.treatment.tokens import estimate
from contextbath.workbench.corpora.masking import masked_case
from contextbath.workbench.corpora.replay import replay
from contextbath.workbench.tune.rank_examples import Examples, Lesson, lesson_of

FEWEST_NEEDED = 20
_FEWEST_CASES = 3
# How hard each weight is held to where it started, and a head's own weight to the one that it shares.
_PENALTY, _OWN_PENALTY, _BIAS_PENALTY = 12.0, 30.0, 0.01
# Nothing gains from being older or further away. Without this limit, a fit follows the accidents of its cases.
FALLING = re.compile(r"distance|^age ")
_SMALLEST_WEIGHT = 0.03


class RankerFit(NamedTuple):
    path: Path
    cases: int
    needed: int
    weights: int

    def __str__(self) -> str:
        return (
            f"Wrote {self.weights:,} weights to {self.path}, from {self.needed:,} needed sentences, lines and "
            f"identifiers in {self.cases:,} cases."
        )


def lessons_of(case: Case, rules: Ruleset) -> list[Lesson]:
    case = masked_case(case) if rules.mask_secrets else case
    return [lesson for own in _labelled(case) if (lesson := lesson_of(own, rules)).examples]


def _labelled(case: Case) -> Iterator[Case]:
    """A bare transcript shows which lines and identifiers were used later, but not which words mattered."""
    for own in [case] if case.labels else islice(replay(case, estimate), 1):
        unsaid = own.labels.model_copy(update={"must_keep": ()}) if own.labels and own is not case else own.labels
        yield replace(own, labels=unsaid)


def fit_ranker(cases: Iterable[Case], rules: Ruleset, out: PathLike, is_fresh: bool = False) -> RankerFit:
    """Write weights for `selection.ranker`. Unless `is_fresh`, they start from the rule set's own."""
    start = None if is_fresh else load_weights(rules.selection.ranker)
    lessons = [lesson for case in cases for lesson in lessons_of(case, rules)]
    needed = sum(np.count_nonzero(examples.targets) for lesson in lessons for examples in lesson.examples)
    if needed < FEWEST_NEEDED:
        raise InputError(
            f"too little to learn from: the labels quote {needed} sentences, lines and identifiers, and "
            f"{FEWEST_NEEDED} is the least. Label more under `probes`, `mustKeep`, `neededLines` or `neededIdentifiers`"
        )
    weights = learn(lessons, start)
    return RankerFit(
        write_atomically(out, to_toml(weights)), len(lessons), int(needed), sum(map(len, weights.values()))
    )


def learn(lessons: Sequence[Lesson], start: RankWeights | None = None) -> RankWeights:
    """A probe needs only one of its quotes, so the sentences are fitted again for those that the first fit prefers."""
    start = start or {head: {} for head in HEADS}
    first = _fitted(lessons, start, [head for head in HEADS if head not in SHARED])
    credited = [
        lesson.with_credit_for([special.expit(_odds(examples, first)) for examples in lesson.examples])
        for lesson in lessons
    ]
    weights = start | first | _fitted(credited, start, ["sentence", "call"])
    return {
        head: {name: round(weight, 2) for name, weight in sorted(table.items()) if abs(weight) >= _SMALLEST_WEIGHT}
        for head, table in weights.items()
    }


def _fitted(lessons: Sequence[Lesson], start: RankWeights, families: list[str]) -> RankWeights:
    weights = {head: dict(start[head]) for head in HEADS if SHARED.get(head, head) in families}
    for family in families:
        taught = [e for lesson in lessons for e in lesson.examples if SHARED.get(e.head, e.head) == family]
        for (head, name), change in _changes(family, taught, start).items() if taught else ():
            weights[head][name] = weights[head].get(name, 0.0) + change
    return weights


def _odds(examples: Examples, weights: RankWeights) -> Real:
    tables = [weights[head] for head in (examples.head, SHARED.get(examples.head)) if head]
    return np.asarray(examples.features @ [sum(table.get(name, 0.0) for table in tables) for name in examples.names])


def _changes(family: str, taught: list[Examples], start: RankWeights) -> dict[tuple[str, str], float]:
    known = {
        name for name, count in Counter(name for e in taught for name in e.names).items() if count >= _FEWEST_CASES
    } | {"bias"}
    columns: dict[tuple[str, str], int] = {}
    blocks, offsets = [], []
    for examples in taught:
        heads = dict.fromkeys((family, examples.head))
        pairs = [
            (at, columns.setdefault((head, name), len(columns)))
            for head in heads
            for at, name in enumerate(examples.names)
            if name in known
        ]
        blocks.append((examples.features, np.array(pairs).T))
        offsets.append(_odds(examples, start))
    features = sparse.vstack(
        [
            own @ sparse.csr_matrix((np.ones(pairs.shape[1]), tuple(pairs)), (own.shape[1], len(columns)))
            for own, pairs in blocks
        ]
    ).tocsr()
    penalties = [
        _BIAS_PENALTY if name == "bias" else _PENALTY if head == family else _OWN_PENALTY for head, name in columns
    ]
    targets, sizes = (np.concatenate([getattr(e, name) for e in taught]) for name in ("targets", "weights"))
    found = _regress(
        features,
        np.concatenate(offsets),
        targets,
        sizes,
        np.array(penalties),
        [FALLING.search(name) is not None for _, name in columns],
    )
    return dict(zip(columns, found.tolist(), strict=True))


def _regress(features: Any, offsets: Real, targets: Real, sizes: Real, penalties: Real, is_falling: list[bool]) -> Real:
    """The loss is strictly convex, so every machine arrives at the same weights."""
    transposed = features.T.tocsr()
    scale = 1 / np.sqrt(transposed @ (sizes * (targets.clip(0.02, 0.2))) + penalties)  # evens out the curvature

    def loss(scaled: Real) -> tuple[float, Real]:
        weights = scaled * scale
        odds = features @ weights + offsets
        value = sizes @ (np.logaddexp(0, odds) - odds * targets) + penalties @ (weights * weights) / 2
        return value, (transposed @ (sizes * (special.expit(odds) - targets)) + penalties * weights) * scale

    limits = {"maxiter": 1000, "ftol": 1e-9, "gtol": 1e-3}
    return np.asarray(
        optimize.minimize(
            loss,
            np.zeros(len(scale)),
            jac=True,
            method="L-BFGS-B",
            bounds=[(None, 0 if falls else None) for falls in is_falling],
            options=limits,
        ).x
        * scale
    )
