"""What every reader writes into: messages in order, with who spoke, and each result paired with a call."""

import itertools
from collections import Counter, deque
from collections.abc import Iterable
from typing import Any, Literal

from contextbath.messages import Message, content_text, message_text, parse_message, tool_call
from contextbath.readers.blocks import Call, Part, Result, Unknown, kind_of, unknown_blocks, with_outcome
from contextbath.readers.fields import Fields
from contextbath.readers.job import Found, Lineage
from contextbath.readers.omissions import named
from contextbath.readers.recorder import Recorder
from contextbath.request import Request, keep_body
from contextbath.speakers import misleading_speaker
from contextbath.values import Json, as_text


class Transcript:
    def __init__(self, format: str) -> None:
        self.format = format
        self.skipped: Counter[str] = Counter()
        self.kept_as_text: Counter[str] = Counter()
        self.ignored: list[object] = []
        """The parts of the JSON that the reader knows, and leaves out on purpose."""
        self.body: Json | None = None
        """Of a file that holds just what a provider is sent, so that its messages can be handed back as they are."""
        self.lineage = Lineage()
        self.origin = ""
        """The id of the line being read."""
        self.has_begun = False
        """Something has followed the system prompt."""
        # One reply may arrive in several pieces, which are joined at the end.
        self._turns: list[list[Message]] = []
        self.record = Recorder(self._turns.__len__)
        self._origins: list[str] = []
        self._is_reply_over = False
        self._call_ids: set[str] = set()
        self._unanswered: deque[str] = deque()
        self._answered: set[str] = set()

    @property
    def last_role(self) -> str | None:
        return self._turns[-1][0].role if self._turns else None

    @property
    def length(self) -> int:
        return len(self._turns)

    def end_reply(self) -> None:
        """What the agent says or calls next is a new message."""
        self._is_reply_over = True

    def add(self, message: Fields, joins: bool = False) -> None:
        """A message in OpenAI or Anthropic shape. With `joins`, it continues the reply just before it."""
        self.note_blocks(message)
        try:
            parsed = parse_message(_with_failures_said(message), after_reply=self.last_role not in (None, "system"))
        except ValueError as error:
            raise message.error(error) from None
        for part in parsed:
            self._append(part, joins)

    def add_parts(self, role: str, parts: Iterable[Part], place: str = "") -> None:
        """A message of any format, once its blocks have been told apart."""
        self.end_reply()
        for is_text, group in itertools.groupby(parts, key=lambda part: isinstance(part, str)):
            run = list(group)
            if is_text and role == "tool":
                self.result("\n".join(map(str, run)))
            elif is_text:
                self.add(Fields({"role": role, "content": run}, place), joins=True)
            for part in run:
                if isinstance(part, Call):
                    self.call(*part)
                elif isinstance(part, Result):
                    self.result(*part)
                elif isinstance(part, Unknown):
                    self.skip("block of an unknown type", kind_of(part.block))

    def note_blocks(self, message: Fields) -> None:
        self.kept_as_text.update(unknown_blocks(message))

    def skip(self, what: str, name: str = "") -> None:
        self.skipped[named(what, name)] += 1

    def ignore(self, *parts: object) -> None:
        self.ignored += [part.raw if isinstance(part, Fields) else part for part in parts]

    def system(self, content: Any) -> None:
        self._append(Message(role="system", content=message_text(content)))

    def user(self, content: Any) -> None:
        """A `user` message whose speaker only its text can tell."""
        self.add(Fields({"role": "user", "content": message_text(content)}))

    def person(self, content: Any) -> None:
        text = message_text(content)
        self._speak(text, "person" if misleading_speaker(text) else None)

    def harness(self, content: Any) -> None:
        self._speak(message_text(content), "harness")

    def summary(self, content: Any) -> None:
        self._speak(message_text(content), "summary")

    def reply(self, content: Any) -> None:
        self._append(Message(role="assistant", content=message_text(content)))

    def call(self, name: Any, arguments: Any, call_id: Any = None) -> str:
        """Add a call, to the reply just before it if there is one, and return its id."""
        call = tool_call(as_text(call_id) or self._new_id(), name, arguments)
        self._append(Message(role="assistant", tool_calls=(call,)), joins=True)
        return call.id

    def result(
        self, content: Any, call_id: Any = None, name: Any = None, failed: bool = False, exit_code: Any = None
    ) -> None:
        """Without an id it answers the reply's first open call. Where there is no call, one is made up."""
        while self._unanswered and self._unanswered[0] in self._answered:
            self._unanswered.popleft()
        answers = as_text(call_id) or (self._unanswered[0] if self._unanswered else "")
        if answers not in self._call_ids:
            answers = self.call(name, None, answers)
        output = with_outcome(content_text(content), failed, exit_code)
        self._append(Message(role="tool", content=output, tool_call_id=answers))

    def messages(self) -> list[Message]:
        return [_joined(turn) for turn in self._turns]

    def found(self) -> Found | None:
        """None where nothing but a system prompt holds text."""
        messages = self.messages()
        if not any(map(_holds_text, messages)):
            return None
        lineage = self.lineage._replace(origins=tuple(self._origins))
        request = Request(messages=messages)
        if self.body:
            keep_body(request, self.body)
        return Found(self.format, request, self.record.recording(messages), lineage)

    def _speak(self, text: str, speaker: Literal["person", "harness", "summary"] | None) -> None:
        self._append(Message(role="user", content=text, speaker=speaker))

    def _append(self, message: Message, joins: bool = False) -> None:
        if message.role == "tool":
            self._answered.add(message.tool_call_id)
        elif not (message.tool_calls or message.content.strip()):
            return
        if joins and not self._is_reply_over and message.role == self.last_role == "assistant":
            self._turns[-1].append(message)
        else:
            self._turns.append([message])
            self._origins.append(self.origin)
            self._is_reply_over = False
            self.has_begun |= message.role != "system"
            if message.role == "assistant" or (message.role == "user" and message.speaker != "harness"):
                self._unanswered.clear()
                self._answered.clear()
        ids = [call.id for call in message.tool_calls if call.id]
        self._call_ids.update(ids)
        self._unanswered.extend(ids)

    def _new_id(self) -> str:
        number = len(self._call_ids) + 1
        while f"call_{number}" in self._call_ids:
            number += 1
        return f"call_{number}"


def _with_failures_said(message: Fields) -> Any:
    """Anthropic's results tell a failure by a flag."""
    content = message.get("content")
    if not isinstance(content, list) or not any(block.flag("is_error") for block in message.peek("content")):
        return message.raw
    blocks = [
        block.replacing(content=with_outcome(content_text(block.get("content")), failed=True))
        if block.flag("is_error")
        else block
        for block in map(Fields, content)
    ]
    return message.replacing(content=[block.raw for block in blocks]).raw


def _joined(turn: list[Message]) -> Message:
    if len(turn) == 1:
        return turn[0]
    content = "\n".join(part.content for part in turn if part.content)
    return Message(
        role="assistant", content=content, tool_calls=tuple(call for part in turn for call in part.tool_calls)
    )


def _holds_text(message: Message) -> bool:
    values = (text for call in message.tool_calls for _, text in call.values())
    return message.role != "system" and bool(message.content.strip() or any(text.strip() for text in values))
