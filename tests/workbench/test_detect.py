import json
import os
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import corrections as benchmark
from contextbath import InputError, Request
from contextbath.cases import Case
from contextbath.cli import main
from contextbath.readers import stream_cases
from contextbath.workbench.audit.detect import Offer, Suspect, find_corrections, load_weights
from contextbath.workbench.audit.detect.earlier import Earlier
from contextbath.workbench.audit.detect.examples import lesson_of
from contextbath.workbench.audit.detect.training import learn
from contextbath.workbench.audit.detect.turns import read_dialogue
from tests.chat import agent, call, user
from tests.conftest import ROOT

REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
WORK = [user("Tidy up the release branch."), *call("Bash", "3 files", command="git status"), agent("I'll tag it next.")]
STORED = ROOT / "tests/stored/detector.toml"


def suspects(*messages, threshold=0.0, weights=None):
    found = find_corrections(Request(messages=messages), weights, threshold=threshold)
    return {suspect.message: suspect for suspect in found}


@pytest.mark.parametrize(
    ("old", "answer", "new"),
    [
        ("use pyarrow", "Okay.", "actually, polars"),
        ("Edit the parser.", "Editing it now.", "no, the other file"),
        ("Use o pyarrow.", "Certo.", "na verdade, polars"),
        ("Mande o relatório para a Ana.", "Vou mandar.", "nao, para o Bruno"),
    ],
)
def test_a_short_chat_gives_both_sides(old, answer, new):
    (found,) = suspects(user(old), agent(answer), user(new), threshold=0.4).values()
    assert (found.message, found.by, found.new) == (2, "person", new)
    assert found.offers[0] == Offer(0, "person", old, old, "")


@pytest.mark.parametrize("text", ["No, thank you.", "Thanks, also add a README.", "Salve no disco também, por favor."])
def test_courtesies_and_additions_are_unlikely(text):
    assert not suspects(user("Use pyarrow."), agent("Done. Anything else?"), user(text), threshold=0.2)


def test_an_agent_takes_back_its_diagnosis():
    guess, new = (
        "The cause is probably a missing index.",
        "I was wrong: the index exists, and the real cause is a lock.",
    )
    found = suspects(
        user("Why is the report slow?"),
        agent(f"Let me look at the query. {guess}"),
        *call("Bash", "Index Scan", command="psql -f plan.sql"),
        agent(new),
        threshold=0.3,
    )
    assert list(found) == [4]
    assert (found[4].by, found[4].new, found[4].offers[0].sentence) == ("agent", new, guess)


def test_the_reason_for_rejecting_a_call_is_the_persons():
    words = "keep the history, merge it"
    found = suspects(*WORK, *call("Bash", REJECTED + words, "c2", command="git rebase -i main"))[5]
    assert (found.by, found.new) == ("person", words)
    assert "rejected call" in found.reason
    assert found.offers[0] == Offer(4, "agent", "git rebase -i main", "git rebase -i main", "Bash")


def test_the_shape_of_a_turn_counts():
    said = user("the release goes out on Monday")
    plain = suspects(*WORK, said, agent("I will plan for Monday."))[4]
    interrupted = suspects(*WORK, user("[Request interrupted by user]"), said, agent("I will plan for Monday."))[5]
    conceded = suspects(*WORK, said, agent("You're right. I will plan for Monday."))[4]
    assert min(interrupted.probability, conceded.probability) > 1.3 * plain.probability
    assert "interruption" in interrupted.reason
    assert "“You're right”" in conceded.reason
    assert plain.reason.startswith("No clear sign")


def test_accepting_a_correction_is_no_second_one():
    answer = agent("You're right, my mistake. I'll revert the tag instead.")
    accepted = suspects(*WORK, user("No, wait, that's wrong. Revert the tag."), answer)[5]
    unprompted = suspects(*WORK, user("Go on."), answer)[5]
    assert accepted.probability < unprompted.probability / 2


def test_rewriting_its_own_lines_counts():
    def edited(old):
        written = call("Write", "ok", file_path="a.py", content="retries = load_retry_count()")
        edit = call("Edit", "ok", "c2", file_path="a.py", old_string=old, new_string="retries = 3")
        return suspects(user("Add retries."), *written, agent("A constant will do."), *edit)[3]

    own, others = edited("retries = load_retry_count()"), edited("attempts = someone_elses_line()")
    assert own.probability > others.probability
    assert "rewrites lines" in own.reason
    assert "rewrites lines" not in others.reason


def test_only_the_person_and_the_agent_can_correct():
    words = "No, that's wrong. Actually, use polars instead."
    others = [
        *call("Read", words, "c2", path="notes.txt"),
        {"role": "system", "content": words},
        {"role": "user", "content": words, "speaker": "summary"},
        user(f"<system-reminder>{words}</system-reminder>"),
        user(json.dumps({"task_id": "b1", "description": words})),
    ]
    found = suspects(*WORK, *others, user(f"<document>\n{words}\n</document>\nFile this."))
    assert list(found) == [3, 10]
    assert found[10].new == "File this."


def test_an_old_statement_is_found_far_back_with_bounded_work():
    old = "Invoices will be stored in MongoDB."
    filler = [agent(f"Step {n} of the import is done. Invoices look fine.") for n in range(400)]
    messages = [
        user("Build the importer."),
        agent(old),
        *filler,
        user("Actually, use Postgres instead of MongoDB for invoices."),
    ]
    assert old in [offer.sentence for offer in suspects(*messages, threshold=0.3)[402].offers]
    dialogue = read_dialogue(Request(messages=messages))
    assert len(Earlier(dialogue).candidates(402, dialogue.turns[402].prose)) <= 100


