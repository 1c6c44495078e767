"""Cline's `api_conversation_history.json`, and Roo Code's. Calls may be XML in a reply, and results plain user text."""

import re
from collections.abc import Iterator

from contextbath.messages import content_text, message_text
from contextbath.readers.blocks import Call, Part
from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript

NAME = "cline"
_RESULT_HEADER = re.compile(r"\[(\w+)(?: (?s:.{0,4000}?))?\] Result:[ \t]*\n?")
_OPENING_TAG = re.compile(r"<(\w+)>")
_CALL_BODY = re.compile(r"\s*(?:<\w+>|\Z)")
# With these tools the agent speaks to the person, and the result is the person's answer.
_SPEAKING = {
    "attempt_completion": "result",
    "ask_followup_question": "question",
    "plan_mode_respond": "response",
    "plan_mode_response": "response",
}
_TYPED_TAGS = ("task", "feedback", "answer", "user_message")
# Only after these openings does a tag hold the person's words, so a file that quotes one cannot speak for them.
_RELAYS = (
    *("The user denied this operation", "The user approved this operation", "The user has provided feedback"),
    *("The user provided the following feedback", "You seem to be having trouble", "[TASK RESUMPTION]"),
    *("New instructions for task continuation", "New message to respond to", "[The user has switched to ACT MODE"),
)
_INJECTED = ("<environment_details>", "# TODO LIST", "# task_progress", "<explicit_instructions", "<hook_context")
_NOTICES = ("[ERROR]", "[NOTE]", "[Response interrupted", "Tool [", "Skipping tool ", *_INJECTED)


def owns_event(event: Fields) -> bool:
    if event.tag("role") != "user" or event.has("speaker"):
        return False
    blocks = event.peek("content")
    texts = [block.get("text") for block in blocks] or [event.get("content")]
    return any(
        isinstance(text, str) and (_RESULT_HEADER.match(text) or (blocks and text.startswith("<environment_details>")))
        for text in texts
    )


def read_events(events: list[Fields], transcript: Transcript) -> None:
    tools: dict[str, str] = {}
    for message in events:
        role, content = message.tag("role"), message.get("content")
        blocks = [Fields(block) for block in (content if isinstance(content, list) else [content])]
        transcript.note_blocks(message)
        transcript.ignore(content)
        if role == "assistant" and not message.has("tool_calls"):
            tools |= {block.text("id"): block.text("name") for block in blocks if block.tag("type") == "tooluse"}
            transcript.add_parts(role, (part for block in blocks for part in _reply_parts(block)), message.place)
        elif role == "user":
            _UserTurn(transcript).read(blocks, tools)
        else:
            transcript.add(message)


def _reply_parts(block: Fields) -> Iterator[Part]:
    kind = block.tag("type")
    if kind == "tooluse":
        yield _call_or_speech(block.text("name"), block.get("input"), block.get("id"))
    elif "thinking" not in kind and kind != "reasoning":
        text, done = message_text([block.raw]), 0
        for name, start, end, body in _elements(text):
            if ("_" in name or name == "condense") and _CALL_BODY.match(body):
                yield text[done:start].strip()
                yield _call_or_speech(name, {key: value.strip() for key, _, _, value in _elements(body)})
                done = end
        yield text[done:].strip()


def _call_or_speech(name: str, arguments: object, call_id: object = None) -> Part:
    given = Fields(arguments)
    if name in _SPEAKING:
        return "\n".join(filter(None, [given.text(_SPEAKING[name]), given.text("options", "follow_up", "command")]))
    return Call(name, arguments, call_id)


def _elements(text: str) -> Iterator[tuple[str, int, int, str]]:
    """The outermost closed tags, as (name, start, end, body)."""
    unclosed: set[str] = set()
    at = 0
    while opening := _OPENING_TAG.search(text, at):
        name, at = opening[1], opening.end()
        # A file that is being written may hold its own closing tag.
        find = text.rfind if name in ("content", "diff") else text.find
        if (close := -1 if name in unclosed else find(f"</{name}>", at)) < 0:
            unclosed.add(name)
        else:
            at = close + len(name) + 3
            yield name, opening.start(), at, text[opening.end() : close]


class _UserTurn:
    """A header opens a result, and the blocks after it are its output."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._tool, self._call_id = "", ""
        self._output: list[str] = []
        self._has_typed = False

    def read(self, blocks: list[Fields], tools: dict[str, str]) -> None:
        for block in blocks:
            if block.tag("type") == "toolresult":
                self._open(tools.get(block.text("tool_use_id"), "tool"), block.text("tool_use_id"))
                text = content_text(block.get("content"))
                header = _RESULT_HEADER.match(text)
                self._take(text[header.end() if header else 0 :])
                self._close(failed=block.flag("is_error"))
                continue
            text = message_text([block.raw])
            # The block after a bare header is output, whatever it looks like.
            header = None if self._tool and not self._output else _RESULT_HEADER.match(text)
            if header:
                self._open(header[1], "")
            if rest := text[header.end() if header else 0 :]:
                self._take(rest)
        self._close()

    def _take(self, text: str) -> None:
        is_output = bool(self._tool) and self._tool not in _SPEAKING
        is_tagged = text.lstrip().startswith(tuple(f"<{tag}>" for tag in _TYPED_TAGS))
        if text.lstrip().startswith(_RELAYS) or (is_tagged and not is_output):
            self._relay(text)
        elif text.lstrip().startswith(_INJECTED if self._tool else _NOTICES):
            self._close()
            self._transcript.harness(text)
        elif self._tool:
            self._output.append(text)
        else:
            (self._transcript.harness if self._has_typed and text != "[image]" else self._transcript.user)(text)

    def _relay(self, text: str) -> None:
        _, start, end, typed = next(
            (found for found in _elements(text) if found[0] in _TYPED_TAGS), ("", len(text), len(text), "")
        )
        if self._tool:
            self._output.append(text[:start].strip())
        else:
            self._transcript.harness(text[:start].strip())
        self._close()
        self._transcript.person(typed.strip())
        # The files and pages that the person mentioned.
        self._transcript.harness(text[end:].strip())
        self._has_typed = True

    def _open(self, tool: str, call_id: str) -> None:
        self._close()
        self._tool, self._call_id = tool, call_id

    def _close(self, failed: bool = False) -> None:
        output = "\n".join(filter(None, self._output))
        if self._tool in _SPEAKING:
            self._transcript.harness(output)
        elif self._tool:
            failed |= output.startswith("The tool execution failed")
            self._transcript.result(output, self._call_id, self._tool, failed)
        self._tool, self._output = "", []
