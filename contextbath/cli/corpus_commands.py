"""The commands that read a corpus. The workbench loads only when one of them runs."""

import importlib
import json
import os
import re
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import contextbath
from contextbath.cli.outputs import refuse_overwrite
from contextbath.errors import InputError
from contextbath.readers import stream_cases

if TYPE_CHECKING:
    import pandas as pd

    from contextbath.workbench.measure.evaluation import Evaluation
    from contextbath.workbench.simulate.cost import Prices

GATE_FAILED = 1
_FUNCTION = re.compile(r"([A-Za-z_][\w.]+):([A-Za-z_]\w*)")
_LONGEST_QUOTE = 160


def evaluate(arguments: Namespace) -> None:
    evaluation = _evaluation(arguments, budget=arguments.budget, sweep=arguments.sweep)
    if arguments.json:
        rows = json.loads(evaluation.summary(by_corpus=True).reset_index().to_json(orient="records"))
        print(json.dumps({"tokenizer": evaluation.tokenizer, "summary": rows}, indent=2, ensure_ascii=False))
    else:
        print(evaluation)
        if arguments.sweep:
            labelled = evaluation.summary().columns.intersection(["recall", "probes"]).tolist()
            for metric in labelled or ["recall"]:
                points = evaluation.frontier(metric).set_index("variant")
                _print_table("At budgets that are a share of each input", points)
        if arguments.losses > 0:
            _print_quotes(
                f"The worst losses of {evaluation.variant()}", evaluation.worst_losses(limit=arguments.losses)
            )
    if arguments.csv:
        _wrote(evaluation.to_csv(arguments.csv))
    if arguments.out:
        _wrote(evaluation.save(arguments.out))


def compare(arguments: Namespace) -> int:
    from contextbath.workbench.measure.comparison import shortfalls

    floors = dict(map(_floor, arguments.fail_under))
    evaluation = _evaluation(arguments, ("keyword", "standard"), budget=arguments.budget)
    baseline, *candidates = _names(arguments, evaluation)
    print(evaluation)
    for candidate in candidates:
        if evaluation.cases[evaluation.cases["variant"] == candidate]["failed"].all():
            continue
        comparison = contextbath.compare(evaluation, baseline, candidate)
        print(f"\n{comparison}")
        for name, lost in comparison.disagreements().groupby("lost_by"):
            _print_quotes(f"Lost only by {name}: {len(lost)}", lost.head(max(0, arguments.limit)))
    if arguments.by_rule or arguments.ablate:
        _print_rules(arguments, evaluation, [baseline, *candidates])
    if arguments.out:
        _wrote(evaluation.save(arguments.out))
    faults = [fault for name in candidates or [baseline] if floors for fault in shortfalls(evaluation, name, floors)]
    for fault in faults:
        print(f"gate failed: {fault}", file=sys.stderr)
    return GATE_FAILED if faults else 0


def audit(arguments: Namespace) -> None:
    refuse_overwrite(arguments.out, arguments.paths)
    result = contextbath.audit(_evaluation(arguments, ("standard", "keyword"), cuts=arguments.cut or [1.0]))
    print(result.describe(max(0, arguments.limit)))
    if arguments.out:
        _wrote(result.to_csv(arguments.out))


def tune(arguments: Namespace) -> int:
    rules, *others = arguments.rules or ["standard"]
    if others:
        raise InputError("tune starts from one rule set; give --rules once")
    if not 0 < arguments.recall <= 100:
        raise InputError(f"--recall: expected a percentage above 0, got {arguments.recall:g}")
    refuse_overwrite(arguments.out, [*arguments.paths, rules])
    search = {"recall": _percent(arguments.recall) / 100, "metric": arguments.metric, "trials": arguments.trials}
    tuning = contextbath.tune(arguments.paths, rules, seed=arguments.seed, **search, **_options(arguments))
    print(tuning)
    _wrote(tuning.save(arguments.out))
    return 0 if tuning.is_met else GATE_FAILED


def fit(arguments: Namespace) -> None:
    from contextbath.workbench.tune import link_training

    refuse_overwrite(arguments.out, [*arguments.paths, arguments.rules])
    cases = stream_cases(arguments.paths, max_megabytes=arguments.max_megabytes)
    print(link_training.fit(cases, contextbath.Ruleset.load(arguments.rules), arguments.out))
    _wrote(arguments.out)


def fit_ranker(arguments: Namespace) -> None:
    from contextbath.workbench.tune import rank_training

    refuse_overwrite(arguments.out, [*arguments.paths, arguments.rules])
    cases = stream_cases(arguments.paths, max_megabytes=arguments.max_megabytes)
    rules = contextbath.Ruleset.load(arguments.rules)
    print(rank_training.fit_ranker(cases, rules, arguments.out, arguments.fresh))
    _wrote(arguments.out)


def report(arguments: Namespace) -> None:
    from contextbath.workbench.present.reporting import headline

    refuse_overwrite(arguments.out, arguments.paths)
    prices = _prices(arguments)
    evaluation = _evaluation(arguments, budget=arguments.budget, sweep=True)
    variant = _names(arguments, evaluation)[0]
    path = contextbath.report(evaluation, arguments.out, variant=variant, prices=prices, case=arguments.case)
    print(f"{headline(evaluation, variant)}\nWrote {path}")


