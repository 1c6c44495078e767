"""Charts of an evaluation or a simulation. Each takes matplotlib axes, or makes them, and returns them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from contextbath.errors import InputError
from contextbath.rulesets.kinds import plain_name
from contextbath.treatment.render.view import FATE_COLOURS
from contextbath.workbench.measure import counting, metrics
from contextbath.workbench.measure.evaluation import Evaluation
from contextbath.workbench.present.bill_plots import context, heat_maps
from contextbath.workbench.present.drawing import axes, finish, notice, plain, style_of

if TYPE_CHECKING:
    from contextbath.workbench.measure.comparison import Comparison

__all__ = [
    "colour",
    "context",
    "corrections",
    "differences",
    "dropped",
    "frontier",
    "heat_maps",
    "losses",
    "omissions",
    "spread",
    "tokens",
]

_FATES = {"keep": "kept", "archive": "archived, so recoverable", "discard": "discarded"}
_OUTCOMES = {"caught": FATE_COLOURS["keep"], "missed": FATE_COLOURS["archive"], "false": FATE_COLOURS["discard"]}
_PARTS = {
    "said": ("the person's words", "#332288"),
    "reported": ("the agent's reports", "#88CCEE"),
    "standing": ("how things stand", "#DDCC77"),
    "used": ("names used later", "#AA4499"),
}
_NO_CONVERSATION = "Nothing to score: this input has no conversation and no labels."
_TIGHT_LEGEND: dict[str, Any] = {"borderaxespad": 0, "borderpad": 0.2, "columnspacing": 1.2, "handlelength": 1.2}
_MOST_BARS, _LONGEST_LABEL = 10, 32


def colour(variant: str) -> str:
    """A variant's colour depends on its name alone, so it is the same in every chart."""
    return str(style_of(variant)["color"])


def frontier(evaluation: Evaluation, metric: str | None = None, ax: Axes | None = None) -> Axes:
    """Reduction against `metric` for each variant over the budgets of the sweep. Up and to the right is better.

    The default is `handover`, or `recall` where an evaluation has none.
    """
    swept = evaluation.select("sweep")
    is_chosen = metric is not None
    metric = metrics.metric_name(metric or metrics.lead(swept if len(swept) else evaluation.cases))
    points = evaluation.frontier(metric).dropna(subset=[metric, "reduction"])
    points = points[points["variant"].isin(_comparable(evaluation))]
    unfair = metrics.paraphrasers(evaluation.cases) if metric != "judged" else []
    if points.empty and is_chosen:
        raise InputError(f"these cases have no labels for {metric}")
    if points.empty:
        return notice(_NO_CONVERSATION, ax)
    ax = axes(ax, 4.8)
    for variant, curve in points.sort_values("share", kind="stable").groupby("variant", sort=False):
        style, x, y = style_of(str(variant)), curve["reduction"], curve[metric]
        ax.fill_between(x, curve["low"], curve["high"], color=style["color"], alpha=0.13, linewidth=0)
        ax.vlines(x, curve["low"], curve["high"], color=style["color"], alpha=0.5, linewidth=1)
        ax.plot(
            x,
            y,
            label=plain(variant) + " (unfairly scored)" * (variant in unfair),
            linewidth=2.2,
            markersize=7,
            **style,
        )
        over = curve["over_budget"] > 0
        ax.plot(x[over], y[over], linestyle="", markersize=7, markerfacecolor="white", **style)
    if points["over_budget"].any():
        ax.plot([], [], "o", color="#555555", markerfacecolor="white", label="over budget in some cases")
    ax.set_ylim(0, 1.03)
    ax.set_ylabel(f"{metrics.TITLES[metric]} (95% interval)")
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.legend(frameon=False, loc="best")
    return finish(ax, "What each method saves, and what it keeps", _removed(evaluation), grid="both")


def spread(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """The reduction of every case, a dot each, with the median."""
    variants, cases = _comparable(evaluation), counting.counted(evaluation.cases)
    ax = axes(ax, 1.4 + 0.5 * len(variants))
    for row, variant in enumerate(variants):
        shares = cases[cases["variant"] == variant]["reduction"].dropna()
        jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(shares))
        ax.plot(shares, row + jitter, linestyle="", alpha=0.55, markersize=5, **style_of(variant))
        ax.vlines(shares.median(), row - 0.35, row + 0.35, color="black", linewidth=2, zorder=3)
    _label_rows(ax, variants)
    return finish(ax, "Reduction of each case, with the median", _removed(evaluation))


def tokens(evaluation: Evaluation, by: str = "speaker", variant: str | None = None, ax: Axes | None = None) -> Axes:
    """Where the input's tokens are, by `speaker`, `tool`, `kind` or `rule`, and what became of them."""
    title = f"Tokens by {by}, under {evaluation.rule_set(variant)}"
    return _token_bars(evaluation, evaluation.tokens_by(by, variant), title, ax)


def dropped(evaluation: Evaluation, by: str = "kind", variant: str | None = None, ax: Axes | None = None) -> Axes:
    """The tokens that a rule set left out, by `kind`, `rule`, `tool` or `speaker`."""
    title = f"Tokens dropped by {evaluation.rule_set(variant)}, by {by}"
    return _token_bars(evaluation, evaluation.tokens_by(by, variant).drop(columns="keep"), title, ax)


