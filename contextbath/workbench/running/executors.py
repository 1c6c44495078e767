"""Where tasks run: here, on every local core, or on a Dask cluster."""

import contextlib
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any

import cloudpickle
import loky

from contextbath.errors import InputError, require

# Starting workers takes about this long, so a shorter run is faster without them.
_SECONDS_BEFORE_WORKERS = 1.5
_TASKS_A_WORKER = 4
_CONNECT_SECONDS = 10


class Executor:
    """`window` is how many tasks may be under way, which bounds the memory that they hold."""

    def __init__(self, workers: int, patience: float, cluster: Any = None) -> None:
        self.window = _TASKS_A_WORKER * workers
        self._workers, self._patience, self._cluster = workers, patience, cluster

    def submit(self, task: Callable[..., Any], *arguments: Any) -> "Future[Any]":
        future: Future[Any]
        if self._cluster is not None:
            future = self._cluster.submit(task, *arguments)
        elif self._workers > 1 and self._patience <= 0:
            future = loky.get_reusable_executor(self._workers, timeout=30).submit(task, *arguments)
        else:
            started, future = time.perf_counter(), Future()
            future.set_result(task(*arguments))
            self._patience -= time.perf_counter() - started
        return future


@contextlib.contextmanager
def executor(workers: int | None, scheduler: Any, payload: object) -> Iterator[Executor]:
    """`payload` is what every task carries. If it cannot be sent to another process, tasks run in this one."""
    if workers is not None and (isinstance(workers, bool) or not isinstance(workers, int) or workers < 1):
        raise InputError(f"workers: expected a whole number, at least 1, got {workers!r}")
    if scheduler is None:
        number = (workers or loky.cpu_count()) if _can_travel(payload) else 1
        yield Executor(number, _SECONDS_BEFORE_WORKERS if workers is None else 0)
        return
    if not _can_travel(payload):
        raise InputError("a variant cannot be pickled, so it cannot run on a cluster")
    with _client(scheduler) as client:
        yield Executor(max(2, sum(client.nthreads().values())), 0, client.get_executor(pure=False))


def _client(scheduler: Any) -> contextlib.AbstractContextManager[Any]:
    if not isinstance(scheduler, str):
        return contextlib.nullcontext(scheduler)
    try:
        client = require("distributed", "dask").Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    return contextlib.closing(client)


def _can_travel(payload: object) -> bool:
    try:
        cloudpickle.dumps(payload)
    except Exception:  # pickling runs the object's own code
        return False
    return True
