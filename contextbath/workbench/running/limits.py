"""The limits on calls to a model and on the cache. The environment sets them, as they are not a run's own."""

import math
import os

from contextbath.errors import InputError
from contextbath.files import MEGABYTE


def concurrency() -> int:
    return math.ceil(_setting("CONTEXTBATH_LLM_CONCURRENCY", 8))


def timeout_seconds() -> float:
    return _setting("CONTEXTBATH_LLM_TIMEOUT", 300)


def transcript_tokens() -> int:
    """The most of a transcript that one prompt holds."""
    return int(_setting("CONTEXTBATH_LLM_INPUT_TOKENS", 100_000, least=1000))


def cache_bytes() -> int:
    """For the results, and as much again for the replies."""
    return int(_setting("CONTEXTBATH_CACHE_MEGABYTES", 1000) * MEGABYTE)


def _setting(variable: str, default: float, least: float = 0) -> float:
    text = os.environ.get(variable, "").strip()
    try:
        number = float(text or default)
    except ValueError:
        number = math.nan
    if not (math.isfinite(number) and number > 0 and number >= least):
        expected = f"of at least {least:g}" if least else "above 0"
        raise InputError(f"{variable}: expected a plain number {expected}, such as {default:g}; got {text!r}")
    return number
