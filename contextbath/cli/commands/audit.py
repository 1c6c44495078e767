"""`contextbath audit`."""

from argparse import ArgumentParser, Namespace

import contextbath
from contextbath.cli.evaluations import evaluation_of, variant_names
from contextbath.cli.flags import add_budget, add_corpus
from contextbath.cli.gates import add_gate, exit_code, floors_of
from contextbath.cli.outputs import refuse_overwrite, say_written

SUMMARY = "List the corrections that were left stale, caught or missed, and those to review."


def add_flags(command: ArgumentParser) -> None:
    add_corpus(command, "standard, keyword", cut="1, the whole transcript")
    add_budget(command)
    command.add_argument("--answers", metavar="FILE", help="count the answers that the reviewer saved in this file")
    command.add_argument("--detector", metavar="FILE", help="weights from fit-detector (default: the built-in ones)")
    add_gate(
        command,
        "exit 1 if a variant of --rules, or else the first, is under this: never_stale (the default), "
        "likely_never_stale, reviewed_precision, detector_precision or any metric of compare. Repeatable",
    )
    command.add_argument("--limit", type=int, default=10, metavar="N", help="entries of each list (default: 10)")
    command.add_argument("--out", metavar="FILE", help="write the stale corrections, the findings and the queue as CSV")


def run(arguments: Namespace) -> int:
    from contextbath.workbench.audit import gate
    from contextbath.workbench.audit.auditing import read_inputs

    floors = floors_of(arguments.fail_under, "never_stale", gate.FIGURES)
    refuse_overwrite(arguments.out, filter(None, [*arguments.paths, arguments.answers, arguments.detector]))
    read_inputs(arguments.answers, arguments.detector)  # a misspelt name should not wait for the evaluation
    evaluation = evaluation_of(arguments, ("standard", "keyword"), cuts=arguments.cut or [1.0], budget=arguments.budget)
    gated = variant_names(arguments, evaluation)[: None if arguments.rules else 1] if floors else []
    result = contextbath.audit(evaluation, answers=arguments.answers, detector=arguments.detector)
    print(result.describe(max(0, arguments.limit)))
    if arguments.out:
        say_written(result.to_csv(arguments.out))
    return exit_code([fault for name in gated for fault in gate.shortfalls(result, name, floors)])
