"""Full disks, killed workers and signals. Each gets one message or is recovered from, and loses nothing."""

import json
import os
import resource
import signal
from pathlib import Path

import pytest
from distributed import LocalCluster

import contextbath
from contextbath import InputError, InputWarning, evaluate
from contextbath.cli import main
from contextbath.workbench.running.executors import WorkerLostError, executor
from tests.chat import agent, user
from tests.processes import PATIENCE, python

CASE = str(contextbath.bundled("example.jsonl"))
QUICK = ("--tokenizer", "estimate", "--quiet", "--rules", "keyword")
STUCK = """
import os, threading

def wait(request, budget):
    os.write(1, b"working\\n")
    threading.Event().wait()
"""


def cases(*names):
    return [{"id": name, "request": {"messages": [user(f"Find {name}."), agent("Found it.")]}} for name in names]


def files_in(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def full_disk():
    """No file of this process can grow past the size that is given."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)

    def run(size, action):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            return action()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return run


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    return folder


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("size", [0, 100, 5000])
def test_a_full_temporary_folder(full_disk, temporary, capsys, size):
    assert full_disk(size, lambda: main(["evaluate", CASE, *QUICK, "--no-cache"])) == 2
    [message] = capsys.readouterr().err.splitlines()
    assert f"the temporary folder {temporary} cannot be written" in message and "TMPDIR" in message
    assert not files_in(temporary)


@pytest.mark.parametrize("method", ["to_csv", "save"])
def test_a_folder_of_outputs_is_whole_or_absent(full_disk, tmp_path, method):
    old, new = (evaluate(CASE, rules, tokenizer="estimate", workers=1) for rules in ("tail", "keyword"))
    sizes = sorted(map(len, files_in(getattr(new, method)(tmp_path / "whole")).values()))
    getattr(old, method)(tmp_path / "earlier")
    before = files_in(tmp_path)
    for name in ("fresh", "earlier"):
        with pytest.raises(InputError, match=f"{name}.*cannot be written"):
            full_disk(sizes[-1] - 1, lambda: getattr(new, method)(tmp_path / name))  # noqa: B023
    assert files_in(tmp_path) == before


def test_init_leaves_no_half_file_that_a_rerun_would_keep(full_disk, tmp_path, capsys):
    assert full_disk(1000, lambda: main(["init", str(tmp_path / "again")])) == 2
    assert main(["init", str(tmp_path / "again")]) == main(["init", str(tmp_path / "once")]) == 0
    assert files_in(tmp_path / "again") == files_in(tmp_path / "once")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
@pytest.mark.parametrize("arguments", [["--help"], ["treat", CASE], ["evaluate", CASE, *QUICK, "--csv", "tables"]])
def test_a_full_standard_output(tmp_path, arguments):
    with (
        Path("/dev/full").open("w") as full,
        python("-u", "-m", "contextbath", *arguments, stdout=full, cwd=tmp_path) as process,
    ):
        *said, message = process.communicate(timeout=PATIENCE)[1].splitlines()
    assert (process.returncode, message) == (
        2,
        "contextbath: standard output: cannot be written: No space left on device",
    )
    assert said == ["Wrote tables"] * ("--csv" in arguments)


def test_a_closed_standard_output(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdout", None)
    assert main(["treat", CASE]) == 2
    assert "standard output: cannot be written" in capsys.readouterr().err


def test_a_reader_that_has_gone_is_no_fault():
    with python("-m", "contextbath", "treat", CASE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait(PATIENCE)) == ("", 0)


def test_a_killed_workers_case_is_retried_and_then_recorded_as_failed(tmp_path):
    def fragile(request, budget):
        is_first = "once" in request.flatten() and not (tmp_path / "died").exists()
        if is_first:
            (tmp_path / "died").touch()
        if is_first or "always" in request.flatten():
            os.kill(os.getpid(), signal.SIGKILL)
        return "Found it."

    with pytest.warns(InputWarning, match="fragile failed on 1 case.*a worker process died"):
        result = evaluate(cases("once", "always", "never"), [fragile, "tail"], tokenizer="estimate", workers=2)
    assert (tmp_path / "died").exists()
    failed = result.cases.set_index(["variant", "case"])["failed"]
    assert (len(failed), list(failed.index[failed])) == (6, [("fragile", "always@60%")])
    assert result.case("always@60%").request.messages[0].content == "Find always."


def test_a_case_that_kills_any_worker_is_recorded_as_failed(monkeypatch):
    def lost(*_):
        raise WorkerLostError

    monkeypatch.setattr("contextbath.workbench.running.executors.Task.result", lost)
    monkeypatch.setattr("contextbath.workbench.running.executors.Executor.run_alone", lost)
    with pytest.warns(InputWarning, match="tail failed on 1 case"):
        result = evaluate(cases("huge"), "tail", tokenizer="estimate", workers=1, cache=False)
    assert result.summary().loc["tail", "failed"] == 1


def test_a_task_that_kills_a_clusters_workers():
    import dask

    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        executor(None, cluster.scheduler_address, None) as tasks,
        pytest.raises(WorkerLostError),
    ):
        tasks.submit(os._exit, 1).result()


LIBRARY = "import contextbath, stuck; contextbath.evaluate('cases.jsonl', stuck.wait, tokenizer='estimate', workers=2)"
COMMAND = ["-m", "contextbath", "evaluate", "cases.jsonl", *QUICK, "--rules", "stuck:wait", "--workers", "2"]


@pytest.mark.parametrize(
    ("arguments", "send", "number", "message"),
    [
        (COMMAND, os.kill, signal.SIGTERM, "contextbath: terminated\n"),
        (COMMAND, os.killpg, signal.SIGINT, "contextbath: interrupted\n"),
        (["-c", LIBRARY], os.kill, signal.SIGTERM, ""),
    ],
    ids=["sigterm", "ctrl-c", "sigterm to a script"],
)
def test_a_signal_leaves_no_worker_and_no_temporary_folder(tmp_path, temporary, arguments, send, number, message):
    (tmp_path / "stuck.py").write_text(STUCK)
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases("a", "b", "c"))))
    options = {"environment": {"TMPDIR": str(temporary)}, "cwd": tmp_path}
    with python(*arguments, **options, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        assert [process.stdout.readline() for _ in range(2)] == ["working\n"] * 2
        assert files_in(temporary)
        send(process.pid, number)
        assert process.communicate(timeout=PATIENCE)[1] == message
    assert (process.returncode, files_in(temporary)) == (128 + number, {})
