"""Draw the README's chart, each project with a ranker that never saw it.

python -m benchmarks.frontier ../shared FOLDER docs/images/frontier.png, with the FOLDER of benchmarks.held_out
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import contextbath
from benchmarks.held_out import Folds
from contextbath.readers import stream_cases
from contextbath.workbench.corpora.masking import masked_case
from contextbath.workbench.variants.resolve import Spec

SHARES = (0.01, 0.02, 0.03, 0.05, 0.1, 0.2)


def main(shared: str, folder: str, out: str) -> None:
    folds = Folds(Path(shared), Path(folder))
    cases = list(map(masked_case, stream_cases([folds.corpus("handovers")])))
    rules = {case.request.flatten(): folds.rules[folds.of(case.id)] for case in cases}

    def held_out(request: contextbath.Request, budget: int | None) -> str:
        return contextbath.treat(request, rules[request.flatten()], budget).compact_context

    variants: dict[str, Spec] = {"standard": held_out, "talk": "talk", "mask": "mask", "tail": "tail"}
    evaluation = contextbath.evaluate(cases, variants, tokenizer="estimate", sweep=SHARES, details=False, workers=1)
    contextbath.plots.frontier(evaluation, "probes")
    plt.savefig(out, dpi=110, bbox_inches="tight")
    print(evaluation.frontier("probes").round(3).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
