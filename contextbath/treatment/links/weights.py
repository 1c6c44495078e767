"""The model's weights, and the TOML file that holds them."""

import functools
import math
import re
import tomllib
import warnings
from collections.abc import Mapping
from importlib.resources import files
from itertools import repeat
from operator import mul
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

from contextbath.errors import InputError, InputWarning
from contextbath.files import naming, read_text
from contextbath.treatment.links.features import is_known, template_of

FORMAT = 2
BUILT_IN = ("standard", "semantic")
HEADS = ("supersedes", "contradicts", "partial")
_REFIT = "make one with `contextbath fit`"
_HEADER = """\
# Weights of contextbath's link model, written by `contextbath fit`.
# Each number is what a feature adds to the log-odds of the relation that its table names.
"""
_ACT = "(guess|step|plan|report|rule|request|figure|fact|remark|question)"
_SPEAKERS = "((?:person|agent|notes|summary) then [a-z]+)"
# How format 1 spelt the features that are still in use. The first that matches renames one.
_RENAMED = {
    f"{_ACT} then {_ACT}(, match=.*)?": r"old act=\1, new act=\2\3",
    f"(old|new) {_ACT}(, (?:signal|overlap)=.*)?": r"\1 act=\2\3",
    f"{_SPEAKERS}(, values=.*)?": r"speakers=\1\2",
    "(alternatives|opposites|settings|subjects)(, .*)": r"rivals=\1\2",
    "old (obligation|negation)(, (?:signal|match)=.*)": r"old marks=\1\2",
    "(?!guess)([a-z_]+)(, match=.*)": r"cue=\1\2",
    "(old|new) has ([a-z]+)": r"\1 has=\2",
    "(old|new) (pinned|lead-in)": r"\1 form=\2",
    "(old|new) ([a-z_]+)": r"\1 cue=\2",
    "(changed|repeated|ratio) (.*)": r"\1=\2",
    "spare ([a-z]+)(, .*)": r"spare kind=\1\2",
    "overlap": "cosine",
}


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
        weights, unused = _parse(text)
    if unused:
        message = f"{place}: this release has no use for some of its weights, so refit it with `contextbath fit`"
        warnings.warn(f"{message}. They are: {'; '.join(unused)}", InputWarning, stacklevel=2)
    return weights


@functools.cache
def _built_in(name: str) -> LinkWeights:
    return _parse((files("contextbath.rulesets") / "weights" / f"{name}.toml").read_text(encoding="utf-8"))[0]


@functools.lru_cache(maxsize=8)
def _parse(text: str) -> tuple[LinkWeights, list[str]]:
    """The weights, and the sorts of feature in the file that the model does not have."""
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"not a file of link weights ({error}); {_REFIT}") from None
    version, dimensions = table.get("format"), table.get("dimensions", 0)
    if type(version) is int and version > FORMAT:
        raise InputError(f"format: this release reads link weights up to format {FORMAT}, not {version}; upgrade it")
    for key in ("format", *HEADS):
        if key not in table:
            raise InputError(f"not a file of link weights (it has no {key!r}); {_REFIT}")
    if version not in (1, FORMAT):
        raise InputError(f"format: expected {FORMAT}, got {version!r:.40}; {_REFIT}")
    if type(dimensions) is not int or dimensions < 0:
        raise InputError(f"dimensions: expected a whole number, got {dimensions!r:.40}")
    heads, unused = [], set()
    for head in HEADS:
        given = _numbers(head, table[head])
        names = {name: _renamed(name) if version == 1 else name for name in given}
        unused |= {re.sub("=[^,]*", "=*", name) for name in given if not is_known(names[name])}
        weights = {names[name]: weight for name, weight in given.items() if is_known(names[name])}
        if version == 1:  # what was a hand rule then, or did not exist, keeps its built-in weight
            covered = set(map(template_of, weights))
            built_in = getattr(_built_in("semantic" if dimensions else "standard"), head)
            weights |= {name: weight for name, weight in built_in.items() if template_of(name) not in covered}
        heads.append(weights)
    return LinkWeights(heads[0], heads[1], heads[2], dimensions), sorted(unused)


def _renamed(name: str) -> str:
    return next((found.expand(new) for old, new in _RENAMED.items() if (found := re.fullmatch(old, name))), name)


def _numbers(head: str, table: Any) -> dict[str, float]:
    if not isinstance(table, dict):
        raise InputError(f"{head}: expected a table of weights")
    for name, weight in table.items():
        if type(weight) not in (int, float) or not abs(weight) < 1e6 or math.isnan(weight):
            raise InputError(f"{head}.{name:.60}: expected a number under a million, got {weight!r:.40}")
    return table
