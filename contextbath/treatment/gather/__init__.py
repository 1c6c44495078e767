"""Gather a request into sources, oldest first, each with the speaker who really said it."""

import base64
import functools
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from contextbath.messages import Message, ToolCall
from contextbath.request import Request
from contextbath.speakers import Span, injected_spans, relayed_spans, without
from contextbath.treatment.gather import carried, pastes
from contextbath.treatment.gather.arguments import sort_arguments
from contextbath.treatment.markers import NOTE_MARKS, STANDING
from contextbath.treatment.model import PINNED_PARTS, Source, Speaker
from contextbath.treatment.terminal import ESCAPE

_LINE_BREAKS = "\r\x0b\x0c\x1c\x1d\x1e\x85\u2028\u2029"
_LINE_BREAK = re.compile(f"[{_LINE_BREAKS}]")
_SHORT = 200
_TURN = re.compile(
    r"^[ \t]{0,3}(?:[-*] )?\*{0,2}(?:(?P<person>user|human|customer|usuário|usuária|utilizador|cliente)|"
    r"(?P<agent>assistant|agent|ai|assistente|agente)|(?P<tool>tool|tool output|tool result|observation|ferramenta))"
    r"\*{0,2}:\*{0,2}(?:[ \t]+|$)",
    re.IGNORECASE | re.MULTILINE,
)
_QUESTION = re.compile(r'"([^"\n]{1,1000})"="\Z')


def gather(request: Request, messages_before: int = 0, taken: Iterable[str] = ()) -> list[Source]:
    """After earlier rounds, messages are numbered on, and no call gets an id that is `taken`."""
    found = _Gatherer()
    found.declared(request)
    found.context(request.context)
    for number, message in enumerate(request.messages, messages_before + 1):
        found.message(f"m{number}", message)
    for result in request.tool_results:
        found.call(ToolCall(id="", name=result.name, arguments="{}"))
        found.result("", result.name, result.content)
    return found.finish(set(taken))


def clean(text: str) -> str:
    """Drop terminal escapes, and leave `\\n` as the only line break."""
    if len(text) < _SHORT and text.isprintable():
        return text
    text = ESCAPE.sub("", text) if "\x1b" in text else text
    if not any(map(text.__contains__, _LINE_BREAKS)):
        return text
    return _LINE_BREAK.sub("\n", text.replace("\r\n", "\n"))


