"""A chat history that a provider accepts: system messages, the compact context, then the last turns as they were."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from contextbath import shapes
from contextbath.errors import InputError
from contextbath.messages import Message, thinking_of
from contextbath.request import Request, as_given, given_of
from contextbath.treatment import markers
from contextbath.treatment.gather import carried
from contextbath.treatment.record import Record
from contextbath.treatment.tokens import counter
from contextbath.values import Json, well_formed

# Both providers hold call ids and tool names to these characters and this length.
_UNSAFE, _LONGEST_NAME = re.compile(r"[^A-Za-z0-9_-]"), 64
_LARGEST_TAIL = 0.75
Retreat = Callable[[Request, int | None], Record]


class _Turn(NamedTuple):
    """A message, followed by the results of its calls."""

    positions: list[int]
    unanswered: list[str]


class _Parts(NamedTuple):
    """The opening user message, if there is one, and the positions of the messages that follow it."""

    briefing: list[Message]
    tail: list[int]
    is_own: bool
    """The caller's own messages can stand for the tail."""


def for_openai(treatment: Record, last_turns: int, retreat: Retreat) -> list[Json]:
    treatment = replace(treatment, request=as_given(treatment.request))
    own = _Own(treatment.request, shapes.is_openai)
    briefing, tail, is_own = _parts(treatment, last_turns, retreat, own)
    start = own.start_of(tail) if is_own else len(treatment.request.messages)
    system = [own.at(position) or _as_openai(message) for position, message in _system(treatment.request, start)]
    rest = own.since(start) if is_own else map(_as_openai, _converted(treatment, tail))
    return [*system, *map(_as_openai, briefing), *rest]


def for_anthropic(treatment: Record, last_turns: int, retreat: Retreat) -> Json:
    """`system` and `messages`. Converted messages alternate in role, with tool results first in theirs."""
    treatment = replace(treatment, request=as_given(treatment.request))
    request, given = treatment.request, given_of(treatment.request)
    own = _Own(request, shapes.is_anthropic if shapes.may_be_anthropic(given.messages) else lambda _: False)
    briefing, tail, is_own = _parts(treatment, last_turns, retreat, own)
    start = own.start_of(tail) if is_own else len(request.messages)
    # Only some models take a system message among the others, so one stays there only if it was written for them.
    is_placed = shapes.placed_system(given.messages)
    in_place = {at for at, origin in enumerate(given.origins) if origin in is_placed}
    if is_own:
        lifted = {at for at, m in enumerate(request.messages) if m.role == "system" and at not in in_place}
        rest = own.since(start, without=lifted)
        messages = _merged(briefing)
    else:
        lifted, rest, messages = set(), [], _merged([*briefing, *_converted(treatment, tail)])
    earlier = dict(_system(request, start))
    moved = [shapes.as_sent(given.messages[given.origins[at]]) for at in earlier if at in in_place]
    texts = [request.messages[at].content for at in sorted({*earlier, *lifted} - in_place)]
    system: Any = "\n\n".join(filter(None, texts))
    if len(texts) == 1 and isinstance(given.system, list):
        system = given.system
    return ({"system": system} if system else {}) | {"messages": [*messages, *shapes.with_system(rest, moved)]}


class _Own:
    """The caller's own messages, by the positions of the parsed ones, where they are in a provider's shape."""

    def __init__(self, request: Request, fits: Callable[[Json], bool]) -> None:
        self._given, self._fits, self._size = given_of(request), fits, len(request.messages)

    def at(self, position: int) -> Json | None:
        origins = self._given.origins
        if not origins or origins[position] < 0:
            return None
        message = shapes.as_sent(self._given.messages[origins[position]])
        text = json.dumps(message, ensure_ascii=False, default=str)  # with a lone surrogate, it could not be sent
        return message if self._fits(message) and well_formed(text) == text else None

    def start_of(self, tail: list[int]) -> int:
        return min(tail, default=self._size)

    def since(self, start: int, without: Container[int] = ()) -> list[Json]:
        firsts = {self._given.origins[at]: at for at in reversed(range(start, self._size)) if at not in without}
        return [message for at in sorted(firsts.values()) if (message := self.at(at))]

    def holds(self, tail: list[int]) -> bool:
        return all(map(self.at, range(self.start_of(tail), self._size)))

    def divides(self, tail: list[int]) -> bool:
        """Does the tail start inside one of the caller's messages, as after the results in it?"""
        start, origins = self.start_of(tail), self._given.origins
        return start > 0 and origins[start - 1] == origins[start]


