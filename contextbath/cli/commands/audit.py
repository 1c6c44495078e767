"""`contextbath audit`."""

from argparse import ArgumentParser, Namespace

import contextbath
from contextbath.cli.evaluations import evaluation_of
from contextbath.cli.flags import add_corpus
from contextbath.cli.outputs import refuse_overwrite, say_written

SUMMARY = "List caught, missed and doubtful corrections."


def add_flags(command: ArgumentParser) -> None:
    add_corpus(command, "standard, keyword", cut="1, the whole transcript")
    command.add_argument("--limit", type=int, default=10, metavar="N", help="entries of each list (default: 10)")
    command.add_argument("--out", metavar="FILE", help="write every finding and the queue as CSV")


def run(arguments: Namespace) -> None:
    refuse_overwrite(arguments.out, arguments.paths)
    result = contextbath.audit(evaluation_of(arguments, ("standard", "keyword"), cuts=arguments.cut or [1.0]))
    print(result.describe(max(0, arguments.limit)))
    if arguments.out:
        say_written(result.to_csv(arguments.out))
