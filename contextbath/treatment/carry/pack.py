"""Cut a round's analysis down to the chosen fragments."""

from collections.abc import Iterator
from itertools import groupby

from contextbath.treatment.analysis import Analysis
from contextbath.treatment.carry import Carry
from contextbath.treatment.events.outcomes import Event
from contextbath.treatment.markers import GAP
from contextbath.treatment.model import Document, Fragment, Source, Verdict

# Like a list's entry, this has no value and is never shown, but the text marks a gap where it stands.
ARCHIVED = Verdict("listing", "carried", "archived in an earlier round")
_MOST_FILES = 200


def pack(analysis: Analysis, chosen: set[int], earlier: Carry, messages: int, handover: str) -> Carry:
    """`messages` is how many this round read."""
    document = analysis.document
    sources: list[Source] = []
    fragments: list[Fragment] = []
    verdicts: list[Verdict] = []
    source_at: dict[int, int] = {}
    position_at: dict[int, int] = {}
    for at in _sources(document, chosen):
        source_at[at] = len(sources)
        text, parts = _abridged(document, at, chosen)
        numbers = tuple(document.number_of(position) if position >= 0 else 0 for position, _ in parts)
        source = document.sources[at]
        sources.append(source._replace(text=text, call=source_at.get(source.call, -1), numbers=numbers))
        for position, fragment in parts:
            position_at |= {position: len(fragments)} if position >= 0 else {}
            fragments.append(fragment._replace(source=source_at[at], parent=0))
            verdicts.append(analysis.verdicts[position] if position >= 0 else ARCHIVED)
    for position, new in position_at.items():
        if (parent := next(filter(position_at.__contains__, document.ancestors(position)), None)) is not None:
            fragments[new] = fragments[new]._replace(parent=new - position_at[parent])

    events = {
        new: _moved(analysis.events[at], source_at, position_at)
        for at, new in source_at.items()
        if at in analysis.events
    }
    links = [
        link._replace(old=position_at[link.old], new=position_at[link.new])
        for link in analysis.links
        if link.certainty != "rejected" and link.old in position_at and link.new in position_at
    ]
    heads = (source for source in document.sources[len(earlier.sources) :] if source.part == "call")
    return Carry(
        handover=handover,
        sources=tuple(sources),
        fragments=tuple(fragments),
        verdicts=tuple(verdicts),
        events=tuple(events.items()),
        links=tuple(links),
        files=tuple(analysis.state.files[:_MOST_FILES]),
        opening=source_at.get(document.opening, -1),
        latest=source_at.get(document.latest, -1),
        messages=earlier.messages + messages,
        call_ids=(*earlier.call_ids, *(head.id.removesuffix(":call") for head in heads)),
    )


def _sources(document: Document, chosen: set[int]) -> list[int]:
    """Those with a chosen fragment. Of the messages between two, each speaker's last stays as a gap."""
    found = {document.fragments[position].source for position in chosen}
    said = (at for at, source in enumerate(document.sources) if source.part == "prose" and document.spans[at])
    gaps = [
        at
        for is_carried, run in groupby(said, key=found.__contains__)
        if not is_carried
        for at in {document.sources[at].speaker: at for at in run}.values()
    ]
    return sorted(found.union(gaps))


def _abridged(document: Document, at: int, chosen: set[int]) -> tuple[str, list[tuple[int, Fragment]]]:
    """A source's text and fragments, each with its old position. One gap, at -1, stands for each run left out."""
    whole, span = document.sources[at].text, document.spans[at]
    if all(position in chosen for position in span):
        return whole, [(position, document.fragments[position]) for position in span]
    texts: list[str] = []
    parts: list[tuple[int, Fragment]] = []
    start = 0
    for is_chosen, run in _runs(span, chosen):
        first, last = document.fragments[run[0]], document.fragments[run[-1]]
        if is_chosen:
            shift, text = start - first.start, whole[first.start : last.end]
            own = ((position, document.fragments[position]) for position in run)
            parts += [(position, f._replace(start=f.start + shift, end=f.end + shift)) for position, f in own]
        else:  # its row is no neighbour's, and its lead tells which brackets a gap in JSON has to close
            text = GAP
            parts.append((-1, Fragment(at, start, start + len(GAP), GAP, "piece", _gap_row(first), first.lead)))
        texts.append(text)
        start += len(text) + 1
    return "\n".join(texts), parts


def _gap_row(first: Fragment) -> int:
    """What is left of a line that was cut stays in its row, so that the cut is marked."""
    return first.row if first.form == "piece" else -1


def _runs(span: range, chosen: set[int]) -> Iterator[tuple[bool, list[int]]]:
    return ((is_chosen, list(run)) for is_chosen, run in groupby(span, key=chosen.__contains__))


def _moved(event: Event, source_at: dict[int, int], position_at: dict[int, int]) -> Event:
    """Only a command's script is read again. That of an edit would bring a whole file along."""
    script = event.call.script if event.call.action in ("run", "check") else ""
    call = event.call._replace(result=source_at.get(event.call.result, -1), script=script)
    line, tally = position_at.get(event.line, -1), position_at.get(event.tally, -1)
    return event._replace(call=call, line=line, tally=tally, later=(), awaited=source_at.get(event.awaited, -1))
