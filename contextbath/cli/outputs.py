"""What commands print, and a guard for the files that they write."""

import contextlib
import errno
import io
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from contextbath.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

GATE_FAILED = 1
_LONGEST_QUOTE = 160


class Results(io.TextIOBase):
    """Standard output. A fault of its own is raised only at the end, so the command still writes its files.

    A reader that has gone, as `head` does, is no fault.
    """

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self._fault = ""

    def write(self, text: str) -> int:
        if self._stream is None:
            self._fault = os.strerror(errno.EBADF)
        self._attempt(lambda stream: stream.write(text))
        return len(text)

    def flush(self) -> None:
        self._attempt(lambda stream: stream.flush())

    def close(self) -> None:
        """The stream outlives this."""

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.flush()
        if self._fault and kind in (None, SystemExit):  # as after --help
            raise InputError(f"standard output: cannot be written: {self._fault}")

    def _attempt(self, action: Callable[[TextIO], object]) -> None:
        if self._stream is not None:
            try:
                action(self._stream)
            except OSError as error:
                _silence(self._stream)
                self._fault = "" if isinstance(error, BrokenPipeError) else error.strerror or str(error)


def say(message: str) -> None:
    """To standard error. If that fails too, the exit code is all that is left to tell."""
    if sys.stderr is not None:
        try:
            print(message, file=sys.stderr, flush=True)
        except OSError:
            _silence(sys.stderr)


def _silence(stream: TextIO) -> None:
    """Or Python would try its buffer again at exit."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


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
    say(f"Wrote {path}")
