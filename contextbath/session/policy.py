"""When to compact, and which last messages stay. These functions know neither the caller's shapes nor the store."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from contextbath.messages import Message
from contextbath.request import Request
from contextbath.treatment import markers
from contextbath.treatment.tokens import Counter

# Shares of the budget: for the last turn, and for all kept turns. Whole turns say less for their size than a handover.
_LAST_TURN, _KEPT_TURNS = 0.5, 0.25
_LARGEST_PREFACE = 0.2


class Outline(NamedTuple):
    """All that the decisions need of one of the caller's messages."""

    role: Literal["system", "user", "assistant", "tool"]
    tokens: int
    calls: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    """The ids of the calls whose results it holds."""


class Cut(NamedTuple):
    start: int
    """The first message that stays. With 0, there is nothing to compact."""
    kept: int
    """The tokens of the messages that stay."""
    room: int
    """The handover's budget."""


def outline(parts: Sequence[Message], count: Counter, thinking: str = "") -> Outline:
    """`parts` is what one message was parsed into. One with none, such as a reasoning item, is the model's."""
    roles = [part.role for part in parts] or ["assistant"]
    role = "assistant" if "assistant" in roles else "tool" if "tool" in roles else roles[0]
    texts = (Request.model_construct(messages=tuple(parts)).flatten(), thinking)
    tokens = sum(count(f"{text}\n") for text in texts if text)  # a request's text has a line break between messages
    calls = tuple(call.id for part in parts for call in part.tool_calls)
    return Outline(role, tokens, calls, tuple(part.tool_call_id for part in parts if part.role == "tool"))


def is_due(handover: int, since: Sequence[Outline], threshold: int) -> bool:
    """`handover` is the tokens of the last round's text, and `since` the messages that follow it."""
    return handover + sum(message.tokens for message in since) > threshold


def cut(since: Sequence[Outline], budget: int) -> Cut:
    """What is owed stays at any size. Past half the budget it stands outside it, so as not to starve the handover."""
    *earlier, start = cut_points(since)
    kept = sum(message.tokens for message in since[start:])
    for point in filter(None, reversed(earlier)):
        more = sum(message.tokens for message in since[point:start])
        if kept + more > budget * (_KEPT_TURNS if start < len(since) else _LAST_TURN):
            break
        start, kept = point, kept + more
    return Cut(start, kept, budget - kept if kept <= budget * _LAST_TURN else budget)


def preface(key: str, tool: str | None, room: int, count: Counter) -> str:
    """The key is how a later call knows the handover again, so the line stays at any budget."""
    opening = f"[Compacted history of this conversation, round {key}. {markers.GAP} marks a gap."
    whole = f"{opening} Call {tool} with an id or words to get text back.]" if tool else f"{opening}]"
    short = f"[Compacted history {key}. More: {tool}]" if tool else f"[Compacted history {key}]"
    return whole if count(whole) <= room * _LARGEST_PREFACE else short


def cut_points(messages: Sequence[Outline]) -> list[int]:
    """Where the kept messages may start, from 0 to the first that is owed.

    No point parts a call from its result, or lies within a reply, whose thinking may be a message of its own.
    """
    last_result, owed = _last_results(messages), _first_owed(messages)
    points, reach, previous = [0], 0, "system"
    for at, message in enumerate(messages[: owed + 1]):
        is_within = message.role == "tool" or message.role == previous == "assistant" or at <= reach
        if not is_within and previous != "system":
            points.append(at)
        reach, previous = max(reach, last_result.get(at, 0)), previous if message.role == "system" else message.role
    return [*points, owed] if owed == len(messages) > 0 else points


def _first_owed(messages: Sequence[Outline]) -> int:
    """The model has yet to see what follows its last reply. That reply is owed too if it called the caller's tools."""
    stop = next((at + 1 for at in reversed(range(len(messages))) if messages[at].role == "assistant"), 0)
    start = next((at + 1 for at in reversed(range(stop)) if messages[at].role != "assistant"), 0)
    reply = messages[start:stop]
    answered = {call for message in reply for call in message.answers}
    return stop if all(answered.issuperset(message.calls) for message in reply) else start


def _last_results(messages: Sequence[Outline]) -> dict[int, int]:
    """For each message with calls, the last that answers one. Some providers use an id again."""
    asked: dict[str, int] = {}
    found: dict[int, int] = {}
    for at, message in enumerate(messages):
        if message.calls:
            asked |= dict.fromkeys(message.calls, at)
        for call in message.answers:
            found[asked.get(call, at)] = at
    return found
