"""Which variant is better: paired by transcript, with the lines on which two disagree."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from contextbath.errors import InputError
from contextbath.files import PathLike
from contextbath.rulesets.ruleset import Ruleset
from contextbath.workbench.corpora.corpus import Corpora
from contextbath.workbench.corpora.quotes import holds, squeeze
from contextbath.workbench.measure import counting, describing, metrics
from contextbath.workbench.measure.evaluation import Evaluation
from contextbath.workbench.measure.run import evaluate
from contextbath.workbench.measure.tables import METRICS

_TIE = 1e-9
_CAUSE = ["lost_by", "fate", "rule", "fragment", "needed_by"]


@dataclass(frozen=True, repr=False)
class Comparison:
    """`table` has a row for each metric. A difference is the candidate's figure less the baseline's."""

    evaluation: Evaluation
    baseline: str
    candidate: str
    table: pd.DataFrame

    def by_transcript(self, metric: str = "recall") -> pd.DataFrame:
        """Each transcript's two figures and their difference, the candidate's worst first."""
        pair = _paired(self.evaluation, self.baseline, self.candidate, metrics.metric_name(metric))
        old, new = (sums["above"] / sums["below"] for sums in pair)
        frame = pd.DataFrame({"baseline": old, "candidate": new, "difference": new - old})
        return frame.sort_values("difference", kind="stable")

    def disagreements(self, case: str | None = None) -> pd.DataFrame:
        """The labelled quotes that only one variant kept. For one `case`, every line that only one kept."""
        if case is not None:
            return self._lines(case)
        return self._lost_by_one("losses", "label")[["case", "label", "quote", *_CAUSE]]

    def omissions(self) -> pd.DataFrame:
        """What `handover` missed under only one variant, the costliest first."""
        rows = self._lost_by_one("omissions", "part")[["case", "part", "quote", *_CAUSE, "cost"]]
        return rows.sort_values("cost", ascending=False, kind="stable", ignore_index=True)

    def __repr__(self) -> str:
        return f"{self._caption()}\n{metrics.as_percent(self.table).to_string(na_rep='-')}"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self._caption())}</p>{metrics.as_percent(self.table).to_html(na_rep='–')}"

    def _caption(self) -> str:
        cases = counting.shared(self.evaluation.cases, [self.baseline, self.candidate])
        caption = (
            f"{self.candidate} (candidate) against {self.baseline} (baseline) on {cases['case'].nunique():,} case(s), "
            f"in percent, with the 95% interval of the difference. Tokens counted with {self.evaluation.tokenizer}."
        )
        return " ".join([caption, *describing.unfairness(cases)])

    def _lost_by_one(self, table: str, sort: str) -> pd.DataFrame:
        keys, names = ["case", sort, "quote"], [self.baseline, self.candidate]
        both = pd.concat([self.evaluation.select(table, variant=name) for name in names])
        both = both[both["case"].isin(counting.shared(self.evaluation.cases, names)["case"])]
        only = both.drop_duplicates([*keys, "variant"]).drop_duplicates(keys, keep=False)
        return only.rename(columns={"variant": "lost_by"}).reset_index(drop=True)

    def _lines(self, case: str) -> pd.DataFrame:
        names = (self.baseline, self.candidate)
        texts = {name: self.evaluation.text(case, name) for name in names}
        fragments = self.evaluation.select("fragments", case=case)
        lines = fragments[fragments["variant"].isin(names)]["text"].tolist() or "\n".join(texts.values()).split("\n")
        squeezed = {name: squeeze(text) for name, text in texts.items()}
        keepers = {line: [name for name in names if holds(squeezed[name], line)] for line in map(squeeze, lines)}
        rows = [(kept[0], line) for line, kept in keepers.items() if len(kept) == 1]
        return pd.DataFrame(rows, columns=["kept_by", "text"])


def compare(evaluation: Evaluation, baseline: str, candidate: str) -> Comparison:
    """Compare two variants of an evaluation on the cases where both ran."""
    baseline, candidate = evaluation.variant(baseline), evaluation.variant(candidate)
    rows = {}
    for metric in METRICS:
        old, new = _paired(evaluation, baseline, candidate, metric)
        if old.empty:
            continue
        figures = [float(sums["above"].sum() / sums["below"].sum()) for sums in (old, new)]
        before, after = metrics.resampled([old, new])
        low, high = metrics.bounds(after - before) if len(old) > 1 else (np.nan, np.nan)
        change = new["above"] / new["below"] - old["above"] / old["below"]
        rows[metric] = {
            **{"baseline": figures[0], "candidate": figures[1], "difference": figures[1] - figures[0]},
            **{"low": low, "high": high, "wins": int((change > _TIE).sum())},
            **{"ties": int((change.abs() <= _TIE).sum()), "losses": int((change < -_TIE).sum())},
        }
    if not rows:
        raise InputError(f"there is no case on which both {baseline} and {candidate} ran")
    return Comparison(evaluation, baseline, candidate, pd.DataFrame.from_dict(rows, orient="index"))


def ablate(
    corpora: Corpora, rules: PathLike | Ruleset = "standard", only: Iterable[str] | None = None, **options: Any
) -> pd.DataFrame:
    """Switch off one rule at a time: the change in each metric. `options` are those of `evaluate`."""
    base = Ruleset.load(rules)
    variants = {"": base} | {name: base.extend(off=[name]) for name in only or base.rule_names()}
    options["details"] = False
    figures = evaluate(corpora, variants, **options).summary().select_dtypes("float")
    changes = (figures.drop(index="") - figures.loc[""]).rename_axis("without")
    return changes.mask(changes.abs() <= _TIE, 0.0)  # the noise of summing in another order would show as -0.0


def shortfalls(evaluation: Evaluation, variant: str, floors: Mapping[str, float]) -> list[str]:
    """Why `variant` does not pass a gate of percentages. A failed case fails it too."""
    cases = counting.counted(evaluation.cases[evaluation.cases["variant"] == variant])
    found = [f"{variant} failed on {failed} case(s)"] if (failed := int(cases["failed"].sum())) else []
    for metric, floor in floors.items():
        figure = 100 * metrics.value(cases, metric)
        if metric == "never_stale" and metrics.paraphrasers(cases):  # with no quote found, it would always pass
            found.append(f"{variant}: {metric} looks for quotes, and this variant paraphrases; gate it with `audit`")
        elif np.isnan(figure):
            found.append(f"{variant}: {metric} could not be measured on these cases")
        elif figure < floor - _TIE:
            found.append(f"{variant}: {metric} is {figure:.2f}, under {floor:g}")
    return found


def _paired(evaluation: Evaluation, baseline: str, candidate: str, metric: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    cases = counting.shared(evaluation.cases, [baseline, candidate])
    old, new = (metrics.parts(cases[cases["variant"] == name], metric) for name in (baseline, candidate))
    return old.align(new, join="inner", axis=0)
