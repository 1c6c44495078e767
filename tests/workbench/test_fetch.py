import functools
import json
import re
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import contextbath
from contextbath.cli import main
from contextbath.workbench.corpora.fetch import public_set, public_sets

SET = public_set("git-sync")


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """The files that a local server publishes, and a function that fetches from it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    files = [tmp_path / "site" / SET.repository / SET.commit / path for path in SET.paths]
    for file in files:
        file.parent.mkdir(parents=True)
        file.write_bytes(contextbath.bundled("samples/codex-duration-parser.jsonl").read_bytes())
    with HTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as site:
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        yield files, lambda: main(["fetch", "Git-Sync", "--mirror", f"http://127.0.0.1:{site.server_port}/", "--quiet"])
        site.shutdown()


@pytest.mark.filterwarnings("error::contextbath.InputWarning")
def test_a_set_arrives_with_its_licence_and_can_be_read(publisher, tmp_path, capsys):
    _, fetch = publisher
    assert fetch() == 0 and "Licence: MIT" in capsys.readouterr().out
    folder = tmp_path / "sessions/git-sync"
    assert len(contextbath.read(folder)) == len(SET.paths)
    (mine := next(folder.glob("*.jsonl"))).write_text("edited")
    assert fetch() == 0 and "Downloaded 0 of" in capsys.readouterr().out
    assert mine.read_text() == "edited" and SET.commit in (folder.parent / "git-sync.NOTICE.txt").read_text()


@pytest.mark.parametrize("page", [None, "<html>Sign in</html>", ""])
def test_a_failed_download_leaves_nothing_of_itself_and_resumes(publisher, tmp_path, capsys, page):
    files, fetch = publisher
    files[2].unlink() if page is None else files[2].write_text(page)
    assert fetch() == 2 and f"{SET.paths[2]}: cannot be downloaded" in capsys.readouterr().err
    assert len(list((tmp_path / "sessions/git-sync").iterdir())) == 2
    files[2].write_bytes(files[0].read_bytes())
    assert fetch() == 0 and f"Downloaded {len(files) - 2} of" in capsys.readouterr().out


def test_the_sets_are_listed_and_a_misspelt_one_is_named(capsys):
    assert main(["fetch"]) == 0 and main(["fetch", "gitsync"]) == 2
    printed = capsys.readouterr()
    assert [line.split()[0] for line in printed.out.splitlines()] == list(public_sets())
    assert "did you mean 'git-sync'" in printed.err
    assert all(re.fullmatch("[0-9a-f]{40}", found.commit) for found in public_sets().values())


def test_every_session_is_one_that_its_publisher_has(shared):
    sources = map(json.loads, (shared / "sessions/sources.jsonl").read_text().splitlines())
    known = {(source["repo"], source["commit"], source["licence"], source["path"]) for source in sources}
    assert {(s.repository, s.commit, s.licence, path) for s in public_sets().values() for path in s.paths} <= known
