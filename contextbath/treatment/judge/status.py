"""Status travels with the text: tie a question to its answer, a problem to its fix, and a fix to its relapse."""

from collections import Counter

from contextbath.rulesets.cues import Lexicon
from contextbath.treatment.judge.notes import Note

_MOST_OPEN_NOTES_A_WORD = 8
# The plain baseline knows no grammar: it compares words by their first letters.
_FIRST_LETTERS = 5


def find_closers(notes: list[Note], lexicon: Lexicon, keeps_meaning: bool) -> dict[int, int]:
    """For each note whose status a later one changed, the position of that one."""
    stems = {note.position: _stems(note, lexicon, keeps_meaning) for note in notes}
    return (_relapses(notes, stems) if keeps_meaning else {}) | _by_wording(notes, stems) | _by_turn(notes)


def _stems(note: Note, lexicon: Lexicon, keeps_meaning: bool) -> list[str]:
    if keeps_meaning:
        return list(dict.fromkeys(lexicon.content_stems(note.reading)))
    return list(dict.fromkeys([word[:_FIRST_LETTERS].rstrip("s") for word in lexicon.content_words(note.reading)]))


def _by_turn(notes: list[Note]) -> dict[int, int]:
    """In a dialogue, the other side's next words answer."""
    closers: dict[int, int] = {}
    asked: list[Note] = []
    for note in notes:
        if asked and asked[-1].speaker != note.speaker:
            if "person" in (note.speaker, asked[-1].speaker):
                closers |= {question.position: note.position for question in asked}
            asked = []
        if note.kind == "question" and not (note.is_carried and note.speaker == "person" and asked):
            asked.append(note)
    carried = {note.position for note in notes if note.is_carried}
    return {question: answer for question, answer in closers.items() if answer not in carried}


def _by_wording(notes: list[Note], stems: dict[int, list[str]]) -> dict[int, int]:
    """A later statement closes a problem or a question when it repeats enough of it."""
    closers: dict[int, int] = {}
    unclosed: dict[str, list[Note]] = {}
    previous = None
    for note in notes:
        is_fix = "done" in note.reading.cues and note.kind not in ("question", "guess", "attempt")
        shared: dict[int, int] = {}
        for stem in stems[note.position] if note.kind not in ("question", "guess") else ():
            for old in unclosed.get(stem, ()):
                if is_fix or (old.kind == "question" and not note.is_carried):
                    shared[old.position] = shared.get(old.position, 0) + 1
        for position, count in shared.items():
            if count >= min(len(stems[position]), 2) and count * (3 if is_fix else 2) >= len(stems[position]):
                closers.setdefault(position, note.position)
        if is_fix and previous and previous.kind == "problem":
            closers.setdefault(previous.position, note.position)
        if note.kind == "question" or (not is_fix and not note.is_pinned and "problem" in note.reading.cues):
            for stem in stems[note.position]:
                unclosed[stem] = [*unclosed.get(stem, ())[1 - _MOST_OPEN_NOTES_A_WORD :], note]
        previous = note
    return closers


def _relapses(notes: list[Note], stems: dict[int, list[str]]) -> dict[int, int]:
    """The last report of a problem, for each earlier note that said that the same thing was fixed or working."""
    relapses: dict[int, int] = {}
    fixes: dict[str, list[Note]] = {}
    for note in notes:
        cues = note.reading.cues
        if note.kind in ("question", "guess", "request", "constraint") and "problem" not in cues:
            continue
        if "done" in cues or (note.kind == "state" and "problem" not in cues):
            for stem in stems[note.position]:
                fixes[stem] = [*fixes.get(stem, ())[1 - _MOST_OPEN_NOTES_A_WORD :], note]
        elif "problem" in cues and note.kind not in ("question", "guess"):
            shared = Counter(fix.position for stem in stems[note.position] for fix in fixes.get(stem, ()))
            for fix, count in shared.items():
                least = min(len(stems[fix]), len(stems[note.position]))
                if 2 * count >= least - 1 and count >= min(2, least - 1):
                    relapses[fix] = note.position
    return relapses
