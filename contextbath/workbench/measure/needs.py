"""What a case's labels ask of a compact text."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from contextbath.cases import Labels
from contextbath.treatment.redact import MASK
from contextbath.workbench.corpora.quotes import holds, squeeze
from contextbath.workbench.measure.tables import NEED_METRICS, QUOTE_METRICS

REVIEWED = "reviewed"
"""The `kind` of a `superseded` label that a person confirmed in the reviewer."""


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
    needs = [Need(name, _quotes([quote])) for name in QUOTE_METRICS for quote in getattr(labels, name)]
    needs += [Need("probes", _quotes(probe.evidence), probe.question) for probe in labels.probes]
    needs += [Need("correction_kept", _quotes(pair.new), replaces=_quotes(pair.old)) for pair in labels.corrections]
    reviewed = (pair for pair in labels.superseded if pair.kind == REVIEWED)
    needs += [Need("correction_kept", _quotes([pair.new]), replaces=_quotes([pair.old])) for pair in reviewed]
    return (need for need in needs if need.quotes)


def _quotes(quotes: Iterable[str]) -> tuple[str, ...]:
    """One that was only a secret is not scored: no text can keep it, and any other mask would pass for it."""
    return tuple(quote for quote in map(squeeze, quotes) if quote != MASK)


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
