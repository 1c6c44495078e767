"""`Simulation`: the tables of a replay, and what to make of them."""

import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from html import escape
from pathlib import Path

import pandas as pd

from contextbath.errors import InputError, unknown_name
from contextbath.files import PathLike, expanded
from contextbath.rulesets.ruleset import Ruleset
from contextbath.workbench.figures import money, number_of
from contextbath.workbench.measure import metrics, storage
from contextbath.workbench.passages import Passage
from contextbath.workbench.simulate import advice
from contextbath.workbench.simulate.advice import LEAST_QUALITY, Recommendation
from contextbath.workbench.simulate.ledger import Key, Ledger
from contextbath.workbench.simulate.tariff import ASK
from contextbath.workbench.simulate.totals import in_turns, totals
from contextbath.workbench.variants.resolve import Variant

CAVEAT = (
    "A replay cannot know what the agent would have done with a shorter context: "
    "it might have taken more steps, fewer, or wrong ones."
)
_COLUMNS = {
    "sessions": "compactions recorded_cost baseline_cost cost refetch_low refetch_high handover lacked calls_lacking "
    "corrections stale peak_context mean_context peak_baseline_context mean_baseline_context calls own_compactions "
    "model has_usage made_up unfairly_scored failed error",
    "compactions": "compaction call first_message message tokens_before tokens_after history_tokens "
    "text_tokens handover lacked",
    "losses": "compaction call quote source needed_by",
    "stale": "compaction message old new",
}
# What the agent wrote itself, it may well write again.
_GRAVITY = {"person": 2, "agent": 0}
_LONG_QUOTE = 40
_SHARES = ["saving", "saving_low", "saving_high", "handover"]


