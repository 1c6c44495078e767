import json
import math
import re

import pandas as pd
import pytest
from matplotlib.figure import Figure

import contextbath
from benchmarks.bill import logged_cost
from contextbath import InputError, InputWarning, Prices, plots
from contextbath.cli import main
from tests.chat import agent, call, user
from tests.workbench.billed import NAME, OUTPUT, PRICES, PROMPT, TASK, forget, replayed, row_of, write_log
from tests.workbench.sessions import NEW, OLD, SESSION

NEVER = 10**9


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "log.jsonl")


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    for steps in (3, 30, 34, 38):
        write_log(folder / f"{steps}.jsonl", steps)
    return replayed(folder, ["standard", forget], [4000, 12_000], [500, 1500])


def rewrite(path, change):
    lines = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    path.write_text("\n".join(map(json.dumps, change(lines))), encoding="utf-8")
    return path


def test_the_recorded_cost_is_the_logs_usage_at_each_price(tmp_path):
    log = write_log(tmp_path / "log.jsonl", steps=1, is_for_an_hour=True)
    sent = PROMPT + len(TASK) // 4
    assert row_of(log)["recorded_cost"] == pytest.approx((sent * 6 + OUTPUT * 15) / 1e6)
    assert row_of(log, prices=Prices(3, 0.3, 4, 15))["recorded_cost"] == pytest.approx((sent * 4 + OUTPUT * 15) / 1e6)


def test_without_usage_the_recorded_cost_is_missing_and_the_rest_is_assumed():
    simulation = replayed({"messages": SESSION}, thresholds=60, budgets=30)
    [row] = simulation.sessions.to_dict("records")
    assert math.isnan(row["recorded_cost"]) and row["baseline_cost"] > 0 and row["compactions"]
    assert "are assumed" in repr(simulation)


@pytest.mark.parametrize(
    "options", [{}, {"pauses": [5]}, {"pauses": [5], "is_for_an_hour": True}, {"misses": [5, 9]}], ids=str
)
def test_the_baseline_follows_the_cache(tmp_path, options):
    row = row_of(write_log(tmp_path / "log.jsonl", **options), thresholds=NEVER)
    assert row["cost"] == row["baseline_cost"] == pytest.approx(row["recorded_cost"], rel=0.005)


def test_a_pause_empties_a_five_minute_cache_and_not_one_of_an_hour(tmp_path):
    def with_a_pause(lines):
        for line in lines[11::2]:
            line["timestamp"] = line["timestamp"].replace("T00:0", "T00:3")
        return lines

    for is_for_an_hour in (False, True):
        log = write_log(tmp_path / "log.jsonl", is_for_an_hour=is_for_an_hour)
        steady, paused = row_of(log)["baseline_cost"], row_of(rewrite(log, with_a_pause))["baseline_cost"]
        assert paused == steady if is_for_an_hour else paused > 1.1 * steady


def test_a_compaction_writes_all_but_the_system_prompt_to_the_cache_again(log):
    simulation = replayed(log)
    [row], compactions = simulation.sessions.to_dict("records"), set(simulation.compactions["call"])
    cost, cached = 0, 0
    for number, context in simulation.contexts("log.jsonl", "forget", 4000, 500)["context"].items():
        read = PROMPT if number in compactions else cached
        cost, cached = cost + (read * 0.3 + (context - read) * 4 + OUTPUT * 15) / 1e6, context
    assert len(compactions) == row["compactions"] > 1
    assert row["cost"] == pytest.approx(cost, rel=0.002)
    assert PROMPT < row["mean_context"] < row["peak_context"] <= PROMPT + 4010 < row["peak_baseline_context"]


def test_a_compaction_at_the_very_end_does_not_pay(tmp_path):
    advice = replayed(write_log(tmp_path / "log.jsonl", steps=6), "tail", 4500, 3000).recommend(0)
    assert (advice.verdict, advice.variant) == ("does not pay", None)
    assert "does not pay" in repr(advice) and "adds" in repr(advice)


@pytest.mark.filterwarnings("ignore:A pending call")
@pytest.mark.parametrize("name", ["recurring-bookings", "staff-survey"])
def test_it_compacts_when_and_as_a_session_does(name):
    path = contextbath.bundled(f"sessions/{name}.jsonl.gz")
    simulation, session = replayed(path, "standard", 15_000, 2000), contextbath.Session("standard", 15_000, 2000)
    messages, history = contextbath.read(path)[0].to_dict()["messages"], []
    for at, message in enumerate(messages):
        if message["role"] == "assistant" and messages[at - 1]["role"] != "assistant":
            history = session.compact(history)
        history.append(message)
    rounds = range(1, len(simulation.compactions) + 1)
    ours = [simulation.text(path.name, "standard", 15_000, 2000, number) for number in rounds]
    theirs = [treatment.compact_context for treatment in session.rounds]
    assert len(ours) > 1
    assert [text.partition("\n")[2] for text in ours] == [text.partition("\n")[2] for text in theirs]


