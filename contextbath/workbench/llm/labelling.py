"""Have a model say what a successor must know of a transcript, and keep only what it can quote."""

import functools
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, TypeAdapter

from contextbath.files import utf8_size
from contextbath.request import Request
from contextbath.values import Json, as_text
from contextbath.workbench.corpora.quotes import find, holds, squeeze
from contextbath.workbench.llm.model import Prompt
from contextbath.workbench.llm.prompts import json_in
from contextbath.workbench.llm.transcripts import quoted_transcript
from contextbath.workbench.running.calls import CallError

_LONGEST_OUTPUT = 1500
# A shorter quote, such as "yes", is found in any text.
_SHORTEST_QUOTE = 8
_PROBE_KINDS = {
    "task": "what the person wants, at the start and now",
    "rule": "a standing instruction or preference of the person's",
    "decision": "what was chosen, or agreed to",
    "done": "what is finished, and must not be done again",
    "finding": "a fact or a cause that took work to find",
    "failed": "what was tried and did not work",
    "state": "how things stand: branch, files changed, the latest outcome of a check",
    "next": "what is still open, or was about to be done",
}
_CORRECTION_KINDS = {
    "rejected": "a proposal or a piece of work was turned down",
    "changed": "a value, a plan or an instruction was replaced by another",
    "refuted": "a belief or a claim proved wrong",
    "withdrawn": "a request or a plan was dropped, with nothing in its place",
}
_OPENING = (
    "Below is an AI agent's session, up to the point where a successor takes over with only a shortened version of "
    "it. You will write the test of that shortened version."
)
_TASK = """Write two lists about the transcript above.

"probes": questions that the successor must be able to answer in order to carry on well. Write 8 to 15, or fewer if \
the session holds less. Cover the whole session, the earlier turns too, but ask only what still matters at its end. \
Each question asks for one fact, can be understood alone, cannot be answered by a guess or from general knowledge, and \
gives away no answer, its own or another's. Its "answer" is one short sentence that is true at the end of the \
transcript. Its "evidence" is 1 to 5 quotes, any ONE of which gives that answer: quote each place that does, whoever \
speaks there. Its "kind" is one of:
{probe_kinds}

"corrections": each time that something said earlier stopped being true or wanted, so that a successor who saw only \
the earlier statement would go wrong. Ordinary progress, such as a failing test that now passes, is no correction. \
Many sessions have none. "old" is 1 to 5 quotes that state the earlier side, and "new" 1 to 5 that state what \
replaced it. "by" is "person" or "agent", whoever made the correction. "kind" is one of:
{correction_kinds}

A program looks up every quote, and drops those that it does not find. So copy each one character for character, with \
its typos and its markup, from within a single sentence or line: the 4 to 20 words that carry the fact. Never join two \
places or shorten with "...". Do not quote a speaker's line, a clip mark, or the name before a call's argument.

Reply with one JSON object of this shape, and nothing else:
{{"probes": [{{"kind": "...", "question": "...", "answer": "...", "evidence": ["..."]}}], \
"corrections": [{{"kind": "...", "by": "...", "old": ["..."], "new": ["..."]}}]}}"""


def _as_quotes(value: Any) -> list[str]:
    return [as_text(quote) for quote in (value if isinstance(value, list) else [value])]


_Text = Annotated[str, BeforeValidator(as_text)]
_Quotes = Annotated[list[str], BeforeValidator(_as_quotes)]


class _Probe(BaseModel):
    kind: _Text = ""
    question: _Text
    answer: _Text
    evidence: _Quotes


class _Correction(BaseModel):
    kind: _Text = ""
    by: _Text = ""
    old: _Quotes
    new: _Quotes


class _Reply(BaseModel):
    probes: list[_Probe]
    corrections: list[_Correction] = []


_REPLY = TypeAdapter(_Reply)


class Labelled(NamedTuple):
    probes: list[Json]
    corrections: list[Json]
    dropped: int
    """Probes and corrections whose quotes did not bear them out."""


def labelling_prompt(request: Request) -> Prompt[Labelled]:
    task = _TASK.format(probe_kinds=_listed(_PROBE_KINDS), correction_kinds=_listed(_CORRECTION_KINDS))
    text = f"{_OPENING}\n\n{quoted_transcript(request, _LONGEST_OUTPUT)}\n\n{task}"
    return Prompt(text, functools.partial(_checked, request))


def _listed(kinds: dict[str, str]) -> str:
    return "\n".join(f"- {kind}: {meaning}" for kind, meaning in kinds.items())


def _checked(request: Request, reply: str) -> Labelled:
    given, text = json_in(reply, _REPLY), squeeze(request.flatten())
    probes = {squeeze(probe.question): kept for probe in given.probes if (kept := _probe(probe, text))}
    if given.probes and not probes:
        raise CallError("no probe of the reply quotes the transcript")
    corrections = [kept for correction in given.corrections if (kept := _correction(correction, text))]
    dropped = len(given.probes) + len(given.corrections) - len(probes) - len(corrections)
    return Labelled(list(probes.values()), corrections, dropped)


def _probe(probe: _Probe, text: str) -> Json | None:
    found = {
        "question": squeeze(probe.question),
        "answer": squeeze(probe.answer),
        "evidence": _in(text, probe.evidence),
    }
    return {"kind": _one_of(probe.kind, *_PROBE_KINDS)} | found if all(found.values()) else None


def _correction(correction: _Correction, text: str) -> Json | None:
    """A text that holds only the old side must not pass for one that holds the new, and the old side comes first."""
    old = _in(text, correction.old)
    new = [quote for quote in _in(text, correction.new) if not any(quote in earlier for earlier in old)]
    if not old or not new or min(find(text, quote) for quote in old) > max(map(text.rfind, new)):
        return None
    kind, by = _one_of(correction.kind, *_CORRECTION_KINDS), _one_of(correction.by, "person", "agent")
    return {"kind": kind, "by": by, "old": old, "new": new}


def _in(text: str, quotes: list[str]) -> list[str]:
    distinct = dict.fromkeys(map(squeeze, quotes))
    return [quote for quote in distinct if utf8_size(quote) >= _SHORTEST_QUOTE and holds(text, quote)]


def _one_of(word: str, *known: str) -> str:
    return word.strip().lower() if word.strip().lower() in known else ""
