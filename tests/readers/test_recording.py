"""The model calls and compactions that come with a transcript."""

from datetime import UTC, datetime

import pytest

from contextbath.cases import Case
from contextbath.errors import InputWarning
from contextbath.readers import stream_cases
from contextbath.readers.recorder import moment
from contextbath.recording import Compaction, ModelCall, Recording, Usage
from tests.readers.support import FIXTURES, as_lines, claude, codex, codex_says, save

NOON, AT_NOON = "2026-03-01T12:00:00Z", datetime(2026, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def case_of(tmp_path):
    return lambda lines: next(iter(list(stream_cases([save(tmp_path / "log.jsonl", as_lines(lines))]))))


def reply(reply_id, content, output, model="opus", **keys):
    writes = {"cache_creation_input_tokens": 30, "cache_creation": {"ephemeral_1h_input_tokens": 20}}
    usage = {"input_tokens": 3, "cache_read_input_tokens": 100, "output_tokens": output, **writes}
    return claude("assistant", content, {"id": reply_id, "model": model, "usage": usage}, **keys)


def count(sent, cached, output, **info):
    totals = {"input_tokens": sent, "cached_input_tokens": cached, "output_tokens": output}
    return codex("token_count", "event_msg", info={"total_token_usage": totals, **info})


def test_a_claude_reply_is_one_call_with_the_usage_of_its_last_line(case_of):
    thought = [{"type": "thinking", "thinking": "Hm."}]
    case = case_of(
        [
            claude("user", "Go."),
            *(reply("a", thought, 1, timestamp=NOON), reply("a", "One.", 9)),
            *(reply("b", thought, 1), reply("b", "Two.", 5)),
            reply("c", "No response requested.", 7, model="<synthetic>"),
        ]
    )
    assert case.recording.calls == (
        ModelCall(1, AT_NOON, "opus", Usage(3, 100, 10, 20, 9)),
        ModelCall(2, None, "opus", Usage(3, 100, 10, 20, 5)),
    )
    assert [message.content for message in case.request.messages[1:3]] == ["One.", "Two."]
    assert case.recording.calls[0].usage.context == 133


def test_a_sub_agents_calls_are_kept_and_marked(case_of):
    with pytest.warns(InputWarning, match="sub-agent"):
        case = case_of([claude("user", "Go."), reply("s", "Found.", 2, isSidechain=True), reply("a", "Done.", 4)])
    assert [(call.message, call.branch) for call in case.recording.calls] == [(1, "side"), (1, "main")]


def test_compactions_stand_before_their_summaries(case_of):
    about = {"trigger": "auto", "preTokens": 900}
    case = case_of(
        [
            claude("user", "Go."),
            {"type": "system", "subtype": "microcompact_boundary", "microcompactMetadata": about},
            reply("a", "Going.", 1),
            {"type": "system", "subtype": "compact_boundary", "compactMetadata": about, "timestamp": NOON},
            claude("user", "So far.", isCompactSummary=True),
            claude("user", "And since.", isCompactSummary=True),
        ]
    )
    assert case.recording.compactions == (
        Compaction(1, None, "auto", 900, is_partial=True),
        Compaction(2, AT_NOON, "auto", 900),
        Compaction(3, None),
    )


def test_codex_totals_are_cumulative_repeated_and_restarted(case_of):
    case = case_of(
        [
            *(codex("", "turn_context", model="gpt"), codex_says("user", "Go.")),
            codex("token_count", "event_msg", info=None),
            *(codex_says("assistant", "Looking."), count(100, 40, 7)),
            codex("function_call", name="ls", call_id="c"),
            *(count(100, 40, 7), codex("function_call_output", call_id="c", output="a"), count(250, 140, 10)),
            codex("", "compacted", message=""),
            *(codex_says("assistant", "Done."), count(30, 0, 2)),
        ]
    )
    assert [(call.message, call.model, call.usage) for call in case.recording.calls] == [
        (1, "gpt", Usage(60, 40, output=7)),
        (2, "gpt", Usage(50, 100, output=3)),
        (4, "gpt", Usage(30, output=2)),
    ]
    assert case.recording.compactions == (Compaction(4, None),)


def test_a_codex_count_may_come_before_its_reply(case_of):
    lines = [codex_says("user", "Go."), count(9, 0, 1), codex_says("assistant", "A."), count(20, 0, 2)]
    assert [call.message for call in case_of([*lines, codex_says("assistant", "B.")]).recording.calls] == [1, 2]


def test_pi_and_atif_give_their_usage(case_of):
    message = {"role": "assistant", "content": "Hi.", "usage": {"input": 1, "cacheRead": 2, "cacheWrite": 3}}
    assert case_of([{"type": "message", "message": message}]).recording.calls[0].usage == Usage(1, 2, 3)
    step = {"step_id": 1, "source": "agent", "message": "Hi.", "metrics": {"prompt_tokens": 9, "cached_tokens": 2}}
    trajectory = {"agent": {"model_name": "m"}, "steps": [step]}
    assert case_of([trajectory]).recording.calls == (ModelCall(0, None, "m", Usage(7, 2)),)


@pytest.mark.parametrize(
    ("name", "calls"),
    [
        ("pydantic-ai.json", [(2, Usage(10, 20, output=4))]),
        ("gemini-cli.jsonl", [(1, Usage(10, 20, output=4))]),
        ("opentelemetry.jsonl", [(2, Usage(10)), (4, Usage(30))]),
        ("langfuse.json", [(2, Usage(5, 20, output=2)), (4, Usage(5, 20, output=2))]),
    ],
)
def test_other_formats_give_their_usage(name, calls):
    recorded = next(stream_cases([FIXTURES / name])).recording.calls
    assert [(call.message, call.usage) for call in recorded] == calls
    assert {call.model for call in recorded} == {"m"}


def test_a_call_points_at_its_first_message_though_its_thinking_came_earlier(case_of):
    lines = [reply("a", [{"type": "thinking", "thinking": "Hm."}], 1), claude("user", "Wait."), reply("a", "Yes?", 2)]
    assert [call.message for call in case_of(lines).recording.calls] == [1]


def test_the_calls_of_undone_turns_are_kept_and_marked(case_of):
    lines = [
        *(claude("user", "Go.", uuid="1", parentUuid="0"), reply("a", "Gone.", 1, uuid="2", parentUuid="1")),
        *(claude("user", "Stay.", uuid="3", parentUuid="0"), reply("b", "Here.", 2, uuid="4", parentUuid="3")),
    ]
    assert [(call.message, call.branch) for call in case_of(lines).recording.calls] == [(0, "rewound"), (1, "main")]
    lines = [
        *(codex_says("user", "Go."), codex_says("assistant", "Gone."), count(10, 0, 1)),
        codex("thread_rolled_back", "event_msg", num_turns=1),
        *(codex_says("user", "Stay."), codex_says("assistant", "Here."), count(25, 0, 3)),
    ]
    calls = case_of(lines).recording.calls
    assert [(call.message, call.branch, call.usage.input) for call in calls] == [(0, "rewound", 10), (1, "main", 15)]


def test_no_usage_is_no_call_and_a_case_file_stores_none(case_of):
    assert next(stream_cases([FIXTURES / "openai-chat.json"])).recording == Recording()
    assert not case_of([claude("user", "Go."), claude("assistant", "Done.")]).recording.calls
    case = case_of([reply("a", "Done.", 4)])
    assert case.to_dict().keys() == {"id", "request", "format"}
    assert Case.of(case.to_dict()) == case


def test_a_time_in_any_unit_or_zone():
    seconds = int(AT_NOON.timestamp())
    spellings = [NOON, "2026-03-01 13:00+01:00", "2026-03-01T12:00", seconds, seconds * 1000, f"{seconds}000000000"]
    assert set(map(moment, spellings)) == {AT_NOON}
    assert set(map(moment, ["t", None, [], float("inf"), float("nan")])) == {None}
