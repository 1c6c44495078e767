"""LangChain messages, as `messages_to_dict`, `dumpd` and `model_dump` write them."""

from typing import Any

from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript

NAME = "langchain"
_KINDS = {"human", "ai", "system", "tool", "function", "chat", "remove"}
# Providers repeat `tool_calls` as blocks of the content.
_CALL_BLOCKS = {"tooluse", "toolcall", "functioncall"}


def owns_event(event: Fields) -> bool:
    kind, body = _unwrap(event)
    if body is event and kind not in ("human", "ai") and not event.has("additional_kwargs"):
        return False
    return kind in _KINDS and body.has("content")


def read_events(events: list[Fields], transcript: Transcript) -> None:
    for event in events:
        kind, body = _unwrap(event)
        extras = body.child("additional_kwargs")
        if extras.tag("lc_source") == "summarization":
            transcript.summary(body.get("content"))
        elif kind in ("tool", "function"):
            failed = body.tag("status") == "error"
            transcript.result(body.get("content"), body.get("tool_call_id"), body.get("name"), failed)
        elif kind == "ai":
            calls = [call.raw for call in body.children("tool_calls") + body.children("invalid_tool_calls")]
            content = _after_server_tools(body.get("content"), transcript)
            content = _without_calls(content) if calls else content
            legacy = {"tool_calls": extras.get("tool_calls"), "function_call": extras.get("function_call")}
            message = {"role": "assistant", "content": content, **({"tool_calls": calls} if calls else legacy)}
            transcript.add(Fields(message, event.place), joins=True)
        elif kind != "remove":
            transcript.add(body.replacing(role=body.get("role") or kind or None))


def _unwrap(event: Fields) -> tuple[str, Fields]:
    kind, body, path = event.tag("type"), event, event.get("id")
    if kind == "constructor" and isinstance(path, list) and path:
        kind, body = str(path[-1]).lower(), event.child("kwargs")
    elif event.child("data").has("content"):
        body = event.child("data")
    return kind.removesuffix("chunk").removesuffix("message"), body


def _after_server_tools(content: Any, transcript: Transcript) -> Any:
    """Read a reply up to the last tool that the provider ran, and return the rest."""
    transcript.end_reply()
    rest: list[Any] = []
    for block in map(Fields, content if isinstance(content, list) else ()):
        kind = block.tag("type")
        if kind not in ("servertoolcall", "servertoolresult"):
            rest.append(block.raw)
            continue
        transcript.add(Fields({"role": "assistant", "content": _without_calls(rest)}), joins=True)
        rest = []
        if kind == "servertoolcall":
            transcript.call(block.get("name"), block.get("args"), block.get("id"))
        else:
            transcript.result(block.get("output"), block.get("tool_call_id"), failed=block.tag("status") == "error")
    return rest if isinstance(content, list) else content


def _without_calls(content: Any) -> Any:
    if not isinstance(content, list):
        return content
    return [block for block in content if Fields(block).tag("type") not in _CALL_BLOCKS]
