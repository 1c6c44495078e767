"""Start a process, and tell when it and all that it started have ended, without a clock."""

import contextlib
import os
import signal
import subprocess
import sys

# Only so that a fault shows as a failure and not as a hang.
PATIENCE = 120


@contextlib.contextmanager
def python(*arguments, environment=None, **options):
    """Its children inherit its pipes, so `communicate` returns only once they have all ended."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, env=os.environ | (environment or {}), start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
