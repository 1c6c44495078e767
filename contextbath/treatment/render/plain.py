"""The compact text in the plain layout of the `keyword` rules: the kept lists, and a count of the rest."""

from collections.abc import Container

from contextbath.treatment import markers
from contextbath.treatment.analysis import Analysis
from contextbath.treatment.model import NOTE_PARTS
from contextbath.treatment.render.buckets import bucket, buckets
from contextbath.treatment.render.excerpts import Excerpts
from contextbath.treatment.render.layout import Place, listed, place

_HEADINGS = {
    "objective": markers.OBJECTIVE,
    "constraints": markers.CONSTRAINTS,
    "decisions": markers.DECISIONS,
    "currentState": markers.STATE,
    "discoveries": markers.DISCOVERIES,
    "contradictions": markers.CONTRADICTIONS,
    "previousAttempts": markers.ATTEMPTS,
    "completedBranches": markers.DONE,
    "unresolvedQuestions": markers.QUESTIONS,
    "assumptionsToVerify": markers.VERIFY,
}
_ARCHIVED = {
    "completedBranches": "completed branch(es)",
    "previousAttempts": "previous attempt(s)",
    "supersededDecisions": "superseded decision(s)",
    "staleReasoning": "stale note(s)",
}
_LINES, _BULLETS = listed("", "\n"), listed("- ", "\n- ")


class Plain(Excerpts):
    order = (*_HEADINGS.values(), markers.NAMES, markers.TOOLS, markers.ARCHIVED)

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        fragments = self.document.fragments
        self._opening = self.document.message(self.document.opening)
        pairs = zip(self.document.sources, self.document.spans, strict=True)
        self.apart = {position for source, span in pairs if source.part == "prose" for position in span}
        for link in (link for link in self.links if link.relation == "contradicts"):
            text = fragments[link.old].text + markers.CONFLICT + fragments[link.new].text
            self.needs.setdefault(link.old, []).append(self.add(text, self._under(markers.CONTRADICTIONS)))
        self.frame = [self.add("", self._under(markers.ARCHIVED))]
        self.marks = self.marks_among(())

    def place_of(self, position: int) -> Place:
        fragment, source = self.document.fragments[position], self.document.source_of(position)
        if source.part not in NOTE_PARTS:
            return self.excerpt_place(position)
        is_task = (fragment.source in self._opening or source.section == markers.INFERRED) and fragment.form != "quote"
        return self._under(_HEADINGS[bucket(self.analysis.verdicts[position].kind, True, is_task)])

    def render(self, items: set[int]) -> str:
        return super().render(items if self.marks_among(items)[self.frame[0]] else items - {*self.frame})

    def marks_among(self, items: Container[int]) -> dict[int, str]:
        lists = buckets(self.document, self.analysis.verdicts, items, is_plain=True)
        return {
            self.frame[0]: ", ".join(f"{len(lists[name])} {label}" for name, label in _ARCHIVED.items() if lists[name])
        }

    def _under(self, heading: str) -> Place:
        return place(heading, 0, 0, _LINES if heading == markers.OBJECTIVE else _BULLETS, self.order)
