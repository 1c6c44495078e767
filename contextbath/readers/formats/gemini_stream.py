"""The events of `gemini --output-format stream-json`."""

import itertools

from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript

NAME = "gemini-cli"


def owns_event(event: Fields) -> bool:
    kind = event.tag("type")
    return (kind == "tooluse" and event.has("tool_id")) or (kind == "message" and event.has("role", "delta"))


def read_events(events: list[Fields], transcript: Transcript) -> None:
    for is_streamed, run in itertools.groupby(events, key=lambda event: event.flag("delta")):
        if is_streamed:
            transcript.reply("".join(event.text("content") for event in run))
        else:
            for event in run:
                _read_event(event, transcript)


def _read_event(event: Fields, transcript: Transcript) -> None:
    kind, error = event.tag("type"), event.child("error").get("message")
    if kind == "message":
        transcript.add(event)
    elif kind == "tooluse":
        transcript.call(event.get("tool_name"), event.get("parameters"), event.get("tool_id"))
    elif kind == "toolresult":
        transcript.result(event.get("output") or error, event.get("tool_id"), failed=event.tag("status") == "error")
    elif kind in ("error", "result"):
        transcript.harness(event.get("message") or error)
    elif kind != "init":
        transcript.skip("line of an unknown type", event.text("type"))