class Simulation:
    """The result of `simulate`. Its tables are joined by `transcript`, `variant`, `threshold` and `budget`."""

    def __init__(self, ledger: Ledger, tokenizer: str, variants: Sequence[Variant]) -> None:
        self._ledger, self.tokenizer = ledger, tokenizer
        self.variants = [variant.name for variant in variants]
        self.baselines = [variant.name for variant in variants if variant.is_baseline]
        self.rule_sets = [variant.name for variant in variants if isinstance(variant.method, Ruleset)]
        self.currency = "" if ledger.tariff.given else "$"
        self.price_source = ledger.tariff.source

    @cached_property
    def sessions(self) -> pd.DataFrame:
        """A row for each transcript and setting."""
        return self._table("sessions")

    @cached_property
    def compactions(self) -> pd.DataFrame:
        """A row for each compaction, with its `handover` figure."""
        return self._table("compactions").astype({"handover": float})

    @cached_property
    def losses(self) -> pd.DataFrame:
        """Each identifier or line that a later call used, and that its context would no longer have held."""
        return self._table("losses")

    @cached_property
    def stale(self) -> pd.DataFrame:
        """The likely corrections whose old side a compaction kept without the new."""
        return self._table("stale")

    @cached_property
    def prices(self) -> pd.DataFrame:
        """The prices that were used, per million tokens."""
        return self._ledger.tariff.table()

    def summary(self) -> pd.DataFrame:
        """A row for each setting. `saved` and `saving` are after refetching, at the middle of its range."""
        return self._summary.copy()

    def recommend(self, least_quality: float = LEAST_QUALITY, variant: str | None = None) -> Recommendation:
        """The setting that saves most with a mean `handover` of at least `least_quality`, of one variant or of all."""
        summary = self._summary if variant is None else self._summary.loc[[self.variant(variant)]]
        return advice.recommend(summary, least_quality, self.currency)

    def worst_losses(self, variant: str, threshold: int, budget: int, limit: int = 10) -> pd.DataFrame:
        """From as many sessions as there are: the person's words first, the agent's own last, and by use."""
        setting = pd.DataFrame([{"variant": self.variant(variant), "threshold": threshold, "budget": budget}])
        lost = self.losses.merge(setting).groupby(["transcript", "quote"], sort=False)
        rows = lost[["source", "call", "needed_by"]].first().assign(calls=lost["call"].nunique()).reset_index()
        size = rows["calls"] * rows["quote"].map(len).clip(upper=_LONG_QUOTE)  # a short name is easily guessed
        order = pd.DataFrame({"source": rows["source"].map(_GRAVITY).fillna(1), "size": size})
        worst = order.sort_values(["source", "size"], ascending=False, kind="stable").index
        return in_turns(rows.loc[worst]).head(limit).reset_index(drop=True)

    def variant(self, name: str) -> str:
        if name not in self.variants:
            raise InputError(unknown_name("variant", name, self.variants))
        return name

    def contexts(self, transcript: str, variant: str, threshold: int, budget: int) -> pd.DataFrame:
        """The provider's tokens at each call of one session: as it ran, and under a setting."""
        if (key := Key(transcript, variant, threshold, budget)) not in self._ledger.contexts:
            raise InputError(f"no replay of {transcript!r} under {key[1:]}: see `sessions` for those that ran")
        sent = {"baseline_context": self._ledger.contexts[transcript], "context": self._ledger.contexts[key]}
        frame = pd.DataFrame({name: list(sizes) for name, sizes in sent.items()})
        return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="call"))

    def text(self, transcript: str, variant: str, threshold: int, budget: int, compaction: int = 1) -> str:
        """The compact text of a row of `compactions`."""
        if not (packed := self._ledger.texts.get((Key(transcript, variant, threshold, budget), compaction))):
            raise InputError(f"{transcript!r} has no such compaction: see `compactions` for those that took place")
        return zlib.decompress(packed).decode()

    def before(self, transcript: str, variant: str, threshold: int, budget: int) -> Sequence[Passage]:
        """An abridged view of the history that the last compaction's text stands for."""
        return self._ledger.befores.get(Key(transcript, variant, threshold, budget), ())

    def to_csv(self, folder: PathLike) -> Path:
        """Write the tables for a spreadsheet."""
        tables = {name: getattr(self, name) for name in (*_COLUMNS, "prices")} | {
            "summary": self._summary.reset_index()
        }
        storage.write_csv_folder(expanded(folder), {name: storage.frame_parts(rows) for name, rows in tables.items()})
        return Path(folder)

    def problems(self) -> Iterator[str]:
        for variant, rows in self.sessions[self.sessions["failed"]].groupby("variant", sort=False):
            first, number = rows.iloc[0], number_of(rows["transcript"].nunique(), "session")
            yield f"{variant} failed on {number}, first {first['transcript']}: {first['error']}"
        if unpriced := int((self._once["baseline_cost"].isna() & (self._once["calls"] > 0)).sum()):
            yield f"No bill for {number_of(unpriced, 'session')} whose log names no model; {ASK}."

    def made_up(self) -> str:
        """A warning, if any log says that it was invented."""
        if not (number := int(self._once["made_up"].eq(True).sum())):
            return ""
        which = "These sessions" if number == len(self._once) else f"{number:,} of these sessions"
        return f"{which} were made up by a model, with their usage. The figures say nothing about a real bill."

    def remarks(self) -> Iterator[str]:
        """What a reader of the figures should know."""
        priced = self._once[self._once["baseline_cost"].notna()]
        if len(checked := priced[priced["recorded_cost"] > 0]):
            ours, theirs = (float(checked[name].sum()) for name in ("baseline_cost", "recorded_cost"))
            errors = checked["baseline_cost"] / checked["recorded_cost"] - 1
            yield (
                f"The usage in the logs of {number_of(len(checked), 'session')} comes to "
                f"{money(theirs, self.currency)}. "
                f"The replay without compaction gives {money(ours, self.currency)} ({ours / theirs - 1:+.1%}; "
                f"by session, {errors.min():+.1%} to {errors.max():+.1%})."
            )
        if assumed := int(priced["has_usage"].eq(False).sum()):
            yield (
                f"For {number_of(assumed, 'session')} without the usage of each call, the system prompt's size and "
                "the provider's token counts are assumed, and the cache never expires."
            )
        if len(priced) and self.prices["output"].isna().any():
            yield "Output has no price here, so the bill covers input alone and the share saved is too high."
        unfair = self._summary[self._summary["unfairly_scored"]].index.unique("variant")
        for name in unfair:
            yield (
                f"{name} mostly paraphrases, so its quality, which is found by quotes, is too low. "
                "The cost of writing its texts is not in the bill."
            )

    def describe(self, least_quality: float = LEAST_QUALITY) -> str:
        shown = self._summary[["compacted", "compactions", *_SHARES, "calls_lacking", "stale"]]
        table = metrics.as_percent(shown).to_string(na_rep="-")
        parts = [*filter(None, [self.made_up()]), repr(self.recommend(least_quality)), table]
        parts.append(
            "saving: % of the bill, after fetching lost text again. handover: % kept of what the agent must know.\n"
            "compacted: sessions. calls_lacking: calls that used something lost. stale: corrections left stale.\n"
            f"Thresholds and budgets are tokens, counted with {self.tokenizer}."
        )
        if len(self.prices):
            parts.append(
                f"Per million tokens, at {self.price_source}:\n{self.prices.to_string(index=False, na_rep='-')}"
            )
        return "\n\n".join([*parts, "\n".join([*self.remarks(), CAVEAT])])

    def __repr__(self) -> str:
        return self.describe()

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap">{escape(repr(self))}</pre>'

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return totals(self.sessions)

    @cached_property
    def _once(self) -> pd.DataFrame:
        return self.sessions.drop_duplicates("transcript")

    def _table(self, name: str) -> pd.DataFrame:
        return pd.DataFrame(self._ledger.rows[name], columns=[*Key._fields, *_COLUMNS[name].split()])
