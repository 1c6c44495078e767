"""The events of OpenHands' Software Agent SDK, each with a `kind`."""

from typing import Any

from contextbath.messages import message_text
from contextbath.readers.events import left_behind, once
from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript
from contextbath.values import fold_key

NAME = "openhands"
_BOOKKEEPING = (
    *("conversationstateupdateevent", "pauseevent", "condensationrequest", "tokenevent", "llmcompletionlogevent"),
    *("hookexecutionevent", "streamingdeltaevent", "interruptevent"),
)
_OTHERS = ("condensation", "userrejectobservation", *_BOOKKEEPING)


def owns_event(event: Fields) -> bool:
    kind = event.tag("kind")
    return (kind.endswith("event") or kind in _OTHERS) and event.has("source")


def read_events(events: list[Fields], transcript: Transcript) -> None:
    finishes: set[str] = set()
    events = once(events, "id")
    # Bookkeeping at the end may belong to no branch.
    end = max((at for at, event in enumerate(events) if event.tag("kind") not in _BOOKKEEPING), default=0)
    left = left_behind(events[: end + 1], root="__root__")
    for event in events:
        kind, call_id, tool = event.tag("kind"), event.text("tool_call_id"), event.get("tool_name")
        if event.text("id") in left:
            transcript.ignore(event)
        elif kind == "systempromptevent":
            transcript.system([event.get("system_prompt"), event.get("dynamic_context")])
        elif kind == "messageevent":
            _read_message(event, transcript)
        elif kind == "actionevent" and event.child("action").tag("kind") == "finishaction":
            transcript.reply([message_text(event.get("thought")), event.child("action").text("message")])
            finishes.add(call_id)
        elif kind == "actionevent":
            transcript.reply(event.get("thought"))
            transcript.call(tool, _arguments(event), call_id)
        elif kind == "observationevent" and call_id not in finishes:
            _read_observation(event, transcript)
        elif kind == "agenterrorevent":
            transcript.result(event.get("error"), call_id, tool, failed=True)
        elif kind == "userrejectobservation":
            by = event.text("rejection_source") or "user"
            transcript.result(
                f"The call was rejected by the {by}. {event.text('rejection_reason')}".strip(), call_id, tool
            )
        elif kind in ("condensation", "condensationsummaryevent"):
            transcript.record.compaction(event.get("timestamp"))
            transcript.summary(event.get("summary"))
        elif kind == "conversationerrorevent":
            transcript.harness(f"Error: {event.text('detail', 'code')}")
        elif kind in (*_BOOKKEEPING, "observationevent"):
            transcript.ignore(event)
        else:
            transcript.skip("event of an unknown kind", event.text("kind"))


def _read_message(event: Fields, transcript: Transcript) -> None:
    content, source = event.child("llm_message").get("content"), event.tag("source")
    transcript.note_blocks(event.child("llm_message"))
    (transcript.reply if source == "agent" else transcript.user if source == "user" else transcript.harness)(content)
    # Skills that the message set off.
    transcript.harness(event.get("extended_content"))


def _arguments(event: Fields) -> Any:
    """As the model wrote them, or else the action's own fields."""
    call, action = event.child("tool_call"), event.get("action")
    written = call.get("arguments") or call.child("function").get("arguments")
    if written not in (None, "", "{}") or not isinstance(action, dict):
        return written
    return {key: value for key, value in action.items() if fold_key(key) != "kind" and value not in (None, False)}


def _read_observation(event: Fields, transcript: Transcript) -> None:
    """An observation also holds what only the interface shows, such as a file before and after an edit."""
    seen = event.child("observation")
    output = seen.get("content", "output", "message") if seen.has_any("content", "output", "message") else seen.raw
    code = seen.get("exit_code") if seen.has("exit_code") else seen.child("metadata").get("exit_code")
    failed = seen.flag("is_error") or bool(seen.get("error"))
    call_id, tool = event.get("tool_call_id"), event.get("tool_name")
    # A command that is still running has the code -1.
    transcript.result(output or seen.text("error"), call_id, tool, failed, None if code == -1 else code)
    transcript.harness(event.get("extended_content"))
    transcript.ignore(seen)
