"""The progress bar of a long run."""

from typing import Any

from tqdm import tqdm

_QUIET_SECONDS = 2


def progress_bar(unit: str, wanted: bool | None, total: int | None = None) -> "tqdm[Any]":
    """With `wanted` unset it shows once the run takes a while, unless `TQDM_DISABLE` is set."""
    choice: dict[str, Any] = {"delay": _QUIET_SECONDS} if wanted is None else {"disable": not wanted}
    return tqdm(total=total, unit=f" {unit}", leave=False, **choice)
