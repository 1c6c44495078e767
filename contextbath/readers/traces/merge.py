"""Each model call of a trace repeats the history before it. Here they become one transcript, with each message once."""

import difflib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from contextbath.messages import Message
from contextbath.readers.fields import Fields
from contextbath.readers.traces.payloads import decoded
from contextbath.readers.traces.steps import Step
from contextbath.readers.transcript import Transcript

Key = tuple[str, ...]
# The ids that a reader makes up count from the start of one prompt, so they tell nothing across prompts.
_MADE_UP_ID = re.compile(r"(?:call_\d{1,4})?")


@dataclass
class _Thread:
    """One context. A guard, a judge or a sub-agent in the same trace has its own."""

    keys: list[Key] = field(default_factory=list)
    pieces: list["_Piece"] = field(default_factory=list)
    known: set[Key] = field(default_factory=set)
    steps: int = 0


@dataclass
class _Piece:
    """A text, one call or one result, since libraries group them into messages differently."""

    message: Message
    thread: _Thread
    step: Step
    opens_reply: bool = False
    call: "_Piece | None" = None
    """The call that a result answers."""
    is_answered: bool = False
    run: Step | None = None
    """The span of a call's tool, where no later prompt holds its result."""
    call_id: str = ""


def key_of(message: Message) -> Key:
    for call in message.tool_calls:
        arguments = json.dumps(json.loads(call.arguments), sort_keys=True)
        return ("call", call.name, arguments) if _MADE_UP_ID.fullmatch(call.id) else ("call", call.id, call.name)
    if message.role == "tool" and not _MADE_UP_ID.fullmatch(message.tool_call_id):
        return ("result", message.tool_call_id)
    return (message.role, " ".join(message.content.split()))


def pieces_of(messages: list[Message]) -> Iterator[Message]:
    for message in (message for message in messages if message.role != "system"):
        if message.content.strip() or not message.tool_calls:
            yield message.model_copy(update={"tool_calls": ()}) if message.tool_calls else message
        yield from (Message(role="assistant", tool_calls=(call,)) for call in message.tool_calls)


