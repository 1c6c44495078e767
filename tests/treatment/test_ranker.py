"""The ranker's weights: fitting them, their file, and the settings that scale them."""

import json
import random

import numpy as np
import pytest

import contextbath
from contextbath import InputError, Ruleset, treat
from contextbath.cli import main
from contextbath.rulesets.kinds import Weights
from contextbath.rulesets.schema import Selection
from contextbath.treatment.pipeline import analyse
from contextbath.treatment.rank import rank
from contextbath.treatment.rank.weights import load_weights, to_toml
from tests.chat import agent, call, user
from tests.conftest import ROOT

STANDARD = Ruleset.load("standard")
WORDS = "harbour lantern meadow copper orchard violet timber saddle pebble walnut garnet thistle".split()  # noqa: SIM905


def picky_case(number):
    """These users need only the agent's hunches, which few others would."""
    pick = random.Random(number)

    def sentence():
        return f"The {' '.join(pick.sample(WORDS, 4))} was seen."

    needed, messages = [], []
    for _ in range(4):
        needed.append(f"Perhaps the {' '.join(pick.sample(WORDS, 4))} was seen.")
        said = [sentence() for _ in range(9)]
        said.insert(pick.randrange(3, 7), needed[-1])
        messages += [user(sentence()), agent(" ".join(said))]
    labels = {"probes": [{"evidence": [quote]} for quote in needed]}
    return {"id": f"case-{number}", "request": {"messages": messages}, "labels": labels}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    path = tmp_path_factory.mktemp("ranker") / "cases.jsonl"
    path.write_text("".join(json.dumps(picky_case(number)) + "\n" for number in range(30)), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def analyses():
    log = "\n".join(f"{time} WARN slow disk" for time in ("10:00", "10:01"))
    notes = "Is the lock held?\nYes, the lock is held by cron.\nShould we move it?\nThe job crashes on start."
    notes += "\nTried a restart; it did not help.\nI think it is the disk.\nThe pool size is 40.\n```\nx = 1\n```"
    extra = {
        "context": notes,
        "messages": [
            {"role": "user", "speaker": "harness", "content": "The sandbox has no network."},
            *call("bash", f"{log}\nready", command="./serve"),
            *call("bash", "diff --git a/a.py b/a.py\n@@ -1 +1 @@\n-old = 1\n+new = 2", "c2", command="git diff"),
            *call("bash", "\n".join(f"test_{word} PASSED" for word in WORDS), "c3", command="pytest -v"),
        ],
    }
    requests = [*contextbath.read(contextbath.bundled("agent-runs.jsonl"))[::2], contextbath.Request.of(extra)]
    return [analyse(request, STANDARD) for request in requests]


def kept_share(rules):
    unseen = [picky_case(number) for number in range(100, 110)]
    texts = [treat(case["request"], rules, 170).compact_context for case in unseen]
    quotes = [[probe["evidence"][0] for probe in case["labels"]["probes"]] for case in unseen]
    return np.mean([quote in text for own, text in zip(quotes, texts, strict=True) for quote in own])


@pytest.mark.parametrize("flags", [[], ["--fresh"]])
def test_a_refit_learns_what_its_cases_need(cases, tmp_path, flags):
    assert main(["fit-ranker", str(cases), "--out", str(tmp_path / "ranker.toml"), *flags]) == 0
    (tmp_path / "mine.toml").write_text('extends = "standard"\n[selection]\nranker = "ranker.toml"', encoding="utf-8")
    assert kept_share(tmp_path / "mine.toml") >= kept_share("standard") + 0.3


def test_a_refit_writes_the_same_bytes_and_leaves_what_it_saw_nothing_of(cases, tmp_path):
    for name in ("a.toml", "b.toml"):
        main(["fit-ranker", str(cases), "--out", str(tmp_path / name)])
    assert (tmp_path / "a.toml").read_bytes() == (tmp_path / "b.toml").read_bytes()
    assert load_weights(str(tmp_path / "a.toml"))["log"] == load_weights("standard")["log"]


def test_no_word_of_the_cases_gets_a_weight(cases, tmp_path):
    main(["fit-ranker", str(cases), "--out", str(tmp_path / "ranker.toml"), "--fresh"])
    text = (tmp_path / "ranker.toml").read_text(encoding="utf-8")
    assert "cue guess" in text
    assert not [word for word in WORDS if word in text]


def test_too_few_labels_are_refused(tmp_path, capsys):
    (tmp_path / "one.jsonl").write_text(json.dumps(picky_case(0)), encoding="utf-8")
    assert main(["fit-ranker", str(tmp_path / "one.jsonl"), "--out", str(tmp_path / "ranker.toml")]) == 2
    assert "too little to learn from" in capsys.readouterr().err
    assert not (tmp_path / "ranker.toml").exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('kind = "ranker"', "", "not a file of ranker weights"),
        ("format = 1", "format = 2", "format 1, not 2"),
        ("[reuse]", "[reused]", "reuse: expected a table"),
        ("[call]", '[call]\nodd = "1,5"', "call.odd: expected a number"),
        ("[call]", "[call]\nodd = nan", "call.odd: expected a number"),
    ],
)
def test_a_bad_weights_file_names_its_fault(tmp_path, old, new, cause):
    path = tmp_path / "ranker.toml"
    path.write_text(to_toml(load_weights("standard")).replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=f"ranker.toml.*{cause}"):
        treat({"context": "Use the blue cluster."}, STANDARD.extend(selection={"ranker": str(path)}))


def test_stored_weights_open_and_act():
    assert kept_share(STANDARD.extend(selection={"ranker": str(ROOT / "tests/stored/ranker.toml")})) > 0.8


@pytest.mark.parametrize("key", Weights.model_fields)
def test_every_released_weight_acts(analyses, key):
    changed = STANDARD.extend(weights={key: 3 * getattr(STANDARD.weights, key) + 1})

    def values(analysis, rules):
        worth = rank(analysis, rules)
        return [*worth.values.tolist(), *worth.name_values.tolist()]

    assert any(values(analysis, STANDARD) != values(analysis, changed) for analysis in reversed(analyses))


def test_a_weight_is_a_multiple_of_the_released_one(analyses):
    doubled = STANDARD.extend(weights={"error": 2 * STANDARD.weights.error})
    analysis = next(a for a in analyses if any(verdict.kind == "error" for verdict in a.verdicts))
    before, after = (rank(analysis, rules).values for rules in (STANDARD, doubled))
    assert after == pytest.approx(before * [1 + (verdict.kind == "error") for verdict in analysis.verdicts])


def test_every_selection_setting_is_documented():
    page = (ROOT / "docs/rules.md").read_text(encoding="utf-8")
    assert not [name for name in Selection.model_fields if f"`{name}`" not in page]
