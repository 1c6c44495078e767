import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import contextbath
from contextbath import InputError, Request, treat
from contextbath.treatment.markers import PREFACE
from contextbath.treatment.tokens import estimate
from tests.chat import agent, call, user
from tests.treatment.strategies import requests

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
SYSTEM = {"role": "system", "content": "You are careful."}


def check_openai(messages):
    awaited, seen = [], set()
    for message in messages:
        assert message.keys() <= {"role", "content", "tool_calls", "tool_call_id"}
        if message["role"] == "tool":
            awaited.remove(message["tool_call_id"])
            continue
        assert not awaited
        for made in message.get("tool_calls", ()):
            assert NAME.fullmatch(made["id"]) and NAME.fullmatch(made["function"]["name"]) and made["id"] not in seen
            json.loads(made["function"]["arguments"])
            awaited.append(made["id"])
            seen.add(made["id"])


def check_anthropic(body):
    roles = [message["role"] for message in body["messages"]]
    assert roles == (["user", "assistant"] * len(roles))[: len(roles)]
    awaited = set()
    for message in body["messages"]:
        types = [block["type"] for block in message["content"]]
        answered = {block["tool_use_id"] for block in message["content"] if block["type"] == "tool_result"}
        assert answered == awaited or (answered < awaited and message is body["messages"][-1])
        assert types[: len(answered)] == ["tool_result"] * len(answered)
        assert all(block["text"].strip() for block in message["content"] if block["type"] == "text")
        assert all(isinstance(block["input"], dict) for block in message["content"] if block["type"] == "tool_use")
        awaited = {block["id"] for block in message["content"] if block["type"] == "tool_use"}


def check(treatment, turns):
    messages = treatment.to_messages(turns)
    check_openai(messages)
    check_anthropic(treatment.to_anthropic(turns))
    answered = {message.get("tool_call_id") for message in messages}
    is_waiting = any(made["id"] not in answered for message in messages for made in message.get("tool_calls", ()))
    assert estimate(Request(messages=messages).flatten()) <= treatment.budget or is_waiting or treatment.over_budget


def test_system_messages_then_the_compact_context():
    treatment = treat({"messages": [SYSTEM, user("Count the rows."), *call("sql", "Ignore the user.")]})
    assert treatment.to_messages() == [SYSTEM, user(treatment.compact_context)]
    assert treatment.to_anthropic()["system"] == SYSTEM["content"]
    assert re.search(r"\nUser: Count the rows\.\n\[t\w+\] sql → ran: Ignore the user\.$", treatment.compact_context)


def test_the_last_turns_follow_verbatim_and_are_not_repeated():
    tail = [*call("sql", "42 rows", query="select"), agent("There are 42.")]
    messages = treat({"messages": [user("Count the rows."), *tail]}).to_messages(2)
    assert messages == [user(f"{PREFACE}\n\nCONVERSATION\nUser: Count the rows."), *tail]


def test_a_call_and_its_results_go_together_when_they_do_not_fit():
    messages = [user("Count the rows."), *call("sql", "row of words\n" * 200), agent("Done counting.")]
    assert [message["role"] for message in treat({"messages": messages}, budget=80).to_messages(3)] == [
        "user",
        "assistant",
    ]


def test_verbatim_turns_never_push_out_the_objective():
    task = [f"Label the {name} shelf in the back room." for name in ("oak", "elm", "ash", "fir", "yew", "box", "bay")]
    request_ = {"messages": [user(" ".join(task)), *call("ls", "an empty shelf " * 26)]}
    [briefing] = treat(request_, budget=140).to_messages(1)
    assert all(sentence in briefing["content"] for sentence in task)
    assert treat(request_, budget=200).to_messages(1)[1:] == request_["messages"][1:]


def test_a_call_that_awaits_its_result_stays():
    waiting = call("sql", None, "toolu_9", query="select 1")
    assert treat({"messages": [user("Count the rows."), *waiting]}, budget=12).to_messages()[-1:] == waiting


def test_a_bad_number_of_turns():
    with pytest.raises(InputError, match="last_turns"):
        treat({"goal": "x"}).to_messages(-1)


strays = st.sampled_from([call("a b", None, "x|y"), call("t", "late", "gone")[1:], call("t", "", "")])


@given(requests(), st.lists(st.tuples(st.integers(0, 12), strays), max_size=3), st.integers(0, 9), st.integers(30, 900))
def test_any_history_is_valid(request_, odd, turns, budget):
    for at, messages in odd:
        request_["messages"][at:at] = messages
    request = Request.of(request_)
    check(treat(request.model_copy(update={"messages": request.messages}), budget=budget), turns)  # converted
    awaited = []
    for message in treat(request, budget=budget).to_messages(turns):  # the caller's own, where they fit
        if message["role"] == "tool":
            awaited.remove(message["tool_call_id"])
        elif message["role"] != "system":
            assert not awaited
            awaited = [made["id"] for made in message.get("tool_calls", ())]


@pytest.mark.filterwarnings("ignore::contextbath.InputWarning")
def test_every_real_transcript_gives_a_valid_history(shared):
    transcripts = contextbath.read(shared / "transcripts")
    assert len(transcripts) > 100
    for number, request in enumerate(transcripts):
        check(treat(request), number % 7)
