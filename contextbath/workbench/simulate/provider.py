"""What the provider counts and caches, which a log's text does not show. docs/bill.md has the sources."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import median
from typing import Literal, NamedTuple

from contextbath.recording import ModelCall, Usage
from contextbath.workbench.simulate.rounds import Step
from contextbath.workbench.simulate.timeline import Timeline

Caching = Literal["5m", "1h", "automatic", "none"]

# Seconds for which an unused prefix lasts. OpenAI's lasts from minutes to a day, so there only the log can tell.
_LIFETIMES = {"5m": 300, "1h": 3600}
_SMALLEST_CACHED = 1024
# For a log without usage. The prompt is assumed only of an agent with tools whose log shows none.
_USUAL_PROMPT, _USUAL_RATIO, _USUAL_PER_REPLY = 20_000, 1.25, 100
_LEAST_RATIO, _MOST_RATIO = 0.5, 3
# In the steps that add most text, what is unseen counts for least, so they show the tokenizer's ratio.
_LARGE_STEPS, _LARGE_STEP = 5, 200
_LOOK_UP_OUTPUT = 100


class Miss(NamedTuple):
    """What a call found in the cache, as it ran."""

    lost: float
    """Tokens of the last call's context that were gone, from its end. A variant would have lost as many."""
    left: float
    """Tokens that were there. So much of the system prompt is warm, if only from other sessions."""


class Provider(NamedTuple):
    prompt: float
    """The system prompt and tool definitions, in the provider's tokens."""
    ratio: float
    """The provider's tokens for one of ours."""
    per_reply: float
    """What each reply adds unseen: thinking, framing and the harness's reminders."""
    caching: Caching
    misses: Mapping[int, Miss]
    """By call."""
    prompts_after: Mapping[int, float]
    """The prompt after each of the agent's own compactions, with what that put back or cleared."""

    def size(self, step: Step) -> float:
        return self.ratio * step.tokens + self.per_reply * step.replies


class Sizes(NamedTuple):
    """By our tokenizer."""

    system: int
    messages: list[int]


def provider_of(timeline: Timeline, as_it_ran: Sequence[Step], sizes: Sizes) -> Provider:
    if not timeline.has_usage:
        has_tools = any(message.tool_calls for message in timeline.messages)
        prompt = _USUAL_RATIO * sizes.system or _USUAL_PROMPT * has_tools
        return Provider(prompt, _USUAL_RATIO, _USUAL_PER_REPLY * has_tools, "5m", {}, {})
    usages = [call.usage for call in timeline.calls]
    ratio, per_reply = _growth(as_it_ran, [usage.context for usage in usages])
    caching = _caching(usages)
    found = Provider(0, ratio, per_reply, caching, dict(_misses(timeline, caching)), {})
    unseen = {at: usages[at].context - found.size(as_it_ran[at]) for at in (0, *timeline.own)}
    return found._replace(prompt=max(0, unseen[0]), prompts_after=unseen)


def _growth(steps: Sequence[Step], contexts: Sequence[int]) -> tuple[float, float]:
    pairs = pairwise(zip(steps, contexts, strict=True))
    added = [(b.tokens - a.tokens, after - before) for (a, before), (b, after) in pairs if not b.reset]
    ours, theirs = sum(step[0] for step in added), sum(step[1] for step in added)
    large = [counted / seen for seen, counted in sorted(added)[-_LARGE_STEPS:] if seen >= _LARGE_STEP]
    bounds = [median(large) if large else _USUAL_RATIO, contexts[0] / max(1, steps[0].tokens), _MOST_RATIO]
    ratio = max(_LEAST_RATIO, min(*bounds, theirs / ours if ours else math.inf))
    return ratio, max(0, theirs - ratio * ours) / max(1, len(added))


def _caching(usages: Sequence[Usage]) -> Caching:
    total = Usage(*map(sum, zip(*usages, strict=True)))
    if total.cache_write_5m or total.cache_write_1h:
        return "1h" if total.cache_write_1h > total.cache_write_5m else "5m"
    return "automatic" if total.cache_read else "none"


def _misses(timeline: Timeline, caching: Caching) -> Iterator[tuple[int, Miss]]:
    """A pause or a change of model empties the cache. The log also shows misses that have no cause in its text."""
    yield 0, Miss(math.inf, timeline.calls[0].usage.cache_read)
    for number, (earlier, call) in enumerate(pairwise(timeline.calls), 1):
        pause = (call.timestamp - earlier.timestamp).total_seconds() if call.timestamp and earlier.timestamp else 0
        if pause > _LIFETIMES.get(caching, math.inf) or call.model != earlier.model:
            yield number, Miss(math.inf, call.usage.cache_read)
        elif number not in timeline.own:
            lost = min(earlier.usage.context, call.usage.context) - call.usage.cache_read
            yield number, Miss(max(0, lost), call.usage.cache_read)


def with_outputs(timeline: Timeline, sizes: Sizes) -> Timeline:
    """Without usage, a call's output is its reply as the log shows it."""
    if timeline.has_usage:
        return timeline
    calls = []
    for call, stop in zip(
        timeline.calls, [*(c.message for c in timeline.calls[1:]), len(sizes.messages)], strict=False
    ):
        reply = sum(sizes.messages[at] for at in range(call.message, stop) if timeline.messages[at].role == "assistant")
        calls.append(call._replace(usage=Usage(output=round(_USUAL_RATIO * reply))))
    return timeline._replace(calls=tuple(calls))


def contexts(steps: Sequence[Step], provider: Provider) -> Iterator[float]:
    """All that each call is sent, in the provider's tokens."""
    prompt = provider.prompt
    for number, step in enumerate(steps):
        if step.reset:
            prompt = provider.prompt if step.reset == "variant" else provider.prompts_after.get(number, provider.prompt)
        yield max(0, prompt + provider.size(step))


def billed(
    timeline: Timeline, steps: Sequence[Step], provider: Provider, look_ups: Mapping[int, int]
) -> Iterator[ModelCall]:
    """Each call that is paid for. `look_ups` has the calls that must first fetch something, and its tokens."""
    cached = sent = fetched = 0.0
    for number, (call, step, context) in enumerate(zip(timeline.calls, steps, contexts(steps, provider), strict=True)):
        if miss := provider.misses.get(number):
            cached = max(cached - miss.lost, min(miss.left, provider.prompt if number else math.inf))
        if number and step.reset == "summary":
            yield _sent(call, sent, cached, provider.ratio * step.tokens, provider)
            cached = sent
        if number and step.reset:
            cached, fetched = min(cached, provider.prompt), 0
        if number in look_ups:
            yield _sent(call, context + fetched, cached, _LOOK_UP_OUTPUT, provider)
            cached = context + fetched
            fetched += provider.ratio * look_ups[number] + _LOOK_UP_OUTPUT
        sent = context + fetched
        yield _sent(call, sent, cached, call.usage.output, provider)
        cached = sent
    yield from timeline.aside


def _sent(call: ModelCall, context: float, cached: float, output: float, provider: Provider) -> ModelCall:
    caching = provider.caching if context >= _SMALLEST_CACHED else "none"
    read = round(min(cached, context)) if caching != "none" and cached >= _SMALLEST_CACHED else 0
    new = round(context) - read
    briefly, for_an_hour = new * (caching == "5m"), new * (caching == "1h")
    usage = Usage(new - briefly - for_an_hour, read, briefly, for_an_hour, round(output))
    return ModelCall(call.message, call.timestamp, call.model, usage)
