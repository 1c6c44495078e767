"""What is known of a case's corrections: a person's answers, and its other labels. Both are stored as labels."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from contextbath.cases import Labels
from contextbath.values import Json
from contextbath.workbench.corpora.quotes import squeeze
from contextbath.workbench.measure.link_scores import is_link_of, is_reviewed, rejected_pairs
from contextbath.workbench.measure.needs import REVIEWED

Verdict = Literal["confirmed", "rejected", "labelled"]
_MESSAGES = "rejectedMessages"
_KEYS = ("superseded", "contradictions", "rejected", _MESSAGES)


class Answer(NamedTuple):
    """Quotes are squeezed. Any one of a side will do, and only a label under `corrections` has several."""

    verdict: Verdict
    relation: str
    old: tuple[str, ...]
    new: tuple[str, ...]
    message: int | None = None
    """Where the new side was said. With it, a rejection says that the message corrects nothing at all."""
    old_message: int | None = None

    def is_about_link(self, relation: str, notes: Sequence[str]) -> bool:
        """A rejected pair is linked in neither way."""
        pairs = ((old, new) for old in self.old for new in self.new)
        is_alike = self.verdict == "rejected" or relation == self.relation
        return is_alike and any(is_link_of(relation, notes, pair) for pair in pairs)

    @property
    def is_about_a_message(self) -> bool:
        return self.relation == "supersedes" and (self.verdict != "rejected" or self.message is not None)


def answers_in(labels: Labels | None) -> list[Answer]:
    if labels is None:
        return []
    found = [
        _answer("confirmed" if label.kind == REVIEWED else "labelled", "supersedes", label.to_dict())
        for label in labels.superseded
    ]
    flags: Verdict = "confirmed" if is_reviewed(labels) else "labelled"
    found += [_answer(flags, "contradicts", pair) for pair in labels.contradictions]
    messages = [_answer("rejected", "supersedes", label) for label in _rejected_messages(labels)]
    pairs = [_answer("rejected", "supersedes", pair) for pair in rejected_pairs(labels)]
    found += [*messages, *(pair for pair in pairs if not any(_is_same(pair, other) for other in messages))]
    for label in labels.corrections:
        found.append(Answer("labelled", "supersedes", tuple(map(squeeze, label.old)), tuple(map(squeeze, label.new))))
    return found


def with_answers(labels: Labels | None, added: Sequence[Answer], removed: Sequence[Answer] = ()) -> Labels:
    """An answer replaces any other about the same pair. `complete` is never set: a queue does not hold every pair."""
    data = labels.to_dict() if labels else {}
    for key in _KEYS:
        given = data.get(key)
        data[key] = [
            label
            for label in (given if isinstance(given, list) else ())
            if not (_is_pair(label) and any(_is_same(_answer("labelled", "", label), a) for a in (*added, *removed)))
        ]
    for answer in added:
        pair = [answer.old[0], answer.new[0]]
        places = {"message": answer.message, "oldMessage": answer.old_message}
        label: Json = {"old": pair[0], "new": pair[1]} | {key: at for key, at in places.items() if at is not None}
        if answer.verdict == "rejected":
            data["rejected"].append(pair)
            data[_MESSAGES] += [label] * (answer.message is not None)
        elif answer.relation == "supersedes":
            data["superseded"].append(label | {"kind": REVIEWED})
        else:
            data["contradictions"].append(pair)
    return Labels.model_validate({"complete": False} | data)


def _answer(verdict: Verdict, relation: str, label: Any) -> Answer:
    if not isinstance(label, dict):
        label = {"old": label[0], "new": label[1]}
    message, old_message = (at if type(at := label.get(key)) is int else None for key in ("message", "oldMessage"))
    return Answer(verdict, relation, (squeeze(label["old"]),), (squeeze(label["new"]),), message, old_message)


def _is_same(first: Answer, second: Answer) -> bool:
    """The same words at two places of a session are two pairs."""
    is_one_place = None in (first.message, second.message) or first.message == second.message
    return is_one_place and (first.old, first.new) == (second.old, second.new)


def _rejected_messages(labels: Labels) -> list[Json]:
    given = (labels.model_extra or {}).get(_MESSAGES)
    return list(filter(_is_pair, given)) if isinstance(given, list) else []


def _is_pair(label: Any) -> bool:
    sides = [label.get("old"), label.get("new")] if isinstance(label, dict) else label
    return isinstance(sides, list) and len(sides) == 2 and all(isinstance(side, str) for side in sides)
