"""A message that is handed back is the caller's own, with every block and field."""

import copy
import json

import pytest

import contextbath
from contextbath import InputError, InputWarning, Request, Session, treat
from tests.chat import agent, call, user

EARLIER = [user("Count the crates in the yard."), agent("Which yard?"), user("The north one.")]
CACHED = {"cache_control": {"type": "ephemeral"}}
PICTURE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "QUJD" * 300}}
THOUGHT = {"type": "thinking", "thinking": "A search will tell.", "signature": "c2ln"}
SEARCH = {"type": "server_tool_use", "id": "srvtoolu_7", "name": "web_search", "input": {"query": "crate sizes"}}
PAGE = {"type": "web_search_result", "title": "Crates", "url": "https://example.org", "encrypted_content": "QUJD" * 300}
FOUND = {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_7", "content": [PAGE]}
USE = {"type": "tool_use", "id": "toolu_1", "name": "fs.write", "input": {"path": "a.txt"}}
RESULT = {"type": "tool_result", "tool_use_id": "toolu_1", "content": [PICTURE], "is_error": True, **CACHED}
CUSTOM = {"id": "c.1", "type": "custom", "custom": {"name": "shell", "input": "ls"}, "extra_content": {"sig": "x"}}
OPENAI = {
    "pending": call("fs.write", None, "functions.fs.write:0", text="DB_PASSWORD=hunter2hunter2"),
    "custom": [agent(None) | {"tool_calls": [CUSTOM]}, {"role": "tool", "tool_call_id": "c.1", "content": "a"}],
    "image": [user([{"type": "image_url", "image_url": {"url": "data:image/png;base64,QUJD"}}]) | {"name": "ana"}],
    "developer": [agent("Counted."), {"role": "developer", "content": "Be brief."}, user("Again.")],
}
ANTHROPIC = {
    "thinking": [agent([THOUGHT, USE]), user([RESULT, {"type": "text", "text": "And the rest?"}])],
    "thinking apart": [agent([THOUGHT]), agent([USE])],
    "pending server tool": [agent([SEARCH])],
    "server tool": [agent([SEARCH, FOUND, {"type": "text", "text": "Two sizes. ", "citations": []}])],
    "effort": [agent("Counted."), {"role": "system", "output_config": {"effort": "high"}}, user("Again.")],
}


@pytest.mark.parametrize("last", OPENAI.values(), ids=OPENAI)
def test_openai_messages_are_the_callers(last):
    system = {"role": "developer", "content": "Be exact.", "name": "ops"}
    turns = sum(message["role"] in ("user", "assistant") for message in last)
    for request in ([system, *EARLIER, *last], Request(messages=[system, *EARLIER, *last])):
        first, _, *kept = treat(copy.deepcopy(request)).to_messages(turns)
        assert (first, kept) == (system, last)


@pytest.mark.parametrize("last", ANTHROPIC.values(), ids=ANTHROPIC)
def test_anthropic_messages_are_the_callers(last):
    system = [{"type": "text", "text": "Be exact.", **CACHED}]
    turns = 2 if last is ANTHROPIC["effort"] else 1
    body = treat({"system": system, "messages": copy.deepcopy(EARLIER + last)}).to_anthropic(turns)
    assert (body["system"], body["messages"][1:]) == (system, last)


def test_a_file_with_a_calls_body_gives_its_own_messages_too(tmp_path):
    path = tmp_path / "body.json"
    path.write_text(json.dumps({"messages": EARLIER + OPENAI["pending"]}))
    assert treat(contextbath.read(path)[0]).to_messages()[1:] == OPENAI["pending"]
    path.write_text(json.dumps({"system": "Be exact.", "messages": EARLIER + ANTHROPIC["thinking apart"]}))
    assert treat(contextbath.read(path)[0]).to_anthropic()["messages"][1:] == ANTHROPIC["thinking apart"]


def test_the_other_providers_messages_are_converted():
    *_, made, _, asked = treat(EARLIER + ANTHROPIC["thinking"]).to_messages(2)
    assert made["tool_calls"][0]["function"]["name"] == "fs_write" and asked == user("And the rest?")
    [use] = treat(EARLIER + OPENAI["pending"]).to_anthropic()["messages"][-1]["content"]
    assert use["name"] == "fs_write" and "hunter2" not in use["input"]["text"]


def test_plain_text_after_a_system_message_is_openais_shape():
    body = treat([{"role": "system", "content": "Be exact."}, *EARLIER]).to_anthropic(1)
    assert [message["content"][-1]["text"] for message in body["messages"]] == [EARLIER[-1]["content"]]


def test_a_saved_treatment_holds_none_of_the_callers_secrets(tmp_path):
    assert "hunter2" not in treat(EARLIER + OPENAI["pending"]).save(tmp_path / "a.json").read_text(encoding="utf-8")


def test_a_system_message_for_one_reply_never_becomes_a_standing_one():
    once = {"role": "system", "clear_at": "next_user_message", "content": "Answer in one word."}
    treatment = treat([*EARLIER, once, agent("Nine."), user("Say more."), once])
    for history in (treatment.to_messages(1), treatment.to_anthropic(1)["messages"]):
        assert history[1:] == [user("Say more."), once]
    assert "system" not in treatment.to_anthropic(1) and treatment.to_messages(3)[2] == once


def test_thinking_counts_towards_the_kept_turns():
    long = THOUGHT | {"thinking": "Weigh it again. " * 200}
    for thought, size in ((THOUGHT, 3), (long, 2)):
        messages = [*EARLIER, agent([thought, {"type": "text", "text": "Nine."}]), user("Go on.")]
        assert len(treat(messages, budget=300).to_anthropic(2)["messages"]) == size


def test_encrypted_and_base64_content_is_not_text():
    document = {"type": "document", "source": PICTURE["source"]}
    fetched = FOUND | {"type": "web_fetch_tool_result", "content": {"type": "web_fetch_result", "content": document}}
    drawn = {"type": "image_generation_call", "id": "ig_1", "result": "QUJD" * 300}
    text = Request(messages=[*EARLIER, agent([SEARCH, FOUND, fetched, drawn]), drawn]).flatten()
    assert "QUJD" not in text and "https://example.org" in text


def test_responses_items_are_read_as_from_a_file(tmp_path):
    items = [
        user("Count the crates."),
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Two yards."}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Looking."}]},
        {"type": "function_call", "id": "fc_1", "call_id": "a", "name": "count", "arguments": '{"yard": 1}'},
        {"type": "custom_tool_call", "call_id": "b", "name": "shell", "input": "ls"},
        {"type": "function_call_output", "call_id": "a", "output": "9"},
        {"type": "custom_tool_call_output", "call_id": "b", "output": [{"type": "input_text", "text": "yard2"}]},
    ]
    (tmp_path / "items.json").write_text(json.dumps(items))
    assert Request(messages=items).messages == contextbath.read(tmp_path / "items.json")[0].messages
    assert [message["role"] for message in treat(items).to_messages(1)] == ["user", "assistant", "tool", "tool"]
    with pytest.warns(InputWarning, match="unknown type 'hologram'"):
        treat([*items, {"type": "hologram"}])


