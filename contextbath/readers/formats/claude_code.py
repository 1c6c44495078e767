"""Claude Code sessions and the Agent SDK's stream: one event a line, read in file order."""

import re
from collections import deque

from contextbath.messages import message_text
from contextbath.readers.fields import Fields
from contextbath.readers.recorder import anthropic_usage
from contextbath.readers.transcript import Transcript
from contextbath.recording import Branch

NAME = "claude-code"
_COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*)</command-args>\s*\Z", re.DOTALL)
_SETTING = re.compile(r"[\w.-]*")
_SHELL_INPUT = re.compile(r"<bash-input>(.*)</bash-input>\s*", re.DOTALL)
_SHELL_TAGS = re.compile(r"</?bash-std(?:out|err)>")
_SLASH_COMMAND = re.compile(r"\s*/[\w:-]+(?:\s|\Z)")


def owns_event(event: Fields) -> bool:
    return event.tag("type") in ("user", "assistant") and event.child("message").has("content")


def read_events(events: list[Fields], transcript: Transcript) -> None:
    # A sub-agent has a context of its own. In its own file, that is the transcript.
    has_main_line = any(owns_event(event) and not _is_sub_agent(event) for event in events)
    has_attachments = any(map(_is_queued_prompt, events))
    session = _Session(transcript)
    for event in events:
        kind = event.tag("type")
        if has_main_line and _is_sub_agent(event):
            transcript.skipped["sub-agent message"] += owns_event(event)
            _record_call(event, transcript, "side")
        elif kind == "system" and event.tag("subtype").endswith("compactboundary"):
            _record_compaction(event, transcript)
        elif kind == "assistant":
            session.assistant(event)
        elif kind == "user":
            session.user(event)
        elif kind == "queueoperation" and not has_attachments:
            session.queue(event)
        elif _is_queued_prompt(event):
            _read_queued_prompt(event.child("attachment"), transcript)
        elif not kind or event.child("message").has("role"):
            transcript.skipped["line of an unknown type"] += 1


class _Session:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._reply_id = ""
        self._delegated: set[str] = set()
        self._queued: deque[str] = deque()

    def assistant(self, event: Fields) -> None:
        message = _message(event)
        if message.tag("model") == "<synthetic>":
            self._transcript.harness(message.get("content"))
            return
        reply_id = message.text("id")
        if not reply_id or reply_id != self._reply_id:
            self._transcript.end_reply()
        _record_call(event, self._transcript)
        self._transcript.add(message, joins=True)
        self._reply_id = reply_id
        self._delegated.update(block.child("input").text("prompt") for block in message.peek("content"))

    def user(self, event: Fields) -> None:
        message, transcript = _message(event), self._transcript
        if any(block.tag("type") == "toolresult" for block in message.peek("content")):
            transcript.add(message)
            return
        text = message_text(message.get("content"))
        if event.flag("isCompactSummary"):
            transcript.summary(text)
        elif not _is_from_person(event) or text in self._delegated:
            transcript.harness(text)
        elif command := _SHELL_INPUT.fullmatch(text):
            transcript.call("Bash", {"command": command[1]})
        elif _SHELL_TAGS.match(text):
            transcript.result(_SHELL_TAGS.sub("", text.replace("</bash-stdout>", "\n")).strip(), name="Bash")
        elif text.lstrip().startswith("<command-") and len(message.peek("content")) < 2:
            self._slash_command(text)
        else:
            transcript.add(message)

    def queue(self, event: Fields) -> None:
        """Words typed while the agent works: `remove` hands them over mid-turn, and they appear nowhere else."""
        operation = event.tag("operation")
        if operation == "enqueue":
            self._queued.append(message_text(event.get("content")))
        elif operation == "popall":
            self._queued.clear()
        elif self._queued:
            text = self._queued.popleft()
            if operation == "remove" and not _SLASH_COMMAND.match(text):
                self._transcript.user(text)

    def _slash_command(self, text: str) -> None:
        """What follows a command is the person's request, unless it is one plain word, as in `/model opus`."""
        arguments = _COMMAND_ARGUMENTS.match(text, max(0, text.find("<command-args>")))
        if arguments and not _SETTING.fullmatch(arguments[1].strip()):
            self._transcript.harness(text[: arguments.start()].strip())
            self._transcript.person(arguments[1])
        else:
            self._transcript.harness(text)


def _record_call(event: Fields, transcript: Transcript, branch: Branch = "main") -> None:
    """Each line of a reply repeats its usage, and only the last has all of its output."""
    message = event.child("message")
    if event.tag("type") == "assistant" and message.tag("model") != "<synthetic>":
        usage, model = anthropic_usage(message.child("usage")), message.text("model")
        transcript.record.call(usage, event.get("timestamp"), model, branch, reply_id=message.text("id"))


def _record_compaction(event: Fields, transcript: Transcript) -> None:
    is_partial = event.tag("subtype").startswith("micro")
    about = event.child("microcompactMetadata" if is_partial else "compactMetadata")
    transcript.record.compaction(event.get("timestamp"), about.tag("trigger"), about.count("preTokens"), is_partial)


def _message(event: Fields) -> Fields:
    message = event.child("message")
    if not isinstance(message.raw, dict):
        raise event.error("the line has no 'message' object")
    return message.replacing(role=event.tag("type"))


def _is_sub_agent(event: Fields) -> bool:
    return event.flag("isSidechain") or bool(event.get("parent_tool_use_id"))


def _is_from_person(event: Fields) -> bool:
    return not (event.flag("isMeta") or event.flag("isSynthetic")) and event.child("origin").tag("kind") in (
        "",
        "human",
    )


def _is_queued_prompt(event: Fields) -> bool:
    return event.child("attachment").tag("type") == "queuedcommand"


def _read_queued_prompt(attachment: Fields, transcript: Transcript) -> None:
    typed = _is_from_person(attachment) and attachment.tag("commandMode") in ("", "prompt")
    (transcript.user if typed else transcript.harness)(attachment.get("prompt"))
