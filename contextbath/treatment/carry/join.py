"""Put what was carried in front of a new round's findings."""

from collections import Counter
from itertools import accumulate, pairwise

from contextbath.treatment import markers
from contextbath.treatment.carry import Carry
from contextbath.treatment.carry.pack import ARCHIVED
from contextbath.treatment.events.calls import Call
from contextbath.treatment.events.outcomes import Event
from contextbath.treatment.events.state import File, State
from contextbath.treatment.model import NOTE_PARTS, Document, Link, Verdict


def join_documents(earlier: Carry, new: Document) -> Document:
    if not earlier.sources:
        return new
    shift = len(earlier.sources)
    sources = [*earlier.sources, *(s._replace(call=s.call + shift) if s.call >= 0 else s for s in new.sources)]
    fragments = [*earlier.fragments, *(fragment._replace(source=fragment.source + shift) for fragment in new.fragments)]
    edges = accumulate([*_sizes(earlier), *map(len, new.spans)], initial=0)
    has_task = earlier.latest >= 0 or any(source.part == "goal" for source in earlier.sources)
    opening = earlier.opening if has_task or new.opening < 0 else new.opening + shift
    latest = new.latest + shift if new.latest >= 0 else earlier.latest
    return Document(sources, fragments, [range(*edge) for edge in pairwise(edges)], opening, latest)


def join_calls(earlier: Carry, new: dict[int, Call]) -> dict[int, Call]:
    if not (shift := len(earlier.sources)):
        return new
    moved = {at + shift: c._replace(result=c.result + shift) if c.result >= 0 else c for at, c in new.items()}
    return {at: event.call for at, event in earlier.events} | moved


def known_verdicts(earlier: Carry) -> dict[int, list[Verdict]]:
    """Those of tool text, by source. An excerpt could not be judged as the whole was."""
    edges = pairwise(accumulate(_sizes(earlier), initial=0))
    pairs = enumerate(zip(earlier.sources, edges, strict=True))
    return {at: list(earlier.verdicts[slice(*edge)]) for at, (source, edge) in pairs if source.part not in NOTE_PARTS}


def known_events(earlier: Carry) -> dict[int, Event]:
    """A command that was still running may have ended since."""
    return {at: event for at, event in earlier.events if event.outcome != "pending"}


def join_verdicts(earlier: Carry, verdicts: list[Verdict]) -> list[Verdict]:
    """A gap stays a gap, and a note that replaced a decision stays a decision now that the old one has gone."""
    carried = [
        old if old == ARCHIVED or (old.kind == "decision" and new.kind != "duplicate") else new
        for old, new in zip(earlier.verdicts, verdicts, strict=False)
    ]
    return carried + verdicts[len(carried) :] if carried else verdicts


def join_links(earlier: Carry, found: list[Link]) -> list[Link]:
    """Two carried notes were weighed when their neighbours were there, so that judgement stands."""
    return [*earlier.links, *(link for link in found if link.new >= len(earlier.fragments))]


def join_files(earlier: Carry, document: Document, events: dict[int, Event], state: State) -> State:
    """The files of calls that were not carried are remembered by name."""
    if not earlier.files:
        return state
    has_new_request = document.latest >= len(earlier.sources)
    before = {
        path: markers.CHANGED if label == markers.JUST_CHANGED and has_new_request else label
        for path, label in earlier.files
    }
    touched = {path for at, event in events.items() if at >= len(earlier.sources) for path in event.call.paths}
    labels = {path: label for path, label in state.files if path in touched or path not in before}
    for path, label in before.items():
        if labels.get(path, markers.READ) == markers.READ:
            labels[path] = label
    files = sorted(map(File._make, labels.items()), key=lambda file: markers.FILE_LABELS.index(file.label))
    return state._replace(files=files)


def _sizes(earlier: Carry) -> list[int]:
    sizes = Counter(fragment.source for fragment in earlier.fragments)
    return [sizes[at] for at in range(len(earlier.sources))]
