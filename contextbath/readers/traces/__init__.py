"""Traces: a transcript for each conversation, put together from the model calls among the spans."""

from collections.abc import Iterator

from contextbath.errors import InputError
from contextbath.readers.fields import Fields
from contextbath.readers.job import Lineage
from contextbath.readers.traces import langfuse, spans
from contextbath.readers.traces.merge import Conversation, Key, key_of, pieces_of
from contextbath.readers.traces.payloads import messages_of
from contextbath.readers.traces.steps import Step
from contextbath.readers.transcript import Transcript


def owns(value: Fields) -> bool:
    return langfuse.owns(value) or spans.owns(value)


def read(values: list[Fields]) -> Iterator[Transcript]:
    format = langfuse if any(map(langfuse.owns, values)) else spans
    own = [value for value in values if format.owns(value)]
    traces = _traces([found for value in own for found in format.steps(value)])
    name, unread = format.name_of(own), sum(not steps for _, steps in traces)
    conversations: list[Conversation] = []
    by_session: dict[str, Conversation] = {}
    by_ends: dict[tuple[Key, Key], Conversation] = {}
    for session, steps in (trace for trace in traces if trace[1]):
        conversation = by_session.get(session) if session else _continued(steps, by_ends)
        if conversation is None:
            conversations.append(conversation := Conversation(Transcript(name)))
            by_session[session] = conversation
        conversation.transcript.lineage = Lineage(steps[0].trace, kin=frozenset([session] if session else []))
        _add(steps, conversation, by_ends)
    if not conversations:
        raise InputError("its spans hold no messages; most libraries record them only once that is switched on")
    conversations[0].transcript.skipped["trace without messages"] += unread
    conversations[0].transcript.skipped["record that holds no span"] += len(values) - len(own)
    # Spans other than model calls and tools repeat the state, or are no part of the conversation.
    conversations[0].transcript.ignore(*own)
    return (conversation.finish() for conversation in conversations)


def _traces(found: list[tuple[Step, str]]) -> list[tuple[str, list[Step]]]:
    """Each trace's session, and the steps to read, in order of time. One that is exported twice counts once."""
    grouped: dict[str, dict[str, tuple[Step, str]]] = {}
    for at, (step, parent) in enumerate(sorted(found, key=lambda pair: pair[0].start)):
        grouped.setdefault(step.trace, {})[step.id or str(at)] = step, parent
    return [
        (next((step.session for step, _ in trace.values() if step.session), ""), _telling(trace))
        for trace in grouped.values()
    ]


def _telling(trace: dict[str, tuple[Step, str]]) -> list[Step]:
    """The innermost model calls and the tools. With no model call, what the outermost span took and gave."""
    filled = [step for step, _ in trace.values() if step.given or step.returned]
    outer: set[tuple[str, str]] = set()
    for step in filled:
        parent = trace[step.id][1] if step.id else ""
        while parent in trace and (step.kind, parent) not in outer:
            outer.add((step.kind, parent))
            parent = trace[parent][1]
    steps = [step for step in filled if step.kind != "other" and (step.kind, step.id) not in outer]
    if not any(step.kind == "model" for step in steps):
        steps += [step._replace(kind="model", name="") for step in filled if step.kind == "other"][:1]
    return steps


def _continued(steps: list[Step], by_ends: dict[tuple[Key, Key], Conversation]) -> Conversation | None:
    """Without a session id, a trace goes on from the one whose opening and last reply its prompt repeats."""
    for step in (step for step in steps if step.kind == "model"):
        sent = list(pieces_of(messages_of(step.given, "user", step.place, Transcript(""))))
        if replies := [message for message in sent if message.role == "assistant"]:
            return by_ends.get((key_of(sent[0]), key_of(replies[-1])))
    return None


def _add(steps: list[Step], conversation: Conversation, by_ends: dict[tuple[Key, Key], Conversation]) -> None:
    for step in steps:
        if step.kind == "tool":
            conversation.add_run(step)
            continue
        prompt = messages_of(step.given, "user", step.place, conversation.transcript)
        reply = messages_of(step.returned, "assistant", step.place, conversation.transcript)
        conversation.add_call(step, prompt, reply)
        if (first := next(pieces_of(prompt), None)) and (answer := list(pieces_of(reply))):
            by_ends[key_of(first), key_of(answer[-1])] = conversation
