"""Have batched variants write their texts before the scoring, in this process.

So the cost of all their calls is known before the first, and one limit on concurrency holds however many workers score.
"""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from contextbath.cases import Case
from contextbath.request import Request
from contextbath.treatment.tokens import Counter
from contextbath.workbench.measure.scoring import Settings, score
from contextbath.workbench.running.calls import Failure
from contextbath.workbench.running.replies import reply_key
from contextbath.workbench.variants.batched import Batched, text_of
from contextbath.workbench.variants.resolve import Variant

_Key = tuple[str, int | None]


def written_ahead(
    cases: Iterable[tuple[str, Case]], variants: Sequence[Variant], settings: Settings
) -> Iterator[tuple[str, Case, Sequence[Variant]]]:
    """Each case with the variants to score on it. A batched one has become a look-up of that case's texts."""
    batched = [(variant, variant.method) for variant in variants if isinstance(variant.method, Batched)]
    if not batched:
        yield from ((corpus, case, variants) for corpus, case in cases)
        return
    held = list(cases)
    asked = {
        masks: [_asked_of(case, corpus, settings, masks) for corpus, case in held]
        for masks in {variant.masks for variant, _ in batched}
    }
    texts = {variant.name: _written(method, asked[variant.masks]) for variant, method in batched}
    for at, (corpus, case) in enumerate(held):
        yield corpus, case, [_answered(v, texts[v.name][at]) if v.name in texts else v for v in variants]


def _written(method: Batched, asked: list[dict[_Key, Request]]) -> list[dict[_Key, str | Failure]]:
    results = iter(method.write([(request, budget) for own in asked for (_, budget), request in own.items()]))
    return [{key: next(results) for key in own} for own in asked]


def _asked_of(case: Case, corpus: str, settings: Settings, masks: bool) -> dict[_Key, Request]:
    """A trial run finds the cuts and budgets, so that they are decided in one place."""
    requests: dict[_Key, Request] = {}

    def note(cut: Case, budget: int | None, count: Counter) -> str:
        requests[cut.id, budget] = cut.request
        return ""

    score(case, corpus, [Variant("", note, None, masks)], settings._replace(details=False))
    return requests


def _answered(variant: Variant, texts: dict[_Key, str | Failure]) -> Variant:
    digest = variant.digest and reply_key(variant.digest, repr(texts))
    return replace(variant, method=functools.partial(_look_up, texts), digest=digest)


def _look_up(texts: dict[_Key, str | Failure], case: Case, budget: int | None, count: Counter) -> str:
    return text_of(texts[case.id, budget])
