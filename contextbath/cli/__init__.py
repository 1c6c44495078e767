"""The command line. Results go to stdout; progress, warnings and errors to stderr."""

import contextlib
import io
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from contextbath.cli.outputs import Results, say
from contextbath.cli.parser import parser
from contextbath.errors import InputError
from contextbath.treatment.redact import redact
from contextbath.workbench.running.signals import TERMINATED, Terminated, unwinding_on_sigterm

BAD_INPUT, INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # the same bytes in any locale
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    with unwinding_on_sigterm(), warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            return _run(argv)
        except (InputError, OSError) as error:  # neither is the program's fault, so a traceback would not help
            _tell(f"contextbath: {error}")
            return BAD_INPUT
        except KeyboardInterrupt as stop:
            _tell(f"contextbath: {'terminated' if isinstance(stop, Terminated) else 'interrupted'}")
            return TERMINATED if isinstance(stop, Terminated) else INTERRUPTED


def _run(argv: Sequence[str] | None) -> int:
    with Results(sys.stdout) as results, contextlib.redirect_stdout(results):
        arguments = parser().parse_args(argv)
        return int(arguments.run(arguments) or 0)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _tell(f"warning: {message}")


def _tell(message: str) -> None:
    """It may quote input that could not be read, and so was never masked."""
    say(redact(message))
