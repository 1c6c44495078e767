"""`contextbath demo`."""

from argparse import ArgumentParser, Namespace

from contextbath.cli.evaluations import replay_options
from contextbath.cli.flags import add_page, add_running

SUMMARY = "Replay the bundled, made-up sessions and write the report."


def add_flags(command: ArgumentParser) -> None:
    add_running(command)
    add_page(command)


def run(arguments: Namespace) -> None:
    from contextbath.workbench.present.demo import demo

    simulation, path = demo(arguments.out, **replay_options(arguments))
    print(f"{simulation.describe()}\n\nWrote {path}")
