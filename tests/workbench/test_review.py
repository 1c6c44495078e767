"""The reviewer's logic and its file, without a browser."""

import json
import shutil

import pytest

from contextbath import InputError, Ruleset, audit, evaluate
from contextbath.cli import main
from contextbath.readers import stream_cases
from contextbath.workbench.audit.answer_file import AnswerFile
from contextbath.workbench.audit.desk import Desk
from contextbath.workbench.audit.detect.examples import lesson_of
from contextbath.workbench.audit.review import Review
from contextbath.workbench.tune.link_examples import examples_of
from tests.chat import agent, call, user
from tests.conftest import ROOT
from tests.workbench.sessions import GUESS, NEW, NOTES, OLD, QUICK, RETRACTION, RETRIES, SESSION

ANSWERS = "answers.jsonl"
STORED = ROOT / "tests/stored"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "logs/shop").mkdir(parents=True)
    (tmp_path / "logs/shop/s.json").write_text(json.dumps(SESSION))
    (tmp_path / "notes.txt").write_text("\n".join(NOTES))
    return tmp_path


def desk_for(corpus="logs/shop", variants=("standard", "mask"), cut=1):
    evaluation = evaluate(corpus, variants, cuts=[cut], **QUICK)
    return Desk(Review(evaluation, audit(evaluation)._survey.cards, AnswerFile(ANSWERS)))


def do(desk, *actions):
    """The view after some actions, each a name or a name with its value."""
    return [desk.act(*([action] if isinstance(action, str) else action)) for action in actions][-1]


def saved():
    [case] = stream_cases([ANSWERS])
    return case


def confirmed():
    return [(label.old, label.new) for label in saved().labels.superseded]


def test_a_card_has_speakers_places_turns_choices_and_outcomes():
    desk = desk_for(cut=0.4)
    card = do(desk, "show")["card"]
    assert [(card[side]["speaker"], card[side]["message"]) for side in ("old", "new")] == [("agent", 1), ("person", 2)]
    assert [(turn["speaker"], turn.get("quote")) for turn in card["new"]["turns"]] == [
        *[("person", None), ("agent", None), ("person", NEW), ("agent", None), ("call", None)]
    ]
    assert dict(card["outcomes"])["mask"] == "both" and len(card["choices"]) > 1
    assert dict(do(desk, "skip")["card"]["outcomes"])["mask"] == "unseen, after the cut"


def test_a_card_tells_the_harness_from_the_person_and_cuts_between_words(folder):
    refusal = (
        "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, "
        f"the new_string was NOT written to the file). To tell you how to proceed, the user said:\n{NEW}"
    )
    filler = "lengthy " * 99
    messages = [user(filler), agent(f"{filler}. {OLD}"), *call("Bash", refusal, command="redis-server"), agent(filler)]
    (folder / "refused.json").write_text(json.dumps(messages))
    card = do(desk_for("refused.json"), "show")["card"]
    own = [turn for turn in card["new"]["turns"] if turn.get("message") == 3]
    assert [turn["speaker"] for turn in own] == ["harness", "person"]
    assert (own[1]["before"], own[1]["quote"]) == ("", NEW)
    words = {word for turn in card["old"]["turns"] for word in turn.get("before", "").split()}
    assert {word for word in words if word in "lengthy"} == {"lengthy"}


def test_the_chosen_old_side_is_saved_with_the_whole_transcript_and_shown_again():
    desk = desk_for(cut=0.4)
    second = do(desk, "skip")["card"]["choices"][1]["text"]
    do(desk, ("choose", 1), "confirm")
    assert confirmed() == [(second, RETRACTION)] and second != GUESS
    assert len(saved().request.messages) == len(SESSION) and not saved().labels.complete
    card = do(desk_for(), "skip")["card"]
    assert (card["verdict"], card["old"]["text"]) == ("confirmed", second)


def test_an_action_meant_for_the_last_view_is_dropped():
    desk = desk_for()
    turn = do(desk, "show")["turn"]
    desk.act("choose", 0, turn)
    desk.act("confirm", turn=turn)
    assert desk.act("confirm", turn=turn)["card"]["title"].startswith("Card 2 ")
    assert confirmed() == [(OLD, NEW)]


