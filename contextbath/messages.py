"""Chat messages: OpenAI and Anthropic shapes in, one shape out."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from contextbath.errors import unknown_name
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
    **dict.fromkeys(("image", "imageurl", "imagefile", "inputimage", "computerscreenshot"), "image"),
    **dict.fromkeys(("audio", "audiourl", "inputaudio"), "audio"),
    **dict.fromkeys(("video", "videourl"), "video"),
    **dict.fromkeys(("document", "file", "inputfile"), "file"),
}
_MEDIA_KEYS = {"source", "data", "base64", "imageurl", "file", "fileid", "filedata", "inputaudio"}
_CALL_BLOCKS = {"tooluse", "toolcall", "servertooluse", "mcptooluse"}
# Providers drop earlier reasoning from the context, so it is neither treated nor counted.
_REASONING_BLOCKS = {"thinking", "redactedthinking", "reasoning"}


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
    if isinstance(raw, BaseModel):
        raw = {"role": getattr(raw, "type", None)} | _plain(raw)  # LangChain's messages have a type and no role
    if not isinstance(raw, Mapping):
        raise ValueError(f"expected an object with a role and content, got {type(raw).__name__}")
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
    for block in map(_plain, content if isinstance(content, list | tuple) else [content]):
        part = respell(block, _BLOCK_KEYS) if isinstance(block, Mapping) else {}
        kind = fold_key(part.get("type", ""))
        if kind in _CALL_BLOCKS:
            calls.append(_call(part))
        elif kind.endswith("toolresult"):
            results.append(_result(part.get("tool_use_id"), part.get("content")))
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
    return message_text(blocks) if any(map(_is_block, blocks)) else as_text(content)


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
    if {"content", "toolcalls", "functioncall", "refusal"}.isdisjoint(map(fold_key, raw)):
        for key in data:
            if key not in _MESSAGE_KEYS:
                raise ValueError(unknown_name("field", as_text(str(key)), ("content", "tool_calls")))


def _declared_calls(data: Json) -> list[ToolCall]:
    calls = data.get("tool_calls", [data["function_call"]] if "function_call" in data else [])
    if not isinstance(calls, list | tuple) or not all(isinstance(call, Mapping | BaseModel) for call in calls):
        raise ValueError("tool_calls must be a list of objects")
    return [_call(respell(_plain(call), _BLOCK_KEYS)) for call in calls]


def _call(data: Json) -> ToolCall:
    inner = data.get("function", data.get("custom"))
    body = respell(inner, _BLOCK_KEYS) if isinstance(inner, Mapping) else data
    return tool_call(data.get("id"), body.get("name"), body.get("arguments", body.get("input", body.get("args"))))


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
    return f"[{media}]" if media else as_text(dict(block))
