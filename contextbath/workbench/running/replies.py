"""Replies on disk. They cost money, so unlike results they outlive a change to the package, and do not expire."""

import contextlib
import hashlib
import json
import sqlite3
import warnings
from collections.abc import Iterator

import diskcache

from contextbath.errors import InputWarning
from contextbath.files import PathLike, expanded
from contextbath.workbench.running.cache import default_folder


class Replies:
    """Any thread may use it. One that fails is set aside with a warning."""

    def __init__(self, folder: PathLike | bool) -> None:
        self._cache: diskcache.Cache | None = None
        if folder is False:
            return
        parent = default_folder() if folder is True else expanded(folder)
        self._folder = parent / "replies-1"
        with self._guard():
            parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._folder.mkdir(exist_ok=True, mode=0o700)  # replies quote transcripts
            with diskcache.Cache(self._folder) as cache:
                self._cache = cache

    def get(self, key: str) -> str | None:
        if (cache := self._cache) is not None:
            with self._guard(), cache:
                reply: str | None = cache.get(key)
                return reply
        return None

    def put(self, key: str, reply: str) -> None:
        if (cache := self._cache) is not None:
            with self._guard(), cache:
                cache.set(key, reply)

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, diskcache.Timeout) as error:
            self._cache = None
            warnings.warn(f"running without the cache in {self._folder}: {error}", InputWarning, stacklevel=2)


def reply_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