class _Gatherer:
    def __init__(self) -> None:
        self._name = functools.cache(lambda name: " ".join(clean(name).split()))
        self._sources: list[Source] = []
        self._awaiting: dict[str, list[int]] = {}
        self._pinned: set[str] = set()
        self._has_goal = False

    def declared(self, request: Request) -> None:
        self._pin(Source("goal", "person", "goal", request.goal))
        for constraint in request.constraints:
            self._pin(Source("constraint", "person", "constraint", constraint))

    def context(self, text: str) -> None:
        rest = self._carry("c", clean(text), may_follow=True)
        speaker: Speaker = "notes"
        start = 0
        for turn in [*_TURN.finditer(rest), None]:
            said = rest[start : turn.start() if turn else None]
            if speaker == "tool":
                self._quote("tool", "tool", said)
            else:
                self._say("c", speaker, said)
            if turn:
                speaker, start = "person" if turn["person"] else "agent" if turn["agent"] else "tool", turn.end()

    def message(self, name: str, message: Message) -> None:
        if message.role == "system":
            return
        if message.role == "tool":
            self.result(message.tool_call_id, message.name, message.content, name)
            return
        text = clean(message.content)
        speaker: Speaker = message.speaker or ("person" if message.role == "user" else "agent")
        if speaker == "harness":
            self._quote("harness", "harness", text)
        elif text:
            # An agent that has been at work may quote a compact context, but does not hand one over.
            if speaker != "agent" or self._is_at_start():
                text = self._carry(name, text, may_follow=speaker != "agent" and self._is_at_start())
            injected = injected_spans(text) if speaker == "person" else []
            self._say(name, speaker, without(text, injected))
            self._quote("harness", "harness", "\n".join(_slices(text, injected)))
        for call in message.tool_calls:
            self.call(call)

    def call(self, call: ToolCall) -> None:
        tool = self._name(call.name) or "tool"
        head, apart = sort_arguments(tool, [self._argument(key, value) for key, value in call.values()])
        at = len(self._sources)
        self._awaiting.setdefault(call.id, []).append(at)
        self._sources.append(Source("", "agent", "call", head, tool, at))
        self._sources += [Source("", "agent", "argument", "\n".join(v), tool, at, key) for key, v in apart.items()]

    def result(self, call_id: str, tool: str, content: str, message: str = "") -> None:
        if not self._awaiting.get(call_id):
            self.call(ToolCall(id=call_id, name=tool, arguments="{}"))
        at = self._awaiting[call_id].pop()
        text = clean(content)
        relayed = relayed_spans(text, self._sources[at].tool) if message else []
        own = "\n".join(source.text for source in self._sources[at:] if source.speaker == "agent") if relayed else ""
        said: list[tuple[Speaker, str]] = []
        for number, (start, end) in enumerate(relayed):
            asked = _QUESTION.search(text, max(0, start - 1100), start)
            if not asked or asked[1] not in own:  # only what the agent itself asked is taken for its question
                said.append(("person", text[start:end]))
                continue
            relayed[number] = (asked.start(), end + 1)
            is_offered = text[start:end] in own  # a picked option means nothing without its question
            said += (
                [("person", text[asked.start() : end + 1])]
                if is_offered
                else [("agent", asked[1]), ("person", text[start:end])]
            )
        self._sources.append(Source("", "tool", "output", without(text, relayed), self._sources[at].tool, at))
        for speaker, words in said:
            self._say(message, speaker, words)

    def finish(self, taken: set[str]) -> list[Source]:
        """Name each call after its content, so that its id holds over rounds of compaction."""
        digests: dict[int, hashlib.blake2b] = {}
        for source in self._sources:
            if source.call >= 0:
                if source.part == "call":
                    digests[source.call] = hashlib.blake2b(digest_size=5)
                digests[source.call].update(source.text.encode())
        used: Counter[str] = Counter()

        def unique(name: str) -> str:
            while True:
                used[name] += 1
                if (numbered := name if used[name] == 1 else f"{name}-{used[name]}") not in taken:
                    return numbered

        calls = {
            at: unique(self._sources[at].id or "t" + base64.b32encode(digest.digest())[:6].decode().lower())
            for at, digest in digests.items()
        }
        suffixes = {"call": ":call", "argument": ":", "output": ""}
        return [
            Source(calls[source.call] + suffixes[source.part] + source.key, *source[1:])
            if source.call >= 0
            else Source(unique(source.id), *source[1:])
            for source in self._sources
        ]

    def _pin(self, source: Source) -> None:
        bare = " ".join(clean(source.text).split())
        name = NOTE_MARKS.sub("", bare) if source.section else source.text
        if not source.text.strip() or name in self._pinned:
            return
        if source.part == "goal" and self._has_goal:
            source = source._replace(part="prose", section="")  # the declared goal has moved on
        self._sources.append(source)
        self._has_goal |= source.part == "goal"
        self._pinned |= {bare, source.text}

    def _argument(self, key: str, value: str) -> tuple[str, str]:
        return self._name(key).replace(" ", "_"), clean(value)

    def _is_at_start(self) -> bool:
        return all(source.part in PINNED_PARTS or source.speaker == "harness" for source in self._sources)

    def _say(self, name: str, speaker: Speaker, text: str) -> None:
        for is_pasted, said in pastes.stretches(text) if speaker == "person" else [(False, text)]:
            if said.strip():
                paste = Source(name, "tool", "paste", said, "paste")
                self._sources.append(paste if is_pasted else Source(name, speaker, "prose", said))

    def _quote(self, speaker: Speaker, tool: str, text: str) -> None:
        if text.strip():
            at = len(self._sources)
            self._sources += [
                Source("", speaker, "call", tool, tool, at),
                Source("", speaker, "output", text, tool, at),
            ]

    def _carry(self, name: str, text: str, may_follow: bool) -> str:
        """Take over what an earlier compact context in `text` holds, and return the rest."""
        before, sources, rest = carried.parse(text, may_follow)
        if _TURN.search(before) or before.count("```") % 2:  # somebody is being quoted
            return text
        self._say(name, "notes", before)
        calls: dict[str, int] = {}
        call = -1
        for source in sources:
            if source.part in PINNED_PARTS:
                self._pin(source)
            elif source.part == "call":  # one that has a line of its own is named again above its excerpts
                call = calls.setdefault(source.id, len(self._sources))
                self._sources += [source._replace(call=call)] if call == len(self._sources) else []
            elif source.part in ("prose", "paste") or source.section == STANDING:
                self._sources.append(source._replace(id=name))
            else:
                self._sources.append(source._replace(call=call))
        return rest


def _slices(text: str, spans: list[Span]) -> Iterator[str]:
    return (text[start:end] for start, end in spans)
