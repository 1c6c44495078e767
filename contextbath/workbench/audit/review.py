"""The cards of a queue, joined to the answers in a file."""

import functools
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from contextbath.errors import InputError
from contextbath.workbench.audit.answer_file import AnswerFile
from contextbath.workbench.audit.answers import Answer, Verdict
from contextbath.workbench.audit.outcomes import CompactText
from contextbath.workbench.audit.scenes import Side, statements_of
from contextbath.workbench.audit.survey import Card, paraphrases, placed, quote_of, settling
from contextbath.workbench.audit.transcripts import Cut, Transcript, transcripts_of
from contextbath.workbench.measure.evaluation import Evaluation

_RECENT = 8


@dataclass
class Draft:
    """The pair on the screen: a card's, or one that the person is putting together."""

    transcript: str
    relation: str = "supersedes"
    old: Side | None = None
    new: Side | None = None
    choices: list[Side] = field(default_factory=list)
    card: int | None = None
    saved: list[Answer] = field(default_factory=list)
    """What an answer to it replaces."""


class Review:
    def __init__(self, evaluation: Evaluation, cards: list[Card], file: AnswerFile) -> None:
        self.cards, self.file, self.variants = cards, file, evaluation.variants
        self._evaluation, self._paraphrases = evaluation, paraphrases(evaluation)
        self._cards_of: dict[str, list[int]] = defaultdict(list)
        for at, card in enumerate(cards):
            self._cards_of[card.pair.transcript].append(at)
        self.cuts: dict[str, list[Cut]] = {}
        self.answered: dict[int, list[Answer]] = {}
        self._stored_as: dict[str, list[str]] = {}
        self.transcript = functools.lru_cache(_RECENT)(self._load)
        self.statements = functools.lru_cache(_RECENT)(lambda name: statements_of(self.transcript(name).request))
        self._text = functools.lru_cache(_RECENT * len(self.variants))(self._compact_text)
        self._join_all()

    def verdict(self, at: int) -> str:
        """The file's answer to a card, or else what the evaluated case itself says of it."""
        card = self.cards[at]
        is_in_file = self._stored_as[card.pair.transcript] and card.answer != "labelled"
        return self.answered[at][0].verdict if at in self.answered else "" if is_in_file else card.answer

    def tally(self) -> Counter[str]:
        """The answers to the queue. One may settle two cards: a message, and a link that was made from it."""
        answers = {(self.cards[at].pair.transcript, found[0]) for at, found in self.answered.items()}
        return Counter(answer.verdict for _, answer in answers)

    def draft_of_card(self, at: int) -> Draft:
        card = self.cards[at]
        pair, messages = card.pair, self.transcript(card.pair.transcript).request.messages
        offers = [Side(quote_of(o.sentence, messages[o.message], bool(o.tool)), o.message) for o in card.offers]
        saved = self.answered.get(at, [])
        if saved and saved[0].verdict == "confirmed":
            pair = placed(self.transcript(pair.transcript), saved[0])
        old, new = Side(pair.old[0], pair.old_message), Side(pair.new[0], pair.message)
        return Draft(pair.transcript, pair.relation, old, new, list(dict.fromkeys([*offers, old])), at, saved)

    def draft_of_answer(self, case: str, answer: Answer) -> Draft:
        names = self.transcripts_stored_as(case)
        for at in (at for name in names for at in self._cards_of[name]):
            if self.answered.get(at, [])[:1] == [answer]:
                return self.draft_of_card(at)
        for transcript in map(self.transcript, names):
            if transcript.notes_say(answer.new) or transcript.places(answer.new, answer.message):
                pair = placed(transcript, answer)
                old, new = Side(answer.old[0], pair.old_message), Side(answer.new[0], pair.message)
                return Draft(transcript.name, answer.relation, old, new, [old], saved=[answer])
        raise InputError("This answer is about text that is not in this evaluation. It can only be removed.")

    def transcripts_stored_as(self, case: str) -> list[str]:
        return [name for name, cases in self._stored_as.items() if case in cases]

    def outcomes(self, draft: Draft) -> dict[str, str]:
        """For each variant that was given the new side."""
        if not (draft.old and draft.new and draft.relation == "supersedes"):
            return {}
        cases, sides = self.transcript(draft.transcript).cases_holding(draft.new.message), (draft.old, draft.new)
        return {name: self._text(case, name).outcome(*([side.quote] for side in sides)) for name, case in cases.items()}

    def answer(self, draft: Draft, verdict: Verdict) -> None:
        old, new = draft.old, draft.new
        if not (old and new):
            raise InputError("Pick both sides first: search the transcript, and press Old and New beside two lines.")
        transcript = self.transcript(draft.transcript)
        if verdict == "confirmed" and (old == new or self._position(draft, old) > self._position(draft, new)):
            raise InputError("The old side must come before the new one.")
        self._refresh()
        is_of_message = draft.card is not None and self.cards[draft.card].is_of_a_message
        places = (new.message, old.message) if verdict == "confirmed" or is_of_message else (None, None)
        answer = Answer(verdict, draft.relation, (old.quote,), (new.quote,), *places)
        outdated = list(draft.saved)
        if verdict == "confirmed" and new.message is not None:  # the message is a correction after all
            saved = self.file.answers_about(transcript) or []
            outdated += [other for other in saved if other.verdict == "rejected" and other.message == new.message]
        self.file.save(transcript, lambda: self._evaluation.case(transcript.case_at(None)), answer, outdated)
        self._join_again(transcript.name)

    def remove(self, case: str, answer: Answer) -> None:
        self._refresh()
        self.file.remove(case, answer)
        for name in self.transcripts_stored_as(case):
            self._join(self.transcript(name))

    def clear(self, draft: Draft) -> None:
        for case in self._stored_as[draft.transcript]:
            for answer in draft.saved:
                self.remove(case, answer)

    def _position(self, draft: Draft, side: Side) -> int:
        """Notes come first. Within a message, the order is the person's to judge."""
        if side.message is not None:
            return side.message
        notes = [statement.quote for statement in self.statements(draft.transcript) if statement.message is None]
        places = [at - len(notes) for at, note in enumerate(notes) if side.quote in note or note in side.quote]
        return min(places, default=-len(notes)) if side is draft.old else max(places, default=-1)

    def _refresh(self) -> None:
        if self.file.refresh():
            self._join_all()

    def _join_all(self) -> None:
        for transcript in transcripts_of(self._evaluation):
            self.cuts[transcript.name] = transcript.cuts
            self._join(transcript)

    def _join_again(self, name: str) -> None:
        """Copies of a session share its case."""
        self._join(self.transcript(name))
        for other in {other for case in self._stored_as[name] for other in self.transcripts_stored_as(case)} - {name}:
            self._join(self.transcript(other))

    def _join(self, transcript: Transcript) -> None:
        self._stored_as[transcript.name] = cases = self.file.cases_of(transcript)
        saved = self.file.by_case()
        answers = [answer for case in cases for answer in saved.get(case, ())]
        for at in self._cards_of[transcript.name]:
            self.answered.pop(at, None)
            if found := list(settling(self.cards[at], answers, transcript)):
                self.answered[at] = found

    def _load(self, name: str) -> Transcript:
        cuts = self.cuts[name]
        return Transcript(name, self._evaluation.transcript(cuts[0].case)[0], cuts)

    def _compact_text(self, case: str, variant: str) -> CompactText:
        return CompactText(self._evaluation.text(case, variant), (case, variant) in self._paraphrases)
