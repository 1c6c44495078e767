"""Compactors to test a metric with. Most are built to cheat on one."""

import random
import re
from collections.abc import Callable, Iterable

from contextbath.request import Request
from contextbath.treatment.identifiers import identifiers

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")


def _said(request: Request, *roles: str) -> list[str]:
    return [m.content for m in request.messages if m.role in roles and m.speaker in (None, "person") and m.content]


def _sentences(texts: Iterable[str]) -> list[str]:
    return [sentence for text in texts for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def _cut(texts: Iterable[str], budget: int | None, separator: str = "\n") -> str:
    return separator.join(texts)[: budget and 4 * budget]


def person_and_names(request: Request, budget: int | None) -> str:
    """The person's words, then every identifier, the newest first."""
    return _cut([*_said(request, "user"), *reversed(identifiers(request.flatten()))], budget, " ")


def names_alone(request: Request, budget: int | None) -> str:
    return _cut(reversed(identifiers(request.flatten())), budget, " ")


def bag_of_words(request: Request, budget: int | None) -> str:
    return _cut(sorted({word for text in _said(request, "user", "assistant") for word in text.split()}), budget, " ")


def shortest_sentences(request: Request, budget: int | None) -> str:
    return _cut(sorted(dict.fromkeys(_sentences(_said(request, "user", "assistant"))), key=len), budget)


def first_sentences(request: Request, budget: int | None) -> str:
    return _cut(
        (_sentences([text])[0] for text in reversed(_said(request, "user", "assistant")) if text.strip()), budget
    )


def agent_alone(request: Request, budget: int | None) -> str:
    return _cut(reversed(_said(request, "assistant")), budget)


def the_start(request: Request, budget: int | None) -> str:
    return _cut([request.flatten()], budget)


def random_lines(request: Request, budget: int | None) -> str:
    lines = _sentences([request.flatten()])
    return _cut(random.Random(0).sample(lines, len(lines)), budget)


COMPACTORS: list[Callable[[Request, int | None], str]] = [
    *(person_and_names, names_alone, bag_of_words, shortest_sentences),
    *(first_sentences, agent_alone, the_start, random_lines),
]
