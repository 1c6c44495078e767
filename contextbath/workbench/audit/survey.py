"""One pass over an evaluation's transcripts: the cards of the queue, the known corrections, and their outcomes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from contextbath.messages import Message
from contextbath.treatment.gather.arguments import ASIDE_KEYS
from contextbath.values import Json
from contextbath.workbench.audit.answer_file import AnswerFile
from contextbath.workbench.audit.answers import Answer, answers_in
from contextbath.workbench.audit.detect import Offer, Suspect, find_corrections
from contextbath.workbench.audit.detect.weights import Weights
from contextbath.workbench.audit.outcomes import CompactText
from contextbath.workbench.audit.transcripts import Transcript, transcripts_of
from contextbath.workbench.corpora.quotes import squeeze
from contextbath.workbench.measure.evaluation import Evaluation

SUSPECTED, DOUBTFUL, MISSED = "suspected correction", "doubtful link", "suspected miss"
DETECTOR = "(detector)"
LIKELY = 0.5
# Retiring a live note is the worst mistake, so doubt about a sure link counts for more.
_HARM_OF_SURE = 2
# The link scorer is a poor guide in a conversation, so its doubts there come after the detector's weakest.
_SHARE_IN_CONVERSATION = 0.05
_MADE = ("caught", "false", "unlabelled")


@dataclass
class Pair:
    """Two sides, placed in their transcript. A side among the notes has no message."""

    transcript: str
    case: str
    relation: str
    old: tuple[str, ...]
    new: tuple[str, ...]
    old_message: int | None
    message: int | None
    key: tuple[object, ...]
    cases: dict[str, str]
    """For each variant that was given the new side, the case."""
    outcomes: dict[str, str] = field(default_factory=dict)


@dataclass
class Card:
    """A row of the queue."""

    pair: Pair
    row: Json
    offers: tuple[Offer, ...] = ()
    answer: str = ""
    is_likely: bool = False

    @property
    def is_of_a_message(self) -> bool:
        return bool(self.row["suspicion"] == SUSPECTED)


class Survey(NamedTuple):
    cards: list[Card]
    corrections: list[tuple[str, float | None, Pair]]
    """Each with its basis and, if that is `likely`, its probability."""
    verdicts: list[tuple[str, str]]
    """Who suggested each reviewed pair, and the answer."""


def survey(evaluation: Evaluation, variant: str, weights: Weights | None, file: AnswerFile | None) -> Survey:
    links: dict[str, list[Json]] = defaultdict(list)
    for row in evaluation.links.to_dict("records"):
        links[row["case"]].append({str(name): value for name, value in row.items()})
    cards: dict[object, Card] = {}
    known: dict[object, tuple[str, Pair]] = {}
    verdicts: dict[tuple[str, object], str] = {}
    settled: set[object] = set()
    for transcript in transcripts_of(evaluation):
        answers = _answers(transcript, file)
        own = [link for cut in transcript.cuts for link in links[cut.case] if link["variant"] in cut.variants]
        suspects = [] if transcript.labels.complete else find_corrections(transcript.request, weights)
        found = [_suspect_card(transcript, suspect, variant) for suspect in suspects]
        for card in [*found, *_link_cards(transcript, own, variant, {suspect.message for suspect in suspects})]:
            key = card.pair.key[:1] if card.is_of_a_message else card.pair.key
            first = cards.setdefault(key, card)
            first.answer = first.answer or next((a.verdict for a in settling(card, answers, transcript)), "")
        for answer in answers:
            if answer.verdict != "rejected" and answer.relation == "supersedes":
                pair = placed(transcript, answer)
                known.setdefault(pair.key, (answer.verdict, pair))
        for link in own:
            notes = (link["old"], link["new"])
            key = (transcript.key(None), link["relation"], *notes)
            if link["variant"] == variant and link["outcome"] in ("caught", "missed", "false"):
                settled.add(key)
            for answer in answers if link["outcome"] in _MADE else ():
                if answer.verdict != "labelled" and answer.is_about_link(link["relation"], notes):
                    verdicts[link["variant"], key] = answer.verdict
    queue = [card for key, card in cards.items() if key not in settled]
    queue.sort(key=lambda card: -card.row["priority"])
    corrections: list[tuple[str, float | None, Pair]] = [(basis, None, pair) for basis, pair in known.values()]
    corrections += [("likely", card.row["score"], card.pair) for card in queue if card.is_likely and not card.answer]
    _fill_outcomes(evaluation, [*(card.pair for card in queue), *(pair for _, pair in known.values())])
    of_messages = [(DETECTOR, card.answer) for card in queue if card.is_of_a_message]
    return Survey(queue, corrections, [*of_messages, *((name, verdict) for (name, _), verdict in verdicts.items())])


def settling(card: Card, answers: Iterable[Answer], transcript: Transcript) -> Iterator[Answer]:
    for answer in answers:
        if card.is_of_a_message:
            places = transcript.places(answer.new, answer.message) if answer.is_about_a_message else []
            if card.pair.message in places:
                yield answer
        elif answer.is_about_link(card.pair.relation, (card.pair.old[0], card.pair.new[0])):
            yield answer


def placed(transcript: Transcript, answer: Answer) -> Pair:
    """A quote may recur. The new side is its first use after an old one, and the old side its last use before that."""
    olds, news = (
        [] if hint is None and transcript.notes_say(quotes) else transcript.places(quotes, hint)
        for quotes, hint in ((answer.old, answer.old_message), (answer.new, answer.message))
    )
    new = next((at for at in news if not olds or at > olds[0]), news[0] if news else None)
    old = max((at for at in olds if new is None or at < new), default=olds[0] if olds else None)
    key = (transcript.key(new), answer.relation, answer.old[0], answer.new[0])
    cases = transcript.cases_holding(new) if answer.relation == "supersedes" else {}
    return Pair(transcript.name, transcript.case_at(new), *answer[1:4], old, new, key, cases)


def quote_of(text: str, message: Message, is_call: bool) -> str:
    """What a compact text is searched for. None repeats a call whole, so its longest line of words stands for it."""
    if not is_call:
        return squeeze(text)
    values = (pair for call in message.tool_calls for pair in call.values())
    asides = {squeeze(value) for key, value in values if key.lower() in ASIDE_KEYS}
    return max(map(squeeze, text.split("\n")), key=lambda line: (line not in asides, " " in line, len(line)))


def paraphrases(evaluation: Evaluation) -> set[tuple[str, str]]:
    """The cases and variants whose text is mostly not quoted."""
    cases = evaluation.cases
    return set(map(tuple, cases[cases["unfairly_scored"].eq(True)][["case", "variant"]].to_numpy()))


def _answers(transcript: Transcript, file: AnswerFile | None) -> list[Answer]:
    """A file's answers take the place of those in the case. It may know a longer transcript than this one."""
    own, saved = answers_in(transcript.labels), file.answers_about(transcript) if file else None
    if saved is None:
        return own
    here = (a for a in saved if transcript.notes_say(a.new) or transcript.places(a.new, a.message))
    return [*here, *(answer for answer in own if answer.verdict == "labelled")]


