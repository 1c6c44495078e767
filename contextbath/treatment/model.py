"""The values that flow through the pipeline. They are tuples because a large request has millions."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

Speaker = Literal["person", "agent", "notes", "summary", "harness", "tool"]
Part = Literal["goal", "constraint", "prose", "paste", "call", "argument", "output"]
Form = Literal["sentence", "item", "heading", "code", "quote", "line", "json", "piece", "bulk"]
Fate = Literal["keep", "archive", "discard"]
Certainty = Literal["sure", "likely", "rejected"]

PINNED_PARTS = frozenset({"goal", "constraint"})
NOTE_PARTS = PINNED_PARTS | {"prose"}


class Source(NamedTuple):
    """One stretch of the input with one speaker, with terminal escapes gone and secrets masked."""

    id: str
    speaker: Speaker
    part: Part
    text: str
    tool: str = ""
    call: int = -1
    """For an argument or an output, the position of the source that names its call."""
    key: str = ""
    """The name of an argument, or the label that a line had in an earlier compact context."""
    section: str = ""
    """Where the text stood in an earlier compact context, if it comes from one."""
    numbers: tuple[int, ...] = ()
    """Of a source that an earlier round carried: the number that each fragment first had, or 0 for a gap."""


class Fragment(NamedTuple):
    """A sentence, a line, or a JSON key with its value: the unit that is kept or moved whole."""

    source: int
    start: int
    end: int
    text: str
    form: Form
    row: int
    """Fragments of one line share a row."""
    lead: str = ""
    """The bullet or indent before prose; the brackets that are open before JSON."""
    parent: int = 0
    """How many fragments back stands the one that this cannot be read without. A closing fence stands ahead."""
    line: int = 0
    """The number in the gutter."""
    mark: str = ""
    """Markers that an earlier compact context put on it."""


class Verdict(NamedTuple):
    kind: str
    rule: str
    evidence: str
    repeats: int = 1
    """How many lines a folded line stands for."""


class Link(NamedTuple):
    """A relation between the fragments at two positions. A near miss is a link that was `rejected`."""

    relation: Literal["supersedes", "contradicts"]
    old: int
    new: int
    certainty: Certainty
    rule: str
    why: str
    score: float = 1.0


class Entry(NamedTuple):
    """A fragment with what became of it, and why."""

    id: str
    speaker: Speaker
    tool: str
    text: str
    fate: Fate
    kind: str
    rule: str
    evidence: str


class Document(NamedTuple):
    """A request, split."""

    sources: list[Source]
    fragments: list[Fragment]
    spans: list[range]
    """The positions of each source's fragments."""
    opening: int
    """The source that the objective is inferred from, or -1."""
    latest: int
    """The source of the person's latest request, or -1."""

    def source_of(self, position: int) -> Source:
        return self.sources[self.fragments[position].source]

    def message(self, at: int) -> range:
        """The sources of the message that the source `at` is part of, which pastes may divide. -1 has none."""
        sources, start, stop = self.sources, at, at + 1
        while start > 0 and _is_one_message(sources[start - 1], sources[start]):
            start -= 1
        while 0 < stop < len(sources) and _is_one_message(sources[stop - 1], sources[stop]):
            stop += 1
        return range(start, stop) if at >= 0 else range(0)

    def positions(self, sources: range) -> range:
        return range(self.spans[sources[0]].start, self.spans[sources[-1]].stop) if sources else sources

    def ancestors(self, position: int) -> Iterator[int]:
        """What a fragment hangs under, from the nearest outwards."""
        while back := self.fragments[position].parent:
            position -= back
            yield position

    def id_of(self, position: int) -> str:
        return f"{self.source_of(position).id}.{self.number_of(position)}"

    def number_of(self, position: int) -> int:
        source = self.fragments[position].source
        numbers, place = self.sources[source].numbers, position - self.spans[source].start
        return numbers[place] if numbers else place + 1


def _is_one_message(first: Source, second: Source) -> bool:
    pair = (first, second)
    return "paste" in (first.part, second.part) and all(
        s.part == "paste" or s[1:3] == ("person", "prose") for s in pair
    )


def is_sent_again(sources: list[Source], at: int) -> bool:
    """Did the person send this message once more, perhaps with more after it, before anything answered it?"""
    following = (sources[other] for other in range(at + 1, len(sources)) if sources[other].tool != "harness")
    after = next(following, None)
    return after is not None and after[1:3] == ("person", "prose") and after.text.startswith(sources[at].text)
