"""Features of many rows at once. Scoring and fitting read the same table."""

import functools
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Whole = NDArray[np.intp]
Real = NDArray[np.float64]
WORD = "word "


class Factor(NamedTuple):
    """Each row has the features of one option."""

    options: Sequence[Sequence[str]]
    codes: NDArray[Any]


class Table:
    def __init__(self, rows: Whole) -> None:
        self.rows = rows
        self.factors: list[Factor] = []

    def add(self, options: Sequence[Sequence[str]], codes: Whole | None = None) -> None:
        """Without `codes`, there is an option for each row."""
        self.factors.append(Factor(options, np.arange(len(options)) if codes is None else codes))

    def add_steps(self, name: str, values: ArrayLike, *edges: float) -> None:
        """A number, as a feature for each edge that it reaches."""
        codes = np.searchsorted(edges, values, side="right").astype(np.int8)
        self.factors.append(Factor(_steps(name, edges), codes))

    def score(self, weights: Mapping[str, float]) -> Real:
        """The log-odds of each row."""
        total = np.full(len(self.rows), weights.get("bias", 0.0))
        for options, codes in self.factors:
            total += np.array([sum(map(weights.get, option, repeat(0.0))) for option in options])[codes]
        return total


@functools.cache
def _steps(name: str, edges: tuple[float, ...]) -> list[list[str]]:
    return [[f"{name} >= {edge:g}" for edge in edges[:reached]] for reached in range(len(edges) + 1)]


def distances(marked: NDArray[np.bool_], groups: Whole) -> tuple[Whole, Whole]:
    """How far back and how far ahead the nearest marked row of the same group is. With none, it is very far."""
    places, size = np.arange(len(marked)), len(marked)
    back = np.maximum.accumulate(np.where(marked, places, 0))
    ahead = np.minimum.accumulate(np.where(marked, places, size - 1)[::-1])[::-1]
    found = (np.where(marked[near] & (groups[near] == groups), abs(near - places), 10**9) for near in (back, ahead))
    return next(found), next(found)
