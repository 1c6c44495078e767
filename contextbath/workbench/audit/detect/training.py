"""Fit the detector to labelled cases. Each of its models is a softmax over the rows of an example."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse

from contextbath.cases import Case
from contextbath.errors import InputError
from contextbath.files import PathLike, write_atomically
from contextbath.workbench.audit.detect.examples import Example, Lesson, lesson_of
from contextbath.workbench.audit.detect.signs import WORD
from contextbath.workbench.audit.detect.weights import MODELS, TABLES, Weights, load_weights, to_toml
from contextbath.workbench.corpora.masking import masked_case

FEWEST_CORRECTIONS = 10
# A word that fewer projects use says more about a project than about corrections.
FEWEST_PROJECTS = 3
# How hard a weight is held to where it started.
_PENALTIES = {"correction": 7.0, "new": 6.0, "old": 4.0}
# Chats are left freer to differ, so that what is peculiar to them stays out of the table that sessions use.
_SETTING_FACTORS = {"any": 1.0, "person": 2.0, "agent": 2.0, "chat": 0.5}
_WORD_FACTOR, _BIAS_PENALTY = 2.0, 0.1
_SMALLEST_WEIGHT, _SMALLEST_WORD_WEIGHT = 0.04, 0.07
Real = NDArray[np.float64]


class DetectorFit(NamedTuple):
    path: Path
    cases: int
    corrections: int
    weights: int

    def __str__(self) -> str:
        return f"Fitted {self.weights:,} weights to {self.corrections:,} corrections in {self.cases:,} cases."


def fit_detector(cases: Iterable[Case], out: PathLike, is_fresh: bool = False) -> DetectorFit:
    """Write weights for `find_corrections`. Unless `is_fresh`, they start from the built-in ones."""
    lessons = [lesson for case in cases if (lesson := lesson_of(masked_case(case)))]
    corrections = sum(lesson.corrections for lesson in lessons)
    if corrections < FEWEST_CORRECTIONS:
        raise InputError(
            f"too little to learn from: the labels quote {corrections} messages as corrections, and "
            f"{FEWEST_CORRECTIONS} is the least. Label more under `corrections`, in cases that have `messages`"
        )
    weights = learn(lessons, None if is_fresh else load_weights())
    path = write_atomically(out, to_toml(weights))
    return DetectorFit(path, len(lessons), corrections, sum(map(len, weights.values())))


def learn(lessons: Sequence[Lesson], start: Weights | None = None) -> Weights:
    start = start or {table: {} for table in TABLES}
    weights = {table: dict(start[table]) for table in TABLES}
    words = _common_words(lessons)
    for model in MODELS:
        if examples := [example for lesson in lessons for example in lesson.examples if example.model == model]:
            for (table, name), weight in _fitted(model, examples, words, start).items():
                weights[table][name] = weight
    return {
        table: {name: round(weight, 2) for name, weight in sorted(own.items()) if _matters(name, weight)}
        for table, own in weights.items()
    }


def _matters(name: str, weight: float) -> bool:
    return abs(weight) >= (_SMALLEST_WORD_WEIGHT if name.startswith(WORD) else _SMALLEST_WEIGHT)


def _common_words(lessons: Sequence[Lesson]) -> set[str]:
    projects = defaultdict(set)
    for lesson in lessons:
        for example in lesson.examples:
            for name in example.rows[0]:
                if name.startswith(WORD):
                    projects[name].add(lesson.project)
    return {name for name, users in projects.items() if len(users - {""}) >= FEWEST_PROJECTS}


def _fitted(model: str, examples: list[Example], words: set[str], start: Weights) -> dict[tuple[str, str], float]:
    known = words | {name for table in start.values() for name in table}
    rows = [row for example in examples for row in example.rows]
    names = sorted({name for row in rows for name in row if name in known or not name.startswith(WORD)})
    shared = _matrix(rows, names)
    counts = np.array([len(example.rows) for example in examples])
    settings = sorted({setting for example in examples for setting in example.settings})
    applies = [np.repeat([setting in example.settings for example in examples], counts) for setting in settings]
    features = sparse.hstack([sparse.diags(mask.astype(float)) @ shared for mask in applies]).tocsr()
    columns = [(f"{model}-{setting}", name) for setting in settings for name in names]
    found = _regress(
        features,
        counts,
        np.array([is_right for example in examples for is_right in example.right]),
        np.array([example.size for example in examples]),
        np.array([start[table].get(name, 0.0) for table, name in columns]),
        np.array([_penalty(model, table, name) for table, name in columns]),
    )
    return dict(zip(columns, found.tolist(), strict=True))


def _matrix(rows: list[dict[str, float]], names: list[str]) -> sparse.csr_matrix:
    column = {name: at for at, name in enumerate(names)}
    cells = [(at, column[name], value) for at, row in enumerate(rows) for name, value in row.items() if name in column]
    at_rows, at_columns, values = zip(*cells, strict=True)
    return sparse.csr_matrix((np.array(values, float), (at_rows, at_columns)), (len(rows), len(names)))


def _penalty(model: str, table: str, name: str) -> float:
    if name == "bias":
        return _BIAS_PENALTY
    return (
        _PENALTIES[model] * _SETTING_FACTORS[table.partition("-")[2]] * (_WORD_FACTOR if name.startswith(WORD) else 1)
    )


def _regress(
    features: sparse.csr_matrix,
    counts: NDArray[np.int_],
    right: NDArray[np.bool_],
    sizes: Real,
    start: Real,
    penalties: Real,
) -> Real:
    """Make the right rows of each example, taken together, as likely as can be."""
    firsts = np.cumsum(counts) - counts
    transposed = features.T.tocsr()
    scale = 1 / np.sqrt(
        transposed.power(2) @ np.repeat(sizes / counts, counts) / 5 + penalties
    )  # evens out the curvature

    def loss(scaled: Real) -> tuple[float, Real]:
        weights = start + scaled * scale
        odds = features @ weights
        mass = np.exp((odds - np.repeat(np.maximum.reduceat(odds, firsts), counts)).clip(-200))
        of_all, of_right = np.add.reduceat(mass, firsts), np.add.reduceat(mass * right, firsts)
        errors = mass * (np.repeat(sizes / of_all, counts) - right * np.repeat(sizes / of_right, counts))
        moved = weights - start
        value = sizes @ np.log(of_all / of_right) + penalties @ (moved * moved) / 2
        return value, (transposed @ errors + penalties * moved) * scale

    limits = {"maxiter": 1000, "ftol": 1e-9, "gtol": 1e-3}
    found = optimize.minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=limits)
    return np.asarray(start + found.x * scale)