def _suspect_card(transcript: Transcript, suspect: Suspect, variant: str) -> Card:
    best = suspect.offers[0]
    old = quote_of(best.sentence, transcript.request.messages[best.message], bool(best.tool))
    sides = Answer("confirmed", "supersedes", (old,), (squeeze(suspect.sentence),), suspect.message, best.message)
    row = {
        **{"suspicion": SUSPECTED, "priority": suspect.probability, "variant": variant, "by": suspect.by},
        **{"old": best.text, "new": suspect.new, "certainty": "", "rule": "", "score": suspect.probability},
    }
    is_likely = suspect.probability >= LIKELY
    return Card(placed(transcript, sides), row | {"why": suspect.reason}, suspect.offers, is_likely=is_likely)


def _link_cards(transcript: Transcript, links: Sequence[Json], variant: str, suspected: set[int]) -> Iterator[Card]:
    """The variant's doubtful links, then those that only others made, then those that it nearly made."""
    made = [link for link in links if link["outcome"] == "unlabelled"]
    near = [link for link in links if link["outcome"] == "near miss" and link["variant"] == variant]
    for link in [*sorted(made, key=lambda link: link["variant"] != variant), *near]:
        pair = placed(transcript, Answer("confirmed", link["relation"], (link["old"],), (link["new"],)))
        pair.key = (transcript.key(None), *pair.key[1:])
        is_made, is_correction = link["outcome"] == "unlabelled", link["relation"] == "supersedes"
        if not is_made and is_correction and pair.message in suspected:
            continue  # the message's own card asks the same
        row: Json = link | {"suspicion": MISSED, "priority": link["score"], "variant": variant, "certainty": ""}
        if is_made and link["variant"] == variant:
            doubt = (1 - link["score"]) * (_HARM_OF_SURE if link["certainty"] == "sure" else 1)
            row = link | {"suspicion": DOUBTFUL, "priority": doubt}
        elif is_made:
            row["why"] = f"linked by {link['variant']}: {link['why']}"
        if pair.message is not None:
            row["priority"] *= _SHARE_IN_CONVERSATION
        yield Card(pair, row, is_likely=is_made and is_correction and pair.message is None and link["score"] >= LIKELY)


def _fill_outcomes(evaluation: Evaluation, pairs: Iterable[Pair]) -> None:
    waiting: dict[tuple[str, str], list[Pair]] = defaultdict(list)
    for pair in pairs:
        for variant, case in pair.cases.items():
            waiting[case, variant].append(pair)
    reworded = paraphrases(evaluation)
    for row in evaluation.stream("texts") if waiting else ():
        if (key := (row["case"], row["variant"])) in waiting:
            text = CompactText(row["text"], key in reworded)
            for pair in waiting[key]:
                pair.outcomes[row["variant"]] = text.outcome(pair.old, pair.new)
