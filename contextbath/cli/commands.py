"""The commands that need no workbench: `treat`, `init` and `serve`."""

import json
import sys
from argparse import Namespace

import contextbath
from contextbath.cases import Case
from contextbath.cli.outputs import refuse_overwrite
from contextbath.errors import InputError, require
from contextbath.files import display
from contextbath.readers import stream_cases
from contextbath.workbench.corpora.bundle import copy_bundle


def treat(arguments: Namespace) -> None:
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


def init(arguments: Namespace) -> None:
    written, left = copy_bundle(arguments.folder)
    for path in left:
        print(f"kept your {path}", file=sys.stderr)
    print(f"Wrote {len(written)} files. Open them with: jupyter lab {arguments.folder}")


def serve(arguments: Namespace) -> None:
    for module in ("fastapi", "uvicorn"):
        require(module, "server")
    from contextbath.server.process import run

    run(arguments.host, arguments.port, arguments.rules, arguments.workers, arguments.max_megabytes)


def _picked(arguments: Namespace) -> Case:
    """A number is a place in the file; failing that, `--pick` is an id."""
    found, number = None, 0
    for number, case in enumerate(stream_cases([arguments.file], max_megabytes=arguments.max_megabytes), 1):
        if arguments.pick == str(number):
            return case
        found = found or (case if arguments.pick in (None, case.id) else None)
    if found and (number == 1 or arguments.pick):
        return found
    problem = f"has no transcript {arguments.pick!r}" if arguments.pick else f"holds {number} transcripts"
    raise InputError(f"{display(arguments.file)}: {problem}; choose one with --pick N, from 1 to {number}")
