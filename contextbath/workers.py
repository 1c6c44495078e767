"""Worker processes that end with the process that started them."""

import os
import signal
import threading
import time
from typing import Any

_ORPHAN_CHECK_SECONDS = 2


def pool_options() -> dict[str, Any]:
    """For a loky executor."""
    return {"initializer": _follow, "initargs": (os.getpid(),)}


def _follow(parent: int) -> None:
    """Ctrl-C reaches every process of a job, and is the parent's to act on. One that is killed outright cannot act."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_ORPHAN_CHECK_SECONDS)
        os._exit(0)

    signal.signal(signal.SIGINT, lambda *_: None)
    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()
