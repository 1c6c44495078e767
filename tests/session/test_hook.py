import io
import json
import re
import shlex
import subprocess
import sys

import pytest

from contextbath.cli import main
from contextbath.cli.commands import hook
from tests.conftest import ROOT
from tests.documents import blocks
from tests.session.support import OPENING, RULE, anthropic, job, listing, needle, run, unquoted
from tests.session.test_compact import small

SUMMARY = "This session is being continued from a previous conversation. The keeper prefers quills."


def write_transcript(path, steps, sign=""):
    messages = [message for added in job(steps, anthropic) for message in added][1:]
    for message in messages:
        if isinstance(message["content"], str):
            message["content"] += f" Mind the {sign * 20}{len(message['content'])} sign." * bool(sign)
    lines = [{"type": message["role"], "message": message} for message in messages]
    lines.append({"type": "system", "subtype": "compact_boundary"})
    lines.append({"type": "user", "isCompactSummary": True, "message": {"role": "user", "content": SUMMARY}})
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines), encoding="utf-8")
    return path


@pytest.fixture
def serve(monkeypatch, capsys):
    def served(event, *flags):
        monkeypatch.setattr(sys, "stdin", io.StringIO(event if isinstance(event, str) else json.dumps(event)))
        assert main(["hook", *flags]) == 0
        return capsys.readouterr()

    return served


def event(path, **changes):
    return {"hook_event_name": "SessionStart", "source": "compact", "transcript_path": str(path)} | changes


@pytest.mark.parametrize("sign", ["", "🪜"], ids=["plain", "astral"])
def test_the_handover_fits_and_its_first_line_gets_text_back(tmp_path, serve, capsys, sign):
    path = write_transcript(tmp_path / "my session.jsonl", 60, sign)
    text = serve(event(path)).out
    assert 8000 < len(text.encode("utf-16-le")) // 2 <= 10_000
    assert OPENING in text and "quills" not in text
    command = shlex.split(re.match(r'\[.* run: (.*) "an id or words"\]\n', text)[1])
    call, step = re.search(r"^\[(t\w+)\] fs.list depot=(\d+)", text, re.MULTILINE).groups()
    write_transcript(path, 64, sign)  # the agent has gone on since
    assert main([*command[command.index("recall") :], call]) == 0
    assert unquoted(capsys.readouterr().out) == f"{listing(int(step))}\n[image]"
    assert main(["recall", str(path), "walnut3", "chest", "--limit", "90"]) == 0
    assert needle(3) in (found := capsys.readouterr().out) and len(found) <= 4 * 90 + 2


def test_recall_reads_a_store_and_refuses_a_missing_file(tmp_path, capsys):
    run(small(store=tmp_path / "archive.db"), job(8))
    assert main(["recall", str(tmp_path / "archive.db"), "production bucket"]) == 0
    assert RULE in capsys.readouterr().out
    assert main(["recall", str(tmp_path / "gone.jsonl"), "words"]) == 2
    assert "gone.jsonl" in capsys.readouterr().err and not (tmp_path / "gone.jsonl").exists()


def test_other_events_get_nothing(tmp_path, serve):
    path = write_transcript(tmp_path / "session.jsonl", 2)
    for changes in ({"source": "startup"}, {"hook_event_name": "PreToolUse"}):
        assert serve(event(path, **changes)) == ("", "")


def test_bad_input_never_blocks(tmp_path, serve, monkeypatch):
    good = write_transcript(tmp_path / "session.jsonl", 2)
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "binary.jsonl").write_bytes(bytes(range(256)))
    names = [tmp_path, "-", "a\0b", *(tmp_path / f"{name}.jsonl" for name in ("gone", "empty", "binary"))]
    for bad in ["", "{", "[]", "[" * 100_000, {}, event(good, transcript_path=3), *map(event, names)]:
        out, err = serve(bad)
        assert not out and err.startswith("contextbath: no handover: ") and err.count("\n") == 1
    assert "gone.toml" in serve(event(good), "--rules", "gone.toml").err
    monkeypatch.setattr(hook, "handover", lambda *_: {}["a secret"])
    assert serve(event(good)) == ("", "contextbath: no handover: KeyError\n")


def test_a_last_line_that_is_half_written_is_skipped(tmp_path, serve):
    path = write_transcript(tmp_path / "session.jsonl", 4)
    path.write_bytes(path.read_bytes()[:-40])
    assert RULE in serve(event(path)).out


def test_input_that_never_ends_is_given_up_on():
    command = [sys.executable, "-m", "contextbath", "hook", "--timeout", "0.1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, cwd=ROOT) as process:
        assert process.wait(60) == 0 and b"not done after" in process.stderr.read()


def test_the_documented_settings_run_the_hook(tmp_path, serve):
    [settings] = map(json.loads, blocks(ROOT / "docs/session.md", "json"))
    [entry] = settings["hooks"]["SessionStart"]
    program, command, *flags = shlex.split(entry["hooks"][0]["command"])
    assert (program, command) == ("contextbath", "hook")
    assert RULE in serve(event(write_transcript(tmp_path / "session.jsonl", 2), source=entry["matcher"]), *flags).out
