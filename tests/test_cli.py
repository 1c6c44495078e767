import gzip
import json
import os
import subprocess
import sys

import pytest

import contextbath
from contextbath.cli import main

REQUEST = str(contextbath.bundled("example/request.json"))
CASE = str(contextbath.bundled("example.jsonl"))
RUNS = str(contextbath.bundled("agent-runs.jsonl"))


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def running(*arguments, code=0):
        assert main(list(arguments)) == code
        return capsys.readouterr()

    return running


def test_treat_prints_the_text_or_the_response(run, example_response):
    assert run("treat", REQUEST, "--rules", "keyword") == (example_response["compactContext"] + "\n", "")
    assert json.loads(run("treat", REQUEST, "--rules", "keyword", "--json").out) == example_response


def test_treat_reads_stdin_in_any_locale(example, example_response):
    command = [sys.executable, "-m", "contextbath", "treat", "-", "--rules", "keyword"]
    environment = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    printed = subprocess.check_output(command, input=gzip.compress(json.dumps(example).encode()), env=environment)
    assert printed.decode() == example_response["compactContext"] + "\n"


def test_treat_explains_writes_messages_and_saves(run):
    assert 'guess (guess: "i think")' in run("treat", REQUEST, "--rules", "keyword", "--explain").out
    [message] = json.loads(run("treat", REQUEST, "--messages", "--out", "t.json").out)
    assert message == {"role": "user", "content": contextbath.Treatment.load("t.json").compact_context}
    assert json.loads(run("treat", REQUEST, "--messages", "--provider", "anthropic").out).keys() == {"messages"}


def test_warnings_go_to_stderr(run):
    out, err = run("treat", REQUEST, "--budget", "5")
    assert out.startswith("Migrate")
    assert err.startswith("warning: The goal and constraints alone")


def test_a_file_of_several_says_how_to_pick(run):
    assert "holds 24 transcripts; choose one with --pick N" in run("treat", RUNS, code=2).err
    second = json.loads(contextbath.bundled("agent-runs.jsonl").read_text(encoding="utf-8").split("\n")[1])
    assert run("treat", RUNS, "--pick", "2") == run("treat", RUNS, "--pick", second["id"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["treat", "missing.json"], "missing.json"),
        (["treat", "bad.json"], "bad.json: line 2"),
        (["treat", REQUEST, "--rules", "standrd"], "did you mean 'standard'"),
        (["treat", REQUEST, "--budget", "0"], "budget"),
        (["treat", "bad.json", "--out", "bad.json"], "is an input"),
        (["evaluate", CASE, "--rules", "nowhere:f"], "No module named"),
        (["evaluate", CASE, "--rules", "recorded", "--quiet"], "no variant applied"),
        (["compare", CASE, "--fail-under", "recal=9"], "did you mean 'recall'"),
        (["report", CASE, "--cached-price", "1"], "go with --price"),
        (["serve", "--port", "99999"], "cannot listen"),
    ],
)
def test_bad_input_exits_2_with_one_message(run, tmp_path, arguments, message):
    (tmp_path / "bad.json").write_text('{"goal":\n oops}')
    out, err = run(*arguments, code=2)
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


def test_evaluate_prints_the_comparison_and_others_read_it_back(run, tmp_path):
    out, err = run("evaluate", CASE, "--rules", "keyword", "--rules", "standard", "--out", "saved", "--losses", "1")
    assert "71.0" in out and "o200k_base" in out and "worst losses of keyword" in out
    assert "cases" in err
    assert "standard (candidate) against keyword (baseline)" in run("compare", "saved", "--by-rule").out
    assert "old: Decided to use pyarrow" in run("audit", "saved", "--out", "audit.csv").out
    assert "pyarrow" in (tmp_path / "audit.csv").read_text(encoding="utf-8")
    assert "standard removed" in run("report", "saved", "--rules", "standard").out


def test_a_folder_goes_on_past_a_bad_file(run, tmp_path):
    (tmp_path / "good.json").write_text('[{"role": "user", "content": "Sort the list by date."}]')
    (tmp_path / "bad.json").write_text('[{"role": "user",\n oops}]')
    out, err = run("evaluate", ".", "--json", "--quiet", "--rules", "standard")
    assert json.loads(out)["summary"][0]["must_keep"] == 1
    assert "warning" in err and "bad.json" in err


def test_a_function_is_a_variant(run, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "own_compactor.py").write_text("def goal(request, budget):\n    return request.goal\n")
    assert (
        json.loads(run("evaluate", CASE, "--rules", "own_compactor:goal", "--json").out)["summary"][0]["reduction"]
        > 0.9
    )


def test_the_gate(run):
    run("compare", CASE, "--fail-under", "must_keep=100", "--fail-under", "reduction=0.4")
    assert "keyword: recall is" in run("compare", CASE, "--rules", "keyword", "--fail-under", "99", code=1).err
    assert "could not be measured" in run("compare", CASE, "--fail-under", "needed_lines=1", code=1).err


def test_tune_writes_rules_that_treat_loads(run):
    assert "held out" in run("tune", RUNS, "--recall", "70", "--trials", "1", "--tokenizer", "estimate").out
    assert run("treat", REQUEST, "--rules", "tuned.toml", "--explain").out.startswith("standard-tuned: 490")


def test_demo_writes_the_report(run, tmp_path, monkeypatch):
    one = contextbath.bundled("sessions/support-desk.jsonl.gz")  # .ci/wheel runs it on all of them
    monkeypatch.setattr("contextbath.workbench.present.demo.bundled", lambda name: one)
    out = run("demo", "--quiet", "--tokenizer", "estimate", "--workers", "1").out
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "were made up" in out and page.index("were made up") < page.index("<h1>Compact with")


def test_init_overwrites_nothing(run, tmp_path):
    run("init", "lab")
    notebook = tmp_path / "lab/notebooks/01_one_bath.ipynb"
    assert json.loads(notebook.read_text(encoding="utf-8"))["cells"]
    notebook.write_text("mine")
    (tmp_path / "lab/corpora/example.jsonl").unlink()
    assert "Wrote 1 files" in run("init", "lab").out
    assert notebook.read_text() == "mine"


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain", None)
    message = run("evaluate", CASE, "--rules", "langchain-trim", code=2).err
    assert "'peers' extra" in message
    assert 'pip install "langchain>=' in message
    assert "contextbath[" not in message  # a package index may have a stranger's package of that name
