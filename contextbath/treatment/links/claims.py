"""Read what a note claims: its subject, values, scope and polarity, and what it gives up."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from contextbath.rulesets.cues import Lexicon
from contextbath.treatment.judge.notes import Note
from contextbath.treatment.links.meanings import Meanings, meanings_of
from contextbath.treatment.links.quantities import Value, Words, quantities
from contextbath.treatment.wording import is_question

# A note is compared by its beginning, which bounds the work on a pair.
MOST_CHARACTERS = 400
_MOST_VALUES = 8
_LONGEST_HEADING = 4
_AROUND_WORDS = re.compile(r"([^\W_]+(?:'[^\W_]+)?)")
_LITERAL = re.compile(
    r"""`([^`]{1,80}+)`|(?<!\w)['‘"“]([^'"”\s][^'"”]{0,60}+)['"”](?!\w)|(?<![\w./@-])"""
    r"([\w-]{0,40}?[_/@.][\w./@-]{1,80}+)"
)
_MARK_OF_A_LITERAL = re.compile(r"""[`'‘"“_/@.][^ ]|` """)
_PLAIN_GAPS = frozenset({" ", ", ", "", "-"})
_BREAK = re.compile(r"[,;:]\s|[()—–]| - ")
# These words say that something changes, or how sure the speaker is, and not what the note is about.
_OFF_TOPIC = frozenset(
    {"retraction", "hesitation", "hedge", "present", "resize", "change", "revert", "addition", "continuity"}
)
_GIVING_UP = frozenset({"gives_up_next", "gives_up_previous", "but_not"})
_AMOUNT = "#"
_MOST_WORDS = 70
_ENDS_A_PHRASE = ("reason", "intent", "choice", "gives_up_next")
_MOODS = {"hedge": "guess", "next_step": "step", "announcement": "step", "intent": "plan"}
_LABELS = ("subjects", -1)
STRONG_CUES = frozenset(
    {"retraction", "gives_up_next", "gives_up_previous", "alternative", "change", "resize", "revert", "withdrawal"}
)
WEAK_CUES = frozenset({"hesitation", "present", "permission"})
# Groups of moods.
CHOOSING = frozenset({"plan", "request"})
DECIDING = CHOOSING | {"rule"}
STATING = frozenset({"figure", "fact", "rule"})
UNSETTLED = frozenset({"guess", "question", "step"})


class Claim(NamedTuple):
    note: Note
    words: Words
    cues: dict[str, list[range]]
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
    is_question: bool
    mood: str
    """What sort of statement it is: a `guess`, a `plan`, a `report` of work done, and so on."""
    signal: str
    """How plainly it says that something changes: `strong`, `weak` or `none`."""

    @property
    def is_cut_short(self) -> bool:
        return len(self.note.text) > MOST_CHARACTERS

    def opens_with(self, cue: str) -> bool:
        return cue in self.cues and self.cues[cue][0].start == 0

    def stems_at(self, places: frozenset[int]) -> set[str]:
        return {stem for stem, at in self.stems.items() if at in places} if places else set()

    def quote(self, value: Value) -> str:
        if value.kind == "literal":
            return str(value.amount)
        words = self.words
        inner = "".join(words.cased[at] + words.gaps[at + 1] for at in range(value.start, value.stop - 1))
        sign = words.gaps[value.start].strip()[-1:] if value.kind == "money" else ""
        percent = "%" * (value.kind == "share" and not value.unit)
        return sign.strip(",:;(") + inner + words.cased[value.stop - 1] + percent

    def phrase(self, cue: str) -> str:
        """The words of a cue, or "" if the sentence before handed it on."""
        return " ".join(self.words.at(at) for at in self.cues[cue][0]).strip()

    def spell(self, stems: Iterable[str]) -> str:
        """Up to three of the words that have these stems."""
        return " ".join(
            self.words.cased[at] for at in sorted(self.stems[stem] for stem in stems if stem in self.stems)[:3]
        )


class Sketch(NamedTuple):
    """Roughly what a claim would hold, from the note's words and cues alone, at a tenth of the cost."""

    note: Note
    cues: dict[str, list[range]]
    stems: frozenset[str]
    given_up: frozenset[str]
    has_amount: bool
    mood: str
    signal: str


class _Stems(dict[str, str]):
    """Each word's stem, worked out once. A word that says nothing of a subject has "", and a number "#"."""

    def __init__(self, meanings: Meanings, known: dict[str, str]) -> None:
        super().__init__(known)
        self.meanings = meanings

    def __missing__(self, word: str) -> str:
        stem = self[word] = _AMOUNT if word[0].isdecimal() else self.meanings.stem(word)
        return stem


