"""The reviewer without its screen: each action of the person gives the next view, as plain data."""

from collections.abc import Callable
from dataclasses import replace

from contextbath.errors import InputError
from contextbath.values import Json
from contextbath.workbench.audit.answers import Answer, Verdict
from contextbath.workbench.audit.outcomes import STALE
from contextbath.workbench.audit.review import Draft, Review
from contextbath.workbench.audit.scenes import Side, search, speaker_at, turns_around
from contextbath.workbench.audit.survey import DOUBTFUL, Card

_FILTERS: dict[str, Callable[[Card], bool]] = {
    "All cards": lambda card: True,
    "Stale under some variant": lambda card: STALE in card.pair.outcomes.values(),
    "Suspected messages": lambda card: card.is_of_a_message,
    "Links": lambda card: not card.is_of_a_message,
}
_PAGE = 30
# These leave everything in its place, so a quick next key still means what it did.
_WITHIN_A_TURN = ("choose", "widen", "more", "old", "new")


class Desk:
    def __init__(self, review: Review) -> None:
        self._review = review
        self._filter = next(iter(_FILTERS))
        self._deck = list(range(len(review.cards)))
        self._at = 0
        self._draft: Draft | None = None
        self._query: str | None = None
        self._hits = _PAGE
        self._is_listing = self._is_wide = False
        self._notice = self._error = ""
        self._turn = 0
        self._unanswered(0)

    def act(self, action: str, value: object = None, turn: int | None = None) -> Json:
        """An action made on an earlier `turn` of the view is dropped: it was meant for what is no longer shown."""
        if action != "show" and turn in (None, self._turn):
            self._turn += action not in _WITHIN_A_TURN
            self._notice = self._error = ""
            try:
                getattr(self, f"_on_{action}")(*([] if value is None else [value]))
            except InputError as error:
                self._error = str(error)
        return self._view()

    def _on_confirm(self) -> None:
        self._answer("confirmed")

    def _on_reject(self) -> None:
        self._answer("rejected")

    def _on_skip(self) -> None:
        self._go(self._at + (self._draft is None or self._draft.card is not None))

    def _on_back(self) -> None:
        self._go(self._at - (self._draft is None or self._draft.card is not None))

    def _on_unanswered(self) -> None:
        self._unanswered(self._at + 1)
        if not self._draft:
            self._unanswered(0)

    def _on_clear(self) -> None:
        if draft := self._draft:
            self._review.clear(draft)
            self._draft = replace(draft, saved=[]) if draft.card is None else self._review.draft_of_card(draft.card)
            self._notice = "The answer was removed."

    def _on_filter(self, name: str) -> None:
        self._filter = name
        self._deck = [at for at, card in enumerate(self._review.cards) if _FILTERS[name](card)]
        self._unanswered(0)

    def _on_widen(self) -> None:
        self._is_wide = not self._is_wide

    def _on_choose(self, number: int) -> None:
        if self._draft and number < len(self._draft.choices):
            self._draft.old = self._draft.choices[number]

    def _on_add(self, transcript: str | None = None) -> None:
        if not self._review.cuts:
            raise InputError("This evaluation holds no transcripts. Evaluate with details.")
        current = self._draft.transcript if self._draft else next(iter(self._review.cuts))
        self._show(Draft(transcript or current))
        self._on_search()

    def _on_search(self, query: str = "") -> None:
        if not self._draft:
            self._on_add()
        self._query, self._hits, self._is_listing = query, _PAGE, False

    def _on_more(self) -> None:
        self._hits += _PAGE

    def _on_old(self, hit: int) -> None:
        if draft := self._draft:
            draft.old = self._found(draft)[hit]
            draft.choices = list(dict.fromkeys([*draft.choices, draft.old]))
            self._leave_card_if_changed(draft)

    def _on_new(self, hit: int) -> None:
        if draft := self._draft:
            draft.new = self._found(draft)[hit]
            self._leave_card_if_changed(draft)

    def _on_list(self) -> None:
        self._is_listing = not self._is_listing

    def _on_open(self, number: int) -> None:
        draft = self._review.draft_of_answer(*self._answers()[number])
        if draft.card is not None:
            if draft.card not in self._deck:
                self._on_filter(next(iter(_FILTERS)))
            self._at = self._deck.index(draft.card)
        self._show(draft)

    def _on_remove(self, number: int) -> None:
        self._review.remove(*self._answers()[number])
        self._go(self._at)
        self._is_listing, self._notice = True, "The answer was removed."

    def _leave_card_if_changed(self, draft: Draft) -> None:
        """A card asks about one message or one link. Any other pair is the person's own."""
        if draft.card is not None and draft.old and draft.new:
            card = self._review.cards[draft.card]
            is_same_link = (draft.old.quote, draft.new.quote) == (card.pair.old[0], card.pair.new[0])
            if not (draft.new.message == card.pair.message if card.is_of_a_message else is_same_link):
                draft.card, draft.saved, draft.choices = None, [], [draft.old]

    def _answer(self, verdict: Verdict) -> None:
        if draft := self._draft:
            self._review.answer(draft, verdict)
            if draft.card is None:
                self._go(self._at)
                self._notice = f"Your own pair was saved as {verdict}."
            else:
                self._notice = f"Card {self._at + 1} was saved as {verdict}."
                self._unanswered(self._at + 1)

    def _unanswered(self, start: int) -> None:
        places = range(start, len(self._deck))
        self._go(next((at for at in places if not self._review.verdict(self._deck[at])), len(self._deck)))

    def _go(self, at: int) -> None:
        self._at = max(0, min(at, len(self._deck)))
        self._show(self._review.draft_of_card(self._deck[self._at]) if self._at < len(self._deck) else None)

    def _show(self, draft: Draft | None) -> None:
        self._draft, self._query, self._is_listing = draft, None, False

    def _found(self, draft: Draft) -> list[Side]:
        request = self._review.transcript(draft.transcript).request
        return search(request, self._review.statements(draft.transcript), self._query or "")

    def _answers(self) -> list[tuple[str, Answer]]:
        return [(case, answer) for case, answers in self._review.file.by_case().items() for answer in answers]

    def _view(self) -> Json:
        answers = self._answers()
        view: Json = {
            **{"turn": self._turn, "notice": self._notice, "error": self._error, "status": self._status(len(answers))},
            **{"filter": self._filter, "filters": list(_FILTERS), "count": len(answers), "isWide": self._is_wide},
        }
        if self._is_listing:
            rows = [
                {"case": case, "verdict": a.verdict, "relation": a.relation, "message": a.message}
                | {"old": a.old[0], "new": a.new[0]}
                for case, a in answers
            ]
            return view | {"answers": rows}
        return view | ({"card": self._card_view(self._draft)} if self._draft else {"end": self._end()})

    def _status(self, saved: int) -> str:
        review, tally = self._review, self._review.tally()
        cards, name, parts = range(len(review.cards)), review.file.path.name, []
        if cards:
            parts.append(f"{sum(map(bool, map(review.verdict, cards)))} of {len(cards)} cards answered.")
        if tally:
            precision = tally["confirmed"] / tally.total()
            parts.append(f"{tally['confirmed']} confirmed and {tally['rejected']} rejected: precision {precision:.0%}.")
        return " ".join([*parts, f"{saved} answer(s) saved in {name}." if saved else f"Nothing is in {name} yet."])

    def _end(self) -> str:
        if not self._deck:
            reason = (
                "No card passes this filter." if self._review.cards else "The queue is empty: nothing is suspected."
            )
            return f"{reason} You can still add a correction that you know of."
        left = sum(not self._review.verdict(at) for at in self._deck)
        return "The end of the queue. " + (f"{left} card(s) have no answer." if left else "Every card has an answer.")

    def _card_view(self, draft: Draft) -> Json:
        review, request = self._review, self._review.transcript(draft.transcript).request
        card = None if draft.card is None else review.cards[draft.card]

        def line(side: Side) -> Json:
            return {"text": side.quote, "message": side.message, "speaker": speaker_at(request, side)}

        saved = draft.saved[0].verdict if draft.saved else ""
        view: Json = {
            "title": f"Card {self._at + 1} of {len(self._deck)}" if card else "Your own pair",
            "question": _question(draft, card),
            "why": _why(card) if card else "",
            "verdict": saved if draft.card is None else review.verdict(draft.card),
            "isSaved": bool(saved),
            "transcript": draft.transcript,
            "transcripts": [] if card or saved else sorted(review.cuts),
            "messages": len(request.messages),
            "choices": [line(side) | {"isChosen": side == draft.old} for side in draft.choices],
            "outcomes": self._outcomes(draft),
        }
        for name, side in (("old", draft.old), ("new", draft.new)):
            view[name] = side and line(side) | {"turns": turns_around(request, side, self._is_wide)}
        if self._query is not None:
            found = self._found(draft)
            hits = [
                line(side) | {"isOld": side == draft.old, "isNew": side == draft.new} for side in found[: self._hits]
            ]
            view["search"] = {"query": self._query, "total": len(found), "hits": hits}
        return view

    def _outcomes(self, draft: Draft) -> list[tuple[str, str]]:
        if not (draft.old and draft.new and draft.relation == "supersedes"):
            return []
        found, at = self._review.outcomes(draft), draft.new.message
        spans = [cut.span for cut in self._review.cuts[draft.transcript] if not cut.is_apart]
        if at is None or not spans or any(at in span for span in spans):
            unseen = "no compact text"
        else:
            unseen = "after the cut" if at >= spans[0].stop else "before the agent's own summary"
        return [(name, found.get(name, f"unseen, {unseen}")) for name in self._review.variants]


def _question(draft: Draft, card: Card | None) -> str:
    if draft.relation == "contradicts":
        return "Do these two contradict each other?"
    if card and card.is_of_a_message:
        return "Does this message correct something earlier? If so, choose what."
    return "Does the new statement replace the old?"


def _why(card: Card) -> str:
    row = card.row
    if card.is_of_a_message:
        return f"The detector gives it {row['score']:.0%}. {row['why']}"
    made = f"{row['variant']} linked these ({row['certainty']})"
    return f"{made if row['suspicion'] == DOUBTFUL else row['variant'] + ' did not link these'}: {row['why']}"
