"""Tables and forks, through `evaluate` and the command line."""

import pandas as pd
import pytest

import contextbath
from contextbath.cli import main
from tests.readers.support import as_lines, codex, codex_says, save

FRAME = pd.DataFrame({"ticket": [7, 7, 8], "who": ["user", "bot", "user"], "said": ["Use tabs.", "Done.", "Ship it."]})
NAMED = {"conversation": "ticket", "role": "who", "content": "said"}
QUICK = {"tokenizer": "estimate", "workers": 1, "cache": False, "progress": False}


def test_evaluate_takes_a_frame_alone_or_among_others():
    for corpora in (FRAME, [FRAME]):
        cases = contextbath.evaluate(corpora, ["tail"], columns=NAMED, **QUICK).cases
        assert [name.partition("@")[0] for name in cases["case"]] == ["DataFrame#7", "DataFrame#8"]


def test_the_command_line_names_columns(tmp_path, capsys):
    path = str(save(tmp_path / "chats.csv", FRAME.to_csv()))
    flags = [f"--column={meaning}={name}" for meaning, name in NAMED.items()]
    assert main(["treat", path, "--pick", "chats.csv#8", *flags]) == 0
    assert "Ship it." in capsys.readouterr().out
    quick = ["--rules", "tail", "--tokenizer", "estimate", "--workers", "1", "--quiet"]
    assert main(["evaluate", path, *quick, *flags]) == 0
    assert "warning" not in capsys.readouterr().err
    assert main(["treat", path, "--column", "who"]) == 2
    assert "expected MEANING=NAME" in capsys.readouterr().err


def test_a_fork_counts_once_though_a_shell_lists_the_files_one_by_one(tmp_path):
    log = [codex("", "session_meta", id="p"), codex_says("user", "Use tabs."), codex_says("assistant", "Done.")]
    fork = [codex("", "session_meta", id="f", forked_from_id="p"), *log]
    paths = [save(tmp_path / "parent", as_lines(log)), save(tmp_path / "fork", as_lines(fork))]
    with pytest.warns(contextbath.InputWarning, match="only repeats"):
        assert len(contextbath.evaluate(paths, ["tail"], **QUICK).cases) == 1
