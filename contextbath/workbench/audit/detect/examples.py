"""Turn a case's labels into examples for the detector's three models."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from contextbath.cases import Case, Labels, SessionCorrection
from contextbath.workbench.audit.answers import answers_in
from contextbath.workbench.audit.detect.earlier import Earlier
from contextbath.workbench.audit.detect.signs import MOST_SENTENCES, Features, sentence_features, turn_features
from contextbath.workbench.audit.detect.turns import Dialogue, Statement, read_dialogue
from contextbath.workbench.audit.detect.weights import settings_of
from contextbath.workbench.corpora.quotes import squeeze
from contextbath.workbench.measure.link_scores import is_reviewed

# Corrections labelled as `superseded` are plainer than those of real sessions, and should not outvote them.
_SUPERSEDED_SHARE = 0.2


class Example(NamedTuple):
    """A choice among rows. Any row marked right will do."""

    model: str
    settings: tuple[str, ...]
    rows: list[Features]
    right: list[bool]
    size: float


class Lesson(NamedTuple):
    project: str
    corrections: int
    examples: list[Example]


def project_of(case: Case) -> str:
    """The case's `project`, or else the folder in its id. Empty if it has neither."""
    return str(case.extra.get("project") or case.id.rpartition("/")[0])


def corrections_of(case: Case) -> list[SessionCorrection]:
    if not (labels := case.labels):
        return []
    return [*labels.corrections, *(SessionCorrection.model_validate(pair.to_dict()) for pair in labels.superseded)]


def lesson_of(case: Case) -> Lesson | None:
    """A case teaches if it says which corrections its messages hold, even if none. A review says so of only some."""
    labels = case.labels
    if not labels or not case.request.messages:
        return None
    is_session = bool(labels.corrections) or labels.to_dict().get("corrections") == []
    is_partial = is_reviewed(labels) and not (is_session or labels.complete)
    if not (is_session or is_partial or labels.superseded or labels.complete):
        return None
    size = 1.0 if is_session or is_partial else _SUPERSEDED_SHARE
    dialogue = read_dialogue(case.request)
    said = [squeeze(statement.text) for statement in dialogue.statements]
    made: dict[int, list[SessionCorrection]] = {}
    repeats: set[int] = set()
    for correction in corrections_of(case):
        if turns := _turns_stating(correction, dialogue, said):
            made.setdefault(turns[0], []).append(correction)
            repeats.update(turns[1:])
    examples = turn_examples(dialogue, made, _not_rejected(labels, dialogue) if is_partial else repeats, size)
    earlier = Earlier(dialogue)
    for at, own in made.items():
        for model, rows, right in _sides(own, dialogue, at, said, earlier):
            examples += [Example(model, settings_of(dialogue, at), rows, right, size)] if any(right) else []
    return Lesson(project_of(case), len(made), examples)


def turn_examples(
    dialogue: Dialogue, made: Container[int], unknown: Container[int], size: float = 1.0
) -> list[Example]:
    """For each turn, a choice between its being a correction and its being none."""
    return [
        Example(
            "correction",
            settings_of(dialogue, at),
            [turn_features(dialogue, at), {}],
            [at in made, at not in made],
            size,
        )
        for at in dialogue.candidates()
        if at in made or at not in unknown
    ]


def _not_rejected(labels: Labels, dialogue: Dialogue) -> set[int]:
    rejected = {answer.message for answer in answers_in(labels) if answer.verdict == "rejected"}
    return {at for at, turn in enumerate(dialogue.turns) if turn.message not in rejected}


def _turns_stating(correction: SessionCorrection, dialogue: Dialogue, said: list[str]) -> list[int]:
    """First the turn that made the correction, then those that only repeat it."""
    first_old = next((place for place, is_old in enumerate(_quoted(said, correction.old)) if is_old), -1)
    is_new = _quoted(said, correction.new)
    turns = [at for at in dialogue.candidates() if any(is_new[place] for place in dialogue.turns[at].span)]
    if placed := [at for at in turns if dialogue.turns[at].message == (correction.model_extra or {}).get("message")]:
        return placed + [at for at in turns if at not in placed]
    return sorted(
        turns, key=lambda at: (dialogue.turns[at].span.stop <= first_old, dialogue.turns[at].speaker != correction.by)
    )


def _sides(
    corrections: list[SessionCorrection], dialogue: Dialogue, at: int, said: list[str], earlier: Earlier
) -> Iterator[tuple[str, list[Features], list[bool]]]:
    turn = dialogue.turns[at]
    prose = turn.prose[:MOST_SENTENCES]
    is_new = _quoted([squeeze(statement.text) for statement in prose], [q for c in corrections for q in c.new])
    yield "new", sentence_features(turn), is_new
    new: list[Statement] = [statement for statement, is_quoted in zip(prose, is_new, strict=True) if is_quoted]
    candidates = earlier.candidates(at, new or prose[:1])
    for correction in corrections:
        yield "old", list(candidates.values()), _quoted([said[place] for place in candidates], correction.old)


def _quoted(texts: list[str], quotes: Sequence[str]) -> list[bool]:
    """Which texts hold a quote, or are a fair part of one."""
    squeezed = [squeeze(quote) for quote in quotes]
    return [
        any(quote in text or (3 * len(text) > len(quote) and text in quote) for quote in squeezed) for text in texts
    ]
