"""Copilot CLI: `{type, data}` events. Start and hook events repeat the others."""

from contextbath.readers.events import once
from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript

NAME = "copilot-cli"
_SPOKEN = ("user.message", "assistant.message", "tool.executioncomplete")
_BOOKKEEPING = ("session.", "hook.", "tool.", "permission.", "subagent.", "skill.", "assistant.")


def owns_event(event: Fields) -> bool:
    return event.tag("type") in _SPOKEN and event.has("data")


def read_events(events: list[Fields], transcript: Transcript) -> None:
    for event in once(events, "id"):
        kind, data = event.tag("type"), event.child("data")
        if event.get("agentId") or data.get("parentToolCallId"):
            transcript.skipped["sub-agent message"] += owns_event(event)
            transcript.ignore(event)
        elif kind == "system.message":
            transcript.system(data.get("content"))
        elif kind == "user.message" and data.tag("source") in ("", "user"):
            transcript.user(data.get("content"))
            transcript.ignore(data.get("transformedContent"), data.get("attachments"))
        elif kind in ("user.message", "system.notification"):
            transcript.harness(data.get("content"))
        elif kind == "assistant.message":
            transcript.reply(data.get("content"))
            for call in data.children("toolRequests"):
                transcript.call(call.get("name"), call.get("arguments"), call.get("toolCallId"))
        elif kind == "tool.executioncomplete":
            transcript.result(_outcome(data), data.get("toolCallId"), failed=data.get("success") is False)
            transcript.ignore(data)
        elif kind == "session.compactioncomplete":
            transcript.record.compaction(event.get("timestamp"), tokens_before=data.count("preCompactionTokens"))
            transcript.summary(data.get("summaryContent"))
        elif kind.startswith(_BOOKKEEPING):
            transcript.ignore(event)
        elif not kind or data.has("content"):
            transcript.skip("line of an unknown type", event.text("type"))


def _outcome(data: Fields) -> object:
    for key, inner in (("result", "content"), ("error", "message")):
        if data.has(key):
            return data.child(key).get(inner) if data.child(key).has(inner) else data.get(key)
    return ""
