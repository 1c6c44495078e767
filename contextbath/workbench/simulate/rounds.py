"""Walk a timeline call by call, compacting when and where `Session` would."""

import bisect
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from contextbath.cases import Case
from contextbath.messages import Message
from contextbath.request import Request
from contextbath.rulesets.ruleset import Ruleset
from contextbath.session import policy
from contextbath.treatment import pipeline, tokens
from contextbath.treatment.api import uncollected
from contextbath.treatment.carry import NOTHING
from contextbath.workbench.simulate.timeline import Timeline
from contextbath.workbench.variants.resolve import Variant

Reset = Literal["", "summary", "clearing", "variant"]
# Stands for the hash by which a session knows its handover, and is as long.
_KEY = "3f9a0c47d1e8b265a7c4"


class Step(NamedTuple):
    """What one model call is sent."""

    tokens: int
    """Of its messages, as a threshold counts them."""
    replies: int
    """How many earlier replies are among them."""
    reset: Reset = ""
    """What rewrote the history just before: the agent's own summary or clearing of results, or the variant."""


class Span(NamedTuple):
    """Indices of messages, for one compaction."""

    origin: int
    """Where the history begins: at the start, or at the agent's own last summary."""
    start: int
    """The first that no earlier compaction replaced."""
    kept: int
    """The first that stays whole."""
    stop: int


class Round(NamedTuple):
    call: int
    span: Span
    tokens_before: int
    text: str
    history_tokens: int
    """Of all the messages that the text stands for, over every round so far."""
    text_tokens: int


Writer = Callable[[Span, int], str]
"""Gives the compact text, of at most so many tokens."""


def request_of(messages: Sequence[Message], origin: int, start: int, stop: int) -> Request:
    """An agent's own summary past `origin` was never written, since the variant had made room."""
    numbered = enumerate(messages[start:stop], start)
    sent = (one for at, one in numbered if one.role != "system" and (one.speaker != "summary" or at == origin))
    return Request.model_construct(messages=tuple(sent))


def replaced(messages: Sequence[Message], span: Span) -> Request:
    """All that a compaction's text stands for."""
    return request_of(messages, span.origin, span.origin, span.kept)


def writer_for(variant: Variant, name: str, messages: Sequence[Message], tokenizer: str) -> Writer:
    """A rule set builds on its last round. Other variants keep nothing, so they are given the whole history."""
    count, method, carry = tokens.counter(tokenizer), variant.method, NOTHING

    def write(span: Span, room: int) -> str:
        nonlocal carry
        if not isinstance(method, Ruleset):
            if (text := method(Case(name, replaced(messages, span)), room, count)) is None:
                raise TypeError("the variant gave no text")
            return text
        new, earlier = request_of(messages, *span[:3]), carry if span.start > span.origin else NOTHING
        rules = method.model_copy(update={"mask_secrets": False})  # that is done already
        with uncollected():
            preface = policy.preface(_KEY, None, room, count)
            record, carry = pipeline.run_round(new, earlier, rules, room, tokenizer, preface)
        return record.compact_context

    return write


class Trigger(NamedTuple):
    threshold: int
    budget: int
    write: Writer
    count: tokens.Counter
    as_it_ran: Sequence[Step]


def walk(
    timeline: Timeline, outlines: Sequence[policy.Outline], trigger: Trigger | None = None
) -> tuple[list[Step], list[Round]]:
    """Without a trigger, this is the session as it ran."""
    steps: list[Step] = []
    rounds: list[Round] = []
    outlines, places = list(outlines), [call.message for call in timeline.calls]
    origin = start = handover = 0
    for number, stop in enumerate(places):
        reset: Reset = ""
        if own := timeline.own.get(number):
            # An agent compacts when its context is full, so it does not if the variant has made room.
            if not (trigger and steps and steps[-1].tokens < trigger.as_it_ran[number - 1].tokens):
                reset = "clearing" if own.is_partial else "summary"
            if reset == "summary":
                origin, start, handover = own.message, own.message, 0
            elif own.message < stop and timeline.messages[own.message].speaker == "summary":
                outlines[own.message] = policy.Outline("system", 0)
        since = outlines[start:stop]
        if trigger and policy.is_due(handover, since, trigger.threshold):
            cut = policy.cut(since, trigger.budget)
            if any(message.tokens for message in since[: cut.start]):
                span = Span(origin, start, start + cut.start, stop)
                text, history = trigger.write(span, cut.room), _tokens(outlines[origin : span.kept])
                rounds.append(Round(number, span, handover + _tokens(since), text, history, trigger.count(text)))
                handover = policy.outline([Message(role="user", content=text)], trigger.count).tokens
                start, since, reset = span.kept, since[cut.start :], "variant"
        replies = number - bisect.bisect_left(places, start, hi=number)
        steps.append(Step(handover + _tokens(since), replies, reset))
    return steps, rounds


def _tokens(messages: Sequence[policy.Outline]) -> int:
    return sum([message.tokens for message in messages])
