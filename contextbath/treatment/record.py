"""The one record of what was decided. The text, the JSON and every table are views of it."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from contextbath.request import Request
from contextbath.rulesets.kinds import DISCARDED_KINDS
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.model import Document, Entry, Fate, Link, Verdict
from contextbath.treatment.split.bulk import texts_of


@dataclass(frozen=True)
class Record:
    compact_context: str = field(repr=False)
    tokens_before: int
    tokens_after: int
    tokenizer: str
    budget: int | None
    warnings: tuple[str, ...]
    room: int | None = field(repr=False)
    """The budget in characters, by which over-long lines were cut."""
    request: Request = field(repr=False)
    rules: Ruleset = field(repr=False)
    document: Document = field(repr=False)
    verdicts: list[Verdict] = field(repr=False)
    links: list[Link] = field(repr=False)
    kept: frozenset[int] = field(repr=False)
    masked: Request = field(repr=False)
    """`request` as it was treated, and as it is stored: with its secrets masked, unless the rules say not to."""

    @property
    def reduction(self) -> float:
        """The share of tokens removed."""
        return 1 - self.tokens_after / self.tokens_before if self.tokens_before else 0.0

    @property
    def over_budget(self) -> bool:
        return self.budget is not None and self.tokens_after > self.budget

    def fragments(self) -> Iterator[Entry]:
        """Every fragment of the input in order, with its fate, rule and evidence."""
        for source, span in zip(self.document.sources, self.document.spans, strict=True):
            texts = ((position, text) for position in span for text in texts_of(self.document.fragments[position]))
            for number, (position, text) in zip(source.numbers or itertools.count(1), texts, strict=False):
                if not number:
                    continue
                kind, rule, evidence, _ = self.verdicts[position]
                fate: Fate = "keep" if position in self.kept else "discard" if kind in DISCARDED_KINDS else "archive"
                yield Entry(f"{source.id}.{number}", source.speaker, source.tool, text, fate, kind, rule, evidence)
