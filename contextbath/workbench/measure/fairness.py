"""Tell a paraphrase from an extract. Every metric but a judge's looks for quotes, so it is unfair to a paraphrase."""

import re

from contextbath.treatment.identifiers import identifiers

_WORD = re.compile(r"\w+")
_RUN, _FEWEST_WORDS = 3, 6


class Wording:
    def __init__(self, source: str) -> None:
        self._runs = set(_runs(_WORD.findall(source.lower())))
        self._lines = {tuple(_WORD.findall(line)) for line in source.lower().split("\n")}
        self._names = {word for name in identifiers(source) for word in _WORD.findall(name.lower())}

    def is_paraphrased_in(self, text: str) -> bool:
        """Are most words of `text` neither identifiers of the source, nor in a line or a run of words of it?"""
        quoted = total = 0
        for line in text.lower().split("\n"):
            words = _WORD.findall(line)
            found = {at + step for at, run in enumerate(_runs(words)) if run in self._runs for step in range(_RUN)}
            found.update(at for at, word in enumerate(words) if word in self._names)
            quoted += len(words) if tuple(words) in self._lines else len(found)
            total += len(words)
        return total >= _FEWEST_WORDS and 2 * quoted < total


def _runs(words: list[str]) -> list[tuple[str, ...]]:
    return list(zip(*(words[start:] for start in range(_RUN)), strict=False))
