import json
import shutil

import pytest
from huggingface_hub import hf_hub_download

from benchmarks import link_weights
from contextbath import InputError, Ruleset, bundled, treat
from contextbath.errors import InputWarning
from contextbath.readers import stream_cases
from contextbath.treatment.links.weights import HEADS, load_weights
from contextbath.workbench.tune.link_training import fit
from tests.conftest import ROOT

STANDARD, SEMANTIC = Ruleset.load("standard"), Ruleset.load("semantic")


def cases(name):
    return list(stream_cases([bundled(f"corrections/{name}")]))


def test_the_standard_weights_are_what_a_refit_gives(shared):
    [lessons] = link_weights.lessons_for(link_weights.sources(shared / "corpora"), STANDARD)
    fitted = link_weights.refit(lessons)
    for head in HEADS:
        ours, shipped = getattr(fitted, head), getattr(load_weights("standard"), head)
        # A weight near the cut-off may fall on either side of it on another processor.
        assert max(abs(ours.get(name, 0) - shipped.get(name, 0)) for name in ours.keys() | shipped.keys()) < 0.055


def test_the_splits_share_no_case():
    train, test = ({json.dumps(case.request.to_dict()) for case in cases(name)} for name in ("train", "test"))
    assert test
    assert train.isdisjoint(test)


def test_a_user_teaches_the_scorer_a_cue_of_their_own(tmp_path):
    def case(thing, mark):
        old, new = f"The {thing} runs on Alpha.", f"{mark}, the {thing} runs on Beta."
        superseded = [{"old": old, "new": new}] * (mark == "Zork")
        return {
            "id": thing + mark,
            "request": {"context": f"{old}\n{new}"},
            "labels": {"superseded": superseded, "complete": True},
        }

    things = [
        f"{first}{second}er" for first in ("load", "pack", "sort", "scan", "bill", "mail") for second in "abcdefghij"
    ]
    path = tmp_path / "own.jsonl"
    path.write_text("".join(json.dumps(case(thing, mark)) + "\n" for thing in things for mark in ("Zork", "Blip")))
    fit(stream_cases([path]), STANDARD, tmp_path / "own.weights")
    (tmp_path / "own.toml").write_text('extends = "standard"\n[links]\nweights = "own.weights"\n')
    found = [treat(case("gateway", mark)["request"], tmp_path / "own.toml").to_dict() for mark in ("Zork", "Blip")]
    assert [len(response["supersessions"]) for response in found] == [1, 0]
    unrelated = {
        "context": "I suspect the cache causes the stale prices.\nThe cache is not the cause of the stale prices."
    }
    assert treat(unrelated, tmp_path / "own.toml").to_dict()["supersessions"]  # the built-in weights are its start


def test_a_weights_file_of_format_1_acts_and_warns_once():
    with pytest.warns(InputWarning, match=r"They are: .*ground=\*") as caught:
        weights = load_weights(str(ROOT / "tests/stored/weights.toml"))
    assert len(caught) == 1
    assert weights.supersedes["cue=addition, match=best"] == -0.35
    assert weights.supersedes["behind the best"] == -0.44
    assert weights.supersedes["only-asked=asked"] == load_weights("standard").supersedes["only-asked=asked"]


def test_a_stored_weights_file_of_format_2_acts(recwarn):
    rules = STANDARD.extend(links={"weights": ROOT / "tests/stored/weights-2.toml"})
    [link] = treat({"context": "The batch size is 500.\nThe batch size is now 2000."}, rules).links
    assert (link.rule, link.score, len(recwarn)) == ("restated", 0.9362, 0)


def test_an_unknown_feature_is_named(tmp_path):
    (tmp_path / "weights.toml").write_text("format = 2\n[supersedes]\n'colour=red' = 1\n[contradicts]\n[partial]")
    with pytest.warns(InputWarning, match="colour="):
        assert load_weights(str(tmp_path / "weights.toml")).supersedes == {}


def test_too_few_cases_are_refused(tmp_path):
    with pytest.raises(InputError, match="too little to learn from"):
        fit(cases("train")[:2], STANDARD, tmp_path / "weights.toml")
    assert not (tmp_path / "weights.toml").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends = 'standard'", "not a file of link weights"),
        ("format = 3", "format 2, not 3; upgrade"),
        ("format = 1\n[supersedes]\npair = 'x'\n[contradicts]\n[partial]", "supersedes.pair: expected a number"),
        ("format = 2\ndimensions = 384\n[supersedes]\n[contradicts]\n[partial]", "refit"),
    ],
)
def test_bad_weights_are_named(tmp_path, example, text, message):
    (tmp_path / "weights.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        treat(example, STANDARD.extend(links={"weights": tmp_path / "weights.toml"}))


def test_the_model_can_come_from_a_folder(tmp_path, example):
    for name in ("onnx/model.onnx", "tokenizer.json"):
        shutil.copy(hf_hub_download(SEMANTIC.links.embeddings, name), tmp_path)
    local = treat(example, SEMANTIC.extend(links={"embeddings": tmp_path}))
    assert local.links == treat(example, SEMANTIC).links != treat(example, STANDARD).links


def test_a_folder_without_a_model_is_named(tmp_path, example):
    with pytest.raises(InputError, match=r"must hold tokenizer\.json"):
        treat(example, SEMANTIC.extend(links={"embeddings": tmp_path}))
