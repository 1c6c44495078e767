"""An object that lists its conversation under `messages`: an API call, a training example or an agent's state."""

from collections.abc import Iterator

from contextbath.readers.fields import Fields
from contextbath.readers.formats import anthropic, mini_swe_agent, openai_chat
from contextbath.readers.formats.logs import format_of_events
from contextbath.readers.transcript import Transcript

NAME = openai_chat.NAME


def owns_record(record: Fields) -> bool:
    body = _body(record)
    return format_of_events(body.peek("messages")) is not None or (body.has("messages") and len(body.raw) == 1)


def read_record(record: Fields) -> Iterator[Transcript]:
    body = _body(record)
    messages = body.children("messages")
    reply = _converse_reply(record)
    format = format_of_events([*messages, *reply]) or openai_chat
    if record.child("info").has("mini_version"):
        format = mini_swe_agent
    elif format is openai_chat and body.has("system"):
        format = anthropic
    transcript = Transcript(format.NAME)
    if format in (openai_chat, anthropic) and record.raw.keys() - {"system"} == {"messages"}:
        transcript.body = record.raw
    system = body.get("system")
    transcript.system(
        [part for part in system if not Fields(part).has("cachePoint")] if isinstance(system, list) else system
    )
    format.read_events([*messages, *reply], transcript)
    response = record.child("response") if record.has("response") else record
    for choice in response.peek("choices")[:1]:
        if choice.has("message"):
            transcript.add(Fields(choice.get("message"), response.place))
    if response is not record and openai_chat.owns_event(response):
        transcript.add(response)
    yield transcript


def _converse_reply(record: Fields) -> list[Fields]:
    """Bedrock's response, beside the request or in an invocation log."""
    holders = (record, record.child("response"), record.child("output", "outputBodyJson"), record.child("modelOutput"))
    replies = (holder.child("output", "message") for holder in holders)
    return [reply for reply in replies if reply.has("role")]


def _body(record: Fields) -> Fields:
    """Batch files, invocation logs and LangGraph states hold the messages further down."""
    keys = ("body", "params", "values", "channel_values", "modelInput")
    inner = [*map(record.child, keys), record.child("input", "inputBodyJson")]
    return record if record.has("messages") else next((body for body in inner if body.has("messages")), record)
