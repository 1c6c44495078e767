"""What a compaction cost the agent: its handover figure, what later calls lacked, and stale corrections."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from contextbath.messages import Message
from contextbath.request import Request
from contextbath.workbench.audit.detect import find_corrections
from contextbath.workbench.audit.outcomes import STALE, CompactText
from contextbath.workbench.audit.survey import LIKELY, quote_of
from contextbath.workbench.corpora.quotes import holds, squeeze
from contextbath.workbench.measure.fairness import Wording
from contextbath.workbench.measure.handover import Handover
from contextbath.workbench.simulate.rounds import Round, replaced, request_of
from contextbath.workbench.simulate.timeline import Timeline
from contextbath.workbench.simulate.uses import Use, uses_in


class Correction(NamedTuple):
    old: str
    new: str
    old_message: int
    message: int


class Quality(NamedTuple):
    handover: float | None
    is_paraphrase: bool
    lacked: list[Use]
    corrected: list[int]
    """The messages of the corrections that it compacted."""
    stale: list[Correction]


class Inspector:
    """Of one timeline. Settings share what it works out, and a session that never compacts needs none of it."""

    def __init__(self, timeline: Timeline, messages: Sequence[Message]) -> None:
        self._messages = messages
        self._summaries = sorted(own.message for own in timeline.own.values() if not own.is_partial)
        self._handovers: dict[tuple[int, int], Handover] = {}

    def quality(self, round: Round, until: int, is_extractive: bool) -> Quality:
        """It is held against the whole history, so losses add up over rounds. Its text is sent until `until`."""
        origin, _, kept, stop = round.span
        text = f"{round.text}\n{request_of(self._messages, origin, kept, stop).flatten()}"
        handover, squeezed = self._handover(origin, stop), squeeze(text)
        history = replaced(self._messages, round.span)
        is_paraphrase = not is_extractive and Wording(history.flatten()).is_paraphrased_in(round.text)
        needed = (use for use in self._uses if use.source < kept and stop <= use.message < until)
        lacked = [use for use in needed if not holds(squeezed, use.quote) and self._was_at_hand(use)]
        corrections = [one for one in self._corrections if origin <= one.old_message and one.message < kept]
        compact = CompactText(text, is_paraphrase)
        stale = [one for one in corrections if compact.outcome([one.old], [one.new]) == STALE]
        figure = handover.figure(handover.omissions(text))
        return Quality(figure, is_paraphrase, lacked, [one.message for one in corrections], stale)

    def _was_at_hand(self, use: Use) -> bool:
        """What the agent's own compaction had dropped, it did without."""
        last = max((at for at in self._summaries if at < use.message), default=0)
        return use.source >= last or holds(squeeze(self._messages[last].content), use.quote)

    def _handover(self, origin: int, stop: int) -> Handover:
        if (origin, stop) not in self._handovers:
            later = (use for use in self._uses if origin <= use.source < stop <= use.message and not use.is_line)
            used = {use.quote: use.needed_by for use in later}
            self._handovers[origin, stop] = Handover(request_of(self._messages, origin, origin, stop), used)
        return self._handovers[origin, stop]

    @cached_property
    def _uses(self) -> list[Use]:
        return uses_in(self._messages)

    @cached_property
    def _corrections(self) -> list[Correction]:
        return list(_likely_corrections(self._messages))


def _likely_corrections(messages: Sequence[Message]) -> Iterator[Correction]:
    for suspect in find_corrections(Request.model_construct(messages=tuple(messages)), threshold=LIKELY):
        best = suspect.offers[0]
        old = quote_of(best.sentence, messages[best.message], bool(best.tool))
        yield Correction(old, squeeze(suspect.sentence), best.message, suspect.message)
