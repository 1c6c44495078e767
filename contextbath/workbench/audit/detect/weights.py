"""The detector's weights, and the TOML file that holds them."""

import functools
from collections.abc import Iterable
from importlib.resources import files

import tomli_w

from contextbath.errors import InputError
from contextbath.files import PathLike, display, naming, read_text
from contextbath.values import parse_toml
from contextbath.workbench.audit.detect.signs import Features
from contextbath.workbench.audit.detect.turns import Dialogue

FORMAT = 1
Weights = dict[str, dict[str, float]]
# Each model has a table for all turns. A turn also gets those of its speaker and, if no tool is called, of chats.
MODELS = ("correction", "new", "old")
_SETTINGS = ("any", "person", "agent", "chat")
TABLES = tuple(f"{model}-{setting}" for model in MODELS for setting in _SETTINGS)
_REFIT = "make one with `contextbath fit-detector`"
_HEADER = """\
# Weights of contextbath's detector of corrections, written by `contextbath fit-detector`.
# Each number is what a feature adds to the log-odds that a message is a correction (correction-*), that a sentence
# states it (new-*), or that an earlier statement is what it corrects (old-*). The tables that apply are added up.
"""


def settings_of(dialogue: Dialogue, at: int) -> tuple[str, ...]:
    return ("any", dialogue.turns[at].speaker, *(() if dialogue.has_calls else ("chat",)))


class Scorer:
    """One model's weights, added up over the settings of a turn."""

    def __init__(self, weights: Weights, model: str, settings: Iterable[str]) -> None:
        self.weights: dict[str, float] = {}
        for setting in settings:
            for name, weight in weights[f"{model}-{setting}"].items():
                self.weights[name] = self.weights.get(name, 0.0) + weight

    def odds(self, features: Features) -> float:
        """Rounded, since the order of a sum of floats must not decide a rank."""
        weight = self.weights.get
        return round(sum([weight(name, 0.0) * value for name, value in features.items()]), 6)


def to_toml(weights: Weights) -> str:
    return _HEADER + tomli_w.dumps({"format": FORMAT, "kind": "detector", **weights})


def load_weights(path: PathLike | None = None) -> Weights:
    """With no path, the built-in ones."""
    if path is None:
        return _built_in()
    text = read_text(path, max_megabytes=20)
    with naming(display(path)):
        return _parse(text)


@functools.cache
def _built_in() -> Weights:
    return _parse((files("contextbath.rulesets") / "weights" / "detector.toml").read_text(encoding="utf-8"))


def _parse(text: str) -> Weights:
    stored = parse_toml(text)
    if stored.pop("kind", None) != "detector":
        raise InputError(f"not a file of detector weights; {_REFIT}")
    if str(version := stored.pop("format", None)) != str(FORMAT):
        raise InputError(f"format: this release reads detector weights of format {FORMAT}, not {version!r:.40}")
    for table in dict.fromkeys([*TABLES, *stored]):
        if table not in TABLES or not isinstance(stored.get(table), dict):
            raise InputError(f"{table:.60}: expected the tables {', '.join(TABLES)}; {_REFIT}")
        for name, weight in stored[table].items():
            if type(weight) not in (int, float) or not abs(weight) < 1000:
                raise InputError(f"{table}.{name:.60}: expected a number under 1000, got {weight!r:.40}")
    return stored
