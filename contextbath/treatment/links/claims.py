"""Read what a note claims: its subject, values, scope and speech act, and what it denies or gives up."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from contextbath.rulesets.cues import Lexicon
from contextbath.treatment.judge.notes import Note
from contextbath.treatment.links.meanings import Meanings, meanings_of
from contextbath.treatment.links.quantities import Value, Words, quantities
from contextbath.treatment.wording import is_question

Cues = dict[str, list[range]]
# A note is compared by its beginning, which bounds the work on a pair.
MOST_CHARACTERS = 400
STRONG_CUES = frozenset(
    {"retraction", "gives_up_next", "gives_up_previous", "alternative", "change", "resize", "revert", "withdrawal"}
)
WEAK_CUES = frozenset({"hesitation", "present", "permission"})
_NEGATABLE = STRONG_CUES | {"instead_of"}
_MOST_VALUES = 8
_LONGEST_HEADING = 4
_AROUND_WORDS = re.compile(r"([^\W_]+(?:'[^\W_]+)?)")
_LITERAL = re.compile(
    r"""`([^`]{1,80}+)`|(?<!\w)['‘"“]([^'"”\s][^'"”]{0,60}+)['"”](?!\w)|(?<![\w./@-])"""
    r"([\w-]{0,40}?[_/@.][\w./@-]{1,80}+)"
)
_MARK_OF_A_LITERAL = re.compile(r"""[`'‘"“_/@.][^ ]""")
_BREAK = re.compile(r"[,;:]\s|[()—–]| - ")
# These words say that something changes, or how sure the speaker is, and not what the note is about.
_OFF_TOPIC = ("retraction", "hesitation", "hedge", "present", "resize", "change", "revert", "addition", "continuity")
_ENDS_A_PHRASE = ("reason", "intent", "choice", "gives_up_next")
_ACT_OF_CUE = {"hedge": "guess", "next_step": "step", "announcement": "step", "intent": "plan"}


class Claim(NamedTuple):
    note: Note
    words: Words
    cues: Cues
    meanings: Meanings
    stems: dict[str, int]
    """The stem of each word that says what the note is about, with its place."""
    values: list[Value]
    subject: frozenset[str]
    scope: frozenset[str]
    given_up: frozenset[int]
    """The places of the words that the note gives up: the Y of "X instead of Y"."""
    denied: frozenset[int]
    groups: dict[tuple[str, int], list[str]]
    """Its stems, by the groups of related words that they are in."""
    breaks: list[int]
    """The places where a clause starts."""
    act: str
    """Its speech act: a `guess`, a `plan`, a `report` of work done, and so on."""

    def opens_with(self, cue: str) -> bool:
        return cue in self.cues and self.cues[cue][0].start == 0

    def quote(self, value: Value) -> str:
        if value.kind == "literal":
            return str(value.amount)
        words = self.words
        inner = "".join(words.cased[at] + words.gaps[at + 1] for at in range(value.start, value.stop - 1))
        sign = words.gaps[value.start].strip()[-1:] if value.kind == "money" else ""
        percent = "%" * (value.kind == "share" and not value.unit)
        return sign.strip(",:;(") + inner + words.cased[value.stop - 1] + percent

    def phrase(self, cue: str) -> str:
        """The words of a cue, or "" if it stands in the sentence before."""
        return " ".join(self.words.at(at) for at in self.cues[cue][0]).strip()

    def spell(self, stems: Iterable[str]) -> str:
        """Up to three of the words that have these stems."""
        return " ".join(self.words.cased[at] for at in sorted(self.stems[stem] for stem in stems)[:3])


class Stems(dict[str, str]):
    """Each word's stem, worked out once. A number, or a word that says nothing of a subject, has ""."""

    def __init__(self, language: str, lexicon: Lexicon) -> None:
        self.meanings, self.common = meanings_of(language), lexicon.function_words[language]
        super().__init__(dict.fromkeys(self.common | self.meanings.empty, ""))

    def __missing__(self, word: str) -> str:
        stem = self[word] = "" if word[0].isdecimal() else self.meanings.stem(word)
        return stem


