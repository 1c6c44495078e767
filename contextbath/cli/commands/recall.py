"""`contextbath recall`."""

from argparse import ArgumentParser, Namespace

from contextbath.cli.flags import RULES_HELP, add_size_limit
from contextbath.rulesets.ruleset import Ruleset
from contextbath.session.recall import LIMIT, recall
from contextbath.session.saved import is_a_store
from contextbath.session.store import Store
from contextbath.session.transcripts import store_of
from contextbath.treatment.tokens import estimate

SUMMARY = "Get text back from a transcript or a session's store, by its id or by words."


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("transcript", metavar="TRANSCRIPT", help="a transcript, or a session's store")
    command.add_argument(
        "query", nargs="+", metavar="QUERY", help="an id or words; put -- before one with a dash first"
    )
    command.add_argument("--rules", default="standard", help=f"as for the hook: {RULES_HELP} (default: standard)")
    command.add_argument("--limit", type=int, default=LIMIT, metavar="N", help=f"tokens to print (default: {LIMIT})")
    add_size_limit(command)


def run(arguments: Namespace) -> None:
    path = arguments.transcript
    store = Store(path) if is_a_store(path) else store_of(path, Ruleset.load(arguments.rules), arguments.max_megabytes)
    print(recall(store, None, " ".join(arguments.query), arguments.limit, estimate))
