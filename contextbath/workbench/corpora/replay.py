"""Label a transcript by its own future: cut it, and see what the calls after the cut take from before it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from contextbath.cases import Case, Labels
from contextbath.messages import Message, ToolCall
from contextbath.request import Request
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.gather import gather
from contextbath.treatment.identifiers import identifiers
from contextbath.treatment.model import Document
from contextbath.treatment.split import split
from contextbath.treatment.tokens import Counter
from contextbath.treatment.wording import is_courtesy
from contextbath.values import Json
from contextbath.workbench.corpora.quotes import find, holds, squeeze

CUTS = (0.6,)
SHARE, SMALLEST_BUDGET = 0.2, 300
AT_SUMMARIES = " (at its own summaries)"
"""Ends the name of the corpus that cases cut at a summary belong to."""
SPAN = "messageSpan"
"""The key of a cut case that says where its messages start and stop in the whole transcript."""
_FEWEST_ID_DIGITS = 6
_SHORTEST_LINE, _LONGEST_LINE, _FEWEST_WORDS, _CALL_CHARS = 20, 300, 3, 200
_OPENING_CHARS, _LEAD_CHARS = 40, 15


def replay(case: Case, count: Counter, cuts: Sequence[float] = CUTS) -> Iterator[Case]:
    """A labelled case for each cut, a share of the messages. It holds what the agent's context held there.

    Its labels quote the messages after the cut too, so a case that is to be stored must have been masked.
    """
    messages = case.request.messages
    talk = [at for at, message in enumerate(messages) if message.role != "system"]
    points = {
        _after_results(messages, talk[max(0, round(len(talk) * cut) - 1)] + 1) if talk else 0: cut for cut in cuts
    }
    for point, cut in points.items():
        start = max((at for at in _summaries(messages) if at < point), default=0)
        request = _part(case.request, start, point) or case.request
        budget = case.budget or max(SMALLEST_BUDGET, round(SHARE * count(request.flatten())))
        suffix = f"@{cut:.0%}" if point < len(messages) else ""
        span = [0, len(messages)] if request is case.request else [start, point]
        yield _labelled(case, suffix, request, messages[point:], budget, {SPAN: span})


def at_summaries(case: Case, count: Counter) -> Iterator[Case]:
    """A labelled case for each summary that the agent wrote itself, with that summary's size as the budget."""
    messages = case.request.messages
    summaries = _summaries(messages)
    for number, (start, at) in enumerate(zip([0, *summaries], summaries, strict=False), 1):
        if before := _part(case.request, start, at):
            summary = messages[at].content
            later = messages[at + 1 : next((other for other in summaries if other > at), None)]
            extra = {"recordedSummary": summary, SPAN: [start, at]}
            yield _labelled(case, f"@summary{number}", before, later, max(1, count(summary)), extra)


def _summaries(messages: Sequence[Message]) -> list[int]:
    return [at for at, message in enumerate(messages) if message.speaker == "summary" and message.content.strip()]


def _after_results(messages: Sequence[Message], point: int) -> int:
    """A cut never parts a call from its results."""
    while point < len(messages) and messages[point].role == "tool":
        point += 1
    return point


def _part(request: Request, start: int, stop: int) -> Request | None:
    part = request.model_copy(update={"messages": request.messages[start:stop]})
    return part if part.flatten() else None


def _labelled(case: Case, suffix: str, request: Request, later: Sequence[Message], budget: int, extra: Json) -> Case:
    rules = Ruleset.load("standard")
    document = split(gather(request), None, (), rules.lexicon())
    text = squeeze(request.flatten())
    known_names = {name for source in document.sources for name in identifiers(source.text)}
    known_names = {name for name in known_names if not is_quantity(name)}
    known_lines = {squeeze(fragment.text) for fragment in document.fragments}
    known_lines |= {squeeze(value) for m in request.messages for call in m.tool_calls for _, value in call.values()}
    names: dict[str, str] = {}
    lines: dict[str, str] = {}
    for call in (call for message in later for call in message.tool_calls):
        used = "\n".join(value for _, value in call.values())
        names |= _uses(call, (name for name in identifiers(used) if name in known_names and name not in names))
        written = (line for line in map(squeeze, used.split("\n")) if _SHORTEST_LINE <= len(line) <= _LONGEST_LINE)
        lines |= _uses(call, (line for line in written if line in known_lines and " " in line and line not in lines))
    quotes = {"mustKeep": _said(document, rules), "neededIdentifiers": sorted(names), "neededLines": sorted(lines)}
    labels = {key: [q for q in found if holds(text, q)] for key, found in quotes.items()}
    extra = case.extra | extra | {"transcript": case.id, "neededBy": names | lines}
    return replace(case, id=case.id + suffix, request=request, budget=budget, labels=Labels(**labels), extra=extra)


def is_quantity(name: str) -> bool:
    """A timeout, a size or a line number can be guessed or looked up. A long number that is not round is an id."""
    digits = name.replace("_", "")
    return digits.isdigit() and (len(digits) < _FEWEST_ID_DIGITS or digits.endswith("00"))


def _uses(call: ToolCall, quotes: Iterable[str]) -> dict[str, str]:
    """For each quote, how the call opens and where it uses the quote."""
    text = squeeze(" ".join(value for _, value in call.values() if value not in ("True", "False")))
    uses = {}
    for quote in quotes:
        start = find(text, quote) - _LEAD_CHARS
        opening, rest = (f"{text[:_OPENING_CHARS]} … ", start) if start > _OPENING_CHARS else ("", 0)
        uses[quote] = f"{call.name} {opening}{text[rest : rest + _CALL_CHARS]}"[:_CALL_CHARS]
    return uses


def _said(document: Document, rules: Ruleset) -> list[str]:
    """Each sentence of the person's, but for greetings and replies too short to be told from other text."""
    lexicon = rules.lexicon()
    texts = (squeeze(f.text) for f in document.fragments if document.sources[f.source].speaker == "person")
    long_enough = (text for text in texts if text.count(" ") + 1 >= _FEWEST_WORDS or len(text) >= _SHORTEST_LINE)
    return list(dict.fromkeys(text for text in long_enough if not is_courtesy(text, lexicon.read(text), lexicon)))
