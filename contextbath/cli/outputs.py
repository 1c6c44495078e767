"""What commands print, and a guard for the files that they write."""

import contextlib
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from contextbath.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

GATE_FAILED = 1
_LONGEST_QUOTE = 160


def refuse_overwrite(out: str | None, inputs: Iterable[str]) -> None:
    """An output may replace an earlier output, never an input."""
    for name in inputs if out else ():
        with contextlib.suppress(OSError):
            if Path(name).samefile(str(out)):
                raise InputError(f"--out {out}: this file is an input, and would be lost")


def print_table(title: str, frame: "pd.DataFrame") -> None:
    from contextbath.workbench.measure.metrics import as_percent

    print(f"\n{title}\n{as_percent(frame).to_string(na_rep='-')}")


def print_quotes(title: str, losses: "pd.DataFrame") -> None:
    print(f"\n{title}")
    for _, loss in losses.iterrows():
        cause = f"{loss['fate']}, rule {loss['rule']}" if loss["rule"] else loss["fate"]
        print(f"  {loss['case']} ({loss['label']}; {cause})\n    {loss['quote'][:_LONGEST_QUOTE]}")
        if loss.get("needed_by"):
            print(f"    needed by: {loss['needed_by'][:_LONGEST_QUOTE]}")


def say_written(path: object) -> None:
    print(f"Wrote {path}", file=sys.stderr)
