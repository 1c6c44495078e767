"""A model inside `evaluate`: the judge, the summaries and async variants."""

import asyncio
import json
import re
import sys
import threading
import types

import pytest

import contextbath
from contextbath.cli import main
from tests.conftest import ROOT

OPTIONS = {"tokenizer": "estimate", "workers": 1, "progress": False}


def case(port):
    probes = [
        {"question": "Which port?", "answer": str(port), "evidence": [f"Serve it on port {port}."]},
        {"question": "Which day?", "answer": "Friday", "evidence": ["Ship on Friday."]},
    ]
    request = {"messages": [{"role": "user", "content": f"Serve it on port {port}. Ship on Friday."}]}
    return {"id": f"c{port}", "request": request, "budget": 100, "labels": {"probes": probes}}


CASES = [case(8001), case(8002), case(8003)]


class Reader:
    """It paraphrases the port, answers from the text that it is given, and grades by the key."""

    def __init__(self, refuses="nothing at all"):
        self.prompts, self._refuses, self._unpicklable = [], refuses, threading.Lock()

    def __call__(self, prompt):
        self.prompts.append(prompt)
        if self._refuses in prompt:
            raise TimeoutError("too slow")
        port = re.search(r"(?:port|listens at) (\d+)", prompt)
        if "Summarise the session" in prompt:
            return f"It listens at {port and port[1]}."
        if prompt.startswith("Grade"):
            items = {n: json.loads(item) for n, item in re.findall(r"^(\d+)\. (.*)", prompt, re.MULTILINE)}
            return json.dumps({n: "right" if item["key"] == item["answer"] else "wrong" for n, item in items.items()})
        return json.dumps({"1": port and port[1], "2": "Friday" if "Friday" in prompt else None})


def test_a_paraphrase_gets_a_fair_score_and_each_leads_to_its_answers(tmp_path):
    variants = ["tail", "llm-summary", "llm-summary-of-standard"]
    evaluation = contextbath.evaluate(iter(CASES), variants, judge=Reader(), **OPTIONS | {"workers": 2})
    saved = contextbath.Evaluation.load(evaluation.save(tmp_path / "saved"))
    assert saved.summary()[["probes", "judged"]].to_numpy().tolist() == [[1, 1], [0, 0.5], [0, 0.5]]
    assert saved.provenance["judge"] == "Reader" and set(saved.cases["judged_of"]) == {2}
    answers = saved.select("judgements", case="c8002", variant="llm-summary")
    assert answers[["key", "answer", "right"]].to_numpy().tolist() == [["8002", "8002", True], ["Friday", "", False]]
    assert contextbath.compare(saved, "tail", "llm-summary").table.loc["judged", "difference"] == -0.5


def test_a_failed_call_is_a_missing_score_and_never_a_zero():
    with pytest.warns(contextbath.InputWarning, match="too slow"):
        evaluation = contextbath.evaluate(CASES, ["tail", "llm-summary"], judge=Reader(refuses="8002"), **OPTIONS)
    rows = evaluation.cases[evaluation.cases["case"] == "c8002"]
    assert rows["judged"].isna().all() and rows["failed"].tolist() == [False, True]
    assert evaluation.summary()["judged"].tolist() == [1, 0.5]


def test_a_second_run_sends_nothing_and_a_new_summary_is_scored_anew(tmp_path):
    (reader := Reader()).cache_key = "v1"
    for _ in range(2):
        contextbath.evaluate(CASES, "llm-summary", judge=reader, cache=tmp_path, **OPTIONS)
    assert len(reader.prompts) == 9
    for text in ("One.", "Two."):
        with pytest.warns(contextbath.InputWarning, match="no case has probes"):
            raw = contextbath.evaluate({"goal": "Ship."}, "llm-summary", judge=lambda _, text=text: text, **OPTIONS)
        assert raw.text("1") == text


def test_a_summary_needs_a_named_model():
    with pytest.raises(contextbath.InputError, match="name one"):
        contextbath.evaluate(CASES, "llm-summary", **OPTIONS)


def test_async_variants_overlap_inside_a_running_loop():
    together = asyncio.Barrier(3)

    async def waits(request, budget):
        await asyncio.wait_for(together.wait(), 10)
        if "8003" in request.flatten():
            raise ValueError("not this one")
        return [{"role": "user", "content": request.flatten()}]

    async def cell():
        variants = {"waits": waits, "wrapped": lambda request, budget: asyncio.sleep(0, "Ship on Friday.")}
        return contextbath.evaluate(CASES, variants, **OPTIONS)

    evaluation = asyncio.run(cell())
    assert evaluation.summary()[["failed", "probes"]].to_numpy().tolist() == [[1, 1], [0, 0.5]]
    assert "ValueError: not this one" in evaluation.cases["error"].max()


def test_an_async_variant_gets_the_cuts_and_budgets_of_a_sync_one(tmp_path):
    calls = []

    def plain(request, budget):
        return request.flatten()[-budget:]

    async def waits(request, budget):
        calls.append(budget)
        return plain(request, budget)

    waits.cache_key = "v1"
    options = OPTIONS | {"cuts": [0.5, 0.8], "sweep": [0.1], "cache": tmp_path}
    corpus = contextbath.bundled("samples/pi-disk-filling.jsonl")
    old, new = (contextbath.evaluate(corpus, {"mine": variant}, **options) for variant in (plain, waits))
    assert old.cases.equals(new.cases) and old.select("sweep").equals(new.select("sweep"))
    calls.clear()
    assert contextbath.evaluate(corpus, {"mine": waits}, **options).cases.equals(old.cases) and not calls


def test_the_commands_take_a_judge(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "my_model", types.SimpleNamespace(ask=Reader()))
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, CASES)))
    flags = ["--rules", "tail", "--rules", "llm-summary:my_model:ask", "--tokenizer", "estimate", "--workers", "1"]
    flags += ["--judge", "my_model:ask", "--quiet"]
    assert main(["compare", "cases.jsonl", *flags, "--fail-under", "judged=60", "--out", "saved"]) == 1
    assert "llm-summary:my_model:ask: judged is 50.00" in capsys.readouterr().err
    assert main(["evaluate", "saved", "--judge", "my_model:ask"]) == 2
    assert main(["report", "cases.jsonl", *flags]) == 0
    assert "Probes a judge got right" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_evaluation_stored_without_judgements_has_none_and_saves(tmp_path):
    stored = contextbath.Evaluation.load(ROOT / "tests/stored/evaluation")
    for evaluation in (stored, contextbath.Evaluation.load(stored.save(tmp_path))):
        assert evaluation.select("judgements", variant="mask").empty and evaluation.cases["judged"].isna().all()
