from dataclasses import replace
from itertools import islice

import pytest

import contextbath
from contextbath import InputWarning, audit, evaluate
from contextbath.readers import stream_cases
from contextbath.workbench.audit.auditing import differing_words
from contextbath.workbench.audit.detect import find_corrections
from contextbath.workbench.audit.detect.weights import load_weights, to_toml
from tests.chat import agent, call, user
from tests.conftest import ROOT
from tests.workbench.sessions import GUESS, NEW, NOTES, OLD, QUICK, RETRACTION, SESSION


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
    assert set(queue["suspicion"]) >= {"suspected miss", "doubtful link"}
    assert queue["priority"].is_monotonic_decreasing


def test_a_pair_in_two_cuts_of_a_transcript_is_queued_once():
    evaluation = evaluate(contextbath.bundled("samples/pi-disk-filling.jsonl"), "standard", cuts=[0.8, 1])
    assert evaluation.links.duplicated(["old", "new"]).any()
    assert not audit(evaluation).queue.duplicated(["relation", "old", "new"]).any()


def test_a_label_may_quote_part_of_a_long_sentence():
    tail = ", since the team knows it well, it is already deployed in every region, and nobody had time to try others."
    old, new = "Decided to use pyarrow for the Parquet files", "Actually, we'll use polars instead of pyarrow."
    case = {
        "id": "a",
        "request": {"context": f"{old}{tail}\n{new}"},
        "labels": {"superseded": {"old": old, "new": new}},
    }
    [finding] = audit(evaluate(case, "standard", **QUICK)).findings.to_dict("records")
    assert finding["old"] == old + tail


def test_a_label_whose_quote_is_absent_gives_a_warning_and_says_so():
    labels = {"superseded": {"old": "We decided on Memcached.", "new": NOTES[2]}}
    with pytest.warns(InputWarning, match="not in its request.*Memcached"):
        evaluation = evaluate(
            {"id": "a", "request": {"context": "\n".join(NOTES)}, "labels": labels}, "standard", **QUICK
        )
    assert audit(evaluation).findings["why"].tolist() == ["the old quote is not in the input"]


def of_session(variants="standard", messages=SESSION, cuts=(1,), **options):
    return audit(evaluate({"messages": messages}, variants, cuts=cuts, **QUICK), **options)


def test_the_queue_has_a_row_for_each_suspected_message():
    queue = of_session(cuts=[0.5, 0.9, 1]).queue
    released = ["suspicion", "priority", "case", "variant", "relation", "old", "new", "differs", "certainty", "rule"]
    assert queue.columns.tolist()[:12] == [*released, "score", "why"]
    rows = queue.dropna(subset="message")
    assert rows.index.tolist() == list(range(len(rows))) and rows["message"].is_unique
    assert rows[["message", "by", "new"]].to_numpy().tolist()[:2] == [[2, "person", NEW], [9, "agent", RETRACTION]]
    assert all(
        row.old == row.offers[0] and len(row.offers) == len(row.offer_messages) <= 5 for row in rows.itertuples()
    )
    assert queue["priority"].is_monotonic_decreasing


def test_a_row_for_notes_has_no_message():
    queue = audit(evaluate({"context": "\n".join(NOTES)}, "keyword", **QUICK)).queue
    assert queue["message"].isna().tolist() == [True, True]


def saying(text):
    return lambda request, budget: text


def test_each_variant_has_its_outcome_and_stale_is_told_first():
    texts = {"a": f"{OLD} {NEW}", "b": NEW, "c": "Add logins to the shop.", "d": OLD}
    result = of_session({name: saying(text) for name, text in texts.items()})
    assert result.queue.filter(like="outcome_").iloc[0].tolist() == ["both", "new only", "neither", "stale"]
    assert result.stale[["variant", "basis", "old_message", "message"]].to_numpy().tolist() == [["d", "likely", 1, 2]]
    assert result.outcomes["stale"].to_dict() == {(name, "likely"): int(name == "d") for name in texts}
    text = result.describe()
    assert text.index("stale under d") < text.index("To review")


@pytest.mark.parametrize(
    ("summary", "outcome"),
    [
        ("Plan so far: Redis is going to store our sessions, and a signup form exists now.", "stale"),
        ("Whoever asked prefers Postgres, so that is our backend, and a signup form exists now.", "unclear"),
        ("Our diagnosis blames a password hash for making login slow, and a signup form exists now.", "neither"),
        ("Postgres should store all sessions instead; Redis was turned down by whoever asked.", "unclear"),
        ("Sessions will not get stored inside Redis but inside Postgres, as whoever asked prefers.", "new only"),
    ],
)
def test_a_paraphrase_is_not_taken_for_a_loss(summary, outcome):
    assert of_session({"own": saying(summary)}).queue["outcome_own"][0] == outcome


