"""Pydantic AI's capability. Only the request changes: the run keeps the whole history."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pydantic_ai import FunctionToolset, RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelMessage, ModelRequest, UserPromptPart
from pydantic_ai.models import ModelRequestContext

from contextbath.session.api import Session
from contextbath.session.recall import TOOL_DESCRIPTION
from contextbath.values import Json

# System prompts, and the framework's records of instructions, settings and tools, which hold from where they stand.
_STANDING_PARTS = ("system-prompt", "instruction-baseline", "-delta")
_SAID_PARTS = ("user-prompt", "speech")


@dataclass
class SessionCapability(AbstractCapability[Any]):
    session: Session
    tool: str
    _history: list[Json] | None = field(default=None, init=False, repr=False)
    """As this run's last request had it, after any history processor."""

    @classmethod
    def get_serialization_name(cls) -> None:
        """A session cannot be written in an agent's spec."""

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        return replace(self)

    def get_toolset(self) -> FunctionToolset[Any]:
        def recall(ctx: RunContext[Any], query: str) -> str:
            return self.session.recall(query, messages=self._history or list(map(_as_chat, ctx.messages)))

        tools = FunctionToolset[Any](id="contextbath")
        tools.add_function(recall, takes_ctx=True, name=self.tool, description=TOOL_DESCRIPTION)
        return tools

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        return replace(request_context, messages=await asyncio.to_thread(self._compacted, request_context.messages))

    def _compacted(self, messages: list[ModelMessage]) -> list[ModelMessage]:
        self._history = history = list(map(_as_chat, messages))
        handover, *kept = self.session.compact(history, recall_tool=self.tool)
        if handover is history[0]:
            return messages
        start = len(messages) - len(kept)
        requests = [message for message in messages[:start] if isinstance(message, ModelRequest)]
        standing = [part for request in requests for part in request.parts if _stands(part)]
        prompt = UserPromptPart(handover["content"])
        # With the time of the last message that it replaces, it is the same in every request.
        prompt.timestamp = messages[start - 1].timestamp or prompt.timestamp
        return [ModelRequest([*standing, prompt]), *messages[start:]]


def _stands(part: Any) -> bool:
    return part.part_kind.endswith(_STANDING_PARTS) and getattr(part, "scope", None) != "request"


def _as_chat(message: ModelMessage) -> Json:
    """One message in Anthropic's shape, which can hold results and a prompt together."""
    if message.kind == "response":
        return {"role": "assistant", "content": [block for part in message.parts for block in _blocks(part)]}
    has_prompt = any(part.part_kind in _SAID_PARTS for part in message.parts)
    blocks = [
        _as_data(block) if has_prompt and part.part_kind not in _SAID_PARTS else block
        for part in message.parts
        for block in _blocks(part)
    ]
    return {"role": "user", "content": blocks, "speaker": None if has_prompt else "harness"}


def _as_data(block: Json) -> Json:
    """What the framework puts beside a prompt must not pass for the person's words."""
    return {"type": "document", "source": {"type": "text", "data": block["text"]}} if "text" in block else block


def _blocks(part: Any) -> Sequence[Json]:
    kind, content = part.part_kind, getattr(part, "content", None)
    if hasattr(part, "args_as_json_str"):
        return [{"type": "tool_use", "id": part.tool_call_id, "name": part.tool_name, "input": part.args_as_json_str()}]
    if hasattr(part, "model_response_str"):
        # The result of a provider's own tool stays a value, so that its encrypted fields are told from text.
        is_value = kind == "builtin-tool-return" and isinstance(content, dict | list)
        result = part.model_response_object() if is_value else part.model_response_str()
        return [{"type": "tool_result", "tool_use_id": part.tool_call_id, "content": result}]
    if kind == "retry-prompt" and part.tool_name:
        return [{"type": "tool_result", "tool_use_id": part.tool_call_id, "content": part.model_response()}]
    if kind in ("retry-prompt", "retry-feedback"):
        return [_text(part.model_response())]
    if kind in ("thinking", "compaction"):
        return [{"type": kind, "content": content}]
    if kind.endswith(_STANDING_PARTS):
        return []
    items = content if isinstance(content, list | tuple) else [content or getattr(part, "transcript", "")]
    return [_text(item) for item in items if item and getattr(item, "kind", "") != "cache-point"]


def _text(item: Any) -> Json:
    text = item if isinstance(item, str) else getattr(item, "content", None)
    return {"type": "text", "text": text if isinstance(text, str) else "[file]"}
