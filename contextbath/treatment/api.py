"""`treat`, and the `Treatment` that it returns."""

import contextlib
import gc
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

from contextbath.errors import InputError
from contextbath.files import PathLike
from contextbath.request import Request
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment import archive, pipeline, tokens
from contextbath.treatment.model import Entry
from contextbath.treatment.record import Record
from contextbath.treatment.render import history, view
from contextbath.treatment.render.response import response
from contextbath.values import Json


class Treatment(Record):
    """What `treat` made of a request."""

    def to_dict(self) -> Json:
        """The JSON response."""
        return response(self)

    def to_messages(self, last_turns: int = 0) -> list[Json]:
        """A chat history in OpenAI shape. The `last_turns` that fit the budget follow the compact context verbatim."""
        return history.for_openai(self, last_turns, self._treat_again)

    def to_anthropic(self, last_turns: int = 0) -> Json:
        """The same history as the `system` and `messages` arguments of Anthropic's Messages API."""
        return history.for_anthropic(self, last_turns, self._treat_again)

    def explain(self) -> str:
        """Every verdict and link with its rule and evidence, as text."""
        return view.explanation(self)

    def get(self, id: str) -> str:
        """The whole of a tool result, by the id in its marker, or any fragment by its own."""
        return archive.text_of(self.document, id)

    def search(self, query: str, limit: int = 10) -> list[Entry]:
        """The fragments that best match the words of `query`. Kept ones count too: a history may lack some."""
        return archive.search(self.fragments(), query, limit)

    def save(self, path: PathLike) -> Path:
        """Write everything, archive included, to one JSON file."""
        return archive.save(self, path)

    @classmethod
    def load(cls, path: PathLike) -> "Treatment":
        return cls(**archive.load(path))

    def _treat_again(self, part: Request, budget: int | None) -> Record:
        return treat(part, self.rules, budget, self.tokenizer)

    def _repr_html_(self) -> str:
        return view.side_by_side(view.headline(self), list(self.fragments()), self.compact_context, self.rules)


def treat(
    request: Request | Mapping[str, Any] | str | Sequence[Any],
    rules: PathLike | Ruleset = "standard",
    budget: int | None = None,
    tokenizer: str = tokens.ESTIMATE,
) -> Treatment:
    """Sort a context into keep, archive and discard, and write a compact one of at most `budget` tokens.

    A bare string is the request's `context`, and a bare list its `messages`.
    """
    request, rules = _request(request), Ruleset.load(rules)
    with uncollected():
        record = pipeline.run(request, rules, None if budget is None else checked_budget(budget), tokenizer)
    return Treatment(**vars(record))


@contextlib.contextmanager
def uncollected() -> Iterator[None]:
    """A treatment makes a great many small values, which live to its end, so collecting on the way only costs time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


def _request(given: Any) -> Request:
    if isinstance(given, list | tuple):
        if any(isinstance(item, Request) for item in given):
            raise InputError("got a list of requests, as `read` gives: treat one at a time, as in treat(requests[0])")
        return Request(messages=given)
    return Request(context=given) if isinstance(given, str) else Request.of(given)


def check_rules(rules: Ruleset) -> None:
    """Raise now for a missing extra, model or weights file, and not later on every request."""
    treat({"context": "We will use a queue for the jobs. Use a table for the jobs instead."}, rules)


def checked_budget(budget: object, name: str = "budget") -> int:
    if isinstance(budget, bool) or not isinstance(budget, Integral) or int(budget) < 1:
        raise InputError(f"{name}: expected a whole number of tokens, at least 1, got {budget!r}")
    return int(budget)
