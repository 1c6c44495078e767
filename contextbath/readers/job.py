"""What goes into the reading of one file, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from contextbath.readers.omissions import Omissions
from contextbath.recording import Recording
from contextbath.request import Request


@dataclass(frozen=True)
class Job:
    max_megabytes: float
    columns: Mapping[str, str] = field(default_factory=dict)
    """The columns of a table that the caller named, by what they mean."""
    omissions: Omissions = field(default_factory=Omissions)


class Lineage(NamedTuple):
    """What tells the history that a session shares with another."""

    session: str = ""
    parent: str = ""
    """The session that it was forked from, where the log says."""
    kin: frozenset[str] = frozenset()
    """Ids that it has in common with the sessions whose history it may share."""
    origins: tuple[str, ...] = ()
    """The id of each message's line, in the formats where a copy keeps it."""


class Found(NamedTuple):
    format: str
    request: Request
    recording: Recording = Recording()
    lineage: Lineage = Lineage()
    label: str = ""
    """What the file itself calls this transcript."""
