"""The archive over rounds, in SQLite. A round is written in one transaction, and never changed."""

import contextlib
import json
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from contextbath.errors import InputError
from contextbath.files import PathLike, display, expanded, naming
from contextbath.session import index
from contextbath.treatment import archive
from contextbath.treatment.api import Treatment
from contextbath.treatment.carry import Carry
from contextbath.treatment.record import Record
from contextbath.values import Json

FORMAT = 1
_APPLICATION = int.from_bytes(b"bath")
_OWNER_ONLY = 0o600
_SECONDS_TO_WAIT = 120
_CARRY = TypeAdapter(Carry)
_ROUNDS = """CREATE TABLE rounds (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, parent INTEGER REFERENCES rounds,
    handover TEXT NOT NULL, carry BLOB NOT NULL, treatment BLOB NOT NULL)"""
_LINEAGE = """WITH RECURSIVE lineage(id, parent) AS (
    SELECT id, parent FROM rounds WHERE key = ?
    UNION SELECT rounds.id, rounds.parent FROM rounds JOIN lineage ON rounds.id = lineage.parent)
    SELECT id FROM lineage ORDER BY id"""


class Round(NamedTuple):
    key: str
    """A hash of all the messages that it stands for."""
    handover: str


class Store:
    """Without a path it is in memory. A file is opened for each use, so that threads and processes can share it."""

    def __init__(self, path: PathLike | None = None) -> None:
        self.path: Path | None = None
        self._name = "store" if path is None else display(path)
        self._lock = threading.RLock()
        self._memory = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        if path is not None:
            with naming(path):
                self.path = _created(expanded(path).resolve())
        with self._connection() as db:
            if _is_empty(db):
                _set_up(db)
            _check_format(db)
        if self.path and self.path.stat().st_mode & 0o077:
            with contextlib.suppress(OSError):  # a read-only copy stays as it is
                self.path.chmod(_OWNER_ONLY)

    def __del__(self) -> None:
        self._memory.close()

    def latest(self, keys: Sequence[str]) -> Round | None:
        """The round with the last of `keys` that any has."""
        query = """SELECT rounds.key, handover FROM json_each(?) AS wanted
            JOIN rounds ON rounds.key = wanted.value ORDER BY wanted.key DESC LIMIT 1"""
        with self._connection() as db:
            row = db.execute(query, [json.dumps(keys)]).fetchone()
        return Round(*row) if row else None

    def add(self, key: str, parent: str, treatment: Record, carry: Carry) -> None:
        """If another process has just written the same round, that one stands."""
        packed = (_packed(_CARRY.dump_json(carry)), _packed(json.dumps(archive.to_json(treatment)).encode()))
        insert = "INSERT OR IGNORE INTO rounds VALUES (NULL, ?, (SELECT id FROM rounds WHERE key = ?), ?, ?, ?)"
        with self._connection() as db, _transaction(db):
            added = db.execute(insert, (key, parent, treatment.compact_context, *packed))
            if added.rowcount and added.lastrowid:
                index.add(db, added.lastrowid, treatment)

    def lineage(self, key: str | None) -> list[int]:
        """A round and those that led to it, oldest first. With None, all that there are."""
        with self._connection() as db:
            rows = db.execute("SELECT id FROM rounds ORDER BY id") if key is None else db.execute(_LINEAGE, [key])
            return [number for (number,) in rows]

    def carry(self, key: str) -> Carry:
        with self._connection() as db:
            return _CARRY.validate_json(_unpacked(db, "SELECT carry FROM rounds WHERE key = ?", key))

    def treatment(self, number: int) -> Treatment:
        with self._connection() as db:
            record = json.loads(_unpacked(db, "SELECT treatment FROM rounds WHERE id = ?", number))
            return Treatment(**archive.from_json(record))

    def find(self, rounds: Sequence[int], query: str) -> list[index.Passage]:
        with self._connection() as db:
            return index.find(db, rounds, query)

    def export(self) -> list[Json]:
        query = """SELECT own.key, coalesce(parent.key, ''), own.carry, own.treatment
            FROM rounds AS own LEFT JOIN rounds AS parent ON parent.id = own.parent ORDER BY own.id"""
        with self._connection() as db:
            return [
                {"key": key, "parent": parent, "carry": _json(carry), "treatment": _json(treatment)}
                for key, parent, carry, treatment in db.execute(query)
            ]

    def restore(self, key: str, parent: str, carry: Any, treatment: Json) -> None:
        """Add a round as `export` gave it."""
        self.add(key, parent, Treatment(**archive.from_json(treatment)), _CARRY.validate_python(carry))

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with naming(self._name), contextlib.ExitStack() as stack:
            try:
                if self.path is None:
                    stack.enter_context(self._lock)
                    yield self._memory
                else:
                    address = f"{self.path.as_uri()}?mode=rw"
                    db = sqlite3.connect(address, _SECONDS_TO_WAIT, isolation_level=None, uri=True)
                    yield stack.enter_context(contextlib.closing(db))
            except (sqlite3.Error, zlib.error) as error:
                raise InputError(f"cannot be used as a store: {error}") from None


def _created(path: Path) -> Path:
    """SQLite would make the file readable by all. Its journal takes the file's own mode."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, _OWNER_ONLY))
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}") from None
    if not path.is_file():
        raise InputError("a store is a file, and this is not one")
    return path


@contextlib.contextmanager
def _transaction(db: sqlite3.Connection) -> Iterator[None]:
    """It takes the write lock at once, so that a second writer waits and does not fail."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def _is_empty(db: sqlite3.Connection) -> bool:
    return not db.execute("SELECT 1 FROM sqlite_master").fetchall()


def _set_up(db: sqlite3.Connection) -> None:
    with _transaction(db):
        marks = (f"PRAGMA application_id = {_APPLICATION}", f"PRAGMA user_version = {FORMAT}")
        for statement in (_ROUNDS, *index.TABLES, *marks) if _is_empty(db) else ():
            db.execute(statement)


def _check_format(db: sqlite3.Connection) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
        raise InputError("this database is not a contextbath store")
    if (version := db.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
        raise InputError(f"this release reads stores of format {FORMAT}, not {version}; upgrade it")


def _packed(data: bytes) -> bytes:
    return zlib.compress(data, 1)


def _unpacked(db: sqlite3.Connection, query: str, name: str | int) -> bytes:
    return zlib.decompress(db.execute(query, [name]).fetchone()[0])


def _json(packed: bytes) -> Any:
    return json.loads(zlib.decompress(packed))
