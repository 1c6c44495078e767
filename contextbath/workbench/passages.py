"""A history abridged for a reader, to stand beside its compact text."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from contextbath.messages import Message
from contextbath.request import Request
from contextbath.treatment.gather import clean
from contextbath.treatment.split.lines import lines
from contextbath.treatment.split.prose import sentences
from contextbath.workbench.figures import number_of

_SPEAKERS = {"user": "The person", "assistant": "The agent", "summary": "The agent's earlier summary"}
_WORK = "The agent at work"
_FIRST, _LAST = 5, 2
_MOST_CHARS, _LONGEST_SENTENCE = 300, 300
# Lines of output, shared among the passages of work.
_SAMPLE_LINES, _LONGEST_LINE, _SAMPLED_CHARS = 14, 100, 10_000


class Passage(NamedTuple):
    title: str
    lines: list[str]
    """Sentences, or a sample of a tool's output."""
    rest: str
    """How much more there is."""
    is_output: bool = False


def notes_as_message(request: Request) -> Iterator[Message]:
    if text := request.model_copy(update={"messages": ()}).flatten():
        yield Message(role="user", content=text)


def passages_of(request: Request) -> list[Passage]:
    """Its opening and its end. All the calls of a turn are one passage."""
    found = [_speech("Notes", message.content) for message in notes_as_message(request)]
    messages = [one for one in request.messages if one.role != "system" and one.speaker != "harness"]
    turns = [(title, list(group)) for title, group in groupby(messages, _title)]
    skipped = sum(len(group) for _, group in turns[_FIRST:-_LAST])
    turns[_FIRST:-_LAST] = []
    sample = _SAMPLE_LINES // max(1, len(turns) - 1)
    shown = [_passage(title, group, sample) for title, group in turns]
    if skipped:
        shown.insert(_FIRST, Passage("", [], f"{number_of(skipped, 'more message')} here"))
    return [*found, *shown]


def _title(message: Message) -> str:
    if message.role == "tool" or message.tool_calls:
        return _WORK
    return _SPEAKERS["summary" if message.speaker == "summary" else message.role]


def _passage(title: str, messages: Sequence[Message], sample: int) -> Passage:
    return _work(messages, sample) if title == _WORK else _speech(title, "\n".join(one.content for one in messages))


def _speech(title: str, text: str) -> Passage:
    said = [" ".join(fragment.text.split()) for fragment in sentences(0, clean(text))]
    shown: list[str] = []
    while len(shown) < len(said) and sum(map(len, shown)) < _MOST_CHARS:
        shown.append(clipped(said[len(shown)], _LONGEST_SENTENCE))
    more = len(said) - len(shown)
    return Passage(title, shown, f"and {number_of(more, 'more sentence')}" if more else "")


def _work(messages: Sequence[Message], size: int) -> Passage:
    outputs = [one.content for one in messages if one.role == "tool"]
    longest = clean(max(outputs, key=len, default="")[:_SAMPLED_CHARS])
    sample = [clipped(" ".join(line.text.split()), _LONGEST_LINE) for line in lines(0, longest)][:size]
    calls = sum(len(one.tool_calls) for one in messages)
    more = sum(len(text.splitlines()) for text in outputs) - len(sample)
    rest = f"and {number_of(more, 'more line')} of output" if more > 0 else ""
    return Passage(f"{_WORK}: {number_of(calls, 'tool call')}", sample, rest, is_output=True)


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"
