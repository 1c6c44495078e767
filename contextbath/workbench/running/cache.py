"""Results by content, variant and version, so that a run resumes and a changed variant reruns only itself."""

import contextlib
import functools
import hashlib
import io
import json
from pathlib import Path

from contextbath.files import PathLike
from contextbath.version import __version__
from contextbath.workbench.running.disk import DiskCache

_KEPT_SECONDS = 30 * 24 * 3600
_PACKAGE = Path(__file__).parents[2]
_RELEASED_TABLE = b"rows (key TEXT, name TEXT, made REAL, data BLOB"


class Cache:
    """A result is a few named blocks of bytes. One without a key is not cached."""

    def __init__(self, folder: PathLike | bool) -> None:
        self._disk = DiskCache(folder, "results-1")
        if folder is not False:
            _remove_released_cache(self._disk.folder.parent)

    def get(self, key: str | None) -> dict[str, bytes] | None:
        if not key or (entry := self._disk.get(key)) is None:
            return None
        stream = io.BytesIO(entry)
        return {name: stream.read(size) for name, size in json.loads(stream.readline()).items()}

    def put(self, key: str | None, packed: dict[str, bytes]) -> None:
        if key:
            sizes = json.dumps({name: len(data) for name, data in packed.items()})
            self._disk.put(key, b"".join([f"{sizes}\n".encode(), *packed.values()]), _KEPT_SECONDS)

    def close(self) -> None:
        self._disk.close()


def key_of(*parts: object) -> str:
    return hashlib.sha256(repr((_code_digest(), parts)).encode()).hexdigest()


@functools.cache
def _code_digest() -> str:
    """A checkout changes without a new version number."""
    digest = hashlib.sha256(__version__.encode())
    for path in sorted(_PACKAGE.rglob("*")):
        if path.suffix in (".py", ".toml", ".json") and "bundled" not in path.parts[len(_PACKAGE.parts) :]:
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _remove_released_cache(folder: Path) -> None:
    """The first release's file holds transcript text that nothing would read or expire."""
    with contextlib.suppress(OSError):
        with (folder / "results.sqlite").open("rb") as stream:
            is_ours = _RELEASED_TABLE in stream.read(2**16)
        for ending in ("", "-wal", "-shm") if is_ours else ():
            (folder / f"results.sqlite{ending}").unlink(missing_ok=True)
