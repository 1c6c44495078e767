import contextlib
import random
import sqlite3
import stat

import pandas as pd
import pytest

from contextbath import InputError, InputWarning, evaluate
from contextbath.workbench.running.cache import Cache
from contextbath.workbench.running.disk import default_folder
from contextbath.workbench.running.replies import Replies

CASES = [{"id": n, "request": {"context": f"Shard {n} is full."}, "labels": {"mustKeep": ["full"]}} for n in range(3)]


@pytest.fixture
def run(tmp_path):
    """Gives the scores, and how many of them were not in the cache."""

    def running():
        calls = []

        def copy(request, budget):
            calls.append(budget)
            return request.context

        copy.cache_key = "1"
        return evaluate(CASES, copy, tokenizer="estimate", cache=tmp_path / "cache", workers=1).cases, len(calls)

    return running


def told(caught):
    return sum(warning.category is InputWarning for warning in caught)


def database_in(folder):
    [path] = [path for path in folder.rglob("*") if path.is_file()]
    return path


@pytest.mark.parametrize("value", ["x'00ff'", "substr(value, 1, length(value) - 9)", "'text'", "NULL"])
def test_a_damaged_entry_is_computed_again(run, tmp_path, value):
    whole, _ = run()
    with contextlib.closing(sqlite3.connect(database_in(tmp_path))) as database, database:
        database.execute(f"UPDATE Cache SET value = {value}, mode = 4 WHERE rowid = 1")
    again, computed = run()
    pd.testing.assert_frame_equal(again, whole)
    assert (computed, run()[1]) == (1, 0)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:50],
        lambda data: b"not a database, " * 20,
        lambda data: data[:8192] + random.Random(0).randbytes(len(data) - 8192),
    ],
)
def test_a_damaged_file_is_rebuilt(run, tmp_path, damage):
    whole, _ = run()
    path = database_in(tmp_path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.warns(InputWarning, match="damaged, and starts afresh") as caught:
        again, computed = run()
    pd.testing.assert_frame_equal(again, whole)
    assert (told(caught), computed, run()[1]) == (1, 3, 0)


def test_damaged_replies_are_rebuilt_too(tmp_path):
    Replies(tmp_path).put("a", "first")
    database_in(tmp_path).write_bytes(b"not a database, " * 20)
    replies = Replies(tmp_path)
    with pytest.warns(InputWarning, match="starts afresh"):
        assert replies.get("a") is None
    replies.put("a", "é")
    assert Replies(tmp_path).get("a") == "é"


def test_a_cache_that_cannot_be_written_is_set_aside(run, tmp_path):
    (tmp_path / "cache").write_text("mine")
    with pytest.warns(InputWarning, match="without the cache") as caught:
        assert run()[1] == 3
    assert (told(caught), (tmp_path / "cache").read_text()) == (1, "mine")


def test_the_oldest_entries_go_at_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("CONTEXTBATH_CACHE_MEGABYTES", "1")
    with contextlib.closing(Cache(tmp_path)) as cache:
        for number in range(100):
            cache.put(str(number), {"rows": bytes(40_000)})
        assert (cache.get("0"), cache.get("99")) == (None, {"rows": bytes(40_000)})
    assert database_in(tmp_path).stat().st_size <= 1_000_000
    monkeypatch.setenv("CONTEXTBATH_CACHE_MEGABYTES", "1 GB")
    with pytest.raises(InputError, match="CONTEXTBATH_CACHE_MEGABYTES"):
        Cache(tmp_path)


def test_only_its_owner_can_read_the_cache(tmp_path):
    Replies(tmp_path / "new").put("a", "reply " * 50_000)
    with contextlib.closing(Cache(tmp_path / "new")) as cache:
        cache.put("a", {"rows": bytes(500_000)})
        modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in tmp_path.rglob("*")}
    assert modes == {(True, 0o700), (False, 0o600)}


@pytest.mark.parametrize(
    ("table", "stays"), [("rows (key TEXT, name TEXT, made REAL, data BLOB)", False), ("t (a)", True)]
)
def test_the_first_releases_cache_is_removed_and_no_other_file(tmp_path, table, stays):
    with contextlib.closing(sqlite3.connect(tmp_path / "results.sqlite")) as database:
        database.execute(f"CREATE TABLE {table}")
    Cache(tmp_path).close()
    assert (tmp_path / "results.sqlite").exists() == stays


def test_the_default_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("CONTEXTBATH_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert default_folder() == tmp_path / "contextbath"
