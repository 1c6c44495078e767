"""A long context is screened: few notes are read closely, and the corrections among them are still found."""

import pytest
from hypothesis import given, settings

import contextbath
from contextbath.treatment.links import claims, find_links, why_not
from contextbath.treatment.pipeline import analyse
from tests.chat import agent, call, user
from tests.links.test_any_wording import notes

RULES = contextbath.Ruleset.load("standard")
THINGS = ("crate", "pallet", "parcel", "barrel", "sack")
RECORDS = [f"The {THINGS[number % 5]} for depot {number} weighs {7 * number + 1000} kg." for number in range(400)]
NARRATION = [agent(f"Checked shard {number} of the ledger.") for number in range(60)]


def run(*messages):
    return {"messages": [user("Tidy the ledger."), *call("ls", "ledger.py"), *NARRATION, *messages]}


def notes_of(request):
    return analyse(contextbath.Request.of(request), RULES).notes


def corrections(request):
    return [(link["old"], link["new"]) for link in contextbath.treat(request).to_dict()["supersessions"]]


@pytest.mark.parametrize("gap", [3, 300])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The upload batch size is 500.", "The upload batch size is now 2000."),
        ("Use Kafka for the audit trail.", "Use Pulsar instead of Kafka for the audit trail."),
        ("Start table names with 'a_'.", "From now on, start table names with 'b_'."),
    ],
)
def test_a_correction_is_found_among_similar_notes(old, new, gap):
    lines = [*RECORDS[:50], old, *RECORDS[50 : 50 + gap], new, *RECORDS[50 + gap :]]
    assert corrections({"context": "\n".join(lines)}) == [(old, new)]


def test_corrections_that_all_have_one_form_are_each_found():
    subjects = [a + b + c for a in ("ba", "ko", "mi", "tu") for b in "dklmp" for c in ("ad", "on", "ix", "um", "ek")]
    pairs = [(f"The {subject} limit is 5 rows.", f"The {subject} limit is now 9 rows.") for subject in subjects]
    assert corrections({"context": "\n".join(line for pair in pairs for line in pair)}) == pairs


def test_a_person_corrects_themselves_in_a_long_run():
    old, new = "The upload batch size is 500.", "The upload batch size is now 2000."
    assert corrections(run(user(old), agent("Reading the uploader."), user(new))) == [(old, new)]


@pytest.mark.parametrize("request_", [{"context": "\n".join(RECORDS)}, run()])
def test_few_notes_are_read_into_claims(monkeypatch, request_):
    found, read, original = notes_of(request_), [], claims.read_claim
    monkeypatch.setattr(claims, "read_claim", lambda note, *rest: read.append(note) or original(note, *rest))
    find_links(found, RULES)
    assert len(read) < len(found) / 10


@settings(max_examples=30, deadline=None)
@given(notes)
def test_a_screened_pair_can_be_asked_about(said):
    found = notes_of(run(*((user, agent)[at % 2](text) for at, text in enumerate(said))))
    for old, new in [(found[1], found[2]), (found[0], found[-1]), (found[-2], found[-1])]:
        assert why_not(found, old.position, new.position, RULES).why
