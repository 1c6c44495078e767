"""What embeddings add: candidates that are alike in meaning, and attributes that say how alike."""

from collections.abc import Iterator, Sequence

import numpy as np

from contextbath.treatment.judge.notes import Note
from contextbath.treatment.links.attributes import Attributes
from contextbath.treatment.links.claims import MOST_CHARACTERS
from contextbath.treatment.links.embeddings import Encoder

_WINDOW = 60
_NEAREST = 3
_RELATED, _ALIKE = 0.15, 0.55


class Similarity:
    """Each note is compared with a window of those before it, so the work stays linear."""

    def __init__(self, notes: Sequence[Note], encoder: Encoder, wanted: Sequence[int]) -> None:
        """Only the notes at the `wanted` places are encoded."""
        self._vectors = vectors = np.zeros((len(notes), encoder.dimensions))
        vectors[list(wanted)] = encoder.encode_all([notes[at].text[:MOST_CHARACTERS] for at in wanted])
        self._best_later = np.zeros(len(notes))
        self._nearest: dict[int, list[tuple[float, int]]] = {}
        for at in wanted:
            first = max(0, at - _WINDOW)
            scores = np.round((vectors[first:at] * vectors[at]).sum(axis=1), 4)
            self._best_later[first:at] = np.maximum(self._best_later[first:at], scores)
            self._nearest[at] = sorted(zip(scores.tolist(), range(first, at), strict=True))[-_NEAREST:]

    def nearest(self, at: int, is_alert: bool) -> list[int]:
        return [old for score, old in self._nearest[at] if score >= (_RELATED if is_alert else _ALIKE)]

    def of_pairs(self, olds: list[int], at: int) -> Iterator[Attributes]:
        scores = np.round((self._vectors[olds] * self._vectors[at]).sum(axis=1), 4).tolist()
        for score, later in zip(scores, self._best_later[olds].tolist(), strict=True):
            yield {
                "similarity": 4.0 * score,
                "closeness": min(max(int(score * 5), 0), 4),
                "nearest": score >= max(scores),
                "nearest for old": score >= later,
                "behind the nearest": 4.0 * (max(scores) - score),
                "behind the nearest for old": 4.0 * max(0, later - score),
            }
