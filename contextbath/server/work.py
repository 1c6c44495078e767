"""Treat request bodies in worker processes, so that a large one stalls no other."""

import asyncio
import json

import loky

from contextbath.errors import InputError
from contextbath.request import Request
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.api import treat
from contextbath.treatment.tokens import ESTIMATE
from contextbath.values import well_formed
from contextbath.workers import pool_options

# Bodies above this have workers of their own, so that small ones never queue behind them.
_LARGE_BYTES = 200_000
Answer = tuple[int, bytes]


class _Worker:
    """One process, started when it is needed. It shares no queue, so it can be killed with no harm to the others."""

    def __init__(self) -> None:
        self._pool: loky.ProcessPoolExecutor | None = None

    def start(self, *arguments: object) -> "asyncio.Future[Answer]":
        self._pool = self._pool or loky.ProcessPoolExecutor(1, **pool_options())
        try:
            work = self._pool.submit(_answer, *arguments)
        except loky.BrokenProcessPool:  # it has died since it was last given work
            self.kill(wait=False)
            self._pool = loky.ProcessPoolExecutor(1, **pool_options())
            work = self._pool.submit(_answer, *arguments)
        return asyncio.wrap_future(work)

    def kill(self, wait: bool) -> None:
        if self._pool is not None:
            # Or the thread that is sending it a body would wait, and hold that body, for good.
            self._pool._call_queue._reader.close()
            self._pool.shutdown(wait=wait, kill_workers=True)
        self._pool = None


class Pools:
    def __init__(self, workers: int) -> None:
        self._workers = {is_large: [_Worker() for _ in range(workers)] for is_large in (False, True)}
        # The last that was used comes first, since it is sure to be running.
        self._idle = {is_large: asyncio.LifoQueue[_Worker]() for is_large in self._workers}
        for is_large, own in self._workers.items():
            for worker in own:
                self._idle[is_large].put_nowait(worker)

    async def warm_up(self, rules: Ruleset) -> None:
        await asyncio.gather(
            *(self.answer(b'{"goal": "Warm up."}', rules, None, ESTIMATE) for _ in self._workers[False])
        )

    async def answer(self, body: bytes, rules: Ruleset, budget: int | None, tokenizer: str) -> Answer:
        """The status and the JSON to send. Cancelling it drops the work, unless that is quicker than a new process."""
        is_large = len(body) > _LARGE_BYTES
        idle = self._idle[is_large]
        worker = await idle.get()
        try:
            work = worker.start(body, rules, budget, tokenizer)
        except BaseException:
            idle.put_nowait(worker)
            raise
        work.add_done_callback(lambda _: idle.put_nowait(worker))
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            work.add_done_callback(asyncio.Future.exception)  # or its failure would be logged
            if is_large and not work.done():
                worker.kill(wait=False)
            raise
        except loky.BrokenProcessPool:
            return _problem(503, "a worker stopped, perhaps for want of memory; try again")

    def close(self) -> None:
        for worker in (*self._workers[False], *self._workers[True]):
            worker.kill(wait=True)


def _answer(body: bytes, rules: Ruleset, budget: int | None, tokenizer: str) -> Answer:
    try:
        data = json.loads(body)
    except RecursionError:
        return _problem(400, "body: nested too deeply")
    except ValueError as error:
        return _problem(400, f"body: not valid JSON: {error}")
    try:
        response = treat(Request.of(data), rules, budget, tokenizer).to_dict()
    except InputError as error:
        return _problem(422, str(error))
    except Exception as error:  # its message may quote the context, so it must not reach a log
        return _problem(500, f"the treatment failed with {type(error).__name__}")
    return 200, json.dumps(response, ensure_ascii=False).encode()


def _problem(status: int, detail: str) -> Answer:
    return status, json.dumps({"detail": well_formed(detail)}).encode()