def test_the_agents_own_compaction_is_in_the_baseline_and_is_spared_where_a_variant_made_room():
    path = contextbath.bundled("sessions/support-desk.jsonl.gz")
    simulation = replayed(path, "talk", [10_000, NEVER], 2000)
    low, high = (simulation.contexts(path.name, "talk", threshold, 2000) for threshold in (10_000, NEVER))
    drop = high["baseline_context"].diff().idxmin()
    assert simulation.sessions["own_compactions"].tolist() == [1, 1]
    assert high["context"].equals(high["baseline_context"]) and high["context"].diff()[drop] < -10_000
    assert low["context"].diff()[drop] > 0 or drop in set(simulation.compactions["call"])


def test_what_a_later_call_lacks_is_named_and_priced_as_a_range(log):
    def remember(request, budget):
        return NAME

    simulation = replayed(log, [forget, remember])
    lost, kept = simulation.sessions.to_dict("records")
    assert simulation.losses[["variant", "call", "quote", "source", "needed_by"]].to_numpy().tolist() == [
        ["forget", 12, NAME, "tool", f"Bash show {NAME}"]
    ]
    assert kept["refetch_high"] == kept["calls_lacking"] == 0 < lost["refetch_low"] < lost["refetch_high"]
    row = simulation.summary().iloc[0]
    middle = (lost["refetch_low"] + lost["refetch_high"]) / 2
    assert row["saved"] == pytest.approx(lost["baseline_cost"] - lost["cost"] - middle)
    assert row["saving_low"] < row["saving"] < row["saving_high"]


def test_a_correction_that_is_dropped_while_its_mistake_stays_is_stale():
    messages = [
        *SESSION[:4],
        *call("Bash", "ok\n" * 900, command="make"),
        agent("Built."),
        user("Go on."),
        agent("Yes."),
    ]
    variants = {"old": lambda *_: OLD, "both": lambda *_: f"{OLD} {NEW}"}
    simulation = replayed({"messages": messages}, variants, 500, 100)
    assert simulation.sessions[["corrections", "stale"]].to_numpy().tolist() == [[1, 1], [1, 0]]
    assert simulation.stale["old"].tolist() == [OLD]
    assert simulation.sessions["handover"].is_monotonic_increasing


def test_list_prices_go_by_the_model_and_are_named(tmp_path):
    logs = [write_log(tmp_path / f"{name}.jsonl", model=f"claude-{name}-4-6") for name in ("opus", "sonnet")]
    simulation = replayed(logs, prices=None)
    opus, sonnet = simulation.sessions["recorded_cost"]
    assert opus / sonnet == pytest.approx(5 / 3)
    assert simulation.prices.iloc[1].tolist() == ["claude-sonnet-4-6", 0, 3, 0.3, 3.75, 6, 15]
    assert "genai-prices" in repr(simulation)


def test_an_unknown_model_asks_for_prices(tmp_path):
    log = write_log(tmp_path / "log.jsonl", model="house-model-1")
    with pytest.raises(InputError, match=r"log\.jsonl: no prices are known for the model 'house-model-1'; give prices"):
        replayed(log, prices=None)
    assert row_of(log)["recorded_cost"] > 0


def test_a_log_that_names_no_model_is_left_out_of_every_total(log):
    with pytest.warns(InputWarning, match="No bill for 1 session"):
        both = replayed([log, {"messages": SESSION}], thresholds=60, budgets=30, prices=None)
    pd.testing.assert_frame_equal(both.summary(), replayed(log, thresholds=60, budgets=30, prices=None).summary())


def test_it_recommends_the_largest_saving_that_keeps_enough(grid):
    summary = grid.summary()
    assert len(grid.sessions) == 4 * len(summary) == 32
    for least, variant in ((0, "forget"), (0.8, "standard")):
        advice = grid.recommend(least)
        assert (advice.variant, advice.threshold, advice.budget) == summary.query("handover >= @least")[
            "saving"
        ].idxmax()
        assert advice.variant == variant
    assert grid.recommend(0.8, "forget").verdict == "loses too much"


def test_sessions_that_never_reach_a_threshold_do_not_pay(log):
    assert "no session grows long enough" in repr(replayed(log, thresholds=NEVER).recommend())


