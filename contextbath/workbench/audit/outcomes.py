"""What a compact text did with a correction."""

import re
from collections.abc import Sequence
from functools import cached_property

from contextbath.workbench.audit.detect.wording import Language, language_of
from contextbath.workbench.corpora.quotes import holds, squeeze

STALE, UNCLEAR = "stale", "unclear"
SAFE = ("both", "new only", "neither")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_MOST_TERMS, _MOST_OWN_TERMS = 0.6, 0.5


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
        """A paraphrase has a side if one sentence has most of its words, and lacks it if it has none of its own."""
        if any(holds(self._squeezed, quote) for quote in side):
            return True
        if not self._is_paraphrase:
            return False
        shared, is_absent = self._terms(" ".join(other)), True
        for terms in map(self._terms, side):
            own = terms - shared
            is_absent &= bool(own) and all(own.isdisjoint(sentence) for sentence in self._sentences)
            if own and any(
                len(terms & sentence) >= _MOST_TERMS * len(terms) and len(own & sentence) >= _MOST_OWN_TERMS * len(own)
                for sentence in self._sentences
            ):
                return True
        return False if is_absent else None

    @cached_property
    def _sentences(self) -> list[frozenset[str]]:
        return list(map(self._terms, _SENTENCE_END.split(self._text)))

    def _terms(self, text: str) -> frozenset[str]:
        return frozenset(self._language.terms(text))

    @cached_property
    def _language(self) -> Language:
        return language_of(self._text, None)