def test_skip_stops_at_answered_cards_and_a_review_resumes_after_them():
    desk = desk_for()
    assert do(desk, "skip", "reject", "back", "back", "skip")["card"]["verdict"] == "rejected"
    do(desk, "back", "confirm")
    view = do(desk_for(), "show")
    assert "1 confirmed and 1 rejected: precision 50%" in view["status"]
    assert not view.get("card", {}).get("verdict")


def test_answers_can_be_listed_changed_and_removed():
    desk = desk_for()
    rows = do(desk, "confirm", "reject", "list")["answers"]
    assert [(row["verdict"], row["message"]) for row in rows] == [("confirmed", 2), ("rejected", 9)]
    assert [row["verdict"] for row in do(desk, ("open", 1), "confirm", "list")["answers"]] == ["confirmed"] * 2
    assert saved().labels.to_dict()["rejected"] == []
    do(desk, ("remove", 0))
    assert confirmed() == [(GUESS, RETRACTION)]
    assert do(desk, ("open", 0), "clear")["count"] == 0


def test_a_correction_that_was_not_offered_can_be_found_and_recorded():
    desk = desk_for()
    assert "Pick both" in do(desk, "add", "confirm")["error"]
    hits = do(desk, ("search", "RETRIES client"))["card"]["search"]["hits"]
    assert tuple(hit["text"] for hit in hits) == RETRIES
    assert "must come before" in do(desk, ("old", 1), ("new", 0), "confirm")["error"]
    assert do(desk, ("old", 0), ("new", 1), "confirm")["card"]["title"].startswith("Card 1 ")
    assert confirmed() == [RETRIES]
    assert do(desk, "list", ("open", 0))["card"]["old"]["text"] == RETRIES[0]


def test_an_old_side_from_the_search_answers_the_card():
    view = do(desk_for(), "skip", ("search", "three retries"), ("old", 0), "confirm", "back")
    assert view["card"]["verdict"] == "confirmed" and confirmed() == [(RETRIES[0], RETRACTION)]


def test_a_grown_moved_or_twice_named_session_is_one(folder):
    do(desk_for(), "confirm")
    (folder / "logs/renamed.json").write_text(json.dumps([*SESSION, user("Thanks."), agent("Welcome.")]))
    for corpus in ("logs/renamed.json", "logs"):
        assert do(desk_for(corpus), "back")["card"]["verdict"] == "confirmed"
    do(desk_for("logs/renamed.json"), "confirm")
    do(desk_for("logs/shop"), "back", "confirm")
    assert len(confirmed()) == 2 and len(saved().request.messages) == len(SESSION) + 2
    result = audit(evaluate(["logs", ANSWERS], "standard", cuts=[1], **QUICK), answers=ANSWERS)
    assert result.corrections["basis"].tolist() == ["confirmed"] * 2
    assert result.reviewed["confirmed"]["(detector)"] == 2


def test_another_session_of_the_same_name_keeps_its_own_answers(folder):
    do(desk_for(), "confirm")
    (folder / "logs/shop/s.json").write_text(json.dumps([user("Build a blog."), *SESSION[1:4]]))
    do(desk_for(), "reject")
    assert [len(case.labels.superseded) for case in stream_cases([ANSWERS])] == [1, 0]


def test_notes_edited_in_the_middle_keep_their_answers(folder):
    do(desk_for("notes.txt", "keyword"), "confirm")
    (folder / "notes.txt").write_text("\n".join([NOTES[0], "Lunch is at noon.", *NOTES[1:]]))
    do(desk_for("notes.txt", "keyword"), "confirm")
    assert len(confirmed()) == 2 and "Lunch" in saved().request.context


def test_two_reviewers_of_one_file_lose_nothing():
    first, second = desk_for(), desk_for()
    do(first, "confirm")
    do(second, "skip", "confirm")
    assert len(confirmed()) == 2


def test_an_empty_queue_claims_no_saved_answers(folder):
    view = do(desk_for({"goal": "Ship it."}), "confirm")
    assert "queue is empty" in view["end"] and view["status"] == f"Nothing is in {ANSWERS} yet."
    assert not (folder / ANSWERS).exists()


def test_a_review_does_not_overwrite_another_kind_of_file():
    with pytest.raises(InputError, match="not a case file"):
        audit(evaluate("logs", "standard", **QUICK)).review("notes.txt")


def test_an_answer_that_cannot_be_saved_stays_on_its_card(folder):
    desk = desk_for()
    (folder / ANSWERS).mkdir()
    view = do(desk, "confirm")
    assert view["error"] and view["card"]["title"].startswith("Card 1 ") and not view["card"]["verdict"]


