"""The parser of the command line, from the modules in `commands`."""

import importlib
import pkgutil
from argparse import ArgumentParser

from contextbath.cli import commands
from contextbath.version import __version__


def parser() -> ArgumentParser:
    """Flags cannot be abbreviated: an abbreviation that works today would break when a flag is added."""
    top = ArgumentParser(
        prog="contextbath",
        description="Compact an LLM agent's context without an LLM, and measure what that saves and loses.",
        allow_abbrev=False,
    )
    top.add_argument("--version", action="version", version=f"contextbath {__version__}")
    choices = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        name = found.name.replace("_", "-")
        command = choices.add_parser(name, help=module.SUMMARY, description=module.SUMMARY, allow_abbrev=False)
        module.add_flags(command)
        command.set_defaults(run=module.run)
    return top
