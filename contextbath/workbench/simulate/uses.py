"""What each tool call takes from earlier messages: identifiers, and whole lines."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from contextbath.messages import Message
from contextbath.treatment.gather import clean
from contextbath.treatment.identifiers import identifiers
from contextbath.treatment.split.lines import lines
from contextbath.workbench.corpora.replay import is_quantity

_SHORTEST_LINE, _LONGEST_LINE = 20, 300
_BEFORE, _AFTER = 60, 60


class Use(NamedTuple):
    quote: str
    source: int
    """The last earlier message that shows it."""
    message: int
    needed_by: str
    """The tool, and its arguments around the quote."""

    @property
    def is_line(self) -> bool:
        return " " in self.quote


def uses_in(messages: Sequence[Message]) -> list[Use]:
    """In order. What the agent only repeats, in its own words or its summary, keeps the source that it had."""
    taken = {at: dict(_taken(message)) for at, message in enumerate(messages) if message.tool_calls}
    wanted = {quote for quotes in taken.values() for quote in quotes}
    sources: dict[str, int] = {}
    found = []
    for at, message in enumerate(messages):
        if message.role == "system":
            continue
        for quote, (tool, arguments) in taken.get(at, {}).items():
            if quote in sources:
                found.append(Use(quote, sources[quote], at, f"{tool} {_around(quote, arguments)}"))
            sources[quote] = at
        is_repeating = message.role == "assistant" or message.speaker == "summary"
        for quote in wanted.intersection(_quotes(clean(message.content))):
            sources[quote] = sources.get(quote, at) if is_repeating else at
    return found


def _taken(message: Message) -> Iterator[tuple[str, tuple[str, str]]]:
    for call in message.tool_calls:
        text = clean("\n".join(value for _, value in call.values() if value not in ("True", "False")))
        where = (call.name, " ".join(text.split()))
        yield from ((quote, where) for quote in _quotes(text) if not is_quantity(quote))


def _quotes(text: str) -> list[str]:
    rows = (" ".join(line.text.split()) for line in lines(0, text))
    return [*identifiers(text), *(row for row in rows if _SHORTEST_LINE <= len(row) <= _LONGEST_LINE and " " in row)]


def _around(quote: str, text: str) -> str:
    at = max(0, text.find(quote))
    start, stop = max(0, at - _BEFORE), at + len(quote) + _AFTER
    return f"{'…' * (start > 0)}{text[start:stop]}{'…' * (stop < len(text))}"
