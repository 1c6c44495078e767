"""The command line. Results go to stdout; progress, warnings and errors to stderr."""

import contextlib
import io
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from contextbath.cli.outputs import Results
from contextbath.cli.parser import parser
from contextbath.errors import InputError

BAD_INPUT, INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # the same bytes in any locale
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    arguments = parser().parse_args(argv)
    try:
        with warnings.catch_warnings(), contextlib.redirect_stdout(Results(sys.stdout)):
            warnings.showwarning = _show_warning
            code = arguments.run(arguments) or 0
            sys.stdout.flush()
    except InputError as error:
        print(f"contextbath: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    return int(code)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)