def _parts(treatment: Record, last_turns: int, retreat: Retreat, own: _Own) -> _Parts:
    if isinstance(last_turns, bool) or not isinstance(last_turns, int) or last_turns < 0:
        raise InputError(f"last_turns: expected a whole number, at least 0, got {last_turns!r}")
    request, budget, count = treatment.request, treatment.budget, counter(treatment.tokenizer)
    turns = _turns(request.messages, given_of(request).origins, own)
    is_waiting = bool(turns and turns[-1].unanswered)
    compact, kept, is_own = treatment.compact_context, list[int](), False
    longest = math.inf if budget is None else budget * _LARGEST_TAIL
    for size in range(_most_verbatim(request.messages, turns, max(last_turns, is_waiting)), 0, -1):
        tail = [position for turn in turns[-size:] for position in turn.positions]
        gone = set(tail)
        between = (m for at, m in enumerate(request.messages[min(tail) :], min(tail)) if at not in gone)
        fits = own.holds(tail) and not own.divides(tail) and not any(m.role == "tool" for m in between)
        verbatim = [request.messages[position] for position in tail] if fits else _converted(treatment, tail)
        taken = sum(count(Request.model_construct(messages=(message,)).flatten()) + 1 for message in verbatim)
        taken += sum(count(thinking_of(message)) for message in own.since(min(tail))) if fits else 0
        is_owed = is_waiting and size == 1
        if taken > longest and not is_owed:
            continue
        earlier = request.model_copy(
            update={"messages": tuple(m for at, m in enumerate(request.messages) if at not in gone)}
        )
        shorter = retreat(earlier, budget and max(1, budget - taken)) if earlier.flatten() else None
        if is_owed or not shorter or not (shorter.over_budget or _drifts(treatment, shorter)):
            compact, kept, is_own = shorter.compact_context if shorter else "", tail, fits
            break
        longest = taken / 2  # each try is a whole treatment, so there must be few
    opens_well = bool(kept) and request.messages[kept[0]].role == "user"
    briefing = [] if opens_well and not compact else [Message(role="user", content=compact or markers.GAP)]
    return _Parts(briefing, kept, is_own)


def _system(request: Request, stop: int) -> list[tuple[int, Message]]:
    """The system messages before `stop` that still apply, with their positions."""
    given = given_of(request)
    expired = shapes.expired_system(given.messages)
    gone = {at for at, origin in enumerate(given.origins) if origin in expired}
    return [(at, m) for at, m in enumerate(request.messages[:stop]) if m.role == "system" and at not in gone]


def _converted(treatment: Record, tail: list[int]) -> list[Message]:
    return _with_safe_ids([treatment.masked.messages[position] for position in tail])


def _as_openai(message: Message) -> Json:
    return {key: value for key, value in message.to_dict().items() if key not in ("speaker", "name")}


def _merged(messages: Sequence[Message]) -> list[Json]:
    merged: list[Json] = []
    for message in messages:
        role = "assistant" if message.role == "assistant" else "user"
        if blocks := _blocks(message):
            if not merged or merged[-1]["role"] != role:
                merged.append({"role": role, "content": []})
            merged[-1]["content"] += blocks
    if merged and merged[-1]["role"] == "assistant" and merged[-1]["content"][-1]["type"] == "text":
        merged[-1]["content"][-1]["text"] = merged[-1]["content"][-1]["text"].rstrip()  # refused otherwise
    return merged


def _drifts(whole: Record, shorter: Record) -> bool:
    """Would the verbatim turns cost part of the objective, a constraint or a decision?"""
    left_out = _standing(shorter, range(len(shorter.verdicts))) - _standing(shorter, shorter.kept)
    return not left_out.isdisjoint(_standing(whole, whole.kept))


