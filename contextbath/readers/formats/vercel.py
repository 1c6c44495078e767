"""The Vercel AI SDK: model messages with `tool-call` blocks, and UI messages with `parts`."""

from collections.abc import Iterator

from contextbath.readers.blocks import Call, Part, Result, Unknown, placeholder
from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript

NAME = "vercel-ai"
# None of these is sent to the model.
_NEVER_SHOWN = ("reasoning", "redactedreasoning", "stepstart", "source", "data", "toolapproval")


def owns_event(event: Fields) -> bool:
    if not event.has("role"):
        return False
    if any(part.has("type") and part.has_any("text", "toolCallId", "toolInvocation") for part in event.peek("parts")):
        return True
    return event.has("toolInvocations") or any(block.has("toolCallId", "toolName") for block in event.peek("content"))


def read_events(events: list[Fields], transcript: Transcript) -> None:
    for message in events:
        # Version 4 repeats `parts` in `content` and `toolInvocations`.
        key = "parts" if message.get("parts") else "content"
        parts: list[Part] = [message.text(key)]
        if isinstance(message.get(key), list):
            parts = [part for block in message.children(key) for part in _parts(block)]
        if key == "content":
            parts += [part for use in message.children("toolInvocations") for part in _invocation(use)]
        if message.tag("role") != "data":
            transcript.add_parts(message.text("role"), parts, message.place)


def _parts(block: Fields) -> Iterator[Part]:
    kind = block.tag("type")
    if kind == "text":
        yield block.text("text")
    elif kind == "toolcall":
        yield Call(block.get("toolName"), block.get("input", "args"), block.get("toolCallId"))
    elif kind in ("toolresult", "toolerror"):
        yield _result(block)
    elif kind in ("image", "file"):
        yield placeholder(block.text("mediaType", "mimeType") or kind)
    elif block.has("toolInvocation"):
        yield from _invocation(block.child("toolInvocation"))
    elif block.has("toolCallId", "state"):
        yield from _invocation(block)
    elif not kind.startswith(_NEVER_SHOWN):
        yield Unknown(block)


def _result(block: Fields) -> Result:
    output = block.child("output")
    kind, content = output.tag("type"), block.get("output", "result", "error")
    if kind == "content":
        content = "\n".join(part.text("text") or placeholder(part.text("mediaType")) for part in output.peek("value"))
    elif kind == "executiondenied":
        content = _denial(output)
    elif kind in ("text", "json", "errortext", "errorjson"):
        content = output.get("value")
    failed = kind.startswith("error") or block.flag("isError") or block.has("error")
    return Result(content, block.get("toolCallId"), block.get("toolName"), failed)


def _invocation(use: Fields) -> Iterator[Part]:
    """A UI part holds a call and, once there is one, its result."""
    name, call_id, state = (
        use.text("toolName") or use.text("type")[len("tool-") :],
        use.get("toolCallId"),
        use.tag("state"),
    )
    yield Call(name, use.get("input", "args", "rawInput"), call_id)
    if state == "outputdenied":
        yield Result(_denial(use.child("approval")), call_id, name)
    elif state in ("result", "outputavailable", "outputerror"):
        yield Result(use.get("errorText", "output", "result"), call_id, name, failed=state == "outputerror")


def _denial(answer: Fields) -> str:
    return f"The call was rejected by the user. {answer.text('reason')}".strip()
