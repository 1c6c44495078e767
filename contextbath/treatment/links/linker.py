"""Decide on each note's links, from the named rules, the traps and the learned scorer."""

from collections.abc import Iterator, Sequence
from typing import Literal

from contextbath.errors import InputError
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.judge.notes import Note
from contextbath.treatment.links import doubts, reasons
from contextbath.treatment.links.patterns import PATTERNS, Match
from contextbath.treatment.links.scorer import Odds, Scorer
from contextbath.treatment.links.traps import TRAPS
from contextbath.treatment.links.walk import EMBEDDINGS_RULE, Option, Walk
from contextbath.treatment.links.weights import load_weights
from contextbath.treatment.model import Link

Relation = Literal["supersedes", "contradicts"]
CORRECTION, CONTRADICTION = "learned-correction", "learned-contradiction"
LINKING_RULES = (*PATTERNS, CORRECTION, CONTRADICTION)
CLAIM_RULES = (*LINKING_RULES, *TRAPS, EMBEDDINGS_RULE)
_NEAR_MISS = 0.15
_MOST_NEAR_MISSES = 200
# From this score on, a replaced note is no longer a candidate for later ones.
_SETTLED = 0.8
_PARTIAL = 0.25


class Linker:
    """Good for one pass over the notes: call either `links` or `judgement`, once."""

    def __init__(self, notes: Sequence[Note], rules: Ruleset) -> None:
        self._limits, self._uses = rules.links, {name for name in LINKING_RULES if rules.uses(name)}
        self._walk = Walk(notes, rules, screens=True)
        self._patterns = {name: kind(self._walk) for name, kind in PATTERNS.items() if name in self._uses}
        self._scorer = _scorer(rules, self._walk) if self._uses & {CORRECTION, CONTRADICTION} else None

    def links(self) -> list[Link]:
        """The links, then the best of the near misses."""
        found = _one_successor_each([link for at in self._walk.sketches for link in self._step(at)])
        missed = sorted((link for link in found if link.certainty == "rejected"), key=lambda link: -link.score)
        return [*(link for link in found if link.certainty != "rejected"), *missed[:_MOST_NEAR_MISSES]]

    def judgement(self, old: int, new: int, relation: Relation) -> Link:
        """The verdict on the notes at two places, whether or not they would be compared."""
        links = [link for at in self._walk.sketches if at < new for link in self._step(at)]
        exclusion = self._walk.exclusion(old, new)
        options = self._walk.options(new, [old])
        option, odds = next(pair for pair in zip(options, self._odds(new, options), strict=True) if pair[0].old == old)
        asked = self._correction(option, odds, None) if relation == "supersedes" else self._contradiction(option, odds)
        links += [link for at in self._walk.sketches if at >= new for link in self._step(at)]
        for link in _one_successor_each(links):
            if link[:3] == asked[:3]:
                return link
            if link[1:3] == asked[1:3] and link.certainty != "rejected":
                other = "a correction" if link.relation == "supersedes" else "a contradiction"
                return _rejected(asked, f"the pair was judged to be {other} instead")
        if exclusion:
            return _rejected(asked, f"never a candidate: {exclusion}")
        return asked if asked.certainty == "rejected" else _rejected(asked, "another reading of the pair scores higher")

    def _step(self, at: int) -> Iterator[Link]:
        matches: dict[int, Match] = {}
        for pattern in self._patterns.values():
            for match in pattern.take(at):
                matches.setdefault(match.old, match)
        if not matches and self._walk.only_narrates(at):
            return
        options = self._walk.options(at, matches)
        for option, odds in zip(options, self._odds(at, options), strict=True):
            found = matches.get(option.old)
            if found and (
                (found.heeds_traps and option.trap) or (self._scorer and odds.supersedes < found.least_score)
            ):
                found = None
            if found or odds.supersedes >= max(odds.contradicts, min(_NEAR_MISS, self._limits.likely)):
                link = self._correction(option, odds, found)
                if link.certainty == "sure" or (link.certainty == "likely" and link.score >= _SETTLED):
                    self._walk.replace(option.old, at)
                yield link
            elif odds.contradicts >= min(_NEAR_MISS, self._limits.contradiction):
                yield self._contradiction(option, odds)

    def _odds(self, at: int, options: Sequence[Option]) -> list[Odds]:
        return self._scorer.odds(at, options) if self._scorer else [Odds(0, 0)] * len(options)

    def _correction(self, option: Option, odds: Odds, match: Match | None) -> Link:
        pair, limits = option.pair, self._limits
        ends = pair.old.note.position, pair.new.note.position
        if match:
            score = max(odds.supersedes, limits.sure if match.is_sure else limits.likely)
            link = Link("supersedes", *ends, "likely", match.rule, match.why, score)
            if match.keeps_old:
                return link
        else:
            link = Link("supersedes", *ends, "likely", CORRECTION, reasons.for_correction(pair), odds.supersedes)
            doubt = doubts.about_correction(option, odds.supersedes, self._walk.is_crowded)
            if (link := self._screened(link, option, limits.likely, doubt)).certainty == "rejected":
                return link
        if link.score < limits.sure:
            return link
        is_partial = self._scorer is not None and self._scorer.partial(pair) >= _PARTIAL
        doubt = doubts.about_retiring(option, is_partial, is_named=match is not None)
        return link._replace(why=f"{link.why}; {doubt}") if doubt else link._replace(certainty="sure")

    def _contradiction(self, option: Option, odds: Odds) -> Link:
        pair = option.pair
        ends = pair.old.note.position, pair.new.note.position
        link = Link("contradicts", *ends, "sure", CONTRADICTION, reasons.for_contradiction(pair), odds.contradicts)
        doubt = doubts.about_contradiction(option, self._walk.is_crowded)
        return self._screened(link, option, self._limits.contradiction, doubt)

    def _screened(self, link: Link, option: Option, threshold: float, doubt: str) -> Link:
        if link.rule not in self._uses:
            return _rejected(link, f"the rule {link.rule} is off")
        if option.trap:
            return _rejected(link._replace(rule=option.trap), option.objection)
        if link.score < threshold:
            return _rejected(link, f"it scores {link.score:.2f}, short of {threshold:g}: {link.why}")
        return _rejected(link, doubt) if doubt else link


def _rejected(link: Link, why: str) -> Link:
    return link._replace(certainty="rejected", why=why)


def _one_successor_each(links: list[Link]) -> list[Link]:
    """A note is replaced once. Only a rule that sees one value among several may link it again."""
    best: dict[int, Link] = {}
    for link in links:
        if link.relation == "supersedes" and link.certainty != "rejected":
            best[link.old] = max(
                best.get(link.old, link), link, key=lambda link: (link.certainty == "sure", link.score)
            )
    return [
        _rejected(link, "another note replaces the earlier one more plainly")
        if link.rule == CORRECTION and link.certainty != "rejected" and best[link.old] is not link
        else link
        for link in links
    ]


def _scorer(rules: Ruleset, walk: Walk) -> Scorer:
    weights = load_weights(rules.links.weights)
    if rules.links.weights == "semantic" and not walk.dimensions:
        weights = load_weights("standard")  # so that `embeddings` can be switched off
    if weights.dimensions != walk.dimensions:
        fitted, given = (
            f"embeddings of {n} numbers" if n else "no embeddings" for n in (weights.dimensions, walk.dimensions)
        )
        raise InputError(
            f"links.weights: {rules.links.weights} was fitted with {fitted}, but this rule set has {given}; "
            "refit with `contextbath fit`"
        )
    return Scorer(weights, walk)
