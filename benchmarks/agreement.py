"""Does `handover` rank methods as labelled probes do? python -m benchmarks.agreement CASES

The figure reads no labels, so the same evaluation gives both. It is taken again on the transcripts without their
labels, which replay then cuts short.
"""

import sys
from dataclasses import replace

import pandas as pd

import contextbath
from benchmarks.compactors import COMPACTORS
from contextbath.cases import Case
from contextbath.readers import stream_cases
from contextbath.workbench.variants.resolve import Spec

SHARES = (0.015, 0.04, 0.1)


def main(path: str) -> None:
    cases = list(stream_cases([path]))
    variants: list[Spec] = ["standard", "talk", "mask", "tail", *COMPACTORS]

    def points(corpus: list[Case], metric: str) -> pd.DataFrame:
        evaluation = contextbath.evaluate(corpus, variants, tokenizer="estimate", sweep=SHARES, details=False)
        return evaluation.frontier(metric).set_index(["variant", "share"])

    table = points(cases, "probes")[["probes", "handover"]]
    table["handover, replayed"] = points([replace(case, labels=None) for case in cases], "handover")["handover"]
    print((100 * table).round(1).to_string())
    print(f"Rank correlation with probes:\n{table.corr(method='spearman')['probes'].round(3).to_string()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
