"""Give every fragment a verdict."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

from contextbath.rulesets.cues import Reading
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.events.calls import Call
from contextbath.treatment.judge.notes import Note, judge_notes
from contextbath.treatment.judge.outdated import outdated_lines
from contextbath.treatment.judge.output import OutputJudge
from contextbath.treatment.judge.repeats import repeats
from contextbath.treatment.model import NOTE_PARTS, Document, Verdict

_CALL = Verdict("call", "tool-call", "names a call")


class Judged(NamedTuple):
    verdicts: list[Verdict]
    notes: list[Note]
    """The sentences that can take part in a link, oldest first."""
    readings: dict[int, Reading]
    echoes: dict[int, int]
    """For a note that is said again in another place, the last copy, whose links hold for it too."""


def judge(document: Document, calls: dict[int, Call], rules: Ruleset, known: Mapping[int, list[Verdict]]) -> Judged:
    """`known` has the verdicts of the tool text that an earlier round judged, by source."""
    verdicts = [_CALL] * len(document.fragments)
    duplicates, echoes = repeats(document, keeps_meaning=rules.layout != "plain")
    notes, readings = judge_notes(document, rules, duplicates, verdicts)
    output = OutputJudge(rules)
    newest: dict[tuple[str, str, str], str] = {}
    for source, span in zip(reversed(document.sources), reversed(document.spans), strict=True):
        if source.part in NOTE_PARTS or source.part == "call":
            continue
        head = document.sources[source.call].text if source.call >= 0 else source.id
        copy = newest.setdefault((head, source.key, source.text), source.id)
        if source.numbers:
            verdicts[span.start : span.stop] = known[document.fragments[span.start].source]
        elif copy != source.id:
            verdicts[span.start : span.stop] = [Verdict("duplicate", "duplicate", f"same as {copy}")] * len(span)
        else:
            fragments = document.fragments[span.start : span.stop]
            verdicts[span.start : span.stop] = output.judge(source, fragments, calls.get(source.call, Call()))
    outdated = functools.cache(functools.partial(Verdict, "outdated", "outdated"))
    for position, evidence in outdated_lines(document, calls) if rules.uses("outdated") else ():
        if verdicts[position].kind in ("source", "argument"):
            verdicts[position] = outdated(evidence)
    return Judged(verdicts, [note for note in notes if note.position not in echoes], readings, echoes)