def test_released_answers_load_count_once_and_are_merged(folder):
    """The stored file has the notes twice, before and after they grew, and the later copy rejects a confirmed pair."""
    shutil.copy(STORED / "reviewed-notes.jsonl", ANSWERS)
    result = audit(evaluate("notes.txt", "keyword", **QUICK), answers=ANSWERS)
    assert result.reviewed.loc["keyword"].tolist() == [1, 1, 0.5]
    assert result.outcomes["new only"]["keyword", "confirmed"] == 1
    assert evaluate(ANSWERS, "keyword", **QUICK).summary()["never_stale"]["keyword"] == 1
    desk = desk_for("notes.txt", "keyword")
    assert "Every card has an answer" in do(desk, "show")["end"]
    do(desk, "back", "confirm")
    assert confirmed() == [(NOTES[0], NOTES[2]), (NOTES[1], NOTES[3])] and "Friday" in saved().request.context


def test_stored_answers_about_messages_load():
    result = audit(evaluate("logs", "standard", cuts=[1], **QUICK), answers=STORED / "reviewed-session.jsonl")
    assert result.queue["answer"].tolist()[:2] == ["confirmed", "rejected"]


def test_answers_teach_the_detector_only_what_was_answered_and_teach_the_links():
    do(desk_for(), "confirm", "reject")
    lesson = lesson_of(saved())
    assert [example.right for example in lesson.examples if example.model == "correction"] == [
        [True, False],
        [False, True],
    ]
    assert {example.model for example in lesson.examples} == {"correction", "old", "new"}
    links = examples_of(saved(), Ruleset.load("standard"))
    assert links.choices and not links.unmatched


def gate(capsys, *arguments):
    code = main([*arguments, "--tokenizer", "estimate", "--workers", "1", "--quiet"])
    return code, capsys.readouterr().err


@pytest.mark.parametrize(
    "command", [["compare", ANSWERS], ["audit", ANSWERS], ["audit", "notes.txt", "--answers", ANSWERS]]
)
def test_a_rejection_lowers_precision_and_fails_the_gate(capsys, command):
    arguments = [*command, "--rules", "keyword", "--fail-under", "reviewed_precision=90"]
    desk = desk_for("notes.txt", "keyword")
    do(desk, "confirm")
    assert gate(capsys, *arguments)[0] == 0
    do(desk, "reject")
    code, error = gate(capsys, *arguments)
    assert code == 1 and "reviewed_precision is 50.00, under 90" in error


@pytest.mark.parametrize("command", [["compare", ANSWERS], ["audit", "logs", "--answers", ANSWERS]])
def test_a_stale_correction_fails_the_gate_and_so_does_a_paraphrase(capsys, folder, monkeypatch, command):
    texts = {"old": OLD, "new": NEW, "vague": "Whoever asked prefers Postgres, so that is our backend now."}
    (folder / "own_texts.py").write_text("".join(f"{name} = lambda r, b: {text!r}\n" for name, text in texts.items()))
    monkeypatch.syspath_prepend(folder)
    do(desk_for(), "confirm")
    codes = [
        gate(capsys, *command, "--rules", f"own_texts:{name}", "--fail-under", "never_stale=90")[0] for name in texts
    ]
    assert codes == [1, 0, 1]


def test_a_rejected_message_lowers_the_detectors_precision_and_fails_its_gate(capsys):
    arguments, desk = ["audit", "logs", "--answers", ANSWERS, "--fail-under"], desk_for()
    do(desk, "confirm")
    assert gate(capsys, *arguments, "detector_precision=90")[0] == 0
    do(desk, "reject")
    code, error = gate(capsys, *arguments, "detector_precision=90")
    assert code == 1 and "detector_precision is 50.00, under 90" in error


def test_a_gate_with_nothing_to_measure_fails_and_a_missing_file_is_an_error(capsys):
    code, error = gate(capsys, "audit", "logs", "--fail-under", "90")
    assert code == 1 and "pass --answers" in error
    assert gate(capsys, "audit", "logs", "--fail-under", "likely_never_stale=90")[0] == 0
    for flag in ("--answers", "--detector"):
        code, error = gate(capsys, "audit", "logs", flag, "absent.file")
        assert code == 2 and "absent.file" in error
