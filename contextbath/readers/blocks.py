"""The content blocks of a message: those that we know, and the parts that any format's blocks come down to."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from contextbath.readers.fields import Fields
from contextbath.readers.omissions import named

_KNOWN = {
    *("text", "inputtext", "outputtext", "textplain", "refusal", "compaction"),
    *("thinking", "redactedthinking", "reasoning", "tooluse", "toolcall", "servertooluse", "mcptooluse"),
    *("image", "imageurl", "imagefile", "inputimage", "computerscreenshot", "document", "file", "inputfile"),
    *("audio", "audiourl", "inputaudio", "video", "videourl"),
}
_SAYS_IT_FAILED = re.compile(
    r"\W*(?:(?:tool_use_)?error|exit code|(?:\d+ )?fail|the user (?:doesn't|denied))"
    r"|.{0,200}?\b(?:rejected|aborted) by",
    re.IGNORECASE,
)
_GIVES_EXIT_CODE = re.compile(r"(?:exit(?:ed with)? code|returncode)\W{1,3}\d", re.IGNORECASE)
_EDGE_CHARS = 200


class Call(NamedTuple):
    name: Any
    arguments: Any
    id: Any = None


class Result(NamedTuple):
    content: Any
    id: Any = None
    name: Any = None
    failed: bool = False


class Unknown(NamedTuple):
    block: Fields


Part = str | Call | Result | Unknown


def kind_of(block: Fields) -> str:
    """What a warning calls it."""
    first_key = next(iter(block.raw), "") if isinstance(block.raw, dict) else ""
    return block.text("type", "part_kind", "kind") or str(first_key)


def unknown_blocks(message: Fields) -> Iterator[str]:
    """Of a message in OpenAI or Anthropic shape. They stay in it, as JSON."""
    is_output = message.tag("role") in ("tool", "function")
    for block in message.peek("content") if isinstance(message.get("content"), list) and not is_output else ():
        kind = block.tag("type")
        if kind not in _KNOWN and not kind.endswith("toolresult") and (kind or not block.has("text")):
            yield named("block of an unknown type", kind_of(block))


def placeholder(media_type: str) -> str:
    """What stands for an attachment, given its MIME type or the like."""
    return next((f"[{kind}]" for kind in ("image", "audio", "video") if media_type.lower().startswith(kind)), "[file]")


def with_outcome(output: str, failed: bool = False, exit_code: Any = None) -> str:
    """Put a failure that a log records beside the output into words, unless the output says it."""
    code = str(exit_code).removesuffix(".0")
    if code.removeprefix("-").isdecimal() and code != "0":
        is_said = _GIVES_EXIT_CODE.search(f"{output[:_EDGE_CHARS]}\n{output[-_EDGE_CHARS:]}")
        return output if is_said else f"Exit code {code}\n{output}".rstrip()
    if failed and not _SAYS_IT_FAILED.match(output) and not _GIVES_EXIT_CODE.search(output[-_EDGE_CHARS:]):
        return f"Error: {output or 'the call failed'}"
    return output