class Conversation:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self._threads: list[_Thread] = []
        self._pieces: list[_Piece] = []
        self._runs: list[Step] = []

    def add_run(self, step: Step) -> None:
        self._runs.append(step)

    def add_call(self, step: Step, prompt: list[Message], reply: list[Message]) -> None:
        """In order of time."""
        sent, answer = list(pieces_of(prompt)), list(pieces_of(reply))
        sent = [message for message in sent if not _stands_in_for_a_call(message)]
        keys = list(map(key_of, sent))
        thread = self._thread_of(sent, keys)
        if not thread.steps:
            self._pieces += [_Piece(message, thread, step) for message in prompt if message.role == "system"]
        thread.steps += 1
        matches = _aligned(keys, thread.keys)
        after = matches.get(len(sent) - 1, len(thread.keys)) + 1
        # Two libraries may each have traced the call.
        is_repeat = bool(answer) and thread.keys[after : after + len(answer)] == list(map(key_of, answer))
        calls = {piece.message.tool_calls[0].id: piece for piece in thread.pieces if piece.message.tool_calls}
        for at, message in enumerate([*sent, *([] if is_repeat else answer)]):
            piece = thread.pieces[matches[at]] if at in matches else self._append(message, thread, step)
            piece.opens_reply |= at == len(sent)
            calls |= {call.id: piece for call in message.tool_calls}
            if message.role == "tool" and at not in matches:
                still_open = (other for other in thread.pieces if other.message.tool_calls and not other.is_answered)
                if call := calls.get(message.tool_call_id) if message.tool_call_id else next(still_open, None):
                    piece.call, call.is_answered = call, True

    def finish(self) -> Transcript:
        main = self._main_threads()
        unasked = self._match_runs()
        waiting: list[_Piece] = []
        for piece in self._pieces:
            if piece.message.role != "assistant" or piece.opens_reply:
                self._write_runs(waiting, unasked, until=piece.step.start)
            self._write(piece, is_main=id(piece.thread) in main)
            waiting += [piece] if piece.run else []
        self._write_runs(waiting, unasked, until=float("inf"))
        return self.transcript

    def _thread_of(self, sent: list[Message], keys: list[Key]) -> _Thread:
        overlapping = [thread for thread in reversed(self._threads) if not thread.known.isdisjoint(keys)]
        if overlapping:
            return max(overlapping, key=lambda thread: len(thread.known.intersection(keys)))
        # A prompt may hold only what is new, such as the result of the last call.
        answered = {message.tool_call_id for message in sent if message.role == "tool"}
        for thread in reversed(self._threads):
            if any(key[0] == "call" and key[1] in answered for key in thread.keys):
                return thread
        self._threads.append(_Thread())
        return self._threads[-1]

    def _append(self, message: Message, thread: _Thread, step: Step) -> _Piece:
        piece, key = _Piece(message, thread, step), key_of(message)
        thread.keys.append(key)
        thread.known.add(key)
        thread.pieces.append(piece)
        self._pieces.append(piece)
        return piece

    def _main_threads(self) -> set[int]:
        """In each trace the person talks to the first context with more than one call, or else to the first."""
        by_trace: dict[str, dict[int, _Thread]] = {}
        for piece in self._pieces:
            by_trace.setdefault(piece.step.trace, {})[id(piece.thread)] = piece.thread
        return {max(threads, key=lambda name: threads[name].steps > 1) for threads in by_trace.values()}

    def _match_runs(self) -> list[Step]:
        """Give each open call its tool's span, and return the spans of the tools that no model asked for."""
        calls = [(piece.message.tool_calls[0], piece) for piece in self._pieces if piece.message.tool_calls]
        open_calls = [(call, piece) for call, piece in calls if not piece.is_answered]
        names, ids = {call.name for call, _ in calls}, {call.id for call, _ in calls}
        unasked = []
        for run in self._runs:
            for call, piece in open_calls:
                is_same = call.id == run.call_id if run.call_id in ids else run.name.endswith(call.name)
                if is_same and not piece.run and piece.step.trace == run.trace and piece.step.start <= run.start:
                    piece.run = run
                    break
            if run.call_id not in ids and not run.name.endswith(tuple(names)):
                unasked.append(run)
        return unasked

    def _write_runs(self, waiting: list[_Piece], unasked: list[Step], until: float) -> None:
        for piece in waiting:
            assert piece.run
            self.transcript.result(decoded(piece.run.returned), piece.call_id, failed=piece.run.failed)
        waiting.clear()
        while unasked and unasked[0].start < until:
            run = unasked.pop(0)
            self.transcript.end_reply()
            call_id = self.transcript.call(run.name, decoded(run.given), run.call_id)
            self.transcript.result(decoded(run.returned), call_id, failed=run.failed)

    def _write(self, piece: _Piece, is_main: bool) -> None:
        message, transcript, step = piece.message, self.transcript, piece.step
        if piece.opens_reply:
            transcript.end_reply()
            transcript.record.call(step.usage, step.start or None, step.name, "main" if is_main else "side")
        if message.tool_calls:
            (call,) = message.tool_calls
            piece.call_id = transcript.call(
                call.name, call.arguments, None if _MADE_UP_ID.fullmatch(call.id) else call.id
            )
        elif message.role == "tool":
            transcript.result(message.content, piece.call.call_id if piece.call else message.tool_call_id, message.name)
        elif message.role == "user" and not is_main:
            transcript.harness(message.content)
        else:
            transcript.add(Fields(message.to_dict(), step.place), joins=True)


def _stands_in_for_a_call(message: Message) -> bool:
    """A reader makes one up for a result that comes without its call."""
    return any((call.name, call.arguments) == ("tool", "{}") for call in message.tool_calls)


def _aligned(keys: list[Key], known: list[Key]) -> dict[int, int]:
    """Where each of `keys` stands in `known`. An agent may have dropped or summarised part of its history."""
    common = next(
        (at for at, (key, other) in enumerate(zip(keys, known, strict=False)) if key != other),
        min(len(keys), len(known)),
    )
    matches = {at: at for at in range(common)}
    for block in difflib.SequenceMatcher(None, keys[common:], known[common:], autojunk=False).get_matching_blocks():
        matches |= {common + block.a + step: common + block.b + step for step in range(block.size)}
    return matches
