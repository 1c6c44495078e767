"""mini-swe-agent: OpenAI messages, though older runs put commands in code blocks and results in user messages."""

import re

from contextbath.messages import message_text
from contextbath.readers.fields import Fields
from contextbath.readers.formats import openai_responses
from contextbath.readers.transcript import Transcript

NAME = "mini-swe-agent"
_COMMAND_OPENING = re.compile(r"```(?:mswea_bash_command|bash)[ \t]*\n")
_OUTPUT_OPENINGS = ("<returncode>", "<exception>", "The last command <command>")
_PERSON_OPENINGS = (
    "Interrupted by user",
    "The user added a new task",
    "Command not executed.",
    "Commands not executed.",
)


def owns_event(event: Fields) -> bool:
    role = event.tag("role")
    return (
        role == "exit"
        or (role == "user" and not event.has("speaker") and _text(event).startswith("<returncode>"))
        or (role == "assistant" and event.child("extra").has("actions"))
    )


def read_events(events: list[Fields], transcript: Transcript) -> None:
    for message in events:
        role, text = message.tag("role"), _text(message)
        transcript.ignore(message.get("extra"))
        if message.tag("object") == "response":
            openai_responses.read_events(message.children("output"), transcript)
        elif role == "exit" or (role == "user" and text.startswith(_OUTPUT_OPENINGS)):
            # `exit` holds the output of the last command, or the error that ended the run.
            transcript.result(text, name="bash")
        elif role == "user" and (not transcript.has_begun or text.startswith(_PERSON_OPENINGS)):
            transcript.person(text)
        elif role == "user":
            transcript.harness(text)
        elif role == "assistant" and not message.get("tool_calls"):
            _read_text_reply(text, transcript)
        elif role:
            transcript.add(message)
        else:
            openai_responses.read_item(message, transcript)


def _text(message: Fields) -> str:
    blocks = message.get("content")
    if isinstance(blocks, list):
        blocks = [block for block in blocks if Fields(block).tag("type") not in ("thinking", "redactedthinking")]
    return message_text(blocks)


def _read_text_reply(text: str, transcript: Transcript) -> None:
    """The command moves from the text to a call, so that it counts once."""
    opening = _COMMAND_OPENING.search(text)
    close = text.find("\n```", opening.end()) if opening else -1
    if opening and close >= 0:
        transcript.reply(f"{text[: opening.start()].rstrip()}{text[close + 4 :]}".strip())
        transcript.call("bash", {"command": text[opening.end() : close]})
    else:
        transcript.reply(text)
