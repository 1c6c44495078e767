"""Prices, and what one compaction saves. It breaks the prompt cache, so it first has to pay for itself."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

from contextbath.errors import InputError
from contextbath.recording import Usage

_MILLION = 1_000_000


@dataclass(frozen=True)
class Prices:
    """Per million tokens. `cached` and `cache_write` are `input` unless given: no cache, and no surcharge.

    `cache_write_1h` is `cache_write` unless given. Without `output`, a bill covers the input alone.
    """

    input: float
    cached: float | None = None
    cache_write: float | None = None
    output: float | None = None
    cache_write_1h: float | None = None

    def __post_init__(self) -> None:
        for name, price in vars(self).items():
            if price is not None and not (isinstance(price, Real) and math.isfinite(price) and float(price) >= 0):
                raise InputError(f"the {name} price must be a number, at least 0; got {price!r}")

    @property
    def to_read(self) -> float:
        return self.input if self.cached is None else self.cached

    @property
    def to_write(self) -> float:
        return self.input if self.cache_write is None else self.cache_write

    @property
    def to_write_1h(self) -> float:
        return self.to_write if self.cache_write_1h is None else self.cache_write_1h


def cost_of(usage: Usage, prices: Prices) -> float:
    written = usage.cache_write_5m * prices.to_write + usage.cache_write_1h * prices.to_write_1h
    sent = usage.input * prices.input + usage.cache_read * prices.to_read + written
    return (sent + usage.output * (prices.output or 0)) / _MILLION


class Projection(NamedTuple):
    """The cost of sending one context again on each later turn. New messages cost the same either way."""

    full_turn: float
    first_compact_turn: float
    compact_turn: float

    @property
    def turns_to_pay_off(self) -> int | None:
        """The first turn by which the compacted context has cost no more in all, if there is one."""
        if self.full_turn <= self.compact_turn:
            return None
        owed = max(0.0, self.first_compact_turn - self.full_turn)
        return 1 + math.ceil(round(owed / (self.full_turn - self.compact_turn), 9))


def project(before: float, after: float, prices: Prices) -> Projection:
    """The full context is taken to be in the cache already, which is the case least kind to compaction."""
    return Projection(
        *(cost / _MILLION for cost in (before * prices.to_read, after * prices.to_write, after * prices.to_read))
    )
