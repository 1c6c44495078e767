import json
import sys
import types

import pytest

import contextbath
from contextbath.cli import main
from contextbath.readers import stream_cases

SECRET = "ghp_" + "a1B2" * 9
TURNS = [
    f"Serve the dashboard on port 8080, with {SECRET} for the registry.",
    "It now listens on port 8080.",
    "That one is taken, so move it to port 8443.",
    "Done: it listens on port 8443.",
    "Thanks. Next, add a health check.",
    "I will add one.",
    "This comes after the cut.",
    "So does this.",
    "And this.",
    "And this too.",
]
PROBE = {"kind": "State", "question": "Which port?", "answer": "8443."}
CHANGE = {"kind": "changed", "by": "person", "old": ["dashboard on port 8080"], "new": ["move it to port 8443"]}
REPLY = {
    "probes": [
        PROBE | {"evidence": ["listens  on port 8443", "it runs on 8443", "Done"]},
        {"question": "What comes later?", "answer": "More.", "evidence": "This comes after the cut."},
    ],
    "corrections": [CHANGE, CHANGE | {"old": CHANGE["new"], "new": CHANGE["old"]}],
}


def write_chat(path, turns=TURNS):
    messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(turns)]
    path.write_text(json.dumps({"messages": messages}), encoding="utf-8")


@pytest.fixture
def model(monkeypatch, tmp_path):
    module = types.ModuleType("my_model")
    module.prompts, module.reply = [], json.dumps(REPLY)
    module.ask = lambda prompt: module.prompts.append(prompt) or module.reply
    monkeypatch.setitem(sys.modules, "my_model", module)
    monkeypatch.chdir(tmp_path)
    write_chat(tmp_path / "chat.json")
    return module


def label(*more, path="chat.json", out="cases.jsonl"):
    return main(["label", path, "--model", "my_model:ask", "--out", out, "--tokenizer", "estimate", "--quiet", *more])


@pytest.mark.parametrize("out", ["cases.jsonl", "cases.jsonl.gz"])
def test_checked_labels_reach_a_case_file_that_evaluate_reads(model, capsys, out):
    assert label(out=out) == 0
    (case,) = stream_cases([out])
    labels = case.labels.to_dict()
    assert labels["probes"] == [PROBE | {"kind": "state", "evidence": ["listens on port 8443"]}]
    assert labels["corrections"] == [CHANGE] and labels["mustKeep"]
    assert case.extra["labelledBy"] == "my_model:ask" and "2 more failed the check" in capsys.readouterr().out
    assert SECRET not in json.dumps(case.to_dict()) + model.prompts[0] and "after the cut" not in model.prompts[0]
    scores = contextbath.evaluate(out, "tail", tokenizer="estimate", workers=1).summary().loc["tail"]
    assert scores[["probes", "correction_kept"]].tolist() == [1, 1]


def test_an_existing_file_is_only_added_to(model, tmp_path):
    mine = '{"id":  "chat.json@60%", "request": {"goal": "Mine."}, "labels": {"mustKeep": "Mine."}, "note": 1}\n'
    (tmp_path / "cases.jsonl").write_text(mine)
    assert label() == 0
    first = (tmp_path / "cases.jsonl").read_text()
    assert first.startswith(mine)
    assert label() == 0 and len(model.prompts) == 1
    write_chat(tmp_path / "chat.json", [*TURNS, "It grew.", "So it did."])
    assert label() == 0 and (tmp_path / "cases.jsonl").read_text().startswith(first)
    assert len({case.id for case in stream_cases(["cases.jsonl"])}) == 3


def test_a_second_run_on_a_folder_that_holds_the_output_adds_nothing(model):
    assert label(path=".") == label(path=".") == 0
    assert len(model.prompts) == len(list(stream_cases(["cases.jsonl"]))) == 1


def test_a_labelled_case_is_not_cut_and_keeps_its_labels(model, tmp_path):
    request = json.loads((tmp_path / "chat.json").read_text())
    (tmp_path / "mine.jsonl").write_text(
        json.dumps({"id": "a", "request": request, "labels": {"mustKeep": ["Thanks."]}})
    )
    assert label(path="mine.jsonl") == label(path="cases.jsonl", out="copy.jsonl") == 0
    (case,) = stream_cases(["copy.jsonl"])
    assert (case.id, case.labels.must_keep, len(case.labels.probes), len(model.prompts)) == ("a", ("Thanks.",), 2, 1)


@pytest.mark.parametrize(
    ("path", "out"),
    [("chat.json", "chat.json"), (".", "chat.json"), (".", "mine.jsonl"), ("chat.json", "."), ("chat.json", "a.txt/b")],
)
def test_nothing_is_overwritten_or_sent_when_the_output_will_not_do(model, tmp_path, path, out):
    (tmp_path / "mine.jsonl").write_text('{"id": "a", "request": {"goal": "Mine."}}\n')
    (tmp_path / "a.txt").write_text("Notes.")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert label(path=path, out=out) == 2
    assert not model.prompts and before == {file: file.read_bytes() for file in tmp_path.iterdir()}


@pytest.mark.parametrize(
    "reply", ["Sorry.", '{"probes": [{"question": "Wh', json.dumps({"probes": REPLY["probes"][1:]})]
)
def test_a_failed_case_is_left_out_for_the_next_run(model, tmp_path, capsys, reply):
    model.reply = reply
    assert label() == 1 and not (tmp_path / "cases.jsonl").exists()
    assert "1 of 1 calls" in capsys.readouterr().err


def test_a_dry_run_only_counts(model, tmp_path, capsys):
    assert label("--dry-run", "--cut", "0.4", "--cut", "1") == 0
    assert "in 2 call(s)" in capsys.readouterr().out and not model.prompts and not (tmp_path / "cases.jsonl").exists()
    assert label("--cut", "60") == 2
