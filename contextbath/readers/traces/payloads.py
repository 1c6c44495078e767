"""The messages in what a traced model call was given or gave back. Each library records them in its own shape."""

from typing import Any

from contextbath.messages import Message
from contextbath.readers.fields import Fields
from contextbath.readers.formats import openai_chat
from contextbath.readers.formats.logs import format_of_events
from contextbath.readers.transcript import Transcript
from contextbath.values import as_text, parse_json

_HOLDERS = ("messages", "contents", "input", "prompt", "output", "message", "content")


def decoded(value: Any) -> Any:
    """Exports hold JSON as text, at times twice over."""
    for _ in range(2):
        if isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
            parsed = parse_json(value)
            value = value if parsed is None else parsed
    return value


def messages_of(payload: Any, role: str, place: str, transcript: Transcript) -> list[Message]:
    """Bare text is `role`'s. What is not understood is counted in `transcript`."""
    scratch = Transcript("")
    scratch.skipped, scratch.kept_as_text = transcript.skipped, transcript.kept_as_text
    value = decoded(payload)
    body = Fields(value)
    scratch.system(_system_of(body))
    events = [_tidied(event) for event in _events(value, role, place) if not _defines_a_tool(event)]
    (format_of_events(events) or openai_chat).read_events(events, scratch)
    return scratch.messages()


def _system_of(body: Fields) -> Any:
    given = body.get("system", "instructions", "system_instruction") or body.child("config").get("system_instruction")
    parts = Fields(given).get("parts") or given
    return [Fields(part).get("text", "content") or part for part in parts] if isinstance(parts, list) else parts


def _events(value: Any, role: str, place: str) -> list[Fields]:
    body = Fields(value, place)
    if value in (None, "", [], {}):
        return []
    if isinstance(value, list):
        # LangChain sends a batch of one.
        items = [Fields(item, place) for item in (value[0] if isinstance(value[0], list) else value)]
        if format_of_events(items):
            return items
    elif format_of_events([body]):
        return [body]
    elif choices := body.peek("choices") or body.peek("candidates"):
        return _events(choices[0].get("message", "content", "text"), role, place)
    elif (inner := body.get(*_HOLDERS)) and (isinstance(inner, list | dict) or body.has("model") or len(value) == 1):
        return _events(decoded(inner), role, place)
    is_blocks = isinstance(value, list) and all(Fields(item).has("type") for item in value)
    return [Fields({"role": role, "content": value if is_blocks else as_text(value)}, place)]


def _tidied(message: Fields) -> Fields:
    """Langfuse leaves LangChain's calls among its extras, and some libraries save blocks as JSON text."""
    if not message.has("role"):
        return message
    extras, changes = message.child("additional_kwargs"), {}
    for key in ("tool_calls", "tool_call_id"):
        if extras.has(key) and not message.get(key):
            changes[key] = extras.get(key)
    content = message.get("content")
    blocks = decoded(content) if message.tag("role") != "tool" and str(content).startswith("[") else None
    if blocks and isinstance(blocks, list) and all(Fields(block).has("type") for block in blocks):
        changes["content"] = blocks
    if not message.has_any("content", "parts", "type"):
        changes["content"] = ""
    return message.replacing(**changes) if changes else message


def _defines_a_tool(message: Fields) -> bool:
    """Langfuse lists the tools on offer as `tool` messages."""
    offer = Fields(decoded(message.get("content")) if message.tag("role") == "tool" else None)
    is_schema = offer.child("function").has("name") or (
        offer.has("name") and offer.has_any("input_schema", "parameters")
    )
    return is_schema and not message.has("tool_call_id")
