"""Which prices a call is billed at: the user's, or its model's in the list that comes with genai-prices."""

import functools
import importlib.metadata
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from contextbath.errors import InputError
from contextbath.recording import ModelCall
from contextbath.workbench.simulate.cost import Prices, cost_of

ASK = "give prices (--price and its companions, or prices=contextbath.Prices(...))"
# The list's names for the fields of `Prices`, in their order.
_FIELDS = ("input_mtok", "cache_read_mtok", "cache_write_mtok", "output_mtok", "cache_write_1h_mtok")
# A call without a date gets the latest prices, whatever the clock says.
_UNDATED = datetime(9999, 1, 1, 12, tzinfo=UTC)


class UnknownModelError(InputError):
    """A log names a model that the list has no prices for."""


class Tariff:
    def __init__(self, given: Prices | None) -> None:
        if not isinstance(given, Prices | None):
            raise InputError(f"prices: expected contextbath.Prices or None, got {type(given).__name__}")
        self.given = given
        self._used: dict[tuple[str, int, Prices], None] = {}

    def unknown(self, calls: Iterable[ModelCall]) -> list[str]:
        """The models that have no prices. A call that names none has the empty name."""
        models = {(call.model, _hour(call.timestamp)) for call in calls if not self.given}
        return sorted({model for model, when in models if not _listed(model, when)})

    def cost(self, calls: Iterable[ModelCall]) -> float:
        return sum(cost_of(call.usage, self.given or self._prices(call)) for call in calls)

    @property
    def source(self) -> str:
        if self.given:
            return "the prices that you gave"
        version = importlib.metadata.version("genai-prices")
        return f"list prices in US dollars for each call's model and date, from genai-prices {version}"

    def table(self) -> pd.DataFrame:
        """The prices that were used. `above` is the size of context from which a row applies."""
        used = [("(any)", 0, self.given)] if self.given else sorted(self._used, key=lambda key: key[:2])
        rows = [(model, above, p.input, p.to_read, p.to_write, p.to_write_1h, p.output) for model, above, p in used]
        names = ["input", "cached", "cache_write", "cache_write_1h", "output"]
        return pd.DataFrame(rows, columns=["model", "above", *names]).astype(dict.fromkeys(names, float))

    def _prices(self, call: ModelCall) -> Prices:
        *dearer, base = _listed(call.model, _hour(call.timestamp))
        above, prices = next((tier for tier in dearer if call.usage.context > tier[0]), base)
        self._used[call.model, above, prices] = None
        return prices


def _hour(when: datetime | None) -> datetime:
    return when.replace(minute=0, second=0, microsecond=0) if when else _UNDATED


@functools.lru_cache(maxsize=4096)
def _listed(model: str, when: datetime) -> tuple[tuple[int, Prices], ...]:
    """The prices from each size of context on, the largest first. The library fetches only when told to update."""
    import genai_prices

    try:
        usage, name = genai_prices.Usage(input_tokens=1), model.rpartition("/")[2]
        found = genai_prices.calc_price(usage, name, genai_request_timestamp=when).model_price
    except LookupError:
        return ()
    listed = [getattr(found, field) for field in _FIELDS]
    starts = {0, *(tier.start for price in listed for tier in getattr(price, "tiers", ()))}
    tiers = ((start, [_from(start, price) for price in listed]) for start in sorted(starts, reverse=True))
    return tuple((start, Prices(first, *rest)) for start, (first, *rest) in tiers if first is not None)


def _from(start: int, price: Any) -> float | None:
    if hasattr(price, "tiers"):
        price = next((tier.price for tier in reversed(price.tiers) if tier.start <= start), price.base)
    return None if price is None else float(price)
