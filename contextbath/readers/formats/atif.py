"""The Agent Trajectory Interchange Format: `steps` in one document, or a header and a step a line."""

from collections.abc import Iterator

from contextbath.messages import message_text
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
    transcript.ignore(record.get("agent"), record.get("notes"), record.get("subagent_trajectories"))
    yield transcript


def read_events(events: list[Fields], transcript: Transcript, model: str = "") -> None:
    awaits_summary = False
    for step in events:
        source, message = step.tag("source"), step.get("message")
        has_compacted = step.child("extra", "context_management").tag("boundary") == "replace"
        if source == "agent":
            counts = map(step.child("metrics").count, ("prompt_tokens", "completion_tokens", "cached_tokens"))
            transcript.record.call(usage_from_total(*counts), step.get("timestamp"), step.text("model_name") or model)
            transcript.end_reply()
            transcript.reply(message)
            awaits_summary = False
        elif source == "user" and awaits_summary:
            # The harness hands the work over to the fresh context.
            transcript.summary(message)
            awaits_summary = False
        elif source == "user":
            is_copy = step.flag("is_copied_context") and transcript.has_begun
            (transcript.harness if is_copy else transcript.user)(message)
        elif source != "system" and not step.has_any("schema_version", "final_metrics", "__header__", "__footer__"):
            transcript.skip("step of an unknown source", step.text("source"))
            continue
        for call in step.children("tool_calls"):
            transcript.call(call.get("function_name"), call.get("arguments"), call.get("tool_call_id"))
        summaries: list[object] = []
        for result in step.child("observation").children("results"):
            if has_compacted and not result.has("source_call_id"):
                summaries += filter(None, [result.get("content")])
            elif result.has_any("content", "source_call_id") or not result.has("subagent_trajectory_ref"):
                transcript.result(result.get("content"), result.get("source_call_id"))
        # After the results, so that it does not part them from an earlier step's calls.
        if source == "system":
            (transcript.harness if transcript.has_begun else transcript.system)(message)
        if has_compacted:
            transcript.record.compaction(step.get("timestamp"))
            transcript.summary([message_text(summary) for summary in summaries])
            awaits_summary = not summaries
