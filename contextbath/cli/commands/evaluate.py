"""`contextbath evaluate`."""

import json
from argparse import ArgumentParser, Namespace

from contextbath.cli.evaluations import evaluation_of
from contextbath.cli.flags import add_budget, add_corpus, add_judge
from contextbath.cli.outputs import print_quotes, print_table, say_written

SUMMARY = "Score variants on cases or transcripts."


def add_flags(command: ArgumentParser) -> None:
    add_corpus(command, "standard, keyword, talk, mask, tail, recorded")
    add_budget(command)
    add_judge(command)
    command.add_argument("--sweep", action="store_true", help="also run at five budgets, for the frontier")
    command.add_argument("--losses", type=int, default=0, metavar="N", help="list the first variant's worst losses")
    command.add_argument("--json", action="store_true", help="print the summary as JSON")
    command.add_argument("--out", metavar="DIR", help="save the evaluation, which compare, audit and report can read")
    command.add_argument("--csv", metavar="DIR", help="write the tables as CSV")


def run(arguments: Namespace) -> None:
    evaluation = evaluation_of(arguments, budget=arguments.budget, sweep=arguments.sweep)
    if arguments.json:
        rows = json.loads(evaluation.summary(by_corpus=True).reset_index().to_json(orient="records"))
        print(json.dumps({"tokenizer": evaluation.tokenizer, "summary": rows}, indent=2, ensure_ascii=False))
    else:
        print(evaluation)
        if arguments.sweep:
            labelled = evaluation.summary().columns.intersection(["handover", "recall", "probes"]).tolist()
            for metric in labelled or ["recall"]:
                points = evaluation.frontier(metric).set_index("variant")
                points = points[["share", "reduction", metric, "low", "high", "over_budget"]]
                print_table("At budgets that are a share of each input", points)
        if arguments.losses > 0:
            print_quotes(f"The worst losses of {evaluation.variant()}", evaluation.worst_losses(limit=arguments.losses))
    if arguments.csv:
        say_written(evaluation.to_csv(arguments.csv))
    if arguments.out:
        say_written(evaluation.save(arguments.out))
