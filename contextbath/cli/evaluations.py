"""From a command's flags to an evaluation, run now or saved earlier."""

import os
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import contextbath
from contextbath.cli.flags import columns_of, prices_of
from contextbath.errors import InputError
from contextbath.workbench.running.functions import named_function

if TYPE_CHECKING:
    from contextbath.workbench.measure.evaluation import Evaluation


def run_options(arguments: Namespace) -> dict[str, Any]:
    options = {name: getattr(arguments, name, None) for name in ("tokenizer", "workers", "scheduler", "max_megabytes")}
    options |= {
        "judge": getattr(arguments, "judge", None),
        "columns": columns_of(arguments),
        "cuts": getattr(arguments, "cut", None),
        "cache": not arguments.no_cache,
        "progress": not arguments.quiet,
        "case_budgets": False if getattr(arguments, "no_case_budgets", False) else None,
    }
    return {name: value for name, value in options.items() if value is not None}


def replay_options(arguments: Namespace) -> dict[str, Any]:
    options = run_options(arguments) | {name: getattr(arguments, name, None) for name in ("thresholds", "budgets")}
    options |= {
        "prices": prices_of(arguments),
        "variants": getattr(arguments, "rules", None) and variants_of(arguments),
    }
    return {name: value for name, value in options.items() if value is not None}


def variants_of(arguments: Namespace, default: Sequence[str] | None = None) -> list[Any]:
    return [named_function(name) or name for name in arguments.rules or default or ()]


def saved_folder(arguments: Namespace) -> Path | None:
    from contextbath.workbench.measure.storage import is_evaluation

    first = arguments.paths[0]
    is_a_folder = len(arguments.paths) == 1 and isinstance(first, str) and os.path.isdir(first)  # noqa: PTH112
    return Path(first) if is_a_folder and is_evaluation(Path(first)) else None


def evaluation_of(arguments: Namespace, default: Sequence[str] | None = None, **options: Any) -> "Evaluation":
    if saved := saved_folder(arguments):
        if any(getattr(arguments, flag, None) for flag in ("tokenizer", "cut", "budget", "no_case_budgets", "judge")):
            raise InputError(
                f"{saved}: a saved evaluation keeps its tokenizer, cuts, budgets and judge; evaluate the corpus again"
            )
        return contextbath.Evaluation.load(saved)
    variants = variants_of(arguments, default)
    evaluation = contextbath.evaluate(arguments.paths, *filter(None, [variants]), **run_options(arguments) | options)
    evaluation.variant()
    return evaluation


def variant_names(arguments: Namespace, evaluation: "Evaluation") -> list[str]:
    """For a saved evaluation, `--rules` picks among its variants."""
    return (
        list(map(evaluation.variant, arguments.rules))
        if saved_folder(arguments) and arguments.rules
        else evaluation.variants
    )
