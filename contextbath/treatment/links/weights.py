"""The learned scorer's weights, and the TOML file that holds them."""

import functools
import math
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from itertools import repeat
from operator import mul
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

from contextbath.errors import InputError
from contextbath.files import naming, read_text

FORMAT = 1
BUILT_IN = ("standard", "semantic")
HEADS = ("supersedes", "contradicts", "partial")
_REFIT = "make one with `contextbath fit`"
_HEADER = """\
# Weights of contextbath's link scorer, written by `contextbath fit`.
# Each number is what a feature adds to the log-odds of the relation that its table names.
"""


class LinkWeights(NamedTuple):
    supersedes: dict[str, float]
    contradicts: dict[str, float]
    partial: dict[str, float]
    """Scores whether a replaced note also says something that still holds."""
    dimensions: int = 0
    """The length of the embeddings that these were fitted with, or 0."""

    def to_toml(self) -> str:
        tables = {head: dict(sorted(getattr(self, head).items())) for head in HEADS}
        return _HEADER + tomli_w.dumps({"format": FORMAT, "dimensions": self.dimensions, **tables})


def total(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    return sum(map(mul, map(weights.get, features, repeat(0.0)), features.values()), 0.0)


def load_weights(place: str) -> LinkWeights:
    """`place` is a built-in name or a path."""
    if place in BUILT_IN:
        return _built_in(place)
    if not place:
        raise InputError(f"links.weights: the learned link rules need weights: {' or '.join(BUILT_IN)}, or a file")
    text = read_text(Path(place), max_megabytes=20)
    with naming(place):
        return _parse(text)


@functools.cache
def _built_in(name: str) -> LinkWeights:
    return _parse((files("contextbath.rulesets") / "weights" / f"{name}.toml").read_text(encoding="utf-8"))


@functools.lru_cache(maxsize=8)
def _parse(text: str) -> LinkWeights:
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"not a file of link weights ({error}); {_REFIT}") from None
    version, dimensions = table.get("format"), table.get("dimensions", 0)
    if type(version) is int and version > FORMAT:
        raise InputError(f"format: this release reads link weights of format {FORMAT}, not {version}; upgrade it")
    for key in ("format", *HEADS):
        if key not in table:
            raise InputError(f"not a file of link weights (it has no {key!r}); {_REFIT}")
    if version != FORMAT:
        raise InputError(f"format: expected {FORMAT}, got {version!r:.40}; {_REFIT}")
    if type(dimensions) is not int or dimensions < 0:
        raise InputError(f"dimensions: expected a whole number, got {dimensions!r:.40}")
    supersedes, contradicts, partial = (_numbers(head, table[head]) for head in HEADS)
    return LinkWeights(supersedes, contradicts, partial, dimensions)


def _numbers(head: str, table: Any) -> dict[str, float]:
    if not isinstance(table, dict):
        raise InputError(f"{head}: expected a table of weights")
    for name, weight in table.items():
        if type(weight) not in (int, float) or not abs(weight) < 1e6 or math.isnan(weight):
            raise InputError(f"{head}.{name:.60}: expected a number under a million, got {weight!r:.40}")
    return table
