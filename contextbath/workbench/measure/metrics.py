"""Each metric is a sum over a sum, so one bootstrap over transcripts serves them all."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from contextbath.errors import InputError, unknown_name
from contextbath.values import fold_key
from contextbath.workbench.measure.tables import METRICS, POOLED_METRICS

TITLES = {
    "handover": "What a successor must know, kept",
    "reduction": "Tokens removed",
    "recall": "Needed text kept",
    "must_keep": "Must-keep text kept",
    "needed_identifiers": "Needed identifiers kept",
    "needed_lines": "Needed lines kept",
    "probes": "Probes answered",
    "judged": "Probes a judge got right",
    "correction_kept": "Corrections kept",
    "never_stale": "Corrections not left stale",
    "correction_recall": "Corrections caught",
    "correction_precision": "Links that are right",
    "retired_recall": "Replaced notes retired",
    "retired_precision": "Retired notes that were replaced",
    "contradiction_recall": "Contradictions flagged",
    "contradiction_precision": "Flags that are right",
    "reviewed_precision": "Reviewed links that are right",
}
_RESAMPLES, _CONFIDENCE = 1000, 0.95
_RESAMPLES_AT_ONCE = 50


def metric_name(name: str) -> str:
    """`mustKeep` and `must-keep` are `must_keep`."""
    for metric in METRICS:
        if fold_key(metric) == fold_key(name):
            return metric
    raise InputError(unknown_name("metric", name, METRICS))


def lead(cases: pd.DataFrame) -> str:
    """The metric that a headline should rest on."""
    return next((name for name in ("judged", "handover") if cases[name].notna().any()), "recall")


def paraphrasers(cases: pd.DataFrame) -> list[str]:
    """The variants whose text is mostly not quoted input, on most cases."""
    shares = cases["unfairly_scored"].astype(float).groupby(cases["variant"], sort=False).mean()
    return [str(name) for name in shares.index[shares > 0.5]]


def parts(cases: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Numerator and denominator by transcript. Quotes and probes are a mean over cases; the rest are pooled."""
    scored = cases[cases[metric].notna()]
    size = (
        scored["tokens_before"]
        if metric == "reduction"
        else scored[f"{metric}_of"]
        if metric in POOLED_METRICS
        else 1.0
    )
    frame = pd.DataFrame({"transcript": scored["transcript"], "above": scored[metric] * size, "below": size})
    return frame.groupby("transcript", sort=False)[["above", "below"]].sum().astype(float)


def value(cases: pd.DataFrame, metric: str) -> float:
    """NaN where there was nothing to find."""
    above, below = parts(cases, metric).sum()
    return float(above / below) if below else float("nan")


def resampled(sums: Sequence[pd.DataFrame]) -> list[NDArray[np.float64]]:
    """The metric of each frame of `parts` on the same seeded resamples of their transcripts. One has none."""
    from scipy import stats  # it takes a while to load, and most commands give no interval

    columns = [frame[name].to_numpy() for name in ("above", "below") for frame in sums]

    def ratios(*drawn: NDArray[np.float64], axis: int) -> NDArray[np.float64]:
        above, below = np.split(np.sum(drawn, axis=axis), 2)
        return np.asarray(above / below)

    if len(sums[0]) < 2:
        return [np.full(_RESAMPLES, np.nan) for _ in sums]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a resample may have nothing to find
        result = stats.bootstrap(
            columns,
            ratios,
            paired=True,
            n_resamples=_RESAMPLES,
            batch=_RESAMPLES_AT_ONCE,
            method="percentile",
            rng=np.random.default_rng(0),
        )
    return list(result.bootstrap_distribution)


def bounds(samples: NDArray[np.float64]) -> tuple[float, float]:
    finite = samples[np.isfinite(samples)]
    low, high = np.quantile(finite, [(1 - _CONFIDENCE) / 2, (1 + _CONFIDENCE) / 2]) if len(finite) else (np.nan, np.nan)
    return float(low), float(high)


def interval(cases: pd.DataFrame, metric: str) -> tuple[float, float]:
    """The 95% bootstrap interval. One transcript has none."""
    return bounds(resampled([parts(cases, metric)])[0])


def summary(cases: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    def row(group: pd.DataFrame) -> dict[str, float]:
        counts = {
            "cases": len(group),
            "failed": int(group["failed"].sum()),
            "over_budget": int(group["over_budget"].sum()),
        }
        unfair = {"unfairly_scored": int(group["unfairly_scored"].sum())} if has_unfair else {}
        return counts | {metric: value(group, metric) for metric in METRICS} | unfair

    has_unfair = bool(paraphrasers(cases))
    rows = [dict(zip(by, keys, strict=True)) | row(group) for keys, group in cases.groupby(by, sort=False)]
    if not rows:
        return pd.DataFrame(columns=[*by, "cases", "failed", "over_budget", "reduction"]).set_index(by)
    return pd.DataFrame(rows).set_index(by).dropna(axis="columns", how="all")


def frontier(points: pd.DataFrame, metric: str) -> pd.DataFrame:
    """`low` and `high` are of `metric`."""
    beside = ["handover"] if metric != "handover" and points["handover"].notna().any() else []
    rows = []
    for (variant, share), group in points.groupby(["variant", "share"], sort=False, dropna=False):
        low, high = interval(group, metric)
        scores = {name: value(group, name) for name in ("reduction", metric, *beside)} | {"low": low, "high": high}
        rows.append({"variant": variant, "share": share, **scores, "over_budget": int(group["over_budget"].sum())})
    return pd.DataFrame(rows, columns=["variant", "share", "reduction", metric, "low", "high", "over_budget", *beside])


def as_percent(frame: pd.DataFrame) -> pd.DataFrame:
    """Shares as percentages to one place, for reading. Adding 0 takes the sign off a rounded -0.0."""
    shares = frame.select_dtypes("float").columns
    return frame.assign(**{str(name): (100 * frame[name]).round(1) + 0.0 for name in shares})
