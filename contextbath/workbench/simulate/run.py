"""`simulate`: replay whole transcripts under a grid of settings, on the workers and cache that `evaluate` uses."""

import contextlib
import hashlib
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from contextbath.cases import Case
from contextbath.errors import InputError, InputWarning
from contextbath.files import MAX_MEGABYTES, PathLike
from contextbath.readers import Columns
from contextbath.treatment import tokens
from contextbath.treatment.api import checked_budget
from contextbath.treatment.redact import redact
from contextbath.workbench.corpora.corpus import Corpora, named_cases
from contextbath.workbench.running.cache import Cache, key_of
from contextbath.workbench.running.executors import Executor, Task, WorkerLostError, executor
from contextbath.workbench.running.progress import progress_bar
from contextbath.workbench.simulate.cost import Prices
from contextbath.workbench.simulate.ledger import Ledger
from contextbath.workbench.simulate.replaying import REPLAY, Replay, Setting, failure, replay
from contextbath.workbench.simulate.simulation import Simulation
from contextbath.workbench.simulate.tariff import ASK, Tariff, UnknownModelError
from contextbath.workbench.simulate.timeline import Timeline, timeline_of
from contextbath.workbench.variants.batched import Batched, Calling
from contextbath.workbench.variants.resolve import Specs, resolve

VARIANTS, THRESHOLDS, BUDGETS = ("standard", "talk", "mask"), (25_000, 50_000, 100_000), (4_000, 8_000, 16_000)


class _Job(NamedTuple):
    name: str
    timeline: Timeline
    keys: list[str | None]
    cached: list[dict[str, bytes] | None]
    missing: list[Setting | None]
    task: Task | None


def simulate(
    corpora: Corpora,
    variants: Specs = VARIANTS,
    thresholds: int | Iterable[int] = THRESHOLDS,
    budgets: int | Iterable[int] = BUDGETS,
    prices: Prices | None = None,
    *,
    tokenizer: str | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    cache: bool | PathLike = True,
    progress: bool | None = None,
    max_megabytes: float = MAX_MEGABYTES,
    columns: Columns = None,
) -> Simulation:
    """Replay each whole transcript, call by call, as a `Session` of each variant, threshold and budget would run it.

    Without `prices`, each call is billed at its model's list prices. The other options are those of `evaluate`.
    """
    tokenizer = tokens.default_tokenizer() if tokenizer is None else tokenizer
    tokens.counter(tokenizer)
    ledger, grid = Ledger(Tariff(prices)), _grid(thresholds, budgets)
    chosen = resolve(variants, Calling(None, tokenizer, cache, progress))
    settings = [Setting(variant, *sizes) for variant in chosen for sizes in grid]
    if not all(variant.takes_a_budget for variant in chosen):
        raise InputError("`recorded` cannot be replayed: the agent's own compactions are in `baseline_cost` already")
    # A model's calls are counted and limited in this process, so its variants run here.
    is_local = any(isinstance(variant.method, Batched) for variant in chosen)
    with (
        executor(1, None, ()) if is_local else executor(workers, scheduler, chosen) as tasks,
        contextlib.closing(Cache(cache)) as known,
        progress_bar("sessions", progress) as bar,
    ):
        timelines = _timelines(named_cases(corpora, max_megabytes, columns), ledger.tariff)
        for job in tasks.in_order(_start(*named, settings, tokenizer, known, tasks) for named in timelines):
            ran, *replays = _finish(job, tokenizer, known, tasks)
            ledger.add(job.name, job.timeline, ran, list(zip(settings, replays, strict=True)))
            bar.update()
    simulation = Simulation(ledger, tokenizer, chosen)
    for problem in simulation.problems():
        warnings.warn(problem, InputWarning, stacklevel=2)
    return simulation


def _grid(thresholds: Any, budgets: Any) -> list[tuple[int, int]]:
    """A budget that is not below its threshold would compact at every call, so that pair is left out."""
    high, low = _sizes("thresholds", thresholds), _sizes("budgets", budgets)
    if not (grid := [(threshold, budget) for threshold in high for budget in low if budget < threshold]):
        raise InputError(f"no budget is below a threshold: the budgets are {low} and the thresholds {high}")
    return grid


def _sizes(name: str, given: Any) -> list[int]:
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not (sizes := sorted({checked_budget(size, name) for size in listed})):
        raise InputError(f"{name}: expected at least one number of tokens")
    return sizes


def _timelines(cases: Iterable[tuple[str, Case]], tariff: Tariff) -> Iterator[tuple[str, Timeline]]:
    for _, case in cases:
        timeline = timeline_of(case)
        if unknown := list(filter(None, tariff.unknown(timeline.recorded))):
            raise UnknownModelError(f"{case.id}: no prices are known for the model {redact(unknown[0])!r}; {ASK}")
        yield case.id, timeline


def _start(
    name: str, timeline: Timeline, settings: Sequence[Setting], tokenizer: str, cache: Cache, tasks: Executor
) -> _Job:
    digest = hashlib.sha256(repr((timeline.calls, timeline.own, tokenizer)).encode())
    for message in timeline.messages:
        digest.update(message.model_dump_json().encode())
    content = digest.hexdigest()
    keys: list[str | None] = [key_of("replay", content)]
    keys += [variant.digest and key_of("replay", content, variant.digest, *sizes) for variant, *sizes in settings]
    cached = list(map(cache.get, keys))
    missing = [part for part, found in zip([None, *settings], cached, strict=True) if found is None]
    task = tasks.submit(replay, name, timeline, missing, tokenizer) if missing else None
    return _Job(name, timeline, keys, cached, missing, task)


def _finish(job: _Job, tokenizer: str, cache: Cache, tasks: Executor) -> Iterator[Replay]:
    try:
        fresh = iter(job.task.result() if job.task else ())
    except WorkerLostError:
        fresh = (_alone(job, setting, tokenizer, tasks) for setting in job.missing)
    for key, cached in zip(job.keys, job.cached, strict=True):
        result = REPLAY.validate_json(data := cached["replay"] if cached else next(fresh))
        if not cached and not result.error:  # a failure may be a passing one
            cache.put(key, {"replay": data})
        yield result


def _alone(job: _Job, setting: Setting | None, tokenizer: str, tasks: Executor) -> bytes:
    """Only the setting that kills its worker fails."""
    try:
        return bytes(tasks.run_alone(replay, job.name, job.timeline, [setting], tokenizer)[0])
    except WorkerLostError as error:
        return failure(str(error))
