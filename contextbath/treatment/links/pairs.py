"""The candidate pairs of a context, with their features. Linking and fitting both start here."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.judge.notes import Note
from contextbath.treatment.links import attributes, candidates
from contextbath.treatment.links.claims import Claims, signal
from contextbath.treatment.links.comparison import Comparison, compare
from contextbath.treatment.links.features import Features, features_of_note, features_of_pair
from contextbath.treatment.links.rules import FOR_A_CORRECTION, RULES

if TYPE_CHECKING:
    from contextbath.treatment.links.similarity import Similarity


class Candidate(NamedTuple):
    """An earlier note that the note in hand may correct or contradict."""

    old: int
    pair: Comparison
    features: Features


class Pairs:
    """Notes are known here by their places in the list."""

    def __init__(self, notes: Sequence[Note], rules: Ruleset) -> None:
        self.claims = claims = Claims(notes, rules.lexicon())
        self.is_long = candidates.is_long(claims)
        self.olds, self._wording = candidates.screen(claims) if self.is_long else candidates.search(claims)
        """For some notes, in order, the earlier ones that are candidates."""
        self._rules = {name: rule for name, rule in RULES.items() if rules.uses(name)}
        self._similarity: Similarity | None = None
        self.dimensions = 0
        if rules.uses("embeddings"):
            from contextbath.treatment.links import embeddings, similarity  # they load numpy and ONNX Runtime

            encoder = embeddings.load_encoder(rules.links.embeddings)
            wanted = sorted(set(self.olds).union(*self.olds.values()))
            self._similarity, self.dimensions = similarity.Similarity(notes, encoder, wanted), encoder.dimensions
            for at, olds in () if self.is_long else self.olds.items():
                olds.update(self._similarity.nearest(at, candidates.is_alert(claims[at])))
        self._best_later = [0.0] * len(notes)
        for at, olds in self.olds.items():
            for old in olds:
                self._best_later[old] = max(self._best_later[old], self._wording.overlap(old, at))

    def candidates(self, at: int, olds: Collection[int]) -> list[Candidate]:
        """These earlier notes as rivals for a link to the one at this place, the nearest first."""
        new, notes = self.claims[at], self.claims.notes
        overlaps = {old: self._wording.overlap(old, at) for old in sorted(olds, reverse=True)}
        setting = "long " * self.is_long + candidates.setting_of(new.note)
        is_in_a_message = new.note.speaker != "notes" and notes[at - 1].turn == new.note.turn
        lead = signal(notes[at - 1].reading.cues) if is_in_a_message else ""
        likeness = self._similarity.of_pairs([*overlaps], at) if self._similarity else None
        found: list[Candidate] = []
        seen: set[tuple[str, str]] = set()
        for old, overlap in overlaps.items():
            pair = compare(self.claims[old], new)
            rare = sum(self._wording.spread[stem] == 2 for stem in pair.shared)
            best, nearer = max(overlaps.values()), [candidate.pair for candidate in found]
            standing = attributes.Standing(setting, at - old, overlap, best, self._best_later[old], rare, nearer, lead)
            forms = {name: form for name, rule in self._rules.items() if (form := rule(pair))}
            described = attributes.of_pair(pair, standing) | forms | (next(likeness) if likeness else {})
            described["nearest of its form"] = seen.isdisjoint(forms.items())
            seen.update(item for item in forms.items() if item[0] in FOR_A_CORRECTION)
            found.append(Candidate(old, pair, features_of_pair(described)))
        return found

    def features(self, at: int, side: str) -> Features:
        """Those of one note by itself. `side` is "old" or "new"."""
        return features_of_note[side](attributes.of_note(self.claims[at]))
