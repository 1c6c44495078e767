"""Langfuse's exports: a trace with its observations, or a list of either."""

from collections.abc import Iterator

from contextbath.readers.fields import Fields
from contextbath.readers.recorder import moment
from contextbath.readers.traces.payloads import decoded
from contextbath.readers.traces.steps import Step
from contextbath.recording import Usage

_KINDS = {"generation": "model", "tool": "tool"}


def owns(value: Fields) -> bool:
    return _is_observation(value) or _is_trace(value) or any(map(_is_observation, value.peek("observations")[:3]))


def name_of(values: list[Fields]) -> str:
    return "langfuse"


def steps(value: Fields) -> Iterator[tuple[Step, str]]:
    """Each with the id of its parent."""
    trace = value.child("trace") if value.has("trace") else value
    trace_id, session = trace.text("traceId", "id"), trace.text("sessionId")
    if not _is_observation(value):
        yield _step(trace, trace_id, session, value.place), ""
    for seen in [value] if _is_observation(value) else value.peek("observations") or trace.peek("observations"):
        yield _step(seen, seen.text("traceId") or trace_id, session, value.place), seen.text("parentObservationId")


def _is_observation(value: Fields) -> bool:
    return value.has("id", "type") and (value.has("traceId", "startTime") or value.get("type") == "GENERATION")


def _is_trace(value: Fields) -> bool:
    return value.has("id", "timestamp") and value.has_any("projectId", "htmlPath", "bookmarked") and value.has("input")


def _step(seen: Fields, trace_id: str, session: str, place: str) -> Step:
    kind, start = _KINDS.get(seen.tag("type"), "other"), moment(seen.get("startTime", "timestamp"))
    returned = seen.get("output", "statusMessage") if kind == "tool" else seen.get("output")
    # LangChain's tools give back a whole message.
    answer = Fields(decoded(returned) if kind == "tool" else None)
    return Step(
        kind=kind,
        trace=trace_id,
        session=session,
        id=seen.text("id"),
        start=start.timestamp() if start else 0,
        given=seen.get("input"),
        returned=answer.get("content") if answer.has("tool_call_id") else returned,
        name=seen.text("model", "providedModelName") if kind == "model" else seen.text("name"),
        usage=_usage(Fields(decoded(seen.get("usageDetails") or seen.get("usage")))),
        call_id=answer.text("tool_call_id"),
        failed=seen.tag("level") == "error",
        place=place,
    )


def _usage(counts: Fields) -> Usage:
    """Langfuse counts each token under one key."""
    return Usage(
        input=counts.count("input"),
        cache_read=counts.count("input_cache_read", "input_cached_tokens", "cache_read_input_tokens"),
        cache_write_5m=counts.count("input_cache_creation", "cache_creation_input_tokens"),
        output=counts.count("output") + counts.count("output_reasoning", "output_reasoning_tokens"),
    )
