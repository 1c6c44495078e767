"""All that the steps before ranking found out about a request."""

from typing import NamedTuple

from contextbath.rulesets.cues import Reading
from contextbath.treatment.events.outcomes import Event
from contextbath.treatment.events.state import State
from contextbath.treatment.judge.notes import Note
from contextbath.treatment.model import Document, Link, Verdict


class Analysis(NamedTuple):
    document: Document
    verdicts: list[Verdict]
    notes: list[Note]
    readings: dict[int, Reading]
    links: list[Link]
    closers: dict[int, int]
    replies: dict[int, list[int]]
    events: dict[int, Event]
    state: State
