"""Tell a duplicate from a line that recurs in another place."""

from collections.abc import Hashable

from contextbath.treatment.markers import GAP
from contextbath.treatment.model import NOTE_PARTS, Document, is_sent_again

_SHORTEST_DUPLICATE = 8


def repeats(document: Document, keeps_meaning: bool) -> tuple[dict[int, int], dict[int, int]]:
    """The copy that stands for each duplicate, and the last copy of each sentence that recurs in another turn.

    The plain baseline knows no places or turns: one copy stands for all.
    """
    copies: dict[Hashable, list[int]] = {}
    turns, turn = [], 0
    is_resent = False
    for at, (source, span) in enumerate(zip(document.sources, document.spans, strict=True)):
        if source[1:3] == ("person", "prose"):
            turn += keeps_meaning and not is_resent
            is_resent = is_sent_again(document.sources, at)
        turns.append(turn)
        for position in span if source.part in NOTE_PARTS else ():
            text, form = document.fragments[position][3:5]
            if form in ("sentence", "item") and len(text) >= _SHORTEST_DUPLICATE:
                copies.setdefault(_wording(text), []).append(position)
    duplicates: dict[int, int] = {}
    echoes: dict[int, int] = {}
    for positions in (positions for positions in copies.values() if len(positions) > 1):
        places: dict[Hashable, list[int]] = {}
        for position in positions:
            places.setdefault(keeps_meaning and _place(document, position), []).append(position)
        for alike in places.values():
            found = _duplicates(document, alike, turns)
            duplicates |= found
            *earlier, last = (position for position in alike if position not in found)
            echoes |= {at: last for at in earlier if document.source_of(at).part == "prose"}
    return duplicates, echoes


def _wording(text: str) -> str:
    """Only spacing and a final full stop may differ: even letter case can tell two names apart."""
    return " ".join(text.split()).removesuffix(".")


def _place(document: Document, position: int) -> Hashable:
    """A step has a place of its own, and so has a line that others hang under. Any other has its headings'."""
    fragments = document.fragments
    fragment = fragments[position]
    above = [fragments[at] for at in document.ancestors(position)]
    is_step = fragment.lead.strip()[:1].isdigit() or (above and (fragment.form == "item" or above[0].form != "heading"))
    leads = position + 1 < len(fragments) and fragments[position + 1].parent == 1
    return position if is_step or leads or fragment.mark.removeprefix(GAP) else tuple(line.text for line in above)


def _duplicates(document: Document, positions: list[int], turns: list[int]) -> dict[int, int]:
    """A pinned copy stands for all. Else one stands in each turn: the person's, and of equals the latest."""

    def rank(position: int) -> tuple[bool, bool, int]:
        source = document.source_of(position)
        return source.part != "prose", source.speaker == "person", position

    best = max(positions, key=rank)
    own_turn = {
        at: turns[document.fragments[at].source]
        for at in positions
        if document.source_of(at).speaker != "notes" and not rank(best)[0]
    }
    of_turn = {own_turn[at]: at for at in sorted(own_turn, key=rank)}
    standing = {at: of_turn[own_turn[at]] if at in own_turn else best for at in positions}
    return {at: copy for at, copy in standing.items() if at != copy and document.source_of(at).part == "prose"}
