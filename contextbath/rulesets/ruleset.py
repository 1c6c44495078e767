"""A rule set is a value: a TOML file that may extend another."""

import functools
import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import tomli_w
from pydantic import BaseModel, Field, ValidationError, model_validator

from contextbath.errors import InputError, describe, unknown_name
from contextbath.files import PathLike, expanded, naming, read_text, write_atomically
from contextbath.rulesets.cues import Lexicon, known_languages, language_cues, words_of
from contextbath.rulesets.kinds import Weights
from contextbath.rulesets.schema import (
    LINK_RULES,
    OUTPUT_RULES,
    RETIRED_LINK_RULES,
    Budget,
    Links,
    Rule,
    Selection,
    Table,
    as_list,
)
from contextbath.values import Json, parse_toml, respell

FORMAT = 1
BUILT_IN = ("keyword", "standard", "semantic")
_FOLDER = Path(__file__).parent
_TABLES: dict[str, type[BaseModel]] = {"weights": Weights, "links": Links, "budget": Budget, "selection": Selection}
# The keys that may name a file or a folder.
_PLACES = (("links", "weights"), ("links", "embeddings"), ("selection", "ranker"))
_LISTS = {"off", "languages", "output", "rules", "cues", "phrases", "unless", "speakers"}


class Ruleset(Table):
    """Everything that decides a treatment. Get one with `Ruleset.load`, and vary it with `extend`."""

    name: str = Field(default="rules", min_length=1)
    extends: str = ""
    """The built-in rule set that this one descends from."""
    layout: Literal["handover", "briefing", "plain"] = "briefing"
    mask_secrets: bool = True
    languages: tuple[str, ...] = Field(default=("en",), min_length=1)
    cues: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    rules: tuple[Rule, ...] = ()
    output: tuple[str, ...] = ()
    off: tuple[str, ...] = ()
    weights: Weights = Weights()
    links: Links = Links()
    budget: Budget = Budget()
    selection: Selection = Selection()

    @classmethod
    def load(cls, rules: "PathLike | Ruleset") -> "Ruleset":
        """A built-in name, or the path of a TOML file."""
        if isinstance(rules, Ruleset):
            return rules
        if not isinstance(rules, str | os.PathLike):
            raise InputError(f"rules: expected a name, a path or a Ruleset, got {type(rules).__name__}")
        return _load(rules, Path(), ())

    def extend(self, **changes: Any) -> "Ruleset":
        """A variant, from the keys that a TOML file would hold: `extend(off=["fold"], weights={"error": 9})`."""
        return _extend(self, _tidy(changes, Path()))

    def save(self, path: PathLike) -> Path:
        """Write a TOML file that `load` reads back."""
        table = self.to_table()
        for name, key in _PLACES:
            if Path(place := table.get(name, {}).get(key, "")).is_absolute():
                table[name][key] = os.path.relpath(place, expanded(path).resolve().parent)
        return write_atomically(path, tomli_w.dumps(table))

    def to_table(self) -> Json:
        """What this changes in the built-in rule set that it extends."""
        base = _built_in(self.extends) if self.extends else Ruleset()
        ours, theirs = self.model_dump(mode="json"), base.model_dump(mode="json")
        for key in _TABLES:
            ours[key] = {name: value for name, value in ours[key].items() if value != theirs[key][name]}
        ours["rules"] = [r.model_dump(mode="json", exclude_defaults=True) for r in self.rules if r not in base.rules]
        ours["cues"] = {
            cue: added
            for cue, phrases in self.cues.items()
            if (added := [phrase for phrase in phrases if phrase not in base.cues.get(cue, ())])
        }
        changed = {key: value for key, value in ours.items() if value != theirs[key] and value not in ({}, [])}
        if not self.output and base.output:
            changed["output"] = []
        return {"format": FORMAT, "name": self.name} | ({"extends": self.extends} if self.extends else {}) | changed

    @classmethod
    def from_table(cls, table: Mapping[str, Any], folder: Path = Path(), chain: tuple[Path, ...] = ()) -> "Ruleset":
        """The inverse of `to_table`. Paths in the table are relative to `folder`."""
        changes = _tidy(table, folder)
        parent = changes.pop("extends", None)
        if parent is not None and not isinstance(parent, str):
            raise InputError("extends: expected the name or path of one rule set")
        return _extend(_load(parent, folder, chain) if parent else Ruleset(), changes)

    def rule_names(self) -> list[str]:
        """The rules that are switched on."""
        return [name for name in self._all_rule_names() if name not in self.off]

    def uses(self, rule: str) -> bool:
        """Is this output rule or link rule switched on?"""
        return (rule in self.output or rule in self.links.rules) and rule not in self.off

    def digest(self) -> str:
        """A hash of all that can change a result."""
        table = self.model_dump(mode="json", exclude={"name", "extends"})
        for name, key in _PLACES:
            if (file := Path(table[name][key])).is_absolute() and file.is_file():
                table[name][key] = hashlib.sha256(file.read_bytes()).hexdigest()
        return hashlib.sha256(json.dumps(table, sort_keys=True).encode()).hexdigest()[:16]

    def lexicon(self) -> Lexicon:
        """The cues of the languages, those added here, and each rule's own phrases under `rule:NAME`."""
        own = {f"rule:{rule.name}": rule.phrases for rule in self.rules if rule.phrases}
        return _lexicon(self.languages, tuple((self.cues | own).items()))

    def __hash__(self) -> int:
        return hash((self.name, self.rules, self.weights))

    def _all_rule_names(self) -> list[str]:
        return [*(rule.name for rule in self.rules), *self.output, *self.links.rules]

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        _refuse_unknown("language", self.languages, known_languages())
        built_in_cues = {cue for language in self.languages for cue in language_cues(language)}
        used_cues = [cue for rule in self.rules for cue in (*rule.cues, *rule.unless)]
        _refuse_unknown("cue", used_cues, built_in_cues | set(self.cues))
        _refuse_unknown("cue", self.cues, built_in_cues | set(used_cues))
        _refuse_unknown("output rule", self.output, OUTPUT_RULES)
        _refuse_unknown("link rule", self.links.rules, LINK_RULES + RETIRED_LINK_RULES)
        _refuse_unknown("rule in 'off'", self.off, [*self._all_rule_names(), *RETIRED_LINK_RULES])
        for phrases in (*self.cues.values(), *(rule.phrases for rule in self.rules)):
            if wordless := [phrase for phrase in phrases if not words_of(phrase)]:
                raise ValueError(f"the phrase {wordless[0]!r} holds no word; use a rule with a pattern")
        return self


