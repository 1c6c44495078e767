"""What a trace comes down to, whichever tool recorded it."""

from typing import Any, NamedTuple

from contextbath.recording import Usage


class Step(NamedTuple):
    """A span that holds text: a model call, a tool's run, or the whole of a request."""

    kind: str
    """`model`, `tool` or `other`."""
    trace: str
    session: str
    id: str
    start: float
    given: Any
    """The prompt in any shape, or a tool's arguments."""
    returned: Any
    name: str = ""
    """Of the model or the tool."""
    usage: Usage = Usage()
    call_id: str = ""
    failed: bool = False
    place: str = ""
