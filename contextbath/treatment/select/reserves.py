"""What goes first, each up to its share of the budget."""

from bisect import bisect
from collections.abc import Iterator
from itertools import chain, zip_longest

from contextbath.rulesets.schema import Selection
from contextbath.treatment import markers
from contextbath.treatment.rank import Worth, is_run
from contextbath.treatment.render.layout import Layout

_STANDING_SECTIONS = (markers.INFERRED, markers.STATED, markers.DECISIONS)
# This only bounds the work.
_MOST_UNREAD = 200


def reserves(layout: Layout, worth: Worth, settings: Selection) -> Iterator[tuple[list[int], float, bool]]:
    """Lists of items, the best first, each with its share and whether its first item goes in at any price."""
    document, verdicts = layout.document, layout.analysis.verdicts
    density = worth.values / (worth.timeline.lengths + settings.gap)

    def said(sources: list[int] | range) -> list[int]:
        spans = (document.spans[at] for at in sources if document.sources[at].part == "prose")
        return [position for span in spans for position in span if density[position] > 0]

    def best(positions: list[int]) -> list[int]:
        return sorted(positions, key=lambda position: -density[position])

    everyone = range(len(document.sources))
    opening, latest = (said(document.message(at)) for at in (document.opening, document.latest))
    yield best(latest), 0, True
    yield layout.frame, settings.preface, False
    yield layout.lasting, settings.lasting, False
    is_only_carried = all(source.section for source in document.sources)
    standing = [
        position
        for position in said([at for at in everyone if document.sources[at].section])
        if document.source_of(position).section in _STANDING_SECTIONS
        or verdicts[position].kind in ("constraint", "decision")
        or document.fragments[position].source in document.message(document.opening)
    ]
    yield standing, 1.0 if is_only_carried else settings.carried, False
    yield opening[:1] + best(opening), settings.opening, True
    pastes = [at for at in everyone[max(0, document.latest - 1) :] if document.sources[at].part == "paste"]
    pasted = [position for at in pastes for position in document.spans[at] if density[position] > 0]
    yield latest[:1] + best(latest) + best(pasted), settings.latest, False
    yield layout.standing, settings.state, True
    yield _errors_in_hand(layout, worth), settings.errors, False
    agents = [at for at in everyone if document.sources[at][1:3] == ("agent", "prose")]
    report = (
        [at for at in agents if at < document.latest][-1:]
        if len(said([at for at in agents if at > document.latest])) < 3
        else []
    )
    yield best(said(agents[-1:])) + best(said(report)), settings.last_words, False
    yield _unread(layout, worth, agents) if is_run(layout.analysis) else [], settings.unread, False
    announced = [said([at])[-1:] for at in reversed(_unreported_edits(layout, agents))]
    files = zip(layout.files, layout.analysis.state.files, strict=False)
    just_changed = [[entry] for entry, file in files if file.label == markers.JUST_CHANGED]
    yield list(chain(*chain(*zip_longest(announced, just_changed, fillvalue=[])))), settings.progress, False
    ruled = [position for position in said(everyone) if verdicts[position].kind in ("constraint", "decision")]
    yield best(ruled), settings.decisions, False
    persons = [at for at in everyone if document.sources[at].speaker == "person"]
    typed = [at for at in persons if len(document.spans[at]) <= settings.typed]
    orders = [position for position in ruled if document.source_of(position).speaker == "person"]
    # A long message of the person's often ends in what they want to know.
    asked = [
        at
        for at in said(persons)
        if at + 1 == document.spans[document.fragments[at].source].stop and document.fragments[at].text[-1] == "?"
    ]
    yield best(orders) + best(said(typed) + asked), settings.person, False


def _unreported_edits(layout: Layout, agents: list[int]) -> list[int]:
    """Until the agent reports on its turn, the messages that led to edits are all that says how far it has got."""
    document, events = layout.document, layout.analysis.events
    if not agents or max(events, default=-1) < agents[-1]:
        return []
    edits = (at for at, event in events.items() if event.call.action in ("edit", "write") and not event.call.setback)
    before = (agents[index - 1] for at in edits if (index := bisect(agents, at)))
    return [at for at in dict.fromkeys(before) if at > document.latest]


def _unread(layout: Layout, worth: Worth, agents: list[int]) -> list[int]:
    """The last result from its top, if nobody has spoken since: it was the next thing to read."""
    document, events = layout.document, layout.analysis.events
    at = max((at for at, event in events.items() if event.call.action != "notice"), default=-1)
    if at < max(0, document.latest, *agents[-1:]) or (call := events[at].call).result < 0 or call.action == "check":
        return []
    lines = document.spans[call.result]
    return [line for line in lines[:_MOST_UNREAD] if worth.values[line]]


def _errors_in_hand(layout: Layout, worth: Worth) -> list[int]:
    """The errors of the last check, if it failed since the latest request and nothing was edited after it."""
    document, state = layout.document, layout.analysis.state
    at = max(state.checks, default=-1)
    if at < max(0, document.latest, state.last_edit) or (event := layout.analysis.events[at]).outcome != "failed":
        return []
    lines = document.spans[event.call.result] if event.call.result >= 0 else range(0)
    return [line for line in lines if layout.analysis.verdicts[line].kind == "error" and worth.values[line]]
