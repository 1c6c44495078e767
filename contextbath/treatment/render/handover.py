"""The compact text as a handover: the conversation in order, where things stand, excerpts, and the latest exchange."""

from collections import Counter
from itertools import accumulate, compress

from contextbath.treatment import markers
from contextbath.treatment.analysis import Analysis
from contextbath.treatment.events.outcomes import Event
from contextbath.treatment.markers import GAP
from contextbath.treatment.model import Source
from contextbath.treatment.render.briefing import Briefing
from contextbath.treatment.render.layout import Place, Style, abridged, listed, place

# The order of the lines that say where things stand.
_LABELS = (markers.BRANCH, markers.COMMIT, markers.REMOTE, *markers.FILE_LABELS, "check", *markers.FACT_LABELS[3:])
_SHORTEST_ROOT, _FEW_LINES = 12, 3


def is_a_turn(source: Source) -> bool:
    """What a briefing carries stays under its headings."""
    is_said = source.part == "paste" or (source.part == "prose" and source.speaker in markers.LABELS)
    return is_said and source.section in ("", *markers.TURN_SECTIONS)


class Handover(Briefing):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        document, passages = self.document, self.passages
        self._turn = Style(self._turn_start, passages.prose_between, self._turn_end)
        self._paste = Style(
            lambda _, first: f"{markers.PASTED}\n{passages.lines_start(first)}",
            passages.lines_between,
            passages.lines_end,
        )
        self._is_turn = list(map(is_a_turn, document.sources))
        pairs = zip(self._is_turn, document.spans, strict=True)
        has_words = (is_turn and passages.is_missed(span.start, span.stop) for is_turn, span in pairs)
        self._turns_before = list(accumulate(has_words, initial=0))
        self._exchange = self._start_of_exchange()
        if any(not source.section or source.text == markers.PREFACE for source in document.sources):  # else it grows
            self.frame = [self.add(markers.PREFACE, place("", 0, 0, listed("", "")))]
        facts = analysis.state.facts
        of = {label: sorted((at for at in facts if facts[at] == label), reverse=True) for label in markers.FACT_LABELS}
        styles = {label: abridged(of[label][::-1], f"- {label}: ", f"\n- {label}: ", " ", " ") for label in of}
        for position, label in facts.items():
            self.places[position] = place(markers.STANDING, _LABELS.index(label), 0, styles[label])
            self.texts[position] = document.fragments[position].text.strip()
            self.apart.add(position)
        failures = [at for at, event in analysis.events.items() if event.outcome == "failed" and event.stands]
        retries = {at for event in analysis.events.values() if event.has_errors for at in event.later}
        last_said = max(at for at, is_turn in enumerate(self._is_turn) if is_turn)
        untold = [
            at
            for at, event in analysis.events.items()
            if at > last_said and event.call.action in ("edit", "write", "run")
        ][-2:]
        # After "let me run the tests", their outcome reads better in its place than above it.
        since = [at for at in analysis.events if at > last_said]
        self._announced = since if len(since) == 1 and document.sources[last_said].speaker == "agent" else []
        for at, event in analysis.events.items():
            self._place_call(at, event, matters=at in retries or at in untold, is_in_hand=at in failures[-1:])
        is_telling = [at in failures or at > analysis.state.last_edit for at in analysis.state.checks[:-2]] + [True] * 2
        checks = [document.spans[at].start for at in compress(analysis.state.checks, is_telling)][::-1]
        changed = [
            entry for entry, file in zip(self.files, analysis.state.files, strict=True) if file.label != markers.READ
        ]
        queues = [of[markers.BRANCH], checks, of[markers.COMMIT], of[markers.REMOTE], changed[::2], changed[1::2]]
        steps = [*of[markers.DOING], *of[markers.TO_DO][::-1]]
        is_current = any(
            e.call.action == "plan" for at, e in analysis.events.items() if at > self._exchange or at > document.latest
        )
        queues += [[document.spans[at].start for at in reversed(untold)], steps if is_current else steps[:1]]
        is_linked = any(document.fragments[at].text.startswith("https://") for at in of[markers.REMOTE])
        if analysis.state.review >= 0 and not is_linked:
            queues.append([document.spans[analysis.state.review].start])
        self.standing = [queue[turn] for turn in range(max(map(len, queues))) for queue in queues if turn < len(queue)]

    def list_files(self) -> None:
        """A prefix that most paths share is given once."""
        files = self.analysis.state.files
        root = _root([file.path for file in files])
        labels = dict(enumerate([markers.ROOT, *(file.label for file in files)], self.size))
        places = {}
        for label in markers.FILE_LABELS:
            style = abridged([entry for entry in labels if labels[entry] == label], f"- {label}: ", ", ", ", ", ", ")
            places[label] = place(markers.STANDING, _LABELS.index(label), 0, style)
        named = self.add(root, places[markers.ROOT])
        for path, label in files:
            is_under = bool(root) and path.startswith(root)
            self.files.append(self.add(f"{GAP}/{path[len(root) :]}" if is_under else path, places[label]))
            self.needs[self.files[-1]] = [named] * is_under

    def place_of(self, position: int) -> Place:
        at = self.document.fragments[position].source
        if not self._is_turn[at]:
            return super().place_of(position)
        return self._in_order(at, self._paste if self.document.sources[at].part == "paste" else self._turn)

    def _in_order(self, at: int, style: Style) -> Place:
        return place(markers.CONVERSATION if at < self._exchange else markers.EXCHANGE, at, 0, style)

    def _start_of_exchange(self) -> int:
        """The latest request and what it answers, or where there was only one request, the agent's last words."""
        document = self.document
        sections = {at: source.section for at, source in enumerate(document.sources) if self._is_turn[at]}
        if all(sections.values()):  # nothing was said since, so the parts stay as they were
            return next((at for at, name in sections.items() if name == markers.EXCHANGE), len(document.sources))
        latest = document.message(document.latest)
        if latest and document.opening not in latest and self._is_turn[document.latest]:
            answered = self.analysis.replies.get(document.spans[document.latest].start)
            return document.fragments[answered[0]].source if answered else latest.start
        said = (at for at, source in enumerate(document.sources) if self._is_turn[at] and source.speaker == "agent")
        return max((at for at in said if at > document.latest), default=len(document.sources))

    def _place_call(self, at: int, event: Event, matters: bool, is_in_hand: bool) -> None:
        """A call that did something, or failed to, takes one line. Any other only heads its excerpts."""
        head, position, state = self.document.sources[at], self.document.spans[at].start, self.analysis.state
        is_check = event.call.action == "check" and event.stands
        is_deed = matters or (event.call.action in ("check", "run") and head.text != head.tool)
        if not event.outcome or not (is_check or is_deed or event.outcome in ("failed", "refused") or head.section):
            return
        standing = place(markers.STANDING, _LABELS.index("check"), at, self.call_line)
        self.places[position] = (
            standing if is_check and at not in self._announced else self._in_order(at, self.call_line)
        )
        if not head.section:
            is_dated = is_check and at < state.last_edit
            patched = event.call.commands if head.text == head.tool and event.call.action == "edit" else ()
            name = " ".join([head.text, *(command.removeprefix("edit ") for command in patched[:_FEW_LINES])])
            self.texts[position] = f"{name} → {markers.OUTCOMES[event.outcome]}{markers.BEFORE_AN_EDIT * is_dated}"
        line = event.line
        if is_in_hand and line >= 0 and len(self.document.spans[self.document.fragments[line].source]) > _FEW_LINES:
            self.wants[position] = [line]  # the error reads better in its excerpt
            line = event.tally if event.tally != line else -1
        if line >= 0 and line not in state.facts:
            repeats = self.analysis.verdicts[line].repeats
            count = f"{markers.count(repeats)} " if repeats > 1 else ""
            self.places[line] = self.places[position]
            self.texts[line] = count + self.document.fragments[line].text.strip()
            self.needs[position], self.needs[line] = [line], [position]
            self.apart.add(line)

    def _turn_start(self, before: int, first: int) -> str:
        fragment, source = self.document.fragments[first], self.document.source_of(first)
        previous = self.places.get(before)
        has_gap = self.passages.starts_late(first)
        is_next = not previous or self._turns_before[fragment.source] == self._turns_before[previous.anchor + 1]
        is_marked = is_next or (previous and previous.style.end(before))
        if previous and previous.style is self._turn and self._runs_on(before, first):
            needs_mark = not previous.style.end(before) and (has_gap or not is_next)
            return markers.indent(fragment.text) + f"{GAP} " * needs_mark
        skipped = "" if is_marked or has_gap else f"{GAP}\n"
        label = markers.LABELS[source.speaker] + (f"{GAP} " if has_gap else "")
        if fragment.form in ("sentence", "piece"):
            return skipped + label
        return f"{skipped}{label.rstrip()}\n{markers.indent(fragment.lead + fragment.text)}{fragment.lead}"

    def _runs_on(self, before: int, first: int) -> bool:
        """The agent's next remark needs no name again, unless it would seem to hang under the last."""
        fragments = [self.document.fragments[at] for at in (before, first)]
        are_plain = all(fragment.form == "sentence" and not fragment.parent for fragment in fragments)
        are_agents = all(self.document.sources[fragment.source].speaker == "agent" for fragment in fragments)
        return are_plain and are_agents and fragments[0].text[-1] != ":"

    def _turn_end(self, last: int) -> str:
        return f" {GAP}" if self.passages.ends_early(last) else ""


def _root(paths: list[str]) -> str:
    """The folder whose naming once saves the most."""
    folders = Counter(path[: at + 1] for path in paths if path[0] in "/~" for at, c in enumerate(path) if c == "/")
    savings = {folder: len(folder) * (count - 1) for folder, count in folders.items() if len(folder) >= _SHORTEST_ROOT}
    best = max(savings, key=savings.__getitem__, default="")
    return best if savings.get(best, 0) > 2 * _SHORTEST_ROOT else ""
