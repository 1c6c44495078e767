"""The base of every layout: tool excerpts in source order, under the call that produced them."""

from contextbath.treatment import markers
from contextbath.treatment.analysis import Analysis
from contextbath.treatment.render.layout import EDGE, Layout, Place, Style, place
from contextbath.treatment.render.passages import Passages


class Excerpts(Layout):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self.passages = Passages(analysis)
        self.call_line = Style(self._call_id, lambda _call, _outcome: ": ", lambda _last: "")
        self._excerpt = Style(self._excerpt_start, self.passages.lines_between, self.passages.lines_end)
        sources, spans = self.document.sources, self.document.spans
        self._waits = {spans[at].start: sources[e.awaited].text for at, e in analysis.events.items() if e.awaited >= 0}
        self.texts |= self._waits  # what a wait returned is headed by the command that wrote it

    def headers(self) -> list[int]:
        return [*super().headers(), *self._waits]

    def excerpt_place(self, position: int) -> Place:
        at = self.document.fragments[position].source
        source = self.document.sources[at]
        style = self.call_line if source.part == "call" else self._excerpt
        return place(markers.TOOLS, at if source.call < 0 else source.call, at, style, self.order)

    def _call_id(self, _before: int, call: int) -> str:
        return f"[{self.document.source_of(call).id.removesuffix(':call')}] "

    def _excerpt_start(self, before: int, first: int) -> str:
        source = self.document.source_of(first)
        previous = self.document.source_of(before) if before != EDGE else None
        if source.call < 0:
            heading = f"{markers.PASTED if source.part == 'paste' else markers.OUTPUT}\n"
        elif previous and previous.call == source.call:
            heading = f"{markers.OUTPUT}\n" if source.part == "output" and previous.part == "argument" else ""
        else:  # the call has its line elsewhere
            heading = f"{self._call_id(EDGE, self.document.spans[source.call].start)}{source.tool}\n"
        heading += f"[{source.key or 'input'}]\n" if source.part == "argument" else ""
        return heading + self.passages.lines_start(first)
