"""Which parts of Codex's `user` items the person typed."""

import itertools
import re
from collections.abc import Iterator

from contextbath.messages import message_text
from contextbath.readers.fields import Fields
from contextbath.speakers import misleading_speaker

_EDITOR_CONTEXT = re.compile(r"\s*# (?:Context from my IDE|Files mentioned by the user|Review findings|Selected text)")
_REQUEST_HEADING = re.compile(r"## My request(?: for Codex)?:")
# Codex wraps each thing that it injects in a tag of its own, and keeps adding tags.
_WRAPPED = re.compile(r"\s*<([a-z]+(?:_[a-z]+)+)(?: [^<>]{0,200})?>.*</\1>\s*", re.DOTALL)
_WARNINGS = ("Warning: The maximum number of unified exec", "Warning: apply_patch was requested via ")
_IMAGE_TAG = re.compile(r"<image(?: [^<>]{0,400})?>|</image>")


class Speakers:
    """An event repeats each prompt, and only a prompt. Without such events, the text alone must tell."""

    def __init__(self, events: list[Fields]) -> None:
        echoes = {at: text for at, event in enumerate(events) if (text := _echo(event)) is not None}
        self._typed = "\n".join(" ".join(text.split()) for text in echoes.values())
        # A log may begin before its events do, or end between a prompt and its event.
        replies = [at for at, event in enumerate(events) if event.child("payload").tag("role") == "assistant"]
        start = max((at for at in replies if at < min(echoes, default=0)), default=0)
        self._echoed = range(start, max([*echoes, *replies])) if echoes else range(0)

    def of(self, item: Fields, at: int) -> list[tuple[str, str]]:
        """The runs of the item at position `at`, as (speaker, text)."""
        content = item.get("content")
        texts = [message_text([block]) for block in (content if isinstance(content, list) else [content])]
        spoken = [part for text in texts if not _IMAGE_TAG.fullmatch(text) for part in self._parts(text, at)]
        runs = itertools.groupby((part for part in spoken if part[1].strip()), key=lambda part: part[0])
        return [(speaker, "\n".join(text for _, text in run)) for speaker, run in runs]

    def _parts(self, text: str, at: int) -> Iterator[tuple[str, str]]:
        speaker = misleading_speaker(text, after_reply=False)
        if _EDITOR_CONTEXT.match(text) and (headings := list(_REQUEST_HEADING.finditer(text))):
            yield "harness", text[: headings[-1].start()].strip()
            yield "person", text[headings[-1].end() :].strip()
        elif speaker:
            yield speaker, text
        elif text == "[image]" or " ".join(text.split()) in self._typed:
            yield "person", text
        else:
            is_injected = at in self._echoed or _WRAPPED.fullmatch(text) or text.startswith(_WARNINGS)
            yield "harness" if is_injected else "person", text


def _echo(event: Fields) -> str | None:
    payload = event.child("payload") if event.tag("type") == "eventmsg" else Fields(None)
    if payload.tag("type") == "usermessage":
        return payload.text("message")
    item = payload.child("item")
    return message_text(item.get("content")) if item.tag("type") == "usermessage" else None
