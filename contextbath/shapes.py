"""The caller's own messages: which provider takes them as they are, and where their system messages go."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from contextbath.messages import Message, blocks_of
from contextbath.values import Json

_SYSTEM_ROLES = ("system", "developer")
_OPENAI_PARTS = {"text", "image_url", "input_audio", "file", "refusal"}
_ANTHROPIC_BLOCKS = {"text", "image", "document", "search_result", "thinking", "redacted_thinking", "container_upload"}
# Anthropic's system messages that act on the conversation from where they stand.
_SCOPE_KEYS = {"clear_at", "output_config"}
# A reply as its client or a log gives it, which no API takes back.
_FOREIGN_KEYS = {"type", "additional_kwargs", "toolCalls", "toolCallId"}


def as_sent(message: Any) -> Json:
    """A message as a client would send it: a dict as it is, but for our `speaker`, and an object as a dict."""
    if isinstance(message, Message):
        return {}
    fields = _dumped(message)
    if isinstance(content := fields.get("content"), list) and any(isinstance(block, BaseModel) for block in content):
        fields = {**fields, "content": list(map(_dumped, content))}
    if isinstance(calls := fields.get("tool_calls"), list) and any(isinstance(call, BaseModel) for call in calls):
        fields = {**fields, "tool_calls": list(map(_dumped, calls))}
    if fields.get("type") == "message" and "stop_reason" in fields:  # Anthropic's whole response
        return {"role": fields.get("role"), "content": fields.get("content")}
    is_ready = isinstance(fields, dict) and "speaker" not in fields
    return fields if is_ready else {key: value for key, value in fields.items() if key != "speaker"}


def is_openai(message: Json) -> bool:
    role, calls = message.get("role"), message.get("tool_calls") or []
    if role not in (*_SYSTEM_ROLES, "user", "assistant", "tool") or not _FOREIGN_KEYS.isdisjoint(message):
        return False
    if role == "tool" and not _is_name(message.get("tool_call_id")):
        return False
    has_content = _has_content(message) or (message.get("content") is None and role != "tool")
    has_parts = all(block.get("type") in _OPENAI_PARTS for block in blocks_of(message))
    return has_content and has_parts and all(map(_is_openai_call, calls)) and not message.get("function_call")


def is_anthropic(message: Json) -> bool:
    if message.get("role") in _SYSTEM_ROLES:
        return message.keys() <= {"role", "content", *_SCOPE_KEYS}
    is_bare = message.keys() == {"role", "content"} and message["role"] in ("user", "assistant")
    return is_bare and _has_content(message) and all(map(_is_anthropic_block, blocks_of(message)))


def may_be_anthropic(messages: Sequence[Any]) -> bool:
    """Plain text is in either shape, so the rest of the history decides."""
    if any(_field(message, "tool_calls") or _field(message, "role") == "tool" for message in messages):
        return False
    opens_with_system = bool(messages) and _field(messages[0], "role") in _SYSTEM_ROLES
    has_blocks = any(isinstance(_field(message, "content"), list) for message in messages)
    return not opens_with_system or has_blocks or bool(placed_system(messages))


def expired_system(messages: Sequence[Any]) -> set[int]:
    """The system messages that were for one reply, which has been given."""
    last = max((at for at, message in enumerate(messages) if _field(message, "role") == "user"), default=0)
    return {at for at in range(last) if _field(messages[at], "clear_at") == "next_user_message"}


def placed_system(messages: Sequence[Any]) -> set[int]:
    """The system messages that Anthropic takes only after a user message, and never at the front."""
    first = next((at for at, m in enumerate(messages) if _field(m, "role") not in _SYSTEM_ROLES), len(messages))
    later = [at for at in range(first, len(messages)) if _field(messages[at], "role") == "system"]
    if later and any(map(_has_anthropic_blocks, messages)):
        return set(later)
    return {at for at in later if any(_field(messages[at], key) for key in _SCOPE_KEYS)}


def with_system(messages: Sequence[Any], system: Sequence[Any]) -> list[Any]:
    """Put system messages where Anthropic takes them: before the first reply, or last."""
    at = next((at for at, message in enumerate(messages) if _field(message, "role") == "assistant"), len(messages))
    return [*messages[:at], *system, *messages[at:]]


def user_message(text: str, name: str, like: Sequence[Any]) -> Any:
    """A user message in the shape of the others. One dict serves OpenAI's two shapes and Anthropic's."""
    if any(kind.__module__.startswith("langchain_core.") for kind in type(like[-1]).__mro__):
        from langchain_core.messages import HumanMessage

        return HumanMessage(text, id=f"contextbath-{name}")
    return {"role": "user", "content": text}


def _dumped(value: Any) -> Any:
    return value.model_dump(mode="json", exclude_none=True) if isinstance(value, BaseModel) else value


def _field(message: Any, name: str) -> Any:
    return message.get(name) if isinstance(message, Mapping) else getattr(message, name, None)


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and bool(value)


def _has_content(message: Json) -> bool:
    content = message.get("content")
    return isinstance(content, str) or (isinstance(content, list) and len(blocks_of(message)) == len(content))


def _is_openai_call(call: Any) -> bool:
    kind = _field(call, "type")
    body = _field(call, kind) if kind in ("function", "custom") else None
    arguments = _field(body, "arguments" if kind == "function" else "input")
    return _is_name(_field(call, "id")) and _is_name(_field(body, "name")) and isinstance(arguments, str)


def _is_anthropic_block(block: Mapping[Any, Any]) -> bool:
    kind = str(block.get("type"))
    if kind.endswith("tool_use"):
        return _is_name(block.get("id")) and isinstance(block.get("input"), Mapping)
    if kind.endswith("tool_result"):
        return _is_name(block.get("tool_use_id"))
    return kind in _ANTHROPIC_BLOCKS and (kind != "image" or "source" in block)


def _has_anthropic_blocks(message: Any) -> bool:
    blocks = blocks_of(message) if isinstance(message, Mapping) else []
    return any(block.get("type") in ("tool_use", "tool_result", "server_tool_use", "thinking") for block in blocks)
