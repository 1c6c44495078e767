"""Promises 4, 5 and 11: under any budget, what is shown comes with what it would mislead without.

Each story is treated under rules that favour the misleading half, so that the ranker cannot keep a promise by luck.
"""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contextbath import treat
from contextbath.treatment import markers
from tests.chat import agent, call, user
from tests.treatment.strategies import (
    CHOICES,
    THINGS,
    few,
    fillers,
    requests,
    rules_for,
    some,
    squeezed_down,
    standard_forms,
    told,
)

things = st.sampled_from(THINGS)
two_choices = st.lists(st.sampled_from(CHOICES), min_size=2, max_size=2, unique=True)
conversations = pytest.mark.parametrize("form", ["handover", "briefing"])
LONG_TAIL = "as we went over at some length with the whole of the platform group on the call this morning"


def texts(request, rules):
    return [treatment.compact_context for treatment in squeezed_down(request, rules)]


def unlinked(form, **weights):
    """A link between the same two notes would hide whether their status ties them."""
    return rules_for(form, **weights).extend(links={"rules": []})


def assert_brings(shown, line, *needed):
    """Wherever `line` is shown, so is all that it needs. It must be shown somewhere, or nothing was checked."""
    holding = [text for text in shown if line in text]
    assert holding, line
    for text in holding:
        assert all(other in text for other in needed), text


@standard_forms
@few
@given(thing=things, choices=two_choices, between=fillers)
def test_a_note_that_is_surely_replaced_leaves(form, thing, choices, between):
    old = f"Decided to use {choices[0]} for the {thing}."
    new = f"Actually, use {choices[1]} for the {thing} instead of {choices[0]}, {LONG_TAIL}."
    story = [agent(old), *between, user(new), agent("The van is loaded."), user("Now count the pallets.")]
    for treatment in squeezed_down(told(form, story), rules_for(form)):
        response = treatment.to_dict()
        assert [(link["old"], link["certainty"]) for link in response["supersessions"]] == [(old, "sure")]
        assert old in response["archive"]["supersededDecisions"]
        assert old not in treatment.compact_context


@standard_forms
@few
@given(thing=things, choices=two_choices, between=fillers)
def test_a_correction_outlives_what_it_corrects(form, thing, choices, between):
    """A note that others hang under has to stay, so its link is only `likely`."""
    old = f"Decided to use {choices[0]} for the {thing}:"
    new = f"Actually, use {choices[1]} for the {thing} instead of {choices[0]}, {LONG_TAIL}."
    story = [agent(f"{old}\n- Found that port 7001 is free."), *between, agent(new), user("Now count the pallets.")]
    treatments = squeezed_down(told(form, story), rules_for(form, finding=900))
    assert [(link["old"], link["certainty"]) for link in treatments[0].to_dict()["supersessions"]] == [(old, "likely")]
    shown = [treatment.compact_context for treatment in treatments]
    assert_brings(shown, old, f"{old} [possibly replaced by #1]", f"{new} [#1]")
    assert all(text.index(old) < text.index(new) for text in shown if old in text)


@standard_forms
def test_a_correction_that_is_replaced_in_turn_leaves_too(form):
    first, second = "We settled on a paper copy for the auditors.", "Decided to use kafka for the cache."
    third = "Actually, use duckdb for the cache instead of kafka."
    earlier = f"DECISIONS\n- {first} [possibly replaced by #1]\n- {second} [#1]"
    request = {"context": f"{earlier}\n\n{third}"} if form == "notes" else {"messages": [user(earlier), user(third)]}
    shown = texts(request, rules_for(form))
    assert_brings(shown, first, f"{first} [possibly replaced by #1]", f"{third} [#1]")
    assert not any(second in text for text in shown)


@standard_forms
@some
@given(data=st.data(), budget=st.integers(20, 200))
def test_linked_notes_are_selected_together(form, data, budget):
    treatment = treat(data.draw(requests(form=form)), rules_for(form), budget)
    for link in (link for link in treatment.links if link.certainty != "rejected"):
        has_old, has_new = link.old in treatment.kept, link.new in treatment.kept
        if any("No room" in warning for warning in treatment.warnings):  # only a declared constraint stays alone
            continue
        if link.relation == "contradicts":
            assert has_old == has_new
        elif link.certainty == "sure":
            assert not has_old
        elif treatment.verdicts[link.new].kind not in ("superseded", "refuted"):
            assert has_new or not has_old


@standard_forms
@few
@given(thing=things, between=fillers)
def test_contradictions_are_flagged_and_never_resolved(form, thing, between):
    one, other = f"The {thing} must run on weekends.", f"The {thing} must never run on weekends."
    story = [user(one), *between, user(other), agent("The van is loaded."), user("Now count the pallets.")]
    treatments = squeezed_down(told(form, story), rules_for(form))
    for treatment in treatments:
        assert [(flag["a"], flag["b"]) for flag in treatment.to_dict()["contradictions"]] == [(one, other)]
    shown = [treatment.compact_context for treatment in treatments]
    assert_brings(shown, one, other, "#1 ↔ #2")
    assert_brings(shown, other, one)


