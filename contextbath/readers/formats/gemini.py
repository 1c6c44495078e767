"""The Gemini API's contents, which Gemini CLI's saved chats hold too: a role and `parts` without a type."""

from collections.abc import Iterator
from typing import Any

from contextbath.readers.blocks import Call, Part, Result, Unknown, placeholder
from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript

NAME = "gemini"
_REFERENCED_FILES = "--- Content from referenced files ---"


def owns_event(event: Fields) -> bool:
    parts = event.peek("parts") if event.has("role") else ()
    return any(not part.has("type") and part.has_any("text", "functionCall", "functionResponse") for part in parts)


def read_events(events: list[Fields], transcript: Transcript) -> None:
    for message in events:
        add(message.text("role") or "user", parts_of(message.get("parts"), transcript), transcript, message.place)


def add(role: str, parts: list[Part], transcript: Transcript, place: str) -> None:
    """Gemini CLI appends the files that a prompt mentions to the prompt."""
    for at, part in enumerate(parts if role.lower() == "user" else ()):
        if isinstance(part, str) and _REFERENCED_FILES in part:
            typed, mark, rest = part.partition(_REFERENCED_FILES)
            transcript.add_parts(role, [*parts[:at], typed.rstrip()], place)
            transcript.harness([mark + rest, *(later for later in parts[at + 1 :] if isinstance(later, str))])
            return
    transcript.add_parts(role, parts, place)


def parts_of(content: Any, transcript: Transcript) -> list[Part]:
    """Of a text, a part or a list of either."""
    blocks = [Fields(block) for block in (content if isinstance(content, list) else [content]) if block is not None]
    transcript.ignore(*(block for block in blocks if block.flag("thought")))
    return [part for block in blocks if not block.flag("thought") for part in _parts(block)]


def _parts(block: Fields) -> Iterator[Part]:
    call, answer = block.child("functionCall"), block.child("functionResponse")
    if isinstance(block.raw, str) or block.has("text"):
        yield block.text("text") if block.has("text") else block.raw
    elif block.has("functionCall"):
        yield Call(call.get("name"), call.get("args"), call.get("id"))
    elif block.has("functionResponse"):
        response = answer.child("response")
        is_plain = isinstance(response.raw, dict) and len(response.raw) == 1
        output = response.get("output", "error", "result", "content") if is_plain else None
        content = response.raw if output is None else output
        yield Result(content, answer.get("id"), answer.get("name"), bool(response.get("error")))
    elif block.has("executableCode"):
        yield Call("code_execution", {"code": block.child("executableCode").get("code")})
    elif block.has("codeExecutionResult"):
        run = block.child("codeExecutionResult")
        yield Result(run.get("output"), failed=run.tag("outcome") not in ("", "outcomeok"))
    elif block.has_any("inlineData", "fileData"):
        yield placeholder(Fields(block.get("inlineData", "fileData")).text("mimeType"))
    elif not block.has("thoughtSignature"):
        yield Unknown(block)
