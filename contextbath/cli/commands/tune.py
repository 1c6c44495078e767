"""`contextbath tune`."""

from argparse import ArgumentParser, Namespace

import contextbath
from contextbath.cli.evaluations import run_options
from contextbath.cli.flags import RULES_HELP, add_corpus, add_no_case_budgets, percent_of
from contextbath.cli.outputs import GATE_FAILED, refuse_overwrite, say_written
from contextbath.errors import InputError

SUMMARY = "Search for the most reduction at a required recall, and write a rule set."


def add_flags(command: ArgumentParser) -> None:
    add_corpus(command, "standard", RULES_HELP)
    command.add_argument("--recall", type=float, default=90, metavar="PERCENT", help="the recall to hold (default: 90)")
    command.add_argument(
        "--metric", default="recall", help="which figure to hold: handover, probes, ... (default: recall)"
    )
    command.add_argument("--trials", type=int, default=40, metavar="N", help="(default: 40)")
    command.add_argument("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    add_no_case_budgets(command)
    command.add_argument("--out", default="tuned.toml", metavar="FILE", help="(default: tuned.toml)")


def run(arguments: Namespace) -> int:
    rules, *others = arguments.rules or ["standard"]
    if others:
        raise InputError("tune starts from one rule set; give --rules once")
    if not 0 < arguments.recall <= 100:
        raise InputError(f"--recall: expected a percentage above 0, got {arguments.recall:g}")
    refuse_overwrite(arguments.out, [*arguments.paths, rules])
    search = {"recall": percent_of(arguments.recall) / 100, "metric": arguments.metric, "trials": arguments.trials}
    tuning = contextbath.tune(arguments.paths, rules, seed=arguments.seed, **search, **run_options(arguments))
    print(tuning)
    say_written(tuning.save(arguments.out))
    return 0 if tuning.holds else GATE_FAILED
