"""Whatever the notes say, linking ends well and its links are sound."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import contextbath
from contextbath.rulesets.cues import language_cues
from contextbath.treatment.links import why_not
from contextbath.treatment.pipeline import analyse
from tests.chat import agent, user

CUES = sorted({phrase.lstrip("^") for code in ("en", "pt") for cue in language_cues(code).values() for phrase in cue})
WORDS = ["cache", "tables", "Redis", "Kafka", "staging", "'a_'", '"b_"', "`x.py`", "use", "for", "is", "them", ",", ":"]
VALUES = ["5", "1,024", "2.5 GB", "30 minutes", "$9", "10%", "3:15 pm", "March 3rd", "two", "1e99", "0", "v2.1", "٣"]
word = st.sampled_from(CUES) | st.sampled_from(WORDS) | st.sampled_from(WORDS) | st.sampled_from(VALUES)
note = st.builds(
    lambda words, end: " ".join(words) + end, st.lists(word, min_size=1, max_size=9), st.sampled_from(".?")
)
notes = st.lists(note, min_size=2, max_size=8)
requests = notes.map(lambda said: {"context": "\n".join(said)}) | st.builds(
    lambda said, speakers: {"messages": [speaker(text) for speaker, text in zip(speakers, said, strict=False)]},
    notes,
    st.lists(st.sampled_from([user, agent]), min_size=8, max_size=8),
)


@settings(max_examples=300)
@given(requests)
def test_links_run_forwards_and_give_a_reason(request_):
    for link in contextbath.treat(request_).links:
        assert link.old < link.new
        assert link.why
        assert 0 <= link.score <= 1


@given(requests)
def test_any_pair_can_be_asked_about(request_):
    rules = contextbath.Ruleset.load("standard")
    found = analyse(contextbath.Request.of(request_), rules).notes
    for note in found[1:]:
        assert why_not(found, found[0].position, note.position, rules).why


@pytest.mark.parametrize("speaker", [user, agent])
def test_a_long_monotonous_chat_makes_no_links(speaker):
    messages = [speaker(f"Checked shard {number} of the ledger.") for number in range(300)]
    found = contextbath.treat({"messages": messages}).to_dict()
    assert found["supersessions"] == found["contradictions"] == []
