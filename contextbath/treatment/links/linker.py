"""Score each note's candidates with the model, and make links of those that pass the thresholds."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Literal

from contextbath.errors import InputError
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.judge.notes import Note
from contextbath.treatment.links import explain
from contextbath.treatment.links.attributes import of_remainder
from contextbath.treatment.links.claims import MOST_CHARACTERS, signal
from contextbath.treatment.links.comparison import Comparison
from contextbath.treatment.links.features import Features, features_of_remainder
from contextbath.treatment.links.pairs import Candidate, Pairs
from contextbath.treatment.links.rules import AGAINST_A_LINK, FOR_A_CORRECTION
from contextbath.treatment.links.weights import LinkWeights, load_weights, total
from contextbath.treatment.model import Link

Relation = Literal["supersedes", "contradicts"]
RELATIONS: tuple[Relation, Relation] = ("supersedes", "contradicts")
CORRECTION, CONTRADICTION = "learned-correction", "learned-contradiction"
LINKING_RULES = (*FOR_A_CORRECTION, CORRECTION, CONTRADICTION)
_OF_ONE_VALUE = ("changed-instruction", "changed-slot")
_NEAR_MISS = 0.15
# From this score on, a replaced note is no longer a candidate for later ones.
_SETTLED = 0.8
_MOST_NEAR_MISSES = 200
# From this chance on, the earlier note is taken to say something more that still holds.
_PARTIAL = 0.25
# By how plainly the later note says that something changes: the words that the two must share for one to be retired.
_WORDS_NEEDED = {"strong": 0, "weak": 1, "none": 2}


class Linker:
    """Links the notes when it is made. They are known here by their places in the list."""

    def __init__(self, notes: Sequence[Note], rules: Ruleset) -> None:
        self._rules, self._pairs = rules, Pairs(notes, rules)
        self._limits = rules.links if rules.links.weights else Ruleset.load("standard").links
        self._weights = _weights_for(self._limits.weights, self._pairs.dimensions)
        self._note_features = functools.cache(self._pairs.features)
        self._of_note = functools.cache(lambda at, side: self._logits(self._note_features(at, side)))
        self._replaced_by: dict[int, int] = {}
        self._links: list[Link] = []
        for at in self._pairs.olds:
            for candidate, scores in self._scored(at, self._standing(at)):
                relation = max(RELATIONS, key=scores.__getitem__)
                if scores[relation] >= min(_NEAR_MISS, self._threshold(relation)):
                    link = self._link(candidate, at, relation, scores[relation])
                    self._links.append(link)
                    is_settled = (
                        relation == "supersedes"
                        and link.certainty != "rejected"
                        and (link.score >= _SETTLED or link.rule in _OF_ONE_VALUE)
                    )
                    if is_settled and not self._is_partial(candidate.pair):
                        self._replaced_by[candidate.old] = at
        self._links = _one_successor_each(self._links)

    def links(self) -> list[Link]:
        """The links, then the best of the near misses."""
        missed = sorted((link for link in self._links if link.certainty == "rejected"), key=lambda link: -link.score)
        return [*(link for link in self._links if link.certainty != "rejected"), *missed[:_MOST_NEAR_MISSES]]

    def judgement(self, old: int, new: int, relation: Relation) -> Link:
        """The verdict on the notes at two places, whether or not they were compared."""
        candidate, scores = next(
            found for found in self._scored(new, {old, *self._standing(new)}) if found[0].old == old
        )
        asked = self._link(candidate, new, relation, scores[relation])
        made = next((link for link in self._links if link[1:3] == asked[1:3]), None)
        if made and made.relation == relation:
            return made
        if made and made.certainty != "rejected":
            return _rejected(asked, f"the pair was judged to be a {explain.NOUNS[made.relation]} instead")
        if old not in self._standing(new):
            reason = explain.exclusion(old in self._pairs.olds.get(new, ()), self._pairs.is_long)
            return _rejected(asked, f"never a candidate: {reason}")
        return asked if asked.certainty == "rejected" else _rejected(asked, "the other relation scores higher")

    def _standing(self, at: int) -> set[int]:
        return {old for old in self._pairs.olds.get(at, ()) if self._replaced_by.get(old, at) >= at}

    def _scored(self, at: int, olds: set[int]) -> Iterator[tuple[Candidate, dict[Relation, float]]]:
        """A softmax: a candidate competes with "no link" and with the others, but for those about another value."""
        candidates = self._pairs.candidates(at, olds) if olds else []
        masses = []
        for candidate in candidates:
            parts = self._logits(candidate.features), self._of_note(candidate.old, "old"), self._of_note(at, "new")
            masses.append([math.exp(min(sum(logits), 50)) for logits in zip(*parts, strict=True)])
        values = [{after for _, after in candidate.pair.changed} for candidate in candidates]
        for candidate, own, ours in zip(candidates, masses, values, strict=True):
            rivals = (
                mass for mass, theirs in zip(masses, values, strict=True) if ours & theirs or not (ours and theirs)
            )
            whole = 1 + math.fsum(map(math.fsum, rivals))
            yield candidate, {relation: round(mass / whole, 4) for relation, mass in zip(RELATIONS, own, strict=True)}

    def _logits(self, features: Features) -> tuple[float, float]:
        return total(self._weights.supersedes, features), total(self._weights.contradicts, features)

    def _link(self, candidate: Candidate, at: int, relation: Relation, score: float) -> Link:
        pair, threshold = candidate.pair, self._threshold(relation)
        support = explain.support(candidate.features | self._note_features(at, "new"), getattr(self._weights, relation))
        if relation == "supersedes":
            named = (rule for rule in FOR_A_CORRECTION if support[rule] > 0)
            rule, why = next(named, CORRECTION), explain.correction(pair, support)
        else:
            rule, why = CONTRADICTION, explain.contradiction(pair)
        link = Link(relation, pair.old.note.position, pair.new.note.position, "sure", rule, why, score)
        objection = next((rule for rule in AGAINST_A_LINK if support[rule] < 0), "")
        if score < threshold:
            link = link._replace(rule=objection or rule)
            return _rejected(link, f"it scores {score:.2f}, short of {threshold:g}: {explain.near_miss(why, support)}")
        if not self._rules.uses(rule):
            return _rejected(link, f"the rule {rule} is off")
        if relation == "contradicts":
            return link
        if score < self._limits.sure:
            return link._replace(certainty="likely")
        reason = self._reason_to_stay(pair, objection)
        return link._replace(certainty="likely", why=f"{why}; {reason}") if reason else link

    def _reason_to_stay(self, pair: Comparison, objection: str) -> str:
        """Retiring a live note is the worst mistake, so a high score is not enough."""
        if objection or pair.new.act == "question":
            return explain.AGAINST[objection or "only-asked"]
        if self._is_partial(pair):
            return "the earlier note may say more that still holds"
        is_shown = pair.differs or pair.old.act == "guess" or len(pair.shared) >= _WORDS_NEEDED[signal(pair.new.cues)]
        return "" if is_shown else "they share one word at most, and nothing in them plainly shows a change"

    def _threshold(self, relation: Relation) -> float:
        return self._limits.likely if relation == "supersedes" else self._limits.contradiction

    def _is_partial(self, pair: Comparison) -> bool:
        logit = total(self._weights.partial, features_of_remainder(of_remainder(pair)))
        return 0.5 + math.tanh(logit / 2) / 2 >= _PARTIAL or len(pair.old.note.text) > MOST_CHARACTERS


def _rejected(link: Link, why: str) -> Link:
    return link._replace(certainty="rejected", why=why)


def _one_successor_each(links: list[Link]) -> list[Link]:
    """A note is replaced once. Only a rule that sees one value among several may link it again."""
    made = [link for link in links if link.relation == "supersedes" and link.certainty != "rejected"]
    best = {link.old: link for link in sorted(made, key=lambda link: (link.certainty == "sure", link.score))}
    spare = {link for link in made if link is not best[link.old] and link.rule not in _OF_ONE_VALUE}
    why = "another note replaces the earlier one more plainly"
    return [_rejected(link, why) if link in spare else link for link in links]


def _weights_for(place: str, dimensions: int) -> LinkWeights:
    weights = load_weights("standard" if place == "semantic" and not dimensions else place)  # `embeddings` is off
    if weights.dimensions != dimensions:
        fitted, given = (
            f"embeddings of {n} numbers" if n else "no embeddings" for n in (weights.dimensions, dimensions)
        )
        raise InputError(
            f"links.weights: {place} was fitted with {fitted}, but this rule set has {given}; "
            "refit with `contextbath fit`"
        )
    return weights
