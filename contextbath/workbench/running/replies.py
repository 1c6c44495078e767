"""Replies on disk. They cost money, so unlike results they outlive a change to the package, and do not expire."""

import contextlib
import hashlib
import json

from contextbath.files import PathLike
from contextbath.workbench.running.disk import DiskCache


class Replies:
    """Threads come and go, so no connection stays open."""

    def __init__(self, folder: PathLike | bool) -> None:
        self._disk = DiskCache(folder, "replies-1")

    def get(self, key: str) -> str | None:
        with contextlib.closing(self._disk):
            reply = self._disk.get(key)
        return None if reply is None else reply.decode()

    def put(self, key: str, reply: str) -> None:
        with contextlib.closing(self._disk):
            self._disk.put(key, reply.encode())


def reply_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
