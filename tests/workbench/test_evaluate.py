import csv
import gc
import json
import tempfile
import threading
import warnings

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import contextbath
from contextbath import Evaluation, InputError, evaluate
from contextbath.workbench.measure import scoring
from contextbath.workbench.measure.tables import SCHEMAS
from tests.chat import call, user

SMALL = [
    {"id": "a", "request": {"context": "alpha beta " * 4}, "labels": {"mustKeep": ["alpha", "beta"]}},
    {"id": "b", "request": {"context": "gamma " * 26}, "labels": {"mustKeep": ["gamma"], "neededLines": []}},
]


def estimated(*arguments, **options):
    return evaluate(*arguments, **{"tokenizer": "estimate", "cache": False} | options)


def assert_same(first, second):
    for table in SCHEMAS:
        pd.testing.assert_frame_equal(first.select(table), second.select(table))


def test_metrics_can_be_checked_by_eye():
    summary = estimated(SMALL, {"v": lambda request, budget: "alpha alphabeta!"}).summary()
    assert summary.loc["v"].to_dict() == pytest.approx(
        {"cases": 2, "failed": 0, "over_budget": 0, "reduction": 1 - 8 / 50, "recall": 0.25, "must_keep": 0.25}
    )


def test_a_row_for_each_case_and_variant(evaluation):
    assert evaluation.variants == ["standard", "keyword", "talk", "mask", "tail"]
    assert len(evaluation.cases) == len(evaluation.cases.drop_duplicates(["case", "variant"])) == 9 * 5
    assert "estimate" in repr(evaluation)


def test_every_number_leads_to_its_lines(evaluation):
    cases, losses = evaluation.cases, evaluation.losses
    lost = ((1 - cases["must_keep"]) * cases["must_keep_of"]).sum()
    assert (losses["label"] == "must_keep").sum() == round(lost) > 0
    traced = losses[losses["fragment"] != ""].merge(evaluation.fragments, on=["case", "variant", "fragment"])
    assert len(traced) == (losses["fragment"] != "").sum() == evaluation.rules["losses"].sum()
    assert evaluation.rules["fragments"].sum() == len(evaluation.fragments)
    assert set(losses[losses["variant"] == "tail"]["fate"]) == {"discard"}
    assert "archive" in set(losses[losses["variant"] == "standard"]["fate"])
    assert evaluation.rules["overlap"].max() > 0


def test_the_frontier_trades_reduction_for_recall(evaluation):
    tight, loose = evaluation.frontier().query("variant == 'standard'").itertuples()
    assert tight.reduction > loose.reduction
    assert tight.low < tight.recall < tight.high
    assert tight.recall < loose.recall


def test_a_failing_variant_is_recorded_and_an_overshoot_shown():
    def broken(request, budget):
        if "gamma" in request.context:
            raise TimeoutError("the model is away")
        return [user("alpha " * 50)]

    with pytest.warns(contextbath.InputWarning, match="broken failed on 1 case.*the model is away"):
        evaluation = estimated(SMALL, [broken, "tail"], budget=10)
    assert "the model is away" in evaluation._repr_html_() and "the model is away" in repr(evaluation)
    cases = evaluation.cases.set_index(["variant", "case"])
    assert cases.loc["broken"]["error"].tolist() == ["", "TimeoutError: the model is away"]
    assert cases["over_budget"].tolist() == [True, True, False, True]


def test_langchain_is_a_variant():
    calls = [message for n in range(6) for message in call("ls", f"result_{n} " * 30, f"c{n}")]
    case = {"id": "x", "budget": 200, "request": {"messages": [user("List it."), *calls]}, "labels": {}}
    result = estimated(case, ["langchain-trim", "langchain-clear"])
    trimmed, cleared = (result.text("x", name) for name in result.variants)
    assert "List it." not in trimmed and "result_5" in trimmed
    assert cleared.count("[cleared]") == 3 and "List it." in cleared


def test_saving_and_loading(evaluation, tmp_path):
    for _ in range(2):
        loaded = Evaluation.load(evaluation.save(tmp_path / "saved"))
    assert_same(evaluation, loaded)
    assert loaded.provenance == evaluation.provenance
    assert loaded.provenance["variants"]["standard"]["digest"] == contextbath.Ruleset.load("standard").digest()
    (tmp_path / "saved/links.parquet").write_text("x")
    with pytest.raises(InputError, match=r"links\.parquet: cannot be read"):
        Evaluation.load(tmp_path / "saved")


def test_saving_overwrites_nothing_foreign(evaluation, tmp_path):
    (tmp_path / "cases.parquet").write_text("mine")
    with pytest.raises(InputError, match="another folder"):
        evaluation.save(tmp_path)
    assert (tmp_path / "cases.parquet").read_text() == "mine"


