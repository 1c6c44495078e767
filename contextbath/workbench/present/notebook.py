"""How a notebook shows tables of quotes, and warnings about its input."""

import warnings
from typing import Any

import pandas as pd

from contextbath.errors import InputWarning
from contextbath.workbench.measure.evaluation import Html

_LONGEST_QUOTE = 160
# Without it, a long path pushes the last column out of sight.
_STYLE = "<style>div table.dataframe tbody tr td{max-width:26em;overflow-wrap:break-word}</style>"


def notebook_style() -> Html:
    """Make it a cell's last line. Tables then show quotes as plain text that wraps, and an `InputWarning` is one line.

    It changes pandas' display options and `warnings.showwarning` for the whole process.
    """
    pd.set_option("display.max_colwidth", _LONGEST_QUOTE)
    pd.set_option("display.html.use_mathjax", False)
    show_other = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if issubclass(category, InputWarning):
            print(f"Warning: {message}")  # on stderr it would be red, under a line of our source
        else:
            show_other(message, category, *place, **more)

    warnings.showwarning = show
    return Html(_STYLE)
