"""`contextbath hook`. Whatever goes wrong, it exits 0 and in time, so that it never holds up the agent."""

import json
import os
import shlex
import shutil
import sys
import threading
from argparse import ArgumentParser, Namespace

from contextbath.cli.flags import RULES_HELP, add_size_limit
from contextbath.errors import InputError
from contextbath.files import STDIN, display, expanded, read_text
from contextbath.rulesets.ruleset import BUILT_IN, Ruleset
from contextbath.session.transcripts import handover

SUMMARY = "As Claude Code's SessionStart hook, print a handover after a compaction."


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("--rules", default="standard", help=f"{RULES_HELP} (default: standard)")
    command.add_argument("--timeout", type=float, default=30, metavar="SECONDS", help="when to give up (default: 30)")
    add_size_limit(command)


def run(arguments: Namespace) -> None:
    timer = threading.Timer(arguments.timeout, _give_up, [arguments.timeout])
    timer.start()
    try:
        text = _handover(arguments)
    except Exception as error:
        # The text of an unforeseen error could quote the transcript, unmasked.
        text, cause = "", error if isinstance(error, InputError) else type(error).__name__
        print(f"contextbath: no handover: {cause}", file=sys.stderr)
    finally:
        timer.cancel()
    if text:
        print(text)


def _handover(arguments: Namespace) -> str:
    try:
        event = json.loads(read_text(STDIN, max_megabytes=1))
    except json.JSONDecodeError as error:
        raise InputError(f"stdin: expected a hook's event as JSON: {error}") from None
    if not isinstance(event, dict):
        raise InputError("stdin: expected a hook's event, which is a JSON object")
    if (event.get("hook_event_name", "SessionStart"), event.get("source", "compact")) != ("SessionStart", "compact"):
        return ""
    if not isinstance(name := event.get("transcript_path"), str):
        raise InputError("stdin: the event has no transcript_path")
    if not (path := expanded(name).absolute()).is_file():
        raise InputError(f"{display(name)}: there is no such transcript")
    program = ["contextbath"] if shutil.which("contextbath") else [sys.executable, "-m", "contextbath"]
    rules = arguments.rules if arguments.rules in BUILT_IN else display(expanded(arguments.rules).absolute())
    command = [*program, "recall", *([] if rules == "standard" else ["--rules", rules]), display(path)]
    return handover(path, Ruleset.load(arguments.rules), shlex.join(command), arguments.max_megabytes)


def _give_up(seconds: float) -> None:
    """The main thread may be waiting on its input, which only an exit can end."""
    print(f"contextbath: no handover: not done after {seconds:g} seconds", file=sys.stderr, flush=True)
    os._exit(0)
