"""Features of many rows at once. Scoring and fitting read the same table."""

import functools
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Whole = NDArray[np.intp]
Real = NDArray[np.float64]


class Factor(NamedTuple):
    """Each row has the features of one option."""

    options: Sequence[Sequence[str]]
    codes: NDArray[Any]
    name: str = ""
    """Of a factor whose options are always the same."""


class Table:
    def __init__(self, rows: Whole) -> None:
        self.rows = rows
        self.factors: list[Factor] = []

    def add(self, options: Sequence[Sequence[str]], codes: Whole | None = None) -> None:
        """Without `codes`, there is an option for each row."""
        self.factors.append(Factor(options, np.arange(len(options)) if codes is None else codes))

    def add_steps(self, name: str, values: ArrayLike, *edges: float) -> None:
        """A number, as a feature for each edge that it reaches."""
        options, bounds = _steps(name, edges)
        self.factors.append(Factor(options, bounds.searchsorted(values, side="right"), name))

    def score(self, weights: "Head") -> Real:
        """The log-odds of each row."""
        total = np.full(len(self.rows), weights.get("bias", 0.0))
        for options, codes, name in self.factors:
            if (sums := weights.sums.get((name, len(options)))) is None:
                sums = np.array([sum(map(weights.get, option, repeat(0.0))) if option else 0.0 for option in options])
                weights.sums |= {(name, len(options)): sums} if name else {}
            total += sums.take(codes)
        return total


class Head(dict[str, float]):
    """The weights of one head, which remember their sums for the steps of each number."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        super().__init__(weights)
        self.sums: dict[tuple[str, int], Real] = {}


@functools.cache
def _steps(name: str, edges: tuple[float, ...]) -> tuple[list[list[str]], Real]:
    return [[f"{name} >= {edge:g}" for edge in edges[:reached]] for reached in range(len(edges) + 1)], np.array(edges)


def distances(marked: NDArray[np.bool_], groups: Whole) -> tuple[Whole, Whole]:
    """How far back and how far ahead the nearest marked row of the same group is. With none, it is very far."""
    places, size = np.arange(len(marked)), len(marked)
    back = np.maximum.accumulate(np.where(marked, places, 0))
    ahead = np.minimum.accumulate(np.where(marked, places, size - 1)[::-1])[::-1]
    found = (np.where(marked[near] & (groups[near] == groups), abs(near - places), 10**9) for near in (back, ahead))
    return next(found), next(found)
