"""pi sessions: a header, then `message` and `compaction` lines."""

from contextbath.readers.events import left_behind, once
from contextbath.readers.fields import Fields
from contextbath.readers.job import Lineage
from contextbath.readers.transcript import Transcript
from contextbath.recording import Branch, Usage

NAME = "pi"
_REPEATS = ("messagestart", "messageupdate", "turnend")


def owns_event(event: Fields) -> bool:
    return event.tag("type") in ("message", "messageend") and event.child("message").has("role")


def read_events(events: list[Fields], transcript: Transcript) -> None:
    headers = [event for event in events if event.tag("type") == "session"]
    transcript.lineage = Lineage(headers[0].text("id") if headers else "")
    events = once(events, "id")
    left = left_behind([event for event in events if event.tag("type") != "session"], root="")
    for event in events:
        kind, transcript.origin = event.tag("type"), event.text("id")
        if event.text("id") in left:
            _record_call(event, transcript, "rewound")
            transcript.ignore(event)
        elif kind in ("message", "messageend"):
            _record_call(event, transcript)
            _read_message(event.child("message"), transcript)
        elif kind in ("compaction", "branchsummary"):
            transcript.record.compaction(event.get("timestamp"), tokens_before=event.count("tokensBefore"))
            transcript.summary(event.get("summary"))
        elif kind == "custommessage":
            transcript.harness(event.get("content"))
        elif not kind or (event.child("message").has("role") and kind not in _REPEATS):
            transcript.skip("line of an unknown type", event.text("type"))
        transcript.ignore(event.get("details"), event.child("message").get("details"))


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
        call_id, name = message.get("toolCallId"), message.get("toolName")
        transcript.result(message.get("content") or "", call_id, name, message.flag("isError"))
    elif role == "bashexecution":
        if not message.flag("excludeFromContext"):
            call_id = transcript.call("bash", {"command": message.get("command")})
            transcript.result(message.get("output"), call_id, exit_code=message.get("exitCode"))
        transcript.ignore(message)
    elif role in ("compactionsummary", "branchsummary"):
        transcript.summary(message.get("summary"))
    elif role in ("custom", "hookmessage"):
        transcript.harness(message.get("content"))
    else:
        transcript.skip("message of an unknown role", message.text("role"))
