import json

from contextbath import treat
from tests.chat import agent, user


def test_the_reference_response_is_exact(example, example_response):
    assert json.dumps(treat(example, "keyword").to_dict()) == json.dumps(example_response)


def test_the_same_story_in_other_words_sorts_the_same(example, example_response):
    words = {"export": "backup", "CSV": "XML", "Parquet": "Avro", "pyarrow": "fastavro", "polars": "duckdb"}
    words |= {"finance": "audit", "30 minutes": "7 hours", "45 minutes": "9 hours", "rows=": "bytes=", "batch": "shard"}

    def retold(value):
        text = json.dumps(value)
        for old, new in words.items():
            text = text.replace(old, new)
        return json.loads(text)

    response, expected = treat(retold(example), "keyword").to_dict(), retold(example_response)
    assert response | {"tokens": None} == expected | {"tokens": None}


def test_plain_keywords_fill_every_bucket():
    notes = [
        "Thanks!",
        "We decided on Redis for sessions.",
        "Maybe the proxy drops the cookie.",
        "Who owns the billing job?",
        "We are no longer using Redis.",
        "The proxy is not dropping the cookie.",
    ]
    response = treat({"context": "\n".join(notes)}, "keyword").to_dict()
    assert response["discard"]["irrelevant"] == [notes[0]]
    assert response["archive"]["supersededDecisions"] == [notes[1]]
    assert response["discard"]["obsoleteAssumptions"] == [notes[2]]
    assert response["unresolvedQuestions"] == [notes[3]]
    assert {"old": notes[1], "new": notes[4], "certainty": "sure", "rule": "no-longer"} in response["supersessions"]
    assert notes[1] not in response["compactContext"]


def test_added_keys_appear_only_when_they_say_something(example):
    assert treat(example, "keyword", tokenizer="gpt-4o").to_dict()["tokens"] == {
        "before": 732,
        "after": 212,
        "reductionPercent": 71,
        "tokenizer": "gpt-4o",
    }
    assert treat(example, "keyword", budget=5).to_dict()["overBudget"] is True
    assert {"supersessions", "overBudget", "warnings"} <= treat(example).to_dict().keys()


def test_a_chat_keeps_its_opening_and_latest_request():
    messages = [user("Rename the package."), agent("Some musing."), user("Also bump the version.")]
    text = treat({"messages": messages}, "keyword").compact_context
    assert text.startswith("OBJECTIVE\nRename the package.")
    assert "Also bump the version." in text
    assert "musing" not in text


def test_each_sentence_is_judged_alone():
    """Under `standard`, each of these would bring the line above it."""
    notes = "## Storage\nDecided to use zstd.\nThe keymap has four layers. It is now frozen."
    text = treat({"context": notes}, "keyword").compact_context
    assert "Decided to use zstd." in text and "It is now frozen." in text
    assert "Storage" not in text and "keymap" not in text


def test_a_correction_is_kept_though_no_keyword_marks_it():
    guess, correction = "Maybe the proxy drops the cookie.", "The proxy is not dropping the cookie."
    assert correction in treat({"context": f"{guess}\n{correction}"}, "keyword").compact_context
