"""Each setting's figures over all sessions. Every chart, sentence and page takes them from here."""

import math

import pandas as pd

from contextbath.workbench.measure import metrics

SETTING = ["variant", "threshold", "budget"]
_COUNTS = ["calls", "compactions", "calls_lacking", "corrections", "stale"]
_MONEY = ["baseline_cost", "cost", "refetch_low", "refetch_high"]


def totals(sessions: pd.DataFrame) -> pd.DataFrame:
    counted = sessions.assign(is_counted=is_counted(sessions))
    rows = [dict(zip(SETTING, key, strict=True)) | _row(own) for key, own in counted.groupby(SETTING, sort=False)]
    table = pd.DataFrame(rows)
    # Levels in the order given, or pandas takes the index for unsorted and warns at each look-up.
    codes, levels = zip(*(pd.factorize(table.pop(name)) for name in SETTING), strict=True)
    return table.set_axis(pd.MultiIndex(levels, codes, names=SETTING))


def is_counted(sessions: pd.DataFrame) -> "pd.Series[bool]":
    """Where some sessions have prices, the figures rest on those alone, so that all have one base."""
    is_priced = sessions["baseline_cost"].notna()
    return (is_priced if is_priced.any() else sessions["calls"] > 0) & ~sessions["failed"]


def in_turns(rows: pd.DataFrame) -> pd.DataFrame:
    """Each session's first row, then each one's second."""
    return rows.iloc[rows.groupby("transcript").cumcount().argsort(kind="stable")]


def _row(all_rows: pd.DataFrame) -> dict[str, float]:
    rows = all_rows[all_rows["is_counted"]]
    compacted = rows[rows["compactions"] > 0]
    scored = compacted[compacted["handover"].notna()]
    quality = _parts(scored["handover"] * scored["compactions"], scored["compactions"])
    money = {name: float(rows[name].sum(min_count=1)) for name in _MONEY}
    gross, whole = rows["baseline_cost"] - rows["cost"], money["baseline_cost"] or math.nan
    least, most = (_parts(gross - rows[name], rows["baseline_cost"]) for name in ("refetch_high", "refetch_low"))
    saved = money["baseline_cost"] - money["cost"] - (money["refetch_low"] + money["refetch_high"]) / 2
    low, high = _interval(least)[0], _interval(most)[1]
    return {
        **{"sessions": len(rows), "compacted": len(compacted), "failed": int(all_rows["failed"].sum())},
        **{name: int(rows[name].sum()) for name in _COUNTS},
        **money,
        **{"saved": saved, "saved_low": low * whole, "saved_high": high * whole},
        **{"saving": saved / whole, "saving_low": low, "saving_high": high},
        "handover": _ratio(quality),
        **dict(zip(("handover_low", "handover_high"), _interval(quality), strict=True)),
        "unfairly_scored": bool(2 * compacted["unfairly_scored"].sum() > len(compacted)),
    }


def _parts(above: "pd.Series[float]", below: "pd.Series[float]") -> pd.DataFrame:
    return pd.DataFrame({"above": above, "below": below}).astype(float).dropna()


def _ratio(parts: pd.DataFrame) -> float:
    above, below = parts.sum()
    return float(above / below) if below else math.nan


def _interval(parts: pd.DataFrame) -> tuple[float, float]:
    """One session has no spread to go by."""
    if len(parts) < 2 or not parts["above"].any():
        return _ratio(parts), _ratio(parts)
    return metrics.bounds(metrics.resampled([parts])[0])