def demo(arguments: Namespace) -> None:
    from contextbath.workbench.present import demo as job
    from contextbath.workbench.present.reporting import headline

    runs, corrections, path = job.demo(arguments.out, _prices(arguments), **_options(arguments))
    _print_table("Agent runs", runs.summary().filter(regex="cases|reduction|must_keep|needed"))
    _print_table("Corrections", corrections.summary().filter(regex="cases|_recall|_precision"))
    print(f"\nFigures are percentages. Tokens counted with {runs.tokenizer}. {job.NOTE}")
    print(f"\n{headline(runs, 'standard')}\nWrote {path}")


def _options(arguments: Namespace) -> dict[str, Any]:
    options = {name: getattr(arguments, name, None) for name in ("tokenizer", "workers", "scheduler", "max_megabytes")}
    options |= {
        "cuts": getattr(arguments, "cut", None),
        "cache": not arguments.no_cache,
        "progress": not arguments.quiet,
    }
    return {name: value for name, value in options.items() if value is not None}


def _saved(arguments: Namespace) -> Path | None:
    from contextbath.workbench.measure.storage import is_evaluation

    first = arguments.paths[0]
    return Path(first) if len(arguments.paths) == 1 and os.path.isdir(first) and is_evaluation(Path(first)) else None  # noqa: PTH112


def _evaluation(arguments: Namespace, default: Sequence[str] | None = None, **options: Any) -> "Evaluation":
    if saved := _saved(arguments):
        if arguments.tokenizer or arguments.cut or options.get("budget"):
            raise InputError(
                f"{saved}: a saved evaluation keeps its tokenizer, cuts and budgets; evaluate the corpus again"
            )
        return contextbath.Evaluation.load(saved)
    variants = [_function(name) or name for name in arguments.rules or default or ()]
    evaluation = contextbath.evaluate(arguments.paths, *filter(None, [variants]), **_options(arguments) | options)
    evaluation.variant()
    for (variant, error), cases in evaluation.cases[evaluation.cases["failed"]].groupby(["variant", "error"]):
        print(
            f"warning: {variant} failed on {len(cases)} case(s), first {cases['case'].iloc[0]}: {error}",
            file=sys.stderr,
        )
    return evaluation


def _names(arguments: Namespace, evaluation: "Evaluation") -> list[str]:
    """For a saved evaluation, `--rules` picks among its variants."""
    return (
        list(map(evaluation.variant, arguments.rules)) if _saved(arguments) and arguments.rules else evaluation.variants
    )


def _function(name: str) -> Any:
    if not (parts := _FUNCTION.fullmatch(name)) or os.path.exists(name):  # noqa: PTH110
        return None
    sys.path.insert(0, str(Path.cwd()))
    try:
        return getattr(importlib.import_module(parts[1]), parts[2])
    except (ImportError, AttributeError) as error:
        raise InputError(f"--rules {name}: {error}") from None


def _floor(text: str) -> tuple[str, float]:
    from contextbath.workbench.measure.metrics import metric_name

    metric, _, number = text.rpartition("=")
    try:
        percent = float(number.rstrip("%"))
    except ValueError:
        percent = -1
    if not percent >= 0:
        raise InputError(f"--fail-under: expected a percentage, such as 90 or must_keep=97; got {text!r}")
    return metric_name(metric or "recall"), percent if number.endswith("%") else _percent(percent)


def _percent(number: float) -> float:
    """Nobody gates at 0.9%, so up to 1 is a share."""
    return 100 * number if number <= 1 else number


def _prices(arguments: Namespace) -> "Prices | None":
    prices = (arguments.price, arguments.cached_price, arguments.cache_write_price)
    if arguments.price is None and any(price is not None for price in prices):
        raise InputError("--cached-price and --cache-write-price go with --price")
    return None if arguments.price is None else contextbath.Prices(*prices)


def _print_rules(arguments: Namespace, evaluation: "Evaluation", names: list[str]) -> None:
    variants = evaluation.provenance["variants"]
    name = evaluation.rule_set(next((name for name in reversed(names) if "rules" in variants[name]), None))
    if arguments.by_rule:
        rules = evaluation.rules[evaluation.rules["variant"] == name]
        _print_table(f"The rules of {name}", rules.drop(columns="variant").set_index("rule"))
    if arguments.ablate:
        if _saved(arguments) or "-" in arguments.paths:
            raise InputError("--ablate runs the rules again, so it needs the corpus as files")
        base = contextbath.Ruleset.from_table(variants[name]["rules"])
        changes = contextbath.ablate(arguments.paths, base, budget=arguments.budget, **_options(arguments))
        _print_table(f"The change in points when {name} goes without one rule", changes)


def _print_table(title: str, frame: "pd.DataFrame") -> None:
    from contextbath.workbench.measure.metrics import as_percent

    print(f"\n{title}\n{as_percent(frame).to_string(na_rep='-')}")


def _print_quotes(title: str, losses: "pd.DataFrame") -> None:
    print(f"\n{title}")
    for _, loss in losses.iterrows():
        cause = f"{loss['fate']}, rule {loss['rule']}" if loss["rule"] else loss["fate"]
        print(f"  {loss['case']} ({loss['label']}; {cause})\n    {loss['quote'][:_LONGEST_QUOTE]}")
        if loss.get("needed_by"):
            print(f"    needed by: {loss['needed_by'][:_LONGEST_QUOTE]}")


def _wrote(path: object) -> None:
    print(f"Wrote {path}", file=sys.stderr)
