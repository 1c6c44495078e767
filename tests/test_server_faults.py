"""A server whose clients leave, whose workers die, or that is told to stop while it is busy."""

import asyncio
import contextlib
import json
import os
import re
import signal
import socket
import threading

import httpx
import pytest

from contextbath import Ruleset
from contextbath.server.app import ROUTE
from contextbath.server.work import Pools
from tests.processes import PATIENCE, python

# The real server, but that a treatment with the goal "wait" names its process and never ends.
SERVER = """
import os, sys, threading
from contextbath.cli import main
from contextbath.server import work

def answer(body, *rest):
    if b'"wait"' in body:
        os.write(1, b"%d\\n" % os.getpid())
        threading.Event().wait()
    from contextbath.server.work import _answer
    return _answer(body, *rest)

work._answer = answer
sys.exit(main(["serve", "--port", "0", "--workers", "1"]))
"""


def large(goal):
    return json.dumps({"goal": goal}).encode() + b" " * 1_000_000


def sent(port, body, missing=0):
    connection = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
    head = f"POST {ROUTE} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body) + missing}\r\n\r\n"
    connection.sendall(head.encode() + body)
    return connection


def status(connection):
    return int(connection.recv(100).split()[1])


@pytest.fixture
def server():
    with python("-c", SERVER) as process:
        process.port = int(re.search(r"127\.0\.0\.1:(\d+)", process.stderr.readline())[1])
        process.stderr.readline()
        yield process


def test_abandoned_work_is_dropped_and_a_dead_worker_replaced(server):
    with sent(server.port, large("wait")):
        server.stdout.readline()
        for _ in range(3):
            sent(server.port, large("wait")).close()
    with sent(server.port, large("Ship it.")) as other:
        assert status(other) == 200

    with sent(server.port, b'{"goal": "wait"}') as doomed:
        os.kill(int(server.stdout.readline()), signal.SIGKILL)
        assert status(doomed) == 503
    with sent(server.port, b'{"goal": "Ship it."}') as later:
        assert status(later) == 200
    server.terminate()
    assert server.communicate(timeout=PATIENCE) == ("", "contextbath: terminated\n")


def test_a_worker_that_is_killed_before_it_has_its_body_leaves_no_thread():
    async def abandon():
        before = set(threading.enumerate())
        work = asyncio.create_task(Pools(1).answer(large("Ship it."), Ruleset.load("keyword"), None, "estimate"))
        while len(started := set(threading.enumerate()) - before) < 2:  # one tends the process and one feeds it
            await asyncio.sleep(0)
        work.cancel()
        for thread in started:
            await asyncio.to_thread(thread.join, PATIENCE)
        return [thread for thread in started if thread.is_alive()]

    assert asyncio.run(abandon()) == []


def test_sigterm_ends_a_busy_server_and_its_workers(server):
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(sent(server.port, large("wait"), missing)) for missing in (0, 0, 9)]
        server.stdout.readline()
        assert httpx.get(f"http://127.0.0.1:{server.port}/healthz", timeout=PATIENCE, trust_env=False).is_success
        server.terminate()
        assert list(map(status, clients)) == [503] * 3
        assert server.communicate(timeout=PATIENCE)[1] == "contextbath: terminated\n"
    assert server.returncode == 128 + signal.SIGTERM
