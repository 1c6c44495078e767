"""Gemini CLI's sessions. In JSON Lines a message is written again when it changes, and other lines edit the list."""

from contextbath.readers.blocks import Call, Result
from contextbath.readers.fields import Fields
from contextbath.readers.formats import gemini
from contextbath.readers.recorder import usage_from_total
from contextbath.readers.transcript import Transcript
from contextbath.recording import Branch
from contextbath.values import as_text

NAME = "gemini-cli"


def owns_event(event: Fields) -> bool:
    kind = event.tag("type")
    is_prompt = kind == "user" and event.has("id", "timestamp", "content") and not event.has("role")
    return is_prompt or event.has("sessionId", "projectHash") or (kind == "gemini" and event.has_any("id", "content"))


def read_events(events: list[Fields], transcript: Transcript) -> None:
    messages, undone = _replayed(events)
    answered: set[str] = set()
    for name, message in messages.items():
        kind = message.tag("type")
        _record_call(message, transcript, "rewound" if name in undone else "main")
        if name in undone or kind in ("info", "warning"):
            transcript.ignore(message)
        elif kind == "error":
            transcript.harness(message.get("content"))
        elif kind in ("user", "gemini"):
            _read_message(message, transcript, answered)
        else:
            transcript.skip("message of an unknown type", message.text("type"))
    # Earlier versions of a message, and edits.
    transcript.ignore(*(event for event in events if messages.get(event.text("id"), event) is not event))
    transcript.ignore(*(event for event in events if event.has_any("$set", "$patch")))


def _replayed(events: list[Fields]) -> tuple[dict[str, Fields], set[str]]:
    """The last version of each message, and the ids of those that were taken back."""
    messages: dict[str, Fields] = {}
    undone: set[str] = set()
    for at, event in enumerate(events):
        patch, restated = event.child("$patch"), event.child("$set")
        for message in [event] if event.has("type") else restated.peek("messages"):
            messages[message.text("id") or f"line {at}"] = message
            undone.discard(message.text("id"))
        for change in [patch, *patch.peek("updates")]:
            if (name := change.text("id")) in messages:
                messages[name] = _patched(messages[name], change)
        if event.has("$rewindTo"):
            names = list(messages)
            undone.update(names[names.index(target) if (target := event.text("$rewindTo")) in messages else 0 :])
        elif restated.has("messages"):
            kept = {message.text("id") for message in restated.peek("messages")}
            undone |= _since_last_summary(messages) - kept
        elif isinstance(removed := patch.get("removeIds"), list):
            undone |= _since_last_summary(messages) & set(map(str, removed))
    return messages, undone


def _since_last_summary(messages: dict[str, Fields]) -> set[str]:
    """What a summary took the place of was not undone."""
    names = list(messages)
    summaries = [at for at, name in enumerate(names) if "<state_snapshot>" in messages[name].text("content")[:200]]
    return set(names[max(summaries, default=0) :])


def _patched(message: Fields, change: Fields) -> Fields:
    results = {call.text("id"): call.get("result") for call in change.peek("toolCalls") if call.has("result")}
    calls = [
        call.replacing(result=results.get(call.text("id"), call.get("result"))) for call in message.peek("toolCalls")
    ]
    content = (change if change.has("content") else message).get("content")
    return message.replacing(content=content, toolCalls=[call.raw for call in calls])


def _read_message(message: Fields, transcript: Transcript, answered: set[str]) -> None:
    """A call holds its result. Later versions repeat both among the parts."""
    calls = message.children("toolCalls")
    parts = [
        part
        for part in gemini.parts_of(message.get("content"), transcript)
        if not (isinstance(part, Call) and calls) and not (isinstance(part, Result) and str(part.id) in answered)
    ]
    parts += [Call(call.get("name"), call.get("args"), call.get("id")) for call in calls]
    gemini.add("user" if message.tag("type") == "user" else "assistant", parts, transcript, message.place)
    for call in calls:
        given = gemini.parts_of(call.get("result"), transcript)
        failed = call.tag("status") in ("error", "cancelled") or any(isinstance(p, Result) and p.failed for p in given)
        if given or failed:
            texts = [
                part.content if isinstance(part, Result) else part for part in given if isinstance(part, Result | str)
            ]
            output = "\n".join(map(as_text, texts)) or call.text("resultDisplay")
            transcript.result(output, call.get("id"), call.get("name"), failed)
            answered.add(call.text("id"))
        transcript.ignore(call.get("description"), call.get("resultDisplay"))


def _record_call(message: Fields, transcript: Transcript, branch: Branch) -> None:
    sent, tools, read, output, thoughts = map(
        message.child("tokens").count, ("input", "tool", "cached", "output", "thoughts")
    )
    usage = usage_from_total(sent + tools, output + thoughts, read)
    transcript.record.call(usage, message.get("timestamp"), message.text("model"), branch)
