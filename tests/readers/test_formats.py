"""Each fixture tells the same small story in its own format."""

import json

import pytest

from contextbath.errors import InputError, InputWarning
from contextbath.readers import read, read_text_as_requests, stream_cases
from contextbath.request import Request
from tests.readers.support import FIXTURES, ROOT, as_lines, claude, outline, outlines

SYSTEM, TASK = "system: Be brief.", "person: Fix the café menu test."
SAY, CALL, RESULT = "agent: Running it.", "bash(pytest -q)", "bash gave: 1 failed"
END, SUMMARY, STEER = "agent: The price was stale.", "summary: The menu test fails.", "person: Look at prices."
STORY = [SYSTEM, TASK, SAY, CALL, RESULT, END]
SUBMIT = ["submit()", "submit gave: diff"]
RUN = [SAY, "run(pytest -q)", "run gave: 1 failed"]
EXPECTED = {
    "aider.md": (
        "aider",
        [
            *("aider()", "aider gave: Aider v0.80", f"{TASK}\nKeep it short."),
            f"{SAY}\n\n#### A heading\n\n> A quote.",
            *("aider(/run pytest -q)", "aider gave: test_menu", "aider()", "aider gave: >   assert price\n1 failed"),
        ],
        ["person: Why?", END, "aider()", "aider gave: Tokens: 9 sent.\nCost: $0.01."],
    ),
    "anthropic.json": ("anthropic", [SYSTEM, TASK, SAY, CALL, f"{RESULT}\n[image]", STEER, SUMMARY, END]),
    "atif.json": ("atif", STORY),
    "atif-lines.jsonl": ("atif", [SAY, "tool()", 'tool gave: {"passed": false}', "harness: Checks ran."]),
    "bedrock.json": ("bedrock", [SYSTEM, TASK, SAY, CALL, f"{RESULT}\n[image]", STEER, END]),
    "cline.json": (
        "cline",
        [
            *(TASK, "harness: <environment_details>\nACT MODE\n</environment_details>"),
            *(SAY, "execute_command(pytest -q)", "execute_command gave: 1 failed", END),
            *("harness: The user has provided feedback on the results.", STEER),
        ],
    ),
    "gemini.json": ("gemini", STORY[1:]),
    "gemini-cli.jsonl": ("gemini-cli", STORY[1:]),
    "gemini-cli-stream.jsonl": ("gemini-cli", STORY[1:]),
    "inspect.json": ("inspect", STORY),
    "langfuse.json": ("langfuse", STORY),
    "openhands-v1.jsonl": (
        "openhands",
        [SYSTEM, TASK, "harness: Use tabs.", SAY, CALL, "bash gave: Exit code 1\n1 failed", SUMMARY, END],
    ),
    "openinference.json": ("openinference", STORY),
    "opentelemetry.jsonl": ("opentelemetry", STORY),
    "pydantic-ai.json": ("pydantic-ai", STORY),
    "specstory.md": ("specstory", STORY[1:]),
    "table.csv": ("table", STORY, [STEER]),
    "vercel-ai.json": ("vercel-ai", STORY),
    "vercel-ai-ui.json": ("vercel-ai", STORY),
    "claude-code.jsonl": (
        "claude-code",
        [
            "harness: <command-name>/model</command-name>\n<command-args>opus</command-args>",
            *(TASK, "harness: Skill text.", SAY, CALL, f"{RESULT}\n[image]", STEER, SUMMARY),
            *("Bash(ls)", "Bash gave: menu.py", END),
        ],
    ),
    "claude-sdk-stream.jsonl": ("claude-code", [SAY, CALL, RESULT, END]),
    "codex.jsonl": (
        "codex",
        [
            *(SYSTEM, "harness: <environment_context>\n/srv\n</environment_context>", TASK, SAY, CALL, RESULT),
            *("web_search(menu)", "apply_patch(*** Begin Patch)", "apply_patch gave: Done", SUMMARY, END),
        ],
    ),
    "codex-exec.jsonl": ("codex", [SAY, "shell(pytest -q)", "shell gave: 1 failed", END]),
    "copilot-cli.jsonl": ("copilot-cli", [SYSTEM, TASK, SAY, CALL, RESULT, "harness: Shell ended.", SUMMARY, END]),
    "langchain.json": ("langchain", STORY),
    "mini-swe-agent.json": ("mini-swe-agent", STORY + SUBMIT),
    "mini-swe-agent-text.json": (
        "mini-swe-agent",
        [SYSTEM, TASK, SAY, CALL, "bash gave: <returncode>1</returncode>", END, "harness: Give exactly one action."],
    ),
    "openai-chat.json": ("openai-chat", STORY),
    "openai-responses.jsonl": ("openai-responses", STORY, STORY),
    "openhands.json": ("openhands", [SYSTEM, TASK, "harness: Use tabs.", *RUN, SUMMARY, END]),
    "openhands-flat.jsonl": ("openhands", [TASK, *RUN[:2], "run gave: Exit code 1\n1 failed", END, STEER]),
    "pi.jsonl": ("pi", [TASK, SAY, CALL, RESULT, SUMMARY, "bash(ls)", "bash gave: menu.py", END]),
    "sharegpt.json": ("sharegpt", STORY, STORY),
    "swe-agent.traj": ("swe-agent", [SYSTEM, "system: Another task, solved.", *STORY[1:], *SUBMIT]),
    "tau-bench.json": ("tau-bench", STORY, STORY),
    "tau2.json": ("tau2", STORY),
}
pytestmark = pytest.mark.filterwarnings("error::contextbath.errors.InputWarning")
CHAT = [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hello."}]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_format_is_read_with_who_spoke(name):
    format, *transcripts = EXPECTED[name]
    cases = list(stream_cases([FIXTURES / name]))
    assert [outline(case.request) for case in cases] == transcripts
    assert {case.extra["format"] for case in cases} == {format}


@pytest.mark.parametrize("path", sorted(FIXTURES.iterdir()), ids=lambda path: path.name)
def test_the_content_alone_tells_the_format_and_the_request_round_trips(path):
    requests = read(path)
    assert read_text_as_requests(path.read_text(encoding="utf-8")) == requests
    assert [Request.of(request.to_dict()) for request in requests] == requests


def test_the_lines_of_one_claude_reply_are_one_message():
    replies = [message for message in read(FIXTURES / "claude-code.jsonl")[0].messages if message.role == "assistant"]
    assert (replies[0].content, len(replies[0].tool_calls)) == ("Running it.", 1)


def test_a_sub_agent_is_left_out_of_its_parent_but_is_a_transcript_alone():
    side = [claude("user", "Search.", isSidechain=True), claude("assistant", "Found.", isSidechain=True)]
    assert outlines(as_lines(side)) == [["person: Search.", "agent: Found."]]
    with pytest.warns(InputWarning, match=r"sub-agent message \(2\)"):
        assert outlines(as_lines([claude("user", "Go."), *side])) == [["person: Go."]]


def test_a_prompt_that_the_agent_wrote_for_a_sub_agent_is_not_the_persons():
    task = {"type": "tool_use", "id": "c", "name": "Task", "input": {"prompt": "Search."}}
    assert outlines(as_lines([claude("assistant", [task]), claude("user", "Search.")]))[0][-1] == "harness: Search."


def test_a_persons_block_beside_the_harnesss_stays_the_persons():
    blocks = [{"type": "text", "text": text} for text in ("[Request interrupted by user]", "Use tabs.")]
    assert outlines(as_lines([claude("user", blocks)])) == [
        ["harness: [Request interrupted by user]", "person: Use tabs."]
    ]


def test_a_message_on_a_line_of_an_unknown_type_is_counted():
    with pytest.warns(InputWarning, match=r"'novelty' line of an unknown type \(1\)"):
        assert outlines(as_lines([claude("user", "Go."), claude("novelty", "Hm.")])) == [["person: Go."]]


def test_a_queued_prompt_is_read_once():
    queue = [{"type": "queue-operation", "operation": name, "content": "Stop."} for name in ("enqueue", "remove")]
    attachment = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Stop."}}
    assert outlines(as_lines([claude("user", "Go."), *queue, attachment])) == [["person: Go.", "person: Stop."]]


def test_aider_reads_the_same_speakers_once_an_editor_has_trimmed_its_lines():
    text = "# aider chat started at 2026-01-05\n\n#### Fix it.\n\nDone.\n\n> Applied edit\n>\n> Commit 1a2b\n"
    assert outlines(text) == [["person: Fix it.", "agent: Done.", "aider()", "aider gave: Applied edit\n\nCommit 1a2b"]]


@pytest.mark.parametrize("dump", ["messages_to_dict", "dumpd", "model_dump"])
@pytest.mark.parametrize("in_state", [False, True])
def test_what_langchain_itself_writes(dump, in_state):
    lc, load = pytest.importorskip("langchain_core.messages"), pytest.importorskip("langchain_core.load")
    messages = [
        lc.SystemMessage("Be brief."),
        lc.HumanMessage("Fix the café menu test."),
        lc.AIMessage("Running it.", tool_calls=[{"name": "bash", "args": {"command": "pytest -q"}, "id": "c1"}]),
        lc.ToolMessage("1 failed", tool_call_id="c1"),
        lc.AIMessageChunk("The price was stale."),
        lc.HumanMessage("The menu test fails.", additional_kwargs={"lc_source": "summarization"}),
        lc.ChatMessage("Look at prices.", role="user"),
    ]
    dumps = {"messages_to_dict": lc.messages_to_dict, "dumpd": load.dumpd}
    value = dumps[dump](messages) if dump in dumps else [message.model_dump() for message in messages]
    assert outlines(json.dumps({"messages": value} if in_state else value)) == [[*STORY, SUMMARY, STEER]]


def test_what_pydantic_ai_itself_writes():
    pa = pytest.importorskip("pydantic_ai.messages")
    call = pa.ToolCallPart("bash", {"command": "pytest -q"}, "c1")
    picture = pa.BinaryContent(b"1", media_type="image/png")
    messages = [
        pa.ModelRequest([pa.SystemPromptPart("Be brief."), pa.UserPromptPart("Fix the café menu test.")]),
        pa.ModelResponse([pa.ThinkingPart("Hidden."), pa.TextPart("Running it."), call]),
        pa.ModelRequest([pa.ToolReturnPart("bash", "1 failed", "c1")]),
        pa.ModelResponse([pa.TextPart("The price was stale.")]),
        pa.ModelRequest([pa.UserPromptPart(["Look at prices.", picture])]),
    ]
    assert outlines(pa.ModelMessagesTypeAdapter.dump_json(messages).decode()) == [[*STORY, f"{STEER}\n[image]"]]


@pytest.mark.parametrize(
    ("text", "transcripts"),
    [
        (json.dumps(CHAT), 1),
        (as_lines(CHAT), 1),
        (as_lines([CHAT, CHAT, CHAT]), 3),
        (json.dumps([CHAT, CHAT]), 2),
        (json.dumps([{"messages": CHAT}] * 2), 2),
        (as_lines([{"id": 1, "messages": json.dumps(CHAT)}] * 2), 2),
        (json.dumps({"history": CHAT}), 1),
        (json.dumps({"data": [{"messages": CHAT}] * 2}), 2),
        (json.dumps({"custom_id": "a", "body": {"model": "m", "messages": CHAT}}), 1),
        (json.dumps({"messages": CHAT[:1], "response": {"choices": [{"message": CHAT[1]}]}}), 1),
        (f"```json\n{json.dumps(CHAT)}\n```\n", 1),
    ],
)
def test_the_ways_to_wrap_a_chat(text, transcripts):
    assert outlines(text) == [["person: Hi.", "agent: Hello."]] * transcripts


def test_a_tool_that_the_provider_ran_brings_its_result():
    call = {"type": "mcp_call", "id": "m", "name": "find", "arguments": '{"q": "menu"}', "output": "menu.py"}
    with pytest.warns(InputWarning, match=r"item of an unknown type \(1\)"):
        found = outlines(json.dumps({"object": "response", "output": [call, {"type": "novelty"}]}))
    assert found == [["find(menu)", "find gave: menu.py"]]


@pytest.mark.parametrize(
    "text",
    ["[INFO] started", "[ ] buy milk", "[[Home]] is a link", "{{ name }} is a slot", "[1] A footnote", "42", "# Title"],
)
def test_text_that_only_resembles_json_is_notes(text):
    assert read_text_as_requests(text) == [Request(context=text)]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"gaol": "Ship."}, "unknown field 'gaol'; did you mean 'goal'"),
        ({"messages": CHAT, "contraints": ["No."]}, "did you mean 'constraints'"),
        ({"mesages": CHAT}, "did you mean 'messages'"),
        ({"goal": "Ship.", "a": 1, "b": 2}, "unknown field 'a'"),
        ({"messages": [*CHAT, {"role": "usr", "content": "x"}]}, r"messages\[2\]: unknown role 'usr'"),
        ({"name": "a package"}, "not a request, a case file or a transcript"),
        ({"messages": []}, "no text"),
        ([], "no text"),
        ({"goal": "Ship.", "history": CHAT, "model": "m"}, "unknown field 'history'"),
    ],
)
def test_json_that_is_no_transcript_is_an_error(value, message):
    with pytest.raises(InputError, match=message):
        read_text_as_requests(json.dumps(value))


def test_the_bundled_samples_are_in_several_formats_and_some_hold_a_summary():
    cases = list(stream_cases([ROOT / "corpora" / "samples"]))
    assert len({case.extra["format"] for case in cases}) == len(cases) >= 6
    assert sum(any(message.speaker == "summary" for message in case.request.messages) for case in cases) == 2
    assert all(any(message.role == "tool" for message in case.request.messages) for case in cases)
