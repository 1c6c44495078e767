"""Score variants on one case. This is the task that a worker runs."""

import functools
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from contextbath.cases import Case, Labels
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.api import Treatment, treat
from contextbath.treatment.masked import masked_request
from contextbath.treatment.redact import redact
from contextbath.treatment.tokens import counter
from contextbath.values import Json, well_formed
from contextbath.workbench.corpora.quotes import squeeze
from contextbath.workbench.corpora.replay import replay
from contextbath.workbench.measure.details import Causes, fragment_rows, loss_row, rule_rows
from contextbath.workbench.measure.link_scores import LinkScore
from contextbath.workbench.measure.needs import Miss, NeedScore, needs_of
from contextbath.workbench.measure.tables import QUOTE_METRICS, Rows, pack
from contextbath.workbench.variants.resolve import Variant

Packed = dict[str, bytes]


class Settings(NamedTuple):
    tokenizer: str
    budget: int | None
    cuts: tuple[float, ...]
    sweep: tuple[float, ...]
    details: bool


def score(case: Case, corpus: str, variants: Sequence[Variant | None], settings: Settings) -> list[Packed]:
    """The rows of each variant. `None` stands for the inputs themselves, which are kept beside the scores."""
    cases = [case] if case.labels is not None else list(replay(case, counter(settings.tokenizer), settings.cuts))
    scorers = [_Scorer(own, corpus if own is case else _replayed(corpus, own), settings) for own in cases]
    results = []
    for variant in variants:
        rows: Rows = defaultdict(list)
        for scorer in scorers:
            for name, found in (scorer.rows(variant) if variant else scorer.inputs()).items():
                rows[name] += found
        results.append(pack(rows))
    return results


def _replayed(corpus: str, case: Case) -> str:
    """Cases cut at a summary have another size and one more variant, so they are a corpus apart."""
    return f"{corpus} (at its own summaries)" if "recordedSummary" in case.extra else corpus


class _Scorer:
    def __init__(self, case: Case, corpus: str, settings: Settings) -> None:
        self._case, self._corpus, self._settings = case, corpus, settings
        self._labels = case.labels or Labels()
        self._count = counter(settings.tokenizer)
        self._count_fragment = functools.cache(self._count)
        self._before = self._count(case.request.flatten())
        self._needs = list(needs_of(self._labels))

    def inputs(self) -> Rows:
        extra = {key: redact(value) if isinstance(value, str) else value for key, value in self._case.extra.items()}
        masked = replace(self._case, request=masked_request(self._case.request), extra=extra).to_dict()
        if "labels" in masked:
            masked["labels"] = _masked_quotes(masked["labels"])
        return {
            "inputs": [
                {"case": self._case.id, "json": well_formed(json.dumps(masked, ensure_ascii=False, default=str))}
            ]
        }

    def rows(self, variant: Variant) -> Rows:
        rows = self._run(variant, self._settings.budget or self._case.budget, self._settings.details)
        for share in self._settings.sweep if variant.takes_a_budget else ():
            swept = self._run(variant, max(1, round(share * self._before)), details=False)
            rows.setdefault("sweep", []).extend(row | {"share": share} for row in swept["cases"])
        keys = {"case": self._case.id, "variant": variant.name}
        for found in rows.values():
            for row in found:
                row.update(keys)
        return rows

    def _run(self, variant: Variant, budget: int | None, details: bool) -> Rows:
        row: Json = {
            "corpus": self._corpus,
            "transcript": well_formed(str(self._case.extra.get("transcript", self._case.id))),
            "tokenizer": self._settings.tokenizer,
            "budget": budget,
            "tokens_before": self._before,
        }
        treatment = None
        try:
            if isinstance(variant.method, Ruleset):
                treatment = treat(self._case.request, variant.method, budget, self._settings.tokenizer)
                text, budget = treatment.compact_context, treatment.budget
            elif (written := variant.method(self._case, budget, self._count)) is None:
                return {}
            else:
                text = written
        except Exception as error:  # any variant may fail, and the run goes on
            reason = redact(well_formed(f"{type(error).__name__}: {error}"))
            return {"cases": [row | {"failed": True, "over_budget": False, "error": reason}]}
        after = treatment.tokens_after if treatment else self._count(text)
        row |= {"failed": False, "error": "", "budget": budget, "over_budget": budget is not None and after > budget}
        row |= {"tokens_after": after, "reduction": 1 - after / self._before if self._before else 0.0}
        squeezed = squeeze(text)
        needs = NeedScore(self._needs, squeezed)
        links = LinkScore(self._labels, treatment, squeezed)
        for name, results in (needs.results | links.results).items():
            row |= {name: fmean(results) if results else None, f"{name}_of": len(results)}
        recalls = [row[name] for name in QUOTE_METRICS if row[name] is not None]
        row["recall"] = fmean(recalls) if recalls else None
        return {"cases": [row]} | (self._details(treatment, text, needs.misses, links) if details else {})

    def _details(self, treatment: Treatment | None, text: str, misses: list[Miss], score: LinkScore) -> Rows:
        fragments = fragment_rows(treatment, self._count_fragment) if treatment else []
        causes = Causes(fragments) if treatment and misses else None
        losses = [loss_row(miss, causes, self._case.extra.get("neededBy")) for miss in misses]
        links = [row | {"old": redact(row["old"]), "new": redact(row["new"])} for row in score.rows()]
        rules = list(rule_rows(treatment.rules.rule_names(), fragments, losses, links)) if treatment else []
        texts = [{"text": text if treatment else redact(text)}]
        return {"fragments": fragments, "losses": losses, "links": links, "rules": rules, "texts": texts}


def _masked_quotes(value: object) -> object:
    if isinstance(value, dict):
        return {key: _masked_quotes(item) for key, item in value.items()}
    return (
        list(map(_masked_quotes, value))
        if isinstance(value, list)
        else redact(value)
        if isinstance(value, str)
        else value
    )
