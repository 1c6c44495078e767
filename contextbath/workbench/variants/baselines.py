"""The simple methods that any compactor has to beat."""

import bisect

from contextbath.cases import Case
from contextbath.request import Request
from contextbath.treatment.gather import clean
from contextbath.treatment.tokens import Counter

_CLEARED = "[cleared]"
_MOST_CHARS_A_TOKEN = 16


def tail(case: Case, budget: int | None, count: Counter) -> str:
    """The first message, then as much of the end as fits."""
    return _head_and_tail([text for _, text in _parts(case.request)], budget, count)


def mask(case: Case, budget: int | None, count: Counter) -> str:
    """Clear tool results, oldest first and all but the last. If that is not enough, cut as `tail` does."""
    parts = _parts(case.request)
    results = [at for at, (is_result, _) in enumerate(parts) if is_result][:-1]

    def cleared(number: int) -> list[str]:
        gone = set(results[:number])
        return [_CLEARED if at in gone else text for at, (_, text) in enumerate(parts)]

    def fits(number: int) -> bool:
        return budget is None or count("\n".join(cleared(number))) <= budget

    return _head_and_tail(cleared(bisect.bisect_left(range(len(results)), True, key=fits)), budget, count)


def talk(case: Case, budget: int | None, count: Counter) -> str:
    """The dialogue alone: the first message, up to a quarter of the budget, then as much of the end as fits."""
    first, *rest = _dialogue(case.request) or [""]
    return _head_and_tail([first if budget is None else _opening(first, budget // 4, count), *rest], budget, count)


def recorded(case: Case, budget: int | None, count: Counter) -> str | None:
    """The summary that the agent wrote itself, where the case has one."""
    summary = case.extra.get("recordedSummary")
    return summary if isinstance(summary, str) else None


def _notes(request: Request) -> list[str]:
    return ["\n".join([request.goal, *request.constraints]), *request.context.split("\n")]


def _dialogue(request: Request) -> list[str]:
    said = [
        message.content
        for message in request.messages
        if message.role in ("user", "assistant") and message.speaker in (None, "person")
    ]
    return [text for text in (*_notes(request), *said) if text.strip()]


def _parts(request: Request) -> list[tuple[bool, str]]:
    parts = [(False, text) for text in _notes(request)]
    for message in request.messages:
        if message.role != "system":
            arguments = "\n".join(text for call in message.tool_calls for _, text in call.values())
            parts += [(message.role == "tool", message.content), (False, arguments)]
    parts += [(True, result.content) for result in request.tool_results]
    return [part for part in parts if part[1].strip()]


def _opening(text: str, budget: int, count: Counter) -> str:
    text = text[: budget * _MOST_CHARS_A_TOKEN]
    return text[: bisect.bisect_left(range(len(text)), True, key=lambda at: count(text[: at + 1]) > budget)]


def _head_and_tail(texts: list[str], budget: int | None, count: Counter) -> str:
    head, rest = texts[0], clean("\n".join(texts[1:]))
    if budget is not None:
        rest = rest[-budget * _MOST_CHARS_A_TOKEN :]
        start = bisect.bisect_left(range(len(rest)), True, key=lambda at: count(f"{head}\n{rest[at:]}") <= budget)
        rest = rest[start:]
    return f"{head}\n{rest}" if rest else head
