"""Wait for async code from sync code, which may itself be inside a running event loop, as a notebook's is."""

import asyncio
import functools
import os
import threading
from collections.abc import Awaitable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")
_STARTING = threading.Lock()


def started(awaitable: Awaitable[T]) -> "Future[T]":
    async def outcome() -> T:
        try:
            return await awaitable
        except SystemExit as error:  # it would end the loop, and leave every caller waiting
            raise RuntimeError(f"the function called exit({error.code!r})") from None

    with _STARTING:
        loop = _loop(os.getpid())
    return asyncio.run_coroutine_threadsafe(outcome(), loop)


@functools.cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One for the life of a process, since an async client breaks when the loop of its first call closes."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="contextbath-loop", daemon=True).start()
    return loop
