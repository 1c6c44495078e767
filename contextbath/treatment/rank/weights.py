"""The ranker's weights, the TOML file that holds them, and how a rule set's `[weights]` scale them."""

import functools
import math
from importlib.resources import files
from pathlib import Path

import tomli_w

from contextbath.errors import InputError
from contextbath.files import naming, read_text
from contextbath.rulesets.kinds import Weights
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.rank.table import Head
from contextbath.values import parse_toml

FORMAT = 1
RankWeights = dict[str, dict[str, float]]
# The weights of these are added to those of the table that they share.
SHARED = {"person": "sentence", "agent": "sentence", "chat": "sentence", "run_log": "log", "lone_log": "log"}
HEADS = ("sentence", "person", "agent", "chat", "call", "log", "run_log", "lone_log", "text", "reuse", "name")
# A key of `[weights]` scales the features whose names open thus.
_GROUPS = {
    "specific": "specific",
    "recency": "age ",
    "own_use": "own use",
    "focus": "focus",
    "recurrence": "recurrence",
    "failure": "failure",
}
_REFIT = "make one with `contextbath fit-ranker`"
_HEADER = """\
# Weights of contextbath's ranker, written by `contextbath fit-ranker`.
# Each number is what a feature adds to the log-odds that a successor needs what its table names.
"""


def to_toml(weights: RankWeights) -> str:
    return _HEADER + tomli_w.dumps({"format": FORMAT, "kind": "ranker", **weights})


@functools.lru_cache(maxsize=32)
def multipliers(weights: Weights) -> dict[str, float]:
    """Each key's value over `standard`'s. The two that are 0 there are given as they are."""
    released = Ruleset.load("standard").weights.model_dump()
    return {key: value / (released[key] or 1) for key, value in weights.model_dump().items()}


def load_weights(place: str) -> RankWeights:
    """`place` is a built-in name or a path."""
    if place in ("", "standard", "semantic"):
        return _built_in()
    text = read_text(Path(place), max_megabytes=20)
    with naming(place):
        return _parse(text)


def scaled_weights(rules: Ruleset) -> dict[str, Head]:
    """With no ranker named, only the groups of features that the rule set asks for are left."""
    place = rules.selection.ranker
    return _scaled(Path(place).stat().st_mtime_ns if Path(place).is_file() else 0, place, rules.weights)


@functools.lru_cache(maxsize=32)
def _scaled(_written: int, place: str, weights: Weights) -> dict[str, Head]:
    scales, fitted = multipliers(weights), load_weights(place)

    def scale(feature: str) -> float:
        return next(
            (scales[key] for key, opening in _GROUPS.items() if feature.startswith(opening)), float(bool(place))
        )

    def whole(head: str) -> dict[str, float]:
        own, shared = fitted[head], fitted.get(SHARED.get(head, ""), {})
        return {name: (own.get(name, 0.0) + shared.get(name, 0.0)) * scale(name) for name in shared | own}

    return {head: Head(whole(head)) for head in HEADS}


@functools.cache
def _built_in() -> RankWeights:
    return _parse((files("contextbath.rulesets") / "weights" / "ranker.toml").read_text(encoding="utf-8"))


def _parse(text: str) -> RankWeights:
    table = parse_toml(text)
    if table.get("kind") != "ranker":
        raise InputError(f"not a file of ranker weights; {_REFIT}")
    if str(table.get("format")) != str(FORMAT):
        raise InputError(
            f"format: this release reads ranker weights of format {FORMAT}, not {table.get('format')!r:.40}"
        )
    for head in HEADS:
        if not isinstance(table.get(head), dict):
            raise InputError(f"{head}: expected a table of weights; {_REFIT}")
        for name, weight in table[head].items():
            if type(weight) not in (int, float) or not abs(weight) < 1e6 or math.isnan(weight):
                raise InputError(f"{head}.{name:.60}: expected a number under a million, got {weight!r:.40}")
    return {head: table[head] for head in HEADS}
