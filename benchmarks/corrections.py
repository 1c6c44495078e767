"""How well the detector finds the labelled corrections of real sessions: python -m benchmarks.corrections SHARED

SHARED is the folder with corpora/handovers.jsonl.gz and sessions/. Each project is scored by a fit that left it out.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import contextbath
from benchmarks.session_labels import session_lessons
from benchmarks.timing import best_times
from contextbath.cases import Case
from contextbath.files import write_atomically
from contextbath.readers import stream_cases
from contextbath.workbench.audit.detect import Suspect, find_corrections
from contextbath.workbench.audit.detect.examples import Lesson, corrections_of, lesson_of, project_of
from contextbath.workbench.audit.detect.training import learn
from contextbath.workbench.audit.detect.weights import Weights, to_toml
from contextbath.workbench.corpora.quotes import squeeze

ROOT = Path(__file__).parents[1]
TOP, QUEUE = 100, 400
# Every second case of these is fitted on, so that chats are not taken to be as full of corrections as composed ones.
CHATS = ("bookings", "rule-updates")


class Row(NamedTuple):
    case: Case
    suspect: Suspect
    held: dict[int, tuple[str, ...]]
    """The `old` quotes of each labelled correction with a `new` quote in the message, by its place in the labels."""


class Figures(NamedTuple):
    precision: float
    recall: float
    old_offered: float
    old_in_a_sentence: float
    old_first: float


def chats_to_fit(shared: Path) -> list[Case]:
    composed = stream_cases([ROOT / "corpora/corrections/train", ROOT / "corpora/detector"])
    return [*composed, *(case for name in CHATS for case in _corpus(shared, name)[::2])]


def _corpus(shared: Path, name: str) -> list[Case]:
    return list(stream_cases([shared / f"corpora/{name}.jsonl"]))


def queue(cases: Sequence[Case], weights: Weights | None) -> list[Row]:
    """The detector sees the request alone."""
    return [
        Row(case, suspect, _held(case, suspect.message))
        for case in cases
        for suspect in find_corrections(case.request, weights)
    ]


def held_out_queue(cases: Sequence[Case], lessons: Sequence[Lesson]) -> list[Row]:
    rows = []
    for project in sorted(set(map(project_of, cases))):
        weights = learn([lesson for lesson in lessons if lesson.project != project])
        rows += queue([case for case in cases if project_of(case) == project], weights)
    return rows


def ranked(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (-row.suspect.probability, row.case.id, row.suspect.message))


def figures(cases: Sequence[Case], rows: Sequence[Row], top: int = TOP, length: int = QUEUE) -> Figures:
    """A correction that several rows hold is judged by the offers of the first."""
    rows = ranked(rows)
    found: dict[tuple[str, int], tuple[Suspect, tuple[str, ...]]] = {}
    for case, suspect, held in rows[:length]:
        for place, old in held.items():
            found.setdefault((case.id, place), (suspect, old))
    pairs, count = found.values(), len(found) or 1
    return Figures(
        precision=sum(bool(row.held) for row in rows[:top]) / top,
        recall=len(found) / sum(len(corrections_of(case)) for case in cases),
        old_offered=sum(any(_holds(o.text, old) for o in suspect.offers) for suspect, old in pairs) / count,
        old_in_a_sentence=sum(any(_holds(o.sentence, old) for o in suspect.offers) for suspect, old in pairs) / count,
        old_first=sum(_holds(suspect.offers[0].text, old) for suspect, old in pairs) / count,
    )


def _held(case: Case, index: int) -> dict[int, tuple[str, ...]]:
    message = case.request.messages[index]
    text = "\n".join([message.content, *(value for call in message.tool_calls for _, value in call.values())])
    corrections = corrections_of(case)
    return {place: correction.old for place, correction in enumerate(corrections) if _holds(text, correction.new)}


def _holds(text: str, quotes: Sequence[str]) -> bool:
    text = squeeze(text)
    return any(squeeze(quote) in text for quote in quotes)


def report(cases: Sequence[Case], rows: Sequence[Row]) -> None:
    found = figures(cases, rows)
    print(f"Of the first {TOP} rows, hold a labelled correction: {found.precision:.0%}")
    print(f"Labelled corrections in the first {QUEUE} rows: {found.recall:.1%}")
    print(f"Of those, the old side is among the five offers: {found.old_offered:.1%}")
    print(f"  in their likeliest sentences alone: {found.old_in_a_sentence:.1%}; in the first: {found.old_first:.1%}")
    print(f"Labelled corrections in all {len(rows)} rows: {figures(cases, rows, length=len(rows)).recall:.1%}")
    for low, high in ((0.1, 0.2), (0.2, 0.4), (0.4, 0.6), (0.6, 1.0)):
        band = [bool(row.held) for row in rows if low < row.suspect.probability <= high]
        print(f"Probability {low} to {high}: {sum(band)} of {len(band)} rows hold a labelled correction")


def report_chats(shared: Path) -> None:
    """The built-in weights, on the chats that they were not fitted on."""
    for name in CHATS:
        cases = _corpus(shared, name)[1::2]
        rows = [row for row in queue(cases, None) if row.suspect.probability >= 0.3]
        found = figures(cases, rows, len(rows), len(rows))
        print(f"{name}, {len(rows)} rows from 0.3 up: {found.precision:.0%} are right; they hold {found.recall:.0%}")


def show_unlabelled(rows: Sequence[Row], count: int) -> None:
    for case, suspect, _ in [row for row in ranked(rows) if not row.held][:count]:
        print(f"\n{case.id} message {suspect.message}, {suspect.by}, {suspect.probability:.2f}: {suspect.reason}")
        print(f"  new: {squeeze(suspect.new)}")
        for offer in suspect.offers[:2]:
            print(f"  old: (message {offer.message}, {offer.speaker}) {squeeze(offer.sentence)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, metavar="SHARED")
    parser.add_argument("--unlabelled", type=int, default=0, metavar="N", help="show the first N rows with no label")
    parser.add_argument("--speed", action="store_true", help="also time the detector against `treat`")
    parser.add_argument("--write", action="store_true", help="rebuild the built-in weights from all of the projects")
    arguments = parser.parse_args()
    shared = arguments.shared
    cases = list(stream_cases([shared / "corpora/handovers.jsonl.gz"]))
    lessons = [*filter(None, map(lesson_of, [*cases, *chats_to_fit(shared)])), *session_lessons(shared / "sessions")]
    if arguments.write:
        write_atomically(ROOT / "contextbath/rulesets/weights/detector.toml", to_toml(learn(lessons)))
    rows = held_out_queue(cases, lessons)
    report(cases, rows)
    report_chats(shared)
    if arguments.speed:
        sample = cases[::4]
        finding, treating = best_times(
            lambda: [find_corrections(case.request) for case in sample],
            lambda: [contextbath.treat(case.request, budget=case.budget) for case in sample],
            rounds=2,
        )
        print(f"Time, as a share of one `treat`: {finding / treating:.0%}")
    show_unlabelled(rows, arguments.unlabelled)


if __name__ == "__main__":
    main()
