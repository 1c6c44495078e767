"""A transcript as a model reads it: each speaker named, secrets masked, and cut down to fit its window."""

import bisect
from collections.abc import Iterator
from typing import NamedTuple

from contextbath.messages import Message
from contextbath.request import Request
from contextbath.treatment.gather import clean
from contextbath.treatment.masked import masked_request
from contextbath.workbench.llm.prompts import mark_of, quoted
from contextbath.workbench.running import limits

# Sizes are bytes, which keeps a prompt the same under any tokenizer. Few texts have under three to a token.
BYTES_A_TOKEN = 3
_LEAST_OUTPUT, _LEAST_SPEECH, _MARK_LENGTH, _LONGEST_NAME = 200, 1200, 5, 60
_CLIP = "\n[… clipped …]\n"
_OVERHEAD = _MARK_LENGTH + len("# \n\n")
_SPEAKERS = {"user": "person", "assistant": "agent", "tool": "result", "summary": "summary of earlier work"}


class _Part(NamedTuple):
    title: str
    text: bytes
    is_speech: bool

    def size(self, limit: int) -> int:
        return min(len(self.text), limit) + len(self.title.encode()) + _OVERHEAD


def quoted_transcript(request: Request, longest_output: int | None = None) -> str:
    """Calls and output are clipped first, then long speeches, and only then is the middle left out."""
    room = limits.transcript_tokens() * BYTES_A_TOKEN
    # Masked before anything is clipped, since half of a secret is no longer recognised.
    parts = [part for part in _parts(masked_request(request)) if part.text.strip()]

    def size(output: int, speech: int) -> int:
        return sum(part.size(speech if part.is_speech else output) for part in parts)

    outputs, speeches = range(_LEAST_OUTPUT, (longest_output or room) + 1), range(_LEAST_SPEECH, room + 1)
    output = outputs[max(0, bisect.bisect_right(outputs, room, key=lambda limit: size(limit, room)) - 1)]
    speech = speeches[max(0, bisect.bisect_right(speeches, room, key=lambda limit: size(output, limit)) - 1)]
    clipped = [part._replace(text=_clipped(part.text, speech if part.is_speech else output)) for part in parts]
    shown = [(part.title, part.text.decode(errors="ignore")) for part in _within(clipped, room)]
    mark = "#" + mark_of("\n".join(title + text for title, text in shown), _MARK_LENGTH)
    return (
        f"In the transcript, a line that starts with {mark} says who speaks next, and no other line does. "
        "`person` is the user, `agent` the AI agent, `call` a tool that the agent ran, `result` a tool's output, "
        "and `harness` text that the agent's program added. Long parts may be clipped, and secrets read [secret].\n"
        + quoted("transcript", "\n".join(f"{mark} {title}\n{text}" for title, text in shown))
    )


def _parts(request: Request) -> Iterator[_Part]:
    yield _part("person: the goal", request.goal, True)
    yield _part("person: constraints", "\n".join(request.constraints), True)
    yield _part("working notes", request.context, True)
    for message in request.messages:
        if message.role != "system":
            yield from _message_parts(message)
    for result in request.tool_results:
        yield _part(f"result of {_tool(result.name)}", result.content, False)


def _message_parts(message: Message) -> Iterator[_Part]:
    speaker = message.speaker or message.role
    yield _part(_SPEAKERS.get(speaker, speaker), message.content, speaker not in ("tool", "harness"))
    for call in message.tool_calls:
        values = "\n".join(f"{key}: {value}" for key, value in call.values())
        yield _part(f"call {_tool(call.name)}", values or "(no arguments)", False)


def _part(title: str, text: str, is_speech: bool) -> _Part:
    return _Part(title, clean(text).encode(), is_speech)


def _tool(name: str) -> str:
    return " ".join(clean(name).split())[:_LONGEST_NAME]


def _clipped(text: bytes, limit: int) -> bytes:
    """Both ends stay: a log says at its start what ran, and at its end how that went."""
    half = (limit - len(_CLIP.encode())) // 2
    return text if len(text) <= limit else text[:half] + _CLIP.encode() + text[-half:]


def _within(parts: list[_Part], room: int) -> list[_Part]:
    """If they do not all fit: the opening request, the latest parts, and between them what the person said."""
    if sum(part.size(room) for part in parts) <= room:
        return parts
    gap = _Part("(parts are left out here)", b"", False)
    persons = [at for at, part in enumerate(parts) if part.title.startswith("person")]
    kept: set[int] = set()
    used = gap.size(room)
    for at in [*persons[:1], *reversed(persons[1:])]:
        used += (size := parts[at].size(room) + gap.size(room))
        if kept and used > room // 2:
            used -= size
            break
        kept.add(at)
    for at in reversed(range(len(parts))):
        used += 0 if at in kept else parts[at].size(room)
        if used > room:
            break
        kept.add(at)
    return [part if at in kept else gap for at, part in enumerate(parts) if at in kept or at == 0 or at - 1 in kept]