DIFFERENCES = [
    *[("port 8080", "port 8081"), ("1.5 GB", "15 GB"), ("-3 degrees", "3 degrees"), ("v2", "v3")],
    *[("Ana", "Rui"), ("userId", "userID"), ("a_b.py", "a/b.py")],
    *[("a seal", "no seal"), ("labels that are dry", "labels that are not dry")],
]


@standard_forms
@pytest.mark.parametrize("pair", DIFFERENCES, ids=" or ".join)
def test_notes_that_differ_are_never_duplicates(form, pair):
    first, second = (f"The long report from the night shift at the depot lists {words} again." for words in pair)
    entries = treat(told(form, [agent(f"{first}\n{second}\n{second}")]), rules_for(form)).fragments()
    assert [entry.kind == "duplicate" for entry in entries if "depot" in entry.text] == [False, True, False]


@standard_forms
@few
@given(thing=things, between=fillers)
def test_a_kept_problem_brings_the_note_that_closed_it(form, thing, between):
    problem, fix = (
        f"The {thing} crashes on empty addresses.",
        f"Fixed the {thing} crash on empty addresses, {LONG_TAIL}.",
    )
    story = [agent(problem), *between, agent(fix), *between[:1], user("Now count the pallets.")]
    assert_brings(texts(told(form, story), unlinked(form, problem=900, done=0.01, state=0.01)), problem, fix)


@standard_forms
@few
@given(thing=things, between=fillers)
def test_a_fix_brings_the_note_that_it_broke_again(form, thing, between):
    fix, relapse = f"Fixed the {thing} login crash.", f"The {thing} login crashes again, {LONG_TAIL}."
    story = [agent(fix), *between, agent(relapse), *between[:1], user("Now count the pallets.")]
    assert_brings(texts(told(form, story), unlinked(form, done=900, problem=0.01, state=0.01)), fix, relapse)


def check_run(output, number):
    return call("bash", output, f"c{number}", command="pytest tests")


@conversations
@few
@given(thing=things, between=fillers)
def test_a_failure_is_never_shown_without_the_later_outcome_of_its_command(form, thing, between):
    failure, success = f"ERROR {thing} refused the upload", "uploaded all of the files to the staging area of the depot"
    story = [
        *call("bash", f"{failure}\nexit code 1", command="./upload.sh"),
        *between,
        *call("bash", success, "c2", command="./upload.sh"),
        user("Now count the pallets."),
    ]
    assert_brings(texts(told(form, story), rules_for(form, error=900, output=0.001)), failure, success)


@conversations
@few
@given(outcomes=st.lists(st.booleans(), min_size=1, max_size=3), between=fillers)
def test_the_last_outcome_of_a_check_wins(form, outcomes, between):
    """Also when it broke again."""
    outcomes = [*outcomes, not outcomes[-1]]
    tallies = [f"{n + 11} passed in 2s" if passes else f"{n + 11} failed in 2s" for n, passes in enumerate(outcomes)]
    runs = [message for number, tally in enumerate(tallies) for message in check_run(tally, number)]
    shown = texts(
        told(form, [*runs, *between, user("Now count the pallets.")]), rules_for(form, error=900, output=0.001)
    )
    assert tallies[-1] in shown[0]
    for text in shown:
        assert tallies[-1] in text or not any(tally in text for tally in tallies), text
    if form == "handover":
        standing = shown[0].partition(f"{markers.STANDING}\n")[2].partition("\n\n")[0]
        assert re.findall(r"pytest tests → (\w+): (.*)", standing) == [(tallies[-1].split()[1], tallies[-1])]


@standard_forms
@few
@given(thing=things, between=fillers)
def test_a_failed_attempt_leaves_a_line(form, thing, between):
    attempt, error = f"Tried rebuilding the {thing}; it did not help.", f"ERROR no such volume: {thing}"
    story = [agent(attempt), *call("bash", f"{error}\nexit code 1", command="./mount.sh"), *between]
    text = treat(told(form, story), rules_for(form)).compact_context
    assert attempt in text
    assert (f"./mount.sh → failed: {error}" if form == "handover" else error) in text


@standard_forms
@few
@given(thing=things, choices=two_choices, between=fillers)
def test_each_error_or_warning_that_stands_outranks_routine_output(form, thing, choices, between):
    alerts = [f"ERROR {thing} cannot reach {choice} at all" for choice in choices] + [f"WARN {thing} is rather slow"]
    routine = [f"moved {name}" for name in ("oak", "elm", "ash", "fir", "yew", "box", "bay", "fig")]
    story = [*call("bash", "\n".join(alerts), command="./probe.sh"), *between]
    story += [*call("bash", "\n".join(routine), "c2", command="./move.sh"), user("Now count the pallets.")]
    shown = texts(told(form, story), rules_for(form, output=900, error=0.01, warning=0.01))
    for line in routine:
        assert_brings(shown, line, *alerts)


