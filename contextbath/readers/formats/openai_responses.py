"""OpenAI Responses: a flat list of messages, calls and outputs, bare or split over a request and its response."""

from collections.abc import Iterator

from contextbath.readers.blocks import with_outcome
from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript

NAME = "openai-responses"
_OWN_ITEMS = {
    "functioncall",
    "functioncalloutput",
    "customtoolcall",
    "localshellcall",
    "shellcall",
    "websearchcall",
    "additionaltools",
    "mcpcall",
    "computercall",
    "filesearchcall",
    "applypatchcall",
}
_NEVER_SHOWN = {"reasoning", "compaction", "compactionsummary", "mcplisttools", "ghostsnapshot", "additionaltools"}


def owns_event(event: Fields) -> bool:
    blocks = {block.tag("type") for block in event.peek("content")} if event.has("role") else set()
    kind = event.tag("type")
    return kind in _OWN_ITEMS or (kind == "reasoning" and event.has("summary")) or "outputtext" in blocks


def owns_record(record: Fields) -> bool:
    if record.has("responses_create_params") or record.tag("object") == "response":
        return True
    asked = _request_of(record)
    if isinstance(asked.get("input"), str):
        return asked.has("model") and not isinstance(record.get("output"), str)
    return any(item.has("role") or owns_event(item) for item in asked.peek("input"))


def read_record(record: Fields) -> Iterator[Transcript]:
    transcript = Transcript(NAME)
    asked = _request_of(record)
    answered = record.child("response") if record.has("response") else record
    transcript.system(asked.get("instructions") or answered.get("instructions"))
    if isinstance(asked.get("input"), str):
        transcript.person(asked.get("input"))
    else:
        read_events(asked.children("input"), transcript)
    output = answered.children("output")
    if not transcript.has_begun and not any(item.tag("role") == "user" for item in output[:2]):
        transcript.person(asked.child("metadata").get("problem_statement"))
    read_events(output, transcript)
    yield transcript


def read_events(events: list[Fields], transcript: Transcript) -> None:
    for item in events:
        read_item(item, transcript)


def read_item(item: Fields, transcript: Transcript) -> None:
    kind, call_id = item.tag("type"), item.get("call_id", "id")
    if kind in _NEVER_SHOWN or (item.has("record_type") and not kind and not item.has("role")):
        transcript.ignore(item)
    elif kind == "message" or (item.has("role") and (not kind or item.has("content"))):
        transcript.add(item)
    elif kind == "agentmessage" and item.has("author"):
        transcript.harness(item.get("content"))
    elif kind.endswith(("calloutput", "callresult", "searchoutput")):
        _read_output(item, transcript)
    elif kind.endswith("call"):
        name = item.text("name") or item.text("type").lower().removesuffix("_call")
        arguments = item.get("arguments", "input", "action", "actions", "operation", "code", "queries")
        call_id = transcript.call(name, arguments, call_id)
        # Tools that the provider runs carry their own result.
        failed = item.tag("status") == "failed" or bool(item.get("error"))
        if (result := item.get("output", "outputs", "results", "error")) or failed:
            transcript.result(result or item.get("error"), call_id, failed=failed)
    elif not item.has("record_type"):
        transcript.skip("item of an unknown type", item.text("type"))


def _read_output(item: Fields, transcript: Transcript) -> None:
    """The shell tool gives each command's streams and outcome apart."""
    output, runs = item.get("output", "tools"), item.peek("output") if isinstance(item.get("output"), list) else []
    if runs and all(run.has("outcome") for run in runs):
        output = "\n".join(
            with_outcome(
                "\n".join(filter(None, [run.text("stdout"), run.text("stderr")])),
                failed=run.child("outcome").tag("type") == "timeout",
                exit_code=run.child("outcome").get("exit_code"),
            )
            for run in runs
        )
    transcript.result(output, item.get("call_id", "id"), failed=item.tag("status") == "failed")


def _request_of(record: Fields) -> Fields:
    return next((record.child(key) for key in ("responses_create_params", "body") if record.has(key)), record)
