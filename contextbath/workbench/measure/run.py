"""Run variants over corpora, writing the rows to disk as they come."""

import contextlib
import hashlib
import json
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from contextbath.cases import Case
from contextbath.errors import InputError, InputWarning
from contextbath.files import MAX_MEGABYTES, PathLike
from contextbath.readers import Columns
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment import tokens
from contextbath.treatment.api import checked_budget
from contextbath.workbench.corpora.corpus import Corpora, named_cases
from contextbath.workbench.corpora.replay import CUTS
from contextbath.workbench.llm.model import Model, ModelSpec
from contextbath.workbench.measure import storage
from contextbath.workbench.measure.ahead import written_ahead
from contextbath.workbench.measure.describing import failures
from contextbath.workbench.measure.evaluation import Evaluation
from contextbath.workbench.measure.judged import add_judgements
from contextbath.workbench.measure.scoring import Packed, Settings, failed_whole, failing, score
from contextbath.workbench.measure.tables import unpack
from contextbath.workbench.running.cache import Cache, key_of
from contextbath.workbench.running.executors import Executor, Task, WorkerLostError, executor
from contextbath.workbench.running.progress import progress_bar
from contextbath.workbench.running.scratch import scratch_folder
from contextbath.workbench.variants.batched import Batched, Calling
from contextbath.workbench.variants.resolve import DEFAULT_VARIANTS, Specs, Variant, resolve

SWEEP = (0.05, 0.1, 0.2, 0.3, 0.5)


class _Job(NamedTuple):
    keys: list[str | None]
    cached: list[Packed | None]
    task: Task | None
    salvage: Callable[[], list[Packed]]
    """Stands in for a task that keeps killing its worker."""


def evaluate(
    corpora: Corpora,
    variants: Specs = DEFAULT_VARIANTS,
    *,
    tokenizer: str | None = None,
    budget: int | None = None,
    sweep: bool | Iterable[float] = False,
    cuts: Iterable[float] = CUTS,
    details: bool = True,
    workers: int | None = None,
    scheduler: Any = None,
    cache: bool | PathLike = True,
    progress: bool | None = None,
    max_megabytes: float = MAX_MEGABYTES,
    columns: Columns = None,
    case_budgets: bool = True,
    judge: ModelSpec | None = None,
) -> Evaluation:
    """Run each variant on each case. A transcript without labels gets them by replay, at `cuts`.

    `budget` overrides each case's own, and without `case_budgets` those are set aside. `sweep` also runs at budgets
    that are shares of each input, for the frontier.
    Without `details` only the scores are kept. `scheduler` is a Dask address or client. `progress` is shown by
    default once a run takes a while. `judge` is a model, by name or as a function from a prompt to text, that answers
    the probes from each compact text.
    """
    tokenizer = tokens.default_tokenizer() if tokenizer is None else tokenizer
    tokens.counter(tokenizer)
    shares = _shares("sweep", SWEEP if sweep is True else sweep or ())
    budget = None if budget is None else checked_budget(budget)
    model = None if judge is None else Model(judge, tokenizer, cache, progress)
    details = details or model is not None  # the judge reads the stored texts
    chosen = resolve(variants, Calling(model, tokenizer, cache, progress))
    has_recorded = not all(variant.takes_a_budget for variant in chosen)
    settings = Settings(tokenizer, budget, _shares("cuts", cuts) or CUTS, shares, details, case_budgets, has_recorded)
    digests: dict[str, Any] = defaultdict(hashlib.sha256)
    with scratch_folder() as folder:
        with (
            executor(workers, scheduler, [one for one in chosen if not isinstance(one.method, Batched)]) as tasks,
            contextlib.closing(Cache(cache)) as known,
            storage.Writer(Path(folder.name)) as writer,
            progress_bar("cases", progress) as bar,
        ):
            jobs = (
                _start(case, corpus, ready, settings, known, tasks, digests[corpus])
                for corpus, case, ready in written_ahead(named_cases(corpora, max_megabytes, columns), chosen, settings)
            )
            for job in tasks.in_order(jobs):
                for packed in _finish(job, known):
                    writer.add(packed)
                bar.update()
        provenance = settings._asdict() | {
            "variants": {variant.name: _description(variant) for variant in chosen},
            "corpora": {corpus: digest.hexdigest()[:16] for corpus, digest in digests.items()},
        }
        if model:
            add_judgements(Path(folder.name), model)
            provenance["judge"] = model.name
        storage.write_provenance(Path(folder.name), provenance)
    evaluation = Evaluation(Path(folder.name), folder)
    for failure in failures(evaluation.cases):
        warnings.warn(failure, InputWarning, stacklevel=2)
    return evaluation


def _shares(name: str, given: Any) -> tuple[float, ...]:
    shares = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(share, Real) and 0 < float(share) <= 1 for share in shares):
        raise InputError(f"{name}: expected shares above 0 and at most 1, such as 0.6; got {given!r}")
    return tuple(sorted(set(map(float, shares))))


def _description(variant: Variant) -> dict[str, Any]:
    rules = {"rules": variant.method.to_table()} if isinstance(variant.method, Ruleset) else {}
    return {"digest": variant.digest} | rules


def _start(
    case: Case, corpus: str, variants: Sequence[Variant], settings: Settings, cache: Cache, tasks: Executor, digest: Any
) -> _Job:
    content = hashlib.sha256(json.dumps(case.to_dict(), default=str).encode()).hexdigest()
    digest.update(content.encode())
    parts: list[Variant | None] = [*variants, *([None] if settings.details else [])]
    keys = [
        key_of(content, corpus, settings, part and (part.name, part.digest)) if not part or part.digest else None
        for part in parts
    ]
    cached = list(map(cache.get, keys))
    missing = [part for part, found in zip(parts, cached, strict=True) if found is None]
    task = tasks.submit(score, case, corpus, missing, settings) if missing else None
    return _Job(keys, cached, task, lambda: [_salvaged(case, corpus, part, settings, tasks) for part in missing])


def _salvaged(case: Case, corpus: str, variant: Variant | None, settings: Settings, tasks: Executor) -> Packed:
    """Each variant runs by itself, so only one that kills its worker fails. Even cutting the case may do that."""
    try:
        [packed] = tasks.run_alone(score, case, corpus, [variant], settings)
    except WorkerLostError as error:
        if variant is None:
            return {}
        try:
            [packed] = tasks.run_alone(score, case, corpus, [failing(variant, str(error))], settings)
        except WorkerLostError:
            return failed_whole(case, corpus, variant, settings, str(error))
    return dict(packed)


def _finish(job: _Job, cache: Cache) -> Iterator[Packed]:
    try:
        fresh = iter(job.task.result() if job.task else ())
    except WorkerLostError:
        fresh = iter(job.salvage())
        job = job._replace(keys=[None] * len(job.keys))  # a part may be missing, so none is cached
    for key, packed in zip(job.keys, job.cached, strict=True):
        if packed is None:
            packed = next(fresh)
            if _is_sound(packed):
                cache.put(key, packed)
        yield packed


def _is_sound(packed: Packed) -> bool:
    """A failure may be a passing one, so it is not cached."""
    scores = (unpack(packed[name]) for name in ("cases", "sweep") if name in packed)
    return not any(True in table["failed"].to_pylist() for table in scores)
