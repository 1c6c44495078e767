"""The flags that several commands share, and their values."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

import contextbath
from contextbath.errors import InputError
from contextbath.files import MAX_MEGABYTES

if TYPE_CHECKING:
    from contextbath.workbench.simulate.cost import Prices

RULES_HELP = "keyword, standard, semantic or a TOML file"
_VARIANTS = (
    f"{RULES_HELP}; talk, tail, mask or recorded; langchain-trim or langchain-clear; llm-summary[:MODEL] or "
    "llm-summary-of-standard[:MODEL]; or MODULE:FUNCTION. Repeatable"
)


def add_corpus(command: ArgumentParser, default: str, rules: str = _VARIANTS, cut: str = "0.6") -> None:
    command.add_argument("paths", nargs="+", metavar="PATH", help="files, folders or globs; - for stdin")
    command.add_argument("--rules", action="append", metavar="R", help=f"{rules} (default: {default})")
    where = f"where to cut a transcript without labels (default: {cut}). Repeatable"
    command.add_argument("--cut", type=float, action="append", metavar="SHARE", help=where)
    add_running(command)
    add_size_limit(command)
    add_columns(command)


def add_running(command: ArgumentParser) -> None:
    command.add_argument("--tokenizer", help="a tiktoken encoding or model, or estimate (default: o200k_base)")
    command.add_argument("--workers", type=int, metavar="N", help="processes (default: one a core)")
    command.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    command.add_argument("--no-cache", action="store_true", help="neither read nor write cached results")
    command.add_argument("--quiet", action="store_true", help="no progress bar")


def add_budget(command: ArgumentParser) -> None:
    command.add_argument("--budget", type=int, metavar="N", help="tokens, in place of each case's own budget")
    add_no_case_budgets(command)


def add_no_case_budgets(command: ArgumentParser) -> None:
    command.add_argument("--no-case-budgets", action="store_true", help="set aside the budgets that a case file gives")


def add_judge(command: ArgumentParser) -> None:
    models = "openai:NAME, anthropic:NAME or MODULE:FUNCTION"
    command.add_argument("--judge", metavar="MODEL", help=f"send it each compact text, to answer the probes: {models}")


def add_page(command: ArgumentParser) -> None:
    price: dict[str, Any] = {"type": float, "metavar": "PRICE"}
    command.add_argument("--price", **price, help="of a million input tokens (default: example prices)")
    command.add_argument("--cached-price", **price, help="of a million read from the prompt cache (default: --price)")
    command.add_argument("--cache-write-price", **price, help="of a million written to it (default: --price)")
    command.add_argument("--out", default="report.html", metavar="FILE", help="(default: report.html)")


def add_size_limit(command: ArgumentParser) -> None:
    limit = f"the largest transcript to read (default: {MAX_MEGABYTES:g})"
    command.add_argument("--max-megabytes", type=float, default=MAX_MEGABYTES, metavar="MB", help=limit)


def add_columns(command: ArgumentParser) -> None:
    meanings = "role, content, conversation, order, messages and so on"
    about = f"which column of a table holds what, as in content=text: {meanings}. Repeatable"
    command.add_argument("--column", action="append", metavar="MEANING=NAME", help=about)


def columns_of(arguments: Namespace) -> dict[str, str] | None:
    columns = {}
    for pair in getattr(arguments, "column", None) or ():
        meaning, _, name = pair.partition("=")
        if not name.strip():
            raise InputError(f"--column: expected MEANING=NAME, such as content=text; got {pair!r}")
        columns[meaning] = name
    return columns or None


def percent_of(number: float) -> float:
    """Nobody gates at 0.9%, so up to 1 is a share."""
    return 100 * number if number <= 1 else number


def prices_of(arguments: Namespace) -> "Prices | None":
    prices = (arguments.price, arguments.cached_price, arguments.cache_write_price)
    if arguments.price is None and any(price is not None for price in prices):
        raise InputError("--cached-price and --cache-write-price go with --price")
    return None if arguments.price is None else contextbath.Prices(*prices)
