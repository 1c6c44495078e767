"""The compact text as a briefing: notes under headings, then lists, then tool excerpts."""

from collections.abc import Container

from contextbath.treatment import markers
from contextbath.treatment.analysis import Analysis
from contextbath.treatment.model import NOTE_PARTS
from contextbath.treatment.render.excerpts import Excerpts
from contextbath.treatment.render.layout import ORDER, Place, Style, listed, place

_LABELLED_SECTIONS = (markers.HISTORY, markers.LATEST, markers.QUESTIONS, markers.INFERRED)
_RECENT_TURNS = 3
_BULLETS = listed("- ", "\n- ")
_PINNED = {
    "goal": place(markers.OBJECTIVE, 0, 0, listed("", "\n")),
    "constraint": place(markers.CONSTRAINTS, 0, 0, _BULLETS),
}


class Briefing(Excerpts):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        document = self.document
        self._notes = Style(self._bullet, self._between_notes, self._cut_after)
        self._opening, self._latest = document.message(document.opening), document.message(document.latest)
        turns = [at for at, source in enumerate(document.sources) if source[1:3] == ("agent", "prose")]
        self._recent = turns[-_RECENT_TURNS:][0] if turns else 0
        """The first source whose word on the state of things is still current."""
        self._sections: dict[int, str] = {}
        changes = [(link.old, link.new) for link in self.links if link.relation == "supersedes"]
        changes += [
            pair for pair in analysis.closers.items() if analysis.verdicts[pair[0]].kind not in ("answered", "request")
        ]
        for earlier, later in sorted(changes):  # the later word stands after the earlier, unless it is the objective
            section, own = self._section(earlier), self._section(later)
            if own != markers.INFERRED and ORDER.index(section) > ORDER.index(own):
                self._sections[self._root(later)] = section
        self._conflicts: dict[int, tuple[int, int]] = {}
        for link in (link for link in self.links if link.relation == "contradicts"):
            entry = self.add("", place(markers.CONTRADICTIONS, 0, 0, _BULLETS))
            self._conflicts[entry] = (link.old, link.new)
            self.needs.setdefault(link.old, []).append(entry)
        self.marks = self.marks_among(range(self.size))
        self.list_files()

    def list_files(self) -> None:
        where = place(markers.FILES, 0, 0, _BULLETS)
        for path, label in self.analysis.state.files:
            self.files.append(self.add(f"{label if label == markers.READ else markers.CHANGED}: {path}", where))

    def place_of(self, position: int) -> Place:
        source = self.document.source_of(position)
        if source.part not in NOTE_PARTS:
            return self.excerpt_place(position)
        at = self.document.fragments[position].source
        return _PINNED.get(source.part) or place(self._section(position), 0, at, self._notes)

    def marks_among(self, items: Container[int]) -> dict[int, str]:
        """The markers after each linked note, and the text of each line that lists a contradiction."""
        links = [link for link in self.links if link.old in items and link.new in items]
        anchored = sorted({link.new for link in links} | {link.old for link in links if link.relation == "contradicts"})
        numbers = {position: number for number, position in enumerate(anchored, 1)}
        marks = {position: markers.anchor(number) for position, number in numbers.items()}
        for old, new in dict.fromkeys((link.old, link.new) for link in links if link.relation == "supersedes"):
            marks[old] = marks.get(old, "") + markers.replaced_by(numbers[new])
        for entry, (a, b) in self._conflicts.items():
            if a in numbers and b in numbers:
                marks[entry] = f"#{numbers[a]}{markers.CONFLICT}#{numbers[b]}"
        return marks

    def _root(self, position: int) -> int:
        return [position, *self.document.ancestors(position)][-1]

    def _section(self, position: int) -> str:
        """What hangs together stays together, under the heading for its first line."""
        root = self._root(position)
        return self._sections.get(root) or self._own_section(root)

    def _own_section(self, position: int) -> str:
        document = self.document
        fragment = document.fragments[position]
        source, kind = document.sources[fragment.source], self.analysis.verdicts[position].kind
        if source.part != "prose":
            return markers.OBJECTIVE if source.part == "goal" else markers.CONSTRAINTS
        if fragment.source in self._opening and fragment.form != "quote":
            return markers.INFERRED
        section = markers.SECTION_OF_KIND.get(kind, markers.HISTORY)
        if source.section in markers.NOTE_SECTIONS:
            is_past = source.section == markers.LATEST and not document.sources[document.latest].section
            return section if is_past else markers.HISTORY if kind == "answered" else source.section
        if fragment.source in self._latest:
            return markers.LATEST
        is_agents = source.speaker in ("agent", "summary")
        is_stale = is_agents and section == markers.STATE and fragment.source < self._recent
        if section != markers.HISTORY and not is_stale and not (is_agents and fragment.form == "item"):
            return section
        follows_latest = fragment.source > document.latest > document.opening
        return markers.LATEST if follows_latest and source.speaker == "agent" else markers.HISTORY

    def _bullet(self, _before: int, position: int) -> str:
        fragment, source = self.document.fragments[position], self.document.source_of(position)
        number = fragment.lead.lstrip() if fragment.lead.lstrip()[:1].isdigit() else ""
        gap = f"{markers.GAP} " if self._is_cut(position, position - 1) else ""
        return f"- {_label(self.places[position].heading, source.speaker, fragment.text)}{number}{gap}"

    def _between_notes(self, before: int, after: int) -> str:
        """A bullet holds a run of neighbours, or all that hangs under one line, with the line breaks that it had."""
        earlier, later, source = (
            self.document.fragments[before],
            self.document.fragments[after],
            self.document.source_of(after),
        )
        is_one_text = earlier.row == later.row or source.speaker != "notes" or source.section or later.form == "code"
        if later.parent or (after == before + 1 and is_one_text):
            return self.passages.prose_between(before, after)
        return f"{self._cut_after(before)}\n{self._bullet(before, after)}"

    def _cut_after(self, position: int) -> str:
        return f" {markers.GAP}" if self._is_cut(position, position + 1) else ""

    def _is_cut(self, position: int, neighbour: int) -> bool:
        """Does the line that this is a piece of go on in `neighbour`, or did it in an earlier round?"""
        fragment, source = self.document.fragments[position], self.document.source_of(position)
        if neighbour not in self.document.spans[fragment.source]:
            rest = source.text[: fragment.start] if neighbour < position else source.text[fragment.end :]
            return source.section in markers.NOTE_SECTIONS and markers.GAP in rest
        return fragment.form == "piece" and self.document.fragments[neighbour][4:6] == ("piece", fragment.row)


def _label(section: str, speaker: str, text: str) -> str:
    is_implied, labels = section == markers.INFERRED, markers.LABELS
    looks_labelled = text.removeprefix("- ").startswith(tuple(label.strip() for label in labels.values()))
    if looks_labelled or (is_implied and speaker != "person"):
        return labels["person" if speaker == "person" else "agent"]
    if speaker == "person":
        return "" if is_implied else labels["person"]
    return labels["agent"] if section in _LABELLED_SECTIONS and speaker == "agent" else ""
