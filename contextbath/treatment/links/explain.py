"""Say in plain words what speaks for a link and against it. A cue is quoted only if the model counted it that way."""

import functools
from collections import defaultdict
from collections.abc import Mapping

from contextbath.treatment.links.claims import STRONG_CUES, WEAK_CUES
from contextbath.treatment.links.comparison import Comparison
from contextbath.treatment.links.features import Features
from contextbath.treatment.links.rules import RULES

Support = defaultdict[str, float]
NOUNS = {"supersedes": "correction", "contradicts": "contradiction"}
_TELLING_CUES = sorted({*STRONG_CUES, *WEAK_CUES, "cleared", "cause"})
_SLIGHT = 0.1
# By the rule or the attribute that lowers a score.
AGAINST = {
    "declined-proposal": "the later note may only decline a proposal",
    "only-asked": "the later note is a question",
    "other-scope": "one may be about another setting or a special case",
    "addition": "the later note may only add to the earlier one",
    "values=repeated": "both give the same amount",
    "cue=confirmation": "the later note may only confirm the earlier one",
    "new act=guess": "the later note is a guess",
    "rivals=subjects": "they are about different things",
    "modifiers=both": "they may be about different things",
    "shared=0": "they have no word in common",
    "signal=none": "no word says that anything changes",
    "setting=long run": "in a long run, few such pairs are linked",
    "setting=long chat": "in a long chat, few such pairs are linked",
}
_TOLD = {*AGAINST, *RULES, *(f"cue={cue}" for cue in _TELLING_CUES)}


def support(features: Features, weights: Mapping[str, float]) -> Support:
    """What each rule, cue and objection adds to the score through the features that it is part of."""
    sums: Support = defaultdict(float)
    for feature in filter(_told_of, filter(weights.__contains__, features)):
        for key in _told_of(feature):
            sums[key] += weights[feature] * features[feature]
    return sums


@functools.lru_cache(maxsize=1 << 14)
def _told_of(feature: str) -> list[str]:
    terms = feature.replace("new cue=", "cue=").split(", ")
    return [key for term in terms for key in (term, term.partition("=")[0]) if key in _TOLD]


def correction(pair: Comparison, support: Support) -> str:
    old, new = pair.old, pair.new
    found = ["the earlier note is a guess"] * (old.act == "guess")
    cue = max(_TELLING_CUES, key=lambda cue: support[f"cue={cue}"])
    if support[f"cue={cue}"] > _SLIGHT:
        found.append(f'the later note says "{new.phrase(cue)}"' if new.phrase(cue) else "it follows a retraction")
    if pair.dropped:
        found.append(f'it gives up "{old.spell(pair.dropped)}"')
    elif difference := _difference(pair):
        found.append(f'"{difference[1]}" where there was "{difference[0]}"')
    elif pair.flipped:
        found.append(f'only one of them denies "{new.spell(pair.flipped)}"')
    if subject := pair.shared - pair.dropped - pair.flipped:
        found.append(f'both mention "{new.spell(subject)}"')
    return "; ".join(found) or "only their order and the sort of statement connect them"


def contradiction(pair: Comparison) -> str:
    subject = f' for "{pair.old.spell(pair.shared)}"' if pair.shared else ""
    if difference := _difference(pair):
        return f'Different values given{subject}: "{difference[0]}" and "{difference[1]}".'
    if pair.flipped:
        return f'One note denies what the other says of "{pair.old.spell(pair.shared)}".'
    return f"Different things are stated{subject}, and neither note says that it replaces the other."


def near_miss(why: str, support: Support) -> str:
    against = [AGAINST[term] for term in sorted(AGAINST, key=support.__getitem__)[:2] if support[term] < -_SLIGHT]
    return f"{why.rstrip('.')}; but {', and '.join(against)}" if against else why


def exclusion(was_replaced: bool, is_long: bool) -> str:
    if was_replaced:
        return "the earlier note had already been replaced"
    if is_long:
        return "in a long context a pair needs rare words in common, or a retraction right after the earlier note"
    return "other notes are nearer, or share more words and values with the later one"


def _difference(pair: Comparison) -> tuple[str, str] | None:
    """Two names are no evidence of a change unless they fill the same place in their sentences."""
    old, new = pair.old, pair.new
    for before, after in pair.changed:
        if before.kind != "name" or old.words.at(before.start - 1) == new.words.at(after.start - 1):
            return old.quote(before), new.quote(after)
    for relation in ("opposites", "alternatives"):
        if relation in pair.rivals:
            return old.spell(pair.rivals[relation][:1]), new.spell(pair.rivals[relation][1:])
    return None
