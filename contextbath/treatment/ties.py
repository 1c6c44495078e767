"""What each fragment cannot be shown without, beyond what it hangs under."""

from typing import NamedTuple

from contextbath.rulesets.kinds import DISCARDED_KINDS
from contextbath.treatment.analysis import Analysis
from contextbath.treatment.model import Document, Fragment
from contextbath.treatment.settle import RETIRED_KINDS

GONE_KINDS = DISCARDED_KINDS | RETIRED_KINDS | {"outdated"}
_SHORTEST_ANSWER, _LONGEST_PREAMBLE, _LONGEST_LIST, _MOST_DETAILS = 20, 4, 12, 3


class Ties(NamedTuple):
    needs: dict[int, list[int]]
    """A fragment never appears without these."""
    wants: dict[int, list[int]]
    """These follow it in at once, if they fit."""


def tie(analysis: Analysis) -> Ties:
    document, verdicts, _, _, links, closers, replies, events, state = analysis
    ties = Ties({position: list(answered) for position, answered in replies.items()}, {})
    replaced = {link.old for link in links if link.certainty == "likely"}
    for link in links:
        if link.certainty != "rejected":
            ties.needs.setdefault(link.old, []).append(link.new)
            if link.relation == "contradicts":
                ties.needs.setdefault(link.new, []).append(link.old)
            elif link.certainty == "likely" and link.new not in replaced:  # else one note would bring a whole chain
                ties.wants.setdefault(link.new, []).append(link.old)
    for position, closer in closers.items():
        (ties.wants if verdicts[position].kind == "request" else ties.needs).setdefault(position, []).append(closer)
    fragments = document.fragments
    for position in dict.fromkeys(closers.values()):  # "Not quite." and "Two reasons:" only begin an answer
        span = document.spans[fragments[position].source]
        following = range(position, min(span.stop, position + _LONGEST_PREAMBLE))
        if (answer := next((at for at in following if _says_something(fragments[at])), position)) > position:
            ties.wants.setdefault(position, []).append(answer)
    for position in document.spans[document.latest] if document.latest >= 0 else ():
        for option in replies.get(position, ()):  # the work in hand is what was picked, and a title does not say what
            ties.wants.setdefault(position, []).extend(
                at for at in reversed(_details(document, option)) if verdicts[at].kind not in GONE_KINDS
            )
    for source, span in zip(document.sources, document.spans, strict=True):
        for at in span if source.speaker == "person" else ():  # a list of rules is one rule
            if verdicts[at].kind == "constraint" and 0 < fragments[at].parent <= _LONGEST_LIST:
                ties.wants.setdefault(at - fragments[at].parent, []).append(at)
    for at, event in events.items():
        later = [call for call in event.later if event.has_errors or events[call].has_errors]
        if event.outcome == "failed" and at in state.checks[:-1]:  # another command may have run the same tests since
            later.append(state.checks[-1])
        for call in later:
            outcome = [document.spans[call].start, events[call].line]
            ties.needs.setdefault(document.spans[at].start, []).extend(p for p in outcome if p >= 0)
    return ties


def _details(document: Document, option: int) -> list[int]:
    fragments = document.fragments
    following = range(option + 1, min(document.spans[fragments[option].source].stop, option + 1 + _MOST_DETAILS))
    return [at for at in following if fragments[at].row == fragments[option].row or option in document.ancestors(at)]


def leads_in(fragment: Fragment) -> bool:
    return fragment.form == "heading" or fragment.text.rstrip("*").endswith(":")


def _says_something(fragment: Fragment) -> bool:
    return len(fragment.text) >= _SHORTEST_ANSWER and not leads_in(fragment)