def test_a_variant_that_fails_is_never_recommended(log, tmp_path):
    def fussy(request, budget):
        assert "Mend" not in request.flatten()
        return TASK

    with pytest.warns(InputWarning, match="fussy failed on 1 session"):
        simulation = replayed([log, write_log(tmp_path / "other.jsonl", task="Mend it.")], fussy)
    assert simulation.sessions["failed"].tolist() == [False, True]
    assert simulation.recommend(0).verdict == "failed"


def test_the_cache_serves_other_prices_and_a_wider_grid(log, tmp_path):
    def counting(request, budget):
        budgets.add(budget)
        return TASK

    counting.cache_key, budgets = "1", set()
    first = row_of(log, counting, cache=tmp_path)
    budgets.clear()
    again = replayed(log, counting, budgets=[500, 600], prices=Prices(6, 0.6, 8, 30), cache=tmp_path).sessions
    assert budgets == {600} and again["cost"][0] == pytest.approx(2 * first["cost"])


def test_workers_and_dask_give_the_same_tables(log):
    distributed = pytest.importorskip("distributed")
    alone = replayed([log, log], "standard", cache=False).sessions
    pd.testing.assert_frame_equal(replayed([log, log], "standard", cache=False, workers=2).sessions, alone)
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        pd.testing.assert_frame_equal(replayed([log, log], "standard", cache=False, scheduler=client).sessions, alone)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"thresholds": 400}, "no budget is below a threshold"),
        ({"thresholds": []}, "thresholds: expected at least one"),
        ({"budgets": ["many"]}, "budgets"),
        ({"prices": 3}, "expected contextbath.Prices"),
        ({"variants": "recorded"}, "cannot be replayed"),
    ],
)
def test_bad_arguments_are_named(log, options, message):
    with pytest.raises(InputError, match=message):
        replayed(log, **options)


@pytest.mark.filterwarnings("error")
def test_the_charts_show_the_tables(grid):
    advice = grid.recommend()
    setting = (advice.variant, advice.threshold, advice.budget)
    ran, compacted, marks = plots.context(grid, "30.jsonl", ax=Figure().subplots()).lines
    sent = grid.contexts("30.jsonl", *setting)
    assert [list(line.get_ydata()) for line in (ran, compacted)] == sent.T.to_numpy().tolist()
    assert (
        len(marks.get_xdata())
        == grid.sessions.set_index(list(grid.sessions.columns[:4]))["compactions"]["30.jsonl", *setting]
    )
    for ax, figure in zip(plots.heat_maps(grid, axs=Figure().subplots(1, 2)), ("saving", "handover"), strict=True):
        shown = [int(re.search(r"\d+", text.get_text())[0]) for text in ax.texts]
        assert shown == (100 * grid.summary().loc["standard", figure]).round().tolist()
        assert len(ax.patches) == 1


@pytest.mark.parametrize("variant", ["keyword", "mask", "tail"])
def test_other_kinds_of_variant_are_replayed(log, variant):
    row = row_of(log, variant, 6000, 2500)
    assert row["compactions"] and row["peak_context"] < row["peak_baseline_context"]


def test_an_async_variant_is_asked_once_for_each_compaction(log):
    async def summary(request, budget):
        asked.append(budget)
        return "The assistant went through several warehouse records, and none appeared overdue so far."

    asked = []
    simulation = replayed(log, summary, workers=2)
    assert len(asked) == len(simulation.compactions) > 1
    assert "summary mostly paraphrases" in repr(simulation)


def test_the_command_prints_and_writes_the_same_figures(log, tmp_path, capsys):
    flags = ["--rules", "talk", "--threshold", "4000", "8000", "--budget", "500", "--tokenizer", "estimate", "--quiet"]
    assert main(["simulate", str(log), *flags, "--least-quality", "10", "--json", "--out", str(tmp_path / "out")]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["recommendation"]["variant"], printed["recommendation"]["threshold"]) == ("talk", 4000)
    written = pd.read_csv(tmp_path / "out/sessions.csv")
    assert written["cost"].tolist() == pytest.approx([row["cost"] for row in printed["summary"]])
    assert main(["simulate", str(log), *flags]) == 0
    assert "A replay cannot know" in capsys.readouterr().out
    assert main(["simulate", str(log), "--output-price", "3"]) == 2


@pytest.mark.filterwarnings("ignore::contextbath.InputWarning")
def test_real_sessions_cost_what_their_logs_say(shared):
    paths = sorted((shared / "sessions").glob("*/*.jsonl.gz"))[::6]
    sessions = replayed(paths, thresholds=NEVER, tokenizer="o200k_base").sessions
    assert sessions["recorded_cost"].tolist() == pytest.approx([logged_cost(path, PRICES) for path in paths], rel=0.01)
    assert sessions["model"].str.contains("gpt").any()
    assert sessions["baseline_cost"].sum() == pytest.approx(sessions["recorded_cost"].sum(), rel=0.1)
