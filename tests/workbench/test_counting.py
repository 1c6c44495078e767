"""Every command counts the same way."""

import json
import os
import subprocess
import sys

import pytest

import contextbath
from contextbath import Request, Ruleset, compare, evaluate, tune
from contextbath.cli import main
from contextbath.workbench.measure.comparison import shortfalls
from tests.chat import agent, call, user

STANDARD = Ruleset.load("standard")
SUMMARY = user("The importer was mended, and the exporter is next in line.") | {"speaker": "summary"}


def work(topic, turns=6):
    messages = []
    for turn in range(turns):
        log = "\n".join(f"{topic} {word} line of the log" for word in ("first", "second", "third") * 12)
        messages += [
            user(f"Please mend the {topic} in step {turn} without touching the schema."),
            *call("bash", log, f"{topic}{turn}", command=f"run_{topic} --id 48213975", timeout=120000),
            agent(
                f"The {topic} is mended for step {turn}. "
                + " ".join(f"Shard {turn}{n} was rebuilt." for n in range(30))
            ),
        ]
    return messages


SUMMARISED = {"id": "long", "request": {"messages": [*work("importer", 2), SUMMARY, *work("exporter")]}}
PLAIN = {"id": "plain", "request": {"messages": work("mailer")}}


def estimated(*arguments, **options):
    return evaluate(*arguments, tokenizer="estimate", workers=1, **options)


@pytest.fixture(scope="module")
def with_summary():
    return estimated([SUMMARISED, PLAIN], ["standard", "tail", "recorded"])


def test_a_session_with_a_summary_counts_once(with_summary):
    alone = estimated([SUMMARISED, PLAIN], ["standard", "tail"])
    assert with_summary.summary().drop(index="recorded")[alone.summary().columns].equals(alone.summary())
    assert alone.summary()["cases"].tolist() == [2, 2]
    assert with_summary.rules.equals(alone.rules) and with_summary.tokens_by("kind").equals(alone.tokens_by("kind"))
    assert compare(with_summary, "tail", "standard").table.equals(compare(alone, "tail", "standard").table)


def test_the_gate_reads_a_printed_figure(with_summary):
    [fault] = shortfalls(with_summary, "standard", {"reduction": 100})
    assert f"{100 * with_summary.summary()['reduction']['standard']:.2f}" in fault


def test_over_several_corpora_the_pooled_figure_is_printed_too():
    evaluation = estimated([PLAIN, contextbath.bundled("example.jsonl")], "tail", budget=200)
    pooled = next(line for line in repr(evaluation).split("\n") if line.startswith("(all)"))
    assert f"{100 * evaluation.summary()['reduction']['tail']:.1f}" in pooled


def test_the_agents_summary_is_compared_apart(with_summary):
    main_table, apart = repr(with_summary).split("Apart from that, on the 1 case(s)")
    assert "\nrecorded" not in main_table
    assert "\nrecorded" in apart and "\nstandard" in apart
    assert "on 1 case(s)" in repr(compare(with_summary, "recorded", "standard"))


def test_a_case_after_a_compaction_holds_only_what_the_agent_saw(with_summary):
    seen = with_summary.case("long@60%").request
    assert seen.messages[0].speaker == "summary"
    assert "run_importer" not in seen.flatten()
    whole, span = with_summary.transcript("long@60%")
    assert whole == Request.of(SUMMARISED["request"])
    assert whole.messages[span.start : span.stop] == seen.messages


@pytest.mark.parametrize(
    ("users", "files", "own", "expected"),
    [(700, 600, 500, 700), (None, 600, 500, 600), (None, None, 500, 500), (None, None, 20_000, 20_000)],
)
def test_whose_budget_wins(users, files, own, expected):
    rules = STANDARD.extend(budget={"tokens": own, "share": 0})
    assert estimated(PLAIN | {"budget": files}, rules, budget=users).cases["budget"][0] == expected


def test_replays_budget_serves_rules_that_set_none():
    cases = estimated(PLAIN, ["standard", "keyword", STANDARD.extend(budget={"lists": 0}), "mask"]).cases
    assert set(cases["budget"]) == {round(0.2 * cases["tokens_before"][0])}


def test_a_case_files_budgets_can_be_set_aside():
    assert estimated(PLAIN | {"budget": 600}, "standard", case_budgets=False).cases["budget"][0] != 600


