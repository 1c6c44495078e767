"""Replay one transcript under each setting. This is the task that a worker runs, and it knows no prices."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import TypeAdapter

from contextbath.messages import Message
from contextbath.request import Request
from contextbath.session import policy
from contextbath.treatment.masked import masked_request
from contextbath.treatment.redact import redact
from contextbath.treatment.tokens import counter
from contextbath.values import well_formed
from contextbath.workbench.passages import Passage, passages_of
from contextbath.workbench.simulate.provider import Sizes
from contextbath.workbench.simulate.quality import Inspector, Quality
from contextbath.workbench.simulate.rounds import Round, Step, Trigger, replaced, walk, writer_for
from contextbath.workbench.simulate.timeline import Timeline
from contextbath.workbench.variants.resolve import Variant


class Setting(NamedTuple):
    variant: Variant
    threshold: int
    budget: int


class Replay(NamedTuple):
    steps: list[Step]
    rounds: list[tuple[Round, Quality]]
    error: str = ""
    sizes: Sizes | None = None
    """Only of the session as it ran."""
    before: Sequence[Passage] = ()
    """The history that the last compaction's text stands for."""


REPLAY = TypeAdapter(Replay)


def failure(reason: str) -> bytes:
    return REPLAY.dump_json(Replay([], [], redact(well_formed(reason))))


def replay(name: str, timeline: Timeline, settings: Sequence[Setting | None], tokenizer: str) -> list[bytes]:
    """A `Replay` as JSON for each setting. `None` stands for the session as it ran."""
    count = counter(tokenizer)
    outlines = [policy.outline([message], count) for message in timeline.messages]
    as_it_ran, _ = walk(timeline, outlines)

    @functools.cache
    def entered(masks: bool) -> tuple[Sequence[Message], Inspector]:
        request = Request.model_construct(messages=timeline.messages)
        messages = (masked_request(request) if masks else request).messages
        return messages, Inspector(timeline, messages)

    def under(setting: Setting | None) -> Replay:
        if setting is None:
            system = sum(count(message.content) for message in timeline.messages if message.role == "system")
            return Replay(as_it_ran, [], sizes=Sizes(system, [outline.tokens for outline in outlines]))
        variant, threshold, budget = setting
        if all(step.tokens <= threshold for step in as_it_ran):
            return Replay(as_it_ran, [])
        messages, inspector = entered(variant.masks)
        write = writer_for(variant, name, messages, tokenizer)
        steps, rounds = walk(timeline, outlines, Trigger(threshold, budget, write, count, as_it_ran))
        rewrites = [at for at, step in enumerate(steps) if step.reset in ("summary", "variant")]
        ends = [*(timeline.calls[at].message for at in rewrites[1:]), len(messages)]
        until = dict(zip(rewrites, ends, strict=False))
        inspected = [(one, inspector.quality(one, until[one.call], variant.is_extractive)) for one in rounds]
        return Replay(steps, inspected, before=passages_of(replaced(messages, rounds[-1].span)) if rounds else ())

    results = []
    for setting in settings:
        try:
            results.append(REPLAY.dump_json(under(setting)))
        except Exception as error:  # any variant may fail, and the run goes on
            results.append(failure(f"{type(error).__name__}: {error}"))
    return results