class Claims(dict[int, Claim]):
    """The claim of the note at each place, which is read when it is first asked for."""

    def __init__(self, notes: Sequence[Note], lexicon: Lexicon) -> None:
        self._notes, self._common = notes, lexicon.function_words
        self._stems: dict[str, _Stems] = {}
        for language in {note.reading.language for note in notes}:
            meanings = meanings_of(language)
            silent = dict.fromkeys(self._common[language] | meanings.empty, "")
            self._stems[language] = _Stems(meanings, dict.fromkeys(meanings.value_words, _AMOUNT) | silent)
        for at, note in enumerate(notes):
            if "retraction" in note.reading.cues or "notice" in note.reading.cues:
                self._hand_on(at)

    def __missing__(self, at: int) -> Claim:
        language = self._notes[at].reading.language
        claim = self[at] = _read_claim(self._notes[at], self._common[language], self._stems[language])
        return claim

    def sketch(self, at: int) -> Sketch:
        note = self._notes[at]
        words, cues, language = note.reading
        words, cues, stem_of = words[:_MOST_WORDS], self[at].cues if at in self else cues, self._stems[language]
        stems = [*map(stem_of.__getitem__, words)]
        has_amount = _AMOUNT in stems
        if has_amount and "verb" in cues and (first := stems.index(_AMOUNT)) < cues["verb"][0].start:
            stems[first] += words[first]  # it says which thing is meant
        for cue in filter(_OFF_TOPIC.__contains__, cues):
            for found in cues[cue]:
                stems[found.start : found.stop] = [""] * len(found)
        given_up: list[str] = []
        for cue in filter(_GIVING_UP.__contains__, cues):
            found = cues[cue][0]
            if cue != "but_not" or ", not " in note.text:
                given_up += stems[: found.start][-3:] if cue == "gives_up_previous" else stems[found.stop :][:4]
        opening = words[0] if words else ""
        mood = "question" if is_question(note.text) else _mood(opening, cues, stem_of.meanings, has_amount)
        topic = frozenset(stems).difference(("", _AMOUNT))
        return Sketch(note, cues, topic, topic.intersection(given_up), has_amount, mood, _signal(cues))

    def _hand_on(self, at: int) -> None:
        """A bare "Scratch that." hands its cue on to the next sentence of the message, which says what holds now."""
        bare = self[at]
        if at + 1 < len(self._notes) and "retraction" in bare.cues and not (bare.stems or bare.values):
            full = self[at + 1]
            is_next = full.note.position == bare.note.position + 1 and full.note.turn == bare.note.turn
            if is_next and (full.stems or full.values):
                self[at] = bare._replace(cues={}, signal="none")
                self[at + 1] = full._replace(cues={"retraction": [range(0)]} | full.cues, signal="strong")


def _read_claim(note: Note, common: frozenset[str], stem_of: _Stems) -> Claim:
    text = note.text[:MOST_CHARACTERS].replace("’", "'")
    parts = _AROUND_WORDS.split(text)
    cased, gaps = parts[1::2], parts[::2]
    words = Words([*map(str.lower, cased)], cased, gaps)
    breaks = [at for at, gap in enumerate(gaps[1:-1], 1) if gap != " " and _BREAK.search(gap)]
    cues, meanings = _in_force(note.reading.cues, breaks), stem_of.meanings
    amounts = list(quantities(words, meanings))
    skipped = {at for cue in filter(_OFF_TOPIC.__contains__, cues) for found in cues[cue] for at in found}
    for value in amounts:
        skipped.update(range(value.start, value.stop))
    stems: dict[str, int] = {}
    for at, stem in enumerate(map(stem_of.__getitem__, words.lower)):
        if stem and at not in skipped:
            stems.setdefault(meanings.stem(words.lower[at]) if stem == _AMOUNT else stem, at)
    labels = _labels(amounts, words, cues) if amounts else []
    literals = list(_literals(text, parts))
    quoted = {at for value in literals for at in range(value.start, value.stop)}
    amounts = [value for value in amounts if value not in labels and value.start not in quoted]
    values = [*literals, *amounts, *_names(words, common, skipped | quoted)][:_MOST_VALUES]
    groups: dict[tuple[str, int], list[str]] = {}
    for stem in filter(meanings.groups.__contains__, stems):
        for group in meanings.groups[stem]:
            groups.setdefault(group, []).append(stem)
    if labels:
        names = {f"#{value.amount}": value.start for value in labels}
        stems = dict(sorted((stems | names).items(), key=lambda entry: entry[1]))
        groups[_LABELS] = list(names)
    given_up = denied = frozenset[int]()
    if "negation" in cues or not _GIVING_UP.isdisjoint(cues):
        stops = [*breaks, *(found.start for cue in _ENDS_A_PHRASE for found in cues.get(cue, ()))]
        ends = [*stops, *(found.start for found in cues.get("purpose", ()))]  # "instead of Y for Z" keeps Z
        given_up = _after(cues.get("gives_up_next", ()), ends) | _before(cues.get("gives_up_previous", ()), breaks)
        given_up |= _after([found for found in cues.get("but_not", ()) if found.start in breaks], ends)
        denied = _after([found for found in cues.get("negation", ()) if found.stop not in breaks], stops)
    verb = min(cues["verb"][0].start if "verb" in cues else len(cased), amounts[0].start if amounts else len(cased))
    scoped = {found.stop + step for found in cues["scope"] for step in range(3)} if "scope" in cues else ()
    asks = is_question(note.text)
    return Claim(
        note,
        words,
        cues,
        meanings,
        stems,
        values,
        frozenset([stem for stem, at in stems.items() if at < verb][:3]),
        frozenset([stem for stem, at in stems.items() if at in scoped] if scoped else ()),
        given_up,
        denied,
        groups,
        breaks,
        asks,
        "question" if asks else _mood(words.at(0), cues, meanings, bool(amounts)),
        _signal(cues),
    )


