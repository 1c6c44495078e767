"""Score each project with a ranker that never saw it: python -m benchmarks.held_out ../shared FOLDER

FOLDER gets a rule set for each fold. They are used again if they are there, so empty it after a change to the features.
"""

import functools
import importlib.util
import json
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import contextbath
from contextbath.cases import Case
from contextbath.readers import stream_cases
from contextbath.treatment.rank.weights import to_toml
from contextbath.values import Json
from contextbath.workbench.tune.rank_training import learn, lessons_of

FITTED = ("handovers", "coding-runs", "support-runs", "ci-logs", "rule-updates")
SCORED = (*FITTED, "summarised-runs", "bookings", "working-notes")
SMALL_SHARE = 0.03


class Folds:
    """Each project that has whole sessions is a fold, and the other projects are dealt among those."""

    def __init__(self, shared: Path, folder: Path) -> None:
        self.shared, self._folder = shared, folder
        sessions, transcripts = (self._repositories(shared / name) for name in ("sessions", "transcripts"))
        self._repository = transcripts | sessions
        self._projects = sorted(set(sessions.values()))
        self.numbers = range(len(self._projects))

    def of(self, case_id: str) -> int:
        steps = case_id.split("/")
        project = self._repository.get(steps[0], "/".join(steps[:2]))
        if project in self._projects:
            return self._projects.index(project)
        return zlib.crc32(project.encode()) % len(self._projects)

    def corpus(self, name: str) -> Path:
        return next((self.shared / "corpora").glob(f"{name}.jsonl*"))

    def taught(self) -> Iterator[tuple[int | None, Case]]:
        """What the built-in ranker is fitted on. The bundled cases are in no fold, since none of them is scored."""
        outside = [*map(self.corpus, FITTED), self.shared / "sessions"]
        yield from ((self.of(case.id), case) for case in stream_cases(outside))
        bundled = [contextbath.bundled(name) for name in ("corrections/train", "agent-runs.jsonl")]
        yield from ((None, case) for case in stream_cases(bundled))

    @functools.cached_property
    def rules(self) -> list[contextbath.Ruleset]:
        paths = [self._folder.absolute() / f"ranker-{number}.toml" for number in self.numbers]
        standard = contextbath.Ruleset.load("standard")
        if not all(path.exists() for path in paths):
            self._folder.mkdir(parents=True, exist_ok=True)
            lessons = [(fold, lesson) for fold, case in self.taught() for lesson in lessons_of(case, standard)]
            for number, path in enumerate(paths):
                weights = learn([lesson for fold, lesson in lessons if fold != number])
                path.write_text(to_toml(weights), encoding="utf-8")
        return [standard.extend(name="standard", selection={"ranker": str(path)}) for path in paths]

    @staticmethod
    def _repositories(folder: Path) -> dict[str, str]:
        rows = map(json.loads, (folder / "sources.jsonl").read_text(encoding="utf-8").splitlines())
        return {row["file"].split("/")[0]: row["repo"] for row in rows}


def yardstick(shared: Path) -> Any:
    spec = importlib.util.spec_from_file_location("yardstick", shared / "score.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def figures(folds: Folds, corpus: str, share: float = 0) -> dict[str, float]:
    """The yardstick takes the cases in the file's order."""
    rules = iter([folds.rules[folds.of(case.id)] for case in stream_cases([folds.corpus(corpus)])])

    def method(request: Json, budget: int | None) -> Json:
        return contextbath.treat(request, next(rules), budget).to_dict()

    return dict(yardstick(folds.shared).score(folds.corpus(corpus), method, share=share))


def main(shared: str, folder: str) -> None:
    folds = Folds(Path(shared), Path(folder))
    for corpus, share in [("handovers", SMALL_SHARE), *((corpus, 0) for corpus in SCORED)]:
        found = figures(folds, corpus, share)
        print(
            corpus, f"at {share:.0%}" * bool(share), *(f"{name}={value}" for name, value in found.items()), flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
