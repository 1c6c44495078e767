"""A transcript as a series of model calls, each of which was sent the messages before it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from contextbath.cases import Case
from contextbath.messages import Message
from contextbath.recording import Compaction, ModelCall, Usage
from contextbath.workbench.passages import notes_as_message


class Timeline(NamedTuple):
    messages: tuple[Message, ...]
    offset: int
    """How many of them stand before the transcript's own: a fork's inherited history, and the request's notes."""
    calls: tuple[ModelCall, ...]
    """Those of the main conversation, with `message` as an index into `messages`."""
    has_usage: bool
    """Each call has the provider's count. Otherwise there is a call for each reply, with no count."""
    aside: tuple[ModelCall, ...]
    """Sub-agents' calls and undone ones. Compacting the main conversation leaves their cost as it is."""
    recorded: tuple[ModelCall, ...]
    own: dict[int, Compaction]
    """The agent's own compactions, by the number of the first call after each."""
    is_made_up: bool


def timeline_of(case: Case) -> Timeline:
    before = (*notes_as_message(case.request), *case.recording.inherited)
    messages, offset = (*before, *case.request.messages), len(before)
    models = Counter(call.model for call in case.recording.calls if call.model)
    usual = max(models, key=models.__getitem__, default="")
    recorded = tuple(call._replace(model=call.model or usual) for call in case.recording.calls)
    main = (call._replace(message=call.message + offset) for call in recorded if call.branch == "main")
    calls = tuple(sorted(main, key=lambda call: call.message))
    replies = [at for at in _replies(messages) if at >= offset]
    # Some logs give one total for a whole turn, which says nothing of a single call.
    has_usage = 2 * len(calls) > len(replies)
    calls = calls if has_usage else tuple(ModelCall(at, None, usual, Usage()) for at in replies)
    announced = [found._replace(message=found.message + offset) for found in case.recording.compactions]
    summaries = [Compaction(at, None) for at, message in enumerate(messages) if message.speaker == "summary"]
    compactions = {found.message: found for found in [*summaries, *announced]}
    aside = tuple(call for call in recorded if call.branch != "main")
    own = _by_call(compactions, calls, messages)
    return Timeline(messages, offset, calls, has_usage, aside, recorded, own, case.recording.is_made_up)


def _replies(messages: Sequence[Message]) -> Iterator[int]:
    for at, message in enumerate(messages):
        if message.role == "assistant" and not (at and messages[at - 1].role == "assistant"):
            yield at


def _by_call(
    compactions: dict[int, Compaction], calls: Sequence[ModelCall], messages: Sequence[Message]
) -> dict[int, Compaction]:
    """Of several between two calls, the last whole one stands."""
    found = {}
    for compaction in sorted(compactions.values(), key=lambda one: (not one.is_partial, one.message)):
        at = compaction.message
        first = at + (at < len(messages) and messages[at].speaker == "summary")
        if (number := next((n for n, call in enumerate(calls) if call.message >= first), None)) is not None:
            found[number] = compaction
    return found
