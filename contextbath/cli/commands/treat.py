"""`contextbath treat`."""

import json
import sys
from argparse import ArgumentParser, Namespace

import contextbath
from contextbath.cases import Case
from contextbath.cli.flags import RULES_HELP, add_columns, add_size_limit, columns_of
from contextbath.cli.outputs import refuse_overwrite
from contextbath.errors import InputError
from contextbath.files import display
from contextbath.readers import stream_cases

SUMMARY = "Print the compact context of one transcript."


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("file", metavar="FILE", help="a request, transcript or notes; - for stdin")
    command.add_argument("--rules", default="standard", help=f"{RULES_HELP} (default: standard)")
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
    add_size_limit(command)
    add_columns(command)


def run(arguments: Namespace) -> None:
    if not arguments.messages and (arguments.provider or arguments.last_turns is not None):
        raise InputError("--provider and --last-turns go with --messages")
    refuse_overwrite(arguments.out, [arguments.file, arguments.rules])
    rules = contextbath.Ruleset.load(arguments.rules)
    case = _picked(arguments)
    budget = case.budget if arguments.budget is None else arguments.budget
    treatment = contextbath.treat(case.request, rules, budget, arguments.tokenizer)
    for warning in treatment.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    if arguments.out:
        treatment.save(arguments.out)
    if arguments.json or arguments.messages:
        history = treatment.to_anthropic if arguments.provider == "anthropic" else treatment.to_messages
        result = treatment.to_dict() if arguments.json else history(arguments.last_turns or 0)
        print(json.dumps(result, indent=2, ensure_ascii=False))
    else:
        print(treatment.explain() if arguments.explain else treatment.compact_context)


def _picked(arguments: Namespace) -> Case:
    """A number is a place in the file; failing that, `--pick` is an id."""
    found, number = None, 0
    cases = stream_cases([arguments.file], max_megabytes=arguments.max_megabytes, columns=columns_of(arguments))
    for number, case in enumerate(cases, 1):
        if arguments.pick == str(number):
            return case
        found = found or (case if arguments.pick in (None, case.id) else None)
    if found and (number == 1 or arguments.pick):
        return found
    problem = f"has no transcript {arguments.pick!r}" if arguments.pick else f"holds {number} transcripts"
    raise InputError(f"{display(arguments.file)}: {problem}; choose one with --pick N, from 1 to {number}")
