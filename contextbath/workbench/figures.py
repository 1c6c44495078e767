"""Numbers as they are written for a reader."""

import math

import pandas as pd

_LARGE = 100


def percent(share: float, least: float = 0) -> str:
    """A share that falls short of `least` is never rounded up to it."""
    if 0 < share < least <= round(100 * share) / 100:
        return f"{math.floor(1000 * share) / 10}%"
    return "–" if pd.isna(share) else f"{round(100 * share)}%".replace("-", "−")


def money(amount: float, currency: str, whole: float = 0) -> str:
    """A small amount keeps two digits. A part of a large `whole` is rounded as that is."""
    if pd.isna(amount):
        return "–"
    size = abs(amount)
    places = 0 if max(size, whole) >= _LARGE else 2 if size >= 0.01 or size < 1e-9 else 1 - math.floor(math.log10(size))
    return f"{'−' * (amount < -1e-9)}{currency}{size:,.{places}f}"


def number_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
