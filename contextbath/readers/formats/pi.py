"""pi sessions: a header, then `message` and `compaction` lines."""

from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript
from contextbath.recording import Branch, Usage

NAME = "pi"
_REPEATS = ("messagestart", "messageupdate", "turnend")


def owns_event(event: Fields) -> bool:
    return event.tag("type") in ("message", "messageend") and event.child("message").has("role")


def read_events(events: list[Fields], transcript: Transcript) -> None:
    for event in events:
        kind = event.tag("type")
        if kind in ("message", "messageend"):
            _record_call(event, transcript)
            _read_message(event.child("message"), transcript)
        elif kind in ("compaction", "branchsummary"):
            transcript.record.compaction(event.get("timestamp"), tokens_before=event.count("tokensBefore"))
            transcript.summary(event.get("summary"))
        elif kind == "custommessage":
            transcript.harness(event.get("content"))
        elif not kind or (event.child("message").has("role") and kind not in _REPEATS):
            transcript.skipped["line of an unknown type"] += 1


def _record_call(event: Fields, transcript: Transcript, branch: Branch = "main") -> None:
    message, counts = event.child("message"), event.child("message", "usage")
    sent, read, written, output = map(counts.count, ("input", "cacheRead", "cacheWrite", "output"))
    when = event.get("timestamp") or message.get("timestamp")
    transcript.record.call(Usage(sent, read, written, 0, output), when, message.text("model"), branch)


def _read_message(message: Fields, transcript: Transcript) -> None:
    role = message.tag("role")
    if role in ("system", "user", "assistant"):
        transcript.add(message)
    elif role == "toolresult":
        transcript.result(message.get("content") or "", message.get("toolCallId"), message.get("toolName"))
    elif role == "bashexecution":
        if not message.flag("excludeFromContext"):
            transcript.result(message.get("output"), transcript.call("bash", {"command": message.get("command")}))
    elif role in ("compactionsummary", "branchsummary"):
        transcript.summary(message.get("summary"))
    elif role in ("custom", "hookmessage"):
        transcript.harness(message.get("content"))
    else:
        transcript.skipped["message of an unknown role"] += 1
