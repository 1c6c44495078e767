"""The case file that `label` writes. It is only ever added to."""

import gzip
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from contextbath.cases import Case, Labels
from contextbath.errors import InputError
from contextbath.files import PathLike, expanded, naming, read_text, write_atomically
from contextbath.treatment.tokens import Counter
from contextbath.values import Json, fold_key, parse_json, well_formed
from contextbath.workbench.corpora.masking import masked_case
from contextbath.workbench.corpora.replay import replay
from contextbath.workbench.llm.labelling import Labelled

LABELLED_BY = "labelledBy"


def cases_to_label(transcripts: Iterable[Case], count: Counter, cuts: Sequence[float]) -> Iterator[Case]:
    """Masked, and cut as `evaluate` cuts them, with replay's labels. A case that has labels is already cut."""
    for transcript in map(masked_case, transcripts):
        yield from [transcript] if transcript.labels is not None else replay(transcript, count, cuts)


def has_probes(case: Case) -> bool:
    """The key counts, whatever it holds: a case file may use it for data of its own."""
    return "probes" in _label_keys(case)


def with_labels(case: Case, labelled: Labelled, model: str) -> Case:
    labels: Json = (case.labels.to_dict() if case.labels else {}) | {"probes": labelled.probes}
    if "corrections" not in _label_keys(case):
        labels["corrections"] = labelled.corrections
    return replace(case, labels=Labels.model_validate(labels), extra=case.extra | {LABELLED_BY: model})


class CaseFile:
    """A case is known by its text, so a transcript that has moved is not labelled twice, and one that has grown is."""

    def __init__(self, path: PathLike) -> None:
        self.path = expanded(path)
        self._lines: list[str] = []
        self._cases: list[Case] = []
        self._places: dict[str, int] = {}
        folder = next(folder for folder in self.path.absolute().parents if os.path.exists(folder))  # noqa: PTH110
        if os.path.isdir(self.path) or not (folder.is_dir() and os.access(folder, os.W_OK)):  # noqa: PTH112
            raise InputError(f"{path}: a file cannot be written there")
        text = read_text(self.path, float("inf")) if self.path.is_file() else ""
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                with naming(f"{path}: not a case file, so it is left as it is: line {number}"):
                    self._append(line, Case.of(_record(line)))

    @property
    def is_from_label(self) -> bool:
        return any(LABELLED_BY in case.extra for case in self._cases)

    def __len__(self) -> int:
        return len(self._cases)

    def lacking(self, cases: Iterable[Case]) -> list[Case]:
        """Those that are not here with probes, each once. For one that is here without, the file's own copy."""
        found: dict[str, Case] = {}
        for case in cases:
            identity = _identity(case)
            if (at := self._places.get(identity)) is None:
                found.setdefault(identity, case)
            elif not has_probes(self._cases[at]):
                found[identity] = self._cases[at]
        return list(found.values())

    def add(self, cases: Iterable[Case]) -> None:
        """Every other line stays as it was written."""
        taken = {case.id for case in self._cases}
        for case in cases:
            if (at := self._places.get(_identity(case))) is not None:
                if not has_probes(self._cases[at]):
                    self._lines[at], self._cases[at] = _line(case), case
                continue
            names = (case.id if copy == 1 else f"{case.id} ({copy})" for copy in range(1, len(taken) + 2))
            named = replace(case, id=next(name for name in names if name not in taken))
            taken.add(named.id)
            self._append(_line(named), named)
        lines = (f"{line}\n" for line in self._lines)
        write_atomically(
            self.path, gzip.compress("".join(lines).encode(), mtime=0) if self.path.suffix == ".gz" else lines
        )

    def _append(self, line: str, case: Case) -> None:
        self._places[_identity(case)] = len(self._cases)
        self._lines.append(line)
        self._cases.append(case)


def _record(line: str) -> Json:
    if not isinstance(record := parse_json(line), dict):
        raise InputError("expected a whole case, as one JSON object")
    return record


def _line(case: Case) -> str:
    return well_formed(json.dumps(case.to_dict(), ensure_ascii=False))


def _identity(case: Case) -> str:
    """A cut at the agent's own summary is a case apart, even where another cut falls on the same message."""
    return hashlib.sha256(json.dumps([case.request.flatten(), case.extra.get("recordedSummary")]).encode()).hexdigest()


def _label_keys(case: Case) -> set[str]:
    return set(map(fold_key, case.labels.to_dict())) if case.labels else set()
