"""OpenHands events: actions and observations, paired by `cause` or, in the older flat shape, by order."""

from collections.abc import Iterator
from typing import Any

from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript
from contextbath.values import fold_key

NAME = "openhands"
_SILENT = {"null", "changeagentstate", "agentstatechanged", "condensationrequest", "recall"}
_WRITTEN_BY_AGENT = {
    *("command", "code", "path", "content", "filetext", "oldstr", "newstr", "viewrange", "insertline"),
    *("url", "browseractions", "name", "arguments", "agent", "inputs", "tasklist"),
}
# The evaluation harness answers a question in the person's place.
_STAND_IN = "Please continue working on the task on whatever approach"


def owns_event(event: Fields) -> bool:
    if event.has("role"):
        return False
    if event.tag("action"):
        return (event.has("args") and event.has_any("source", "message")) or event.has("wait_for_response")
    return bool(event.tag("observation")) and event.has("content") and event.has_any("extras", "cause", "exit_code")


def owns_record(record: Fields) -> bool:
    return any(map(owns_event, _history(record)[:5]))


def read_record(record: Fields) -> Iterator[Transcript]:
    transcript = Transcript(NAME)
    read_events(_history(record), transcript)
    transcript.ignore(record.get("instance"), record.get("test_result"), record.get("report"))
    yield transcript


def read_events(events: list[Fields], transcript: Transcript) -> None:
    call_ids: dict[str, str] = {}
    for event in events:
        if event.tag("action"):
            if (call_id := _read_action(event, transcript)) and event.has("id"):
                call_ids[event.text("id")] = call_id
        elif kind := event.tag("observation"):
            if kind == "recall":
                transcript.harness(_recalled(event.child("extras")))
            elif kind == "condense":
                transcript.summary(event.get("content"))
            elif kind not in _SILENT:
                call_id, code = call_ids.get(event.text("cause")), _exit_code(event)
                transcript.result(event.get("content"), call_id, event.get("observation"), kind == "error", code)
            transcript.ignore(event.get("extras"), event.get("message"))
        else:
            transcript.skip("event without an action or observation")
        transcript.ignore(event.get("tool_call_metadata"))


def _exit_code(event: Fields) -> Any:
    """A command that is still running has the code -1."""
    codes = (holder.get("exit_code") for holder in (event, event.child("extras"), event.child("extras", "metadata")))
    return next((code for code in codes if code not in (None, -1)), None)


def _history(record: Fields) -> list[Fields]:
    """The oldest outputs list (action, observation) pairs."""
    history = record.get("history")
    steps = history if isinstance(history, list) else []
    return [Fields(event, record.place) for step in steps for event in (step if isinstance(step, list) else [step])]


def _read_action(event: Fields, transcript: Transcript) -> str | None:
    kind = event.tag("action")
    args = event.child("args") if event.has("args") else event
    if kind == "system":
        transcript.system(args.get("content"))
    elif kind == "message":
        _read_message(event, args, transcript)
    elif kind == "condensation":
        transcript.summary(args.get("summary"))
    elif kind in ("finish", "reject"):
        said = (args.text("thought"), args.text("final_thought"), args.child("outputs").text("content"))
        transcript.reply(list(dict.fromkeys(said)))
    elif kind not in _SILENT:
        tool = event.child("tool_call_metadata")
        transcript.reply(args.get("thought"))
        return transcript.call(
            tool.get("function_name") or event.get("action"), _arguments(tool, args), tool.get("tool_call_id")
        )
    return None


def _read_message(event: Fields, args: Fields, transcript: Transcript) -> None:
    images = args.get("image_urls", "images_urls")
    content = [args.text("content"), *(["[image]"] * len(images) if isinstance(images, list) else [])]
    # The flat shape has no source: there the agent speaks after the task or a result, and the person after the agent.
    source = event.tag("source") or ("agent" if transcript.last_role in ("user", "tool") else "user")
    if source == "agent":
        transcript.reply(content)
    elif source != "user" or content[0].startswith(_STAND_IN):
        transcript.harness(content)
    else:
        transcript.person(content)


def _arguments(tool: Fields, args: Fields) -> Any:
    """As the model wrote them where that was recorded, since `args` adds the runtime's own settings."""
    for choice in tool.child("model_response").peek("choices"):
        for call in choice.child("message").peek("tool_calls"):
            if call.get("id") == tool.get("tool_call_id") and tool.tag("function_name") != "think":
                return call.child("function").get("arguments")
    pairs = args.raw.items() if isinstance(args.raw, dict) else ()
    written = ((key.lower(), value) for key, value in pairs if fold_key(key) in _WRITTEN_BY_AGENT)
    return {key: value for key, value in written if value not in (None, "")}


def _recalled(extras: Fields) -> list[str]:
    knowledge = [note.text("content") for note in extras.peek("microagent_knowledge")]
    return [extras.text("repo_instructions"), extras.text("additional_agent_instructions"), *knowledge]
