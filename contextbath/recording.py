"""What a log records beside its messages: the model calls that were paid for, and the agent's own compactions."""

from datetime import datetime
from typing import Literal, NamedTuple

from contextbath.messages import Message

Branch = Literal["main", "rewound", "side"]


class Usage(NamedTuple):
    """The tokens of one call, by the provider's count. None is counted twice, so each has one price."""

    input: int = 0
    """Neither read from the cache nor written to it."""
    cache_read: int = 0
    cache_write_5m: int = 0
    """Also the writes whose lifetime the log does not give."""
    cache_write_1h: int = 0
    output: int = 0
    """Reasoning included."""

    @property
    def context(self) -> int:
        """All that was sent."""
        return self.input + self.cache_read + self.cache_write_5m + self.cache_write_1h


class ModelCall(NamedTuple):
    message: int
    """The index in `request.messages` of the first message that it produced.

    For a call that left none there, it is the number of messages that came before the call.
    """
    timestamp: datetime | None
    model: str
    usage: Usage
    branch: Branch = "main"
    """A `rewound` call's turn was undone, and a `side` call is a sub-agent's. Both were paid for."""


class Compaction(NamedTuple):
    message: int
    """The number of messages before it. Its summary, where the log has one, is the next message."""
    timestamp: datetime | None
    trigger: str = ""
    """`auto` or `manual`, where the log says."""
    tokens_before: int | None = None
    is_partial: bool = False
    """Old tool results were cleared, and the rest stayed."""


class Recording(NamedTuple):
    """Both lists are in the log's order. A log without usage has no calls."""

    calls: tuple[ModelCall, ...] = ()
    compactions: tuple[Compaction, ...] = ()
    inherited: tuple[Message, ...] = ()
    """What a fork began with, where that is left out of its messages because another transcript holds it."""
    is_made_up: bool = False
    """The log says that no one was billed for its usage, as the bundled sessions do."""
