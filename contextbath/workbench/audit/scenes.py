"""What the reviewer shows of a transcript: the turns around a statement, and the statements that a search finds."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from contextbath.messages import Message
from contextbath.request import Request
from contextbath.speakers import relayed_spans
from contextbath.treatment.gather import clean
from contextbath.treatment.split.prose import sentences
from contextbath.values import Json
from contextbath.workbench.audit.detect.turns import read_dialogue
from contextbath.workbench.audit.survey import quote_of
from contextbath.workbench.audit.transcripts import notes_of
from contextbath.workbench.corpora.quotes import squeeze

_SPEAKERS = {"user": "person", "assistant": "agent", "tool": "result", "system": "system"}
_TALKERS = ("person", "agent", "summary")
_NEIGHBOURS, _TALK_CHARS, _OTHER_CHARS, _WIDER = 2, 240, 110, 5
# What a cut leaves of a word goes too, unless it is long.
_FIRST_WORD, _LAST_WORD = re.compile(r"\A\S{0,20}\s+"), re.compile(r"\s+\S{0,20}\Z")


class Side(NamedTuple):
    quote: str
    """Squeezed."""
    message: int | None
    """`None` among the notes."""


def statements_of(request: Request) -> list[Side]:
    """Every sentence and call, in order."""
    notes = notes_of(request)
    found = [Side(squeeze(fragment.text), None) for fragment in sentences(0, notes)] if notes else []
    for statement in read_dialogue(request).statements:
        message = request.messages[statement.message]
        found.append(Side(quote_of(statement.text, message, bool(statement.call)), statement.message))
    return [side for side in dict.fromkeys(found) if side.quote]


def search(request: Request, statements: Sequence[Side], query: str) -> list[Side]:
    """Those with every word of `query`. With none, what the person said, since most corrections are theirs."""
    if words := query.casefold().split():
        return [side for side in statements if all(word in side.quote.casefold() for word in words)]
    return [side for side in statements if speaker_at(request, side) in ("person", "notes")]


def speaker_at(request: Request, side: Side) -> str:
    if side.message is None:
        return "notes"
    message = request.messages[side.message]
    return "call" if message.tool_calls and side.quote not in squeeze(message.content) else _speaker(message)


def turns_around(request: Request, side: Side, is_wide: bool) -> list[Json]:
    """The side's own turn, with the quote marked, its neighbours, and the nearest words on either hand."""
    scale = _WIDER if is_wide else 1
    if side.message is None:
        return [{"speaker": "notes", "message": None} | _marked(notes_of(request), side.quote, scale * _TALK_CHARS)]
    messages, at = request.messages, side.message
    shown = {at}
    for others in (range(at - 1, -1, -1), range(at + 1, len(messages))):
        talk = (n for n in others if messages[n].content.strip() and _speaker(messages[n]) in _TALKERS)
        shown.update(others[: scale * _NEIGHBOURS], [next(talk, at)])
    turns: list[Json] = []
    for number in sorted(shown):
        if number - 1 not in shown and turns:
            turns.append({"skipped": number - 1 - max(n for n in shown if n < number)})
        for speaker, text in _parts(messages[number]):
            room = scale * (_TALK_CHARS if speaker in _TALKERS else _OTHER_CHARS)
            own = _marked(text, side.quote, room) if number == at else {}
            turns.append({"speaker": speaker, "message": number} | (own or {"before": _clip(text, room, number < at)}))
    return turns


def _speaker(message: Message) -> str:
    return "person" if _relayed(message) else message.speaker or _SPEAKERS[message.role]


def _relayed(message: Message) -> list[tuple[int, int]]:
    return relayed_spans(message.content, message.name or "tool") if message.role == "tool" else []


def _parts(message: Message) -> Iterator[tuple[str, str]]:
    if spans := _relayed(message):  # the harness's words around them are not the person's
        yield "harness", clean(message.content[: spans[0][0]]).strip()
        yield "person", "\n".join(clean(message.content[start:stop]).strip() for start, stop in spans)
    elif message.content.strip():
        yield _speaker(message), clean(message.content).strip()
    for call in message.tool_calls:
        yield "call", clean(" ".join([call.name, *(value for _, value in call.values())]))


def _marked(text: str, quote: str, room: int) -> Json:
    found = re.search(r"\s+".join(map(re.escape, quote.split())), text)
    if not found:
        return {}
    return {"before": _end(text[: found.start()], room), "quote": found[0], "after": _start(text[found.end() :], room)}


def _clip(text: str, room: int, is_earlier: bool) -> str:
    """A turn is answered at its end, so that is kept too of an earlier one."""
    text = squeeze(text) if len(text) <= 20 * room else f"{squeeze(text[: 10 * room])} {squeeze(text[-10 * room :])}"
    if len(text) <= room + 3:
        return text
    return _start(text, room // 2) + _end(text, room // 2).removeprefix("…") if is_earlier else _start(text, room)


def _start(text: str, room: int) -> str:
    return text if len(text) <= room else f"{_LAST_WORD.sub('', text[: room + 1])} …"


def _end(text: str, room: int) -> str:
    return text if len(text) <= room else f"… {_FIRST_WORD.sub('', text[-room - 1 :])}"
