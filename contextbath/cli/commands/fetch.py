"""`contextbath fetch`."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from contextbath.workbench.corpora.fetch import PUBLISHER, fetch, public_set, public_sets

SUMMARY = "Download a small public set of real agent sessions from its publisher, or list the sets."


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("name", nargs="?", metavar="NAME", help="the set (default: list them)")
    command.add_argument(
        "--out", default="sessions", metavar="DIR", help="the set goes in DIR/NAME (default: sessions)"
    )
    command.add_argument("--mirror", default=PUBLISHER, metavar="URL", help=f"in place of {PUBLISHER}")
    command.add_argument("--quiet", action="store_true", help="no progress bar")


def run(arguments: Namespace) -> None:
    if arguments.name is None:
        for found in public_sets().values():
            print(f"{found.name:<19}{len(found.paths)} {found.agents} sessions of {found.repository} ({found.licence})")
        return
    chosen = public_set(arguments.name)
    print(chosen.notice(), flush=True)
    new = fetch(chosen, arguments.out, arguments.mirror, not arguments.quiet)
    print(
        f"Downloaded {new} of {len(chosen.paths)} sessions"
        + ("." if new == len(chosen.paths) else "; the rest were there.")
    )
    print(f"Try: contextbath evaluate {shlex.quote(str(Path(arguments.out, chosen.name)))}")
