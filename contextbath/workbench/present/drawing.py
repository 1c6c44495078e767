"""What all charts share: a variant's colour, plain text, and the frame."""

import hashlib
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

# Okabe and Ito's colours for most built-in variants and Paul Tol's for the rest: both suit the colour-blind.
_STYLES = {
    "standard": ("#0072B2", "o"),
    "semantic": ("#56B4E9", "P"),
    "keyword": ("#E69F00", "s"),
    "talk": ("#997700", "p"),
    "mask": ("#009E73", "D"),
    "tail": ("#CC79A7", "^"),
    "recorded": ("#000000", "*"),
    "langchain-trim": ("#D55E00", "v"),
    "langchain-clear": ("#777777", "X"),
}
_OTHER_COLOURS = ("#332288", "#882255", "#999933", "#44AA99", "#AA4499", "#117733", "#CC6677", "#663333", "#225555")
_OTHER_MARKERS = "<>phd8H"


def style_of(variant: str) -> dict[str, Any]:
    first, second = hashlib.sha256(variant.encode()).digest()[:2]
    other = (_OTHER_COLOURS[first % len(_OTHER_COLOURS)], _OTHER_MARKERS[second % len(_OTHER_MARKERS)])
    return dict(zip(("color", "marker"), _STYLES.get(variant, other), strict=True))


def plain(text: object) -> str:
    """Matplotlib reads dollar signs as mathematics, and leaves a label with a leading underscore out of a legend."""
    escaped = " ".join(str(text).split()).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def axes(ax: Axes | None, height: float) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(8, height), layout="constrained")[1]


def finish(ax: Axes, title: str, xlabel: str, is_share: bool = True, grid: Any = "x") -> Axes:
    ax.set_title(plain(title), loc="left", fontweight="bold", pad=8 if is_share else 24)
    ax.set_xlabel(plain(xlabel))
    if is_share:
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis=grid, color="#e4e6e9")
    ax.set_axisbelow(True)
    return ax


def notice(text: str, ax: Axes | None) -> Axes:
    """In place of a chart, so that a notebook goes on to what it can show."""
    ax = axes(ax, 0.6)
    ax.text(0, 0.5, text, va="center", transform=ax.transAxes)
    ax.set_axis_off()
    return ax