class Claims(dict[int, Claim]):
    """The claim of the note at each place, which is read when it is first asked for."""

    def __init__(self, notes: Sequence[Note], lexicon: Lexicon) -> None:
        self.notes = notes
        self.stems = functools.cache(lambda language: Stems(language, lexicon))

    def __missing__(self, at: int) -> Claim:
        note = self.notes[at]
        claim = read_claim(note, self.stems(note.reading.language))
        if self.follows_a_retraction(at):
            claim = claim._replace(cues={"retraction": [range(0)]} | claim.cues)
        self[at] = claim
        return claim

    def follows_a_retraction(self, at: int) -> bool:
        """A bare "Scratch that." speaks for the next sentence of its message, which says what holds now."""
        before = self.notes[at - 1]
        words, cues, language = before.reading
        if not at or "retraction" not in cues or before.turn != self.notes[at].turn:
            return False
        rest = [word for place, word in enumerate(words) if place not in places(cues, _OFF_TOPIC)]
        return not any(self.stems(language)[word] or word[0].isdecimal() for word in rest)


def places(cues: Cues, names: Iterable[str]) -> set[int]:
    return {at for name in names if name in cues for found in cues[name] for at in found}


def signal(cues: Cues) -> str:
    """How plainly a note says that something changes."""
    return "strong" if not STRONG_CUES.isdisjoint(cues) else "none" if WEAK_CUES.isdisjoint(cues) else "weak"


def read_claim(note: Note, stem_of: Stems) -> Claim:
    text = note.text[:MOST_CHARACTERS].replace("’", "'")
    parts = _AROUND_WORDS.split(text)
    cased, gaps = parts[1::2], parts[::2]
    words = Words([*map(str.lower, cased)], cased, gaps)
    breaks = [at for at, gap in enumerate(gaps[1:-1], 1) if gap != " " and _BREAK.search(gap)]
    cues, meanings = _in_force(note.reading.cues, breaks), stem_of.meanings

    literals, examples = list(_literals(text)), _after(cues.get("example", ()), [])
    quoted = {at for value in literals for at in range(value.start, value.stop)}
    amounts = [value for value in quantities(words, meanings) if value.start not in quoted]
    skipped = places(cues, _OFF_TOPIC).union(*(range(value.start, value.stop) for value in amounts))
    for found in cues.get("aspect", ()):  # the "start" of "start ending them with"
        skipped.update(found if words.at(found.stop).endswith(meanings.gerund_endings) else ())
    labels = _labels(amounts, words, cues)
    amounts = [value for value in amounts if value.start not in labels]
    values = [*literals, *amounts, *_names(words, stem_of.common, skipped | quoted)]
    values = [value for value in values if value.start not in examples][:_MOST_VALUES]

    stems: dict[str, int] = {}
    groups: dict[tuple[str, int], list[str]] = {("subjects", -1): [*labels.values()]} if labels else {}
    for at, word in enumerate(words.lower):
        if (stem := labels.get(at) if at in skipped else stem_of[word]) and stem not in stems:
            stems[stem] = at
            for group in meanings.groups.get(stem, ()):
                groups.setdefault(group, []).append(stem)
    verb = min(cues["verb"][0].start if "verb" in cues else len(cased), amounts[0].start if amounts else len(cased))
    subject = frozenset([stem for stem, at in stems.items() if at < verb][:3])
    scoped = _after(cues.get("scope", ()), [], reach=3)
    scope = frozenset(stem for stem, at in stems.items() if at in scoped)
    act = "question" if is_question(note.text) else _speech_act(words.at(0), cues, meanings, bool(amounts))
    return Claim(
        note, words, cues, meanings, stems, values, subject, scope, *_rejected(cues, breaks), groups, breaks, act
    )


