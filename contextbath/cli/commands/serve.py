"""`contextbath serve`."""

from argparse import ArgumentParser, Namespace

from contextbath.cli.flags import RULES_HELP
from contextbath.errors import require

SUMMARY = "Answer treatments over HTTP."


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("--host", default="127.0.0.1", help="(default: 127.0.0.1)")
    command.add_argument("--port", type=int, default=8000, help="0 picks a free one (default: 8000)")
    rules = f"{RULES_HELP}. The first is the default, and requests can name any"
    command.add_argument("--rules", action="append", default=[], help=rules)
    command.add_argument("--workers", type=int, metavar="N", help="treatments at a time (default: one a core)")
    command.add_argument("--max-megabytes", type=float, default=20, metavar="MB", help="of a body (default: 20)")


def run(arguments: Namespace) -> None:
    for module in ("fastapi", "uvicorn"):
        require(module, "server")
    from contextbath.server import process

    process.run(arguments.host, arguments.port, arguments.rules, arguments.workers, arguments.max_megabytes)
