"""Mask a case as it enters the workbench: its request, and the labels and other keys that may quote it."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from contextbath.cases import Case, Labels
from contextbath.request import Request
from contextbath.treatment.masked import masked_json, masked_request
from contextbath.treatment.redact import redact, with_masks
from contextbath.workbench.corpora.quotes import squeeze

# So much of a secret gives it away, and is not there by chance.
_SHORTEST_PART = 6


def masked_case(case: Case) -> Case:
    """A quote comes out as its place in the request does, so the two still match."""
    secrets: set[str] = set()
    request = masked_request(case.request, secrets)
    quotes = _Quotes(request, secrets)
    labels = case.labels and Labels.model_validate(quotes.masked(case.labels.to_dict()))
    return replace(case, request=request, labels=labels, extra=quotes.masked(case.extra))


class _Quotes:
    """A quote may lack the name that shows a value to be a secret, or may stop in the middle of one."""

    def __init__(self, request: Request, secrets: set[str]) -> None:
        self._request = request
        # A password such as "test" is also a word. Where the request still shows it, hiding it here protects nothing.
        self._secrets = [secret for secret in map(squeeze, secrets) if secret not in self._shown]

    def masked(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {self.masked(key): self.masked(item, str(key)) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.masked(item, name) for item in value]
        return self._text(value, name) if isinstance(value, str) else masked_json(value, name)

    @functools.cached_property
    def _shown(self) -> str:
        return squeeze(self._request.flatten())

    def _text(self, text: str, name: str) -> str:
        by_shape = redact(text, name)
        plain = squeeze(text) if self._secrets else ""
        spans = [span for secret in self._secrets for span in _places(secret, plain)]
        if not spans and by_shape == text:
            return text
        # Cut from its place, a quote may be read otherwise, so the form that the masked request has comes first.
        by_value = with_masks(plain, spans) if spans else by_shape
        return next((one for one in (text, by_value, by_shape) if squeeze(one) in self._shown), redact(by_value, name))


def _places(secret: str, text: str) -> Iterator[tuple[int, int]]:
    if len(text) >= _SHORTEST_PART and text in secret:
        yield 0, len(text)
    at = text.find(secret)
    while at >= 0:
        yield at, at + len(secret)
        at = text.find(secret, at + len(secret))
    start = text.find(secret[:_SHORTEST_PART], max(0, len(text) - len(secret)))
    if start >= 0 and secret.startswith(text[start:]):
        yield start, len(text)
    last = text.rfind(secret[-_SHORTEST_PART:], 0, len(secret))
    if last >= 0 and secret.endswith(opening := text[: last + _SHORTEST_PART]):
        yield 0, len(opening)
