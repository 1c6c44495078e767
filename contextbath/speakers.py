"""Who really spoke. Harnesses send their own text as `user` messages, and a person's inside tool results."""

import itertools
import re
from typing import Literal

_TAGS = (
    "system-reminder|system_reminder|system_notification|command-name|command-message|local-command-[a-z]+|"
    "bash-stdout|bash-stderr|user-prompt-submit-hook|task-notification|ide_opened_file|ide_selection|"
    "environment_context|environment_details|user_instructions|turn_aborted|subagent_notification|skill|"
    "current_datetime|reminder|agent-notification|session-start-hook|ide_diagnostics|teammate-message|"
    "user_shell_command|user_action|skill-context|goal_context|recommended_plugins|codex_internal_context|"
    "hook_prompt|hook_context|session_context"
)
_OPENING_TAG = re.compile(rf"^[ \t]*<({_TAGS})(?: [^<>\n]{{0,200}})?>", re.MULTILINE)
_HARNESS_OPENING = re.compile(
    r"\[Request interrupted|Caveat: The messages below were generated|# AGENTS\.md instructions|"
    r"(?:Stop|[A-Z][a-z]+(?:[A-Z][a-z]+){1,3})(?::\S{1,80})? hook "
    r"(?:feedback|error|blocking error|success|additional context):|"
    r"Operation stopped by hook:|Base directory for this skill:|\[Image: source: [^\n]*\]\s*\Z|"
    r"<(?:task|agent)-notification>|This is the Gemini CLI\. We are setting up the context"
)
_OUTPUT_OPENING = re.compile(
    r"<returncode>|OBSERVATION:|Observation:|EXECUTION RESULT of|<tool_response>|<tool_result>|<function_results>"
)
_SUMMARY_OPENINGS = (
    "This session is being continued from a previous conversation",
    "Another language model started to solve this problem",
    "The conversation history before this point was compacted",
    "Here is a summary of the conversation to date:",
    "<state_snapshot>",
)
_EMPTY_ARGUMENTS = re.compile(r"\s*<command-args>\s*</command-args>\s*")
_COMMAND_NAME = re.compile(r"<command-name>\s*/?([^<>\s]{1,200})\s*</command-name>")
_COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*)</command-args>", re.DOTALL)
_SETTINGS = ("clear", "compact", "exit", "quit", "model", "login", "logout", "resume", "config", "status", "cost")
_REJECTION = "The user doesn't want to proceed with this tool use."
_REJECTION_REASON = re.compile(r"(?:the user said|provided the following reason for the rejection):\s*")
_REJECTION_HINT = "\n\nNote: The user's next message may contain"
_ANSWERS = ("User has answered your question", "Your questions have been answered")
_ANSWER = re.compile(r'"="(.*?)"(?=, "|\. You can now continue|\.?\s*\Z| user notes| selected preview)', re.DOTALL)
_MOST_ANSWER_CHARS = 8000

Span = tuple[int, int]


def injected_spans(text: str) -> list[Span]:
    """The blocks that a harness added to a message, such as `<system-reminder>…</system-reminder>`."""
    spans: list[Span] = []
    unclosed: set[str] = set()
    at = 0
    while "<" in text and (opening := _OPENING_TAG.search(text, at)):
        tag, at = opening[1], opening.end()
        close = -1 if tag in unclosed else text.find(f"</{tag}>", at)
        if close < 0:
            unclosed.add(tag)
        else:
            at = close + len(tag) + 3
            spans.append((opening.start(), at))
    return spans


def without(text: str, spans: list[Span]) -> str:
    """What is left of `text` outside `spans`."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def misleading_speaker(text: str, after_reply: bool = True) -> Literal["harness", "summary"] | None:
    """The speaker of a `user` message that no person wrote. Only after the agent's reply can it be tool output."""
    opening = text.lstrip()
    if opening.startswith(_SUMMARY_OPENINGS):
        return "summary"
    if _HARNESS_OPENING.match(opening) or (after_reply and _OUTPUT_OPENING.match(opening)):
        return "harness"
    if spans := injected_spans(text):
        rest = without(text, spans).strip()
        if not rest or _EMPTY_ARGUMENTS.fullmatch(rest):
            return "harness"
    return None


def by_speaker(blocks: list[str], after_reply: bool = True) -> list[tuple[str | None, str]]:
    """The text blocks of a `user` message as (speaker, text). A harness puts blocks of its own beside the person's."""
    whole = "\n".join(blocks)
    speaker = misleading_speaker(whole, after_reply)
    if len(blocks) < 2 or speaker == "summary" or _OUTPUT_OPENING.match(whole.lstrip()):
        return [(speaker, whole)]
    runs = ("\n".join(run) for _, run in itertools.groupby(blocks, key=misleading_speaker))
    return [(misleading_speaker(text, after_reply or at > 0), text) for at, text in enumerate(runs)]


def typed_command(text: str, following: str) -> str | None:
    """A slash command as the person typed it, from Claude Code's tags for one.

    None for one such as `/exit` or `/model opus`, which the harness answers itself and which asks nothing of the agent.
    """
    name, given = _COMMAND_NAME.search(text), _COMMAND_ARGUMENTS.match(text, max(0, text.find("<command-args>")))
    arguments = given[1].strip() if given else ""
    is_local = not name or name[1] in _SETTINGS or following.lstrip().startswith("<local-command-stdout>")
    if is_local and len(arguments.split()) < 2:
        return None
    return f"/{name[1]} {arguments}".rstrip() if name else arguments


def relayed_spans(result: str, tool: str) -> list[Span]:
    """A person's words inside a tool result. Only the harness's exact opening counts, so a page cannot quote it."""
    if result.startswith(_REJECTION) and (reason := _REJECTION_REASON.search(result, 0, 600)):
        added = [result.find(_REJECTION_HINT, reason.end()), *(start for start, _ in injected_spans(result))]
        return [(reason.end(), min((start for start in added if start >= reason.end()), default=len(result)))]
    if result.startswith(_ANSWERS) and tool in ("AskUserQuestion", "tool"):
        return [answer.span(1) for answer in _ANSWER.finditer(result, 0, _MOST_ANSWER_CHARS)]
    return []
