"""Variants that wait on a model, and so write all their texts in one batch: LLM summaries and async functions."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from contextbath.cases import Case
from contextbath.errors import InputError
from contextbath.files import PathLike
from contextbath.request import Request
from contextbath.treatment.tokens import ESTIMATE, Counter
from contextbath.workbench.llm.model import Model
from contextbath.workbench.llm.summaries import Wanted, summarise, summarise_standard
from contextbath.workbench.running.calls import Batch, Call, CallError, Failure
from contextbath.workbench.running.replies import Replies, reply_key

SUMMARIES = {"llm-summary": summarise, "llm-summary-of-standard": summarise_standard}


class Calling(NamedTuple):
    """How a run makes its calls. `judge` also writes the summaries that name no model of their own."""

    judge: Model | None = None
    tokenizer: str = ESTIMATE
    cache: bool | PathLike = True
    progress: bool | None = None


@dataclass(frozen=True)
class Batched:
    write: Callable[[Wanted], list[str | Failure]]

    def __call__(self, case: Case, budget: int | None, count: Counter) -> str:
        return text_of(self.write([(case.request, budget)])[0])


def text_of(result: str | Failure) -> str:
    if isinstance(result, Failure):
        raise CallError(result.reason)
    return result


def summary_variant(spec: str, calling: Calling) -> tuple[str, Batched, str] | None:
    """The name, method and digest of `llm-summary` or `llm-summary:MODEL`. None for any other name."""
    kind, _, named = (part.strip() for part in spec.partition(":"))
    if (kind := kind.lower()) not in SUMMARIES:
        return None
    model = Model(named, calling.tokenizer, calling.cache, calling.progress) if named else calling.judge
    if model is None:
        raise InputError(f"{kind} sends transcripts to a model, so name one: {kind}:MODEL, or a judge (--judge MODEL)")
    method = Batched(functools.partial(SUMMARIES[kind], model))
    return f"{kind}:{named}" if named else kind, method, f"{kind} by {model.name}"


def is_async(function: Any) -> bool:
    inner = function.func if isinstance(function, functools.partial) else function
    return inspect.iscoroutinefunction(inner) or inspect.iscoroutinefunction(type(inner).__call__)


def async_variant(compactor: Any, as_text: Callable[[Any], str], calling: Calling) -> Batched:
    key = getattr(compactor, "cache_key", None)

    async def text(request: Request, budget: int | None) -> str:
        return as_text(await compactor(request, budget))

    def call(request: Request, budget: int | None) -> Call[str]:
        own = reply_key("variant", str(key), request.to_dict(), budget)
        return Call(own, functools.partial(text, request, budget), str)

    def write(wanted: Wanted) -> list[str | Failure]:
        replies = Replies(False if key is None else calling.cache)
        return Batch([call(request, budget) for request, budget in wanted], replies).run(calling.progress)

    return Batched(write)
