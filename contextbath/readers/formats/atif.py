"""The Agent Trajectory Interchange Format: `steps` in one document, or a header and a step a line."""

from collections.abc import Iterator

from contextbath.readers.fields import Fields
from contextbath.readers.recorder import usage_from_total
from contextbath.readers.transcript import Transcript

NAME = "atif"


def owns_event(event: Fields) -> bool:
    return event.has("step_id", "source")


def owns_record(record: Fields) -> bool:
    return any(map(owns_event, record.peek("steps")[:3]))


def read_record(record: Fields) -> Iterator[Transcript]:
    transcript = Transcript(NAME)
    read_events(record.children("steps"), transcript, record.child("agent").text("model_name"))
    yield transcript


def read_events(events: list[Fields], transcript: Transcript, model: str = "") -> None:
    for step in events:
        source, message = step.tag("source"), step.get("message")
        if source == "agent":
            counts = map(step.child("metrics").count, ("prompt_tokens", "completion_tokens", "cached_tokens"))
            transcript.record.call(usage_from_total(*counts), step.get("timestamp"), step.text("model_name") or model)
            transcript.end_reply()
            transcript.reply(message)
        elif source == "user":
            transcript.user(message)
        elif source != "system" and not step.has_any("schema_version", "final_metrics", "__header__", "__footer__"):
            transcript.skipped["step of an unknown source"] += 1
            continue
        for call in step.children("tool_calls"):
            transcript.call(call.get("function_name"), call.get("arguments"), call.get("tool_call_id"))
        for result in step.child("observation").children("results"):
            transcript.result(result.get("content"), result.get("source_call_id"))
        # After the results, so that it does not part them from an earlier step's calls.
        if source == "system":
            (transcript.harness if transcript.has_begun else transcript.system)(message)