def test_csv_keeps_formulas_as_text(tmp_path):
    estimated({"id": "@id", "request": {"context": "=SUM(A1)"}, "labels": {}}, "standard").to_csv(tmp_path)
    [row], [case] = (
        list(csv.DictReader((tmp_path / f"{name}.csv").open(encoding="utf-8-sig"))) for name in ("fragments", "cases")
    )
    assert (row["case"], row["text"]) == ("'@id", "'=SUM(A1)")
    assert float(case["reduction"]) < 0


def test_only_what_changed_runs_again(tmp_path, monkeypatch):
    ran, treat = [], scoring.treat
    monkeypatch.setattr(
        scoring, "treat", lambda request, rules, *rest: ran.append(rules.name) or treat(request, rules, *rest)
    )
    mine = contextbath.Ruleset.load("standard").extend(name="mine")
    estimated(SMALL[:1], ["keyword", mine], cache=tmp_path, workers=1)
    resumed = estimated(SMALL, ["keyword", mine], cache=tmp_path, workers=1)
    estimated(SMALL, ["keyword", mine.extend(off=["fold"])], cache=tmp_path, workers=1)
    assert ran == ["keyword", "mine", "keyword", "mine", "mine", "mine"]
    assert_same(resumed, estimated(SMALL, ["keyword", mine]))


def test_a_function_is_cached_only_with_a_key(tmp_path):
    calls = []

    def summarise(request, budget):
        calls.append(budget)
        return "alpha"

    for key in (None, None, "v1", "v1"):
        summarise.cache_key = key
        estimated(SMALL[0], summarise, cache=tmp_path, workers=1)
    assert len(calls) == 3


def test_workers_and_a_cluster_give_the_same_result(runs):
    variants = {"standard": "standard", "head": lambda request, budget: request.flatten()[:budget]}
    alone = estimated(runs, variants, workers=1)
    assert_same(alone, estimated(runs, variants, workers=2))
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert_same(alone, estimated(runs, variants, scheduler=cluster.scheduler_address))
        with Client(cluster) as client:
            assert_same(alone, estimated(runs, variants, scheduler=client))


def test_a_variant_that_cannot_be_pickled_runs_here():
    lock = threading.Lock()
    assert not estimated(SMALL, lambda request, budget: str(lock.locked()), workers=2).cases["failed"].any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"variants": "masc"}, "did you mean 'mask'"),
        ({"variants": []}, "no variants"),
        ({"sweep": [20]}, "sweep"),
        ({"workers": 0}, "workers"),
        ({"corpora": []}, "no cases"),
        ({"corpora": [{"gaol": "x"}]}, "case 1: .*did you mean 'goal'"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(**{"corpora": SMALL} | arguments)


@pytest.mark.parametrize(
    ("corpus", "variant"),
    [
        *(("coding-runs", variant) for variant in ("keyword", "mask", "tail")),
        *(("summarised-runs", "recorded"), ("working-notes", "standard"), ("bookings", "standard")),
    ],
)
def test_figures_agree_with_the_outside_yardstick(shared, yardstick, corpus, variant):
    ours = estimated(shared / "corpora" / f"{corpus}.jsonl", variant, details=False, workers=1).summary().loc[variant]
    theirs = {name.lower(): figure for name, figure in yardstick(corpus, variant).items()} | {
        "reduction": yardstick(corpus, variant)["cut"]
    }
    # One run opens with a call. The yardstick's `tail` pins that as the task, and ours the person's first message.
    slack = {"must_keep": 3} if variant == "tail" else {}
    for name, figure in ours.drop(
        ["cases", "failed", "over_budget", "recall", "handover", "unfairly_scored"], errors="ignore"
    ).items():
        assert 100 * figure == pytest.approx(theirs[name.replace("_", "")], abs=slack.get(name, 1)), name


@pytest.mark.filterwarnings("ignore::contextbath.InputWarning")
def test_every_real_transcript_is_scored(shared):
    counts = json.loads((shared / "transcripts/counts.json").read_text())
    cases = estimated(shared / "transcripts", ["standard", "recorded"]).cases
    assert cases["transcript"].nunique() == sum(count["transcripts"] for count in counts.values())
    assert not cases["failed"].any()
    assert not cases["over_budget"].any()
    assert "recorded" in set(cases["variant"])


def test_a_label_that_is_not_in_its_request_is_warned_of():
    case = {"id": "typo", "request": {"context": "Use polars."}, "labels": {"mustKeep": ["Use polars.", "Use pollars"]}}
    with pytest.warns(contextbath.InputWarning, match="case typo: 1 of its labels .* 'Use pollars'"):
        contextbath.evaluate(case, "standard", tokenizer="estimate")


def test_an_evaluations_folder_goes_with_it_and_without_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    evaluation = estimated(SMALL, "tail", workers=1)
    assert list(tmp_path.glob("contextbath-*"))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        del evaluation
        gc.collect()
    assert not list(tmp_path.glob("contextbath-*"))
    assert not [warning for warning in caught if "contextbath-" in str(warning.message)]
