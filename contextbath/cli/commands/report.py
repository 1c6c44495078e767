"""`contextbath report`."""

from argparse import ArgumentParser, Namespace

import contextbath
from contextbath.cli.evaluations import evaluation_of, variant_names
from contextbath.cli.flags import add_budget, add_corpus, add_judge, add_page, prices_of
from contextbath.cli.outputs import refuse_overwrite

SUMMARY = "Write an HTML report for stakeholders."


def add_flags(command: ArgumentParser) -> None:
    add_corpus(command, "standard, keyword, talk, mask, tail, recorded")
    add_budget(command)
    add_judge(command)
    command.add_argument("--case", metavar="ID", help="the case to show before and after (default: the median one)")
    add_page(command)


def run(arguments: Namespace) -> None:
    from contextbath.workbench.present.reporting import headline

    refuse_overwrite(arguments.out, arguments.paths)
    prices = prices_of(arguments)
    evaluation = evaluation_of(arguments, budget=arguments.budget, sweep=True)
    variant = variant_names(arguments, evaluation)[0]
    path = contextbath.report(evaluation, arguments.out, variant=variant, prices=prices, case=arguments.case)
    print(f"{headline(evaluation, variant)}\nWrote {path}")
