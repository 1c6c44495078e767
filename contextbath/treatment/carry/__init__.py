"""What one round of compaction hands to the next: the best of its fragments, as data, and how things stood."""

from typing import NamedTuple

from contextbath.treatment.events.outcomes import Event
from contextbath.treatment.events.state import File
from contextbath.treatment.model import Fragment, Link, Source, Verdict


class Carry(NamedTuple):
    """The start of the next round's document. All positions are within it, so they hold there too.

    A session stores this and the tuples in it by position, so a new field of any of them goes last and has a default.
    """

    handover: str = ""
    """The round's compact text. It counts as input of the next round, which does not read it."""
    sources: tuple[Source, ...] = ()
    fragments: tuple[Fragment, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    events: tuple[tuple[int, Event], ...] = ()
    links: tuple[Link, ...] = ()
    files: tuple[File, ...] = ()
    opening: int = -1
    latest: int = -1
    messages: int = 0
    """How many messages came before, which the next round numbers on from."""
    call_ids: tuple[str, ...] = ()
    """Every one given out so far."""


NOTHING = Carry()
