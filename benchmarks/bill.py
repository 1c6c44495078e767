"""Check the replay's bill against the logs: python -m benchmarks.bill ../shared

With a FOLDER of folds, as for benchmarks.held_out, it also replays three thresholds, each project under a ranker that
never saw it.
"""

import gzip
import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

import contextbath
from benchmarks.held_out import Folds
from contextbath.readers import stream_cases
from contextbath.recording import Recording
from contextbath.workbench.measure.metrics import as_percent
from contextbath.workbench.simulate.advice import LEAST_QUALITY, recommend
from contextbath.workbench.simulate.cost import Prices
from contextbath.workbench.simulate.totals import totals

FLAT = Prices(input=5, cached=0.5, cache_write=6.25, output=25, cache_write_1h=10)
NEVER, BUDGET = 10**9, 8_000


def logged_cost(path: Path, prices: Prices) -> float:
    """A sum over the raw lines of a Claude Code or Codex log, which shares no code with the readers."""
    replies, totals = {}, {}
    for line in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
        if line.get("type") == "assistant" and line["message"].get("model") != "<synthetic>":
            replies[line["message"]["id"]] = line["message"]["usage"]
        elif line.get("type") == "event_msg" and line["payload"].get("info"):
            totals = line["payload"]["info"]["total_token_usage"]
    cached, output = totals.get("cached_input_tokens", 0), prices.output or 0
    cost = (totals.get("input_tokens", 0) - cached) * prices.input + cached * prices.to_read
    cost += totals.get("output_tokens", 0) * output
    for usage in replies.values():
        hour = usage.get("cache_creation", {}).get("ephemeral_1h_input_tokens", 0)
        cost += usage["input_tokens"] * prices.input + usage["cache_read_input_tokens"] * prices.to_read
        cost += (usage["cache_creation_input_tokens"] - hour) * prices.to_write + hour * prices.to_write_1h
        cost += usage["output_tokens"] * output
    return float(cost / 1e6)


def spread(title: str, ours: "pd.Series[float]", theirs: "pd.Series[float]") -> None:
    errors = ours / theirs - 1
    points = ", ".join(f"{errors.quantile(share):+.1%}" for share in (0, 0.05, 0.5, 0.95, 1))
    print(f"{title}: {ours.sum():,.2f} against {theirs.sum():,.2f} ({ours.sum() / theirs.sum() - 1:+.2%})")
    print(
        f"  by session (least, 5%, median, 95%, most): {points}; {(errors.abs() <= 0.1).sum()} within 10%", flush=True
    )


def check(paths: list[Path]) -> None:
    cases = list(stream_cases(paths))
    bare = [replace(case, recording=Recording(compactions=case.recording.compactions)) for case in cases]
    flat, listed, blind = (
        contextbath.simulate(corpus, "tail", NEVER, 1, prices, progress=False).sessions
        for corpus, prices in ((cases, FLAT), (cases, None), (bare, FLAT))
    )
    spread("recorded_cost and a plain sum", flat["recorded_cost"], pd.Series([logged_cost(p, FLAT) for p in paths]))
    spread("baseline_cost and recorded_cost", listed["baseline_cost"], listed["recorded_cost"])
    spread("the same with the usage hidden", blind["baseline_cost"], flat["recorded_cost"])


def held_out(folds: Folds, paths: list[Path]) -> Iterator[pd.DataFrame]:
    for number, rules in enumerate(folds.rules):
        own = [path for path in paths if folds.of(f"{path.parent.name}/{path.name}") == number]
        yield contextbath.simulate(own, [rules, "talk", "mask"], budgets=BUDGET).sessions


def main(shared: str, folder: str | None = None) -> None:
    paths = sorted(Path(shared, "sessions").glob("*/*.jsonl.gz"))
    check(paths)
    if folder:
        summary = totals(pd.concat(held_out(Folds(Path(shared), Path(folder)), paths), ignore_index=True))
        shown = summary.filter(regex="^(compact|saving|handover$|calls|corrections|stale)")
        print(as_percent(shown).to_string(), recommend(summary, LEAST_QUALITY, "$"), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
