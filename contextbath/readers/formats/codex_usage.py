"""The model calls of a Codex rollout, from its running totals of tokens."""

from contextbath.readers.fields import Fields
from contextbath.readers.recorder import usage_from_total
from contextbath.readers.transcript import Transcript
from contextbath.recording import Branch

_COUNTS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")


class Meter:
    def __init__(self, events: list[Fields], transcript: Transcript) -> None:
        self._transcript = transcript
        self._model = ""
        self._totals: list[int] = []
        self._reply_at: int | None = None
        # Early versions wrote a call's count before its reply.
        payloads = (event.child("payload") for event in events)
        self._counts_come_first = next((_is_count(p) for p in payloads if _is_count(p) or _is_output(p)), False)

    def note(self, event: Fields, payload: Fields, branch: Branch = "main") -> None:
        """Every line passes here before it is read."""
        kind = event.tag("type")
        if kind == "turncontext":
            self._model = payload.text("model") or self._model
        elif kind == "responseitem" and payload.tag("role") == "user":
            self._reply_at = None  # a reply that was interrupted has no count
        elif kind == "responseitem" and self._reply_at is None and _is_output(payload):
            self._transcript.end_reply()
            self._reply_at = self._transcript.length
        elif _is_count(payload) and any(spent := self._spent(payload.child("info"))):
            at = None if self._counts_come_first else self._reply_at
            self._transcript.record.call(usage_from_total(*spent), event.get("timestamp"), self._model, branch, at=at)
            self._reply_at = None

    def _spent(self, info: Fields) -> list[int]:
        """The totals are written again when nothing was spent, start anew on a resume, and carry over into a fork."""
        before, self._totals = self._totals, list(map(info.child("total_token_usage").count, _COUNTS))
        spent = [now - then for now, then in zip(self._totals, before, strict=False)]
        if spent and min(spent) >= 0:
            return spent
        return (
            list(map(info.child("last_token_usage").count, _COUNTS)) if info.has("last_token_usage") else self._totals
        )


def _is_count(payload: Fields) -> bool:
    return payload.tag("type") == "tokencount" and payload.child("info").has("total_token_usage")


def _is_output(payload: Fields) -> bool:
    kind = payload.tag("type")
    return kind == "reasoning" or kind.endswith("call") or payload.tag("role") == "assistant"
