"""A variant is one way to compact: a rule set, a baseline, a peer, or the user's own function."""

import functools
import importlib.metadata
import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from contextbath.cases import Case
from contextbath.errors import InputError, require, unknown_name
from contextbath.files import PathLike
from contextbath.messages import parse_message
from contextbath.request import Request
from contextbath.rulesets.ruleset import BUILT_IN, Ruleset
from contextbath.treatment.api import check_rules
from contextbath.treatment.masked import masked_request
from contextbath.treatment.redact import redact
from contextbath.treatment.tokens import Counter
from contextbath.values import well_formed
from contextbath.workbench.running import loop
from contextbath.workbench.variants import baselines, peers
from contextbath.workbench.variants.batched import SUMMARIES, Calling, async_variant, is_async, summary_variant

Compactor = Callable[[Request, int | None], Any]
Spec = PathLike | Ruleset | Compactor
Specs = Spec | Iterable[Spec] | Mapping[str, Spec]
Method = Callable[[Case, int | None, Counter], str | None]

DEFAULT_VARIANTS = ("standard", "keyword", "talk", "mask", "tail", "recorded")
_BASELINES: dict[str, Method] = {
    "talk": baselines.talk,
    "mask": baselines.mask,
    "tail": baselines.tail,
    "recorded": baselines.recorded,
}
_PEERS: dict[str, Method] = {"langchain-trim": peers.trim, "langchain-clear": peers.clear}
BASELINES = ("keyword", *_BASELINES, *_PEERS)
KNOWN_VARIANTS = (*BUILT_IN, *_BASELINES, *_PEERS, *SUMMARIES)


@dataclass(frozen=True)
class Variant:
    name: str
    method: Ruleset | Method
    digest: str | None
    """Stands for all that decides its results. Without one, they are not cached."""
    masks: bool = True
    """It is given each case with the secrets masked."""

    @property
    def takes_a_budget(self) -> bool:
        return self.method is not baselines.recorded

    @property
    def is_baseline(self) -> bool:
        return self.method in (*_BASELINES.values(), *_PEERS.values()) or self.name in BASELINES

    @property
    def is_extractive(self) -> bool:
        """Is it known to quote its input?"""
        cutters = (baselines.talk, baselines.mask, baselines.tail, *_PEERS.values())
        return isinstance(self.method, Ruleset) or self.method in cutters


def has_own_budget(rules: Ruleset) -> bool:
    """Does its size differ from that of the built-in rule set with its layout?"""
    built_in = Ruleset.load("keyword" if rules.layout == "plain" else "standard").budget
    return (rules.budget.tokens, rules.budget.share) != (built_in.tokens, built_in.share)


def resolve(specs: Specs, calling: Calling | None = None) -> list[Variant]:
    """Names, paths, rule sets and functions; a mapping names them."""
    calling = calling or Calling()
    if isinstance(specs, Mapping):
        variants = [replace(_variant(spec, calling), name=str(name)) for name, spec in specs.items()]
    elif isinstance(specs, Iterable) and not isinstance(specs, str | Ruleset):
        variants = [_variant(spec, calling) for spec in specs]
    else:
        variants = [_variant(specs, calling)]
    if not variants:
        raise InputError("no variants were given")
    named: dict[str, Variant] = {}
    for variant in variants:
        names = (variant.name, *(f"{variant.name}-{number}" for number in range(2, len(variants) + 2)))
        name = next(name for name in names if name not in named)
        named[name] = replace(variant, name=name)
    return list(named.values())


def _variant(spec: Any, calling: Calling) -> Variant:
    if callable(spec):
        name = getattr(getattr(spec, "func", spec), "__name__", type(spec).__name__).strip("<>")
        key = getattr(spec, "cache_key", None)
        masks = bool(getattr(spec, "mask_secrets", True))
        as_text = functools.partial(_as_text, masks)
        method = async_variant(spec, as_text, calling) if is_async(spec) else functools.partial(_call, spec, as_text)
        return Variant(name, method, None if key is None else f"function {key} {masks}", masks)
    if isinstance(spec, str) and (summary := summary_variant(spec, calling)):
        return Variant(*summary)
    name = spec.strip().lower() if isinstance(spec, str) else ""
    if name in _BASELINES:
        return Variant(name, _BASELINES[name], name)
    if name in _PEERS:
        require("langchain", "peers")
        return Variant(name, _PEERS[name], f"{name} {importlib.metadata.version('langchain')}")
    if name and name not in BUILT_IN and "." not in name and not os.path.exists(spec):  # noqa: PTH110
        raise InputError(f"{unknown_name('variant', spec, KNOWN_VARIANTS)} (or the path of a TOML file)")
    rules = Ruleset.load(spec)
    check_rules(rules)
    return Variant(rules.name, rules, rules.digest(), rules.mask_secrets)


def _call(compactor: Compactor, as_text: Callable[[Any], str], case: Case, budget: int | None, count: Counter) -> str:
    result = compactor(case.request, budget)
    return as_text(loop.started(result).result() if inspect.isawaitable(result) else result)


def _as_text(masks: bool, result: Any) -> str:
    """What a function returns is new input, and may hold secrets of its own."""
    if isinstance(result, str):
        return redact(well_formed(result)) if masks else well_formed(result)
    if isinstance(result, list | tuple):
        messages = tuple(message for raw in result for message in parse_message(raw))
        request = Request.model_construct(messages=messages)
        return (masked_request(request) if masks else request).flatten()
    if isinstance(text := getattr(result, "compact_context", None), str):
        return _as_text(masks, text)
    raise TypeError(f"a variant returns text or a list of messages, not {type(result).__name__}")
