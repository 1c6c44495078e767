"""A layout turns chosen items into text, one joint at a time, and so knows what each item costs.

An item is a fragment, by its position, or an entry of a list, numbered after them.
"""

from collections.abc import Callable, Container
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from contextbath.treatment import markers
from contextbath.treatment.analysis import Analysis
from contextbath.treatment.model import NOTE_PARTS, PINNED_PARTS, Link
from contextbath.treatment.settle import RETIRED_KINDS

# Most pieces are asked for twice, for their cost and for the text. The bound spares memory.
_REMEMBERED_PIECES = 20_000
EDGE = -1
"""Stands for the start and the end of the text."""
ORDER = (
    *("", *markers.NOTE_SECTIONS, markers.CONVERSATION, markers.CONTRADICTIONS, markers.STANDING),
    *(markers.FILES, markers.NAMES, markers.TOOLS, markers.EXCHANGE, markers.ARCHIVED),
)


class Style(NamedTuple):
    """How the items of a block are joined."""

    start: Callable[[int, int], str]
    """From the item before the block, if it is under the same heading, and the block's first."""
    between: Callable[[int, int], str]
    end: Callable[[int], str]


class Place(NamedTuple):
    """Items are written in the order of their places. Neighbours with one place are a block."""

    rank: int
    anchor: int
    block: int
    heading: str
    style: Style


def listed(opening: str, separator: str) -> Style:
    return Style(lambda _before, _first: opening, lambda _before, _after: separator, lambda _last: "")


def abridged(items: list[int], opening: str, separator: str, before_gap: str, after_gap: str) -> Style:
    """A list that marks where any of its `items` is left out."""
    following = dict(pairwise(items))
    return Style(
        lambda _, first: opening + f"{markers.GAP}{after_gap}" * (first != items[0]),
        lambda before, after: f"{before_gap}{markers.GAP}" * (following[before] != after) + separator,
        lambda last: f"{before_gap}{markers.GAP}" * (last in following),
    )


def place(heading: str, anchor: int, block: int, style: Style, order: tuple[str, ...] = ORDER) -> Place:
    return Place(order.index(heading), anchor, block, heading, style)


class Layout:
    order: tuple[str, ...] = ORDER

    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.document = analysis, analysis.document
        self.links = _standing_links(analysis)
        self.size = len(analysis.document.fragments)
        self.places: dict[int, Place] = {}
        self.texts: dict[int, str] = {}
        """Of the entries, and of the fragments that are shown with more than their text."""
        self.marks: dict[int, str] = {}
        """The longest that each item's marks can be."""
        self.needs: dict[int, list[int]] = {}
        self.wants: dict[int, list[int]] = {}
        self.apart: set[int] = set()
        """The fragments that are shown without what they hang under, and without their call if they have one."""
        pairs = zip(self.document.sources, self.document.spans, strict=True)
        self.pinned = [span.start for source, span in pairs if source.part in PINNED_PARTS]
        self.texts |= {position: self.document.fragments[position].text for position in self.pinned}
        self._names = place(markers.NAMES, 0, 0, listed("- ", " "), self.order)
        self.frame: list[int] = []
        """The entries that say what the text is, or what it leaves out."""
        self.files: list[int] = []
        self.standing: list[int] = []
        """The items that say where things stand, the most telling first."""
        self.lasting: list[int] = []
        """In a session, what has to outlive every round."""
        self._piece = lru_cache(_REMEMBERED_PIECES)(self._unmarked_piece)
        self._of_source: dict[int, Place] = {}

    def add(self, text: str, where: Place) -> int:
        """Offer an entry."""
        item, self.size = self.size, self.size + 1
        self.texts[item], self.places[item] = text, where
        return item

    def add_name(self, name: str) -> int:
        return self.add(name, self._names)

    def headers(self) -> list[int]:
        """The calls that would only head their excerpts, and say nothing without."""
        spans, events = self.document.spans, self.analysis.events
        has_excerpts = (at for at, event in events.items() if event.call.result >= 0 and spans[event.call.result])
        return [spans[at].start for at in has_excerpts if spans[at].start not in self.texts]

    def text(self, item: int) -> str:
        return self.texts[item] if item in self.texts else self.document.fragments[item].text

    def key(self, item: int) -> tuple[int, int, int, int]:
        where = self.places.get(item) or self._place(item)
        return where[0], where[1], where[2], item

    def piece(self, before: int, item: int, marks: dict[int, str] | None = None) -> str:
        """All that is written after `before`, up to the end of `item`. Each has had its `key` asked for."""
        return self._piece(before, item) + (self.marks if marks is None else marks).get(item, "")

    def render(self, items: set[int]) -> str:
        marks = self.marks_among(items)
        return "".join([self.piece(*pair, marks) for pair in pairwise([EDGE, *sorted(items, key=self.key), EDGE])])

    def marks_among(self, items: Container[int]) -> dict[int, str]:
        raise NotImplementedError

    def place_of(self, position: int) -> Place:
        raise NotImplementedError

    def _place(self, position: int) -> Place:
        at = self.document.fragments[position].source
        where = self.places[position] = self._of_source.get(at) or self.place_of(position)
        if self.document.sources[at].part not in NOTE_PARTS:  # only notes are parted from their neighbours
            self._of_source[at] = where
        return where

    def _unmarked_piece(self, before: int, item: int) -> str:
        last = self.places.get(before)
        if item == EDGE:
            return last.style.end(before) if last else ""
        here, text = self.places[item], self.texts.get(item)
        if text is None and "\n" in (text := self.document.fragments[item].text):
            first, rest = text.split("\n", 1)
            text = f"{first}\n{markers.quoted(rest)}"
        if last == here:
            return here.style.between(before, item) + text
        if last and last.rank == here.rank:
            return f"{last.style.end(before)}\n{here.style.start(before, item)}{text}"
        opening = f"{last.style.end(before)}\n\n" if last else ""
        return opening + (here.heading and f"{here.heading}\n") + here.style.start(EDGE, item) + text


def _standing_links(analysis: Analysis) -> list[Link]:
    """A note that a retired note replaced points on to the replacement that stands."""
    standing = [link for link in analysis.links if link.certainty != "rejected"]
    heirs: dict[int, int] = {}
    for link in reversed(standing):
        if link.relation == "supersedes" and analysis.verdicts[link.old].kind in RETIRED_KINDS:
            heirs[link.old] = heirs.get(link.new, link.new)
    return [link._replace(new=heirs.get(link.new, link.new)) for link in standing if link.old not in heirs]
