"""Search the budget and the settings for the most reduction at a required figure, and check it on held-out cases."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from html import escape
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from contextbath.cases import Case
from contextbath.errors import InputError
from contextbath.files import MAX_MEGABYTES, PathLike
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment import tokens
from contextbath.workbench.corpora.corpus import Corpora, named_cases
from contextbath.workbench.corpora.masking import masked_case
from contextbath.workbench.corpora.replay import CUTS, replay
from contextbath.workbench.measure import metrics
from contextbath.workbench.measure.run import evaluate
from contextbath.workbench.running.progress import progress_bar
from contextbath.workbench.tune import search

_HELD_OUT, _FEWEST_TRANSCRIPTS = 0.3, 4
# Any two rule sets fill a budget a little differently, which a smaller budget then makes up for.
_SLACK = 0.005


@dataclass(frozen=True, repr=False)
class Tuning:
    """`table` has the tuned rules beside the untuned ones, with only their budget set to meet the same recall."""

    rules: Ruleset
    table: pd.DataFrame
    trials: pd.DataFrame
    metric: str
    required: float
    tokenizer: str
    overall: dict[str, float]
    """The tuned rules' reduction and `metric` on all the transcripts, as `evaluate` and `compare` give them."""
    fixed_budgets: int
    """How many cases have a budget of their own, which no rule set changes."""

    @property
    def is_met(self) -> bool:
        """Was the required recall reached on the transcripts that were tuned on?"""
        return bool(self.table[self.metric]["tuning", "tuned"] >= self.required)

    @property
    def holds(self) -> bool:
        """Was it reached on the held-out transcripts too?"""
        return self.is_met and bool(self.table[self.metric]["held out", "tuned"] >= self.required)

    def save(self, path: PathLike) -> Path:
        """Write the tuned rule set, which `treat` loads."""
        return self.rules.save(path)

    def __repr__(self) -> str:
        return f"{metrics.as_percent(self.table).to_string(na_rep='-')}\n{self._caption()}"

    def _repr_html_(self) -> str:
        return f"{metrics.as_percent(self.table).to_html(na_rep='–')}<p>{escape(self._caption())}</p>"

    def _caption(self) -> str:
        outcome = "met on both splits" if self.holds else "missed on the held-out transcripts"
        fixed = (
            f"{self.fixed_budgets} case(s) keep the budget that their file gives; "
            "--no-case-budgets (case_budgets=False) sets those aside. "
        )
        return (
            f"The required {self.metric} of {self.required:.0%} is {outcome if self.is_met else 'not met'}. "
            f"On all the transcripts, the tuned rules have {self.metric} {self.overall[self.metric]:.1%} and "
            f"reduction {self.overall['reduction']:.1%}. {fixed * bool(self.fixed_budgets)}"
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
    """Tune on 70% of the transcripts and report on the rest. `recall` is the share of `metric` to hold.

    `options` are the `workers`, `scheduler`, `cache`, `columns` and `case_budgets` of `evaluate`.
    """
    metric, base = metrics.metric_name(metric), Ruleset.load(rules)
    if metric == "reduction" or not 0 < recall <= 1 or trials < 1 or not 0 <= seed < 2**32:
        raise InputError("tune needs a metric of recall, a recall above 0 and at most 1, a trial, and a seed from 0")
    tokenizer = tokenizer or tokens.default_tokenizer()
    cases = [case for _, case in named_cases(corpora, max_megabytes, options.pop("columns", None))]
    cases = cases if options.pop("case_budgets", True) else [replace(case, budget=None) for case in cases]
    cases = list(map(masked_case, cases)) if base.mask_secrets else cases
    held_out = _held_out(cases, seed)
    options |= {"tokenizer": tokenizer, "cuts": tuple(cuts), "details": False, "progress": False}
    known = _replayed([c for c in cases if _transcript(c) not in held_out], tokenizer, options["cuts"])
    fixed = sum(case.budget is not None for case in cases)

    def measure(candidate: Ruleset) -> search.Figures:
        bar.update()
        scores = _scores(known, {"candidate": candidate}, options)
        figures = {name: metrics.value(scores, name) for name in ("reduction", metric, *search.GUARDED)}
        if math.isnan(figures[metric]):
            raise InputError(f"these cases have no labels for {metric}")
        return figures | {"low": metrics.interval(scores, metric)[0]}

    with progress_bar("trials", progress, trials + 2 * search.BISECTIONS + 5) as bar:
        untuned, tuned, tried = _searched(base, measure, metric, recall, trials, seed, fixed < len(cases))
    tuned = tuned.extend(name=f"{base.name}-tuned")
    scores = _scores(cases, {"untuned": untuned, "tuned": tuned}, options)
    overall = {name: metrics.value(scores[scores["variant"] == "tuned"], name) for name in ("reduction", metric)}
    trial_rows = pd.DataFrame(tried).dropna(axis="columns", how="all")
    return Tuning(tuned, _table(scores, held_out, metric), trial_rows, metric, recall, tokenizer, overall, fixed)


def _searched(
    base: Ruleset, measure: search.Measure, metric: str, recall: float, trials: int, seed: int, is_budget_free: bool
) -> tuple[Ruleset, Ruleset, list[search.Figures]]:
    """The untuned rules, the tuned ones, and the trials."""
    if not is_budget_free:
        return base, *search.best_settings(base, measure, metric, trials, seed)
    # A figure that only just holds would miss on other transcripts half the time, so its interval must hold if it can.
    figure = "low" if measure(search.with_share(base, 1))["low"] >= recall else metric

    def is_enough(rules: Ruleset) -> bool:
        return measure(rules)[figure] >= recall

    untuned = search.smallest_budget(base, is_enough)
    tuned, tried = search.best_settings(untuned, measure, metric, trials, seed, _SLACK)
    if tuned != untuned:
        tuned = search.smallest_budget(tuned, is_enough, untuned.budget.share)
    is_better = not is_enough(untuned) or (is_enough(tuned) and measure(tuned)["reduction"] >= tried[0]["reduction"])
    return untuned, tuned if is_better else untuned, tried


def _scores(cases: list[Case], variants: dict[str, Ruleset], options: dict[str, Any]) -> pd.DataFrame:
    scores = evaluate(cases, variants, **options).cases
    if scores["failed"].any():
        raise InputError(f"the rules failed on a case: {scores['error'][scores['failed']].iloc[0]}")
    return scores


def _table(scores: pd.DataFrame, held_out: set[str], metric: str) -> pd.DataFrame:
    rows = {}
    for (split, is_held), name in product((("tuning", False), ("held out", True)), ("untuned", "tuned")):
        own = scores[(scores["variant"] == name) & (scores["transcript"].isin(held_out) == is_held)]
        figures = {figure: metrics.value(own, figure) for figure in ("reduction", metric)}
        spread = dict(zip(("low", "high"), metrics.interval(own, metric), strict=True))
        rows[split, name] = {"transcripts": own["transcript"].nunique(), **figures, **spread}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["split", "rules"])


def _replayed(cases: list[Case], tokenizer: str, cuts: tuple[float, ...]) -> list[Case]:
    """Once, and not in every trial. Replay's budget goes, since each candidate has its own."""
    count = tokens.counter(tokenizer)
    return [
        replace(own, budget=case.budget)
        for case in cases
        for own in (replay(case, count, cuts) if case.labels is None else [case])
    ]


def _transcript(case: Case) -> str:
    return str(case.id if case.labels is None else case.extra.get("transcript", case.id))


def _held_out(cases: list[Case], seed: int) -> set[str]:
    """By transcript, so that two cuts of one run are never on different sides."""
    order = sorted(set(map(_transcript, cases)), key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())
    if len(order) < _FEWEST_TRANSCRIPTS:
        raise InputError(f"tuning needs at least {_FEWEST_TRANSCRIPTS} transcripts, to hold some out; got {len(order)}")
    return set(order[: math.ceil(len(order) * _HELD_OUT)])
