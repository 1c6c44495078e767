"""`contextbath report`."""

import warnings
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import contextbath
from contextbath.cli import flags
from contextbath.cli.evaluations import evaluation_of, replay_options, saved_folder, variant_names
from contextbath.cli.outputs import refuse_overwrite
from contextbath.errors import InputError

if TYPE_CHECKING:
    from contextbath.workbench.simulate.simulation import Simulation

SUMMARY = "Write an HTML report that recommends a variant and a setting."


def add_flags(command: ArgumentParser) -> None:
    flags.add_corpus(command, "standard, talk, mask; without a bill also keyword, tail, recorded")
    flags.add_thresholds(command)
    sizes = "tokens to compact to. Repeatable (default: 4000, 8000, 16000; without a bill, each case's own)"
    command.add_argument("--budget", dest="budgets", type=int, action="append", metavar="N", help=sizes)
    flags.add_no_case_budgets(command)
    flags.add_least_quality(command)
    flags.add_judge(command)
    command.add_argument("--case", metavar="ID", help="the session to show before and after (default: the median one)")
    flags.add_page(command)


def run(arguments: Namespace) -> None:
    from contextbath.workbench.corpora.corpus import named_cases
    from contextbath.workbench.present.pages.scores import headline

    refuse_overwrite(arguments.out, arguments.paths)
    prices, least = flags.prices_of(arguments), flags.least_quality_of(arguments)
    page = {"out": arguments.out, "case": arguments.case, "least_quality": least}
    arguments.budget = arguments.budgets[-1] if arguments.budgets else None
    if "-" in arguments.paths:  # it can be read only once
        read = named_cases(arguments.paths, arguments.max_megabytes, flags.columns_of(arguments))
        arguments.paths = [case for _, case in read]
    simulation, note = _replayed(arguments) if _wants_a_bill(arguments) else (None, "")
    if simulation:
        path = contextbath.report(simulation, **page)
        print(*filter(None, [simulation.made_up(), repr(simulation.recommend(least))]), f"Wrote {path}", sep="\n")
    else:
        evaluation = evaluation_of(arguments, budget=arguments.budget, sweep=True)
        variant = variant_names(arguments, evaluation)[0]
        path = contextbath.report(evaluation, variant=variant, prices=prices, note=note, **page)
        print(*filter(None, [note, headline(evaluation, variant)]), f"Wrote {path}", sep="\n")


def _wants_a_bill(arguments: Namespace) -> bool:
    """Some flags are about cut cases. A replay asks a model for many more summaries, so that is never implied."""
    from contextbath.workbench.corpora.corpus import named_cases

    names = [name.strip().lower() for name in arguments.rules or ()]
    is_about_cuts = arguments.cut or arguments.judge or arguments.no_case_budgets or "@" in (arguments.case or "")
    if saved_folder(arguments) or is_about_cuts or "recorded" in names:
        if arguments.thresholds:
            raise InputError("--threshold replays whole sessions, so it goes with no saved evaluation, cut or judge")
        return False
    if arguments.thresholds or any(name.startswith("llm-summary") for name in names):
        return bool(arguments.thresholds)
    with warnings.catch_warnings(action="ignore"):  # they come again when the files are read in earnest
        cases = named_cases(arguments.paths, arguments.max_megabytes, flags.columns_of(arguments))
        return any(case.recording.calls or (arguments.price is not None and not case.labels) for _, case in cases)


def _replayed(arguments: Namespace) -> tuple["Simulation | None", str]:
    """Or else why there is no bill."""
    from contextbath.workbench.simulate.run import THRESHOLDS
    from contextbath.workbench.simulate.tariff import UnknownModelError

    if not arguments.thresholds and arguments.budgets and min(arguments.budgets) >= max(THRESHOLDS):
        return None, "There is no bill, since the budget is not below any threshold: give --threshold."
    try:
        simulation = contextbath.simulate(arguments.paths, **replay_options(arguments))
    except UnknownModelError as error:
        return None, f"There is no bill. {error}."
    advice = simulation.recommend()
    return (simulation, "") if advice.figures else (None, repr(advice))
