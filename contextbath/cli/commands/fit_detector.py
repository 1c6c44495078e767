"""`contextbath fit-detector`."""

from argparse import ArgumentParser, Namespace

from contextbath.cli.flags import add_size_limit
from contextbath.cli.outputs import refuse_overwrite, say_written
from contextbath.readers import stream_cases

SUMMARY = "Refit the audit's detector of corrections on labelled cases, and write its weights."


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("paths", nargs="+", metavar="PATH", help="case files or folders with `corrections` labels")
    command.add_argument("--out", required=True, metavar="FILE", help="the TOML file of weights to write")
    command.add_argument("--fresh", action="store_true", help="start from nothing, and not from the built-in weights")
    add_size_limit(command)


def run(arguments: Namespace) -> None:
    from contextbath.workbench.audit.detect.training import fit_detector

    refuse_overwrite(arguments.out, arguments.paths)
    cases = stream_cases(arguments.paths, max_megabytes=arguments.max_megabytes)
    print(fit_detector(cases, arguments.out, arguments.fresh))
    say_written(arguments.out)
