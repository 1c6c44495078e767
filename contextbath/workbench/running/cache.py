"""Results by content, variant and version, so that a run resumes and a changed variant reruns only itself."""

import contextlib
import functools
import hashlib
import os
import sqlite3
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

from contextbath.errors import InputWarning
from contextbath.files import PathLike
from contextbath.version import __version__

FOLDER_VARIABLE = "CONTEXTBATH_CACHE_DIR"
_KEPT_SECONDS = 30 * 24 * 3600
_PACKAGE = Path(__file__).parents[2]


class Cache:
    """A cache only saves time, so one that fails is set aside with a warning."""

    def __init__(self, folder: PathLike | bool) -> None:
        self._database: sqlite3.Connection | None = None
        if folder is False:
            return
        self._folder = default_folder() if folder is True else Path(folder)
        with self._guard():
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)  # it holds transcript text
            self._database = database = sqlite3.connect(self._folder / "results.sqlite", timeout=30)
            database.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
                "CREATE TABLE IF NOT EXISTS rows (key TEXT, name TEXT, made REAL, data BLOB, PRIMARY KEY (key, name));"
                "CREATE INDEX IF NOT EXISTS by_age ON rows (made)"
            )
            with database:
                database.execute("DELETE FROM rows WHERE made < ?", (time.time() - _KEPT_SECONDS,))

    def get(self, key: str | None) -> dict[str, bytes] | None:
        with self._guard():
            if self._database and key:
                found = dict(self._database.execute("SELECT name, data FROM rows WHERE key = ?", (key,)))
                return {name: data for name, data in found.items() if name} if found else None
        return None

    def put(self, key: str | None, packed: dict[str, bytes]) -> None:
        if self._database and key:
            now = time.time()
            rows = [(key, name, now, data) for name, data in ({"": b""} | packed).items()]
            with self._guard(), self._database:
                self._database.executemany("INSERT OR REPLACE INTO rows VALUES (?, ?, ?, ?)", rows)

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            warnings.warn(f"running without the cache in {self._folder}: {error}", InputWarning, stacklevel=2)
            self.close()


def key_of(*parts: object) -> str:
    return hashlib.sha256(repr((_code_digest(), parts)).encode()).hexdigest()


def default_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get(FOLDER_VARIABLE) or Path(base, "contextbath"))


@functools.cache
def _code_digest() -> str:
    """A checkout changes without a new version number."""
    digest = hashlib.sha256(__version__.encode())
    for path in sorted(_PACKAGE.rglob("*")):
        if path.suffix in (".py", ".toml", ".json") and "bundled" not in path.parts[len(_PACKAGE.parts) :]:
            digest.update(path.read_bytes())
    return digest.hexdigest()
