"""Where tasks run: here, on every local core, or on a Dask cluster."""

import contextlib
import functools
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

import cloudpickle
import loky

from contextbath.errors import InputError, require
from contextbath.workbench.running.signals import unwinding_on_sigterm
from contextbath.workers import pool_options

# Starting workers takes about this long, so a shorter run is faster without them.
_SECONDS_BEFORE_WORKERS = 1.5
_TASKS_A_WORKER = 4
_CONNECT_SECONDS, _IDLE_SECONDS = 10, 30


class WorkerLostError(InputError):
    """The process that ran a task died, and so did the one that tried it again."""

    def __init__(self) -> None:
        super().__init__("a worker process died, and again on a retry, perhaps for want of memory")


class Task:
    """Work that was submitted. Like a future, it is `done` and has a `result`."""

    def __init__(self, future: "Future[Any]", retry: Callable[[], Any]) -> None:
        self._future, self._retry = future, retry

    def done(self) -> bool:
        return self._future.done()

    def result(self) -> Any:
        """One worker's death fails every task of its pool, so only a run alone shows which was the cause."""
        if isinstance(self._future.exception(), loky.BrokenProcessPool):
            self._future = _settled(self._retry())
        elif type(self._future.exception()).__name__ == "KilledWorker":  # Dask has made its own retries
            raise WorkerLostError
        return self._future.result()


class _HasTask(Protocol):
    @property
    def task(self) -> Task | None: ...


_Job = TypeVar("_Job", bound=_HasTask)


class Executor:
    """`window` is how many tasks may be under way, which bounds the memory that they hold."""

    def __init__(self, workers: int, patience: float, cluster: Any = None) -> None:
        self.window = _TASKS_A_WORKER * workers
        self._workers, self._patience, self._cluster = workers, patience, cluster
        self._pool: Any = None
        self._spare: Any = None
        self._futures: list[Future[Any]] = []

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Task:
        if self._cluster is not None:
            future = self._cluster.submit(task, *arguments)
        elif self._workers > 1 and self._patience <= 0:
            self._pool = loky.get_reusable_executor(self._workers, timeout=_IDLE_SECONDS, **pool_options())
            future = _submitted(self._pool, task, *arguments)
        else:
            started = time.perf_counter()
            future = _settled(task(*arguments))
            self._patience -= time.perf_counter() - started
        self._futures = [other for other in [*self._futures, future] if not other.done()]
        return Task(future, functools.partial(self.run_alone, task, *arguments))

    def in_order(self, jobs: Iterator[_Job]) -> Iterator[_Job]:
        """The jobs in order, each as soon as it is done, with at most `window` of them started."""
        started: deque[_Job] = deque()
        for job in jobs:
            started.append(job)
            while started and (len(started) >= self.window or not started[0].task or started[0].task.done()):
                yield started.popleft()
        yield from started

    def run_alone(self, task: Callable[..., Any], *arguments: Any) -> Any:
        """Its result, from a process that runs nothing else. Raises `WorkerLostError` if that one dies."""
        if self._cluster is not None:
            return self.submit(task, *arguments).result()
        self._spare = self._spare or loky.ProcessPoolExecutor(1, **pool_options())
        try:
            return _submitted(self._spare, task, *arguments).result()
        except loky.BrokenProcessPool:
            self._spare = None
            raise WorkerLostError from None

    def close(self) -> None:
        """Work that is still under way is dropped. Idle workers stay a while, for the next run."""
        unfinished = [future for future in self._futures if not future.done()]
        for future in unfinished if self._cluster is not None else ():
            future.cancel()
        for pool in filter(None, [self._spare, self._pool if unfinished else None]):
            pool.shutdown(kill_workers=True)


@contextlib.contextmanager
def executor(workers: int | None, scheduler: Any, payload: object) -> Iterator[Executor]:
    """`payload` is what every task carries. If it cannot be sent to another process, tasks run in this one."""
    if workers is not None and (isinstance(workers, bool) or not isinstance(workers, int) or workers < 1):
        raise InputError(f"workers: expected a whole number, at least 1, got {workers!r}")
    with unwinding_on_sigterm(), contextlib.ExitStack() as stack:
        if scheduler is None:
            number = (workers or loky.cpu_count()) if _can_travel(payload) else 1
            tasks = Executor(number, _SECONDS_BEFORE_WORKERS if workers is None else 0)
        elif _can_travel(payload):
            client = stack.enter_context(_client(scheduler))
            tasks = Executor(max(2, sum(client.nthreads().values())), 0, client.get_executor(pure=False))
        else:
            raise InputError("a variant cannot be pickled, so it cannot run on a cluster")
        yield stack.enter_context(contextlib.closing(tasks))


def _settled(result: Any) -> "Future[Any]":
    future: Future[Any] = Future()
    future.set_result(result)
    return future


def _submitted(pool: Any, task: Callable[..., Any], *arguments: Any) -> "Future[Any]":
    """A pool may break just before it is given a task."""
    future: Future[Any] = Future()
    try:
        future = pool.submit(task, *arguments)
    except loky.BrokenProcessPool as error:
        future.set_exception(error)
    return future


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
