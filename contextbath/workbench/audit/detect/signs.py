"""The features of the first question: is this turn a correction, and which of its sentences states it?"""

import math
from collections.abc import Iterable, Sequence
from itertools import takewhile

from contextbath.workbench.audit.detect.turns import Dialogue, Statement, Turn
from contextbath.workbench.audit.detect.wording import PAUSE

Features = dict[str, float]
WORD = "word "
"""Opens the name of each feature that stands for one word."""
# Classes that are too rare to be learnt alone also count together.
PLAIN_CUES = frozenset(
    {"denial", "wrong", "rephrasing", "second_thought", "replacement", "contrast", "undoing", "needless"}
    | {"prohibition", "dislike", "malfunction", "challenge", "admission", "discovery", "expiry"}
)
HINTS = frozenset(
    {"actuality", "change", "removal", "persistence", "preference", "comparison", "objection", "already"}
    | {"back_reference", "difference", "negation", "limit", "apology"}
)
_YIELDING = PLAIN_CUES | {
    "concession",
    "acknowledgement",
    "apology",
    "change",
    "removal",
    "comparison",
    "looking",
    "approval",
}
_CLAIMS = frozenset({"success", "report", "proposal", "offer", "intention", "guess"})
OPENING, MOST_SENTENCES = 3, 40


def cues_of(statements: Iterable[Statement]) -> set[str]:
    return {cue for statement in statements for cue in statement.wording.cues}


def terms_of(statements: Iterable[Statement]) -> set[str]:
    return {term for statement in statements for term in statement.wording.terms}


def reply_to(dialogue: Dialogue, at: int) -> Turn | None:
    """The agent's next words, even if the person spoke once more in between."""
    return next((turn for turn in dialogue.turns[at + 1 : at + 3] if turn.speaker == "agent"), None)


def turn_features(dialogue: Dialogue, at: int) -> Features:
    turn = dialogue.turns[at]
    features = {"bias": 1.0} | _said(turn) | _flags("after ", turn.events) | _flags("then ", dialogue.events_after(at))
    if at:
        features |= _preceded(turn, dialogue.turns[at - 1])
    features["own lines undone"] = math.log1p(min(_lines_undone(dialogue, at), 20))
    if turn.speaker == "person":
        features["second message in a row"] = bool(at and dialogue.turns[at - 1].speaker == "person")
        features["agent has not spoken"] = all(t.speaker != "agent" for t in dialogue.turns[max(0, at - 4) : at])
        if reply := reply_to(dialogue, at):
            features |= _answered(reply)
    else:
        features["answers the person"] = bool(at and dialogue.turns[at - 1].speaker == "person")
        features["last before the person"] = all(t.speaker == "person" for t in dialogue.turns[at + 1 : at + 2])
    return {name: float(value) for name, value in features.items() if value}


def sentence_features(turn: Turn) -> list[Features]:
    """For each of the turn's first sentences."""
    return [
        _flags("says ", statement.wording.cues)
        | {
            f"form {statement.form}": 1.0,
            "first": float(not place),
            "place": math.log1p(place),
            "question": float(statement.is_question),
            "lead-in": float(statement.text.endswith(":")),
            "terms": math.log1p(len(statement.wording.terms)),
            "hardly any terms": float(len(statement.wording.terms) < 3),
            "plain cues": _amount(len(PLAIN_CUES.intersection(statement.wording.cues))),
            "bold": float("**" in statement.text),
        }
        for place, statement in enumerate(turn.prose[:MOST_SENTENCES])
    ]


def _said(turn: Turn) -> Features:
    opening, rest = turn.prose[:OPENING], turn.prose[OPENING:MOST_SENTENCES]
    cues = cues_of(opening)
    later = cues_of(rest) - cues
    length = sum(len(statement.wording.words) for statement in turn.prose)
    first = opening[0].wording
    # The longer a message, the more cues it holds by chance.
    features = _flags("says ", later, 1 / math.sqrt(2 + len(rest) / 2)) | _flags("says ", cues)
    return (
        features
        | _words("", opening)
        | {
            f"{WORD}first {first.words[0] if first.words else PAUSE}": 1.0,
            "plain cues": _amount(len(PLAIN_CUES & cues)),
            "plain cues first": _amount(len(PLAIN_CUES.intersection(first.cues))),
            "plain cues later": _amount(len(PLAIN_CUES & later)),
            "hints": _amount(len(HINTS & cues)),
            "most cues in a sentence": _amount(max(map(_strength, turn.prose[:MOST_SENTENCES]))),
            "length": math.log(min(length + 1, 150) / 25),
            "very short": length < 7,
            "very long": length > 250,
            "question": any(statement.is_question for statement in opening),
            "heading": any(statement.form == "heading" for statement in opening),
            "code or quotation": len(turn.prose) < len(turn.span),
        }
    )


def _preceded(turn: Turn, before: Turn) -> Features:
    own, theirs = terms_of(turn.prose[:OPENING]), terms_of(before.prose)
    opening = cues_of(before.prose[:OPENING])
    who, has_asked = before.speaker, any(statement.is_question for statement in before.prose[-2:])
    return _flags(f"{who} had said ", _CLAIMS & (opening | cues_of(before.prose[-2:]))) | {
        f"{who} had plain cues": _amount(len(PLAIN_CUES & opening)),
        f"{who} had asked": has_asked,
        "no to a question": has_asked and "denial" in turn.prose[0].wording.cues,
        f"{who} had spoken at length": math.log(min(len(before.prose), 30)) / 2,
        f"terms shared with the {who}": len(own & theirs) / (len(own) + 2),
    }


def _lines_undone(dialogue: Dialogue, at: int) -> int:
    """By the agent, just after its own turn or in the work that a person's turn sets off."""
    turn = dialogue.turns[at]
    later = dialogue.turns[at + 1 : at + 7] if turn.speaker == "person" else []
    return turn.lines_undone + sum(t.lines_undone for t in takewhile(lambda t: t.speaker == "agent", later))


def _answered(reply: Turn) -> Features:
    opening = reply.prose[:OPENING]
    cues, first = cues_of(opening), opening[0].wording
    return (
        _flags("reply says ", cues & _YIELDING)
        | _words("reply ", opening[:2])
        | {
            "reply plain cues": _amount(len(PLAIN_CUES & cues)),
            "reply hints": _amount(len(HINTS & cues)),
            "reply yields at once": not {"concession", "admission", "acknowledgement"}.isdisjoint(first.cues),
            "reply comes after calls": "call" in reply.events,
            "reply is long": math.log(min(len(reply.prose), 30)) / 2,
        }
    )


def _strength(statement: Statement) -> float:
    cues = statement.wording.cues
    return len(PLAIN_CUES.intersection(cues)) + len(HINTS.intersection(cues)) / 2


def _words(place: str, statements: Sequence[Statement]) -> Features:
    words = {word for statement in statements for word in statement.wording.words if word.isalpha()}
    return _flags(WORD + place, words, min(1, 3 / math.sqrt(len(words) + 1)))


def _flags(opening: str, names: Iterable[str], value: float = 1.0) -> Features:
    return {opening + name: value for name in names}


def _amount(count: float) -> float:
    return math.log2(1 + count)
