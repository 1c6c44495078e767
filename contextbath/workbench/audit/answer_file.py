"""The case file of a review: one case for each session, known by its content and not by its name."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import count

from contextbath.cases import Case, Labels, write_cases
from contextbath.errors import InputError
from contextbath.files import PathLike, expanded
from contextbath.readers import stream_cases
from contextbath.request import Request
from contextbath.workbench.audit.answers import Answer, answers_in, with_answers
from contextbath.workbench.audit.transcripts import Transcript, growing_text
from contextbath.workbench.corpora.quotes import squeeze
from contextbath.workbench.corpora.replay import SPAN

REVIEW_OF = "reviewOf"
# These describe a cut, and the stored case is the whole transcript.
_OF_A_CUT = (SPAN, "neededBy", "recordedSummary")
_LEAST_SHARED_LINES = 0.8


@dataclass
class _Entry:
    case: Case

    @cached_property
    def text(self) -> str:
        return growing_text(self.case.request)

    @cached_property
    def answers(self) -> list[Answer]:
        """A case that no review wrote is left alone."""
        own = answers_in(self.case.labels) if REVIEW_OF in self.case.extra else []
        return [answer for answer in own if answer.verdict != "labelled"]

    def is_of(self, transcript: Transcript) -> bool:
        if REVIEW_OF not in self.case.extra:
            return False
        return self.text in transcript.text or self.text.startswith(transcript.text) or self._is_edited(transcript)

    def _is_edited(self, transcript: Transcript) -> bool:
        """Notes change in the middle too. Then the name, most lines and every answered quote must still be there."""
        if transcript.name not in (self.case.extra[REVIEW_OF], self.case.extra.get("transcript")):
            return False
        lines, text = set(self.text.split("\n")), squeeze(transcript.text)
        is_alike = len(lines.intersection(transcript.text.split("\n"))) >= _LEAST_SHARED_LINES * len(lines)
        return is_alike and all(quote in text for answer in self.answers for quote in (*answer.old, *answer.new))


class AnswerFile:
    """It is read again whenever it has changed on disk, so nothing that is in it is lost."""

    def __init__(self, path: PathLike) -> None:
        self.path = expanded(path).absolute()
        self._entries: list[_Entry] = []
        self._stamp: tuple[int, ...] = ()
        self.refresh()

    def refresh(self) -> bool:
        """True if somebody else had changed the file."""
        if (stamp := self._stamp_on_disk()) == self._stamp:
            return False
        self._entries, self._stamp = _without_copies(self._read()), stamp
        return True

    def by_case(self) -> dict[str, list[Answer]]:
        return {entry.case.id: entry.answers for entry in self._entries if entry.answers}

    def cases_of(self, transcript: Transcript) -> list[str]:
        return [entry.case.id for entry in self._entries if entry.is_of(transcript)]

    def answers_about(self, transcript: Transcript) -> list[Answer] | None:
        """`None` if the file does not have the transcript."""
        own = [entry for entry in self._entries if entry.is_of(transcript)]
        return [answer for entry in own for answer in entry.answers] if own else None

    def save(self, transcript: Transcript, scored: Callable[[], Case], added: Answer, removed: list[Answer]) -> None:
        """`scored` gives a case of the transcript, to take its budget and labels from."""
        own = [entry for entry in self._entries if entry.is_of(transcript)]
        case = reduce(_merged, (entry.case for entry in own)) if own else self._named(scored(), transcript.name)
        if not growing_text(case.request).startswith(transcript.text):
            case = _grown(case, transcript.request)
        extra = {key: value for key, value in case.extra.items() if key != SPAN}
        self._write(own, replace(case, labels=with_answers(case.labels, [added], removed), extra=extra))

    def remove(self, name: str, answer: Answer) -> None:
        for entry in [entry for entry in self._entries if entry.case.id == name and answer in entry.answers][:1]:
            self._write([entry], replace(entry.case, labels=with_answers(entry.case.labels, [], [answer])))

    def _write(self, replaced: Sequence[_Entry], case: Case) -> None:
        is_gone = [any(entry is other for other in replaced) for entry in self._entries]
        entries = [entry for entry, gone in zip(self._entries, is_gone, strict=True) if not gone]
        entries.insert([*is_gone, True].index(True), _Entry(case))
        write_cases(self.path, (entry.case for entry in entries))
        self._entries, self._stamp = entries, self._stamp_on_disk()

    def _named(self, case: Case, name: str) -> Case:
        taken = {entry.case.id for entry in self._entries}
        free = next(other for n in count(1) if (other := name if n == 1 else f"{name} ({n})") not in taken)
        return replace(case, id=free, extra=case.extra | {REVIEW_OF: name, "transcript": free})

    def _stamp_on_disk(self) -> tuple[int, ...]:
        try:
            status = self.path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _read(self) -> list[_Entry]:
        is_file = os.path.isfile(self.path)  # noqa: PTH113 (never raises)
        if not self._stamp_on_disk() or (is_file and not self.path.stat().st_size):
            return []
        cases = list(stream_cases([self.path])) if is_file else []
        if not cases or any(case.labels is None and "format" in case.extra for case in cases):
            raise InputError(
                f"{self.path}: not a case file, so it holds no answers, and a review will not overwrite it"
            )
        return list(map(_Entry, cases))


def _without_copies(entries: list[_Entry]) -> list[_Entry]:
    """Files that were joined, or written by an earlier release, may hold a session twice."""
    kept: list[_Entry] = []
    for entry in entries:
        at = next((at for at, other in enumerate(kept) if _are_copies(other, entry)), None)
        if at is None:
            kept.append(entry)
        else:
            kept[at] = _Entry(_merged(kept[at].case, entry.case))
    return kept


def _are_copies(first: _Entry, second: _Entry) -> bool:
    are_reviews = all(REVIEW_OF in entry.case.extra for entry in (first, second))
    return are_reviews and (first.text.startswith(second.text) or second.text.startswith(first.text))


def _merged(earlier: Case, later: Case) -> Case:
    """The longer request, and the labels of both. Where two answers differ, the later holds."""
    first, second = (case.labels.to_dict() if case.labels else {} for case in (earlier, later))
    for key, labels in second.items():
        if isinstance(labels, list) and isinstance(first.get(key), list):
            first[key] += [label for label in labels if label not in first[key]]
    newest = [answer for answer in answers_in(later.labels) if answer.verdict != "labelled"]
    longer = max(earlier, later, key=lambda case: len(case.request.flatten()))
    return replace(longer, id=earlier.id, labels=with_answers(Labels.model_validate(second | first), newest))


def _grown(case: Case, request: Request) -> Case:
    """The budget stays the same share. What the calls after a cut needed says nothing about the whole."""
    budget = case.budget and max(1, round(case.budget * len(request.flatten()) / len(case.request.flatten())))
    labels = case.labels.to_dict() if case.labels else {}
    if "neededBy" in case.extra:
        labels = {key: value for key, value in labels.items() if key not in ("neededIdentifiers", "neededLines")}
    extra = {key: value for key, value in case.extra.items() if key not in _OF_A_CUT}
    return replace(case, request=request, budget=budget, labels=Labels.model_validate(labels), extra=extra)
