"""Spans and observations: each message counts once."""

import json

import pytest

from contextbath.errors import InputError, InputWarning
from contextbath.readers import read
from tests.readers.support import as_lines, outline, outlines, save

pytestmark = pytest.mark.filterwarnings("error::contextbath.errors.InputWarning")
CALL = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "stock", "arguments": '{"bay": 4}'}}]}
RESULT = {"role": "tool", "tool_call_id": "c", "content": "17"}


def chat(*texts):
    return [{"role": "user" if text.endswith("?") else "assistant", "content": text} for text in texts]


def said(*texts):
    return [f"{'person' if text.endswith('?') else 'agent'}: {text}" for text in texts]


def seen(second, given, returned, trace="t", kind="GENERATION", **keys):
    start = f"2026-01-05T10:00:{second:02}Z"
    return {
        "id": f"o{second}",
        "traceId": trace,
        "type": kind,
        "startTime": start,
        "input": given,
        "output": returned,
    } | keys


def span(name, attributes, **keys):
    return {"traceId": "t", "spanId": name, "name": name, "attributes": attributes, **keys}


def test_words_said_twice_stay_twice_though_the_window_slides():
    steps = [
        seen(1, chat("Go?"), "One."),
        seen(2, chat("Go?", "One.", "Yes?"), "Two."),
        seen(3, chat("Yes?", "Two.", "Yes?"), "Two."),
    ]
    assert outlines(steps[::-1]) == [said("Go?", "One.", "Yes?", "Two.", "Yes?", "Two.")]


def test_a_call_traced_or_exported_twice_counts_once():
    inner = seen(2, chat("Go?"), "One.", parentObservationId="o1")
    assert outlines([seen(1, "Wrapped: go", "One."), inner, inner, seen(3, chat("Go?"), "One.")]) == [
        said("Go?", "One.")
    ]


def test_traces_are_one_conversation_by_their_session_or_by_their_history():
    first, rerun = seen(1, chat("Go?"), "One.", "a"), seen(2, chat("Go?"), "Other.", "b")
    second = seen(3, chat("Go?", "One.", "More?"), "Two.", "c")
    assert outlines([first, rerun, second]) == [said("Go?", "One.", "More?", "Two."), said("Go?", "Other.")]
    turns = [seen(1, "Go?", "One.", "a", sessionId="s"), seen(2, "More?", "Two.", "b", sessionId="s")]
    assert outlines(turns) == [said("Go?", "One.", "More?", "Two.")]


def test_the_traces_of_a_session_count_once_over_several_files(tmp_path):
    save(tmp_path / "1.json", as_lines([seen(1, chat("Go?"), "One.", "a", sessionId="s")]))
    save(tmp_path / "2.json", as_lines([seen(2, chat("Go?", "One.", "More?"), "Two.", "b", sessionId="s")]))
    assert list(map(outline, read(tmp_path))) == [said("Go?", "One."), said("More?", "Two.")]


def test_a_prompt_that_the_program_wrote_for_another_model_is_not_the_persons():
    steps = [seen(1, chat("Is it safe?"), "Safe."), seen(2, chat("Go?"), CALL), seen(3, [RESULT], "Done.")]
    assert outlines(steps) == [
        ["harness: Is it safe?", "agent: Safe.", "person: Go?", "stock(4)", "stock gave: 17", "agent: Done."]
    ]


def test_a_tools_span_gives_the_result_that_no_prompt_holds():
    steps = [
        seen(1, {"topic": "bays"}, "Bay 4 is cold.", kind="TOOL", name="recall"),
        seen(2, chat("Go?"), {"choices": [{"message": CALL}]}),
        seen(3, {"bay": 4}, None, kind="TOOL", name="stock", level="ERROR", statusMessage="Locked"),
    ]
    assert outlines(steps) == [
        ["recall(bays)", "recall gave: Bay 4 is cold.", "person: Go?", "stock(4)", "stock gave: Error: Locked"]
    ]


def test_parallel_calls_without_ids_keep_their_results():
    calls = {"role": "model", "parts": [{"functionCall": {"name": name, "args": {}}} for name in "ab"]}
    results = {"role": "user", "parts": [{"functionResponse": {"name": n, "response": {"output": n}}} for n in "ab"]}
    history = [{"role": "user", "parts": [{"text": "Go?"}]}, calls, results]
    steps = [seen(1, {"contents": history[:1]}, {"content": calls}), seen(2, {"contents": history}, "Done.")]
    assert outlines(steps) == [["person: Go?", "a()", "b()", "a gave: a", "b gave: b", "agent: Done."]]


NUMBERED = {"gen_ai.prompt.0.content": "Go?", "gen_ai.completion.0.content": "One."}
PHOENIX = {"input_messages": [{"message.role": "user", "message.content": "Go?"}]}
PHOENIX["output_messages"] = [{"message": {"role": "assistant", "content": "One."}}]
EVENTS = [
    {"name": "gen_ai.user.message", "attributes": {"content": "Go?"}},
    {"name": "gen_ai.choice", "attributes": {"message": json.dumps({"content": "One."})}},
]
TAGS = [{"key": key, "type": "string", "value": value} for key, value in NUMBERED.items()]


@pytest.mark.parametrize(
    "export",
    [
        {"data": [{"traceID": "t", "spans": [{"traceID": "t", "spanID": "a", "operationName": "x", "tags": TAGS}]}]},
        {"batches": [{"instrumentationLibrarySpans": [{"spans": [span("a", NUMBERED)]}]}]},
        {"traceId": "t", "id": "a", "name": "x", "duration": 1, "tags": NUMBERED},
        span("a", {"llm": PHOENIX}),
        {"context.trace_id": "t", "context.span_id": "a", "name": "x"}
        | {f"attributes.llm.{key}": value for key, value in PHOENIX.items()},
        span("a", {}, events=EVENTS),
        span("a", {"ai.prompt.messages": json.dumps(chat("Go?")), "ai.response.text": "One."}),
        span("a", {"openinference.span.kind": "CHAIN", "input.value": "Go?", "output.value": "One."}),
        {"id": "t", "timestamp": "2026-01-05", "projectId": "p", "input": "Go?", "output": "One."},
    ],
    ids=["jaeger", "tempo", "zipkin", "nested", "phoenix", "events", "vercel", "no model span", "langfuse trace"],
)
def test_the_ways_to_export_a_call(export):
    assert outlines(export) == [said("Go?", "One.")]


def test_spans_without_messages_are_explained():
    bare = span("a", {"gen_ai.request.model": "m"})
    with pytest.raises(InputError, match="hold no messages"):
        outlines([bare])
    with pytest.warns(InputWarning, match=r"trace without messages \(1\)"):
        outlines([bare, span("b", NUMBERED, traceId="u")])
