"""The events of `codex exec --json`."""

from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript

NAME = "codex"
_BOOKKEEPING = ("thread.started", "turn.started", "turn.completed", "item.started", "item.updated")


def owns_event(event: Fields) -> bool:
    return event.tag("type") == "item.completed" and event.has("item")


def read_events(events: list[Fields], transcript: Transcript) -> None:
    last_error = ""
    for event in events:
        kind = event.tag("type")
        if kind == "item.completed":
            _read_item(event.child("item"), transcript)
        elif kind in ("turn.failed", "error"):
            # A failed turn repeats the error that ended it.
            error = event.child("error").text("message") or event.text("message", "error")
            transcript.harness("" if error == last_error else f"Error: {error}")
            last_error = error
        elif kind not in _BOOKKEEPING:
            transcript.skip("line of an unknown type", event.text("type"))


def _read_item(item: Fields, transcript: Transcript) -> None:
    kind, call_id, status = item.tag("type", "item_type"), item.get("id"), item.tag("status")
    failed = status in ("failed", "declined")
    if kind in ("agentmessage", "assistantmessage", "plan"):
        transcript.reply(item.get("text"))
    elif kind == "commandexecution":
        call_id = transcript.call("shell", {"command": item.get("command")}, call_id)
        output = item.text("aggregated_output") or ("the command was declined" if status == "declined" else "")
        transcript.result(output, call_id, failed=failed, exit_code=item.get("exit_code"))
    elif kind in ("mcptoolcall", "collabtoolcall"):
        call_id = transcript.call(item.get("tool"), item.get("arguments", "prompt"), call_id)
        result = item.child("result").get("content") or item.child("result").get("structured_content")
        output = result or item.child("error").get("message") or item.get("agents_states")
        transcript.result(output, call_id, failed=failed or item.has("error"))
    elif kind in ("filechange", "websearch", "todolist"):
        call_id = transcript.call(item.get("type", "item_type"), item.get("changes", "query", "items"), call_id)
        if status:
            transcript.result("" if failed else item.get("status"), call_id, failed=failed)
    elif kind == "error":
        transcript.harness(item.get("message"))
    elif kind != "reasoning":
        transcript.skip("item of an unknown type", item.text("type"))
