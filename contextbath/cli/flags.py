"""The flags that several commands share, and their values."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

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
# In the order of the arguments of `Prices`.
_PRICES = {
    "--price": "of a million input tokens (default: the list prices of the model that the log names)",
    "--cached-price": "of a million read from the prompt cache (default: --price)",
    "--cache-write-price": "of a million written to it (default: --price)",
    "--output-price": "of a million output tokens (default: output is left out of the bill)",
    "--cache-write-1h-price": "of a million written to the cache for an hour (default: --cache-write-price)",
}


def add_corpus(command: ArgumentParser, default: str, rules: str = _VARIANTS, cut: str | None = "0.6") -> None:
    command.add_argument("paths", nargs="+", metavar="PATH", help="files, folders or globs; - for stdin")
    command.add_argument("--rules", action="append", metavar="R", help=f"{rules} (default: {default})")
    if cut:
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


def add_sizes(command: ArgumentParser, flag: str, about: str) -> None:
    command.add_argument(flag, dest=f"{flag[2:]}s", type=int, action="extend", nargs="+", metavar="N", help=about)


def add_thresholds(command: ArgumentParser) -> None:
    add_sizes(command, "--threshold", "tokens at which to compact a session (default: 25000 50000 100000)")


def add_least_quality(command: ArgumentParser) -> None:
    about = "the least handover figure that what is recommended must keep (default: 80)"
    command.add_argument("--least-quality", type=float, metavar="PERCENT", help=about)


def add_prices(command: ArgumentParser) -> None:
    for flag, about in _PRICES.items():
        command.add_argument(flag, type=float, metavar="PRICE", help=about)


def add_page(command: ArgumentParser) -> None:
    add_prices(command)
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


def least_quality_of(arguments: Namespace) -> float:
    from contextbath.workbench.simulate.advice import LEAST_QUALITY

    given = getattr(arguments, "least_quality", None)
    if given is not None and not 0 <= given <= 100:
        raise InputError(f"--least-quality: expected a percentage, such as 80; got {given:g}")
    return LEAST_QUALITY if given is None else percent_of(given) / 100


def prices_of(arguments: Namespace) -> "Prices | None":
    prices = {flag: getattr(arguments, flag[2:].replace("-", "_")) for flag in _PRICES}
    if arguments.price is None and (given := [flag for flag, price in prices.items() if price is not None]):
        raise InputError(f"{given[0]}: this and the other prices go with --price")
    return None if arguments.price is None else contextbath.Prices(*prices.values())
