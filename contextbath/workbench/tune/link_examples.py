"""Turn labelled cases into the choices that the link scorer learns from."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from contextbath.cases import Case, Labels
from contextbath.errors import InputError
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.judge.notes import MOST_NOTES, Note
from contextbath.treatment.links.comparison import compare
from contextbath.treatment.links.features import Features, of_remainder
from contextbath.treatment.links.walk import Walk
from contextbath.treatment.pipeline import analyse
from contextbath.workbench.corpora.quotes import is_note_of, squeeze

Pair = tuple[int, int]


class Choice(NamedTuple):
    """A later note, the earlier ones that it could be linked to, and the right answer."""

    note: Features
    options: list[Features]
    relation: str
    """The relation to the first option, or "" if there is no link."""


class Examples(NamedTuple):
    choices: list[Choice]
    remainders: list[tuple[Features, bool]]
    """For each correction, whether the old note also says something that still holds."""
    unmatched: int
    """Labelled links whose quotes are not two notes."""
    dimensions: int


def examples_of(case: Case, rules: Ruleset) -> Examples:
    labels = case.labels or Labels()
    notes = analyse(case.request, rules.extend(off=list(rules.links.rules))).notes[-MOST_NOTES:]
    finder, walk = _Finder(notes), Walk(notes, rules)
    links: dict[Pair, str] = {}
    remainders = []
    for correction in labels.superseded:
        if pair := finder.pair(correction.old, correction.new):
            links[pair] = "supersedes"
            is_partial = bool((correction.model_extra or {}).get("partial"))
            if labels.complete or is_partial:
                remainders.append((of_remainder(compare(walk.claims[pair[0]], walk.claims[pair[1]])), is_partial))
    links |= dict.fromkeys(finder.pairs(labels.contradictions), "contradicts")
    unlinked = set(finder.pairs([*labels.compatible, *_rejected(case, labels)]))
    unscored = {at for quote in labels.unscored for at in finder.places(quote)}
    choices = []
    for at in range(len(notes)):
        linked = {old: relation for (old, new), relation in links.items() if new == at}
        known = {old for old, new in unlinked if new == at and not labels.complete}
        options = walk.options(at, known)
        described = {option.old: option.features | walk.describe(option.old, "old") for option in options}
        wrong = [
            old
            for old in described
            if old not in linked and (old in known or (labels.complete and old not in unscored))
        ]
        others = [described[old] for old in wrong]
        right = [old for old in linked if old in described]
        choices += [Choice(walk.describe(at, "new"), [described[old], *others], linked[old]) for old in right]
        if others and not right:
            choices.append(Choice(walk.describe(at, "new"), others, ""))
        for old in [old for old, relation in linked.items() if relation == "supersedes"]:
            walk.replace(old, at)
    return Examples(
        choices, remainders, len(labels.superseded) + len(labels.contradictions) - len(links), walk.dimensions
    )


def _rejected(case: Case, labels: Labels) -> list[Sequence[str]]:
    pairs: Any = (labels.model_extra or {}).get("rejected") or []
    if isinstance(pairs, list | tuple) and all(map(_is_pair, pairs)):
        return list(pairs)
    raise InputError(f"case {case.id}: labels.rejected: expected a list of [old, new] quotes")


def _is_pair(pair: Any) -> bool:
    return isinstance(pair, list | tuple) and len(pair) == 2 and all(isinstance(quote, str) for quote in pair)


class _Finder:
    def __init__(self, notes: list[Note]) -> None:
        self._texts = [squeeze(note.text) for note in notes]

    def places(self, quote: str) -> list[int]:
        quote = squeeze(quote)
        exact = [at for at, text in enumerate(self._texts) if text == quote]
        return exact or [at for at, text in enumerate(self._texts) if is_note_of(text, quote)]

    def pair(self, old: str, new: str) -> Pair | None:
        """A short quote can be in several notes: take the first of the old, and the first of the new after it."""
        news = self.places(new)
        return next(((a, b) for a in self.places(old)[:1] for b in news if b > a), None)

    def pairs(self, quotes: Iterable[Sequence[str]]) -> list[Pair]:
        return [pair for a, b in quotes if (pair := self.pair(a, b) or self.pair(b, a))]
