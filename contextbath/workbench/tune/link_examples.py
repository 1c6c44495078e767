"""Turn labelled cases into the choices that the link model learns from."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from contextbath.cases import Case, Labels
from contextbath.errors import InputError
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.judge.notes import MOST_NOTES, Note
from contextbath.treatment.links.attributes import of_remainder
from contextbath.treatment.links.comparison import compare
from contextbath.treatment.links.features import Features, features_of_remainder
from contextbath.treatment.links.pairs import Pairs
from contextbath.treatment.pipeline import analyse
from contextbath.workbench.corpora.quotes import holds, is_note_of, squeeze

Pair = tuple[int, int]
# With so little room, tool output is left unsplit. The notes are the same.
_ROOM = 2000


class Choice(NamedTuple):
    """A later note, and the earlier ones that it could be linked to."""

    note: Features
    options: list[Features]
    relations: list[str]
    """The right relation to each option, or "" for no link."""


class Examples(NamedTuple):
    """What one case teaches."""

    choices: list[Choice]
    remainders: list[tuple[Features, bool]]
    """For each correction, whether the old note also says something that still holds."""
    unmatched: int
    """Labelled links whose quotes are not two notes."""
    dimensions: int
    emphasis: float = 1
    """How many links each labelled one stands for."""


def examples_of(case: Case, rules: Ruleset) -> Examples:
    labels = case.labels or Labels()
    notes = analyse(case.request, rules.extend(off=list(rules.links.rules)), _ROOM).notes[-MOST_NOTES:]
    if not notes:
        return Examples([], [], len(labels.superseded) + len(labels.contradictions), 0)
    finder, pairs = _Finder(notes), Pairs(notes, rules)
    corrections = [finder.pairs([label.old], [label.new]) for label in labels.superseded]
    remainders = []
    replaced_by: dict[int, int] = {}
    for label, found in zip(labels.superseded, corrections, strict=True):
        for old, new in found[:1]:
            is_partial = bool((label.model_extra or {}).get("partial")) or finder.holds_any(old, labels.must_keep)
            replaced_by |= {} if is_partial else {old: new}
            if labels.complete or is_partial:
                remainder = of_remainder(compare(pairs.claims[old], pairs.claims[new]))
                remainders.append((features_of_remainder(remainder), is_partial))
    corrections += [finder.pairs(label.old, label.new) for label in labels.corrections]
    conflicts = [finder.either_way(a, b) for a, b in labels.contradictions]
    links = {found[0]: "supersedes" for found in corrections if found}
    links |= {found[0]: "contradicts" for found in conflicts if found}
    # A short quote can be in several notes. The other pairs that it fits teach nothing.
    unclear = {pair for found in (*corrections, *conflicts) for pair in found[1:]}
    unscored = {at for quote in labels.unscored for at in finder.places(quote)}
    unlinked = {pair for a, b in (*labels.compatible, *_rejected(case, labels)) for pair in finder.either_way(a, b)[:1]}

    olds = {at: set(found) for at, found in pairs.olds.items()}
    for old, new in () if labels.complete else unlinked:
        olds.setdefault(new, set()).add(old)
    of_note, choices = functools.cache(pairs.features), []
    for at in sorted(olds):
        standing = [old for old in olds[at] if replaced_by.get(old, at) >= at or (old, at) in links]
        known = [
            (candidate.features | of_note(old, "old"), links.get((old, at), ""))
            for candidate in pairs.candidates(at, standing)
            if ((old := candidate.old), at) in links
            or (old, at) in unlinked
            or (labels.complete and old not in unscored and (old, at) not in unclear)
        ]
        if known:
            choices.append(Choice(of_note(at, "new"), [option for option, _ in known], [link for _, link in known]))
    return Examples(choices, remainders, [*corrections, *conflicts].count([]), pairs.dimensions)


def _rejected(case: Case, labels: Labels) -> list[Sequence[str]]:
    pairs: Any = (labels.model_extra or {}).get("rejected") or []
    if isinstance(pairs, list | tuple) and all(map(_is_pair, pairs)):
        return list(pairs)
    raise InputError(f"case {case.id}: labels.rejected: expected a list of [old, new] quotes")


def _is_pair(pair: Any) -> bool:
    return isinstance(pair, list | tuple) and len(pair) == 2 and all(isinstance(quote, str) for quote in pair)


class _Finder:
    def __init__(self, notes: list[Note]) -> None:
        self._notes, self._texts = notes, [squeeze(note.text) for note in notes]

    def places(self, quote: str) -> list[int]:
        quote = squeeze(quote)
        exact = [at for at, text in enumerate(self._texts) if text == quote]
        return exact or [at for at, text in enumerate(self._texts) if is_note_of(text, quote)]

    def holds_any(self, at: int, quotes: Iterable[str]) -> bool:
        return any(holds(self._texts[at], squeeze(quote)) for quote in quotes)

    def pairs(self, olds: Iterable[str], news: Iterable[str]) -> list[Pair]:
        """Those that the quotes fit. The likeliest leads: the person's words, the first new note, the nearest old."""
        befores, afters = ({at for quote in quotes for at in self.places(quote)} for quotes in (olds, news))

        def order(pair: Pair) -> tuple[bool, int, int]:
            return any(self._notes[at].speaker != "person" for at in pair), pair[1], -pair[0]

        return sorted(((old, new) for old in befores for new in afters if old < new), key=order)

    def either_way(self, a: str, b: str) -> list[Pair]:
        return self.pairs([a], [b]) or self.pairs([b], [a])
