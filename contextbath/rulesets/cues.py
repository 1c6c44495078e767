"""Cues: named lists of phrases, a folder for each language. `^` ties a phrase to the start of a note."""

import functools
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from contextbath.rulesets.stems import stemmer

_FOLDER = Path(__file__).with_name("languages")
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
_ASCII_WORDS = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256)).lower()
_NAMED_SPEAKER = re.compile(r"(?:\[[^\]\n]{1,24}\] ?)?(?:[A-ZÀ-Ý][\w.-]{1,15}(?: \([\w ]{1,20}\))?: )?")
FUNCTION_WORDS = "function_word"


class _Node(NamedTuple):
    """A word in a tree of phrases."""

    cues: list[str]
    """The cues of the phrase that ends here."""
    opening_cues: list[str]
    """The same, with those that are tied to the start of a note."""
    following: dict[str, "_Node"]


class Reading(NamedTuple):
    """The words of a note and the cues among them."""

    words: list[str]
    cues: dict[str, list[range]]
    """Where in `words` each cue was found."""
    language: str

    def phrase(self, cue: str) -> str:
        found = self.cues[cue][0]
        return " ".join(self.words[found.start : found.stop])


def words_of(text: str) -> list[str]:
    if text.isascii() and "'" not in text:  # the same words, several times faster
        return text.encode().translate(_ASCII_WORDS).decode().split()
    return _WORD.findall(text.lower().replace("’", "'"))


def known_languages() -> list[str]:
    return sorted({path.parent.name for path in _FOLDER.glob("*/*.toml")})


@functools.cache
def language_cues(language: str) -> dict[str, list[str]]:
    tables = (tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(_FOLDER.glob(f"{language}/*.toml")))
    return {cue: phrases for table in tables for cue, phrases in table.items()}


class Lexicon:
    """Finds every cue in one pass over a note's words."""

    def __init__(self, languages: Sequence[str], added: Mapping[str, Sequence[str]]) -> None:
        self.languages = tuple(languages)
        self._cues = {language: _merged(language_cues(language), added) for language in languages}
        self.function_words = {language: frozenset(cues[FUNCTION_WORDS]) for language, cues in self._cues.items()}
        self._trees = {language: _tree(cues) for language, cues in self._cues.items()}

    def phrases(self, cue: str) -> list[str]:
        """A cue's phrases in every language."""
        return sorted({phrase for cues in self._cues.values() for phrase in cues.get(cue, ())})

    def read(self, text: str, language: str = "") -> Reading:
        """`language` is the guess for a note that gives no sign of its own."""
        words = words_of(text)
        language = self._language(words, language or self.languages[0])
        name = _NAMED_SPEAKER.match(text) if ": " in text or text.startswith("[") else None
        first = len(words_of(name[0])) if name and name.end() else 0
        tree = self._trees[language]
        cues: dict[str, list[range]] = {}
        for at, node in enumerate(map(tree.get, words)):
            stop = at
            while node is not None:
                stop += 1
                for cue in node.cues if at and at != first else node.opening_cues:
                    cues.setdefault(cue, []).append(range(at, stop))
                node = node.following.get(words[stop]) if node.following and stop < len(words) else None
        return Reading(words, cues, language)

    def content_words(self, reading: Reading) -> list[str]:
        common = self.function_words[reading.language]
        return [word for word in reading.words if word not in common]

    def content_stems(self, reading: Reading) -> list[str]:
        return list(map(stemmer(reading.language), self.content_words(reading)))

    def _language(self, words: list[str], guess: str) -> str:
        most = len(self.function_words[guess].intersection(words))
        for language, common in self.function_words.items():
            if language != guess and (votes := len(common.intersection(words))) > most:
                guess, most = language, votes
        return guess


def _merged(cues: Mapping[str, Sequence[str]], added: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    return {name: [*cues.get(name, ()), *added.get(name, ())] for name in [*cues, *added]}


def _tree(cues: Mapping[str, Sequence[str]]) -> dict[str, _Node]:
    root = _Node([], [], {})
    for cue, phrases in cues.items():
        for phrase in phrases if cue != FUNCTION_WORDS else ():
            node = root
            for word in words_of(phrase):
                node = node.following.setdefault(word, _Node([], [], {}))
            node.opening_cues.append(cue)
            if not phrase.startswith("^"):
                node.cues.append(cue)
    return root.following
