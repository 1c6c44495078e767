"""The user's model, named or a function, and the one way by which prompts reach it."""

import functools
import sys
import warnings
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from contextbath.errors import InputError, InputWarning
from contextbath.files import PathLike, naming
from contextbath.treatment import tokens
from contextbath.workbench.llm.client import PROVIDERS, Client
from contextbath.workbench.running.calls import Batch, Call, Failure
from contextbath.workbench.running.functions import named_function
from contextbath.workbench.running.replies import Replies, reply_key

T = TypeVar("T")
Function = Callable[[str], str | Awaitable[str]]
ModelSpec = str | Function
_PATIENCE = 10
_NAMES = "a model is openai:NAME (any compatible server, with OPENAI_BASE_URL), anthropic:NAME or MODULE:FUNCTION"


@dataclass(frozen=True)
class Prompt(Generic[T]):
    text: str
    read: Callable[[str], T]
    """From the reply to its result. It raises `CallError` for a malformed one."""


class Model:
    def __init__(
        self,
        spec: ModelSpec,
        tokenizer: str = tokens.ESTIMATE,
        cache: bool | PathLike = True,
        progress: bool | None = None,
    ) -> None:
        """A missing extra or key is an error now, before any work. Nothing is sent yet."""
        self._function = _function(spec)
        self.name = spec.strip() if isinstance(spec, str) else _name(spec)
        self.tokenizer, self._progress = tokenizer, progress
        self._key = getattr(self._function, "cache_key", None)
        self._cache = False if self._key is None else cache

    def ask(self, prompts: Sequence[Prompt[T]], purpose: str) -> list[T | Failure]:
        """A result for each prompt. What will be sent is said first, and what failed is said once."""
        if not prompts:
            return []
        batch, cost = self._batch(prompts, purpose)
        print(f"Sending {cost}" if batch.waiting else f"Nothing to send {cost}", file=sys.stderr, flush=True)
        with naming(self.name):
            results = batch.run(self._progress, _PATIENCE)
        if failures := [result for result in results if isinstance(result, Failure)]:
            count = f"{len(failures)} of {len(results)} calls to {self.name} to {purpose} gave no result"
            warnings.warn(
                f"{count}, and are tried again on the next run. The first: {failures[0].reason}", InputWarning, 2
            )
        return results

    def cost(self, prompts: Sequence[Prompt[T]], purpose: str) -> str:
        """What `ask` would send."""
        batch, cost = self._batch(prompts, purpose)
        return f"Would send {cost}" if batch.waiting else f"Nothing to send {cost}"

    def _call(self, prompt: Prompt[T]) -> Call[T]:
        key = reply_key("prompt", str(self._key), prompt.text)
        return Call(key, functools.partial(self._function, prompt.text), prompt.read, masks=True)

    def _batch(self, prompts: Sequence[Prompt[T]], purpose: str) -> tuple[Batch[T], str]:
        calls = list(map(self._call, prompts))
        batch = Batch(calls, Replies(self._cache))
        texts = {call.key: prompt.text for call, prompt in zip(calls, prompts, strict=True)}
        size = sum(tokens.counter(self.tokenizer)(texts[call.key]) for call in batch.waiting)
        amount = f"{size:,} tokens ({self.tokenizer}) in {len(batch.waiting):,} call(s) " if batch.waiting else ""
        place = f" at {self._function.host}" if isinstance(self._function, Client) else ""
        cached = f"; {batch.cached:,} call(s) are cached" if batch.cached else ""
        return batch, f"{amount}to {self.name}{place}, to {purpose}{cached}."


def _function(spec: ModelSpec) -> Function:
    if callable(spec):
        return spec
    if not isinstance(spec, str):
        raise InputError(f"a model is a name, or a function from a prompt to text; got {type(spec).__name__}")
    provider, _, name = (part.strip() for part in spec.partition(":"))
    if provider.lower() in PROVIDERS and name:
        return Client(provider.lower(), name)
    try:
        function: Function | None = named_function(spec.strip())
    except InputError as error:
        raise InputError(f"{error}; {_NAMES}") from None
    if not callable(function):
        raise InputError(f"unknown model {spec[:80]!r}; {_NAMES}")
    return function


def _name(function: Function) -> str:
    inner = getattr(function, "func", function)
    return str(getattr(inner, "__name__", type(inner).__name__)).strip("<>")
