"""`--fail-under`, for the commands that can gate CI."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence

from contextbath.cli.flags import percent_of
from contextbath.cli.outputs import GATE_FAILED
from contextbath.errors import InputError, unknown_name
from contextbath.values import fold_key


def add_gate(command: ArgumentParser, about: str) -> None:
    command.add_argument("--fail-under", action="append", default=[], metavar="[METRIC=]PERCENT", help=about)


def floors_of(texts: Iterable[str], default: str, own: Sequence[str] = ()) -> dict[str, float]:
    """`own` are a command's figures beside the evaluation's metrics."""
    from contextbath.workbench.measure.tables import METRICS

    names = {fold_key(name): name for name in (*METRICS, *own)}
    floors = {}
    for text in texts:
        metric, _, number = text.rpartition("=")
        try:
            percent = float(number.rstrip("%"))
        except ValueError:
            percent = -1
        if not percent >= 0:
            raise InputError(f"--fail-under: expected a percentage, such as 90 or must_keep=97; got {text!r}")
        if (key := fold_key(metric or default)) not in names:
            raise InputError(unknown_name("metric", metric, names.values()))
        floors[names[key]] = percent if number.endswith("%") else percent_of(percent)
    return floors


def exit_code(faults: Sequence[str]) -> int:
    for fault in faults:
        print(f"gate failed: {fault}", file=sys.stderr)
    return GATE_FAILED if faults else 0
