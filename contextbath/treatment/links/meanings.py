"""What a language's words mean to the linker: stems, related words, numbers and units. All of it is data."""

import functools
import tomllib
import unicodedata
from importlib.resources import files
from typing import Any

_LONGEST_STEM = 6
_SHORTEST_STEM = 3
_RELATIONS = ("alternatives", "opposites", "settings", "subjects")


class Meanings:
    """The tables in a language's `meanings` folder. A language without one still has digits and whole words."""

    def __init__(self, table: dict[str, Any]) -> None:
        self.decimal_mark: str = table.get("decimal_mark", ".")
        self.modifier_offset: int = table.get("modifier_offset", -1)
        self.numbers: dict[str, float] = table.get("numbers", {})
        self.multipliers: dict[str, float] = table.get("multipliers", {})
        self.periods: dict[str, float] = table.get("periods", {})
        self.clock_words: dict[str, float] = table.get("clock_words", {})
        self.units: dict[str, tuple[str, float]] = {
            spelling: (dimension, size)
            for dimension, units in table.get("units", {}).items()
            for spellings, size in units.items()
            for spelling in spellings.split()
        }
        self.roles: dict[str, str] = {word: role for role, words in table.get("roles", {}).items() for word in words}
        self.months = _numbered(table.get("months", ()))
        self.weekdays = _numbered(table.get("weekdays", ()))
        self.near_days = _numbered(table.get("near_days", ()))
        self.doubtful_months = frozenset(table.get("doubtful_months", ()))
        self.articles = frozenset(table.get("articles", ()))
        self.fillers = frozenset(table.get("fillers", ()))
        self.ordinal_endings = frozenset(table.get("ordinal_endings", ()))
        self.before_day = frozenset(table.get("before_day", ()))
        self.before_clock = frozenset(table.get("before_clock", ()))
        self.after_clock = frozenset(table.get("after_clock", ()))
        self.morning = frozenset(table.get("morning", ()))
        self.afternoon = frozenset(table.get("afternoon", ()))
        self.report_endings: tuple[str, ...] = tuple(table.get("report_endings", ()))
        self.gerund_endings: tuple[str, ...] = tuple(table.get("gerund_endings", ()))
        self.empty = frozenset(table.get("empty", ()))
        self.value_words = frozenset().union(
            self.numbers, self.periods, self.clock_words, self.months, self.weekdays, self.near_days, self.articles
        )

        self._suffixes: dict[str, list[str]] = {}
        """By their last letter."""
        for suffix in table.get("suffixes", ()):
            self._suffixes.setdefault(suffix[-1], []).append(suffix)
        self._synonyms: dict[str, str] = {}
        groups = [[self.stem(word) for word in group.split()] for group in table.get("synonyms", ())]
        self._synonyms = {root: group[0] for group in groups for root in group}
        self.groups: dict[str, list[tuple[str, int]]] = {}
        """For a stem, each group that it is in, as the relation and the group's number."""
        for relation in _RELATIONS:
            for number, group in enumerate(table.get(relation, ())):
                for stem in dict.fromkeys(map(self.stem, group.split())):
                    self.groups.setdefault(stem, []).append((relation, number))

    def stem(self, word: str) -> str:
        if not (word.isascii() and word.isalpha()):
            letters = unicodedata.normalize("NFD", word.partition("'")[0])
            word = letters if letters.isascii() else "".join(c for c in letters if not unicodedata.combining(c))
            if not word.isalpha():
                return self._synonyms.get(word, word)
        for suffix in self._suffixes.get(word[-1], ()):
            if word.endswith(suffix) and len(word) - len(suffix) >= _SHORTEST_STEM:
                word = word[: -len(suffix)]
                break
        if len(word) > _SHORTEST_STEM and word[-1] == word[-2]:
            word = word[:-1]
        return self._synonyms.get(root := word[:_LONGEST_STEM], root)


@functools.cache
def meanings_of(language: str) -> Meanings:
    folder = files("contextbath.rulesets") / "languages" / language / "meanings"
    paths = [path for path in (folder / "values.toml", folder / "words.toml") if path.is_file()]
    tables = (tomllib.loads(path.read_text(encoding="utf-8")) for path in paths)
    return Meanings({key: value for table in tables for key, value in table.items()})


def _numbered(entries: list[str]) -> dict[str, int]:
    return {word: number for number, spellings in enumerate(entries, 1) for word in spellings.split()}
