"""The candidates: each time that the person or the agent speaks, with what happened just before."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from contextbath.messages import Message, ToolCall
from contextbath.request import Request
from contextbath.speakers import Span, injected_spans, relayed_spans
from contextbath.treatment.gather.pastes import stretches
from contextbath.treatment.split.prose import sentences
from contextbath.workbench.audit.detect.rework import Rework, is_edit
from contextbath.workbench.audit.detect.wording import Language, Wording, language_of

Speaker = Literal["person", "agent", "summary"]
LONGEST_STATEMENT = 500
_INTERRUPTED = re.compile(r"\s*(?:\[Request interrupted|<turn_aborted>)")
_REFUSED = re.compile(r"\s*the user doesn't want|.{0,200}?(?:rejected|aborted|denied) by (?:the )?user", re.IGNORECASE)
_FAILED = re.compile(
    r"^(?:<tool_use_error>|[Ee]rror\b|fatal:|FAIL|Traceback )|(?:[Ee]xit|exited with) code:? [1-9]", re.M
)
_UNDOES = re.compile(r"\bgit (?:revert|restore|reset|checkout (?:\S+ )?-- )")
# A record of a background task, which some harnesses send in the person's name.
_NOTICE = re.compile(r'\s*(?:<(?:task|agent)-notification>|\{"task_id":)')
_OPENING_CHARS = 300


class Statement(NamedTuple):
    """A sentence, a line or a call."""

    message: int
    speaker: Speaker
    form: str
    """The splitter's form, or `call`."""
    text: str
    start: int
    """Where `text` starts in the message's content. It means nothing for a call."""
    wording: Wording
    turn: int
    """The turn that it is part of. A call belongs to the turn before it."""
    call: ToolCall | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_question(self) -> bool:
        return self.text.rstrip("*_) ").endswith("?")


@dataclass
class Turn:
    message: int
    speaker: Speaker
    span: range
    """Its place among the dialogue's statements."""
    prose: list[Statement]
    """What it says in its own words: no code, quotation or pasted log, unless there is nothing else."""
    events: set[str]
    """What happened since the turn before, and how the words arrived."""
    lines_undone: int = 0
    """How many of its own earlier lines the agent takes out before the next turn."""


@dataclass
class Dialogue:
    turns: list[Turn] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    refused: set[str] = field(default_factory=set)
    """The ids of the calls that the person rejected."""
    last_events: set[str] = field(default_factory=set)
    """What happened after the last turn."""
    has_calls: bool = False

    def candidates(self) -> Iterator[int]:
        """The turns that could correct something."""
        return (at for at, turn in enumerate(self.turns) if turn.speaker != "summary" and turn.span.start)

    def events_after(self, at: int) -> set[str]:
        return self.turns[at + 1].events if at + 1 < len(self.turns) else self.last_events


def read_dialogue(request: Request) -> Dialogue:
    reader = _Reader()
    for index, message in enumerate(request.messages):
        reader.read(index, message)
    return reader.dialogue


class _Reader:
    def __init__(self) -> None:
        self.dialogue = Dialogue()
        self._rework = Rework()
        self._tools: dict[str, str] = {}
        self._language: Language = language_of("", None)

    def read(self, index: int, message: Message) -> None:
        text = message.content
        if message.role == "tool":
            self._result(index, message)
        elif message.speaker == "harness" or (message.role == "user" and _NOTICE.match(text)):
            self._note("interruption" if _INTERRUPTED.match(text) else "notice")
        elif message.role != "system":
            speaker: Speaker = message.speaker or ("person" if message.role == "user" else "agent")
            self._say(index, speaker, text, list(_own_words(text)) if speaker == "person" else [(0, len(text))])
            for call in message.tool_calls:
                self._call(index, call)

    def _note(self, event: str) -> None:
        self.dialogue.last_events.add(event)

    def _result(self, index: int, message: Message) -> None:
        text = message.content
        is_refused = _REFUSED.match(text) is not None
        if is_refused:
            self._note("rejected call")
            self.dialogue.refused.add(message.tool_call_id)
        elif _FAILED.search(text, 0, _OPENING_CHARS):
            self._note("failed call")
        if relayed := relayed_spans(text, self._tools.get(message.tool_call_id, message.name or "tool")):
            self._note("reason given" if is_refused else "form filled")
            self._say(index, "person", text, relayed)

    def _call(self, index: int, call: ToolCall) -> None:
        self._tools[call.id] = call.name
        arguments = call.values()
        text = _clipped("\n".join(value for _, value in arguments).strip())
        self.dialogue.has_calls = True
        self._note("call")
        if is_edit(call, text):
            self._note("edit")
            undone = self._rework.lines_undone(arguments)
            if self.dialogue.turns:
                self.dialogue.turns[-1].lines_undone += undone
        elif _UNDOES.search(text):
            self._note("undo")
        wording = Wording([], self._language.terms(text[:_OPENING_CHARS]), {})
        turn = len(self.dialogue.turns) - 1
        self.dialogue.statements.append(Statement(index, "agent", "call", text or call.name, 0, wording, turn, call))

    def _say(self, index: int, speaker: Speaker, text: str, spans: list[Span]) -> None:
        places = [
            (start + fragment.start, start + fragment.end, fragment.form)
            for start, end in spans
            if start < end
            for fragment in sentences(0, text[start:end])
        ]
        if not places:
            return
        dialogue = self.dialogue
        self._language = language_of(text[places[0][0] : places[-1][1]], self._language)
        said = []
        for start, end, form in places:
            words = _clipped(text[start:end])
            is_code = form == "code"
            wording = Wording([], self._language.terms(words), {}) if is_code else self._language.read(words)
            said.append(Statement(index, speaker, form, words, start, wording, len(dialogue.turns)))
        span = range(len(dialogue.statements), len(dialogue.statements) + len(said))
        prose = [statement for statement in said if statement.form not in ("code", "quote")] or said
        dialogue.statements += said
        dialogue.turns.append(Turn(index, speaker, span, prose, dialogue.last_events))
        dialogue.last_events = set()


def _own_words(text: str) -> Iterator[Span]:
    """The stretches of a person's message that neither the harness added nor the person pasted."""
    edges = [0, *(edge for span in injected_spans(text) for edge in span), len(text)]
    for at, end in zip(edges[::2], edges[1::2], strict=True):
        for is_pasted, stretch in stretches(text[at:end]):
            start = text.index(stretch, at)
            at = start + len(stretch)
            if not is_pasted:
                yield start, at


def _clipped(text: str) -> str:
    if len(text) <= LONGEST_STATEMENT:
        return text
    gap = max(text.rfind(" ", 0, LONGEST_STATEMENT), text.rfind("\n", 0, LONGEST_STATEMENT))
    return text[: gap if gap > LONGEST_STATEMENT // 2 else LONGEST_STATEMENT].rstrip()
