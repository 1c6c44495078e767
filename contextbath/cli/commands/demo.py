"""`contextbath demo`."""

from argparse import ArgumentParser, Namespace

from contextbath.cli.evaluations import run_options
from contextbath.cli.flags import add_page, add_running, prices_of
from contextbath.cli.outputs import print_table

SUMMARY = "Evaluate the bundled corpora and write the report."


def add_flags(command: ArgumentParser) -> None:
    add_running(command)
    add_page(command)


def run(arguments: Namespace) -> None:
    from contextbath.workbench.present import demo as job
    from contextbath.workbench.present.reporting import headline

    runs, corrections, path = job.demo(arguments.out, prices_of(arguments), **run_options(arguments))
    print_table("Agent runs", runs.summary().filter(regex="cases|reduction|must_keep|needed"))
    print_table("Corrections", corrections.summary().filter(regex="cases|_recall|_precision"))
    print(f"\nFigures are percentages. Tokens counted with {runs.tokenizer}. {job.NOTE}")
    print(f"\n{headline(runs, 'standard')}\nWrote {path}")
