import pytest

import contextbath
from contextbath import InputError, audit, evaluate
from contextbath.readers import stream_cases
from contextbath.workbench.audit.auditing import differing_words

NOTES = [
    "We decided on Redis for <b>sessions</b>.",
    "We decided on Celery for jobs.",
    "We are no longer using Redis.",
    "We are no longer using Celery.",
]


@pytest.fixture
def unlabelled():
    return audit(evaluate({"context": "\n".join(NOTES)}, "keyword", tokenizer="estimate"))


def press(widget, name):
    next(button for button in widget.children[0].children if button.description == name).click()


def test_pyarrow_to_polars_is_missed_by_keyword_and_caught_by_standard(evaluation):
    findings = (
        audit(evaluation).findings.query("case == 'reference-example' and kind == 'explicit'").set_index("variant")
    )
    assert findings["outcome"][["keyword", "standard"]].tolist() == ["missed", "caught"]
    assert findings["why"].str.len().min() > 0
    false = audit(evaluation, "keyword").findings.query("outcome == 'false'")
    assert false["old"].tolist() == ["The export timeout is 30 minutes."]


def test_the_words_that_differ():
    assert differing_words("Use port 80 today.", "use port 443 today, please") == "80 → 443 … please"


def test_near_misses_and_doubtful_links_are_queued_by_priority():
    requests = contextbath.read(contextbath.bundled("corrections/train/software.jsonl"))[:25]
    queue = audit(evaluate(requests, "standard", tokenizer="estimate", cuts=[1])).queue
    assert set(queue["suspicion"]) == {"suspected miss", "doubtful link"}
    assert queue["priority"].is_monotonic_decreasing


def test_a_pair_in_two_cuts_of_a_transcript_is_queued_once():
    evaluation = evaluate(contextbath.bundled("samples/pi-disk-filling.jsonl"), "standard", cuts=[0.8, 1])
    assert evaluation.links.duplicated(["old", "new"]).any()
    assert not audit(evaluation).queue.duplicated(["relation", "old", "new"]).any()


def test_a_review_is_saved_at_once_and_is_never_complete(unlabelled, tmp_path):
    path = tmp_path / "reviewed.jsonl"
    widget = unlabelled.review(path)
    assert "&lt;b&gt;sessions" in widget.children[2].value
    press(widget, "Confirm")
    [case] = stream_cases([path])
    assert [(label.old, label.new) for label in case.labels.superseded] == [(NOTES[0], NOTES[2])]

    resumed = unlabelled.review(path)
    assert "Celery" in resumed.children[2].value
    press(resumed, "Reject")
    assert "end of the queue" in resumed.children[2].value
    scored = evaluate(path, "keyword", tokenizer="estimate")
    assert scored.links["outcome"].tolist() == ["caught", "false"]
    assert "correction_precision" not in scored.summary()

    press(resumed, "Back")
    press(resumed, "Confirm")
    [case] = stream_cases([path])
    assert (len(case.labels.superseded), case.labels.to_dict()["rejected"], case.labels.complete) == (2, [], False)


def test_a_review_does_not_overwrite_another_kind_of_file(unlabelled, tmp_path):
    (tmp_path / "notes.txt").write_text("My own notes.")
    with pytest.raises(InputError, match="not a case file"):
        unlabelled.review(tmp_path / "notes.txt")


def test_the_panel_follows_its_controls():
    box, controls, view = contextbath.panel(tokenizer="estimate").children
    choice, slider = controls.children
    box.value = "\n".join(f"Found that shard {number} is healthy." for number in range(40))
    slider.value = 30
    assert "standard: 317 → 2" in view.value
    choice.index = 1
    assert "keyword: 317" in view.value
    box.value = '{"gaol": "<i>"}'
    assert "did you mean" in view.value
