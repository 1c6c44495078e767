"""Which corrections were left stale or missed: against labels, and as a queue of doubts where there are none."""

import difflib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from contextbath.errors import InputError
from contextbath.files import PathLike
from contextbath.workbench.audit import describing
from contextbath.workbench.audit.answer_file import AnswerFile
from contextbath.workbench.audit.detect.weights import Weights, load_weights
from contextbath.workbench.audit.outcomes import SAFE, STALE, UNCLEAR
from contextbath.workbench.audit.review import Review
from contextbath.workbench.audit.reviewer import widget_for
from contextbath.workbench.audit.survey import DETECTOR, Survey, survey
from contextbath.workbench.measure.evaluation import Evaluation
from contextbath.workbench.measure.storage import write_csv

OUTCOMES = ("caught", "missed", "false")
BASES = ("confirmed", "labelled", "likely")
_COLUMNS = ["case", "variant", "relation", "kind", "old", "new", "differs", "certainty", "rule", "score", "why"]
_OF_A_MESSAGE = ["message", "by", "offers", "offer_messages"]
_OF_A_CORRECTION = ["variant", "basis", "outcome", "case", "old_message", "message", "old", "new", "probability"]
_UNSEEN = "unseen"
_SHOWN = 10


@dataclass(frozen=True, repr=False)
class Audit:
    evaluation: Evaluation
    variant: str | None
    _weights: Weights | None = None
    _answers: AnswerFile | None = None

    @cached_property
    def corrections(self) -> pd.DataFrame:
        """A row for each confirmed, labelled or likely correction and each variant, with its `outcome`."""
        rows = [
            (name, basis, pair.outcomes.get(name), pair.case, pair.old_message, pair.message, *sides, probability)
            for basis, probability, pair in sorted(self._survey.corrections, key=lambda found: BASES.index(found[0]))
            for sides in [(pair.old[0], pair.new[0])]
            for name in self._variants
        ]
        types = {"old_message": "Int64", "message": "Int64", "probability": "float64"}
        return pd.DataFrame(rows, columns=_OF_A_CORRECTION).astype(types)

    @cached_property
    def stale(self) -> pd.DataFrame:
        """The corrections whose old side a variant kept without the new: confirmed, labelled, then likely ones."""
        return self.corrections[self.corrections["outcome"] == STALE].drop(columns="outcome").reset_index(drop=True)

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """Counts of `corrections` by variant and basis. `never_stale` is the share, of those seen, shown not stale."""
        found = self.corrections
        counts = Counter(zip(found["variant"], found["basis"], found["outcome"].fillna(_UNSEEN), strict=True))
        keys = [(name, basis) for name in self._variants for basis in BASES if basis in set(found["basis"])]
        columns = [STALE, *SAFE, UNCLEAR, _UNSEEN]
        index = pd.MultiIndex.from_tuples(keys, names=["variant", "basis"])
        table = pd.DataFrame([[counts[*key, name] for name in columns] for key in keys], index, columns, dtype=int)
        return table.assign(never_stale=table[list(SAFE)].sum(axis="columns") / table[columns[:-1]].sum(axis="columns"))

    @cached_property
    def reviewed(self) -> pd.DataFrame:
        """Precision on what a person has answered: of the detector's messages, and of each variant's links."""
        counts = Counter(self._survey.verdicts)
        rows = {name: [counts[name, "confirmed"], counts[name, "rejected"]] for name in (DETECTOR, *self._variants)}
        table = pd.DataFrame.from_dict(rows, "index", columns=["confirmed", "rejected"]).rename_axis("suggested_by")
        return table.assign(reviewed_precision=table["confirmed"] / table.sum(axis="columns"))

    @cached_property
    def findings(self) -> pd.DataFrame:
        """Each caught, missed and false link, with both notes, the words that differ, and why."""
        links = self.evaluation.links
        found = _with_differences(links[links["variant"].isin(self._variants) & links["outcome"].isin(OUTCOMES)])
        return found[["outcome", *_COLUMNS]].reset_index(drop=True)

    @cached_property
    def by_kind(self) -> pd.DataFrame:
        """Counts of `findings` by kind and variant. A false link has no labelled kind, so it goes by its relation."""
        found = self.findings
        kinds = found["kind"].where(found["outcome"] != "false", "(made as: " + found["relation"] + ")")
        table = pd.crosstab([kinds, found["variant"]], found["outcome"]).reindex(columns=OUTCOMES, fill_value=0)
        return table.rename_axis(index=["kind", "variant"], columns=None)

    @cached_property
    def queue(self) -> pd.DataFrame:
        """Most suspect first: messages that may be corrections, links nearly made, and doubtful ones that were."""
        outcomes = {f"outcome_{name}": name for name in self.evaluation.variants}
        rows = [
            {"case": card.pair.case, "relation": card.pair.relation, "answer": card.answer}
            | card.row
            | {"message": card.pair.message if card.is_of_a_message else None}
            | {"offers": [offer.text for offer in card.offers], "offer_messages": [o.message for o in card.offers]}
            | {column: card.pair.outcomes.get(name) for column, name in outcomes.items()}
            for card in self._survey.cards
        ]
        released = ["suspicion", "priority", *(column for column in _COLUMNS if column != "kind")]
        queue = pd.DataFrame(rows, columns=[*released, *_OF_A_MESSAGE, "answer", *outcomes])
        return _with_differences(queue.astype({"message": "Int64", "priority": float, "score": float}))

    def review(self, path: PathLike) -> Any:
        """A widget to answer the queue, and to add what it lacks. Each answer is saved at once to the case file."""
        file = AnswerFile(path)
        return widget_for(Review(self.evaluation, self._survey.cards, file))

    def to_csv(self, path: PathLike) -> Path:
        """The stale corrections, the findings, then the queue, for a spreadsheet."""
        queue = self.queue.rename(columns={"suspicion": "outcome"}).drop(columns="offer_messages")
        queue["offers"] = ["\n\n".join(offers) for offers in queue["offers"]]
        rows = pd.concat([self.stale.assign(outcome=STALE), self.findings, queue])
        released = [*self.findings.columns, "priority"]
        return write_csv(path, rows[list(dict.fromkeys([*released, *rows.columns]))])

    def describe(self, limit: int = _SHOWN) -> str:
        """What each variant did with the corrections, then up to `limit` of each: stale, missed, false and queued."""
        parts = [*describing.stale(self.outcomes, self.stale, limit), *describing.reviewed(self.reviewed)]
        parts += [self.by_kind.to_string()] if len(self.findings) else ["No labelled links to score."]
        for title, outcome in (("Missed", "missed"), ("False", "false")):
            parts += describing.links(title, self.findings[self.findings["outcome"] == outcome], limit)
        return "\n\n".join([*parts, *describing.links("To review", self.queue[self.queue["answer"] == ""], limit)])

    def __repr__(self) -> str:
        return self.describe()

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore" style="white-space:pre-wrap">{escape(self.describe())}</pre>'

    @property
    def _variants(self) -> list[str]:
        return [self.variant] if self.variant else self.evaluation.variants

    @cached_property
    def _survey(self) -> Survey:
        return survey(self.evaluation, self.variant or self.evaluation.variant(), self._weights, self._answers)


