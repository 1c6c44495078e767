"""A 3 × 3 `simulate` against one `evaluate` of the same corpus and rules: python -m benchmarks.grid [PATH...]"""

import sys

import contextbath
from benchmarks.timing import best_times

MOST = 15


def main(*paths: str) -> int:
    corpus = list(paths) or contextbath.bundled("sessions")
    # Imports, the vocabulary and the price list load once a process, so neither side is charged for them.
    warm_up = contextbath.bundled("samples")
    contextbath.evaluate(warm_up, "standard", workers=1, cache=False, progress=False)
    contextbath.simulate(warm_up, "standard", 1000, 500, contextbath.Prices(1), workers=1, cache=False, progress=False)
    once, grid = best_times(
        lambda: contextbath.evaluate(corpus, "standard", workers=1, cache=False, progress=False),
        lambda: contextbath.simulate(corpus, "standard", workers=1, cache=False, progress=False),
        rounds=1,
    )
    print(f"evaluate {once:.1f} s, simulate {grid:.1f} s: {grid / once:.1f} times as long (at most {MOST})")
    return grid > MOST * once


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
