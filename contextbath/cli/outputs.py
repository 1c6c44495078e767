"""What commands print, and a guard for the files that they write."""

import contextlib
import io
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from contextbath.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

GATE_FAILED = 1
_LONGEST_QUOTE = 160


class Results(io.TextIOBase):
    """Standard output. A reader that has gone, as `head` does, stops neither the command nor its exit code."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        with self._guard():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._guard():
            self._stream.flush()

    def close(self) -> None:
        """The stream outlives this."""

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if not isinstance(error, BrokenPipeError):
                raise InputError(f"standard output: cannot be written: {error.strerror}") from None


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
        place = " ".join(filter(None, [loss["case"], loss["fragment"]]))
        print(f"  {place} ({loss.get('label') or loss['part']}; {cause})\n    {loss['quote'][:_LONGEST_QUOTE]}")
        if loss.get("needed_by"):
            print(f"    needed by: {loss['needed_by'][:_LONGEST_QUOTE]}")


def say_written(path: object) -> None:
    print(f"Wrote {path}", file=sys.stderr)
