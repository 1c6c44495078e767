"""The whole transcripts of an evaluation, each once, with the cases that were cut from them."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from contextbath.cases import Labels
from contextbath.messages import Message
from contextbath.request import Request
from contextbath.workbench.corpora.quotes import holds, squeeze
from contextbath.workbench.corpora.replay import AT_SUMMARIES, SPAN
from contextbath.workbench.measure.evaluation import Evaluation

_OPENING_CHARS = 500


class Cut(NamedTuple):
    """A case, as a part of its transcript."""

    case: str
    span: range
    variants: list[str]
    """Those that wrote a compact text of it which counts."""
    is_apart: bool
    """It only serves the agent's own summary."""


@dataclass
class Transcript:
    name: str
    request: Request
    cuts: list[Cut]
    """The one that ends last comes first."""
    labels: Labels = field(default_factory=Labels)
    _squeezed: dict[int, str] = field(default_factory=dict, repr=False)

    def case_at(self, message: int | None) -> str:
        """The case that a message is listed under: the last that holds it, or else the last."""
        return min(self.cuts, key=lambda cut: (cut.is_apart, message is not None and message not in cut.span)).case

    def cases_holding(self, message: int | None) -> dict[str, str]:
        """For each variant that was given the message, the last such case. Every case has the notes."""
        held = (cut for cut in reversed(self.cuts) if message is None or message in cut.span)
        return {variant: cut.case for cut in held for variant in cut.variants}

    def says(self, message: int, quotes: Sequence[str]) -> bool:
        if not 0 <= message < len(self.request.messages):
            return False
        if message not in self._squeezed:
            self._squeezed[message] = squeeze(text_of(self.request.messages[message]))
        return any(holds(self._squeezed[message], quote) for quote in quotes)

    def notes_say(self, quotes: Sequence[str]) -> bool:
        return any(holds(self._notes, quote) for quote in quotes)

    def places(self, quotes: Sequence[str], hint: int | None = None) -> list[int]:
        """The messages that say any of the squeezed quotes. Results count only where nobody says it."""
        if hint is not None and self.says(hint, quotes):
            return [hint]
        for are_results in (False, True):
            places = (at for at, one in enumerate(self.request.messages) if (one.role == "tool") == are_results)
            if found := [at for at in places if self.says(at, quotes)]:
                return found
        return []

    def key(self, message: int | None) -> bytes:
        """The same in every copy of a transcript, whatever it is called and however far it has grown since."""
        return self._keys[message] if message is not None else _digest(self.text[:_OPENING_CHARS].partition("\n")[0])

    @cached_property
    def text(self) -> str:
        return growing_text(self.request)

    @cached_property
    def _notes(self) -> str:
        return squeeze(notes_of(self.request))

    @cached_property
    def _keys(self) -> list[bytes]:
        keys = [_digest(self._notes)]
        for message in self.request.messages:
            keys.append(_digest(keys[-1].hex() + message.content))
        return keys[1:]


def transcripts_of(evaluation: Evaluation) -> Iterator[Transcript]:
    """One at a time, since a corpus may not fit in memory. An evaluation without details has none."""
    counted = evaluation.counted(evaluation.cases)
    variants: dict[str, list[str]] = {case: [] for case in counted["case"]}
    for case, variant in counted[~counted["failed"]][["case", "variant"]].to_numpy():
        variants[case].append(variant)
    apart = set(counted["case"][counted["corpus"].str.endswith(AT_SUMMARIES)])
    stored = {row["transcript"] for row in evaluation.stream("transcripts", ["transcript"])}
    cuts: dict[str, list[Cut]] = defaultdict(list)
    for row in evaluation.stream("inputs"):
        if (name := row["case"]) not in variants:
            continue
        case = json.loads(row["json"])
        if SPAN in case and str(case.get("transcript")) in stored:
            cuts[str(case["transcript"])].append(Cut(name, range(*case[SPAN]), variants[name], name in apart))
        else:
            request = Request.of(case["request"])
            whole = Cut(name, range(len(request.messages)), variants[name], name in apart)
            yield Transcript(name, request, [whole], Labels.model_validate(case.get("labels", {})))
    for row in evaluation.stream("transcripts"):
        if own := cuts.get(row["transcript"]):
            own.sort(key=lambda cut: -cut.span.stop)
            yield Transcript(row["transcript"], Request.of(json.loads(row["json"])), own)


def text_of(message: Message) -> str:
    values = (value for call in message.tool_calls for _, value in call.values() or [("", call.name)])
    return "\n".join(filter(None, [message.content, *values]))


def notes_of(request: Request) -> str:
    return "\n".join(filter(None, [request.goal, *request.constraints, request.context]))


def growing_text(request: Request) -> str:
    """The part of a request that grows at its end as the session goes on."""
    return request.model_copy(update={"tool_results": ()}).flatten()


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).digest()