def _signal(cues: dict[str, list[range]]) -> str:
    return "strong" if not STRONG_CUES.isdisjoint(cues) else "none" if WEAK_CUES.isdisjoint(cues) else "weak"


def _in_force(cues: dict[str, list[range]], breaks: list[int]) -> dict[str, list[range]]:
    """A negated cue says nothing: "don't forget", "I don't want to change". A notice counts only as a heading."""
    if "notice" in cues and breaks and cues["notice"][0].stop <= breaks[0] <= _LONGEST_HEADING:
        cues = {"retraction": cues["notice"][:1]} | cues
    if "negation" not in cues or STRONG_CUES.isdisjoint(cues):
        return cues
    ends = _after([found for found in cues["negation"] if found.start or "hesitation" not in cues], breaks, reach=3)
    ends -= {found.stop for found in cues["negation"] if found.stop in breaks}
    kept = {cue: [found for found in cues[cue] if found.start not in ends or cue not in STRONG_CUES] for cue in cues}
    return {cue: found for cue, found in kept.items() if found}


def _mood(opening: str, cues: dict[str, list[range]], meanings: Meanings, has_amount: bool) -> str:
    for cue, mood in _MOODS.items():
        if cue in cues:
            return mood
    opens_with_time = "present" in cues and cues["present"][0].start == 0  # "Going forward, ..."
    if opening.endswith(meanings.report_endings) and "verb" not in cues and not opens_with_time:
        return "report"
    if "obligation" in cues or "choice" in cues or ("command" in cues and "verb" not in cues):
        return "rule" if "obligation" in cues else "request"
    return "figure" if has_amount else "fact" if "verb" in cues else "remark"


def _labels(amounts: list[Value], words: Words, cues: dict[str, list[range]]) -> list[Value]:
    """Numbers and dates that say which thing is meant, beside the value given for it: "Gallery 2 is at 19 degrees"."""
    verb = cues["verb"][0].start if "verb" in cues else 0
    labels = [
        value
        for value in amounts
        if (value.kind == "day" and value.stop <= verb)
        or (value.kind == "count" and value.start and words.cased[value.start - 1].istitle() and value.stop <= verb)
    ]
    return labels if len(labels) < len(amounts) else [value for value in labels if value.kind == "count"]


def _after(found: Iterable[range], stops: list[int], reach: int = 6) -> frozenset[int]:
    places: set[int] = set()
    for cue in list(found)[:4]:
        places.update(range(cue.stop, min([cue.stop + reach, *(stop for stop in stops if stop > cue.stop)])))
    return frozenset(places)


def _before(found: Iterable[range], breaks: list[int], reach: int = 6) -> frozenset[int]:
    places: set[int] = set()
    for cue in list(found)[:4]:
        places.update(range(max([cue.start - reach, *(stop for stop in breaks if stop < cue.start)]), cue.start))
    return frozenset(places)


def _literals(text: str, parts: list[str]) -> Iterator[Value]:
    """Quoted text, code, and names such as paths."""
    if _PLAIN_GAPS.issuperset(parts[:-1:2]) or not _MARK_OF_A_LITERAL.search(text):
        return
    place, offset = 0, len(parts[0])
    for match in _LITERAL.finditer(text):
        literal = match[match.lastindex or 0]
        if match.lastindex == 3:
            literal = literal.rstrip(".")
            if literal.isalnum() or literal[:1].isdecimal() or len(literal) < 4:
                continue
        edges = []
        for edge in match.span():
            while offset < edge and 2 * place + 2 < len(parts):
                offset += len(parts[2 * place + 1]) + len(parts[2 * place + 2])
                place += 1
            edges.append(place)
        yield Value("literal", literal.rstrip(",.") or literal, edges[0], edges[1], "quoted" * (match.lastindex != 3))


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