@pytest.mark.parametrize("budget", [None, 400])
def test_tune_and_evaluate_agree_on_the_tuned_file(budget, tmp_path):
    cases = [{"id": t, "budget": budget, "request": {"messages": work(t, 12)}} for t in ("ash", "elm", "oak", "yew")]
    start = STANDARD.extend(budget={"tokens": 150})
    tuning = tune(cases, start, recall=0.5, metric="handover", trials=2, tokenizer="estimate", workers=1)
    figures = estimated(cases, tuning.save(tmp_path / "tuned.toml")).summary().iloc[0]
    assert tuning.overall == pytest.approx(figures[["reduction", "handover"]].to_dict())
    assert tuning.rules.budget.tokens == 150
    assert (tuning.rules.budget.share == start.budget.share) == bool(budget)
    assert "selection.gap" in tuning.trials


def test_tune_exits_1_when_only_the_held_out_split_misses(tmp_path, capsys):
    def write(unreachable):
        cases = (
            {
                "id": name,
                "request": {"context": "Keep port 80 open."},
                "labels": {"mustKeep": ["Thanks!" if name in unreachable else "port 80"]},
            }
            for name in "abcd"
        )
        (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)), encoding="utf-8")
        flags = ["--trials", "1", "--tokenizer", "estimate", "--workers", "1", "--out", str(tmp_path / "tuned.toml")]
        return main(["tune", str(tmp_path / "cases.jsonl"), *flags]), capsys.readouterr().out

    assert write("")[0] == 0
    assert Ruleset.load(tmp_path / "tuned.toml").budget.tokens == STANDARD.budget.tokens
    code, printed = next(result for result in map(write, "abcd") if "missed on the held-out" in result[1])
    assert code == 1 and "held out" in printed


@pytest.mark.skipif(sys.platform == "win32", reason="needs a closed pipe")
def test_a_closed_pipe_changes_neither_the_gate_nor_the_files(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    flags = ["--fail-under", "reduction=99", "--out", tmp_path / "saved", "--tokenizer", "estimate"]
    command = [sys.executable, "-um", "contextbath", "compare", contextbath.bundled("example.jsonl"), *flags]
    result = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert contextbath.Evaluation.load(tmp_path / "saved").variants == ["keyword", "standard"]


@pytest.mark.parametrize("variant", ["mask", "tail", "talk"])
@pytest.mark.parametrize("is_inline", [False, True])
def test_a_baseline_pins_the_task_and_not_injected_text(variant, is_inline):
    injected, task = f"<environment_context>{'shell bash ' * 200}</environment_context>", "Rename the billing table."
    opening = [user(f"{injected}\n{task}")] if is_inline else [user(injected), user(task)]
    evaluation = estimated(Request(messages=[*opening, *work("mailer")]), variant, budget=100)
    assert evaluation.text("1@60%").lstrip().startswith(task)
    assert not evaluation.cases["over_budget"].any()


def test_a_timeout_is_no_needed_identifier_but_a_long_id_is(with_summary):
    assert with_summary.case("plain@60%").labels.needed_identifiers == ("48213975", "run_mailer")


def test_every_count_of_a_rule_leads_to_its_rows(evaluation):
    rules = evaluation.rules[evaluation.rules["variant"] == "standard"].set_index("rule")
    for count in ("fragments", "conflicts", "losses", "links"):
        rule = rules[count].idxmax()
        assert len(evaluation.behind(rule, count)) == rules[count][rule] > 0
    rule = rules["dropped_tokens"].idxmax()
    assert evaluation.behind(rule, "dropped_tokens")["tokens"].sum() == rules["dropped_tokens"][rule]
    with pytest.raises(contextbath.InputError, match="did you mean 'losses'"):
        evaluation.behind(rule, "loses")


def test_a_loss_leads_to_the_later_call(tmp_path, capsys):
    (tmp_path / "run.json").write_text(json.dumps(PLAIN["request"]), encoding="utf-8")
    rules = ["--rules", "standard", "--rules", "keyword"]
    main(["compare", str(tmp_path / "run.json"), *rules, "--tokenizer", "estimate", "--behind", "tool-call"])
    lost, behind = capsys.readouterr().out.split("Behind the losses")
    assert "needed by: bash run_mailer" in lost.partition("Lost only by keyword")[2]
    assert "needed by: bash run_mailer" in behind
