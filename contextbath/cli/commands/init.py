"""`contextbath init`."""

import sys
from argparse import ArgumentParser, Namespace

from contextbath.workbench.corpora.bundle import copy_bundle

SUMMARY = "Copy the notebooks and corpora into a folder. Nothing is overwritten."


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("folder", metavar="DIR")


def run(arguments: Namespace) -> None:
    written, left = copy_bundle(arguments.folder)
    for path in left:
        print(f"kept your {path}", file=sys.stderr)
    print(f"Wrote {len(written)} files. Open them with: jupyter lab {arguments.folder}")
