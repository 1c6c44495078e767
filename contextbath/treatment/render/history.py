"""A chat history that a provider accepts: system messages, the compact context, then the last turns as they were."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from contextbath.errors import InputError
from contextbath.messages import Message
from contextbath.request import Request
from contextbath.treatment import markers
from contextbath.treatment.gather import carried
from contextbath.treatment.masked import masked_message
from contextbath.treatment.record import Record
from contextbath.treatment.tokens import counter
from contextbath.values import Json, well_formed

# Both providers hold call ids and tool names to these characters and this length.
_UNSAFE, _LONGEST_NAME = re.compile(r"[^A-Za-z0-9_-]"), 64
_LARGEST_TAIL = 0.75


class _Turn(NamedTuple):
    """A message, followed by the results of its calls."""

    positions: list[int]
    unanswered: list[str]


def history(treatment: Record, last_turns: int, retreat: Callable[[Request, int | None], Record]) -> list[Message]:
    if isinstance(last_turns, bool) or not isinstance(last_turns, int) or last_turns < 0:
        raise InputError(f"last_turns: expected a whole number, at least 0, got {last_turns!r}")
    request, budget, count = treatment.request, treatment.budget, counter(treatment.tokenizer)
    turns = _turns(request.messages)
    is_waiting = bool(turns and turns[-1].unanswered)
    mask = masked_message if treatment.rules.mask_secrets else lambda message: message
    compact = treatment.compact_context
    tail: list[Message] = []
    longest = math.inf if budget is None else budget * _LARGEST_TAIL
    for size in range(_most_verbatim(request.messages, turns, max(last_turns, is_waiting)), 0, -1):
        positions = [position for turn in turns[-size:] for position in turn.positions]
        verbatim = [mask(request.messages[position]) for position in positions]
        taken = sum(count(Request.model_construct(messages=(message,)).flatten()) + 1 for message in verbatim)
        is_owed = is_waiting and size == 1
        if taken > longest and not is_owed:
            continue
        gone = set(positions)
        earlier = request.model_copy(
            update={"messages": tuple(m for at, m in enumerate(request.messages) if at not in gone)}
        )
        shorter = retreat(earlier, budget and max(1, budget - taken)) if earlier.flatten() else None
        if is_owed or not shorter or not (shorter.over_budget or _drifts(treatment, shorter)):
            compact, tail = shorter.compact_context if shorter else "", verbatim
            break
        longest = taken / 2  # each try is a whole treatment, so there must be few
    opens_well = bool(tail) and tail[0].role == "user"
    briefing = [] if opens_well and not compact else [Message(role="user", content=compact or markers.GAP)]
    return [*(message for message in request.messages if message.role == "system"), *briefing, *_with_safe_ids(tail)]


def as_openai(messages: Sequence[Message]) -> list[Json]:
    return [{key: value for key, value in m.to_dict().items() if key not in ("speaker", "name")} for m in messages]


def as_anthropic(messages: Sequence[Message]) -> Json:
    """`system` and `messages`, with roles alternating and tool results first in their user message."""
    merged: list[Json] = []
    for message in messages:
        role = "assistant" if message.role == "assistant" else "user"
        if message.role != "system" and (blocks := _blocks(message)):
            if not merged or merged[-1]["role"] != role:
                merged.append({"role": role, "content": []})
            merged[-1]["content"] += blocks
    if merged[-1]["role"] == "assistant" and merged[-1]["content"][-1]["type"] == "text":
        merged[-1]["content"][-1]["text"] = merged[-1]["content"][-1]["text"].rstrip()  # refused otherwise
    system = "\n\n".join(message.content for message in messages if message.role == "system" and message.content)
    return ({"system": system} if system else {}) | {"messages": merged}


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


def _turns(messages: Sequence[Message]) -> list[_Turn]:
    turns: list[_Turn] = []
    awaiting: dict[str, list[_Turn]] = {}
    for position, message in enumerate(messages):
        if message.role == "tool" and awaiting.get(message.tool_call_id):
            turn = awaiting[message.tool_call_id].pop()
            turn.positions.append(position)
            turn.unanswered.remove(message.tool_call_id)
        elif message.role != "system" and (message.content.strip() or message.tool_calls):
            turns.append(_Turn([position], [call.id for call in message.tool_calls]))
            for call in message.tool_calls:
                awaiting.setdefault(call.id, []).append(turns[-1])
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
