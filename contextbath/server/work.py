"""Treat request bodies in worker processes, so that a large one stalls no other."""

import asyncio
import json
import os
import threading
import time
from concurrent.futures import Future

import loky

from contextbath.errors import InputError
from contextbath.request import Request
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.api import treat
from contextbath.values import well_formed

# Bodies above this go to a pool of their own, so that small ones never queue behind them.
_LARGE_BYTES = 200_000
_ORPHAN_CHECK_SECONDS = 2


class Pools:
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._pools: dict[bool, loky.ProcessPoolExecutor] = {}

    async def answer(self, body: bytes, rules: Ruleset, budget: int | None, tokenizer: str) -> tuple[int, bytes]:
        """The status and the JSON to send."""
        is_large = len(body) > _LARGE_BYTES
        if is_large not in self._pools:
            self._pools[is_large] = loky.ProcessPoolExecutor(
                self._workers, initializer=_end_with, initargs=(os.getpid(),)
            )
        pool = self._pools[is_large]
        try:
            work: Future[tuple[int, bytes]] = pool.submit(_answer, body, rules, budget, tokenizer)
            return await asyncio.wrap_future(work)
        except loky.BrokenProcessPool:
            if self._pools.get(is_large) is pool:
                del self._pools[is_large]
            return _problem(503, "a worker stopped, perhaps for want of memory; try again")

    def close(self) -> None:
        for pool in self._pools.values():
            pool.shutdown(kill_workers=True)


def _answer(body: bytes, rules: Ruleset, budget: int | None, tokenizer: str) -> tuple[int, bytes]:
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


def _problem(status: int, detail: str) -> tuple[int, bytes]:
    return status, json.dumps({"detail": well_formed(detail)}).encode()


def _end_with(server: int) -> None:
    """A server that is killed outright cannot stop its workers, so they watch for it."""

    def watch() -> None:
        while os.getppid() == server:
            time.sleep(_ORPHAN_CHECK_SECONDS)
        os._exit(0)

    if os.getppid() == server:
        threading.Thread(target=watch, daemon=True).start()
