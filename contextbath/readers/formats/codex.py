"""Codex CLI: rollout files, where `response_item` lines are what the model saw, and `codex exec --json`."""

from contextbath.readers.fields import Fields
from contextbath.readers.formats import openai_responses
from contextbath.readers.formats.codex_usage import Meter
from contextbath.readers.transcript import Transcript

NAME = "codex"


def owns_event(event: Fields) -> bool:
    kind = event.tag("type")
    return (kind == "responseitem" and event.has("payload")) or (kind == "item.completed" and event.has("item"))


def read_events(events: list[Fields], transcript: Transcript) -> None:
    meter = Meter(events, transcript)
    for event in events:
        kind, payload = event.tag("type"), event.child("payload")
        meter.note(event, payload)
        if kind == "sessionmeta" and not transcript.has_begun:
            transcript.system(payload.get("base_instructions"))
        elif kind == "responseitem":
            openai_responses.read_item(payload, transcript)
        elif kind == "compacted":
            transcript.record.compaction(event.get("timestamp"))
            # Empty where the summary is encrypted. `replacement_history` only repeats earlier prompts.
            transcript.summary(payload.get("message"))
        elif kind == "item.completed":
            _read_exec_item(event.child("item"), transcript)
        elif not kind or (kind != "eventmsg" and payload.has_any("role", "call_id")):
            transcript.skipped["line of an unknown type"] += 1


def _read_exec_item(item: Fields, transcript: Transcript) -> None:
    kind, call_id = item.tag("type"), item.get("id")
    if kind == "agentmessage":
        transcript.reply(item.get("text"))
    elif kind == "commandexecution":
        transcript.result(
            item.get("aggregated_output"), transcript.call("shell", {"command": item.get("command")}, call_id)
        )
    elif kind == "mcptoolcall":
        call_id = transcript.call(item.get("tool"), item.get("arguments"), call_id)
        transcript.result(item.child("result").get("content") or item.child("error").get("message"), call_id)
    elif kind in ("filechange", "websearch", "todolist"):
        transcript.call(item.get("type"), item.get("changes", "query", "items"), call_id)
    elif kind == "error":
        transcript.harness(item.get("message"))
    elif kind != "reasoning":
        transcript.skipped["item of an unknown type"] += 1
