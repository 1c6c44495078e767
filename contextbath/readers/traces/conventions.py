"""Where each family of instrumentation keeps a model call's messages among a span's attributes and events."""

import re
from typing import Any

from contextbath.readers.fields import Fields
from contextbath.readers.recorder import usage_from_total
from contextbath.readers.traces.attributes import Attributes
from contextbath.readers.traces.payloads import decoded
from contextbath.recording import Usage
from contextbath.values import Json

Events = list[tuple[str, Attributes]]
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")


def prompt_of(span: Attributes, events: Events) -> Any:
    messages = (
        [_openinference(item) for item in span.listed("llm.input_messages")]
        or decoded(span.get("gen_ai.input.messages", "ai.prompt.messages"))
        or [_numbered(item, "user") for item in span.listed("gen_ai.prompt")]
        or [_of_event(body, role[1]) for name, body in events if (role := _MESSAGE_EVENT.fullmatch(name))]
    )
    if not messages:
        return decoded(span.text("gcp.vertex.agent.llm_request", "gen_ai.prompt"))
    return {"system": decoded(span.get("gen_ai.system_instructions")), "messages": messages}


def reply_of(span: Attributes, events: Events) -> Any:
    whole = decoded(span.get("gen_ai.output.messages"))
    calls = [Fields(call) for call in decoded(span.get("ai.response.toolcalls")) or () if isinstance(call, dict)]
    blocks = [call.replacing(type="tool-call").raw for call in calls]
    if text := span.text("ai.response.text"):
        blocks.insert(0, {"type": "text", "text": text})
    return (
        [_openinference(item) for item in span.listed("llm.output_messages")]
        or whole
        or [_numbered(item, "assistant") for item in span.listed("gen_ai.completion")]
        or [_of_choice(body) for name, body in events if name == "gen_ai.choice"][:1]
        or ([{"role": "assistant", "content": blocks}] if blocks else None)
        or decoded(span.text("gcp.vertex.agent.llm_response", "gen_ai.completion"))
    )


def usage_of(span: Attributes) -> Usage:
    def count(openinference: str, *others: str) -> int:
        return span.count(f"llm.token_count.{openinference}", *(f"gen_ai.usage.{name}" for name in others))

    return usage_from_total(
        count("prompt", "input_tokens", "prompt_tokens"),
        count("completion", "output_tokens", "completion_tokens"),
        count("prompt_details.cache_read", "cache_read.input_tokens", "cache_read_input_tokens"),
        count(
            "prompt_details.cache_write",
            "cache_write.input_tokens",
            "cache_creation.input_tokens",
            "cache_creation_input_tokens",
        ),
    )


def _openinference(item: Attributes) -> Json:
    parts = [
        part.text("message_content.text") or ("[image]" if part.text("message_content.type") == "image" else "")
        for part in item.listed("message.contents")
        if part.text("message_content.type") != "reasoning"
    ]
    calls = [
        {
            key: call.get(f"tool_call.{name}")
            for key, name in (("id", "id"), ("name", "function.name"), ("arguments", "function.arguments"))
        }
        for call in item.listed("message.tool_calls")
    ]
    if name := item.text("message.function_call_name"):
        calls.append({"name": name, "arguments": item.get("message.function_call_arguments_json")})
    content = "\n".join(dict.fromkeys(filter(None, [item.text("message.content"), *parts])))
    return _message(item.text("message.role") or "user", content, calls, item.text("message.tool_call_id"))


def _numbered(item: Attributes, role: str) -> Json:
    """OpenLLMetry's `gen_ai.prompt.0.role` and so on."""
    return _message(
        item.text("role") or role, item.get("content"), _calls(item, "tool_calls"), item.text("tool_call_id")
    )


def _of_event(body: Attributes, role: str) -> Json:
    content = body.get("content", "gen_ai.event.content")
    return _message(role, content, _calls(body, "tool_calls"), body.text("id") if role == "tool" else "")


def _of_choice(body: Attributes) -> Json:
    whole = decoded(body.text("message"))
    message = Attributes(
        whole if isinstance(whole, dict) else {"content": body.text("message")} if whole else body.get("message")
    )
    return _message(
        "assistant", message.get("content"), _calls(message, "tool_calls") or _calls(body, "tool_calls"), ""
    )


def _calls(item: Attributes, name: str) -> list[Json]:
    return [
        {"id": call.get("id"), **{key: call.get(key, f"function.{key}") for key in ("name", "arguments")}}
        for call in item.listed(name)
    ]


def _message(role: str, content: Any, calls: list[Json], answers: str) -> Json:
    """Some libraries keep Anthropic's `user` role on a result."""
    message = {"role": "tool" if answers else role, "content": content or ""}
    return message | ({"tool_calls": calls} if calls else {}) | ({"tool_call_id": answers} if answers else {})
