"""Amazon Bedrock's Converse API, whose blocks have no type: each has one key that names it."""

from collections.abc import Iterator

from contextbath.readers.blocks import Call, Part, Result, Unknown
from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript

NAME = "bedrock"
_MEDIA = {"image": "[image]", "video": "[video]", "audio": "[audio]", "document": "[file]"}
_OWN_BLOCKS = ("toolUse", "toolResult", "reasoningContent", "guardContent", "citationsContent", "cachePoint", *_MEDIA)


def owns_event(event: Fields) -> bool:
    blocks = event.peek("content") if event.tag("role") in ("user", "assistant") else ()
    return any(not block.has("type") and block.has_any(*_OWN_BLOCKS) for block in blocks)


def read_events(events: list[Fields], transcript: Transcript) -> None:
    for message in events:
        if isinstance(message.get("content"), list):
            transcript.add_parts(message.text("role"), _parts(message), message.place)
        else:
            transcript.add(message)


def _parts(holder: Fields) -> Iterator[Part]:
    for block in holder.children("content"):
        call, result = block.child("toolUse"), block.child("toolResult")
        if block.has_any("text", "json"):
            yield block.text("text", "json")
        elif block.has("toolUse"):
            yield Call(call.get("name"), call.get("input"), call.get("toolUseId"))
        elif block.has("toolResult"):
            inner = list(_parts(result))
            output = "\n".join(part for part in inner if isinstance(part, str))
            yield Result(output, result.get("toolUseId"), failed=result.tag("status") == "error")
            yield from (part for part in inner if isinstance(part, Unknown))
        elif block.has("guardContent"):
            yield block.child("guardContent", "text").text("text") or "[image]"
        elif block.has_any("citationsContent", "searchResult"):
            yield from _parts(Fields(block.get("citationsContent", "searchResult"), block.place))
        elif block.has_any(*_MEDIA):
            yield next(mark for key, mark in _MEDIA.items() if block.has(key))
        elif not block.has_any("reasoningContent", "cachePoint"):
            yield Unknown(block)
