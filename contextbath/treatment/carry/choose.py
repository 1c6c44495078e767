"""Choose what is carried: all that was shown, how things stand, and the best of the rest, up to a limit."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from contextbath.rulesets.schema import Selection
from contextbath.treatment.analysis import Analysis
from contextbath.treatment.model import Speaker
from contextbath.treatment.rank import Worth
from contextbath.treatment.settle import RETIRED_KINDS
from contextbath.treatment.ties import Ties

# These only bound the work.
_MOST_FACTS, _MOST_CHECKS, _MOST_PLAN_CALLS, _MOST_RUNNING, _MOST_MISSES = 60, 12, 200, 5, 40


def choose(
    analysis: Analysis, ties: Ties, worth: Worth, shown: Iterable[int], room: int, settings: Selection
) -> set[int]:
    """The positions of the fragments to carry. `room` is the budget in characters."""
    chosen = _Chosen(analysis, ties)
    chosen.fill([*shown, *_state(analysis)], math.inf)
    chosen.fill(lasting(analysis, worth, settings), chosen.size + room)
    chosen.fill(_best(worth, settings), settings.memory * room)
    chosen.fill(list(_plan_updates(analysis, chosen.positions)), math.inf)
    return chosen.positions


def lasting(analysis: Analysis, worth: Worth, settings: Selection) -> list[int]:
    """What must outlive any number of rounds: the person's rules, the opening request, and then the decisions."""
    document, verdicts = analysis.document, analysis.verdicts

    def best(speaker: Speaker) -> list[int]:
        """Of the same words said again, the latest stand for all."""
        pairs = zip(document.sources, document.spans, strict=True)
        spans = (span for source, span in pairs if (source.speaker, source.part) == (speaker, "prose"))
        said = {document.fragments[at].text: at for span in spans for at in span if worth.values[at]}.values()
        return sorted(said, key=lambda at: -worth.values[at] / (worth.timeline.lengths[at] + settings.gap))

    persons, opening = best("person"), document.positions(document.message(document.opening))
    return [
        *(at for at in persons if verdicts[at].kind == "constraint"),
        *[at for at in persons if at in opening][: settings.lasting_opening],
        *(at for at in (*persons, *best("agent")) if verdicts[at].kind == "decision"),
    ]


def _best(worth: Worth, settings: Selection) -> list[int]:
    density = worth.values / (worth.timeline.lengths + settings.gap)
    return list(np.argsort(-density, kind="stable")[: np.count_nonzero(density)].tolist())


class _Chosen:
    """A fragment comes with all that it cannot be shown without, so that the next round can keep the promises."""

    def __init__(self, analysis: Analysis, ties: Ties) -> None:
        self._analysis, self._document, self._ties = analysis, analysis.document, ties
        self.positions: set[int] = set()
        self.size = 0

    def fill(self, positions: Iterable[int], limit: float) -> None:
        misses = 0
        for position in positions:
            group = self._group(position)
            size = sum(len(self._document.fragments[at].text) + 1 for at in group)
            if not group or self.size + size <= limit:
                self.positions.update(group)
                self.size += size
            elif (misses := misses + 1) == _MOST_MISSES:
                break

    def _group(self, first: int) -> list[int]:
        pending, seen = [first], set()
        while pending:
            if (position := pending.pop()) >= 0 and position not in seen and position not in self.positions:
                seen.add(position)
                pending += self._needs(position)
        return [position for position in seen if self._analysis.verdicts[position].kind not in RETIRED_KINDS]

    def _needs(self, position: int) -> Iterator[int]:
        document = self._document
        fragment, source = document.fragments[position], document.source_of(position)
        yield position - fragment.parent
        yield from self._ties.needs.get(position, ())
        if source.part == "call":
            event = self._analysis.events[fragment.source]
            calls = (call for call in (*event.later, event.awaited) if call >= 0)
            yield from (event.line, event.tally, *(document.spans[call].start for call in calls))
            if event.outcome == "pending" and event.call.result >= 0:  # it names the process that is waited for
                yield from document.spans[event.call.result][:_MOST_RUNNING]
        elif source.call >= 0:
            yield document.spans[source.call].start


def _state(analysis: Analysis) -> Iterator[int]:
    document, state = analysis.document, analysis.state
    yield from sorted(state.facts)[-_MOST_FACTS:]
    running = [at for at, event in analysis.events.items() if event.outcome == "pending"][-_MOST_RUNNING:]
    sources = [*state.checks[-_MOST_CHECKS:], *running, state.last_edit, document.opening, document.latest]
    yield from (document.spans[at].start for at in sources if at >= 0)


def _plan_updates(analysis: Analysis, chosen: set[int]) -> Iterator[int]:
    """A step's status is worked out again from the plan calls, so these go whole from the first that is carried."""
    document, events = analysis.document, analysis.events
    holders = {document.source_of(position).call for position in analysis.state.facts if position in chosen}
    plans = [at for at, event in events.items() if event.call.action == "plan"]
    first = next((at for at in plans if at in holders or document.spans[at].start in chosen), len(document.sources))
    parts: dict[int, list[int]] = {at: [] for at in plans if at >= first}
    for at, source in enumerate(document.sources):
        if source.call in parts:
            parts[source.call].append(at)
    # Of the updates to one field of one step, only the last counts.
    last = {(document.sources[at].text, *(document.sources[p].key for p in own)): at for at, own in parts.items()}
    for call in sorted({*last.values(), *holders.intersection(parts)})[-_MOST_PLAN_CALLS:]:
        yield from (position for at in parts[call] for position in document.spans[at])
