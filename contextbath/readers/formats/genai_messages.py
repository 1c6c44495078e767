"""Messages in the shape of OpenTelemetry's GenAI conventions: a role and typed `parts`."""

from contextbath.readers.blocks import Call, Part, Result, Unknown, placeholder
from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript

NAME = "opentelemetry"
_CALLS, _RESULTS = ("toolcall", "servertoolcall"), ("toolcallresponse", "servertoolcallresponse")


def owns_event(event: Fields) -> bool:
    parts = event.peek("parts") if event.has("role") else ()
    return any(part.has("type") and (part.has_any("content", "name") or part.tag("type") in _RESULTS) for part in parts)


def read_events(events: list[Fields], transcript: Transcript) -> None:
    for message in events:
        if message.has("parts"):
            transcript.add_parts(message.text("role"), map(_part, message.children("parts")), message.place)
        else:
            transcript.add(message)


def _part(part: Fields) -> Part:
    kind = part.tag("type")
    if kind == "text":
        return part.text("content", "text")
    if kind in _CALLS:
        return Call(part.get("name"), part.get("arguments", "server_tool_call"), part.get("id"))
    if kind in _RESULTS:
        return Result(part.get("response", "result", "server_tool_call_response"), part.get("id"), part.get("name"))
    if kind in ("blob", "uri", "file", "binary") or kind.endswith("url"):
        return placeholder(part.text("modality", "mime_type", "media_type") or kind)
    return "" if kind in ("reasoning", "thinking") else Unknown(part)
