"""Inspect's evaluation logs: a transcript for each sample."""

from collections.abc import Iterator
from typing import Any

from contextbath.messages import content_text, message_text
from contextbath.readers.blocks import Call, Part, Result, Unknown, placeholder
from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript
from contextbath.values import fold_key

NAME = "inspect"
_ATTACHMENT = "attachment://"
# What Inspect's own agents say in the user's place.
_STAND_INS = ("Please proceed to the next step using your best judgement", "Your submission was incorrect.")


def owns_event(event: Fields) -> bool:
    """A function is named by a string, and not by an object."""
    holders = [event, *event.peek("tool_calls")] if event.has("role") else []
    return any(isinstance(holder.get("function"), str) for holder in holders)


def owns_record(record: Fields) -> bool:
    is_log = record.has_any("eval", "version") and any(sample.has("messages") for sample in record.peek("samples"))
    return is_log or record.has("messages", "epoch", "target")


def read_record(record: Fields) -> Iterator[Transcript]:
    for sample in record.children("samples") if record.has("samples") else [record]:
        transcript = Transcript(NAME)
        attachments = sample.get("attachments")
        messages = _resolved(sample.get("messages"), attachments if isinstance(attachments, dict) else {})
        read_events(Fields({"messages": messages}, sample.place).children("messages"), transcript)
        # The rest is the task's set-up, its scores, and events that repeat the messages.
        for holder in (record, sample):
            transcript.ignore(
                *(part for key, part in holder.raw.items() if fold_key(key) not in ("samples", "messages"))
            )
        yield transcript


def read_events(events: list[Fields], transcript: Transcript) -> None:
    for message in events:
        role, content = message.tag("role"), message.get("content")
        if role == "tool":
            error = message.child("error").text("message") or message.text("error")
            output = "\n".join(filter(None, [error, _output(message)]))
            transcript.result(output, message.get("tool_call_id"), message.get("function"), message.has("error"))
        elif role == "user" and message.child("metadata").flag("summary"):
            transcript.summary(content)
        elif role == "user" and (message.get("tool_call_id") or message_text(content).lstrip().startswith(_STAND_INS)):
            transcript.harness(content)
        else:
            calls = [Call(*map(call.get, ("function", "arguments", "id"))) for call in message.children("tool_calls")]
            transcript.add_parts(message.text("role"), [*_parts(content), *calls], message.place)


def _output(message: Fields) -> str:
    content = message.get("content")
    if not isinstance(content, list):
        return content_text(content)
    return "\n".join(part for part in _parts(content) if isinstance(part, str))


def _parts(content: Any) -> Iterator[Part]:
    for block in map(Fields, content if isinstance(content, list) else [content or ""]):
        kind = block.tag("type")
        if isinstance(block.raw, str) or kind == "text":
            yield block.text("text") if kind else block.raw
        elif kind == "tooluse":
            yield Call(block.text("name") or block.get("tool_type"), block.get("arguments"), block.get("id"))
            yield Result(block.get("error") or block.get("result"), block.get("id"), failed=bool(block.get("error")))
        elif kind in ("image", "audio", "video", "document"):
            yield placeholder(kind)
        elif kind not in ("reasoning", "data"):
            yield Unknown(block)


def _resolved(value: Any, attachments: dict[str, Any]) -> Any:
    """Long texts are stored once, and named by their hash."""
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    is_named = isinstance(value, str) and value.startswith(_ATTACHMENT)
    return attachments.get(value.removeprefix(_ATTACHMENT), value) if is_named else value