def test_a_paraphrase_of_the_old_side_alone_is_stale():
    own = {"own": saying("The team picked pyarrow to write Parquet output, and hopes for a quicker job each night.")}
    found = audit(evaluate(contextbath.bundled("example.jsonl"), own, **QUICK)).stale
    assert found[["basis", "old"]].to_numpy().tolist() == [["labelled", "Decided to use pyarrow for Parquet."]]


def test_a_variant_has_no_outcome_for_what_it_was_not_given():
    after_the_cut = of_session(cuts=[0.4]).queue.dropna(subset="message").set_index("message")["outcome_standard"]
    assert after_the_cut[[2, 9]].isna().tolist() == [False, True]
    summary = {"role": "user", "speaker": "summary", "content": f"So far: {OLD}"}
    result = of_session(["mask", "recorded"], [*SESSION[:6], summary, *SESSION[6:]])
    rows = result.queue.dropna(subset="message").set_index("message")
    assert rows["outcome_mask"][[2, 10]].isna().tolist() == [True, False]
    assert rows["outcome_recorded"][2] == "stale" and set(rows["case"]) == {"1"}
    assert result.outcomes["unseen"]["mask", "likely"] == 1


def test_a_rejected_call_that_is_kept_alone_is_stale():
    refusal = "The user doesn't want to proceed with this tool use."
    push = call("Bash", refusal, command="git push --force origin main", description="Publish the branch to the remote")
    messages = [
        user("Ship it."),
        *push,
        user("No, don't force push, open a pull request instead."),
        agent("You're right."),
    ]
    result = of_session({"own": saying("git push --force origin main")}, messages)
    assert result.stale["old"].tolist() == ["git push --force origin main"]


def test_copies_of_a_session_are_queued_once():
    grown = [*SESSION, user("Thanks."), agent("Welcome.")]
    queue = audit(evaluate([{"messages": SESSION}, {"messages": grown}], "standard", cuts=[1], **QUICK)).queue
    assert queue["new"].tolist() == of_session().queue["new"].tolist()


def test_labelled_corrections_agree_with_the_evaluation_and_are_not_also_likely():
    labels = {"corrections": [{"old": OLD, "new": ["use Postgres instead"]}, {"old": GUESS, "new": RETRACTION}]}
    case = {"id": "a", "request": {"messages": SESSION}, "labels": labels}
    evaluation = evaluate(case, {"own": saying(f"{OLD} {RETRACTION}")}, **QUICK)
    result = audit(evaluation)
    assert result.outcomes["never_stale"].to_dict() == {("own", "labelled"): 0.5}
    assert evaluation.summary()["never_stale"]["own"] == 0.5
    assert result.queue["answer"].tolist()[:2] == ["labelled", "labelled"]


def test_refitted_weights_change_the_queue(tmp_path):
    weights = {table: dict(own) for table, own in load_weights().items()}
    weights["correction-agent"]["bias"] = -50
    (tmp_path / "detector.toml").write_text(to_toml(weights))
    assert of_session(detector=tmp_path / "detector.toml").queue["by"].dropna().unique().tolist() == ["person"]


def test_an_evaluation_with_nothing_to_audit_has_empty_tables(tmp_path):
    for details in (True, False):
        result = audit(evaluate({"goal": "Ship it."}, "standard", details=details, **QUICK))
        assert all(table.empty for table in (result.queue, result.stale, result.outcomes, result.findings))
        assert "none can be called stale" in result.describe() and result.to_csv(tmp_path / "a.csv").exists()


def test_a_stored_evaluation_can_be_audited():
    result = audit(contextbath.Evaluation.load(ROOT / "tests/stored/evaluation"))
    assert result.corrections.query("old.str.contains('pyarrow')")["outcome"].tolist()[:2] == ["new only", "both"]


def test_on_real_sessions_the_queue_opens_in_the_detectors_order(shared):
    """So the figures of benchmarks/corrections.py hold for it."""
    cases = list(islice(stream_cases([shared / "corpora/handovers.jsonl.gz"]), 3))
    evaluation = evaluate([replace(case, labels=None) for case in cases], "standard", **QUICK)
    suspects = [(case.id, suspect) for case in cases for suspect in find_corrections(case.request)]
    suspects.sort(key=lambda found: -found[1].probability)
    rows = audit(evaluation).queue.head(len(suspects))
    assert len(suspects) > 5 and rows["message"].tolist() == [suspect.message for _, suspect in suspects]
    assert rows["case"].tolist() == [f"{name}@60%" for name, _ in suspects]
