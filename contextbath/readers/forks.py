"""A fork's file begins with a copy of its parent's history. In a corpus, that history counts once."""

from collections.abc import Iterator

from contextbath.messages import Message
from contextbath.readers.job import Found, Lineage
from contextbath.recording import Recording


class Histories:
    """Which session first held each message of the transcripts read so far."""

    def __init__(self) -> None:
        self.has_left_out = False
        self._sessions: set[str] = set()
        self._holders: dict[int, str] = {}

    def lacks_parent_of(self, found: Found) -> bool:
        return bool(found.lineage.parent) and found.lineage.parent not in self._sessions

    def own_part(self, found: Found) -> Found | None:
        """The transcript without the opening that another session holds. None where that is all of it."""
        lineage, messages = found.lineage, found.request.messages
        if not lineage.session:
            return found
        self._sessions.add(lineage.session)
        keys = {
            at: list(_keys(message, at, lineage)) for at, message in enumerate(messages) if message.role != "system"
        }
        cut = 0
        for at, own in keys.items():
            if any(self._holders.get(key, lineage.session) != lineage.session for key in own):
                cut = at + 1
            elif own:
                break
        for key in (key for own in keys.values() for key in own):
            self._holders.setdefault(key, lineage.session)
        cut = _clean_cut(messages, cut, has_ids=any(lineage.origins))
        self.has_left_out |= bool(cut)
        return _after(found, cut) if cut else found


def _keys(message: Message, at: int, lineage: Lineage) -> Iterator[int]:
    said = (message.role, message.content, message.tool_call_id, *(call.arguments for call in message.tool_calls))
    scopes = [lineage.origins[at]] if lineage.origins[at] else lineage.kin
    return (hash((scope, said)) for scope in scopes)


def _clean_cut(messages: tuple[Message, ...], cut: int, has_ids: bool) -> int:
    """A result keeps its call. Without ids, a prompt that got a new answer was typed again, and not copied."""
    while 0 < cut < len(messages) and messages[cut].role == "tool":
        cut -= 1
    is_answered_anew = 0 < cut < len(messages) and (messages[cut - 1].role, messages[cut].role) == ("user", "assistant")
    return cut - (is_answered_anew and not has_ids)


def _after(found: Found, cut: int) -> Found | None:
    copied, own = found.request.messages[:cut], found.request.messages[cut:]
    if not any(message.tool_calls or _is_speech(message) for message in own):
        return None
    system = [message for message in copied if message.role == "system"]
    shift = cut - len(system)
    calls = [call for call in found.recording.calls if call.message >= cut]
    compactions = [compaction for compaction in found.recording.compactions if compaction.message >= cut]
    recording = Recording(
        tuple(call._replace(message=call.message - shift) for call in calls),
        tuple(compaction._replace(message=compaction.message - shift) for compaction in compactions),
        inherited=tuple(message for message in copied if message.role != "system"),
        is_made_up=found.recording.is_made_up,
    )
    request = found.request.model_copy(update={"messages": (*system, *own)})
    return found._replace(request=request, recording=recording)


def _is_speech(message: Message) -> bool:
    return message.role != "system" and message.speaker != "harness" and bool(message.content.strip())
