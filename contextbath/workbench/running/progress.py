"""The progress bar of a long run."""

import sys
from typing import Any

from tqdm import tqdm

_QUIET_SECONDS = 2


def progress_bar(unit: str, wanted: bool | None, total: int | None = None) -> "tqdm[Any]":
    """With `wanted` unset it shows once the run takes a while, unless `TQDM_DISABLE` is set."""
    choice: dict[str, Any] = {"delay": _QUIET_SECONDS} if wanted is None else {"disable": not wanted}
    # A notebook shows stderr on red, like an error.
    return tqdm(total=total, unit=f" {unit}", leave=False, file=sys.stdout if _is_notebook() else sys.stderr, **choice)


def _is_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
