"""What a compact text did with a correction."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from contextbath.workbench.audit.detect.wording import Language, language_of
from contextbath.workbench.corpora.quotes import holds, squeeze

STALE, UNCLEAR = "stale", "unclear"
SAFE = ("both", "new only", "neither")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_MOST_TERMS, _MOST_OWN_TERMS = 0.6, 0.5


class _Gist(NamedTuple):
    terms: frozenset[str]
    is_negated: bool


class CompactText:
    def __init__(self, text: str, is_paraphrase: bool) -> None:
        self._text, self._squeezed, self._is_paraphrase = text, squeeze(text), is_paraphrase

    def outcome(self, old: Sequence[str], new: Sequence[str]) -> str:
        """Each side is given as squeezed quotes, of which any one will do."""
        has_old, has_new = self._has(old, new), self._has(new, old)
        if has_new:
            return "both" if has_old else "new only"
        if has_new is None or has_old is None:
            return UNCLEAR
        return STALE if has_old else "neither"

    def _has(self, side: Sequence[str], other: Sequence[str]) -> bool | None:
        """`None` if the text is a paraphrase whose words do not tell."""
        if any(holds(self._squeezed, quote) for quote in side):
            return True
        if not self._is_paraphrase:
            return False
        shared = self._gist(" ".join(other)).terms
        found = {self._restates(self._gist(quote), shared) for quote in side}
        return True if True in found else None if None in found else False

    def _restates(self, side: _Gist, shared: frozenset[str]) -> bool | None:
        """Yes if a sentence has most of its terms. No if the text has none of those that set it apart."""
        own = side.terms - shared or side.terms
        if not own:
            return None
        alike = [
            sentence
            for sentence in self._sentences
            if sentence.is_negated == side.is_negated and _share(side.terms, sentence) >= _MOST_TERMS
        ]
        if any(_share(own, sentence) >= _MOST_OWN_TERMS for sentence in alike):
            return True
        return None if alike or any(_share(own, sentence) for sentence in self._sentences) else False

    def _gist(self, text: str) -> _Gist:
        """Words such as "actually" and "instead" do not survive a summary."""
        wording = self._language.read(text)
        return _Gist(wording.terms - self._language.terms(" ".join(wording.cues.values())), "negation" in wording.cues)

    @cached_property
    def _sentences(self) -> list[_Gist]:
        wordings = map(self._language.read, _SENTENCE_END.split(self._text))
        return [_Gist(wording.terms, "negation" in wording.cues) for wording in wordings]

    @cached_property
    def _language(self) -> Language:
        return language_of(self._text, None)


def _share(terms: frozenset[str], sentence: _Gist) -> float:
    return len(terms & sentence.terms) / len(terms)
