"""`contextbath compare`."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import contextbath
from contextbath.cli.evaluations import evaluation_of, run_options, saved_folder, variant_names
from contextbath.cli.flags import add_budget, add_corpus, add_judge
from contextbath.cli.gates import add_gate, exit_code, floors_of
from contextbath.cli.outputs import print_quotes, print_table, say_written
from contextbath.errors import InputError

if TYPE_CHECKING:
    from contextbath.workbench.measure.evaluation import Evaluation


SUMMARY = "Compare variants with the first one, paired by transcript."


def add_flags(command: ArgumentParser) -> None:
    add_corpus(command, "keyword, standard")
    add_budget(command)
    add_judge(command)
    add_gate(
        command,
        "exit 1 if a variant after the first, or the only one, is under this (default metric: recall). Repeatable",
    )
    command.add_argument("--limit", type=int, default=5, metavar="N", help="lines of each list (default: 5)")
    command.add_argument("--by-rule", action="store_true", help="print the last rule set's table of rules")
    command.add_argument(
        "--behind",
        action="append",
        default=[],
        metavar="RULE[:COUNT]",
        help="list the lines behind a count of that table (default count: losses). Repeatable",
    )
    command.add_argument("--ablate", action="store_true", help="switch off each rule of the last rule set in turn")
    command.add_argument("--out", metavar="DIR", help="save the evaluation")


def run(arguments: Namespace) -> int:
    from contextbath.workbench.measure.comparison import shortfalls

    floors = floors_of(arguments.fail_under, "recall")
    evaluation = evaluation_of(arguments, ("keyword", "standard"), budget=arguments.budget)
    baseline, *candidates = variant_names(arguments, evaluation)
    print(evaluation)
    for candidate in candidates:
        if evaluation.cases[evaluation.cases["variant"] == candidate]["failed"].all():
            continue
        comparison = contextbath.compare(evaluation, baseline, candidate)
        print(f"\n{comparison}")
        for name, lost in comparison.disagreements().groupby("lost_by"):
            print_quotes(f"Lost only by {name}: {len(lost)}", lost.head(max(0, arguments.limit)))
        for name, lost in comparison.omissions().groupby("lost_by"):
            print_quotes(f"Missed by handover only under {name}: {len(lost)}", lost.head(max(0, arguments.limit)))
    if arguments.by_rule or arguments.behind or arguments.ablate:
        _print_rules(arguments, evaluation, [baseline, *candidates])
    if arguments.out:
        say_written(evaluation.save(arguments.out))
    gated = (candidates or [baseline]) if floors else []
    return exit_code([fault for name in gated for fault in shortfalls(evaluation, name, floors)])


def _print_rules(arguments: Namespace, evaluation: "Evaluation", names: list[str]) -> None:
    variants = evaluation.provenance["variants"]
    name = evaluation.rule_set(next((name for name in reversed(names) if "rules" in variants[name]), None))
    if arguments.by_rule:
        rules = evaluation.rules[evaluation.rules["variant"] == name]
        print_table(f"The rules of {name}", rules.drop(columns="variant").set_index("rule"))
        print("--behind RULE lists a rule's losses, and --behind RULE:COUNT the lines of any other count.")
    for given in arguments.behind:
        _print_behind(evaluation, name, given, max(0, arguments.limit))
    if arguments.ablate:
        if saved_folder(arguments) or "-" in arguments.paths:
            raise InputError("--ablate runs the rules again, so it needs the corpus as files")
        base = contextbath.Ruleset.from_table(variants[name]["rules"])
        changes = contextbath.ablate(arguments.paths, base, budget=arguments.budget, **run_options(arguments))
        print_table(f"The change in points when {name} goes without one rule", changes)


def _print_behind(evaluation: "Evaluation", variant: str, given: str, limit: int) -> None:
    is_a_rule = given in set(evaluation.rules["rule"])
    rule, count = (given, "losses") if is_a_rule or ":" not in given else given.rsplit(":", 1)
    rows = evaluation.behind(rule, count, variant)
    if "old" in rows:
        rows = rows.assign(label=rows["outcome"], fate=rows["certainty"], fragment=rows["new_fragment"])
        rows["quote"] = rows["old"] + " → " + rows["new"]
    elif "text" in rows:
        rows = rows.assign(label=rows["kind"], quote=rows["text"])
    print_quotes(f"Behind the {count} of the rule {rule}: {len(rows)} line(s)", rows.head(limit))
