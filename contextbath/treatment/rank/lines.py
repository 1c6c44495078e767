"""The features of calls, and of the lines that went into and came out of them."""

import re
from collections import Counter

import numpy as np

from contextbath.treatment.analysis import Analysis
from contextbath.treatment.gather.arguments import ASIDE_KEYS
from contextbath.treatment.judge.fold import template
from contextbath.treatment.rank.table import Table, Whole, distances
from contextbath.treatment.rank.timeline import Timeline

_LOCATION = re.compile(r"\.\w+[:(]\d")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_PROMPTS = ("$ ", "##[group]", "Step ")
_OPENINGS = [[f"opens with {chr(code)!r}"] if chr(code) in '#$()*+-./<=>@["{|}' else [] for code in range(128)]


class Lines:
    def __init__(self, analysis: Analysis, timeline: Timeline, since_use: Whole) -> None:
        """`since_use` is, for each identifier, the steps since the agent or the person last used it."""
        self._analysis, self._timeline = analysis, timeline
        self._sources = self._describe_sources()
        self._in_use = np.full(len(timeline.texts), 10**9)
        np.minimum.at(self._in_use, timeline.mentioner, since_use[timeline.mentioned])

    def calls(self, rows: Whole) -> Table:
        """Also the lines that tell an outcome or say how things stand."""
        analysis, table = self._analysis, self._base(rows)
        facts, checks = analysis.state.facts, analysis.state.checks
        rank = {analysis.document.spans[call].start: min(3, len(checks) - at) for at, call in enumerate(checks)}
        rank |= {analysis.events[call].line: min(3, len(checks) - at) for at, call in enumerate(checks)}
        table.add([[f"fact: {facts.get(at, '')}", f"check from the end: {rank.get(at, 0)}"] for at in rows.tolist()])
        return table

    def text(self, rows: Whole) -> Table:
        """Files, diffs, hits, records and arguments."""
        timeline, table = self._timeline, self._base(rows)
        source = timeline.source[rows]
        bare = list(map(str.strip, map(timeline.texts.__getitem__, rows.tolist())))
        table.add(_OPENINGS, np.array(bare, dtype="U1").view(np.uint32).clip(0, 127))
        table.add_steps("length without indent", np.fromiter(map(len, bare), np.intp), 4, 12, 20, 30, 50, 80)
        codes: dict[str, int] = {}
        line = np.fromiter(map(codes.setdefault, bare, range(len(bare))), np.intp)
        table.add_steps("recurrence", np.bincount(line, minlength=len(rows))[line], 2, 3, 5, 10)
        is_own = np.array([s.part == "argument" for s in self._analysis.document.sources])[source]
        table.add_steps("recurrence in arguments", np.bincount(line, is_own, len(rows))[line], 1, 2, 3)
        table.add_steps("focus: distance in steps from a use of its name", self._in_use[rows], 3, 10, 30, 10**8)
        edited = np.bincount(line, is_own, len(rows))[line] * ~is_own * (timeline.lengths[rows] > 20) > 0
        table.add_steps(
            "focus: distance from an edited line", np.minimum(*distances(edited, source)), 1, 4, 12, 40, 10**8
        )
        for reach in (10, 10**8):
            near = np.minimum(*distances(self._in_use[rows] < reach, source))
            table.add_steps(f"focus: distance from a name {'just ' * (reach == 10)}used", near, 2, 5, 15, 10**8)
        return table

    def log(self, rows: Whole) -> Table:
        timeline, table = self._timeline, self._base(rows)
        source, texts = timeline.source[rows], list(map(timeline.texts.__getitem__, rows.tolist()))
        rule = np.array([rule for _, rule in timeline.verdicts])[timeline.verdict[rows]]
        is_exit, is_error = rule == "exit", timeline.has_kind("error")[rows]
        alike: Counter[tuple[int, str]] = Counter()
        seen = np.zeros(len(rows), dtype=np.intp)
        for at in np.flatnonzero(timeline.has_kind("error", "warning")[rows]).tolist():
            opening = (int(source[at]), " ".join(template(texts[at][:40]).split()[:2]))
            seen[at] = alike[opening]
            alike[opening] += 1
        table.add_steps("failure: distance in alerts that open alike", seen, 1, 3, 10)
        # A log with no failing exit ends in its place, and the first exit usually causes the later ones.
        is_last = np.diff(source, append=-1) != 0
        exits = np.cumsum(is_exit) - is_exit
        table.add_steps(
            "failure: distance in exits from the first", exits - exits[np.searchsorted(source, source)], 1, 2, 4
        )
        to_exit = distances(is_exit | is_last, source)[1]
        table.add_steps("failure: distance to an exit", to_exit, 3, 6, 10, 16, 25, 40, 70, 120, 300)
        prompts = np.cumsum([text.startswith(_PROMPTS) for text in texts])
        table.add_steps(
            "failure: distance in commands to an exit", prompts[np.arange(len(rows)) + to_exit] - prompts, 1, 2, 4
        )
        for name, marked in (
            ("error", is_error & ~is_exit),
            ("stressed error", is_error & ~is_exit & (rule != "mention")),
        ):
            back, ahead = distances(marked, source)
            table.add_steps(f"failure: distance from the last {name}", back, 1, 3, 6, 12, 20, 40)
            table.add_steps(f"failure: distance from any {name}", np.minimum(back, ahead), 1, 2, 4, 8, 16, 40)
        fresh = np.cumsum(is_error & ~is_exit & (seen == 0))
        table.add_steps(
            "failure: distance in errors to an exit", fresh[np.arange(len(rows)) + to_exit] - fresh, 2, 4, 8, 16
        )
        for name, marked in (("errors", is_error & ~is_exit), ("passes", rule == "passed")):
            table.add_steps(f"failure: {name} within six lines", np.convolve(marked, np.ones(13))[6:-6], 1, 2, 4, 8)
        located = np.array([":" in text and _LOCATION.search(text, 0, 200) is not None for text in texts])
        table.add_steps("failure: distance from a place in a file", np.minimum(*distances(located, source)), 1, 3, 8)
        openings = [text[:12].translate(_NO_DIGITS) for text in texts]
        table.add_steps("lines that open alike", list(map(Counter(openings).__getitem__, openings)), 2, 5, 20, 100)
        table.add_steps("indent", [len(text) - len(text.lstrip()) for text in texts], 1)
        return table

    def _base(self, rows: Whole) -> Table:
        timeline, table = self._timeline, Table(rows)
        source, place = timeline.source[rows], timeline.place[rows]
        present, codes = np.unique(source, return_inverse=True)
        table.add([self._sources[at] for at in present.tolist()], codes)
        table.add([[f"kind {kind}", f"rule {rule}"] for kind, rule in timeline.verdicts], timeline.verdict[rows])
        table.add_steps("age in turns", timeline.turns_since[source], 1, 2, 4)
        table.add_steps("age in steps", timeline.steps_since[source], 1, 3, 6, 12, 25, 50)
        table.add_steps("age in messages", timeline.messages_since[source], 1, 3)
        table.add_steps("lines in all", timeline.sizes[source], 2, 5, 15, 40, 120, 400)
        table.add_steps("lines before", place, 1, 3, 10, 40)
        table.add_steps("distance to the end", timeline.sizes[source] - 1 - place, 1, 3, 10, 40, 150)
        table.add_steps("length", timeline.lengths[rows], 8, 20, 45, 80, 130, 250)
        return table

    def _describe_sources(self) -> list[list[str]]:
        document, events = self._analysis.document, self._analysis.events
        touched: dict[str, tuple[int, bool]] = {}
        for at, event in events.items():
            for path in event.call.paths:
                touched[path] = (at, event.call.action != "read" or touched.get(path, (0, False))[1])
        described = []
        for source in document.sources:
            key = source.key.lower()
            role = "old" if key.startswith("old") else "aside" if key in ASIDE_KEYS else ""
            own = [f"part {source.part} {role}".strip()]
            if event := events.get(source.call):  # type: ignore[assignment]
                action = event.call.action
                own += [f"action {action}", f"{source.part} of {action}", f"outcome {event.outcome}"]
                own += ["stands"] * event.stands + ["run again"] * bool(event.later)
                for last, is_changed in (touched[path] for path in event.call.paths[:1]):
                    steps = int(self._timeline.steps_since[last])
                    own += [f"focus: file touched {edge} or more steps ago" for edge in (0, 4, 12, 36) if steps >= edge]
                    own += ["focus: file changed"] * is_changed
            described.append(own)
        return described