def _standing(treatment: Record, positions: Iterable[int]) -> set[str]:
    document = treatment.document
    opening = document.message(document.opening)
    return {
        document.fragments[at].text
        for at in positions
        if treatment.verdicts[at].kind in ("constraint", "decision")
        or document.fragments[at].source in opening
        or document.source_of(at).section == markers.INFERRED
    }


def _blocks(message: Message) -> list[Json]:
    if message.role == "tool":
        return [{"type": "tool_result", "tool_use_id": message.tool_call_id, "content": message.content}]
    blocks: list[Json] = [{"type": "text", "text": message.content}] if message.content.strip() else []
    for call in message.tool_calls:
        parsed = json.loads(call.arguments, parse_constant=str)
        arguments = json.loads(well_formed(json.dumps(parsed, ensure_ascii=False)))
        given = arguments if isinstance(arguments, dict) else {"input": arguments}
        blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": given})
    return blocks


def _turns(messages: Sequence[Message], origins: Sequence[int], own: _Own) -> list[_Turn]:
    """A message that is handed back as the caller wrote it is never divided, nor parted from its thinking."""
    turns: list[_Turn] = []
    awaiting: dict[str, list[_Turn]] = {}
    thinking: list[int] = []
    for position, message in enumerate(messages):
        if message.role == "tool" and awaiting.get(message.tool_call_id):
            turn = awaiting[message.tool_call_id].pop()
            turn.positions.append(position)
            turn.unanswered.remove(message.tool_call_id)
        elif message.role != "system" and (message.content.strip() or message.tool_calls):
            if not (turns and origins and origins[position - 1] == origins[position] and own.at(position)):
                turns.append(_Turn(thinking if message.role == "assistant" else [], []))
            turns[-1].positions.append(position)
            for call in message.tool_calls:
                turns[-1].unanswered.append(call.id)
                awaiting.setdefault(call.id, []).append(turns[-1])
        is_silent = message.role == "assistant" and not (message.content.strip() or message.tool_calls)
        thinking = [*thinking, position] if is_silent and own.at(position) else []
    return turns


def _most_verbatim(messages: Sequence[Message], turns: list[_Turn], wanted: int) -> int:
    """The tail ends at a turn that a provider would refuse, or that is itself a compaction."""
    for size, turn in enumerate(reversed(turns[-wanted:] if wanted else [])):
        message = messages[turn.positions[0]]
        is_refused = (
            message.role == "tool" or (turn.unanswered and size) or (message.tool_calls and message.role == "user")
        )
        if is_refused or message.speaker == "summary" or (message.role == "user" and carried.parse(message.content)[1]):
            return size
    return min(wanted, len(turns))


def _with_safe_ids(messages: list[Message]) -> list[Message]:
    """Ids stay as they are unless a provider would refuse them. The newest call keeps a repeated one."""
    used: set[str] = set()
    renamed: dict[tuple[int, int], str] = {}
    for at, message in reversed(list(enumerate(messages))):
        for number, call in enumerate(message.tool_calls):
            name = call.id
            if not name or name in used or len(name) > _LONGEST_NAME or _UNSAFE.search(name):
                name = "call_" + hashlib.sha256(f"{at}/{number}/{name}".encode()).hexdigest()[:24]
            used.add(name)
            renamed[at, number] = name
    safe: list[Message] = []
    awaiting: dict[str, list[str]] = {}
    for at, message in enumerate(messages):
        calls = []
        for number, call in enumerate(message.tool_calls):
            awaiting.setdefault(call.id, []).append(renamed[at, number])
            name = _UNSAFE.sub("_", call.name)[:_LONGEST_NAME]
            calls.append(call.model_copy(update={"id": renamed[at, number], "name": name}))
        answered = awaiting[message.tool_call_id].pop(0) if message.role == "tool" else ""
        safe.append(message.model_copy(update={"tool_calls": tuple(calls), "tool_call_id": answered}))
    return safe
