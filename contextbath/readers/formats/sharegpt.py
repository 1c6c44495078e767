"""ShareGPT: `conversations` of `{from, value}` turns."""

from collections.abc import Iterator

from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript
from contextbath.values import parse_json

NAME = "sharegpt"
_AGENTS = ("gpt", "chatgpt", "assistant", "model", "bing", "bard")


def owns_event(event: Fields) -> bool:
    return event.has("value") and event.tag("from") in ("human", "user", *_AGENTS)


def owns_record(record: Fields) -> bool:
    return any(map(owns_event, record.peek("conversations")[:5]))


def read_record(record: Fields) -> Iterator[Transcript]:
    transcript = Transcript(NAME)
    transcript.system(record.get("system"))
    read_events(record.children("conversations"), transcript)
    yield transcript


def read_events(events: list[Fields], transcript: Transcript) -> None:
    for turn in events:
        source, text = turn.tag("from"), turn.text("value")
        if source == "system":
            transcript.system(text)
        elif source in ("human", "user"):
            transcript.user(text)
        elif source in _AGENTS:
            _read_reply(text, transcript)
        elif source in ("functioncall", "toolcall"):
            _read_calls(text, transcript)
        elif source in ("observation", "tool", "function", "functionresponse"):
            transcript.result(text)
        else:
            transcript.skip("turn from an unknown speaker", turn.text("from"))


def _read_reply(text: str, transcript: Transcript) -> None:
    """Some data sets write calls into the reply, between `<tool_call>` tags."""
    opening, *rest = text.split("<tool_call>")
    pieces = [piece.partition("</tool_call>") for piece in rest]
    if not pieces or not all(closed for _, closed, _ in pieces):
        transcript.reply(text)
        return
    transcript.reply([opening.strip(), *(after.strip() for _, _, after in pieces)])
    for call, _, _ in pieces:
        _read_calls(call, transcript)


def _read_calls(text: str, transcript: Transcript) -> None:
    value = parse_json(text)
    calls = [Fields(call) for call in (value if isinstance(value, list) else [value])]
    if all(call.has("name") for call in calls):
        for call in calls:
            transcript.call(call.get("name"), call.get("arguments", "parameters"))
    else:
        transcript.call(None, text.strip())
