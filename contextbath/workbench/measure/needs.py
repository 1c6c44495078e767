"""What a case's labels ask of a compact text."""

from collections.abc import Iterator
from typing import NamedTuple

from contextbath.cases import Labels
from contextbath.workbench.corpora.quotes import holds, squeeze
from contextbath.workbench.measure.tables import NEED_METRICS, QUOTE_METRICS


class Need(NamedTuple):
    """Any one of `quotes` meets it. A probe has a `question`, and a correction the quotes that it `replaces`."""

    metric: str
    quotes: tuple[str, ...]
    question: str = ""
    replaces: tuple[str, ...] = ()


class Miss(NamedTuple):
    need: Need
    stale: str
    """A replaced quote that the text holds without its replacement, if any."""


def needs_of(labels: Labels) -> Iterator[Need]:
    for name in QUOTE_METRICS:
        yield from (Need(name, (squeeze(quote),)) for quote in getattr(labels, name))
    for probe in labels.probes:
        yield Need("probes", tuple(map(squeeze, probe.evidence)), probe.question)
    for correction in labels.corrections:
        yield Need("correction_kept", tuple(map(squeeze, correction.new)), replaces=tuple(map(squeeze, correction.old)))


class NeedScore:
    """`results` has a list of passes for each metric, and `misses` the needs that the squeezed text does not meet."""

    def __init__(self, needs: list[Need], text: str) -> None:
        self.results: dict[str, list[bool]] = {name: [] for name in NEED_METRICS}
        self.misses: list[Miss] = []
        for need in needs:
            is_met = any(holds(text, quote) for quote in need.quotes)
            stale = "" if is_met else next((quote for quote in need.replaces if holds(text, quote)), "")
            self.results[need.metric].append(is_met)
            if need.replaces:
                self.results["never_stale"].append(not stale)
            if not is_met:
                self.misses.append(Miss(need, stale))
