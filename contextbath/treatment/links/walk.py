"""Go through the notes in order, keeping track of which still stand. Fitting and linking share this."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.judge.notes import Note
from contextbath.treatment.links.candidates import Index, Wording, is_alert
from contextbath.treatment.links.claims import Claim, Claims, Sketch
from contextbath.treatment.links.comparison import Comparison, compare
from contextbath.treatment.links.conversation import might_link
from contextbath.treatment.links.features import Features, Standing, of_note, of_pair
from contextbath.treatment.links.grounds import ground_of, is_enough
from contextbath.treatment.links.screen import could_link, eventful, formulaic, leads
from contextbath.treatment.links.traps import TRAPS

if TYPE_CHECKING:
    from contextbath.treatment.links.similarity import Similarity

EMBEDDINGS_RULE = "embeddings"
_FEW_NOTES = 20
_MOST_CROWDING = 3
_MOST_LEADS = 3


class Option(NamedTuple):
    """An earlier note that the note in hand may correct or contradict."""

    old: int
    distance: int
    pair: Comparison
    features: Features
    ground: str
    trap: str
    """The rule by which both notes hold, if there is one."""
    objection: str
    needs_evidence: bool


class Walk:
    """Notes are known here by their places in the list. Ask for each one's `options`, in order."""

    def __init__(self, notes: Sequence[Note], rules: Ruleset, screens: bool = False) -> None:
        """With `screens`, a long context offers only the pairs that could link. Fitting needs the others too."""
        self.notes, self.claims = notes, Claims(notes, rules.lexicon())
        self._traps = [(name, trap) for name, trap in TRAPS.items() if rules.uses(name)]
        self._crowding = min(max(math.log2(max(1, len(notes)) / _FEW_NOTES), 0), _MOST_CROWDING)
        self.is_crowded = len(notes) > 2 * _FEW_NOTES
        self._successor: dict[int, int] = {}
        self._predecessor: dict[int, int] = {}
        self._compared: dict[int, Comparison] = {}
        self._similarity: Similarity | None = None
        self.dimensions = 0
        if rules.uses(EMBEDDINGS_RULE):
            from contextbath.treatment.links import embeddings, similarity  # they load numpy and ONNX Runtime

            encoder = embeddings.load_encoder(rules.links.embeddings)
            self._similarity, self.dimensions = similarity.Similarity(notes, encoder), encoder.dimensions
        self.sketches: Mapping[int, Sketch | Claim]
        """For each note that could have a link, enough of its claim to tell whether that is worth reading."""
        self.formulas: set[int] = set()
        is_long = self._crowding == _MOST_CROWDING or (self.is_crowded and notes[0].is_in_a_run)
        self._is_screened = screens and is_long
        self._overlaps = self._screen() if self._is_screened else self._search()
        self._best_later = [0.0] * len(notes)
        for overlaps in self._overlaps.values():
            for old, overlap in overlaps.items():
                self._best_later[old] = max(self._best_later[old], overlap)

    def candidates(self, at: int) -> list[int]:
        """The earlier notes that are worth a comparison and still stand."""
        return [old for old in self._overlaps.get(at, {}) if old not in self._successor]

    def needs_evidence(self, at: int) -> bool:
        """Notes and short chats are like the cases that the scorer learned from. A run or a long chat is not."""
        note = self.notes[at]
        return note.speaker != "notes" and (note.is_in_a_run or self.is_crowded)

    def only_narrates(self, at: int) -> bool:
        """Most of what is said in a run could make no link whatever its score, so it need not be scored."""
        if at not in self._overlaps:
            return True
        claim = self.claims[at]
        if not self.needs_evidence(at) or (not self._is_screened and is_alert(claim) and claim.signal != "none"):
            return False
        pairs = ((self.compare(old, at), at - old) for old in self.candidates(at))
        return not any(might_link(pair, distance) for pair, distance in pairs)

    def compare(self, old: int, at: int) -> Comparison:
        known = self._compared.get(old)
        if known is None or known.new is not self.claims[at]:
            known = self._compared[old] = compare(self.claims[old], self.claims[at])
        return known

    def options(self, at: int, wanted: Collection[int] = ()) -> list[Option]:
        """The candidates that give a link some ground, and those `wanted` in any case. The nearest comes first."""
        candidates = [*self.candidates(at), *wanted]
        known = self._overlaps.get(at, {})
        overlaps = {old: known[old] if old in known else self._wording.overlap(old, at) for old in candidates}
        best = max(overlaps.values(), default=0)
        options = []
        seen: set[str] = set()
        for old in sorted(overlaps, reverse=True):
            pair = self.compare(old, at)
            ground = ground_of(pair, at - old)
            if old not in wanted and not self._is_enough(ground, pair, old, at, overlaps[old]):
                continue
            kinds = {before.kind for before, _ in pair.changed}
            trap, objection = next(((name, why) for name, test in self._traps if (why := test(pair))), ("", ""))
            standing = Standing(
                distance=at - old,
                overlap=overlaps[old],
                best_overlap=best,
                best_later=self._best_later[old],
                rare=sum([self._wording.spread[stem] == 2 for stem in pair.shared]),
                is_latest_of_mood=pair.old.mood not in seen,
                is_latest_of_kind=not kinds <= seen,
                returns=self._returns(old, pair),
                was_correction=old in self._predecessor,
                trap=trap,
                ground=ground,
                crowding=self._crowding,
            )
            seen |= kinds | {pair.old.mood}
            features = of_pair(pair, standing)
            options.append(Option(old, at - old, pair, features, ground, trap, objection, self.needs_evidence(at)))
        if self._similarity and options:
            described = self._similarity.of_pairs(at, {option.old: option.pair for option in options})
            for option, features in zip(options, described, strict=True):
                option.features.update(features)
        return options

    def describe(self, at: int, side: str) -> Features:
        features = of_note(self.claims[at], side)
        return features | self._similarity.of_note(at, side) if self._similarity else features

    def replace(self, old: int, new: int) -> None:
        self._successor[old], self._predecessor[new] = new, old

    def stands(self, at: int) -> bool:
        return at not in self._successor

    def spread(self, stem: str) -> int:
        """How many notes have this stem."""
        return self._wording.spread[stem]

    def exclusion(self, old: int, at: int) -> str:
        """Why the earlier note is not among the options of the later one, or ""."""
        if not self.stands(old):
            return "the earlier note had already been replaced"
        if old not in self._overlaps.get(at, {}) and self._is_screened:
            return "in a long context, their words and cues show too little sign of a link, or other notes show more"
        if old not in self._overlaps.get(at, {}):
            return "other notes are nearer, or share more words and values with the later one"
        if all(option.old != old for option in self.options(at)):
            return "the two have no value, cue or subject in common on which a link could rest"
        return ""

    def _is_enough(self, ground: str, pair: Comparison, old: int, at: int, overlap: float) -> bool:
        if not self.is_crowded and old in self._nearest(at, is_alert(pair.new)):
            return True
        return is_enough(ground, pair, overlap, self.is_crowded)

    def _search(self) -> dict[int, dict[int, float]]:
        claims = [self.claims[at] for at in range(len(self.notes))]
        self.sketches = dict(enumerate(claims))
        self._wording = Wording({at: claim.stems for at, claim in enumerate(claims)})
        index = Index(claims, self._wording)
        found = [index.take(at).union(self._nearest(at, is_alert(claim))) for at, claim in enumerate(claims)]
        return {at: {old: self._wording.overlap(old, at) for old in sorted(olds)} for at, olds in enumerate(found)}

    def _screen(self) -> dict[int, dict[int, float]]:
        self.sketches = sketches = {at: self.claims.sketch(at) for at in eventful(self.notes)}
        self._wording = Wording({at: sketch.stems for at, sketch in sketches.items()})
        self.formulas = formulaic(sketches)
        found = leads(sketches, self._wording.spread, self.formulas)
        for at, new in sketches.items() if self._similarity else ():
            alike = sketches.keys() & self._nearest(at, True)
            found.setdefault(at, []).extend(old for old in alike if could_link(sketches[old], new, at - old))
        return {at: self._closest(olds, at) for at, olds in found.items() if olds}

    def _closest(self, olds: list[int], at: int) -> dict[int, float]:
        ranked = sorted({(self._wording.overlap(old, at), old) for old in olds})
        return dict(sorted((old, overlap) for overlap, old in ranked[-_MOST_LEADS:]))

    def _nearest(self, at: int, is_alert: bool) -> list[int]:
        return self._similarity.nearest(at, is_alert) if self._similarity else []

    def _returns(self, old: int, pair: Comparison) -> bool:
        if old not in self._predecessor:
            return False
        first = compare(self.claims[self._predecessor[old]], pair.new)
        return bool(first.shared or first.repeated)
