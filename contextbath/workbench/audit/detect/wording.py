"""Read a sentence into its words and the cues of correction among them."""

import functools
import re
import tomllib
import unicodedata
from dataclasses import dataclass, field
from importlib.resources import files
from typing import NamedTuple

from contextbath.rulesets.cues import FUNCTION_WORDS, known_languages, language_cues
from contextbath.rulesets.stems import stemmer

PAUSE = ","
_TOKEN = re.compile(r"[^\W_]+(?:['’][^\W_]+)?|[,;:!?.](?![^\s*])|[—–]|(?<= )-(?= )")


class Wording(NamedTuple):
    words: list[str]
    """In lower case, without accents or apostrophes, and with `PAUSE` for punctuation."""
    terms: frozenset[str]
    """The stems of the words that say what it is about."""
    cues: dict[str, str]
    """The first phrase found of each class, as it was written."""


@dataclass
class _Node:
    """A word in a tree of phrases, with the classes of those that end there and whether they must open a sentence."""

    cues: list[tuple[str, bool]] = field(default_factory=list)
    following: dict[str, "_Node"] = field(default_factory=dict)


class Language:
    def __init__(self, name: str) -> None:
        text = (files("contextbath.rulesets") / f"languages/{name}/audit/corrections.toml").read_text(encoding="utf-8")
        cues = tomllib.loads(text)
        self.function_words = frozenset(map(_plain, language_cues(name)[FUNCTION_WORDS]))
        self._fillers = frozenset(map(_plain, cues.pop("filler"))) | {PAUSE}
        self._no_terms = self.function_words | self._fillers
        self._stem = stemmer(name)
        self._tree = _Node()
        for cue, phrases in cues.items():
            for phrase in phrases:
                node = self._tree
                for word in phrase.removeprefix("^").split():
                    node = node.following.setdefault(_plain(word), _Node())
                node.cues.append((cue, phrase.startswith("^")))

    def read(self, text: str) -> Wording:
        written = _TOKEN.findall(text)
        words = [*map(_plain, written), PAUSE]
        opening = next((at for at, word in enumerate(words) if word not in self._fillers), len(words))
        cues: dict[str, str] = {}
        for at, node in enumerate(map(self._tree.following.get, words)):
            stop = at + 1
            while node is not None:
                for cue, must_open in node.cues:
                    if cue not in cues and (at <= opening or not must_open):
                        cues[cue] = _quoted(written, at, stop)
                node = node.following.get(words[stop]) if stop < len(words) else None
                stop += 1
        if "courtesy" in cues:
            cues = {cue: phrase for cue, phrase in cues.items() if cue not in ("denial", "negation")}
        return Wording(words, frozenset(map(self._stem, set(words) - self._no_terms)), cues)

    def terms(self, text: str) -> frozenset[str]:
        return frozenset(map(self._stem, set(map(_plain, set(_TOKEN.findall(text)))) - self._no_terms))


def _quoted(written: list[str], at: int, stop: int) -> str:
    """A phrase that opens with a pause, such as ", not", makes sense only with the words after it."""
    stop += 0 if written[at][0].isalnum() else 2
    return " ".join(word for word in written[at:stop] if word[0].isalnum())


def language_of(text: str, usual: Language | None) -> Language:
    """The language with most of its small words in the opening of `text`. A tie goes to `usual`."""
    words = set(map(_plain, _TOKEN.findall(text, 0, 300)))
    return max(_languages(), key=lambda language: (len(language.function_words & words), language is usual))


@functools.cache
def _languages() -> list[Language]:
    folder = files("contextbath.rulesets") / "languages"
    return [Language(name) for name in known_languages() if (folder / name / "audit/corrections.toml").is_file()]


@functools.lru_cache(maxsize=1 << 15)
def _plain(token: str) -> str:
    """People in a hurry type neither accents nor apostrophes."""
    if token.isascii() and token.isalnum():
        return token.lower()
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", token.lower()))) or PAUSE
