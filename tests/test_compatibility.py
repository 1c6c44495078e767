"""What was released keeps working. The files in stored/ were written in format 1 and are never rewritten."""

import csv
import inspect
import json
import subprocess
import sys

import pytest

import contextbath
from contextbath.treatment import markers
from tests.chat import agent, call, user
from tests.conftest import ROOT

STORED = ROOT / "tests/stored"
RELEASED = {
    path: arguments
    for file in sorted(STORED.glob("api*.json"))
    for path, arguments in json.loads(file.read_text(encoding="utf-8")).items()
}
COMPACT = (STORED / "compact.txt").read_text(encoding="utf-8")
STANDARD = contextbath.Ruleset.load("standard")
LAYOUTS = {"handover": STANDARD, "briefing": STANDARD.extend(layout="briefing"), "plain": "keyword"}


def member(path):
    found = contextbath
    for name in path.split("."):
        found = getattr(found, name)
    return found


def test_nothing_is_exported_by_accident():
    assert sorted(contextbath.__all__) == sorted({path.partition(".")[0] for path in RELEASED})


@pytest.mark.parametrize("path", RELEASED)
def test_released_arguments_keep_their_names_and_order(path):
    found, released = member(path), RELEASED[path]
    if released is not None:
        assert list(inspect.signature(found).parameters)[: len(released)] == released


def test_treating_loads_no_workbench():
    program = "import sys, contextbath; contextbath.treat({'goal': 'Ship it.'}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout.split()
    assert "contextbath.treatment" in loaded
    assert not {"pandas", "matplotlib", "contextbath.workbench", "langchain", "agents", "pydantic_ai"} & set(loaded)


def test_a_stored_rule_set_opens_with_its_weights():
    rules = contextbath.Ruleset.load(STORED / "rules.toml")
    notes = "Ops signed off on the blue cluster.\nThe batch size is 500.\nThe batch size is now 2000."
    treatment = contextbath.treat({"context": notes}, rules)
    assert (rules.name, rules.weights.error, treatment.budget) == ("stored", 8, 4000)
    assert "Ops signed off on the blue cluster." in treatment.to_dict()["keep"]["decisions"]
    assert [link["old"] for link in treatment.to_dict()["supersessions"]] == ["The batch size is 500."]
    learned = {
        "context": "I suspect the cache causes the stale prices.\nThe cache is not the cause of the stale prices."
    }
    stored, built_in = (
        contextbath.treat(learned, r).links[0] for r in (rules, rules.extend(links={"weights": "standard"}))
    )
    assert stored.score != built_in.score


def test_a_stored_treatment_opens_with_its_archive():
    treatment = contextbath.Treatment.load(STORED / "treatment.json")
    assert treatment.to_dict() == json.loads((STORED / "response.json").read_text(encoding="utf-8"))
    assert "pyarrow" in treatment.get(treatment.search("pyarrow")[0].id)


def test_a_stored_treatment_saved_again_is_the_same(tmp_path):
    treatment = contextbath.Treatment.load(STORED / "treatment.json")
    assert contextbath.Treatment.load(treatment.save(tmp_path / "again.json")) == treatment


@pytest.mark.parametrize("rules", LAYOUTS)
def test_a_treatment_saved_now_loads_whole(tmp_path, rules):
    [run, *_] = contextbath.read(contextbath.bundled("agent-runs.jsonl"))
    reads = [
        call("Read", "\n".join(f"rate_{n}_{row} = {row}" for row in range(900)), file_path=f"{n}.py") for n in range(5)
    ]
    messages = [user(COMPACT), *run.to_dict()["messages"], *(message for read in reads for message in read)]
    treatment = contextbath.treat({"messages": messages}, LAYOUTS[rules], 800)
    loaded = contextbath.Treatment.load(treatment.save(tmp_path / "saved.json"))
    assert loaded == treatment
    assert loaded.to_dict() == treatment.to_dict()
    assert list(loaded.fragments()) == list(treatment.fragments())


@pytest.mark.parametrize("rules", ["handover", "briefing"])
@pytest.mark.parametrize("goes_on", [False, True], ids=["alone", "with new turns"])
def test_a_stored_compact_context_can_be_treated_again(rules, goes_on):
    text = COMPACT
    for year in (2020, 2021, 2022):
        news = [agent(f"Found that album {year}-{number} has {number}7 photos.") for number in range(40)]
        turns = [*news, user(f"Now count the albums of {year}.")] if goes_on else []
        treatment = contextbath.treat({"messages": [user(text), *turns]}, LAYOUTS[rules], 320)
        text, keep = treatment.compact_context, treatment.to_dict()["keep"]
        assert keep["objective"] == "Add thumbnails to the gallery page. They should load in under a second."
        assert keep["constraints"] == ["Keep the page URLs stable.", "Never change the original photos."]
        assert keep["decisions"] == ["Use libvips instead of Pillow for the thumbnails."]
        assert all(note in text for note in [keep["objective"], *keep["constraints"], *keep["decisions"]])
        headings = [line for line in text.split("\n") if any(heading in line for heading in markers.HEADINGS)]
        assert len(headings) == len(markers.HEADINGS.intersection(headings))
        assert goes_on or len(text) <= len(COMPACT)


def test_a_stored_evaluation_opens_and_reports(tmp_path):
    evaluation = contextbath.Evaluation.load(STORED / "evaluation")
    assert evaluation.variants == ["standard", "keyword", "mask"]
    assert evaluation.summary().loc["keyword", "reduction"] == pytest.approx(1 - 223 / 490)
    assert all(len(getattr(evaluation, table)) for table in ("cases", "fragments", "links", "losses", "rules"))
    assert "polars" in contextbath.report(evaluation, tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_stored_evaluation_has_no_figure_for_a_later_metric(tmp_path):
    evaluation = contextbath.Evaluation.load(STORED / "evaluation")
    assert evaluation.cases["probes"].isna().all() and "probes" not in evaluation.summary()
    assert evaluation.frontier("never_stale")["never_stale"].isna().all()
    assert "reduction" in contextbath.compare(evaluation, "mask", "standard").table.index
    with (evaluation.to_csv(tmp_path) / "cases.csv").open(encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file))
    assert (row["probes"], row["failed"], float(row["reduction"])) == ("", "False", evaluation.cases["reduction"][0])


def test_a_stored_case_file_keeps_its_labels():
    evaluation = contextbath.evaluate(STORED / "cases.jsonl", "standard", tokenizer="estimate", workers=1)
    assert evaluation.summary().loc["standard", ["must_keep", "correction_recall"]].tolist() == [1, 1]
