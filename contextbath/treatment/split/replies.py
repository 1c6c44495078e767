"""What a short reply answers: the question behind "yes", and the option behind "3" or "the second one"."""

import re
from collections.abc import Iterator

from contextbath.rulesets.cues import Reading, language_cues
from contextbath.treatment.model import Document
from contextbath.treatment.wording import is_question

_LABEL = re.compile(
    r"[\s*#(_|]*+(?:(?:option|opção|approach|plan)\s)?(\d{1,2}|[A-Ha-h])[*_]*(?:[.):—–](?!\d)| ?\|)", re.IGNORECASE
)
_PICK = re.compile(r"(?<![\w.'’/-])(\d{1,2}|[B-Hb-h]|[Aa](?!\s+[^\W\d]{2})(?<!\w\s.(?=\s)))(?![\w'’/-]|\.\d)")
_MOST_WORDS, _BARE_WORDS, _MOST_QUESTIONS = 12, 3, 2
_LONGEST_ANSWER, _LONGEST_PROPOSAL, _LONGEST_REPLY = len("yeah,"), 3, 8


def find_replies(document: Document, readings: dict[int, Reading]) -> dict[int, list[int]]:
    """For each reply that cannot be read alone, what it answers in the other side's last message.

    A sentence that opens with "it" or "this" needs the one before it in the same way.
    """
    found: dict[int, list[int]] = {}
    asked = range(0)
    speaker = ""
    for source, span in zip(document.sources, document.spans, strict=True):
        if source.part != "prose" or source.speaker not in ("person", "agent") or not span:
            continue
        if asked and source.speaker != speaker and span.start in readings:
            answered = {span.start: list(_answered(document, span.start, readings[span.start], asked))}
            if source.speaker == "person" and 1 < len(span) <= _LONGEST_REPLY:
                answered |= _later_picks(document, span[1:], asked)
            found |= {at: others for at, others in answered.items() if others}
        asked, speaker = span, source.speaker
    for position, reading in readings.items():
        if "refers_back" in reading.cues and _follows_a_sentence(document, position):
            found.setdefault(position, []).append(position - 1)
    return found


def _follows_a_sentence(document: Document, position: int) -> bool:
    fragment, before = document.fragments[position], document.fragments[position - 1]
    is_next = position > 0 and before.source == fragment.source and not fragment.mark
    return is_next and fragment.form == "sentence" and before.row == fragment.row


def _answered(document: Document, reply: int, reading: Reading, asked: range) -> Iterator[int]:
    fragments = document.fragments
    is_person = document.source_of(reply).speaker == "person"
    is_bare = len(reading.words) <= _BARE_WORDS
    is_short = len(reading.words) <= (_MOST_WORDS if is_person else _BARE_WORDS)
    opens_with_its_answer = "reply" in reading.cues and "," in fragments[reply].text[:_LONGEST_ANSWER]
    if not (is_short or (is_person and (fragments[reply].lead or opens_with_its_answer))):
        return
    questions = [at for at in asked if is_question(fragments[at].text)][-_MOST_QUESTIONS:]
    picked = _picked(document, reply, reading, asked) if is_person and (is_short or fragments[reply].lead) else []
    is_terse = is_bare and bool(questions) and "pleasantry" not in reading.cues
    if picked or ("reply" in reading.cues and (is_person or questions)) or (is_person and is_terse):
        said = [at for at in asked if fragments[at].form in ("sentence", "item")]
        proposal = [at for at in said[-_LONGEST_PROPOSAL:] if fragments[at].row == fragments[said[-1]].row]
        yield from [*picked, *(questions or ([] if picked else proposal))]


def _picked(document: Document, reply: int, reading: Reading, asked: range) -> list[int]:
    """The options that the reply names, from the last list that has them."""
    fragments = document.fragments
    labelled, bullets = _options(document, asked)
    options = sorted(labelled.values()) or bullets
    names = _PICK.findall(fragments[reply].lead + fragments[reply].text)
    by_place = {str(place): at for place, at in enumerate(options, 1)}
    picked = [found for name in names if (found := labelled.get(name.lower(), by_place.get(name))) is not None]
    ordinals = language_cues(reading.language)["ordinal"]
    for word in filter(ordinals.__contains__, reading.words):
        place = ordinals.index(word) % 7
        picked += options[-1:] if place == 6 else options[place : place + 1]
    return picked


def _later_picks(document: Document, later: range, asked: range) -> dict[int, list[int]]:
    """Further into a reply, a number is more often a count. So it must label its sentence, or stand almost alone."""
    labelled, _ = _options(document, asked)
    picks = {}
    for at in later:
        text = document.fragments[at].lead + document.fragments[at].text
        label = _LABEL.match(text)
        names = [label[1]] if label else _PICK.findall(text) if len(text.split()) <= _BARE_WORDS else []
        picks[at] = [labelled[name] for name in map(str.lower, names) if name in labelled]
    return picks


def _options(document: Document, asked: range) -> tuple[dict[str, int], list[int]]:
    """The options of a message that have a number or a letter, and its plain bullets."""
    fragments = document.fragments
    labelled: dict[str, int] = {}
    bullets: list[int] = []
    for at in asked:
        fragment = fragments[at]
        if at == asked.start or fragments[at - 1].row != fragment.row:
            if label := _LABEL.match(fragment.lead + fragment.text) or _LABEL.match(fragment.text):
                labelled[label[1].lower()] = at
            elif fragment.form == "item" and not fragment.lead[:1].isspace():
                bullets.append(at)
    return labelled, bullets