def _in_force(cues: Cues, breaks: list[int]) -> Cues:
    """A negated cue says that things stay: "I don't want to change". A notice counts only as a heading."""
    if "notice" in cues and breaks and cues["notice"][0].stop <= breaks[0] <= _LONGEST_HEADING:
        cues = {"retraction": cues["notice"][:1]} | cues
    if "negation" not in cues or STRONG_CUES.isdisjoint(cues):
        return cues
    negations = [found for found in cues["negation"] if found.start or "hesitation" not in cues]
    negated = _after([found for found in negations if found.stop not in breaks], breaks, reach=3)
    kept = {cue: [found for found in cues[cue] if found.start not in negated or cue not in _NEGATABLE] for cue in cues}
    if kept != cues:
        kept.setdefault("continuity", negations[:1])
    return {cue: found for cue, found in kept.items() if found}


def _rejected(cues: Cues, breaks: list[int]) -> tuple[frozenset[int], frozenset[int]]:
    """The places of the words that are given up, and of those that are denied."""
    stops = [*breaks, *(found.start for cue in _ENDS_A_PHRASE for found in cues.get(cue, ()))]
    ends = [*stops, *places(cues, ("purpose", "scope"))]  # "instead of Y for Z" keeps Z
    leads = [*cues.get("gives_up_next", ()), *(found for found in cues.get("but_not", ()) if found.start in breaks)]
    given_up = _after(leads, ends)
    for found in cues.get("gives_up_previous", ())[:4]:
        given_up |= set(range(max([found.start - 6, *(at for at in breaks if at < found.start)]), found.start))
    return given_up, _after([found for found in cues.get("negation", ()) if found.stop not in breaks], stops)


def _after(cues: Sequence[range], stops: list[int], reach: int = 6) -> frozenset[int]:
    spans = (range(cue.stop, min([cue.stop + reach, *(at for at in stops if at > cue.stop)])) for cue in cues[:6])
    return frozenset().union(*spans)


def _speech_act(opening: str, cues: Cues, meanings: Meanings, has_amount: bool) -> str:
    for cue, act in _ACT_OF_CUE.items():
        if cue in cues:
            return act
    opens_with_time = "present" in cues and cues["present"][0].start == 0  # "Going forward, ..."
    if opening.endswith(meanings.report_endings) and "verb" not in cues and not opens_with_time:
        return "report"
    if "obligation" in cues or "choice" in cues or ("command" in cues and "verb" not in cues):
        return "rule" if "obligation" in cues else "request"
    return "figure" if has_amount else "fact" if "verb" in cues else "remark"


def _labels(amounts: list[Value], words: Words, cues: Cues) -> dict[int, str]:
    """By place, the numbers and dates that say which thing is meant: the 2 of "Gallery 2 is at 19 degrees"."""
    verb = cues["verb"][0].start if "verb" in cues else 0
    return {
        value.start: f"#{value.amount}"
        for value in amounts
        if value.stop <= verb
        and (value.kind == "day" or (value.kind == "count" and value.start))
        and (value is not amounts[-1] or (value.kind == "count" and words.cased[value.start - 1].istitle()))
    }


def _literals(text: str) -> Iterator[Value]:
    """Quoted text, code, and names such as paths."""
    for match in _LITERAL.finditer(text) if _MARK_OF_A_LITERAL.search(text) else ():
        literal, is_quoted = match[match.lastindex or 0].rstrip(",."), match.lastindex != 3
        if literal and (is_quoted or not (literal.isalnum() or literal[0].isdecimal() or len(literal) < 4)):
            start, stop = (len(_AROUND_WORDS.findall(text, 0, edge)) for edge in match.span())
            yield Value("literal", literal, start, stop, "quoted" * is_quoted)


def _names(words: Words, common: frozenset[str], skipped: set[int]) -> Iterator[Value]:
    """Runs of capitalised words inside a sentence."""
    stop = 1
    for at, word in enumerate(words.cased):
        if word[0].isupper() and at >= stop and at not in skipped and words.lower[at] not in common:
            stop = at + 1
            while words.following(stop) and words.cased[stop][0].isupper() and stop not in skipped:
                stop += 1
            if words.gaps[at] != ": ":
                yield Value("name", " ".join(words.lower[at:stop]), at, stop)
