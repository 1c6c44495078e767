"""Price the replays of each transcript, and collect their rows."""

import bisect
import math
import zlib
from array import array
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from contextbath.treatment.redact import redact
from contextbath.values import Json
from contextbath.workbench.passages import Passage
from contextbath.workbench.simulate.provider import Sizes, billed, contexts, provider_of, with_outputs
from contextbath.workbench.simulate.quality import Correction
from contextbath.workbench.simulate.replaying import Replay, Setting
from contextbath.workbench.simulate.rounds import Step
from contextbath.workbench.simulate.tariff import Tariff
from contextbath.workbench.simulate.timeline import Timeline

# A search that finds what was lacking, and little else.
_FEWEST_FETCHED = 200


class Key(NamedTuple):
    transcript: str
    variant: str
    threshold: int
    budget: int


class Ledger:
    def __init__(self, tariff: Tariff) -> None:
        self.tariff = tariff
        self.rows: dict[str, list[Json]] = defaultdict(list)
        self.contexts: dict[Key | str, Sequence[int]] = {}
        """A transcript's name alone stands for it as it ran."""
        self.texts: dict[tuple[Key, int], bytes] = {}
        self.befores: dict[Key, Sequence[Passage]] = {}

    def add(self, name: str, timeline: Timeline, ran: Replay, replays: Sequence[tuple[Setting, Replay]]) -> None:
        account = None if ran.sizes is None else _Account(timeline, ran.steps, ran.sizes, self.tariff)
        self.contexts[name] = account.contexts(ran.steps) if account else []
        for (variant, threshold, budget), replay in replays:
            key = Key(name, variant.name, threshold, budget)
            error = ran.error or replay.error
            row = key._asdict() | (account.as_it_ran if account else {}) | {"failed": bool(error), "error": error}
            if account and not error:
                self.contexts[key] = sent = account.contexts(replay.steps)
                self.befores[key] = replay.before
                row |= account.costs(replay) | _spread("context", sent) | self._add_rounds(key, account, replay)
            self.rows["sessions"].append(row)

    def _add_rounds(self, key: Key, account: "_Account", replay: Replay) -> Json:
        """Gives their totals. Calls are numbered from 1, and messages are indices into the transcript's own."""
        offset, lacking = account.timeline.offset, set()
        stale: dict[Correction, Json] = {}
        for number, (round, quality) in enumerate(replay.rounds, 1):
            place = key._asdict() | {"compaction": number}
            self.texts[key, number] = zlib.compress(round.text.encode(), 1)
            self.rows["compactions"].append(
                place
                | {"call": round.call + 1, "handover": quality.handover, "lacked": len(quality.lacked)}
                | {"first_message": max(0, round.span.origin - offset), "message": max(0, round.span.kept - offset)}
                | {"tokens_before": round.tokens_before, "tokens_after": replay.steps[round.call].tokens}
                | {"history_tokens": round.history_tokens, "text_tokens": round.text_tokens}
            )
            for use in quality.lacked:
                call, source = account.call_of(use.message) + 1, account.timeline.messages[use.source]
                lacking.add(call)
                speaker = source.speaker or {"user": "person", "assistant": "agent"}.get(source.role, "tool")
                loss = {"call": call, "quote": use.quote, "needed_by": use.needed_by, "source": speaker}
                self.rows["losses"].append(place | loss)
            for one in quality.stale:
                stale.setdefault(one, place | {"message": one.message - offset, "old": one.old, "new": one.new})
        self.rows["stale"] += stale.values()
        qualities = [quality for _, quality in replay.rounds]
        figures = [quality.handover for quality in qualities if quality.handover is not None]
        return {
            "compactions": len(qualities),
            "handover": fmean(figures) if figures else math.nan,
            "lacked": sum(len(quality.lacked) for quality in qualities),
            "calls_lacking": len(lacking),
            "corrections": len({message for quality in qualities for message in quality.corrected}),
            "stale": len(stale),
            "unfairly_scored": 2 * sum(quality.is_paraphrase for quality in qualities) > len(qualities),
        }


class _Account:
    """The bills of one transcript."""

    def __init__(self, timeline: Timeline, steps: Sequence[Step], sizes: Sizes, tariff: Tariff) -> None:
        self.timeline, self._sizes, self._tariff = with_outputs(timeline, sizes), sizes, tariff
        self._provider = provider_of(timeline, steps, sizes)
        self._places = [call.message for call in timeline.calls]
        self._is_priced = not tariff.unknown([*timeline.calls, *timeline.recorded])
        models = dict.fromkeys(call.model for call in timeline.recorded if call.model)
        self.as_it_ran: Json = {
            "model": redact(", ".join(models)),
            "calls": len(steps),
            "has_usage": timeline.has_usage,
            "made_up": timeline.is_made_up,
            "own_compactions": sum(bool(step.reset) for step in steps[1:]),
            "recorded_cost": tariff.cost(timeline.recorded) if timeline.recorded and self._is_priced else math.nan,
            "baseline_cost": self._cost(steps, {}),
        } | _spread("baseline_context", self.contexts(steps))

    def call_of(self, message: int) -> int:
        return bisect.bisect_right(self._places, message) - 1

    def contexts(self, steps: Sequence[Step]) -> Sequence[int]:
        return array("q", map(round, contexts(steps, self._provider)))

    def costs(self, replay: Replay) -> Json:
        cost = self._cost(replay.steps, {}) if replay.rounds else self.as_it_ran["baseline_cost"]
        low, high = (self._cost(replay.steps, wanted) if wanted else cost for wanted in self._look_ups(replay))
        return {"cost": cost, "refetch_low": low - cost, "refetch_high": high - cost}

    def _look_ups(self, replay: Replay) -> tuple[dict[int, int], dict[int, int]]:
        """At least, a short search for each lost message. At most, each call that lacks one reads all of it again."""
        least: dict[int, int] = {}
        most: dict[int, int] = {}
        for _, quality in replay.rounds:
            fetched = set()
            for use in quality.lacked:
                most.setdefault(call := self.call_of(use.message), _FEWEST_FETCHED)
                if use.source not in fetched:
                    fetched.add(use.source)
                    least[call] = _FEWEST_FETCHED
                    most[call] += self._sizes.messages[use.source]
        return least, most

    def _cost(self, steps: Sequence[Step], look_ups: dict[int, int]) -> float:
        calls = billed(self.timeline, steps, self._provider, look_ups)
        return self._tariff.cost(calls) if steps and self._is_priced else math.nan


def _spread(name: str, sent: Sequence[int]) -> Json:
    return {f"peak_{name}": max(sent), f"mean_{name}": round(fmean(sent))} if sent else {}
