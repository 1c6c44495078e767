"""The commands and their flags."""

import argparse
from typing import Any

from contextbath.files import MAX_MEGABYTES
from contextbath.version import __version__

_RULES = "keyword, standard, semantic or a TOML file"
_VARIANTS = f"{_RULES}; talk, tail, mask or recorded; langchain-trim or langchain-clear; or MODULE:FUNCTION. Repeatable"


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="contextbath",
        description="Compact an LLM agent's context without an LLM, and measure what that saves and loses.",
        allow_abbrev=False,
    )
    top.add_argument("--version", action="version", version=f"contextbath {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        # An abbreviation that works today would break when a flag is added.
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    _treat(command("treat", "Print the compact context of one transcript."))
    _evaluate(command("evaluate", "Score variants on cases or transcripts."))
    _compare(command("compare", "Compare variants with the first one, paired by transcript."))
    _audit(command("audit", "List caught, missed and doubtful corrections."))
    _tune(command("tune", "Search for the most reduction at a required recall, and write a rule set."))
    _fit(command("fit", "Refit the link scorer on labelled cases, and write its weights."))
    _fit_ranker(command("fit-ranker", "Refit the ranker on labelled cases, and write its weights."))
    _report(command("report", "Write an HTML report for stakeholders."))
    _demo(command("demo", "Evaluate the bundled corpora and write the report."))
    init = command("init", "Copy the notebooks and corpora into a folder. Nothing is overwritten.")
    init.add_argument("folder", metavar="DIR")
    _serve(command("serve", "Answer treatments over HTTP."))
    return top


def _treat(command: argparse.ArgumentParser) -> None:
    command.add_argument("file", metavar="FILE", help="a request, transcript or notes; - for stdin")
    command.add_argument("--rules", default="standard", help=f"{_RULES} (default: standard)")
    command.add_argument("--budget", type=int, metavar="N", help="the most tokens that the compact context may take")
    command.add_argument("--tokenizer", default="estimate", help="estimate (default), or a tiktoken encoding or model")
    command.add_argument("--pick", metavar="N|ID", help="which transcript of several, counted from 1, or a case's id")
    output = command.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the JSON response")
    output.add_argument("--explain", action="store_true", help="print every verdict with its rule and evidence")
    output.add_argument("--messages", action="store_true", help="print a chat history")
    command.add_argument(
        "--provider", choices=("openai", "anthropic"), help="the shape of --messages (default: openai)"
    )
    command.add_argument("--last-turns", type=int, metavar="N", help="with --messages, turns to keep verbatim")
    command.add_argument("--out", metavar="FILE", help="also save the treatment, archive included")
    _size_limit(command)


def _evaluate(command: argparse.ArgumentParser) -> None:
    _corpus(command, "standard, keyword, talk, mask, tail, recorded")
    _budget(command)
    command.add_argument("--sweep", action="store_true", help="also run at five budgets, for the frontier")
    command.add_argument("--losses", type=int, default=0, metavar="N", help="list the first variant's worst losses")
    command.add_argument("--json", action="store_true", help="print the summary as JSON")
    command.add_argument("--out", metavar="DIR", help="save the evaluation, which compare, audit and report can read")
    command.add_argument("--csv", metavar="DIR", help="write the tables as CSV")


def _compare(command: argparse.ArgumentParser) -> None:
    _corpus(command, "keyword, standard")
    _budget(command)
    command.add_argument(
        "--fail-under",
        action="append",
        default=[],
        metavar="[METRIC=]PERCENT",
        help="exit 1 if a variant after the first, or the only one, is under this (default metric: recall). Repeatable",
    )
    command.add_argument("--limit", type=int, default=5, metavar="N", help="disagreements to list (default: 5)")
    command.add_argument("--by-rule", action="store_true", help="print the last rule set's table of rules")
    command.add_argument("--ablate", action="store_true", help="switch off each rule of the last rule set in turn")
    command.add_argument("--out", metavar="DIR", help="save the evaluation")


def _audit(command: argparse.ArgumentParser) -> None:
    _corpus(command, "standard, keyword", cut="1, the whole transcript")
    command.add_argument("--limit", type=int, default=10, metavar="N", help="entries of each list (default: 10)")
    command.add_argument("--out", metavar="FILE", help="write every finding and the queue as CSV")


def _tune(command: argparse.ArgumentParser) -> None:
    _corpus(command, "standard", _RULES)
    command.add_argument("--recall", type=float, default=90, metavar="PERCENT", help="the recall to hold (default: 90)")
    command.add_argument("--metric", default="recall", help="which recall: must_keep, probes, ... (default: recall)")
    command.add_argument("--trials", type=int, default=40, metavar="N", help="(default: 40)")
    command.add_argument("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    command.add_argument("--out", default="tuned.toml", metavar="FILE", help="(default: tuned.toml)")


def _fit(command: argparse.ArgumentParser) -> None:
    command.add_argument("paths", nargs="+", metavar="PATH", help="case files or folders")
    command.add_argument("--rules", default="standard", help=f"{_RULES} (default: standard)")
    command.add_argument("--out", required=True, metavar="FILE", help="name it under [links] weights in a rule set")
    _size_limit(command)


def _fit_ranker(command: argparse.ArgumentParser) -> None:
    command.add_argument("paths", nargs="+", metavar="PATH", help="case files or folders")
    command.add_argument("--rules", default="standard", help=f"{_RULES} (default: standard)")
    command.add_argument("--out", required=True, metavar="FILE", help="name it under [selection] ranker in a rule set")
    command.add_argument("--fresh", action="store_true", help="start from nothing, and not from the rule set's weights")
    _size_limit(command)


def _report(command: argparse.ArgumentParser) -> None:
    _corpus(command, "standard, keyword, talk, mask, tail, recorded")
    _budget(command)
    command.add_argument("--case", metavar="ID", help="the case to show before and after (default: the median one)")
    _page(command)


def _demo(command: argparse.ArgumentParser) -> None:
    _running(command)
    _page(command)


def _serve(command: argparse.ArgumentParser) -> None:
    command.add_argument("--host", default="127.0.0.1", help="(default: 127.0.0.1)")
    command.add_argument("--port", type=int, default=8000, help="0 picks a free one (default: 8000)")
    command.add_argument(
        "--rules", action="append", default=[], help=f"{_RULES}. The first is the default, and requests can name any"
    )
    command.add_argument("--workers", type=int, metavar="N", help="treatments at a time (default: one a core)")
    command.add_argument("--max-megabytes", type=float, default=20, metavar="MB", help="of a body (default: 20)")


def _corpus(command: argparse.ArgumentParser, default: str, rules: str = _VARIANTS, cut: str = "0.6") -> None:
    command.add_argument("paths", nargs="+", metavar="PATH", help="files, folders or globs; - for stdin")
    command.add_argument("--rules", action="append", metavar="R", help=f"{rules} (default: {default})")
    where = f"where to cut a transcript without labels (default: {cut}). Repeatable"
    command.add_argument("--cut", type=float, action="append", metavar="SHARE", help=where)
    _running(command)
    _size_limit(command)


def _running(command: argparse.ArgumentParser) -> None:
    command.add_argument("--tokenizer", help="a tiktoken encoding or model, or estimate (default: o200k_base)")
    command.add_argument("--workers", type=int, metavar="N", help="processes (default: one a core)")
    command.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    command.add_argument("--no-cache", action="store_true", help="neither read nor write cached results")
    command.add_argument("--quiet", action="store_true", help="no progress bar")


def _budget(command: argparse.ArgumentParser) -> None:
    command.add_argument("--budget", type=int, metavar="N", help="tokens, in place of each case's own budget")


def _page(command: argparse.ArgumentParser) -> None:
    price: dict[str, Any] = {"type": float, "metavar": "PRICE"}
    command.add_argument("--price", **price, help="of a million input tokens (default: example prices)")
    command.add_argument("--cached-price", **price, help="of a million read from the prompt cache (default: --price)")
    command.add_argument("--cache-write-price", **price, help="of a million written to it (default: --price)")
    command.add_argument("--out", default="report.html", metavar="FILE", help="(default: report.html)")


def _size_limit(command: argparse.ArgumentParser) -> None:
    limit = f"the largest transcript to read (default: {MAX_MEGABYTES:g})"
    command.add_argument("--max-megabytes", type=float, default=MAX_MEGABYTES, metavar="MB", help=limit)