def test_langchain_replies_hold_each_call_once():
    kinds = pytest.importorskip("langchain_core.messages")
    calls = [{"id": "toolu_1", "name": "fs.write", "args": {"path": "a.txt"}}]
    for kind in (kinds.AIMessage, kinds.AIMessageChunk):
        [message] = Request(messages=[kind([{"type": "text", "text": "Writing."}, USE], tool_calls=calls)]).messages
        assert (message.role, message.content, len(message.tool_calls)) == ("assistant", "Writing.", 1)


def test_a_clients_objects_come_back_as_dicts():
    chat = pytest.importorskip("openai.types.chat")
    [made] = OPENAI["pending"]
    assert treat([*EARLIER, chat.ChatCompletionMessage(**made)]).to_messages()[-1] == made


def test_a_bare_string_or_list_is_a_request():
    assert treat("We will use zstd.").to_dict() == treat({"context": "We will use zstd."}).to_dict()
    assert treat(EARLIER).to_dict() == treat({"messages": EARLIER}).to_dict()
    for bad, cause in (("", "no text"), ([], "no text"), (["Hi"], r"messages\[0\]"), ([Request(goal="a")], "one at a")):
        with pytest.raises(InputError, match=cause):
            treat(bad)


@pytest.mark.filterwarnings("ignore::contextbath.InputWarning")
def test_the_shared_faults(shared):
    files = sorted((shared / "faults/history").glob("*.json"))
    assert files
    for file in files:
        messages = json.loads(file.read_text(encoding="utf-8"))["messages"]
        last = messages[1 + (messages[0]["role"] == "system") :]
        assert Session(threshold=1, budget=20_000).compact(messages)[-len(last) :] == last, file.name
        treatment = treat(contextbath.read(file)[0], budget=20_000)
        histories = (treatment.to_messages(9), treatment.to_anthropic(9)["messages"])
        assert file.stem == "responses-items" or last in [history[-len(last) :] for history in histories], file.name
