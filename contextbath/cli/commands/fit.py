"""`contextbath fit`."""

from argparse import ArgumentParser, Namespace

import contextbath
from contextbath.cli.flags import RULES_HELP, add_size_limit
from contextbath.cli.outputs import refuse_overwrite, say_written
from contextbath.readers import stream_cases

SUMMARY = "Adjust the link model to labelled cases, and write its weights."


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("paths", nargs="+", metavar="PATH", help="case files or folders")
    command.add_argument("--rules", default="standard", help=f"{RULES_HELP} (default: standard)")
    command.add_argument("--out", required=True, metavar="FILE", help="name it under [links] weights in a rule set")
    add_size_limit(command)


def run(arguments: Namespace) -> None:
    from contextbath.workbench.tune import link_training

    refuse_overwrite(arguments.out, [*arguments.paths, arguments.rules])
    cases = stream_cases(arguments.paths, max_megabytes=arguments.max_megabytes)
    print(link_training.fit(cases, contextbath.Ruleset.load(arguments.rules), arguments.out))
    say_written(arguments.out)
