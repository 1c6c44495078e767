"""A handover and recall for an agent that compacts by itself, from the transcript that it keeps."""

from contextbath.errors import InputError
from contextbath.files import PathLike, display
from contextbath.messages import Message
from contextbath.readers import read
from contextbath.request import Request
from contextbath.rulesets.ruleset import Ruleset
from contextbath.session.store import Store
from contextbath.treatment import markers, pipeline
from contextbath.treatment.api import uncollected
from contextbath.treatment.carry import NOTHING, Carry
from contextbath.treatment.record import Record
from contextbath.treatment.tokens import ESTIMATE

# Claude Code puts a longer output of a hook in a file, and shows the model only its start. It counts in UTF-16.
HOOK_LIMIT = 10_000
_BUDGET = HOOK_LIMIT // 4 - 5


def handover(path: PathLike, rules: Ruleset, recall_command: str, max_megabytes: float) -> str:
    preface = f'{markers.PREFACE[:-1]} To get text back, run: {recall_command} "an id or words"]'
    request, budget = _request(path, max_megabytes), _BUDGET
    while True:
        text = _treated(request, rules, budget, preface)[0].compact_context
        size = len(text.encode("utf-16-le")) // 2
        if size < HOOK_LIMIT:
            return text
        if budget == 1:
            raise InputError(f"{display(path)}: its goal and constraints alone are over the limit on a hook's output")
        budget = max(1, budget * HOOK_LIMIT // size * 19 // 20)


def store_of(path: PathLike, rules: Ruleset, max_megabytes: float) -> Store:
    """A transcript only grows at its end, so the ids are those of any earlier handover."""
    store = Store()
    store.add("transcript", "", *_treated(_request(path, max_megabytes), rules, _BUDGET, markers.PREFACE))
    return store


def _treated(request: Request, rules: Ruleset, budget: int, preface: str) -> tuple[Record, Carry]:
    with uncollected():
        return pipeline.run_round(request, NOTHING, rules, budget, ESTIMATE, preface)


def _request(path: PathLike, max_megabytes: float) -> Request:
    """The agent's own summaries are left out, where the transcript holds what they sum up."""
    request, *others = read(path, max_megabytes=max_megabytes)
    if others:
        raise InputError(f"{display(path)}: holds {len(others) + 1} transcripts, and one is needed")
    first_reply = next((at for at, m in enumerate(request.messages) if m.role == "assistant"), len(request.messages))
    messages = (
        Message(role="user") if message.speaker == "summary" and at > first_reply else message
        for at, message in enumerate(request.messages)
    )
    return request.model_copy(update={"messages": tuple(messages)})
