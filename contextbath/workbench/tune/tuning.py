"""Search weights, thresholds and the budget for the most reduction at a required recall."""

import hashlib
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import Any

import optuna
import pandas as pd

from contextbath.cases import Case
from contextbath.errors import InputError
from contextbath.files import MAX_MEGABYTES, PathLike
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment import tokens
from contextbath.workbench.corpora.corpus import Corpora, named_cases
from contextbath.workbench.corpora.replay import CUTS, replay
from contextbath.workbench.measure import metrics
from contextbath.workbench.measure.run import evaluate
from contextbath.workbench.running.progress import progress_bar

_HELD_OUT, _FEWEST_TRANSCRIPTS = 0.3, 4
_SMALLEST_SHARE, _SMALLEST_BUDGET, _BISECTIONS = 0.02, 100, 7
_WEIGHT_RANGE, _SHARE_RANGE, _THRESHOLD_RANGE = 2.5, 1.6, 0.15
_THRESHOLDS = ("sure", "likely", "contradiction")
# Thresholds can buy reduction with wrong links, so these may not fall.
_GUARDED = (
    "retired_precision",
    "correction_precision",
    "correction_recall",
    "contradiction_precision",
    "contradiction_recall",
)

Figures = dict[str, float]


@dataclass(frozen=True, repr=False)
class Tuning:
    """`table` has the tuned rules beside the untuned ones, with only their budget set to meet the same recall."""

    rules: Ruleset
    table: pd.DataFrame
    trials: pd.DataFrame
    metric: str
    required: float
    tokenizer: str

    @property
    def is_met(self) -> bool:
        """Was the required recall reached on the transcripts that were tuned on?"""
        return bool(self.table[self.metric]["tuning", "tuned"] >= self.required)

    def save(self, path: PathLike) -> Path:
        """Write the tuned rule set, which `treat` loads."""
        return self.rules.save(path)

    def __repr__(self) -> str:
        return f"{metrics.as_percent(self.table).to_string(na_rep='-')}\n{self._caption()}"

    def _repr_html_(self) -> str:
        return f"{metrics.as_percent(self.table).to_html(na_rep='–')}<p>{escape(self._caption())}</p>"

    def _caption(self) -> str:
        held = self.table[self.metric]["held out", "tuned"] >= self.required
        outcome = "met on both splits" if held else "met on the tuning split only"
        outcome = outcome if self.is_met else "not met at any budget"
        return (
            f"The required {self.metric} of {self.required:.0%} is {outcome}. "
            f"Figures are percentages, with a 95% interval. Tokens counted with {self.tokenizer}."
        )


def tune(
    corpora: Corpora,
    rules: PathLike | Ruleset = "standard",
    *,
    recall: float = 0.9,
    metric: str = "recall",
    trials: int = 40,
    seed: int = 0,
    tokenizer: str | None = None,
    cuts: Iterable[float] = CUTS,
    progress: bool | None = None,
    max_megabytes: float = MAX_MEGABYTES,
    **options: Any,
) -> Tuning:
    """Tune on 70% of the transcripts and report on the rest. The cases' own budgets are set aside.

    `options` are the `workers`, `scheduler` and `cache` of `evaluate`.
    """
    metric, base = metrics.metric_name(metric), Ruleset.load(rules)
    if metric == "reduction" or not 0 < recall <= 1 or trials < 1 or not 0 <= seed < 2**32:
        raise InputError("tune needs a metric of recall, a recall above 0 and at most 1, a trial, and a seed from 0")
    tokenizer = tokenizer or tokens.default_tokenizer()
    splits = _split(_labelled(corpora, tokens.counter(tokenizer), tuple(cuts), max_megabytes), seed)
    options |= {"tokenizer": tokenizer, "details": False, "progress": False}

    def measure(candidate: Ruleset) -> Figures:
        bar.update()
        cases = evaluate(splits["tuning"], candidate, **options).cases
        if cases["failed"].any():
            raise InputError(f"the rules failed on a case: {cases['error'][cases['failed']].iloc[0]}")
        return {name: metrics.value(cases, name) for name in ("reduction", metric, *_GUARDED)}

    with progress_bar("trials", progress, trials + _BISECTIONS + 2) as bar:
        untuned = _budgeted(base, _smallest_share(base, measure, metric, recall))
        study = _search(untuned, measure, metric, recall, trials, seed)
    tuned = _candidate(untuned, study.best_params).extend(name=f"{base.name}-tuned")
    rows = {}
    for split, cases in splits.items():
        scores = evaluate(cases, {"untuned": untuned, "tuned": tuned}, **options).cases
        for name in ("untuned", "tuned"):
            own = scores[scores["variant"] == name]
            figures = {figure: metrics.value(own, figure) for figure in ("reduction", metric)}
            spread = dict(zip(("low", "high"), metrics.interval(own, metric), strict=True))
            rows[split, name] = {"transcripts": own["transcript"].nunique(), **figures, **spread}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["split", "rules"])
    tried = pd.DataFrame([trial.user_attrs | trial.params for trial in study.trials]).dropna(axis="columns", how="all")
    return Tuning(tuned, table, tried, metric, recall, tokenizer)