def losses(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """The labelled quotes that each variant lost, and how many of them can be had back."""
    lost = evaluation.counted(evaluation.losses)
    table = pd.crosstab(lost["variant"], lost["fate"])
    table = table.reindex(index=_comparable(evaluation), columns=["archive", "discard"], fill_value=0)
    ax = _bars(table, FATE_COLOURS, _FATES, ax)
    return finish(
        ax, "Needed text that left the context", f"Labelled quotes (budgets in {evaluation.tokenizer})", False
    )


def omissions(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """What each variant's `handover` falls short of 100 by, in its four parts."""
    variants, cases = _comparable(evaluation), counting.counted(evaluation.cases)
    scored = cases.groupby("variant")["handover"].count().reindex(variants)
    if not scored.any():
        return notice("No handover figure: that needs a conversation.", ax)
    costs = evaluation.counted(evaluation.omissions).groupby(["variant", "part"])["cost"].sum().unstack("part")
    table = costs.reindex(index=scored.index[scored > 0], columns=list(_PARTS)).fillna(0)
    names, colours = ({part: style[at] for part, style in _PARTS.items()} for at in (0, 1))
    ax = _bars(100 * table.div(scored[table.index], axis="index"), colours, names, ax, decimals=1)
    return finish(ax, "What a successor would not know", "Points of the handover figure lost, of 100", False)


def corrections(evaluation: Evaluation, variant: str | None = None, ax: Axes | None = None) -> Axes:
    """Caught, missed and false links of each variant, or of one variant by kind."""
    links = evaluation.links[evaluation.links["outcome"].isin(_OUTCOMES)]
    rows = links["variant"]
    if variant is not None:
        links = links[links["variant"] == evaluation.variant(variant)]
        rows = links["kind"].where(links["outcome"] != "false", "none of these")
    if links.empty:
        raise InputError("these cases have no labelled links")
    table = pd.crosstab(rows, links["outcome"]).reindex(columns=list(_OUTCOMES), fill_value=0)
    ax = _bars(table.sort_values("caught", ascending=False, kind="stable"), _OUTCOMES, {}, ax)
    return finish(ax, "Corrections and contradictions" + (f", under {variant}" if variant else ""), "Links", False)


def differences(comparison: "Comparison", ax: Axes | None = None) -> Axes:
    """Each metric's paired difference with its interval. One that crosses zero may be chance."""
    table = comparison.table
    ax = axes(ax, 1.5 + 0.45 * len(table))
    style, rows = style_of(comparison.candidate), np.arange(len(table))
    ax.axvline(0, color="black", linewidth=1)
    ax.hlines(rows, table["low"], table["high"], color=style["color"], linewidth=2.5)
    ax.plot(table["difference"], rows, linestyle="", markersize=8, **style)
    _label_rows(ax, [metrics.TITLES[metric] for metric in table.index])
    label = f"Difference in points, with its 95% interval (tokens counted with {comparison.evaluation.tokenizer})"
    return finish(ax, f"{comparison.candidate} against {comparison.baseline}", label)


def _comparable(evaluation: Evaluation) -> list[str]:
    """The variants that ran on the same cases."""
    partial = counting.partial_variants(evaluation.cases)
    return [variant for variant in evaluation.variants if variant not in partial]


def _removed(evaluation: Evaluation) -> str:
    return f"Tokens removed (counted with {evaluation.tokenizer})"


def _token_bars(evaluation: Evaluation, table: pd.DataFrame, title: str, ax: Axes | None) -> Axes:
    if table.index.name == "kind":
        table = table.rename(index=plain_name)
    totals = table.sum(axis="columns").sort_values(ascending=False, kind="stable")
    table = table.loc[totals[totals > 0].index].rename(index={"": "(not a tool)"})
    if len(table) > _MOST_BARS:
        rest = table.iloc[_MOST_BARS - 1 :]
        table = pd.concat([table.iloc[: _MOST_BARS - 1], rest.sum().to_frame(f"{len(rest)} others").T])
    return finish(_bars(table, FATE_COLOURS, _FATES, ax), title, f"Tokens (counted with {evaluation.tokenizer})", False)


def _bars(
    table: pd.DataFrame, colours: Mapping[str, str], names: Mapping[str, str], ax: Axes | None, decimals: int = 0
) -> Axes:
    ax = axes(ax, 1.7 + 0.36 * len(table))
    left = np.zeros(len(table))
    for column in table.columns:
        bars = ax.barh(
            range(len(table)), table[column], left=left, color=colours[column], edgecolor="white", height=0.7
        )
        bars.set_label(names.get(column, column))
        left += table[column].to_numpy(dtype=float)
    for row, total in enumerate(left):
        ax.annotate(f"{total:,.{decimals}f}", (total, row), (4, 0), textcoords="offset points", va="center", fontsize=9)
    ax.set_xlim(0, max(1.0, left.max(initial=0)) * 1.14)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    _label_rows(ax, list(table.index))
    if len(table):
        ax.legend(frameon=False, ncols=4, loc="lower left", bbox_to_anchor=(0, 1), **_TIGHT_LEGEND)
    return ax


def _label_rows(ax: Axes, labels: list[str]) -> None:
    short = [label if len(label) <= _LONGEST_LABEL else f"…{label[1 - _LONGEST_LABEL :]}" for label in labels]
    ax.set_yticks(range(len(labels)), list(map(plain, short)))
    ax.set_ylim(max(1, len(labels)) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
