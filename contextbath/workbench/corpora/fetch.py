"""Download public sessions from their publishers. The commit in each address is the pin."""

import functools
import logging
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from contextbath.errors import InputError, unknown_name
from contextbath.files import PathLike, expanded, write_atomically
from contextbath.values import parse_json

PUBLISHER = "https://raw.githubusercontent.com"
_MANIFEST = Path(__file__).with_name("public_sets.toml")
_CHUNK_BYTES = 65_536


class PublicSet(NamedTuple):
    name: str
    agents: str
    repository: str
    commit: str
    licence: str
    paths: list[str]

    def notice(self) -> str:
        return (
            f"{self.name}: {len(self.paths)} {self.agents} sessions, published by {self.repository}\n"
            f"Source: https://github.com/{self.repository}/tree/{self.commit}\n"
            f"Licence: {self.licence}. Its text and copyright notice are at https://github.com/{self.repository}\n"
            "The built-in weights were fitted on sessions of this project, so `standard` may do worse on yours."
        )


@functools.cache
def public_sets() -> dict[str, PublicSet]:
    tables = tomllib.loads(_MANIFEST.read_text(encoding="utf-8"))
    return {name: PublicSet(name, **table) for name, table in tables.items()}


def public_set(name: str) -> PublicSet:
    if found := public_sets().get(name.strip().lower()):
        return found
    raise InputError(unknown_name("set", name, public_sets()))


def fetch(chosen: PublicSet, folder: PathLike, mirror: str = PUBLISHER, progress: bool | None = None) -> int:
    """Download the sessions that `folder`/NAME lacks, each whole or not at all, and say how many those were."""
    import pooch

    from contextbath.workbench.running.progress import progress_bar

    pooch.get_logger().setLevel(logging.WARNING)
    target = expanded(folder) / chosen.name
    try:
        lacking = [path for path in chosen.paths if not (target / _file_name(path)).exists()]
        target.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
    # Beside the folder, so that it holds nothing but sessions.
    write_atomically(target.with_name(f"{chosen.name}.NOTICE.txt"), chosen.notice() + "\n")
    with progress_bar("sessions", progress, len(lacking)) as bar:
        for path in lacking:
            url = f"{mirror.rstrip('/')}/{chosen.repository}/{chosen.commit}/{path}"
            try:
                pooch.retrieve(url, None, _file_name(path), target, downloader=_download_session)
            except (OSError, ValueError) as error:
                raise InputError(f"{url}: cannot be downloaded: {error}. Run again to get what is left.") from None
            bar.update()
    return len(lacking)


def _file_name(path: str) -> str:
    """Every session is published under one name, so its folders tell it apart."""
    return "-".join(path.split("/")[:-1]) + ".jsonl"


def _download_session(url: str, draft: str, registry: Any) -> None:
    """A proxy's sign-in page comes with status 200, and would otherwise be kept for good."""
    import pooch

    pooch.HTTPDownloader(chunk_size=_CHUNK_BYTES)(url, draft, registry)
    with Path(draft).open(encoding="utf-8", errors="replace") as file:
        if not isinstance(parse_json(file.readline()), dict):
            raise ValueError("the reply is not a session")
