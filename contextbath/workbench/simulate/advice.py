"""Which setting to use, in words."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import pandas as pd

from contextbath.errors import InputError
from contextbath.workbench.figures import money, number_of, percent
from contextbath.workbench.simulate.tariff import ASK
from contextbath.workbench.simulate.totals import SETTING

LEAST_QUALITY = 0.8
Verdict = Literal["pays", "does not pay", "loses too much", "too short", "no prices", "failed"]
KEPT = "of what the agent must know to carry on"


@dataclass(frozen=True, repr=False)
class Recommendation:
    """`variant`, `threshold` and `budget` are None unless compacting `pays`."""

    verdict: Verdict
    least_quality: float
    figures: Mapping[str, Any]
    """The summary's row for the setting to use, or else for the one that comes nearest. Empty if none compacts."""
    currency: str

    @property
    def pays(self) -> bool:
        return self.verdict == "pays"

    @property
    def is_certain(self) -> bool:
        """It pays over the whole of its range."""
        return self.pays and bool(self.figures["saving_low"] > 0)

    @property
    def variant(self) -> str | None:
        return str(self.figures["variant"]) if self.pays else None

    @property
    def threshold(self) -> int | None:
        return int(self.figures["threshold"]) if self.pays else None

    @property
    def budget(self) -> int | None:
        return int(self.figures["budget"]) if self.pays else None

    def __repr__(self) -> str:
        least = f"{percent(self.least_quality)} {KEPT}"
        if self.verdict == "too short":
            return "Compacting does not pay here: no session grows long enough to be compacted at these thresholds."
        if self.verdict == "no prices":
            return f"There is no bill, since the logs name no model: {ASK}."
        if self.verdict == "failed":
            return "Nothing can be recommended: every setting that would compact failed on some session."
        row = self.figures
        setting = f"{row['variant']} with a threshold of {row['threshold']:,} tokens and a budget of {row['budget']:,}"
        effect = f"{self._change()}, and keeps {percent(row['handover'], self.least_quality)} {KEPT}"
        if self.verdict == "does not pay":
            return f"Compacting does not pay here, if it must keep {least}. The best is {setting}, which {effect}."
        if self.verdict == "loses too much":
            return f"No setting keeps {least}. The nearest is {setting}, which {effect}."
        doubt = "" if self.is_certain else " The range includes a loss, so the saving is not certain."
        return f"Use {setting}. It {effect}. No setting that keeps {percent(self.least_quality)} saves more.{doubt}"

    def _change(self) -> str:
        row, whole = self.figures, self.figures["baseline_cost"]
        amounts = " of ".join(money(abs(row[name]), self.currency, whole) for name in ("saved", "baseline_cost"))
        base = f"{amounts} over {number_of(row['sessions'], 'session')}"
        if row["saving"] < 0:
            return f"adds {percent(-row['saving'])} to the bill ({base})"
        within = f"{percent(row['saving_low'])} to {percent(row['saving_high'])}"
        return f"saves {percent(row['saving'])} of the bill (range {within}; {base})"


def checked_quality(least: Any) -> float:
    if isinstance(least, bool) or not isinstance(least, Real) or not 0 <= float(least) <= 1:
        raise InputError(f"the least quality: expected a share from 0 to 1, such as 0.8; got {least!r}")
    return float(least)


def recommend(summary: pd.DataFrame, least_quality: float, currency: str) -> Recommendation:
    """The setting that saves most, of those that keep enough and never failed."""
    least, table = checked_quality(least_quality), summary.reset_index()
    tried = table[(table["compactions"] > 0) & (table["failed"] == 0)]
    if tried.empty:
        return Recommendation("failed" if table["failed"].any() else "too short", least, {}, currency)
    if tried["saving"].isna().all():
        return Recommendation("no prices", least, {}, currency)
    good = tried[tried["handover"].fillna(0) >= least]
    verdict: Verdict = "loses too much" if good.empty else "pays" if good["saving"].max() > 0 else "does not pay"
    order = ["handover", "saving"] if good.empty else ["saving", "handover"]
    best = (tried if good.empty else good).sort_values(order, ascending=False, kind="stable").to_dict("records")[0]
    return Recommendation(verdict, least, {str(name): value for name, value in best.items()}, currency)


def setting_of(figures: Mapping[str, Any]) -> dict[str, Any]:
    return {name: figures[name] for name in SETTING}
