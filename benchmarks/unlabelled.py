"""The figures of whole sessions with no labels, at 2,000 tokens: python -m benchmarks.unlabelled ../shared FOLDER

Each project is scored with a ranker that never saw it. FOLDER is that of benchmarks.held_out.
"""

import sys
from pathlib import Path

import pandas as pd

import contextbath
from benchmarks.compactors import person_and_names
from benchmarks.held_out import Folds
from contextbath.workbench.variants.resolve import Spec

BUDGET = 2000


def main(shared: str, folder: str) -> None:
    folds = Folds(Path(shared), Path(folder))
    summaries = []
    for project in sorted(path for path in Path(shared, "sessions").iterdir() if path.is_dir()):
        variants: list[Spec] = [folds.rules[folds.of(project.name)], "talk", "mask", "tail", person_and_names]
        sessions = sorted(project.glob("*.jsonl.gz"))
        summaries.append(contextbath.evaluate(sessions, variants, budget=BUDGET, details=False).summary())
    table = pd.concat(summaries)
    counts = table["cases"].groupby(level=0, sort=False).sum()
    weighted = table[["handover"]].mul(table["cases"], axis=0).groupby(level=0, sort=False).sum()
    print((100 * weighted.div(counts, axis=0)).round(1).assign(sessions=counts).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
