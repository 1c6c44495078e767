"""The limits on calls to a model. They belong to an account or a server, so the environment sets them."""

import math
import os

from contextbath.errors import InputError


def concurrency() -> int:
    return math.ceil(_setting("CONTEXTBATH_LLM_CONCURRENCY", 8))


def timeout_seconds() -> float:
    return _setting("CONTEXTBATH_LLM_TIMEOUT", 300)


def transcript_tokens() -> int:
    """The most of a transcript that one prompt holds."""
    return int(_setting("CONTEXTBATH_LLM_INPUT_TOKENS", 100_000, least=1000))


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
