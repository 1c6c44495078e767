import gzip
import itertools

import pytest

import contextbath
from contextbath import InputWarning, compare, evaluate
from contextbath.cli import main

NOTES = "red green blue one two three four"
NAMES = ["probes", "correction_kept", "never_stale"]


def case(name, probes=(), corrections=(), context=NOTES):
    labels = {
        "probes": [{"question": f"What of {quotes[0]}?", "evidence": quotes} for quotes in probes],
        "corrections": [{"old": old, "new": new} for old, new in corrections],
    }
    return {"id": name, "request": {"context": context}, "labels": labels}


# Against the text "red one": a answers 1 probe of 1, and b 1 of 4.
# a's correction is kept. Of b's, one is kept, one is gone altogether, and one is stale.
CASES = [
    case("a", [["blue", "red"]], [("one", ["two", "red"])]),
    case("b", [["one"], ["two"], ["three"], ["four"]], [("two", "one"), ("two", "three"), (["blue", "red"], "green")]),
]


def estimated(*arguments, **options):
    return evaluate(*arguments, tokenizer="estimate", cache=False, workers=1, **options)


@pytest.fixture(scope="module")
def scored():
    return estimated(CASES, {"some": lambda request, budget: "red one twofold", "all": lambda *_: NOTES}, sweep=[0.5])


def test_probes_are_a_mean_over_cases_and_corrections_are_pooled(scored):
    assert scored.summary().loc["some", NAMES].tolist() == pytest.approx([(1 + 1 / 4) / 2, 2 / 4, 3 / 4])
    assert scored.cases.query("variant == 'some'")["probes"].tolist() == [1, 1 / 4]
    assert "recall" not in scored.summary()


def test_the_metrics_work_by_name(scored):
    assert scored.frontier("neverStale")["never_stale"].tolist() == pytest.approx([3 / 4, 1])
    assert compare(scored, "some", "all").table.loc[NAMES, "difference"].tolist() == pytest.approx(
        [3 / 8, 1 / 2, 1 / 4]
    )
    assert "Probes" in contextbath.plots.frontier(scored, "probes").get_ylabel()


def test_the_gate_and_the_report_know_them(scored, tmp_path, capsys):
    saved = str(scored.save(tmp_path / "saved"))
    assert main(["compare", saved, "--rules", "some", "--fail-under", "correctionKept=60"]) == 1
    assert "correction_kept is 50.00" in capsys.readouterr().err
    page = contextbath.report(scored, tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<th>Probes answered</th>" in page and "What of two?" in page


def test_the_command_fits_its_table_to_the_terminal(scored, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    assert main(["evaluate", str(scored.save(tmp_path / "saved")), "--sweep"]) == 0
    summary, sweep = capsys.readouterr().out.split("Figures are")
    assert "never_stale" in summary and max(map(len, summary.splitlines())) <= 60
    assert "probes" in sweep


def test_tune_holds_probes():
    cases = [case(name, [["Use polars."]], context="Use polars.") for name in "abcd"]
    assert contextbath.tune(cases, metric="probes", trials=1, tokenizer="estimate", workers=1).is_met


def test_each_miss_is_a_loss(scored):
    assert scored.losses[["label", "quote", "needed_by"]].to_numpy().tolist() == [
        ["probes", "two", "What of two?"],
        ["probes", "three", "What of three?"],
        ["probes", "four", "What of four?"],
        ["correction_kept", "three", "Replaces: two"],
        ["correction_kept", "green", "Replaces text that was kept: red"],
    ]


def test_a_miss_has_its_cause_and_is_recoverable_if_any_evidence_is():
    context = "Thanks!\nDecided to use pyarrow for the export.\nActually, use polars instead of pyarrow for the export."
    result = estimated(case("x", [["Thanks!"], ["Thanks!", "Decided to use pyarrow"]], context=context), "standard")
    assert result.losses["fate"].tolist() == ["discard", "archive"]
    assert all(result.losses["rule"]) and result.rules["losses"].sum() == 2


def test_a_quote_that_is_not_in_its_request_is_warned_of():
    with pytest.warns(InputWarning, match="case x: 3 of its labels .* 'pink'"):
        estimated(case("x", [["red", "pink"]], [("five", "six")]), "tail")


@pytest.mark.parametrize("variant", ["talk", "mask"])
def test_figures_agree_with_the_outside_yardstick(shared, yardstick, variant, tmp_path):
    subset = tmp_path / "handovers.jsonl"
    with gzip.open(shared / "corpora/handovers.jsonl.gz") as lines:
        subset.write_bytes(b"".join(itertools.islice(lines, 0, None, 6)))
    ours, theirs = estimated(subset, variant, details=False).summary().loc[variant], yardstick(subset, variant)
    expected = [theirs[name] for name in ("cut", "probes", "correctionKept", "neverStale")]
    assert (100 * ours[["reduction", *NAMES]]).tolist() == pytest.approx(expected, abs=1)
