"""The report on a simulation, and the command's choice between the two reports."""

import html
import io
import json
import re
import sys

import pytest

from contextbath import InputError, Prices, Ruleset, report
from contextbath.cli import main
from contextbath.workbench.figures import money, percent
from tests.chat import agent, call, user
from tests.workbench.billed import NAME, TASK, forget, replayed, write_log
from tests.workbench.sessions import NEW, OLD, SESSION
from tests.workbench.test_report import HOSTILE, tags

QUICK = ["--tokenizer", "estimate", "--workers", "1", "--quiet"]


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    for steps in (2, 30, 34, 38):
        write_log(folder / f"{steps}.jsonl", steps)
    return folder


@pytest.fixture(scope="module")
def simulation(logs):
    return replayed(logs, ["standard", forget], [4000, 12_000], 500, prices=None)


@pytest.fixture
def page(tmp_path):
    return lambda *arguments, **options: report(*arguments, tmp_path / "r.html", **options).read_text(encoding="utf-8")


def words(markup):
    return " ".join(html.unescape(re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", markup)).split())


def first_screen(page):
    return words(page[page.index("<header>") : page.index("</header>")])


def test_the_first_screen_has_the_answer_in_the_summarys_own_figures(simulation, page):
    row, top = simulation.recommend().figures, first_screen(page(simulation))
    saved, low, high, whole = (money(row[name], "$") for name in ("saved", "saved_low", "saved_high", "baseline_cost"))
    assert top.startswith(f"Compact with “standard”: it saves {percent(row['saving'])} of the bill")
    assert "passes 4,000 tokens , shorten it to 500" in top
    assert f"{saved} saved of a bill of {whole} Saving between {low} and {high}" in top
    assert f"{percent(row['handover'])} of what the agent must know" in top
    assert f"{row['calls_lacking']} of 104 model calls" in top
    assert "4 sessions ; 3 grew long enough" in top and "baseline" not in top and "made up" not in top


def test_the_evidence_comes_in_order_and_the_method_last(simulation, page):
    text = page(simulation, variant="forget", case="34.jsonl")
    headings = ["Before and after", "Corrections left stale", "The worst losses", "The other choices", "Method"]
    assert re.findall("<h2>(.*?)</h2>", text) == headings
    assert "Do not compact yet" in text and "standard (contextbath's built-in rules) does better" in words(text)
    assert "The session 34.jsonl" in text and f"The person {TASK}" in words(text) and "Nothing is remembered" in text
    assert f"Lost, from a tool's output {NAME} Needed by model call 30 Bash show {NAME}" in words(text)
    assert "<mark>Check" not in text and "<mark>Check" in page(simulation)
    assert page(simulation, variant="forget", case="34.jsonl") == text


def test_a_share_that_falls_short_is_not_rounded_up_to_enough():
    assert [percent(share, 0.8) for share in (0.7996, 0.794, 0.803, -0.001)] == ["79.9%", "79%", "80%", "0%"]


def test_it_says_when_a_baseline_wins(logs, page):
    rules = Ruleset.load("standard").extend(name="mine")
    assert "A simple baseline wins" in first_screen(page(replayed(logs, [rules, "talk"], 4000, 3000), least_quality=0))


def test_it_says_when_compacting_does_not_pay(tmp_path, page):
    log = write_log(tmp_path / "log.jsonl", steps=6)
    top = first_screen(page(replayed(log, "tail", 4500, 3000, Prices(3, 0.3)), least_quality=0))
    assert top.startswith("Do not compact: it does not pay") and "added to a bill" in top and "input alone" in top
    assert "no session grows long enough" in first_screen(page(replayed(log, thresholds=10**6)))


def test_a_stale_correction_is_quoted_and_transcript_text_stays_text(page):
    work = [*call(HOSTILE, f"{HOSTILE}\n" * 90, command="make"), agent("Built."), user("Go on.")]
    messages = [*SESSION[:4], *work, *call(HOSTILE, "ok", "c2", command=HOSTILE), agent("Done.")]
    case = {"id": HOSTILE, "request": {"messages": messages}}
    text = page(replayed(case, {HOSTILE: lambda *_: f"{OLD} <script>"}, 500, 100), note=HOSTILE)
    assert f"Kept {OLD} Dropped, though it seems to correct that" in words(text) and NEW.partition(", ")[2] in words(
        text
    )
    assert not [tag for tag, attributes in tags(text) if tag == "script" or attributes.get("src") == "//x"]
    assert "1 session had no record of usage" in first_screen(text)
    assert f"Needed by model call 4 {HOSTILE}" in words(text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"case": "2.jsonl"}, "compacted session"),
        ({"prices": Prices(1)}, "has its own"),
        ({"least_quality": 80}, "0.8"),
    ],
)
def test_bad_arguments_are_named(simulation, page, options, message):
    with pytest.raises(InputError, match=message):
        page(simulation, **options)


@pytest.mark.parametrize(
    ("model", "flags", "expected"),
    [
        ("claude-opus-4-6", "", "of the bill"),
        ("claude-opus-4-6", "--budget 700", "shorten it to 700"),
        ("claude-opus-4-6", "--cut 0.5", "Fewer tokens is not a saving"),
        ("claude-opus-4-6", "--case log.jsonl@60%", "Fewer tokens is not a saving"),
        ("claude-opus-4-6", "--threshold 900000", "no session grows long enough"),
        ("claude-opus-4-6", "--budget 200000", "give --threshold"),
        ("house-model-1", "", "no prices are known for the model 'house-model-1'"),
        ("house-model-1", "--price 2 --output-price 8", "in your prices' currency"),
    ],
)
def test_the_command_gives_the_bill_where_it_can_and_scores_otherwise(tmp_path, model, flags, expected):
    log, out = write_log(tmp_path / "log.jsonl", 40, model), tmp_path / "r.html"
    assert main(["report", str(log), "--rules", "talk", *QUICK, "--out", str(out), *flags.split()]) == 0
    assert expected in first_screen(out.read_text(encoding="utf-8"))


def test_the_command_reads_standard_input_once(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(SESSION).encode())))
    assert main(["report", "-", "--price", "3", *QUICK, "--out", str(tmp_path / "r.html")]) == 0
    assert "On 1 transcript" in (tmp_path / "r.html").read_text(encoding="utf-8")
