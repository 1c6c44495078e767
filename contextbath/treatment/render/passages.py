"""How the fragments of one source are joined, with their gaps marked: as prose, as lines or as JSON."""

from operator import attrgetter

from contextbath.treatment import markers
from contextbath.treatment.analysis import Analysis
from contextbath.treatment.markers import GAP

_CLOSERS = str.maketrans('{["', '}]"')
_UNMISSED, _KIND = frozenset({"noise", "pleasantry"}), attrgetter("kind")
_MOST_UNMISSED = 12


class Passages:
    def __init__(self, analysis: Analysis) -> None:
        self._document, self._fragments, self._verdicts = (
            analysis.document,
            analysis.document.fragments,
            analysis.verdicts,
        )

    def starts_late(self, first: int) -> bool:
        return self.has_gap(self._document.spans[self._fragments[first].source].start - 1, first)

    def ends_early(self, last: int) -> bool:
        source = self._fragments[last].source
        text, section = self._document.sources[source].text, self._document.sources[source].section
        return self.is_missed(last + 1, self._document.spans[source].stop) or (bool(section) and text.endswith(GAP))

    def has_gap(self, before: int, after: int) -> bool:
        return (after > before + 1 and self.is_missed(before + 1, after)) or self._fragments[after].mark[:1] == GAP

    def prose_between(self, before: int, after: int) -> str:
        earlier, later = self._fragments[before], self._fragments[after]
        gap = f" {GAP}" if self.has_gap(before, after) else ""
        if earlier.row != later.row:
            return f"{gap}\n{markers.indent(later.lead + later.text)}{later.lead}"
        return "" if earlier.end == later.start and later.form == "piece" else f"{gap} "

    def lines_start(self, first: int) -> str:
        fragment = self._fragments[first]
        if fragment.form == "json":
            return f" > {GAP} " if self.starts_late(first) else markers.indent(fragment.text)
        return self._line(first, self.starts_late(first) or fragment.line > 1)

    def lines_between(self, before: int, after: int) -> str:
        earlier, later = self._fragments[before], self._fragments[after]
        if later.form == "json":
            opens = len(later.lead) <= 3 and (later.text[0] == "{" or ": {" in later.text or ": [" in later.text)
            if opens or later.lead.endswith('"'):
                return f"{self._record_end(before, after)}\n{markers.indent(later.text)}"
            return self._record_end(before, after) + ("" if earlier.end == later.start else " ")
        has_gap = self.has_gap(before, after)
        if later.form == "piece" and earlier.row == later.row and not has_gap:
            between = self._document.sources[later.source].text[earlier.end : later.start]
            return f"\n{markers.indent(later.text)}" if "\n" in between else between
        return f"\n{self._line(after, has_gap)}"

    def lines_end(self, last: int) -> str:
        if self._fragments[last].form == "json":
            return self._record_end(last, self._document.spans[self._fragments[last].source].stop)
        return f"\n{GAP}" if self.ends_early(last) else ""

    def _line(self, position: int, has_gap: bool) -> str:
        fragment, repeats = self._fragments[position], self._verdicts[position].repeats
        count = markers.count(repeats) if repeats > 1 else fragment.mark.removeprefix(GAP)
        return (f"{markers.gap(fragment.line)}\n" if has_gap else "") + count + markers.indent(fragment.text)

    def _record_end(self, last: int, following: int) -> str:
        """At a gap, the brackets that it skips are closed, so that no key seems to be of another record."""
        if following == last + 1:
            return ""
        is_inside = following in self._document.spans[self._fragments[last].source]
        still_open = len(self._fragments[following].lead) if is_inside else 0
        return f" {GAP}" + self._fragments[last + 1].lead[still_open:][::-1].translate(_CLOSERS)

    def is_missed(self, start: int, stop: int) -> bool:
        return stop - start > _MOST_UNMISSED or not _UNMISSED.issuperset(map(_KIND, self._verdicts[start:stop]))
