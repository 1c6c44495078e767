import pytest
from matplotlib.figure import Figure

import contextbath
from benchmarks.compactors import bag_of_words, person_and_names
from contextbath import compare, evaluate, plots
from tests.chat import agent, call, user
from tests.conftest import ROOT

TASK, REPORT = "Make the loader skip broken rows.", "The loader now skips broken rows and logs each."
RUN = [
    user(TASK),
    agent("Let me look at the loader first."),
    *call("write_file", "ok", path="src/loader.py", content="def load_rows(): ..."),
    *call("bash", "collected 4 items\n4 passed in 0.2s", "c2", command="pytest"),
    agent(REPORT),
]
LATER = [user("Now count them."), *call("bash", "", "c3", command="grep load_rows"), agent("Ok.")]
PARAPHRASE = "Somebody wanted faulty records passed over during import, which has since been implemented and verified."


def scored(messages, **texts):
    variants = {name: lambda *_, text=text: text for name, text in texts.items()}
    return evaluate({"messages": messages}, variants, tokenizer="estimate", cuts=[0.6 if len(messages) > 7 else 1])


def test_each_part_has_its_share():
    evaluation = scored(
        [*RUN, *LATER], nothing="", said=TASK, file="loader.py", check="4 passed in 0.2s", used="load_rows"
    )
    assert evaluation.summary()["handover"].tolist() == pytest.approx([0, 0.25, 0.1, 0.1, 0.1])


def test_a_closing_report_counts_for_more_than_a_remark_between_calls():
    figures = scored(RUN, report=REPORT, remark=RUN[1]["content"]).summary()["handover"]
    assert figures["report"] > 3 * figures["remark"] > 0


def test_markup_and_case_decide_nothing_but_the_order_of_words_does():
    scrambled = " ".join(reversed(TASK.split()))
    figures = scored(RUN, plain=TASK, marked=f"**{TASK.upper()}**", scrambled=scrambled).summary()["handover"]
    assert figures["plain"] == figures["marked"] > figures["scrambled"] == 0


def test_omissions_add_up_and_name_the_later_call():
    evaluation = scored([*RUN, *LATER], some=REPORT)
    assert evaluation.omissions["cost"].sum() == pytest.approx(1 - evaluation.cases["handover"][0])
    assert evaluation.omissions.set_index("quote")["needed_by"]["load_rows"] == "bash grep load_rows"


def test_labels_and_the_ranker_play_no_part():
    labelled = {"id": "a", "request": {"messages": RUN}, "labels": {"neededIdentifiers": ["load_rows"]}}
    figure = evaluate(labelled, lambda *_: TASK, tokenizer="estimate").cases["handover"][0]
    assert figure == scored(RUN, said=TASK).cases["handover"][0]


def test_notes_have_no_handover_so_recall_leads():
    evaluation = evaluate(contextbath.bundled("example.jsonl"), ["standard", "tail"], tokenizer="estimate")
    assert "handover" not in evaluation.summary()
    assert "Needed text" in plots.frontier(evaluation, ax=Figure().subplots()).get_ylabel()


def test_it_leads_where_there_is_one_and_recall_stays(evaluation):
    assert compare(evaluation, "mask", "standard").table.index[0] == "handover"
    assert {"recall", "handover"} <= set(evaluation.frontier())
    assert "successor" in plots.frontier(evaluation, ax=Figure().subplots()).get_ylabel()


def test_a_stored_evaluation_has_none_and_still_draws_and_saves(tmp_path, evaluation):
    stored = contextbath.Evaluation.load(ROOT / "tests/stored/evaluation")
    assert "Needed text" in plots.frontier(stored, ax=Figure().subplots()).get_ylabel()
    evaluation.save(tmp_path)
    assert contextbath.Evaluation.load(stored.save(tmp_path)).omissions.empty


def test_a_paraphrase_is_marked_as_unfairly_scored(tmp_path):
    evaluation = scored(RUN, extract=f"{TASK}\n{REPORT}", summary=PARAPHRASE)
    assert evaluation.summary()["unfairly_scored"].tolist() == [0, 1]
    page = contextbath.report(evaluation, tmp_path / "report.html").read_text(encoding="utf-8")
    for shown in (repr(evaluation), evaluation._repr_html_(), repr(compare(evaluation, "extract", "summary")), page):
        assert "summary is unfairly scored" in shown and "extract is unfairly" not in shown


@pytest.mark.filterwarnings("ignore::contextbath.InputWarning")
def test_on_real_sessions_it_orders_methods_as_readers_do(shared):
    sessions = sorted((shared / "sessions").glob("*/*.jsonl.gz"))[::8]
    variants = ["standard", "talk", "mask", "tail", person_and_names, bag_of_words]
    figures = evaluate(sessions, variants, budget=2000, details=False, workers=1).summary()["handover"]
    assert figures["standard"] >= figures["talk"] > figures["mask"] >= figures["tail"] > figures["bag_of_words"]
    assert figures["person_and_names"] <= figures["talk"] - 0.1
