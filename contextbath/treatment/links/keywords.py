"""The links that plain keywords find: the baseline."""

import re
from collections.abc import Iterator

from contextbath.rulesets.cues import Lexicon, words_of
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.judge.notes import Note
from contextbath.treatment.model import Link

_QUANTITY = re.compile(r"(?P<subject>[^\d.;:]{3,80}) (?:is|are|é|são)(?: de)? (?P<value>[$€£]?\d[\d.,]*\d|\d)")
_MOST_EARLIER_NOTES = 5


def keyword_links(notes: list[Note], rules: Ruleset) -> list[Link]:
    lexicon = rules.lexicon()
    finders = {"no-longer": _no_longer, "disproved": _disproved, "different-values": _different_values}
    return [link for name, find in finders.items() if rules.uses(name) for link in find(notes, lexicon)]


def _no_longer(notes: list[Note], lexicon: Lexicon) -> Iterator[Link]:
    """ "No longer using X", after a decision that names X."""
    decisions: dict[str, list[Note]] = {}
    for note in notes:
        common = lexicon.function_words[note.reading.language]
        dropped = ""
        for cue in note.reading.cues.get("dropped", ())[:1]:
            dropped = next((word for word in note.reading.words[cue.stop :] if word not in common), "")
            for old in decisions.pop(dropped, [])[-_MOST_EARLIER_NOTES:]:
                why = f'"{note.reading.phrase("dropped")} {dropped}"'
                yield Link("supersedes", old.position, note.position, "sure", "no-longer", why)
        if note.kind == "decision":
            for word in dict.fromkeys(lexicon.content_words(note.reading)).keys() - {dropped}:
                decisions.setdefault(word, []).append(note)


def _disproved(notes: list[Note], lexicon: Lexicon) -> Iterator[Link]:
    """A denial that repeats most of a guess."""
    guesses: list[Note] = []
    for note in notes:
        if note.kind == "guess":
            guesses = [*guesses[1 - _MOST_EARLIER_NOTES :], note]
        elif "disproved" in note.reading.cues and note.kind != "question":
            for guess in [guess for guess in guesses if _repeats(note, guess, lexicon)]:
                guesses.remove(guess)
                why = f'"{note.reading.phrase("disproved")}"'
                yield Link("supersedes", guess.position, note.position, "sure", "disproved", why)


def _repeats(note: Note, guess: Note, lexicon: Lexicon) -> bool:
    hedge = {guess.reading.words[at] for found in guess.reading.cues.get("guess", ()) for at in found}
    words = set(lexicon.content_words(guess.reading)) - hedge
    shared = words.intersection(note.reading.words)
    return "disproved" not in guess.reading.cues and 2 * len(shared) > len(words)


def _different_values(notes: list[Note], lexicon: Lexicon) -> Iterator[Link]:
    """ "X is 30" and "X is 45"."""
    latest: dict[str, tuple[Note, str]] = {}
    for note in notes:
        if note.kind in ("question", "guess") or not (said := _QUANTITY.match(note.text)):
            continue
        common = lexicon.function_words[note.reading.language]
        subject = " ".join(word for word in words_of(said["subject"]) if word not in common)
        old, value = latest.get(subject, (note, said["value"]))
        if subject and value != said["value"]:
            why = f'Different values given for "{subject}".'
            yield Link("contradicts", old.position, note.position, "sure", "different-values", why)
        latest[subject] = (note, said["value"])
