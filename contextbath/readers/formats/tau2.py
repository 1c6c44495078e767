"""tau2-bench results: many simulations, with the policy stored once."""

from collections.abc import Iterator

from contextbath.readers.fields import Fields
from contextbath.readers.transcript import Transcript

NAME = "tau2"


def owns_event(event: Fields) -> bool:
    return event.has("role", "requestor")


def owns_record(record: Fields) -> bool:
    return any(simulation.has("messages") for simulation in record.peek("simulations"))


def read_record(record: Fields) -> Iterator[Transcript]:
    for simulation in record.children("simulations"):
        transcript = Transcript(NAME)
        transcript.system(record.child("info", "environment_info").get("policy"))
        read_events(simulation.children("messages"), transcript)
        transcript.ignore(record.get("tasks"), simulation.get("reward_info"))
        yield transcript


def read_events(events: list[Fields], transcript: Transcript) -> None:
    """The customer has tools too, but the agent sees neither those calls nor their results."""
    for message in events:
        transcript.ignore(message.get("raw_data"))
        role = message.tag("role")
        if role == "tool":
            for result in message.children("tool_messages") or [message]:
                if result.tag("requestor") != "user":
                    transcript.result(
                        result.get("content"), result.get("id", "tool_call_id"), failed=result.flag("error")
                    )
                transcript.ignore(result)
        elif role == "user":
            transcript.person(message.get("content"))
        else:
            transcript.add(message)
