"""Make many slow calls that cost money: a few at a time, each once, with every good reply kept as it comes."""

import contextlib
import inspect
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from contextbath.errors import InputError
from contextbath.treatment.redact import redact
from contextbath.values import well_formed
from contextbath.workbench.running import limits, loop
from contextbath.workbench.running.progress import progress_bar
from contextbath.workbench.running.replies import Replies

T = TypeVar("T")
_LONGEST_REASON = 400


class CallError(Exception):
    """This call gave nothing that can be used. The others may."""


class HopelessError(InputError):
    """No other call would do better, as with a wrong key."""


@dataclass(frozen=True)
class Failure:
    """What stands in for the result of a call that failed."""

    reason: str

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        text = str(error) if isinstance(error, CallError) else f"{type(error).__name__}: {error}"
        return cls(" ".join(redact(well_formed(text)).split())[:_LONGEST_REASON])


@dataclass(frozen=True)
class Call(Generic[T]):
    key: str
    """Calls with the same key are one call."""
    make: Callable[[], Any]
    """Gives the reply's text, or an awaitable of it."""
    read: Callable[[str], T]
    """Raises `CallError` for a malformed reply."""
    masks: bool = False
    """A model's reply is new input, so its secrets are masked before it is read or cached."""


class Batch(Generic[T]):
    """`waiting` has the calls that the cache cannot answer, so their cost is known before `run` makes them."""

    def __init__(self, calls: Sequence[Call[T]], replies: Replies) -> None:
        self._calls, self._replies = calls, replies
        self._concurrency = limits.concurrency()
        self._results: dict[str, T | Failure] = {}
        self._stopped = threading.Event()
        self._awaited: set[Future[Any]] = set()
        distinct = {call.key: call for call in calls}
        for key, call in distinct.items():
            if (reply := replies.get(key)) is not None:
                with contextlib.suppress(CallError):
                    self._results[key] = call.read(reply)
        self.cached = len(self._results)
        self._has_worked = bool(self.cached)
        self.waiting = [call for key, call in distinct.items() if key not in self._results]

    def run(self, progress: bool | None, patience: int | None = None) -> list[T | Failure]:
        """A result for each call, in order. If the first `patience` fail and none has worked, the rest are not made."""
        pool = ThreadPoolExecutor(self._concurrency, "contextbath-call")
        try:
            with progress_bar("calls", progress if self.waiting else False, len(self.waiting)) as bar:
                futures = {call.key: pool.submit(self._attempt, call) for call in self.waiting}
                for number, (key, future) in enumerate(futures.items(), 1):
                    self._results[key] = future.result()
                    bar.update()
                    if number == patience and not self._has_worked:
                        self._stopped.set()
        except KeyboardInterrupt:
            self._stopped.set()
            print("Waiting for the calls under way. Interrupt again to drop them.", file=sys.stderr)
            raise
        finally:
            self._stop(pool)
        return [self._results[call.key] for call in self._calls]

    def _stop(self, pool: ThreadPoolExecutor) -> None:
        """The calls under way are paid for, so they may finish and be cached."""
        self._stopped.set()
        try:
            pool.shutdown(cancel_futures=True)
        finally:
            for future in self._awaited.copy():
                future.cancel()

    def _attempt(self, call: Call[T]) -> T | Failure:
        if self._stopped.is_set():
            return Failure("not sent, since the first calls all failed")
        try:
            reply = self._reply(call)
            result = call.read(reply)
        except HopelessError:
            self._stopped.set()
            raise
        except Exception as error:  # the user's own function may raise anything
            return Failure.of(error)
        self._has_worked = True
        self._replies.put(call.key, reply)
        return result

    def _reply(self, call: Call[T]) -> str:
        reply = call.make()
        if inspect.isawaitable(reply):
            self._awaited.add(future := loop.started(reply))
            reply = future.result()
        if not isinstance(reply, str):
            raise CallError(f"expected the reply's text, got {type(reply).__name__}")
        return redact(well_formed(reply)) if call.masks else well_formed(reply)
