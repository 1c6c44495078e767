"""The two searches of `tune`: for the smallest budget, and for the settings that make the most of it."""

import math
import random
from collections.abc import Callable

import optuna

from contextbath.rulesets.ruleset import Ruleset
from contextbath.rulesets.schema import Selection

BISECTIONS = 7
# Thresholds can buy recall with wrong links, so these may not fall.
GUARDED = (
    *("retired_precision", "correction_precision", "correction_recall"),
    *("contradiction_precision", "contradiction_recall"),
)
_SMALLEST_SHARE = 0.005
_FACTOR, _THRESHOLD_STEP = 2.5, 0.15
_THRESHOLDS = ("sure", "likely", "contradiction")
# A few dozen trials cannot place all the settings at once, so each moves only some of the best so far.
_MOVED_AT_ONCE = 6

Figures = dict[str, float]
Measure = Callable[[Ruleset], Figures]
Range = tuple[float, float, float]
"""The lowest, the present and the highest value."""


def with_share(rules: Ruleset, share: float) -> Ruleset:
    """The least budget is never lowered: it protects short contexts, which the corpus may not have."""
    least = rules.budget.tokens or (0 if rules.budget.share else Ruleset.load("standard").budget.tokens)
    return rules.extend(budget={"share": round(share, 4), "tokens": least})


def smallest_budget(rules: Ruleset, is_enough: Callable[[Ruleset], bool], most: float = 1.0) -> Ruleset:
    low, high = _SMALLEST_SHARE, most
    for _ in range(BISECTIONS):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if is_enough(with_share(rules, middle)) else (middle, high)
    return with_share(rules, high)


def best_settings(
    start: Ruleset, measure: Measure, metric: str, trials: int, seed: int, slack: float = 0
) -> tuple[Ruleset, list[Figures]]:
    """Raise `metric` at the budget of `start`, which is the first trial. Also returns each trial's row.

    `slack` is how much reduction may be given up for it.
    """
    reference = measure(start)
    ranges = _ranges(start, has_link_labels=not math.isnan(reference["retired_precision"]))
    rows: list[Figures] = []

    def objective(trial: optuna.Trial) -> float:
        for name, (low, present, high) in ranges.items():
            if isinstance(present, int):
                trial.suggest_int(name, int(low), math.ceil(high))
            else:
                trial.suggest_float(name, low, high, log=low > 0)
        figures = measure(_candidate(start, trial.params))
        rows.append(figures | {"share": start.budget.share} | _columns(trial.params))
        has_fallen = any(figures[name] < reference[name] for name in GUARDED)
        return -1 if has_fallen or figures["reduction"] < reference["reduction"] - slack else figures[metric]

    verbosity, pick = optuna.logging.get_verbosity(), random.Random(seed)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
        held = {name: present for name, (_, present, _) in ranges.items()}
        for _ in range(trials):
            study.enqueue_trial(held)
            study.optimize(objective, n_trials=1)
            moved = pick.sample(list(ranges), min(len(ranges), _MOVED_AT_ONCE))
            held = {name: value for name, value in study.best_params.items() if name not in moved}
    finally:
        optuna.logging.set_verbosity(verbosity)
    return _candidate(start, study.best_params), rows


def _ranges(rules: Ruleset, has_link_labels: bool) -> dict[str, Range]:
    """By `table.key`."""
    ranges: dict[str, Range] = {}
    for name, weight in rules.weights.model_dump().items():
        ranges |= {f"weights.{name}": (weight / _FACTOR, float(weight), weight * _FACTOR)} if weight else {}
    for name, limits in Selection.model_json_schema()["properties"].items():
        if limits["type"] != "string" and (value := getattr(rules.selection, name)):
            is_whole = limits["type"] == "integer"
            low, high = value / _FACTOR, min(value * _FACTOR, limits.get("maximum", math.inf))
            ranges[f"selection.{name}"] = (max(1, low), value, high) if is_whole else (low, float(value), high)
    for name in _THRESHOLDS if has_link_labels and rules.links.weights else ():
        level = float(getattr(rules.links, name))
        ranges[f"links.{name}"] = (max(0.0, level - _THRESHOLD_STEP), level, min(1.0, level + _THRESHOLD_STEP))
    return ranges


def _columns(params: Figures) -> Figures:
    """A weight or a threshold goes by its key alone."""
    return {name.removeprefix("weights.").removeprefix("links."): value for name, value in params.items()}


def _candidate(start: Ruleset, params: Figures) -> Ruleset:
    """Rounded as they will be written, so that the file is what was measured."""
    tables: dict[str, Figures] = {"weights": {}, "selection": {}, "links": {}}
    for name, value in params.items():
        table, key = name.split(".")
        is_as_given = isinstance(value, int) or value == getattr(getattr(start, table), key)
        tables[table][key] = value if is_as_given else float(f"{value:.3g}")
    if links := tables["links"]:
        links["likely"] = min(links["likely"], links["sure"])
    return start.extend(**tables)
