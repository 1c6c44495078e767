"""A saved session: its settings, and its rounds or the name of the store that holds them, as one JSON file."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from contextbath.errors import InputError, describe
from contextbath.files import PathLike, display, expanded
from contextbath.treatment.archive import read_saved
from contextbath.values import Json

FORMAT = 1
_KIND = "contextbath session"


class SavedRound(BaseModel):
    key: str
    parent: str
    carry: Any
    treatment: Json


class Saved(BaseModel):
    rules: Json
    threshold: int
    budget: int
    tokenizer: str
    store: str | None
    """Relative to the saved file."""
    current: str | None
    rounds: list[SavedRound]


def write(saved: Saved, path: Path) -> None:
    """Whole or not at all, and readable by its owner only, which a temporary file is from the start."""
    text = json.dumps({"kind": _KIND, "format": FORMAT, **saved.model_dump()}, ensure_ascii=False)
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{display(path)}: a session is saved to a file, and this is not one")
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(".tmp", ".", path.parent)
        try:
            with os.fdopen(handle, "wb") as stream:
                stream.write(f"{text}\n".encode())
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{display(path)}: cannot be written: {error.strerror or error}") from None


def read(path: PathLike) -> Saved:
    if is_a_store(path):
        raise InputError(f"{display(path)}: this is a store, not a saved session; open it with Session(store=...)")
    try:
        return Saved.model_validate(read_saved(path, "session", FORMAT))
    except ValidationError as error:
        raise InputError(f"{display(path)}: the saved session is damaged: {describe(error)}") from None


def is_a_store(path: PathLike) -> bool:
    file = expanded(path)
    if not (file.is_file() and os.access(file, os.R_OK)):
        return False
    with file.open("rb") as stream:
        return stream.read(16) == b"SQLite format 3\0"
