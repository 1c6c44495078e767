"""Two workers against one, and peak memory, on 200 and 2,000 transcripts: python -m benchmarks.workers"""

import itertools
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import contextbath
from benchmarks.growth import peak_mebibytes
from contextbath.cases import write_cases
from contextbath.readers import stream_cases


def _seconds(corpus: Path, workers: int) -> float:
    started = time.perf_counter()
    contextbath.evaluate(corpus, workers=workers, cache=False, progress=False)
    return time.perf_counter() - started


def main() -> None:
    bundled = contextbath.bundled("agent-runs.jsonl")
    runs = list(stream_cases([bundled]))
    for size in (200, 2000):
        with tempfile.TemporaryDirectory() as folder:
            copies = (replace(run, id=str(n)) for n, run in enumerate(itertools.islice(itertools.cycle(runs), size)))
            corpus = write_cases(Path(folder, "corpus.jsonl"), copies)
            _seconds(bundled, 1)  # imports and the vocabulary load once a process, so neither side is charged for them
            one = _seconds(corpus, 1)
            _seconds(bundled, 2)
            two = _seconds(corpus, 2)
        print(f"{size} transcripts: {one:.1f} s with one worker, {two:.1f} s with two, {one / two:.2f} times as fast;")
        print(f"  peak memory so far {peak_mebibytes():.0f} MiB", flush=True)


if __name__ == "__main__":
    main()
