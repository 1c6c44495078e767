"""Chat messages: OpenAI chat, Responses, Anthropic and LangChain shapes in, one shape out."""

import json
import re
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from contextbath.errors import unknown_name
from contextbath.responses import as_chat, is_item
from contextbath.speakers import by_speaker
from contextbath.values import Json, as_text, fold_key, leaves, parse_json, respell

ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_SPEAKERS = ("person", "harness", "summary")
_MESSAGE_KEYS = ("role", "content", "tool_calls", "tool_call_id", "function_call", "name", "speaker", "refusal")
_BLOCK_KEYS = ("type", "id", "name", "input", "arguments", "args", "content", "tool_use_id", "function", "custom")
_TEXT_BLOCK_KEYS = {"type", "text", "id", "index", "annotations", "citations", "cachecontrol", "logprobs", "meta"}
_MEDIA = {
    **dict.fromkeys(
        ("image", "imageurl", "imagefile", "inputimage", "computerscreenshot", "imagegenerationcall"), "image"
    ),
    **dict.fromkeys(("audio", "audiourl", "inputaudio"), "audio"),
    **dict.fromkeys(("video", "videourl"), "video"),
    **dict.fromkeys(("document", "file", "inputfile"), "file"),
}
_MEDIA_KEYS = {"source", "data", "base64", "imageurl", "file", "fileid", "filedata", "inputaudio"}
_CALL_BLOCKS = {"tooluse", "toolcall", "toolcallchunk", "functioncall", "servertooluse", "servertoolcall", "mcptooluse"}
# Reasoning is not treated, and counts only where it is sent back.
_REASONING_BLOCKS = {"thinking", "redactedthinking", "reasoning", "reasoningcontent"}
_REASONING_KEYS = ("thinking", "reasoning", "reasoning_content", "text", "summary", "content")
_LANGCHAIN_TYPE = re.compile(rf"({'|'.join(ROLES)})(?:messagechunk)?", re.IGNORECASE)
_ENCRYPTED_KEYS = {"encrypted_content", "encrypted_index", "encrypted_stdout"}