@standard_forms
@some
@given(
    said=st.lists(st.text("αβγδε界水火", min_size=3, max_size=12), min_size=2, max_size=8, unique=True),
    budget=st.integers(1, 40),
)
def test_what_no_rule_knows_is_kept_while_there_is_room_and_archived_otherwise(form, said, budget):
    request = told(form, [agent("\n".join(said[::2])), *call("bash", "\n".join(said[1::2]), command="./run.sh")])
    assert all(note in treat(request, rules_for(form)).compact_context for note in said)
    assert {entry.fate for entry in treat(request, rules_for(form), budget).fragments()} <= {"keep", "archive"}


# A text, a line of it, and what that line means nothing without.
STRUCTURES = {
    "item": (
        "Whatever else may happen in the course of the week, stay well away from these:\n- the {thing} on port 7001",
        "the {thing} on port 7001",
        ["stay well away from these:"],
    ),
    "heading": (
        "## The old staging site in the annex by the river\n\nThe {thing} timeout is 45 seconds.",
        "The {thing} timeout is 45 seconds.",
        ["## The old staging site in the annex by the river"],
    ),
    "row": (
        "| name of the service | days to its retirement |\n|---|---|\n| {thing}_v2 | 7001 |\n| other | 3 |",
        "| {thing}_v2 | 7001 |",
        ["| name of the service | days to its retirement |\n |---|---|"],
    ),
    "code": (
        "```python\n{thing}_limit = read_limit(7001)\n```",
        "{thing}_limit = read_limit(7001)",
        ["```python\n {thing}_limit = read_limit(7001)\n ```"],
    ),
}


@standard_forms
@pytest.mark.parametrize("structure", STRUCTURES)
@given(thing=things, between=fillers)
@few
def test_a_line_keeps_what_gives_it_its_meaning(form, structure, thing, between):
    whole, line, needed = STRUCTURES[structure]
    story = [*between, agent(whole.format(thing=thing)), user("Now count the pallets.")]
    shown, line = texts(told(form, story), rules_for(form)), line.format(thing=thing)
    assert_brings(shown, line, *(text.format(thing=thing) for text in needed))
    assert all(text.index(needed[0].format(thing=thing)) < text.index(line) for text in shown if line in text)


@standard_forms
@few
@given(thing=things, between=fillers)
def test_a_row_of_tool_output_keeps_its_header(form, thing, between):
    header, row = "name of the service,days to its retirement,owner", f"{thing}_v2,7001,ERROR unknown"
    story = [*between, *call("sql", f"{header}\nalpha,3,ana\nbeta,4,rui\n{row}\ngamma,5,eva", query="select")]
    story += [user("Now count the pallets.")]
    shown = [text.partition(markers.TOOLS)[2] for text in texts(told(form, story), rules_for(form, output=0.001))]
    assert_brings(shown, row, header)


@conversations
@pytest.mark.parametrize(("reply", "option"), [("2", "Rebuild it from the archive"), ("yes", "")])
@few
@given(thing=things, between=fillers)
def test_a_short_reply_keeps_what_it_answers(form, reply, option, thing, between):
    question = f"Shall we do something about the {thing}, {LONG_TAIL}?"
    options = f"\n1. Leave it as it is\n2. {option}\n3. Drop it" if option else ""
    story = [*between, agent(question + options), user(reply), agent("The van is loaded."), user("Count the pallets.")]
    shown = texts(told(form, story), rules_for(form))
    assert_brings(shown, f"User: {reply}", question, option)
    assert all(text.index(question) < text.index(f"User: {reply}") for text in shown if f"User: {reply}" in text)


@standard_forms
@few
@given(thing=things, between=fillers)
def test_a_line_that_recurs_in_another_place_is_no_duplicate(form, thing, between):
    step, value = f"Restart the {thing}.", f"The {thing} has a spare disk."
    steps = f"The upgrade goes like this:\n1. {step}\n2. Apply the patch.\n3. {step}"
    sites = f"## Lisbon\n{value}\n\n## Porto\n{value}"
    text = treat(told(form, [agent(steps), *between, agent(sites)]), rules_for(form)).compact_context
    assert re.findall(r"\d\. .*\.", text) == [f"1. {step}", "2. Apply the patch.", f"3. {step}"]
    assert re.findall(rf"Lisbon|Porto|{value}", text) == ["Lisbon", value, "Porto", value]


OF_EACH_KIND = [
    "Never touch the cache.",
    "Decided to keep the importer.",
    "Found a leak in the queue.",
    "Next step is to move the ledger.",
    "Tried draining the scheduler.",
    "Finished the gateway.",
]


@few
@given(said=st.permutations(OF_EACH_KIND))
def test_a_handover_tells_the_conversation_in_order(said):
    story = [(agent if number % 2 else user)(sentence) for number, sentence in enumerate(said)]
    shown = texts({"messages": story}, rules_for("handover"))
    assert all(sentence in shown[0] for sentence in said)
    for text in shown:
        places = [text.index(sentence) for sentence in said if sentence in text]
        assert places == sorted(places)
