"""Turn a person's answers about doubtful links into a case file."""

from dataclasses import replace
from typing import Any

import pandas as pd

from contextbath.cases import Case, Labels, write_cases
from contextbath.errors import InputError
from contextbath.files import PathLike, expanded
from contextbath.readers import stream_cases
from contextbath.values import Json
from contextbath.workbench.measure.evaluation import Evaluation

_ANSWER_KEYS = ("superseded", "contradictions", "rejected")


class Review:
    """The file is read again before each answer is written, so nothing that is in it is lost."""

    def __init__(self, evaluation: Evaluation, queue: pd.DataFrame, path: PathLike) -> None:
        self.path = expanded(path)
        self._evaluation = evaluation
        self.entries: list[Json] = [{str(key): value for key, value in row.items()} for row in queue.to_dict("records")]
        labelled = {(case.extra.get("reviewOf"), *pair) for case in self._saved() for pair in _answered(case)}
        self.answered = {at for at, e in enumerate(self.entries) if (e["case"], e["old"], e["new"]) in labelled}

    def answer(self, at: int, is_linked: bool) -> None:
        """Record that the entry at `at` is, or is not, a true link. A later answer replaces an earlier one."""
        entry, cases = self.entries[at], self._saved()
        fresh = self._evaluation.case(entry["case"])
        same = (
            n
            for n, case in enumerate(cases)
            if case.extra.get("reviewOf") == fresh.id and case.request == fresh.request
        )
        number = next(same, len(cases))
        if number == len(cases):
            is_taken = any(case.id == fresh.id for case in cases)
            name = f"{fresh.id} ({number + 1})" if is_taken else fresh.id
            cases.append(replace(fresh, id=name, extra=fresh.extra | {"reviewOf": fresh.id}))
        cases[number] = replace(cases[number], labels=_with_answer(cases[number].labels, entry, is_linked))
        write_cases(self.path, cases)
        self.answered.add(at)

    def _saved(self) -> list[Case]:
        if not self.path.exists() or (self.path.is_file() and not self.path.stat().st_size):
            return []
        cases = list(stream_cases([self.path])) if self.path.is_file() else []
        if not cases or any(case.labels is None and "format" in case.extra for case in cases):
            raise InputError(f"{self.path}: not a case file, and a review will not overwrite it")
        return cases


def _pair(label: Any) -> list[str]:
    return [label["old"], label["new"]] if isinstance(label, dict) else list(label)


def _answered(case: Case) -> list[list[str]]:
    labels = case.labels.to_dict() if case.labels else {}
    return [_pair(label) for key in _ANSWER_KEYS for label in labels.get(key, ())]


def _with_answer(labels: Labels | None, entry: Json, is_linked: bool) -> Labels:
    """`complete` is never set: the queue holds the doubts, not every pair."""
    pair, data = [entry["old"], entry["new"]], labels.to_dict() if labels else {}
    data |= {key: [label for label in data.get(key, ()) if _pair(label) != pair] for key in _ANSWER_KEYS}
    if not is_linked:
        data["rejected"].append(pair)
    elif entry["relation"] == "supersedes":
        data["superseded"].append({"old": pair[0], "new": pair[1], "kind": "reviewed"})
    else:
        data["contradictions"].append(pair)
    return Labels.model_validate({"complete": False} | data)
