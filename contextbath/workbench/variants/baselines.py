"""The simple methods that any compactor has to beat."""

import bisect
from typing import Literal, NamedTuple

from contextbath.cases import Case
from contextbath.messages import Message
from contextbath.request import Request
from contextbath.speakers import injected_spans, without
from contextbath.treatment.gather import clean
from contextbath.treatment.tokens import Counter

_CLEARED = "[cleared]"
_MOST_CHARS_A_TOKEN = 16


class _Part(NamedTuple):
    speaker: Literal["person", "agent", "result", "other"]
    text: str


def tail(case: Case, budget: int | None, count: Counter) -> str:
    """The task, then as much of the end as fits."""
    task, rest = _task_and_rest(case.request)
    return _head_and_tail([task, *(part.text for part in rest)], budget, count)


def mask(case: Case, budget: int | None, count: Counter) -> str:
    """Clear tool results, oldest first and all but the last. If that is not enough, cut as `tail` does."""
    task, rest = _task_and_rest(case.request)
    results = [at for at, part in enumerate(rest) if part.speaker == "result"][:-1]

    def cleared(number: int) -> list[str]:
        gone = set(results[:number])
        return [task, *(_CLEARED if at in gone else part.text for at, part in enumerate(rest))]

    def fits(number: int) -> bool:
        return budget is None or count("\n".join(cleared(number))) <= budget

    return _head_and_tail(cleared(bisect.bisect_left(range(len(results)), True, key=fits)), budget, count)


def talk(case: Case, budget: int | None, count: Counter) -> str:
    """The dialogue alone: the first message, up to a quarter of the budget, then as much of the end as fits."""
    first, *rest = [part.text for part in _parts(case.request) if part.speaker in ("person", "agent")] or [""]
    return _head_and_tail([first if budget is None else _opening(first, budget // 4, count), *rest], budget, count)


def recorded(case: Case, budget: int | None, count: Counter) -> str | None:
    """The summary that the agent wrote itself, where the case has one."""
    summary = case.extra.get("recordedSummary")
    return summary if isinstance(summary, str) else None


def _task_and_rest(request: Request) -> tuple[str, list[_Part]]:
    """The task is the person's first message, and never what a harness put before it."""
    parts = _parts(request)
    first = next((at for at, part in enumerate(parts) if part.speaker == "person"), None)
    return ("", parts) if first is None else (parts[first].text, parts[:first] + parts[first + 1 :])


def _parts(request: Request) -> list[_Part]:
    notes = ["\n".join([request.goal, *request.constraints]), *request.context.split("\n")]
    parts = [_Part("person", text) for text in notes]
    for message in request.messages:
        if message.role != "system":
            arguments = "\n".join(text for call in message.tool_calls for _, text in call.values())
            parts += [*_content(message), _Part("other", arguments)]
    parts += [_Part("result", result.content) for result in request.tool_results]
    return [part for part in parts if part.text.strip()]


def _content(message: Message) -> list[_Part]:
    text = message.content
    if message.role == "tool" or message.speaker in ("harness", "summary"):
        return [_Part("result" if message.role == "tool" else "other", text)]
    if message.role == "assistant":
        return [_Part("agent", text)]
    injected = injected_spans(text)
    return [*(_Part("other", text[start:end]) for start, end in injected), _Part("person", without(text, injected))]


def _opening(text: str, budget: int, count: Counter) -> str:
    text = text[: budget * _MOST_CHARS_A_TOKEN]
    return text[: bisect.bisect_left(range(len(text)), True, key=lambda at: count(text[: at + 1]) > budget)]


def _head_and_tail(texts: list[str], budget: int | None, count: Counter) -> str:
    head, rest = texts[0], clean("\n".join(texts[1:]))
    if budget is not None:
        rest = rest[-budget * _MOST_CHARS_A_TOKEN :]
        start = bisect.bisect_left(range(len(rest)), True, key=lambda at: count(f"{head}\n{rest[at:]}") <= budget)
        rest = rest[start:]
    return "\n".join(filter(None, [head, rest]))
