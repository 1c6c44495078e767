"""What a language's words mean to the linker: stems, related words, numbers and units. All of it is data."""

import functools
import tomllib
import unicodedata
from importlib.resources import files
from typing import Any

from contextbath.rulesets.stems import stemmer

_LONGEST_STEM = 6
_RELATIONS = ("alternatives", "opposites", "settings", "subjects")


class Meanings:
    """The tables in a language's `meanings` folder. A language without one still has digits and stems."""

    def __init__(self, language: str, table: dict[str, Any]) -> None:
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

        self._snowball = stemmer(language)
        self._synonyms: dict[str, str] = {}
        groups = [[self._stem(word) for word in group.split()] for group in table.get("synonyms", ())]
        self._synonyms = {root: group[0] for group in groups for root in group}
        self.stem = functools.lru_cache(maxsize=32_768)(self._stem)
        self.groups: dict[str, list[tuple[str, int]]] = {}
        """For a stem, each group that it is in, as the relation and the group's number."""
        for relation in _RELATIONS:
            for number, group in enumerate(table.get(relation, ())):
                for stem in dict.fromkeys(map(self.stem, group.split())):
                    self.groups.setdefault(stem, []).append((relation, number))
        self.things = {stem for stem, groups in self.groups.items() if any(name == "subjects" for name, _ in groups)}

    def _stem(self, word: str) -> str:
        """Snowball's, without accents, and cut short so that "config" meets "configuration"."""
        root = word.partition("'")[0]
        root = self._snowball(root) if root.isalpha() else root
        if not root.isascii():
            root = "".join(c for c in unicodedata.normalize("NFD", root) if not unicodedata.combining(c))
        root = root[:_LONGEST_STEM] if root.isalpha() else root
        return self._synonyms.get(root, root)


@functools.cache
def meanings_of(language: str) -> Meanings:
    folder = files("contextbath.rulesets") / "languages" / language / "meanings"
    paths = [path for path in (folder / "values.toml", folder / "words.toml") if path.is_file()]
    tables = (tomllib.loads(path.read_text(encoding="utf-8")) for path in paths)
    return Meanings(language, {key: value for table in tables for key, value in table.items()})


def _numbered(entries: list[str]) -> dict[str, int]:
    return {word: number for number, spellings in enumerate(entries, 1) for word in spellings.split()}