def _labelled(corpora: Corpora, count: tokens.Counter, cuts: tuple[float, ...], max_megabytes: float) -> list[Case]:
    cases = (case for _, case in named_cases(corpora, max_megabytes))
    labelled = (own for case in cases for own in (replay(case, count, cuts) if case.labels is None else [case]))
    return [replace(case, budget=None) for case in labelled]


def _split(cases: list[Case], seed: int) -> dict[str, list[Case]]:
    """By transcript, so that two cuts of one run are never on different sides."""
    names = [str(case.extra.get("transcript", case.id)) for case in cases]
    order = sorted(set(names), key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())
    if len(order) < _FEWEST_TRANSCRIPTS:
        raise InputError(f"tuning needs at least {_FEWEST_TRANSCRIPTS} transcripts, to hold some out; got {len(order)}")
    held = set(order[: math.ceil(len(order) * _HELD_OUT)])
    sides = {"tuning": False, "held out": True}
    return {
        split: [c for c, name in zip(cases, names, strict=True) if (name in held) == side]
        for split, side in sides.items()
    }


def _budgeted(rules: Ruleset, share: float) -> Ruleset:
    return rules.extend(budget={"share": round(share, 4), "tokens": _SMALLEST_BUDGET})


def _smallest_share(base: Ruleset, measure: Callable[[Ruleset], Figures], metric: str, recall: float) -> float:
    low, high = _SMALLEST_SHARE, 1.0
    if math.isnan(measure(_budgeted(base, high))[metric]):
        raise InputError(f"these cases have no labels for {metric}")
    for _ in range(_BISECTIONS):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if measure(_budgeted(base, middle))[metric] >= recall else (middle, high)
    return high


def _search(
    start: Ruleset, measure: Callable[[Ruleset], Figures], metric: str, recall: float, trials: int, seed: int
) -> optuna.Study:
    """The first trial is the untuned rule set, so the result is never worse than it on the tuning split."""
    reference = measure(start)
    weights = {name: weight for name, weight in start.weights.model_dump().items() if weight}
    has_link_labels = bool(start.links.weights) and not math.isnan(reference["retired_precision"])
    thresholds = {name: getattr(start.links, name) for name in _THRESHOLDS if has_link_labels}
    share = start.budget.share

    def objective(trial: optuna.Trial) -> float:
        trial.suggest_float("share", share / _SHARE_RANGE, min(1.0, share * 1.1), log=True)
        for name, weight in weights.items():
            trial.suggest_float(name, weight / _WEIGHT_RANGE, weight * _WEIGHT_RANGE, log=True)
        for name, level in thresholds.items():
            trial.suggest_float(name, max(0.0, level - _THRESHOLD_RANGE), min(1.0, level + _THRESHOLD_RANGE))
        figures = measure(_candidate(start, trial.params))
        for name, figure in figures.items():
            trial.set_user_attr(name, figure)
        falls = (reference[name] - figures[name] for name in _GUARDED if thresholds and figures[name] < reference[name])
        shortfall = max(0.0, recall - figures[metric]) + sum(falls)
        return figures["reduction"] if not shortfall else -1000 - 10 * shortfall + figures["reduction"] * 1e-3

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        study = optuna.create_study(
            direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=8)
        )
        study.enqueue_trial({"share": share} | weights | thresholds)
        study.optimize(objective, n_trials=trials)
    finally:
        optuna.logging.set_verbosity(verbosity)
    return study


def _candidate(start: Ruleset, params: dict[str, float]) -> Ruleset:
    """Rounded as they will be written, so that the file is what was measured."""
    values = {name: float(f"{value:.3g}") for name, value in params.items() if name != "share"}
    links = {name: values.pop(name) for name in _THRESHOLDS if name in values}
    if links:
        links["likely"] = min(links["likely"], links["sure"])
    return _budgeted(start, params["share"]).extend(weights=values, links=links)
