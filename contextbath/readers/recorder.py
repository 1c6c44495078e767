"""Collect a transcript's model calls and compactions while its messages are read."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from contextbath.messages import Message
from contextbath.readers.fields import Fields
from contextbath.recording import Branch, Compaction, ModelCall, Recording, Usage

# A count of seconds since 1970 stays below this, so a larger one is in milliseconds or finer.
_MOST_SECONDS = 1e11


class Recorder:
    def __init__(self, message_count: Callable[[], int]) -> None:
        self._message_count = message_count
        self._calls: dict[object, ModelCall] = {}
        self._compactions: list[Compaction] = []
        self._is_made_up = False

    def opening(self, events: Sequence[Fields]) -> None:
        """Note what the first record says of the whole log."""
        self._is_made_up = any(event.has("madeUp") for event in events[:1])

    def call(
        self, usage: Usage, when: Any, model: str, branch: Branch = "main", *, reply_id: str = "", at: int | None = None
    ) -> None:
        """Note a call before its reply is added, or give `at`. For one `reply_id`, the last usage and `at` stand."""
        message = self._message_count() if at is None else at
        if earlier := self._calls.get(reply_id):
            usage = usage if any(usage) else earlier.usage
            self._calls[reply_id] = earlier._replace(usage=usage, message=earlier.message if at is None else at)
        else:
            self._calls[reply_id or len(self._calls)] = ModelCall(message, moment(when), model, usage, branch)

    def compaction(self, when: Any, trigger: str = "", tokens_before: int = 0, is_partial: bool = False) -> None:
        """Note a compaction before its summary is added."""
        found = Compaction(self._message_count(), moment(when), trigger, tokens_before or None, is_partial)
        self._compactions.append(found)

    def recording(self, messages: Sequence[Message]) -> Recording:
        """A summary that no compaction announced stands for one."""
        announced = {compaction.message for compaction in self._compactions}
        summaries = {at for at, message in enumerate(messages) if message.speaker == "summary"}
        compactions = [*self._compactions, *(Compaction(at, None) for at in summaries - announced)]
        calls = tuple(call for call in self._calls.values() if any(call.usage))
        compactions.sort(key=lambda compaction: compaction.message)
        return Recording(calls, tuple(compactions), is_made_up=self._is_made_up)


def anthropic_usage(usage: Fields) -> Usage:
    for_an_hour = usage.child("cache_creation").count("ephemeral_1h_input_tokens")
    briefly = usage.child("cache_creation").count("ephemeral_5m_input_tokens")
    return Usage(
        input=usage.count("input_tokens"),
        cache_read=usage.count("cache_read_input_tokens"),
        cache_write_5m=max(briefly, usage.count("cache_creation_input_tokens") - for_an_hour),
        cache_write_1h=for_an_hour,
        output=usage.count("output_tokens"),
    )


def usage_from_total(sent: int, output: int, read: int = 0, written: int = 0, for_an_hour: int = 0) -> Usage:
    """For logs whose count of input includes what the cache served and stored."""
    return Usage(max(0, sent - read - written), read, max(0, written - for_an_hour), for_an_hour, output)


def moment(value: Any) -> datetime | None:
    """ISO 8601, taken as UTC where it names no zone, or a count since 1970 in any unit."""
    try:
        if isinstance(value, str) and not value.isdigit():
            found = datetime.fromisoformat(value.strip())
            return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
        seconds = float(value)
        for _ in ("milliseconds", "microseconds", "nanoseconds"):
            seconds /= 1000 if seconds > _MOST_SECONDS else 1
        return datetime.fromtimestamp(seconds, UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None
