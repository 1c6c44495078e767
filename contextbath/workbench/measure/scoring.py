"""Score variants on one case. This is the task that a worker runs."""

import functools
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from contextbath.cases import Case, Labels
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.api import Treatment, treat
from contextbath.treatment.redact import redact
from contextbath.treatment.tokens import counter
from contextbath.values import Json, well_formed
from contextbath.workbench.corpora.masking import masked_case
from contextbath.workbench.corpora.quotes import squeeze
from contextbath.workbench.corpora.replay import AT_SUMMARIES, at_summaries, replay
from contextbath.workbench.measure.details import Causes, fragment_rows, loss_row, omission_row, rule_rows
from contextbath.workbench.measure.fairness import Wording
from contextbath.workbench.measure.handover import Handover, Point
from contextbath.workbench.measure.link_scores import LinkScore
from contextbath.workbench.measure.needs import Miss, NeedScore, needs_of
from contextbath.workbench.measure.tables import QUOTE_METRICS, Rows, pack
from contextbath.workbench.variants.resolve import Variant, has_own_budget

Packed = dict[str, bytes]


class Settings(NamedTuple):
    tokenizer: str
    budget: int | None
    cuts: tuple[float, ...]
    sweep: tuple[float, ...]
    details: bool
    case_budgets: bool
    at_summaries: bool
    """Also cut a transcript where its agent summarised it, to compare with that summary."""


def score(case: Case, corpus: str, variants: Sequence[Variant | None], settings: Settings) -> list[Packed]:
    """The rows of each variant. `None` stands for the inputs themselves, which are kept beside the scores."""
    given = case if settings.case_budgets else replace(case, budget=None)

    @functools.cache
    def entered(masks: bool) -> tuple[Case, list[_Scorer]]:
        own = masked_case(given) if masks else given
        return own, list(_scorers(own, corpus, settings))

    results = []
    for variant in variants:
        own, scorers = entered(variant is None or variant.masks)
        rows: Rows = defaultdict(list)
        for scorer in scorers:
            for name, found in (scorer.rows(variant) if variant else scorer.inputs()).items():
                rows[name] += found
        if not variant and case.labels is None and case.request.messages:
            whole = json.dumps(own.request.to_dict(), ensure_ascii=False)
            rows["transcripts"] = [{"transcript": well_formed(case.id), "json": well_formed(whole)}]
        results.append(pack(rows))
    return results


def failing(variant: Variant, reason: str) -> Variant:
    """A stand-in that records a failure for each cut and budget of the variant."""
    return Variant(variant.name, functools.partial(_fail, reason), None)


def failed_whole(case: Case, corpus: str, variant: Variant, settings: Settings, reason: str) -> Packed:
    """One failed row, for a case that cannot even be cut or counted."""
    names = {"case": case.id, "variant": variant.name, "corpus": corpus, "transcript": redact(_transcript(case))}
    outcome = {"tokens_before": 0, "failed": True, "over_budget": False, "error": reason}
    return pack({"cases": [names | {"tokenizer": settings.tokenizer} | outcome]})


def _fail(reason: str, *_: object) -> str:
    raise ChildProcessError(reason)


def _transcript(case: Case) -> str:
    return well_formed(str(case.extra.get("transcript", case.id)))


def _scorers(case: Case, corpus: str, settings: Settings) -> Iterator["_Scorer"]:
    if case.labels is not None:
        yield _Scorer(case, corpus, settings)
        return
    count = counter(settings.tokenizer)
    for own in replay(case, count, settings.cuts):
        yield _Scorer(own, corpus, settings, is_budget_assumed=case.budget is None)
    for own in at_summaries(case, count) if settings.at_summaries else ():
        yield _Scorer(own, corpus + AT_SUMMARIES, settings)


class _Scorer:
    def __init__(self, case: Case, corpus: str, settings: Settings, is_budget_assumed: bool = False) -> None:
        self._case, self._corpus, self._settings = case, corpus, settings
        self._is_budget_assumed = is_budget_assumed
        self._labels = case.labels or Labels()
        self._count = counter(settings.tokenizer)
        self._count_fragment = functools.cache(self._count)
        self._before = self._count(case.request.flatten())
        self._needs = list(needs_of(self._labels))

    @functools.cached_property
    def _handover(self) -> Handover:
        """Only replay knows the later calls, so an identifier that a label merely lists plays no part."""
        calls = self._case.extra.get("neededBy")
        names = self._labels.needed_identifiers if isinstance(calls, dict) else ()
        return Handover(self._case.request, {name: str(calls[name]) for name in names if calls and name in calls})

    @functools.cached_property
    def _wording(self) -> Wording:
        return Wording(self._case.request.flatten())

    def _budget(self, variant: Variant) -> int | None:
        """The user's, then a case file's, then a rule set's own if it was changed, then replay's."""
        sets_its_own = isinstance(variant.method, Ruleset) and has_own_budget(variant.method)
        return self._settings.budget or (None if self._is_budget_assumed and sets_its_own else self._case.budget)

    def inputs(self) -> Rows:
        text = json.dumps(self._case.to_dict(), ensure_ascii=False, default=str)
        return {"inputs": [{"case": self._case.id, "json": well_formed(text)}]}

    def rows(self, variant: Variant) -> Rows:
        rows = self._run(variant, self._budget(variant), self._settings.details)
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
            "transcript": _transcript(self._case),
            "tokenizer": self._settings.tokenizer,
            "budget": budget,
            "tokens_before": self._before,
        }
        treatment = None
        try:
            if isinstance(variant.method, Ruleset):
                rules = variant.method.model_copy(update={"mask_secrets": False})  # that is done already
                treatment = treat(self._case.request, rules, budget, self._settings.tokenizer)
                text, budget = treatment.compact_context, treatment.budget
            elif (written := variant.method(self._case, budget, self._count)) is None:
                return {}
            else:
                text = written
        except Exception as error:  # any variant may fail, and the run goes on
            reason = redact(well_formed(f"{type(error).__name__}: {error}"))  # it may quote the function's own key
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
        omissions = self._handover.omissions(text)
        row["handover"] = self._handover.figure(omissions)
        row["unfairly_scored"] = not variant.is_extractive and self._wording.is_paraphrased_in(text)
        return {"cases": [row]} | (self._details(treatment, text, needs.misses, omissions, links) if details else {})

    def _details(
        self, treatment: Treatment | None, text: str, misses: list[Miss], omissions: list[Point], score: LinkScore
    ) -> Rows:
        fragments = fragment_rows(treatment, self._count_fragment) if treatment else []
        causes = Causes(fragments) if treatment and (misses or omissions) else None
        losses = [loss_row(miss, causes, self._case.extra.get("neededBy")) for miss in misses]
        links = list(score.rows())
        rules = list(rule_rows(treatment.rules.rule_names(), fragments, losses, links)) if treatment else []
        omitted = [omission_row(point, causes) for point in omissions]
        tables = {"fragments": fragments, "losses": losses, "links": links, "rules": rules}
        return tables | {"omissions": omitted, "texts": [{"text": text}]}
