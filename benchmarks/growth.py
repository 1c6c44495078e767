"""The cost of ten times the input, and the memory for 50 MB: python -m benchmarks.growth [SHAPE...]"""

import functools
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import contextbath
from benchmarks.inputs import SHAPES
from benchmarks.timing import best_times

SMALL, HUGE = 100_000, 50_000_000


def peak_mebibytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _treat_huge(shape: str) -> str:
    request = SHAPES[shape](HUGE)
    (seconds,) = best_times(lambda: contextbath.treat(request).to_dict(), rounds=1)
    return f"{shape}: 50 MB takes {seconds:.0f} s and peaks at {peak_mebibytes():.0f} MiB"


def main(shapes: list[str]) -> None:
    for shape in shapes:
        make = SHAPES[shape]
        small, large = best_times(*(functools.partial(contextbath.treat, make(size)) for size in (SMALL, 10 * SMALL)))
        print(f"{shape}: {small:.2f} s for 0.1 MB, {large:.2f} s for 1 MB, {large / small:.1f} times", flush=True)
    for shape in shapes:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            print(fresh.submit(_treat_huge, shape).result(), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(SHAPES))