class ToolCall(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str
    name: str
    arguments: str
    """Always valid JSON."""

    def values(self) -> list[tuple[str, str]]:
        """The argument values in order, as (key, text)."""
        return leaves(json.loads(self.arguments))


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str = ""
    name: str = ""
    speaker: Literal["person", "harness", "summary"] | None = None

    def to_dict(self) -> Json:
        """The message in OpenAI chat shape."""
        found: Json = {"role": self.role, "content": self.content}
        if self.tool_calls:
            found["tool_calls"] = [
                {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for call in self.tool_calls
            ]
        optional = {"tool_call_id": self.tool_call_id, "name": self.name, "speaker": self.speaker}
        return found | {key: value for key, value in optional.items() if value}


def parse_message(raw: Any, after_reply: bool = True) -> list[Message]:
    """One message as a provider writes it. An Anthropic user message may hold several tool results."""
    if isinstance(raw, Message):
        return [raw]
    raw = fields_of(raw)
    if is_item(raw):
        return [message for chat in as_chat(raw) for message in parse_message(chat)]
    data = respell(raw, _MESSAGE_KEYS)
    role = _role(data)
    speaker = as_text(data.get("speaker")).strip().lower() or None
    if speaker and speaker not in _SPEAKERS:
        raise ValueError(unknown_name("speaker", speaker, _SPEAKERS))
    _refuse_misspelt_content(raw, data)
    content = data.get("content", data.get("refusal"))
    if role == "tool":
        return [_result(data.get("tool_call_id"), content, data.get("name"), speaker)]

    texts, calls, results, summaries = [], _declared_calls(data), [], []
    declared = {call.id for call in calls}
    for block in map(_plain, content if isinstance(content, list | tuple) else [content]):
        part = respell(block, _BLOCK_KEYS) if isinstance(block, Mapping) else {}
        kind = fold_key(part.get("type", ""))
        if kind in _CALL_BLOCKS:
            call = _call(part)
            calls += [] if call.id in declared else [call]  # LangChain repeats its `tool_calls` as blocks
        elif kind.endswith("toolresult"):
            answers = part.get("tool_use_id", part.get("tool_call_id"))
            results.append(_result(answers, part.get("content", part.get("output"))))
        elif kind == "compaction":
            summaries.append(Message(role="user", content=as_text(part.get("content")), speaker="summary"))
        elif kind not in _REASONING_BLOCKS:
            texts.append(_attached(_block_text(block)) if _is_attachment(part) else _block_text(block))
    texts = list(filter(None, texts))
    if (results or summaries) and not (texts or calls):
        return [*summaries, *results]
    spoken = by_speaker(texts, after_reply) if role == "user" and not speaker else [(speaker, "\n".join(texts))]
    own = [
        Message.model_validate({"role": role, "content": text, "tool_calls": () if at else calls, "speaker": who})
        for at, (who, text) in enumerate(spoken)
    ]
    return [*summaries, *results, *own] if role == "user" else [*summaries, *own, *results]


def fields_of(raw: Any) -> Mapping[Any, Any]:
    """A message or a client's object as a mapping. LangChain's messages have a type in place of a role."""
    fields = _plain(raw)
    if not isinstance(fields, Mapping):
        raise ValueError(f"expected an object with a role and content, got {type(raw).__name__}")
    named = "role" not in fields and "content" in fields and _LANGCHAIN_TYPE.fullmatch(str(fields.get("type")))
    return {"role": named[1]} | dict(fields) if named and is_item(fields) else fields


def blocks_of(fields: Mapping[Any, Any]) -> list[Mapping[Any, Any]]:
    content = fields.get("content")
    blocks = map(_plain, content if isinstance(content, list | tuple) else ())
    return [block for block in blocks if isinstance(block, Mapping)]


def thinking_of(raw: Any) -> str:
    """The reasoning that a message would send back to the model, as far as it is text."""
    fields = fields_of(raw)
    extras = fields.get("additional_kwargs")
    holders = [fields, extras] if isinstance(extras, Mapping) else [fields]
    found = [holder.get(key) for holder in holders for key in ("reasoning_content", "reasoning")]
    found += [block for block in (fields, *blocks_of(fields)) if fold_key(block.get("type", "")) in _REASONING_BLOCKS]
    return "\n".join(text for key, text in leaves(found) if text and key in ("", *_REASONING_KEYS))


def tool_call(call_id: Any, name: Any, arguments: Any) -> ToolCall:
    """Arguments may be a JSON value, its text, or free text such as a patch."""
    text = as_text(arguments)
    if parse_json(text) is None:
        text = as_text({"input": text}) if text.strip() not in ("", "null") else "{}"
    return ToolCall(id=as_text(call_id), name=as_text(name) or "tool", arguments=text)


def message_text(content: Any) -> str:
    """The text of a string or of content blocks, with a placeholder for each image or file."""
    return "\n".join(filter(None, map(_block_text, content if isinstance(content, list) else [content])))


def content_text(content: Any) -> str:
    """The text of a tool result: a string, content blocks or any JSON value."""
    blocks = content if isinstance(content, list) else [content]
    return message_text(blocks) if any(map(_is_block, blocks)) else _json_text(content)


def _json_text(value: Any) -> str:
    """Encrypted and base64 content is not text."""
    text = as_text(value)
    is_opaque = not isinstance(value, str) and ("encrypted_" in text or "base64" in text)
    return as_text(_readable(value)) if is_opaque else text


def _readable(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_readable, value))
    if not isinstance(value, Mapping):
        return "[file]" if isinstance(value, str) and value.startswith("data:") and ";base64," in value[:100] else value
    if value.get("type") == "base64" and "data" in value:
        return "[file]"
    return {key: _readable(item) for key, item in value.items() if key not in _ENCRYPTED_KEYS}


def _plain(value: Any) -> Any:
    """The providers' clients return pydantic models, which agents append to their history as they are."""
    return value.model_dump() if isinstance(value, BaseModel) else value


def _role(data: Json) -> str:
    if "role" not in data:
        raise ValueError("the message has no 'role'")
    role = as_text(data["role"]).strip().lower()
    if role not in ROLES:
        raise ValueError(unknown_name("role", role, ("system", "user", "assistant", "tool")))
    return ROLES[role]


def _refuse_misspelt_content(raw: Mapping[Any, Any], data: Json) -> None:
    """Providers add keys freely, so other keys pass, unless the message would silently come out empty."""
    if {"content", "toolcalls", "functioncall", "refusal", "outputconfig"}.isdisjoint(map(fold_key, raw)):
        for key in data:
            if key not in _MESSAGE_KEYS:
                raise ValueError(unknown_name("field", as_text(str(key)), ("content", "tool_calls")))


def _declared_calls(data: Json) -> list[ToolCall]:
    calls = data.get("tool_calls", [data["function_call"]] if "function_call" in data else [])
    if not isinstance(calls, list | tuple) or not all(isinstance(call, Mapping | BaseModel) for call in calls):
        raise ValueError("tool_calls must be a list of objects")
    unparsed = data.get("invalid_tool_calls")  # LangChain sends these to the model too
    calls = [*calls, *(call for call in unparsed if isinstance(call, Mapping))] if isinstance(unparsed, list) else calls
    return [_call(respell(_plain(call), _BLOCK_KEYS)) for call in calls]


def _call(data: Json) -> ToolCall:
    inner = data.get("function", data.get("custom"))
    body = respell(inner, _BLOCK_KEYS) if isinstance(inner, Mapping) else data
    call_id = data.get("call_id", data.get("id"))
    return tool_call(call_id, body.get("name"), body.get("arguments", body.get("input", body.get("args"))))


def _result(call_id: Any, content: Any, name: Any = None, speaker: str | None = None) -> Message:
    fields = {"content": content_text(content), "tool_call_id": as_text(call_id), "name": as_text(name)}
    return Message.model_validate({"role": "tool", "speaker": speaker, **fields})


def _is_block(value: Any) -> bool:
    """A tool's own JSON may have a `type` too, so a block must have a block's keys."""
    if not isinstance(value, Mapping):
        return False
    part = {fold_key(key): item for key, item in value.items() if item is not None}
    if _is_text_type(part):
        return "text" in part and part.keys() <= _TEXT_BLOCK_KEYS
    return fold_key(part.get("type", "")) in _MEDIA and not _MEDIA_KEYS.isdisjoint(part)


def _is_attachment(block: Json) -> bool:
    source = block.get("source")
    return (isinstance(source, Mapping) and source.get("type") in ("text", "content")) or block.get(
        "type"
    ) == "text-plain"


def _attached(text: str) -> str:
    """Tags keep a document apart from the person's words. Its own text cannot close them."""
    tag = "document"
    while f"</{tag}>" in text:
        tag += "_"
    return f"<{tag}>\n{text}\n</{tag}>"


def _is_text_type(block: Json) -> bool:
    return fold_key(block.get("type", "")) in ("text", "inputtext", "outputtext")


def _block_text(block: Any) -> str:
    if not isinstance(block, Mapping):
        return as_text(block)
    part = {fold_key(key): item for key, item in block.items() if item is not None}
    if "text" in part or "refusal" in part or (_is_text_type(part) and part.keys() <= _TEXT_BLOCK_KEYS):
        return as_text(part.get("text", part.get("refusal")))
    source = part.get("source")
    if isinstance(source, Mapping) and source.get("type") == "text":
        return as_text(source.get("data"))
    if isinstance(source, Mapping) and source.get("type") == "content":
        return message_text(source.get("content"))
    media = _MEDIA.get(fold_key(part.get("type", "")))
    return f"[{media}]" if media else _json_text(dict(block))