def _refuse_unknown(what: str, names: Any, known: Any) -> None:
    for name in names:
        if name not in known:
            raise ValueError(unknown_name(what, name, known))


@functools.lru_cache(maxsize=64)
def _lexicon(languages: tuple[str, ...], added: tuple[tuple[str, tuple[str, ...]], ...]) -> Lexicon:
    return Lexicon(languages, dict(added))


@functools.cache
def _built_in(name: str) -> Ruleset:
    return _read(_FOLDER / f"{name}.toml", ()).model_copy(update={"extends": name})


def _load(rules: PathLike, folder: Path, chain: tuple[Path, ...]) -> Ruleset:
    if isinstance(rules, str) and rules.strip().lower() in BUILT_IN:
        return _built_in(rules.strip().lower())
    path = folder / expanded(rules)
    if not os.path.exists(path) and not path.suffix:  # noqa: PTH110 (pathlib raises on a name that is too long)
        raise InputError(f"{unknown_name('rule set', str(rules), BUILT_IN)} (or the path of a TOML file)")
    return _read(path, chain)


def _read(path: Path, chain: tuple[Path, ...]) -> Ruleset:
    text = read_text(path, max_megabytes=5)
    with naming(path):
        if path.resolve() in chain:
            raise InputError("the rule set extends itself")
        table = parse_toml(text)
        if not table:
            raise InputError('the file is empty; start it with: extends = "standard"')
        named = table if "name" in map(str.lower, table) else {"name": path.stem, **table}
        return Ruleset.from_table(named, path.parent, (*chain, path.resolve()))


def _tidy(table: Mapping[str, Any], folder: Path) -> Json:
    """Check the version, refuse unknown keys with a suggestion, and anchor paths."""
    version = next((value for key, value in table.items() if key.lower() == "format"), FORMAT)
    if str(version) != str(FORMAT):
        raise InputError(f"format: this release reads rule sets of format {FORMAT}, not {version!r}; upgrade it")
    changes = _fields(table, [*Ruleset.model_fields, "format"], "")
    changes.pop("format", None)
    for key, model in _TABLES.items():
        if key in changes:
            changes[key] = _fields(changes[key], model.model_fields, f"{key}: ")
    if "cues" in changes:
        changes["cues"] = {cue: as_list(phrases) for cue, phrases in _table(changes["cues"], "cues: ").items()}
    if "rules" in changes:
        rules = changes["rules"] if isinstance(changes["rules"], list | tuple) else [changes["rules"]]
        changes["rules"] = [_fields(rule, Rule.model_fields, f"rules[{at}]: ") for at, rule in enumerate(rules)]
    for name, key in _PLACES:
        given = changes.get(name, {}).get(key)
        place = os.fspath(given) if isinstance(given, str | os.PathLike) else ""
        if place and place not in BUILT_IN and (key != "embeddings" or (folder / expanded(place)).is_dir()):
            changes[name][key] = str((folder / expanded(place)).resolve())
    return changes


def _table(value: Any, place: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{place}expected a table, got {type(value).__name__}")
    return value


def _fields(table: Any, names: Any, place: str) -> Json:
    table = _table(table, place)
    try:
        found = respell(table, names, refuse="key")
    except ValueError as error:
        raise InputError(f"{place}{error}") from None
    return {key: as_list(value) if key in _LISTS else value for key, value in found.items()}


def _extend(base: Ruleset, changes: Json) -> Ruleset:
    """Tables merge, cues and `off` add up, and new rules go first unless they replace one by name."""
    if "extends" in changes:
        raise InputError("extends: load that rule set and extend it instead")
    merged = base.model_dump(mode="json") | changes
    for key in _TABLES:
        merged[key] = getattr(base, key).model_dump() | changes.get(key, {})
    merged["off"] = _added(base.off, changes.get("off", []))
    added = {cue: _added(base.cues.get(cue, ()), more) for cue, more in changes.get("cues", {}).items()}
    merged["cues"] = base.cues | added
    given = {rule.name: rule for rule in _validated_rules(changes.get("rules", []))}
    inherited = [given.pop(rule.name, rule) for rule in base.rules]
    try:
        return Ruleset.model_validate(merged | {"rules": [*given.values(), *inherited]})
    except ValidationError as error:
        raise InputError(describe(error)) from None


def _added(old: tuple[str, ...], new: Any) -> Any:
    return [*old, *(item for item in new if item not in old)] if isinstance(new, list | tuple) else new


def _validated_rules(tables: list[Json]) -> list[Rule]:
    rules: list[Rule] = []
    for at, table in enumerate(tables):
        try:
            rule = Rule.model_validate(table)
        except ValidationError as error:
            raise InputError(f"rules[{at}]: {describe(error)}") from None
        if any(rule.name == other.name for other in rules):
            raise InputError(f"rules[{at}]: two rules are named {rule.name!r}")
        rules.append(rule)
    return rules
