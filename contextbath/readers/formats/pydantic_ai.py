"""Pydantic AI's requests and responses, as `all_messages_json()` writes them."""

from collections.abc import Iterator

from contextbath.readers.blocks import Call, Part, Result, Unknown, placeholder
from contextbath.readers.fields import Fields
from contextbath.readers.recorder import usage_from_total
from contextbath.readers.transcript import Transcript

NAME = "pydantic-ai"
_COUNTS = ("output_tokens", "cache_read_tokens", "cache_write_tokens", "cache_write_1h_tokens")
_SETTINGS = ("instruction", "toolavailability", "capability", "modelsettings")


def owns_event(event: Fields) -> bool:
    return any(part.has("part_kind") for part in event.peek("parts"))


def read_events(events: list[Fields], transcript: Transcript) -> None:
    instructions = ""
    for message in events:
        # Each request repeats them.
        if message.text("instructions") not in ("", instructions):
            transcript.system(instructions := message.text("instructions"))
        counts = message.child("usage")
        usage = usage_from_total(counts.count("input_tokens", "request_tokens"), *map(counts.count, _COUNTS))
        usage = usage._replace(output=usage.output or counts.count("response_tokens"))
        transcript.record.call(usage, message.get("timestamp"), message.text("model_name"))
        if message.tag("kind") == "response":
            _read_response(message, transcript)
        elif message.has("parts"):
            for part in message.children("parts"):
                _read_request_part(part, transcript)
        else:
            transcript.skip("message of an unknown kind", message.text("kind"))


def _read_response(message: Fields, transcript: Transcript) -> None:
    parts: list[Part] = []
    for part in message.children("parts"):
        kind = part.tag("part_kind")
        if kind == "compaction":
            transcript.summary(part.get("content"))
        elif kind in ("text", "speech"):
            parts.append(part.text("content", "transcript"))
        elif kind.endswith("toolcall"):
            parts.append(Call(part.get("tool_name"), part.get("args"), part.get("tool_call_id")))
        elif kind.endswith("toolreturn"):
            parts.append(_result(part))
        elif kind == "file":
            parts.append(placeholder(part.child("content").text("media_type")))
        elif kind != "thinking":
            parts.append(Unknown(part))
    transcript.add_parts("assistant", parts, message.place)


def _read_request_part(part: Fields, transcript: Transcript) -> None:
    kind = part.tag("part_kind")
    if kind == "systemprompt":
        transcript.system(part.get("content"))
    elif kind in ("userprompt", "speech"):
        transcript.add_parts("user", _prompt(part), part.place)
    elif kind.endswith("toolreturn") or (kind == "retryprompt" and part.has("tool_name")):
        transcript.result(*_result(part))
    elif kind.startswith("retry"):
        transcript.harness(part.text("content"))
    elif kind.startswith(_SETTINGS):
        transcript.ignore(part)
    else:
        transcript.skip("block of an unknown type", part.text("part_kind"))


def _result(part: Fields) -> Result:
    failed = part.tag("part_kind") == "retryprompt" or part.tag("outcome") not in ("", "success")
    return Result(part.get("content"), part.get("tool_call_id"), part.get("tool_name"), failed)


def _prompt(part: Fields) -> Iterator[Part]:
    content = part.get("content", "transcript")
    for item in map(Fields, content if isinstance(content, list) else [content or ""]):
        kind = item.tag("kind")
        if isinstance(item.raw, str) or kind.endswith("content"):
            yield item.text("content") if kind else item.raw
        elif kind in ("binary", "uploadedfile") or kind.endswith("url"):
            yield placeholder(item.text("media_type") or kind)
        elif kind != "cachepoint":
            yield Unknown(item)