def audit(
    evaluation: Evaluation,
    variant: str | None = None,
    *,
    answers: PathLike | None = None,
    detector: PathLike | None = None,
) -> Audit:
    """Audit one variant, or all. The links in the queue are that variant's, or the first one's.

    `answers` is a file that `review` wrote, and `detector` a file of weights from `contextbath fit-detector`.
    """
    return Audit(evaluation, variant and evaluation.variant(variant), *read_inputs(answers, detector))


def read_inputs(answers: PathLike | None, detector: PathLike | None) -> tuple[Weights | None, AnswerFile | None]:
    file = None if answers is None else AnswerFile(answers)
    if file and not file.path.exists():
        raise InputError(f"{answers}: no such file of answers; the reviewer writes it at the first answer")
    return None if detector is None else load_weights(detector), file


def differing_words(old: str, new: str) -> str:
    """As `only in the old → only in the new`."""
    sides = [[word.strip('.,;:!?"()') for word in text.split()] for text in (old, new)]
    first, second = ([word.lower() for word in side] for side in sides)
    changes = [change for change in difflib.SequenceMatcher(None, first, second).get_opcodes() if change[0] != "equal"]
    before = " … ".join(" ".join(sides[0][start:stop]) for _, start, stop, _, _ in changes if start < stop)
    after = " … ".join(" ".join(sides[1][start:stop]) for _, _, _, start, stop in changes if start < stop)
    return f"{before} → {after}".strip()


def _with_differences(links: pd.DataFrame) -> pd.DataFrame:
    return links.assign(differs=list(map(differing_words, links["old"], links["new"])))
