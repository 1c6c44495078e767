"""Bytes by key, on disk, for their owner only. A cache only saves time, so no fault of its own stops a run."""

import contextlib
import hashlib
import os
import sqlite3
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import diskcache
import platformdirs

from contextbath.errors import InputWarning
from contextbath.files import PathLike, expanded
from contextbath.workbench.running import limits

FOLDER_VARIABLE = "CONTEXTBATH_CACHE_DIR"
_CHECK_BYTES = 16
# These are faults of the machine. Any other error means that the file is damaged.
_OUTSIDE_FAULTS = tuple(
    f"SQLITE_{name}" for name in ("FULL", "IOERR", "BUSY", "LOCKED", "READONLY", "CANTOPEN", "PERM", "PROTOCOL")
)


class _Plain(diskcache.Disk):  # type: ignore[misc]
    """Every value stays in the database, which has the owner's mode, and none is ever unpickled."""

    def store(self, value: bytes, read: bool, key: object = None) -> tuple[int, int, None, bytes]:
        return 0, diskcache.core.MODE_RAW, None, value

    def fetch(self, mode: int, filename: str | None, value: object, read: bool) -> object:
        return value


class DiskCache:
    """The cache `name` in `folder`, where `True` is the user's own and `False` is none. Any thread may use it."""

    def __init__(self, folder: PathLike | bool, name: str) -> None:
        self._cache: diskcache.Cache | None = None
        self._lock = threading.Lock()
        self._is_usable, self._was_rebuilt = folder is not False, False
        self.folder = (default_folder() if isinstance(folder, bool) else expanded(folder)) / name
        self._limit = limits.cache_bytes() if self._is_usable else 0

    def get(self, key: str) -> bytes | None:
        """A damaged entry counts as absent."""
        entry = self._use(lambda cache: cache.get(key))
        if isinstance(entry, bytes) and entry[:_CHECK_BYTES] == _checksum(key, data := entry[_CHECK_BYTES:]):
            return data
        return None

    def put(self, key: str, data: bytes, seconds: float | None = None) -> None:
        """Past the size limit, the oldest entries go."""

        def write(cache: diskcache.Cache) -> None:
            cache.set(key, _checksum(key, data) + data, expire=seconds)
            if cache.volume() > self._limit:  # `set` alone drops only a few
                cache.cull()

        self._use(write)

    def close(self) -> None:
        """Ends this thread's connection. The next use opens another."""
        with self._lock:
            self._disconnect()

    def _use(self, action: Callable[[diskcache.Cache], Any]) -> Any:
        with self._lock:
            while self._is_usable:
                try:
                    if self._cache is None:
                        self._cache = self._opened()
                    return action(self._cache)
                except Exception as error:  # the library meets the values of a damaged file anywhere
                    self._recover(error)
        return None

    def _opened(self) -> diskcache.Cache:
        self.folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.folder.mkdir(exist_ok=True, mode=0o700)
        database = self.folder / diskcache.core.DBNAME
        with contextlib.suppress(FileExistsError):
            database.touch(mode=0o600, exist_ok=False)  # SQLite gives its other files the same mode
        # With a mapped file, a truncation would kill the process.
        return diskcache.Cache(self.folder, disk=_Plain, size_limit=self._limit, sqlite_mmap_size=0)

    def _recover(self, error: Exception) -> None:
        self._disconnect()
        self._cache = None
        is_outside = getattr(error, "sqlite_errorname", "").startswith(_OUTSIDE_FAULTS)
        if is_outside or isinstance(error, OSError | diskcache.Timeout) or self._was_rebuilt:
            self._is_usable = False
            warnings.warn(f"running without the cache in {self.folder}: {error}", InputWarning, stacklevel=2)
            return
        self._was_rebuilt = True
        for file in self.folder.glob(f"{diskcache.core.DBNAME}*"):
            with contextlib.suppress(OSError):
                file.unlink()
        warnings.warn(f"the cache in {self.folder} was damaged, and starts afresh", InputWarning, stacklevel=2)

    def _disconnect(self) -> None:
        if self._cache is not None:
            with contextlib.suppress(sqlite3.Error):
                self._cache.close()


def default_folder() -> Path:
    return expanded(os.environ.get(FOLDER_VARIABLE) or platformdirs.user_cache_dir("contextbath", appauthor=False))


def _checksum(key: str, data: bytes) -> bytes:
    digest = hashlib.sha256(key.encode())
    digest.update(data)
    return digest.digest()[:_CHECK_BYTES]
