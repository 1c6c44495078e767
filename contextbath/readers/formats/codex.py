"""Codex CLI's rollout files, where `response_item` lines are what the model saw."""

from contextbath.readers.fields import Fields
from contextbath.readers.formats import openai_responses
from contextbath.readers.formats.codex_speakers import Speakers
from contextbath.readers.formats.codex_usage import Meter
from contextbath.readers.job import Lineage
from contextbath.readers.transcript import Transcript

NAME = "codex"
_BOOKKEEPING = ("eventmsg", "turncontext", "sessionmeta", "worldstate")


def owns_event(event: Fields) -> bool:
    return event.tag("type") == "responseitem" and event.has("payload")


def read_events(events: list[Fields], transcript: Transcript) -> None:
    transcript.record.opening(events)
    speakers, meter = Speakers(events), Meter(events, transcript)
    payloads = [event.child("payload") for event in events]
    spoken = {
        at: speakers.of(payload, at)
        for at, payload in enumerate(payloads)
        if owns_event(events[at]) and payload.tag("role") == "user"
    }
    undone = _rolled_back(payloads, spoken)
    transcript.lineage = _lineage([event.child("payload") for event in events if event.tag("type") == "sessionmeta"])
    say = {"person": transcript.person, "harness": transcript.harness, "summary": transcript.summary}
    for at, (event, payload) in enumerate(zip(events, payloads, strict=True)):
        kind = event.tag("type")
        meter.note(event, payload, "rewound" if at in undone else "main")
        if at in undone or kind in _BOOKKEEPING:
            transcript.ignore(event)
            if kind == "sessionmeta" and not transcript.length:
                transcript.system(payload.get("base_instructions"))
        elif at in spoken:
            transcript.note_blocks(payload)
            for speaker, text in spoken[at]:
                say[speaker](text)
        elif kind == "responseitem":
            openai_responses.read_item(payload, transcript)
        elif kind == "compacted":
            transcript.record.compaction(event.get("timestamp"))
            # Empty where the summary is encrypted. `replacement_history` only repeats earlier prompts.
            transcript.summary(payload.get("message"))
            transcript.ignore(event)
        elif not kind or payload.has_any("role", "call_id"):
            transcript.skip("line of an unknown type", event.text("type"))


def _rolled_back(payloads: list[Fields], spoken: dict[int, list[tuple[str, str]]]) -> set[int]:
    """The positions of the lines of undone turns. A turn opens with a prompt, or with another agent's message."""
    starts: list[int] = []
    undone: set[int] = set()
    for at, payload in enumerate(payloads):
        is_from_agent = payload.tag("type") == "agentmessage" and payload.has("author")
        if is_from_agent or any(speaker == "person" for speaker, _ in spoken.get(at, ())):
            starts.append(at)
        elif payload.tag("type") == "threadrolledback" and (turns := min(payload.count("num_turns"), len(starts))):
            undone.update(range(starts[-turns], at))
            del starts[-turns:]
    return undone


def _lineage(headers: list[Fields]) -> Lineage:
    """A fork's own header comes first, and then those that it copied."""
    ids = [name for header in headers for name in (header.text("id"), header.text("forked_from_id")) if name]
    if not ids:
        return Lineage()
    return Lineage(ids[0], parent=next((name for name in ids if name != ids[0]), ""), kin=frozenset(ids))