PIECES = [
    "No,",
    "actually",
    "use polars.",
    "não",
    "\n",
    "\r\n",
    "\n- ",
    "```",
    "x" * 600,
    "…",
    "İ",
    "?",
    "<document>",
    REJECTED,
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=12).map(" ".join)
TURNS = st.one_of(
    TEXTS.map(lambda text: [user(text)]),
    TEXTS.map(lambda text: [agent(text)]),
    TEXTS.map(lambda text: call("Edit", REJECTED + text, path="a.py", old_string=text)),
)


@given(st.lists(TURNS, max_size=8))
def test_quotes_are_exact_short_and_earlier(turns):
    request = Request(messages=[user("Start."), *(message for turn in turns for message in turn)])
    for found in find_corrections(request, threshold=0):
        assert found.new.strip() and found.new in request.messages[found.message].content
        assert 0 <= found.probability <= 1
        assert 1 <= len(found.offers) <= 5
        for offer in found.offers:
            source = request.messages[offer.message]
            whole = (
                "\n".join(text for made in source.tool_calls for _, text in made.values())
                if offer.tool
                else source.content
            )
            assert offer.message < found.message
            assert offer.sentence in offer.text and offer.text in whole and len(offer.text) <= 500


def test_the_hash_seed_changes_nothing():
    program = (
        "import contextbath, sys; from contextbath.workbench.audit.detect import find_corrections as find;"
        "print(ascii([find(request, threshold=0) for request in contextbath.read(sys.argv[1])]))"
    )
    command = [sys.executable, "-c", program, str(ROOT / "corpora/agent-runs.jsonl")]
    first, second = (subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12")
    assert b"Suspect" in first and first == second


def labelled(project, number, word):
    new = f"{word} the chart"
    messages = [user("Draw a chart."), agent("It is a pie."), user(new), agent("Done."), user("save the chart")]
    labels = {"corrections": [{"old": "It is a pie.", "new": new}]}
    return {"id": f"{project}/{number}", "request": {"messages": messages}, "labels": labels}


@pytest.mark.parametrize(("projects", "is_learnt"), [("ab", False), ("abc", True)])
def test_a_word_needs_three_projects(projects, is_learnt):
    lessons = [lesson_of(Case.of(labelled(project, n, "zap"))) for project in projects for n in range(10)]
    assert any("zap" in name for table in learn(lessons).values() for name in table) == is_learnt


def test_the_command_learns_a_teams_own_word(tmp_path, capsys):
    cases, out = tmp_path / "cases.jsonl", tmp_path / "detector.toml"
    lines = [json.dumps(labelled(project, n, "zap")) for project in "abc" for n in range(10)]
    cases.write_text("\n".join(lines), encoding="utf-8")
    assert main(["fit-detector", str(cases), "--out", str(out)]) == 0
    chat = [user("Draw a map."), agent("It is flat."), user("zap the map")]
    assert suspects(*chat, weights=load_weights(out))[2].probability > 2 * suspects(*chat)[2].probability

    cases.write_text(lines[0], encoding="utf-8")
    assert main(["fit-detector", str(cases), "--out", str(out)]) == 2
    assert "too little to learn from" in capsys.readouterr().err


def test_stored_weights_act():
    chat = [user("Use pyarrow."), agent("Okay."), user("Thanks. Actually, polars.")]
    found = suspects(*chat, weights=load_weights(STORED))[2]
    assert (found.probability, found.new, found.offers[0].text) == (0.7311, "Actually, polars.", "Use pyarrow.")


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("format = 1", "format = 2", "format 1, not 2"),
        ('"detector"', '"ranker"', "not a file of detector weights"),
        ("[old-chat]", "[old-chats]", "expected the tables"),
        ("-3.0", "nan", "correction-any.bias: expected a number"),
    ],
)
def test_bad_weights_are_refused(tmp_path, right, wrong, cause):
    (tmp_path / "bad.toml").write_text(STORED.read_text(encoding="utf-8").replace(right, wrong), encoding="utf-8")
    with pytest.raises(InputError, match=f"bad.toml.*{cause}"):
        load_weights(tmp_path / "bad.toml")


def test_every_language_has_the_same_classes_of_cues():
    paths = list((ROOT / "contextbath/rulesets/languages").glob("*/audit/corrections.toml"))
    assert len(paths) > 1
    assert len({frozenset(tomllib.loads(path.read_text(encoding="utf-8"))) for path in paths}) == 1


def test_the_benchmarks_figures_can_be_checked_by_eye():
    cases = [Case.of(labelled("a", n, "zap")) for n in range(4)]

    def row(case, probability, held, offered):
        offers = (Offer(1, "agent", offered, offered, ""),)
        return benchmark.Row(case, Suspect(2, "person", probability, "", "", offers, ""), held)

    old = {0: ("It is a pie.",)}
    rows = [
        row(cases[0], 0.1, old, "It is a pie."),
        row(cases[1], 0.9, old, "It is a pie."),
        row(cases[2], 0.8, {}, ""),
        row(cases[3], 0.7, old, "Draw a chart."),
    ]
    assert benchmark.figures(cases, rows, top=2, length=3)[:3] == (1 / 2, 2 / 4, 1 / 2)


def test_the_built_in_weights_still_suit_the_features(shared):
    """They were fitted on these cases, so this only catches drift. The benchmark gives the held-out figures."""
    cases = list(stream_cases([shared / "corpora/handovers.jsonl.gz"]))
    found = benchmark.figures(cases, benchmark.queue(cases, None))
    assert found.precision >= 0.65 and found.recall >= 0.58 and found.old_offered >= 0.7
