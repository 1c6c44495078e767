"""The model's features. Each is a name that can be read in a weights file, such as "match=best, signal=strong"."""

from collections.abc import Iterable
from functools import lru_cache, partial
from itertools import chain, product, repeat
from operator import call, itemgetter
from typing import Any

from contextbath.treatment.links.attributes import Attributes
from contextbath.treatment.links.rules import AGAINST_A_LINK, FOR_A_CORRECTION

Features = dict[str, float]
Template = tuple[str, ...]
"""The attributes whose values are joined to make a feature."""

# A smaller value makes the same penalty hold a weight back more.
_WORD_SCALE = 0.6
_MEASURES = {
    *("pair", "cosine", "behind the best", "behind the best for old", "share of old", "share of new"),
    *("similarity", "behind the nearest", "behind the nearest for old"),
}


def _templates(*rows: str) -> list[Template]:
    return [tuple(template.split(" & ")) for row in rows for template in row.split(", ")]


NOTE = _templates("speaker, kind, act, signal, cue, stems, clauses, has, form, word, first word")
REMAINDER = _templates("pair, speaker, joints, joint, spare, spare kind & touched, rest, scopes, old cue")
PAIR = {
    "place": _templates(
        "pair, distance, distance & signal, speakers, speakers & turns, speakers & values, lead & difference",
    ),
    "setting": _templates(
        "setting, setting & speakers, setting & difference, setting & signal, setting & overlap, setting & old act",
        "setting & new act, setting & cue, setting & changed, setting & distance",
    ),
    "overlap": _templates(
        "shared, rare, cosine, behind the best, behind the best for old, share of old, share of new",
        "match & signal, overlap & signal, best for old & match",
    ),
    "cues": _templates(
        "cue & match, cue & difference, cue & distance, cue & old act, old marks & signal, old marks & match",
        "cue & subjects, old marks & cue, gives up & match",
    ),
    "acts": _templates(
        "old act & new act, old act & new act & match, old act & signal, old act & overlap, new act & overlap, kinds",
        "old act & latest of its act & signal, old act & new rest",
    ),
    "difference": _templates(
        "difference, difference & overlap, difference & signal, difference & old act, difference & new act",
        "difference & old kind, difference & speakers, difference & kinds, rivals & match",
        "rivals & signal, flipped, flipped & old act",
    ),
    "values": _templates(
        "values & signal, values & overlap, values & match, changed, changed & overlap, repeated",
        "changes, latest of its kind & signal",
        "same unit & changed, same role & changed, topics, topics & signal, ratio, said since, values & new rest",
    ),
    "shape": _templates(
        "old rest, rests, rests & difference, old shape & signal, new shape & signal, old shape & new shape",
        "subjects, subjects & signal, subjects & difference, scopes, modifiers & signal, modifiers & difference",
        "same order, same opening, same opening & difference, shared clause & signal",
    ),
    "neighbouring words": _templates("word before both, word before shared, word after shared, word before value"),
    **{
        rule: _templates(f"{rule}, {rule} & signal, {rule} & setting, {rule} & match, {rule} & nearest of its form")
        for rule in FOR_A_CORRECTION
    },
    **{rule: _templates(rule) for rule in AGAINST_A_LINK},
    "embeddings": _templates(
        "similarity, closeness, behind the nearest, behind the nearest for old, nearest & signal",
        "nearest & nearest for old & match, closeness & difference, closeness & signal, closeness & old act",
    ),
}
PAIR["changed-slot"] += _templates("changed-slot & latest of its kind, changed-slot & turns")
PAIR["other-cause"] += _templates("other-cause & latest of its act")
PAIR["afterthought"] += _templates("afterthought & distance")
PAIR["changed-instruction"] += _templates("changed-instruction & topics")
_KNOWN = {*REMAINDER, *chain(*PAIR.values()), *((f"{side} {name}",) for side in ("old", "new") for (name,) in NOTE)}


class Extractor:
    """Makes the features of some templates. `side` is "old " or "new " for those of one note."""

    def __init__(self, templates: Iterable[Template], side: str = "") -> None:
        self._side = side
        # Few values occur, so each feature's name is spelt once.
        self._spellers = {template: lru_cache(maxsize=1024)(partial(_spell, template, side)) for template in templates}
        self._plan = lru_cache(maxsize=1024)(self._plan_for)

    def __call__(self, attributes: Attributes) -> Features:
        getters, spellers = self._plan(tuple(attributes))
        features = {self._side + name: size for name, size in attributes.items() if type(size) is float}
        features.update(chain.from_iterable(map(call, spellers, map(call, getters, repeat(attributes)))))
        return features

    def _plan_for(self, names: tuple[str, ...]) -> tuple[list[Any], list[Any]]:
        templates = list(filter(frozenset(names).difference(_MEASURES).issuperset, self._spellers))
        return [itemgetter(*template) for template in templates], [self._spellers[template] for template in templates]


def _spell(template: Template, side: str, values: Any) -> list[tuple[str, float]]:
    terms = (
        [f"{side}{name}={item}" for item in (value if isinstance(value, tuple) else [value]) if value != ""]
        for name, value in zip(template, values if template[1:] else [values], strict=True)
    )
    return [(", ".join(parts), _WORD_SCALE if is_word(template[0]) else 1.0) for parts in product(*terms)]


def template_of(feature: str) -> Template:
    return tuple(term.partition("=")[0] for term in feature.split(", "))


def is_known(feature: str) -> bool:
    return template_of(feature) in _KNOWN


def is_word(feature: str) -> bool:
    return "word" in feature.partition("=")[0]


features_of_pair = Extractor(chain(*PAIR.values()))
features_of_note = {side: Extractor(NOTE, f"{side} ") for side in ("old", "new")}
features_of_remainder = Extractor(REMAINDER)
