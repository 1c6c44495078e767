"""The formats in which a run of events makes one transcript."""

from typing import Protocol

from contextbath.readers.fields import Fields
from contextbath.readers.formats import (
    anthropic,
    atif,
    bedrock,
    claude_code,
    cline,
    codex,
    codex_exec,
    copilot,
    gemini,
    gemini_cli,
    gemini_stream,
    genai_messages,
    inspect_log,
    langchain,
    mini_swe_agent,
    openai_chat,
    openai_responses,
    openhands,
    openhands_v1,
    pi,
    pydantic_ai,
    sharegpt,
    tau2,
    vercel,
)
from contextbath.readers.transcript import Transcript


class LogFormat(Protocol):
    NAME: str

    def owns_event(self, event: Fields) -> bool: ...
    def read_events(self, events: list[Fields], transcript: Transcript) -> None: ...


# The most particular first: many formats hold some plain chat messages too.
FORMATS: tuple[LogFormat, ...] = (
    *(claude_code, codex, codex_exec, copilot, pi, atif, openhands_v1, openhands, sharegpt, gemini_cli, gemini_stream),
    *(pydantic_ai, langchain, tau2, mini_swe_agent, inspect_log, genai_messages, vercel, gemini, bedrock, cline),
    *(openai_responses, anthropic, openai_chat),
)


def format_of_events(events: list[Fields]) -> LogFormat | None:
    return next((format for format in FORMATS if any(map(format.owns_event, events))), None)
