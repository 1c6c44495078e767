"""For each note, the few earlier ones that it might correct or contradict. No step compares all pairs."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from functools import cache
from itertools import chain
from operator import ne

from contextbath.treatment.judge.notes import Note
from contextbath.treatment.links.claims import Claim, Claims, signal

Found = dict[int, set[int]]
# Beyond this many notes a context is long, and is screened.
_MOST_SEARCHED = {"notes": 160, "chat": 64, "run": 24}
_NOTES_A_KEY = 6
_MOST_KEYS = 16
_BY_WORDING, _BY_NEARNESS, _BY_KIND = 4, 5, 2
_NEAR = 20
_RELATED, _CLOSE, _VERY_CLOSE, _NEARLY_THE_SAME = 0.2, 0.35, 0.45, 0.6
_RARE = 12
_MOST_INSTRUCTIONS = 60
_SHORT_SERIES = 3
_FINDINGS = frozenset({"cleared", "cause"})
_TAKING_BACK = frozenset({"retraction", "instead_of", "alternative", "revert", "withdrawal", "diagnosis", "cleared"})
_NAMES_A_VALUE = re.compile(r"""[`"“‘@]|['’](?<!\w.)|\w_|_\w""")
_NAME = re.compile(r" [A-ZÀ-Ý]\w")


class Wording:
    """How alike the words of two notes are."""

    def __init__(self, stems: Mapping[int, Collection[str]]) -> None:
        self.stems = stems
        self.spread = spread = Counter(chain.from_iterable(stems.values()))
        """How many notes have each stem."""
        self._weight = weight = cache(lambda stem: 1 / math.sqrt(math.log2(1 + max(1, spread[stem] - 1))))
        self._size = cache(lambda at: math.sqrt(math.fsum(map(weight, stems[at]))) or 1)

    def overlap(self, old: int, new: int) -> float:
        """The cosine of two notes' stems, in which a rare stem counts for more."""
        shared = math.fsum(map(self._weight, filter(self.stems[old].__contains__, self.stems[new])))
        return round(shared / (self._size(old) * self._size(new)), 6)

    def closest(self, olds: Collection[int], new: int, most: int, least: float) -> list[int]:
        ranked = sorted((self.overlap(old, new), old) for old in olds)
        return [old for overlap, old in ranked[-most:] if overlap >= least]


def setting_of(note: Note) -> str:
    return "notes" if note.speaker == "notes" else "run" if note.is_in_a_run else "chat"


def is_long(claims: Claims) -> bool:
    return len(claims.notes) > _MOST_SEARCHED[setting_of(claims.notes[-1])]


def is_alert(claim: Claim) -> bool:
    """Might it correct a note with which it shares few words? Most of what an agent says does not."""
    if claim.note.speaker in ("person", "notes"):
        return True
    has_cue = signal(claim.cues) == "strong" or not _FINDINGS.isdisjoint(claim.cues) or "consequence" in claim.cues
    return has_cue and claim.act not in ("step", "question")


def search(claims: Claims) -> tuple[Found, Wording]:
    """In a short context: the notes with most words in common, with a value of the same kind, or just before."""
    wording = Wording({at: claims[at].stems for at in range(len(claims.notes))})
    index: defaultdict[Hashable, list[int]] = defaultdict(list)
    found: Found = {}
    for at in wording.stems:
        claim = claims[at]
        sharing = {old for stem in [*claim.stems][:_MOST_KEYS] for old in index[stem][-_NOTES_A_KEY:]}
        found[at] = set(wording.closest(sharing, at, _BY_WORDING, _CLOSE))
        near = {old for old in range(max(0, at - _NEAR), at) if _are_apart(claims[old], claim)}
        if is_alert(claim):
            found[at].update(wording.closest(sharing & near, at, _BY_WORDING, 0))
            guesses = [("guess",)] * (claim.act not in ("question", "step", "request"))
            for key in (*_kinds(claim), *guesses):
                found[at].update([old for old in index[key][-_NOTES_A_KEY:] if old in near][-_BY_KIND:])
            if signal(claim.cues) != "none" or "consequence" in claim.cues:
                found[at].update(near.intersection(range(at - _BY_NEARNESS, at)))
        else:
            found[at].update(old for old in sharing & near if claims[old].act == "guess")
        for key in (*claim.stems, *_kinds(claim), (claim.act,)):
            index[key].append(at)
    return found, wording


def _are_apart(old: Claim, new: Claim) -> bool:
    """Within one message, people seldom correct themselves without saying so."""
    is_one_message = old.note.turn == new.note.turn and new.note.speaker != "notes"
    return not is_one_message or "retraction" in new.cues or "hesitation" in new.cues


def _kinds(claim: Claim) -> Iterator[Hashable]:
    speaker = claim.note.speaker
    yield from dict.fromkeys((speaker, value.kind) for value in claim.values if value.kind != "literal" or value.unit)
    yield from (group for group in claim.groups if group[0] in ("alternatives", "opposites"))


def screen(claims: Claims) -> tuple[Found, Wording]:
    """In a long context nearly no note corrects another, so words and cues alone pick the few that are read."""
    notes = claims.notes
    stem_of = {language: claims.stems(language).__getitem__ for language in {n.reading.language for n in notes}}
    stems = [frozenset(filter(None, map(stem_of[n.reading.language], n.reading.words[:70]))) for n in notes]
    wording = Wording(dict(enumerate(stems)))
    recurring = {stem for stem, count in wording.spread.items() if count > 1}
    rare = {stem for stem in recurring if wording.spread[stem] <= _RARE}
    # A series is the notes that differ only in numbers, and in words that no other note has.
    forms = [own & recurring for own in stems]
    lengths = Counter(forms)
    series: defaultdict[frozenset[str], list[int]] = defaultdict(list)
    index: defaultdict[str, list[int]] = defaultdict(list)
    instructions: list[int] = []
    found: Found = {}
    for at, (note, form) in enumerate(zip(notes, forms, strict=True)):
        cues, earlier, olds = note.reading.cues, series[form], []
        if lengths[form] > _SHORT_SERIES:
            olds = [old for old in earlier[-1:] if _ends_a_series(notes[old], note, len(earlier) + 1 == lengths[form])]
        else:
            if least := _least_overlap(note):
                sharing = {old for stem in form & rare for old in index[stem][-_BY_WORDING:]}
                sharing.update(earlier, range(max(0, at - _BY_NEARNESS), at) if least < _CLOSE else ())
                olds = wording.closest([old for old in sharing if _may_correct(notes[old], note)], at, 2, least)
            if note.speaker != "agent" and (
                "retraction" in cues or _hesitates(note) or claims.follows_a_retraction(at)
            ):
                olds += [old for old in range(max(0, at - _BY_NEARNESS), at) if notes[old].speaker == note.speaker][-3:]
        if _may_instruct(note) and (note.speaker == "person" or lengths[form] <= _SHORT_SERIES):
            things = form & claims.stems(note.reading.language).meanings.things
            alike = [old for old in instructions[-_MOST_INSTRUCTIONS:] if len(form & forms[old]) > 1]
            alike = [old for old in alike if _may_correct(notes[old], note)]
            olds += wording.closest(alike, at, 3, 0) + [old for old in alike if things and things <= forms[old]][-3:]
            olds += [old for old in alike if len(things & forms[old]) > 1][-2:]
            instructions.append(at)
        if olds:
            found[at] = set(olds)
        earlier.append(at)
        for stem in form & rare:
            index[stem].append(at)
    return found, wording


def _ends_a_series(old: Note, new: Note, is_last: bool) -> bool:
    """Of many values for one thing only the last is compared, and any that says it is a change."""
    if old.reading.cues.keys() < new.reading.cues.keys():
        return signal(old.reading.cues) == "none" != signal(new.reading.cues)
    is_statement = is_last and new.speaker != "agent" and new.kind not in ("guess", "done")
    return is_statement and sum(map(ne, old.reading.words, new.reading.words)) == 1


def _least_overlap(note: Note) -> float:
    """The plainer its cue, the fewer words a note must share. At 0 it is not looked up."""
    cues = note.reading.cues
    if not _TAKING_BACK.isdisjoint(cues):
        return _VERY_CLOSE if note.speaker == "agent" else _CLOSE if note.is_in_a_run else _RELATED
    if note.speaker == "agent":
        return 0
    if note.speaker == "notes" or signal(cues) != "none":
        return _VERY_CLOSE if note.is_in_a_run else _CLOSE
    return _NEARLY_THE_SAME


def _hesitates(note: Note) -> bool:
    """ "Actually, polars." """
    return "hesitation" in note.reading.cues and "emphasis" in note.reading.cues and len(note.reading.words) < _NEAR


def _may_correct(old: Note, new: Note) -> bool:
    if new.speaker == "notes" or "retraction" in new.reading.cues:
        return True
    return old.turn != new.turn and not (old.speaker == "person" and new.speaker == "agent")


def _may_instruct(note: Note) -> bool:
    """A standing instruction quotes a value, or names a thing to use. It can be changed long after."""
    if note.speaker == "agent" or note.is_in_a_run:
        return False
    return bool(_NAMES_A_VALUE.search(note.text) or ("using" in note.reading.cues and _NAME.search(note.text)))
