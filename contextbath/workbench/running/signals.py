"""SIGTERM ends a job as Ctrl-C does: by unwinding, so that its workers stop and its temporary files go."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Iterator

TERMINATED = 128 + signal.SIGTERM
# `timeout` signals a process and then its group, and the second must not break off the clean-up.
_ECHO_SECONDS = 2


class Terminated(KeyboardInterrupt):
    """The process was sent SIGTERM."""


@contextlib.contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Unless it is caught inside, the process then exits. A program's own handler is left in place."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    received = -math.inf

    def stop(*_: object) -> None:
        nonlocal received
        if time.monotonic() - received > _ECHO_SECONDS:
            received = time.monotonic()
            raise Terminated

    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    except Terminated:
        raise SystemExit(TERMINATED) from None
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
