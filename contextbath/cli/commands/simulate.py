"""`contextbath simulate`."""

import json
from argparse import ArgumentParser, Namespace

import contextbath
from contextbath.cli import flags
from contextbath.cli.evaluations import replay_options, saved_folder
from contextbath.cli.outputs import say_written
from contextbath.errors import InputError

SUMMARY = "Replay whole sessions, and say what compacting would do to the bill."


def add_flags(command: ArgumentParser) -> None:
    flags.add_corpus(command, "standard, talk, mask", cut=None)
    flags.add_thresholds(command)
    flags.add_sizes(command, "--budget", "tokens to compact to (default: 4000 8000 16000)")
    flags.add_least_quality(command)
    flags.add_prices(command)
    command.add_argument("--json", action="store_true", help="print the recommendation and the summary as JSON")
    command.add_argument("--out", metavar="DIR", help="write the tables as CSV")


def run(arguments: Namespace) -> None:
    if saved := saved_folder(arguments):
        raise InputError(f"{saved}: this is a saved evaluation; give the sessions themselves, or run `report` on it")
    least = flags.least_quality_of(arguments)
    simulation = contextbath.simulate(arguments.paths, **replay_options(arguments))
    if arguments.json:
        advice = simulation.recommend(least)
        chosen = {name: getattr(advice, name) for name in ("verdict", "variant", "threshold", "budget")}
        tables = {"summary": simulation.summary().reset_index(), "prices": simulation.prices}
        result = {"tokenizer": simulation.tokenizer, "recommendation": chosen | {"text": repr(advice)}}
        rows = {name: json.loads(table.to_json(orient="records")) for name, table in tables.items()}
        remarks = [*filter(None, [simulation.made_up()]), *simulation.remarks()]
        print(json.dumps(result | rows | {"remarks": remarks}, indent=2, ensure_ascii=False))
    else:
        print(simulation.describe(least))
    if arguments.out:
        say_written(simulation.to_csv(arguments.out))
