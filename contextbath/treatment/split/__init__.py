"""Split sources into fragments."""

from collections.abc import Container, Iterable

from contextbath.rulesets.cues import Lexicon
from contextbath.treatment import markers
from contextbath.treatment.model import Document, Fragment, Source, is_sent_again
from contextbath.treatment.split.lines import blocks, carried_lines, cut, lines
from contextbath.treatment.split.prose import sentences, unmarked
from contextbath.treatment.split.records import is_json, pairs
from contextbath.treatment.wording import is_courtesy

_LONGEST_TOOL_LINE = 4000
_SHORTEST_LIMIT = 80
# A piece is no note, so a sentence of any ordinary length stays whole, or it could neither correct nor close another.
_LONGEST_ORDINARY_SENTENCE = 400
_OBJECTIVES = (markers.OBJECTIVE, markers.INFERRED)
_WHOLE_SECTIONS = markers.LIST_SECTIONS | {markers.STANDING}
# A request of this size in fragments finer than this would not fit in memory.
_HUGE_REQUEST, _FINEST_GRAIN = 8_000_000, 40


def split(sources: list[Source], room: int | None, bulk: Container[int], lexicon: Lexicon) -> Document:
    """`room` is the budget in characters. A line that could not fit in it is cut into pieces."""
    is_huge = sum(len(source.text) for source in sources) > _HUGE_REQUEST
    fragments: list[Fragment] = []
    spans = []
    for at, source in enumerate(sources):
        first = len(fragments)
        if at in bulk:
            fragments.append(Fragment(at, 0, len(source.text), source.text, "bulk", 0))
        else:
            fragments += _fragments(at, source, room, is_huge)
        spans.append(range(first, len(fragments)))
    return Document(sources, fragments, spans, *_requests(sources, fragments, spans, lexicon))


def _fragments(at: int, source: Source, room: int | None, is_huge: bool) -> Iterable[Fragment]:
    text = source.text
    if source.part in ("goal", "constraint", "call") or source.section in _WHOLE_SECTIONS:
        whole = Fragment(at, 0, len(text), text, "sentence", 0)
        return [unmarked(whole) if source.section == markers.CONSTRAINTS else whole]
    if is_huge and _is_fine_grained(source):
        return blocks(at, text)
    limit = len(text) if room is None else max(_SHORTEST_LIMIT, room - _SHORTEST_LIMIT)
    if source.part == "prose":
        return cut(sentences(at, text, has_marks=bool(source.section)), max(limit, _LONGEST_ORDINARY_SENTENCE))
    found = list(carried_lines(at, text) if source.section else pairs(at, text) if is_json(text) else lines(at, text))
    limit = min(limit, _LONGEST_TOOL_LINE)
    return found if len(text) <= limit else cut(found, limit)


def _is_fine_grained(source: Source) -> bool:
    breaks: tuple[str, ...] = ("\n", ". ", "! ", "? ", "。") if source.part == "prose" else ("\n",)
    if is_json(source.text):
        breaks = (",", "\\n")
    return sum(map(source.text.count, breaks)) * _FINEST_GRAIN > len(source.text) > 50 * _FINEST_GRAIN


def _requests(
    sources: list[Source], fragments: list[Fragment], spans: list[range], lexicon: Lexicon
) -> tuple[int, int]:
    """The person's first and latest real requests. A greeting is neither."""

    def is_request(at: int) -> bool:
        if sources[at].speaker != "person" or sources[at].part != "prose":
            return False
        texts = (fragments[position].text for position in spans[at])
        return not all(is_courtesy(text, lexicon.read(text), lexicon) for text in texts)

    def is_task(at: int) -> bool:
        is_command = sources[at].text.lstrip().startswith("<command-args>")
        return is_request(at) and not is_command and not is_sent_again(sources, at)

    positions = range(len(sources))
    latest = next(filter(is_request, reversed(positions)), -1)
    sections = {markers.OBJECTIVE if source.part == "goal" else source.section for source in sources}
    # A briefing has named its objective, if it had one. In a handover that is still the first request.
    settled = markers.NOTE_SECTIONS if sections.isdisjoint(markers.TURN_SECTIONS) else _OBJECTIVES
    opening = -1 if sections.intersection(settled) else next(filter(is_task, positions), -1)
    return opening, latest
