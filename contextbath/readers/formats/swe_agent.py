"""SWE-agent `.traj` files. `history` is the conversation, and `trajectory` repeats it."""

from collections.abc import Iterator

from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript

NAME = "swe-agent"


def owns_record(record: Fields) -> bool:
    return any(entry.has("role") and entry.has_any("agent", "message_type") for entry in record.peek("history")[:3])


def read_record(record: Fields) -> Iterator[Transcript]:
    transcript = Transcript(NAME)
    for entry in record.children("history"):
        role, content = entry.tag("role"), entry.get("content")
        if entry.flag("is_demo"):
            # A worked example of another task, sent with every run as the system prompt is.
            transcript.system(content)
        elif role == "tool":
            ids = entry.get("tool_call_ids", "tool_call_id")
            transcript.result(content, ids[0] if isinstance(ids, list) and ids else ids or None)
        elif role == "user" and transcript.last_role == "assistant":
            transcript.result(content)
        elif role == "user":
            (transcript.harness if transcript.has_begun else transcript.person)(content)
        elif role == "assistant" and not entry.get("tool_calls") and entry.text("action").strip():
            transcript.reply(entry.get("thought", "content"))
            transcript.call("bash", {"command": entry.text("action").strip()})
        else:
            transcript.add(entry)
    transcript.ignore(record.get("trajectory"), record.get("replay_config"))
    yield transcript
