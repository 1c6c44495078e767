"""What embeddings add to the search for candidates and to their features."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from contextbath.treatment.judge.notes import Note
from contextbath.treatment.links.claims import MOST_CHARACTERS
from contextbath.treatment.links.comparison import Comparison
from contextbath.treatment.links.embeddings import Encoder
from contextbath.treatment.links.features import Features

_WINDOW = 60
_NEAREST = 3
_RELATED, _ALIKE = 0.15, 0.55
_AXIS_SCALE = 2.0


class Similarity:
    """Each note is compared with a window of those before it, so the work stays linear."""

    def __init__(self, notes: Sequence[Note], encoder: Encoder) -> None:
        self._vectors = vectors = encoder.encode_all([note.text[:MOST_CHARACTERS] for note in notes])
        self._best_later = np.zeros(len(notes))
        self._nearest: list[list[tuple[float, int]]] = []
        for at in range(len(notes)):
            first = max(0, at - _WINDOW)
            scores = np.round((vectors[first:at] * vectors[at]).sum(axis=1), 4)
            self._best_later[first:at] = np.maximum(self._best_later[first:at], scores)
            self._nearest.append(sorted(zip(scores.tolist(), range(first, at), strict=True))[-_NEAREST:])

    def nearest(self, at: int, is_alert: bool) -> list[int]:
        return [old for score, old in self._nearest[at] if score >= (_RELATED if is_alert else _ALIKE)]

    def of_note(self, at: int, side: str) -> Features:
        return {f"{side} axis {axis:03}": _AXIS_SCALE * value for axis, value in enumerate(self._vectors[at].tolist())}

    def of_pairs(self, at: int, pairs: Mapping[int, Comparison]) -> Iterator[Features]:
        scores = np.round((self._vectors[list(pairs)] * self._vectors[at]).sum(axis=1), 4).tolist()
        best = max(scores)
        for (old, pair), score in zip(pairs.items(), scores, strict=True):
            later = float(self._best_later[old])
            names = [
                f"similarity={min(max(int(score * 7), 0), 6)}",
                f"nearest={score >= best}, signal={pair.new.signal}",
            ]
            names += [f"nearest={score >= best}, shared={bool(pair.shared)}, nearest for old={score >= later}"]
            contexts = [f"signal={pair.new.signal}", f"changed={bool(pair.changed)}", f"old {pair.old.mood}"]
            contexts.append(f"shared={min(len(pair.shared), 2)}")
            yield (
                dict.fromkeys(names, 1.0)
                | {f"similarity, {context}": 3 * score for context in contexts}
                | {"similarity": 4 * score, "behind the nearest": 4 * (best - score)}
                | {"behind the nearest for old": 4 * max(0, later - score)}
            )
