"""Charts of a simulation. `contextbath.plots` offers them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import EngFormatter, MaxNLocator

from contextbath.errors import InputError, unknown_name
from contextbath.workbench.figures import percent
from contextbath.workbench.present.drawing import axes, finish, notice, plain, style_of
from contextbath.workbench.simulate.advice import LEAST_QUALITY, setting_of
from contextbath.workbench.simulate.simulation import Simulation

_TITLES = {"saving": "Share of the bill saved", "handover": "Kept of what the agent must know"}
_DARK = 0.6


def context(
    simulation: Simulation,
    transcript: str | None = None,
    *,
    variant: str | None = None,
    threshold: int | None = None,
    budget: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The context at each call of one session, as it ran and with compaction.

    What is not given is taken from the recommended setting, and from the session of median cost that it compacts.
    """
    rows = simulation.sessions[~simulation.sessions["failed"] & (simulation.sessions["calls"] > 0)]
    asked = {"transcript": transcript, "variant": variant, "threshold": threshold, "budget": budget}
    for name, wanted in asked.items():
        if wanted is not None and wanted not in set(rows[name]):
            raise InputError(unknown_name(name, str(wanted), map(str, rows[name].unique())))
        rows = rows if wanted is None else rows[rows[name] == wanted]
    if rows.empty:
        return notice("There are no model calls to show.", ax)
    row = _typical(rows, simulation.recommend(variant=variant).figures)
    sent = simulation.contexts(row["transcript"], **setting_of(row))
    calls = simulation.compactions.merge(pd.DataFrame([row])[list(asked)])["call"].tolist()
    ax, colour = axes(ax, 4), style_of(row["variant"])["color"]
    ax.plot(sent["baseline_context"], color="#777777", linewidth=2, label="as it ran", marker="." * (len(sent) == 1))
    ax.plot(sent["context"], color=colour, linewidth=2.2, label=f"with {plain(row['variant'])}")
    ax.plot(calls, sent["context"].loc[calls], "o", color=colour, markerfacecolor="white", label="a compaction")
    ax.set_ylim(0, 1.3 * max(1, sent.to_numpy().max()))  # room for the legend
    ax.set_ylabel("Tokens sent")
    ax.yaxis.set_major_formatter(EngFormatter(sep=""))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.legend(frameon=False, loc="upper left")
    title = f"Compacted at {row['threshold']:,} tokens, to {row['budget']:,}"
    finish(ax, "", f"Model call of {row['transcript'][-32:]}", is_share=False, grid="y")
    ax.set_title(title, loc="left", fontweight="bold", fontsize="medium")
    return ax


def heat_maps(
    simulation: Simulation,
    variant: str | None = None,
    least_quality: float = LEAST_QUALITY,
    axs: Sequence[Axes] | None = None,
) -> Sequence[Axes]:
    """One variant's saving by threshold and budget, beside its quality. By default it is the recommended variant.

    The setting to use is framed, and one that keeps less than `least_quality` is in brackets.
    """
    advice = simulation.recommend(least_quality, variant)
    name = variant or advice.figures.get("variant", simulation.variants[0])
    table = simulation.summary().loc[[name]].droplevel("variant")
    if axs is None:
        from matplotlib import pyplot

        axs = list(pyplot.subplots(1, 2, figsize=(10, 3.8), layout="constrained")[1])
    is_poor = table["handover"].unstack("budget") < least_quality
    for ax, (figure, title) in zip(axs, _TITLES.items(), strict=True):
        grid = table[figure].unstack("budget")
        _heat_map(ax, grid, is_poor, least_quality, is_signed=figure == "saving")
        ax.set_title(f"{title}\nby {plain(name)}", loc="left", fontweight="bold", fontsize="medium")
        if advice.pays:
            column, row = np.argmax(grid.columns == advice.budget), np.argmax(grid.index == advice.threshold)
            ax.add_patch(
                Rectangle(
                    (float(column) - 0.47, float(row) - 0.47), 0.94, 0.94, fill=False, linewidth=3, edgecolor="black"
                )
            )
    return axs


def _typical(rows: pd.DataFrame, recommended: Any) -> dict[Any, Any]:
    rows = rows[rows["compactions"] > 0] if rows["compactions"].any() else rows
    for name, wanted in setting_of(recommended).items() if recommended else ():
        rows = rows[rows[name] == wanted] if wanted in set(rows[name]) else rows
    return rows.sort_values(["baseline_cost", "calls"], kind="stable").to_dict("records")[len(rows) // 2]


def _heat_map(ax: Axes, grid: pd.DataFrame, is_poor: pd.DataFrame, least: float, is_signed: bool) -> None:
    values = grid.to_numpy(dtype=float)
    reach = max(0.1, np.nan_to_num(np.abs(values)).max()) * 1.3
    low, high = (-reach, reach) if is_signed else (0.5, 1.1)
    ax.imshow(values, cmap="RdBu" if is_signed else "Greens", vmin=low, vmax=high, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        is_dark = (abs(value) / reach if is_signed else (value - low) / (high - low)) > _DARK
        text = percent(value, 0 if is_signed else least)
        text = f"({text})" if is_poor.iloc[row, column] else text
        ax.text(column, row, text, ha="center", va="center", fontsize="large", color="white" if is_dark else "black")
    ax.set_xticks(range(len(grid.columns)), [f"{size:,}" for size in grid.columns])
    ax.set_yticks(range(len(grid.index)), [f"{size:,}" for size in grid.index])
    ax.set(xlabel="Compact to (budget, tokens)", ylabel="Compact at (threshold, tokens)")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
