"""Claude Code sessions and the Agent SDK's stream: one event a line."""

import re
from collections import deque

from contextbath.messages import message_text
from contextbath.readers.events import once, parents_first
from contextbath.readers.fields import Fields
from contextbath.readers.formats.claude_branches import rewound_lines
from contextbath.readers.job import Lineage
from contextbath.readers.recorder import anthropic_usage
from contextbath.readers.transcript import Transcript
from contextbath.recording import Branch
from contextbath.speakers import by_speaker, typed_command
from contextbath.values import parse_json

NAME = "claude-code"
# Lines that show the person what goes on, and attachments such as lists of skills, which the harness sends anew.
_BOOKKEEPING = ("system", "progress", "attachment", "queueoperation", "summary", "result", "streamevent", "lastprompt")
_SHELL_INPUT = re.compile(r"<bash-input>(.*)</bash-input>\s*", re.DOTALL)
_SHELL_TAGS = re.compile(r"</?bash-std(?:out|err)>")
_SLASH_COMMAND = re.compile(r"\s*/[\w:-]+(?:\s|\Z)")


def owns_event(event: Fields) -> bool:
    return event.tag("type") in ("user", "assistant") and event.child("message").has("content")


def read_events(events: list[Fields], transcript: Transcript) -> None:
    transcript.record.opening(events)
    # A sub-agent has a context of its own. In its own file, that is the transcript.
    has_main_line = any(owns_event(event) and not _is_sub_agent(event) for event in events)
    has_attachments = any(map(_is_queued_prompt, events))
    transcript.lineage = _lineage(events)
    transcript.ignore(*(event for event in events if event.tag("type") in _BOOKKEEPING))
    transcript.ignore(*(event.get("toolUseResult") for event in events))
    # A quick tool's result may reach the file before its call does.
    events = parents_first(once(events, "uuid"), "uuid", "parentUuid")
    side = {at for at, event in enumerate(events) if has_main_line and _is_sub_agent(event)}
    main = [Fields(None) if at in side else event for at, event in enumerate(events)]
    following = [*main[1:], Fields(None)]
    rewound = rewound_lines(main, [at for at, event in enumerate(main) if _is_prompt(event, following[at])])
    session = _Session(transcript)
    for at, event in enumerate(events):
        kind, transcript.origin = event.tag("type"), event.text("uuid")
        if at in side or at in rewound:
            transcript.skipped["sub-agent message"] += at in side and owns_event(event)
            transcript.ignore(event)
            _record_call(event, transcript, "side" if at in side else "rewound")
        elif kind == "system" and event.tag("subtype").endswith("compactboundary"):
            _record_compaction(event, transcript)
        elif kind == "assistant":
            session.assistant(event)
        elif kind == "user":
            session.user(event, following[at])
        elif kind == "queueoperation" and not has_attachments:
            session.queue(event)
        elif _is_queued_prompt(event):
            _read_queued_prompt(event.child("attachment"), transcript)
        elif not kind or event.child("message").has("role"):
            transcript.skip("line of an unknown type", event.text("type"))


class _Session:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._reply_id = ""
        self._begun: set[str] = set()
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
        at = self._transcript.length
        self._transcript.add(message, joins=True)
        # A reply's thinking leaves no message, and other lines may come between it and the rest.
        _record_call(event, self._transcript, at=None if reply_id in self._begun else at)
        self._begun.update([reply_id] if reply_id and self._transcript.length > at else [])
        self._reply_id = reply_id
        self._delegated.update(block.child("input").text("prompt") for block in message.peek("content"))

    def user(self, event: Fields, following: Fields) -> None:
        message, transcript = _message(event), self._transcript
        if _holds_results(message):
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
            typed = typed_command(text, _text(following))
            (transcript.person if typed else transcript.harness)(typed or text)
        else:
            transcript.add(message)

    def queue(self, event: Fields) -> None:
        """Words typed while the agent works: `remove` hands them over mid-turn, and they appear nowhere else.

        The records of background tasks go through the same queue.
        """
        operation = event.tag("operation")
        if operation == "enqueue":
            self._queued.append(message_text(event.get("content")))
        elif operation == "popall":
            self._queued.clear()
        elif self._queued:
            text = self._queued.popleft()
            is_task_record = Fields(parse_json(text)).has("task_id", "task_type")
            if operation == "remove" and not _SLASH_COMMAND.match(text):
                (self._transcript.harness if is_task_record else self._transcript.user)(text)


def _is_prompt(event: Fields, following: Fields) -> bool:
    """A line that the person can rewind to."""
    if event.tag("type") != "user" or event.flag("isCompactSummary") or not _is_from_person(event):
        return False
    if _holds_results(event.child("message")):
        return False
    text = _text(event)
    if text.lstrip().startswith("<command-"):
        return bool(typed_command(text, _text(following)))
    return any(speaker is None for speaker, _ in by_speaker(_texts(event), after_reply=False))


def _holds_results(message: Fields) -> bool:
    return any(block.tag("type") == "toolresult" for block in message.peek("content"))


def _texts(event: Fields) -> list[str]:
    content = event.child("message").get("content") or event.get("content")
    return [message_text([block]) for block in (content if isinstance(content, list) else [content])]


def _text(event: Fields) -> str:
    return "\n".join(_texts(event))


def _lineage(events: list[Fields]) -> Lineage:
    """A fork's copied lines keep their ids, and may keep their session's."""
    session = next((event.text("sessionId") for event in reversed(events) if event.has("sessionId")), "")
    parent = next((event.child("forkedFrom").text("sessionId") for event in events if event.has("forkedFrom")), "")
    return Lineage(session, parent)


def _record_call(event: Fields, transcript: Transcript, branch: Branch = "main", at: int | None = None) -> None:
    """Each line of a reply repeats its usage, and only the last has all of its output."""
    message = event.child("message")
    if event.tag("type") == "assistant" and message.tag("model") != "<synthetic>":
        usage, model = anthropic_usage(message.child("usage")), message.text("model")
        transcript.record.call(usage, event.get("timestamp"), model, branch, reply_id=message.text("id"), at=at)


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
