"""`contextbath fit-ranker`."""

from argparse import ArgumentParser, Namespace

import contextbath
from contextbath.cli.flags import RULES_HELP, add_size_limit
from contextbath.cli.outputs import refuse_overwrite, say_written
from contextbath.readers import stream_cases

SUMMARY = "Refit the ranker on labelled cases, and write its weights."


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("paths", nargs="+", metavar="PATH", help="case files or folders")
    command.add_argument("--rules", default="standard", help=f"{RULES_HELP} (default: standard)")
    command.add_argument("--out", required=True, metavar="FILE", help="name it under [selection] ranker in a rule set")
    command.add_argument("--fresh", action="store_true", help="start from nothing, and not from the rule set's weights")
    add_size_limit(command)


def run(arguments: Namespace) -> None:
    from contextbath.workbench.tune import rank_training

    refuse_overwrite(arguments.out, [*arguments.paths, arguments.rules])
    cases = stream_cases(arguments.paths, max_megabytes=arguments.max_megabytes)
    rules = contextbath.Ruleset.load(arguments.rules)
    print(rank_training.fit_ranker(cases, rules, arguments.out, arguments.fresh))
    say_written(arguments.out)
