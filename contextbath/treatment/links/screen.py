"""In a long context nearly no note corrects another, so a look at words and cues picks the few pairs worth reading."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from operator import ne

from contextbath.treatment.judge.notes import Note
from contextbath.treatment.links.claims import DECIDING, STATING, UNSETTLED, Sketch
from contextbath.treatment.links.conversation import FEW_WORDS, REACH_OF_A_GUESS, REACH_OF_A_HINT

_NOTES_A_STEM = 4
_JUST_BEFORE = 6
_NEAR = 20
_RARE = 6
_SHORT_SERIES = 3
# A form of sentence is a formula once this many notes have it, and this share of them all.
_FORMULA, _FORMULA_SHARE = 12, 0.005
_SETTLING = frozenset({"cleared", "cause", "negation"})
_TURNING = frozenset({"consequence", "revert", "resize", "change", "hesitation"})
_OBJECTING = frozenset({"retraction", "notice", "hesitation"})
_EVENTFUL = _OBJECTING | {"hedge", "intent", "own_change", "using", "instead_of", "revert", "resize", "diagnosis"}
_ASSERTING = STATING | DECIDING


def eventful(notes: Sequence[Note]) -> list[int]:
    """The places of all notes but the plain narration of a run, which neither corrects nor is corrected."""
    # A person who speaks once only sets the task.
    speaks_once = len({note.turn for note in notes if note.speaker == "person"}) == 1
    narrators = ("agent", "person") if speaks_once else ("agent",)
    places: set[int] = set()
    subjects: dict[tuple[str, ...], int] = {}
    guess = -REACH_OF_A_HINT
    for at, note in enumerate(notes):
        words, cues, _ = note.reading
        if note.speaker not in narrators or not note.is_in_a_run or not _EVENTFUL.isdisjoint(cues):
            places.add(at)
            guess = at if "hedge" in cues else guess
            if "retraction" in cues or (note.speaker == "person" and not _OBJECTING.isdisjoint(cues)):
                places.update(range(max(0, at - _JUST_BEFORE), min(at + 2, len(notes))))
        elif at - guess < REACH_OF_A_HINT and ("cleared" in cues or "negation" in cues):
            places.add(at)
        if "verb" in cues and cues["verb"][0].start > 1:
            first = subjects.setdefault(tuple(words[1 : cues["verb"][0].stop]), at)
            places.update((first, at) if first != at else ())
    return sorted(places)


def formulaic(sketches: Mapping[int, Sketch]) -> set[int]:
    """The notes that fill in a much used form. Their cues and most of their words are only how the list is written."""
    forms = {at: (len(sketch.note.reading.words), *sketch.cues) for at, sketch in sketches.items()}
    counts, least = Counter(forms.values()), max(_FORMULA, _FORMULA_SHARE * len(forms))
    return {at for at, form in forms.items() if counts[form] >= least and "retraction" not in form}


def leads(sketches: Mapping[int, Sketch], spread: Counter[str], formulas: set[int]) -> dict[int, list[int]]:
    """For some notes, the earlier ones that they may have a link to."""
    recurring = {stem for stem, count in spread.items() if count > 1}
    rare_stems = {stem for stem in recurring if spread[stem] <= _RARE}
    # Notes with the same wording are twins: they differ only in values, and in words that no other note has.
    wordings = [sketch.stems & recurring for sketch in sketches.values()]
    series = Counter(wordings)
    twins: defaultdict[frozenset[str], list[int]] = defaultdict(list)
    places: defaultdict[str, list[int]] = defaultdict(list)
    found, guess = {}, -_NEAR
    for (at, new), wording in zip(sketches.items(), wordings, strict=True):
        olds, same = set[int](), twins[wording]
        if at in formulas:
            is_short, is_last = series[wording] <= _SHORT_SERIES, series[wording] == len(same) + 1
            for group in (same[-_NOTES_A_STEM if is_last else -1 :], *map(places.__getitem__, wording & rare_stems)):
                for old in reversed(group):
                    if old not in formulas or _follows(sketches[old], new, is_short, is_last):
                        olds.add(old)
                        break
        else:
            for stem in _rarest(new, wording, spread):
                olds.update(places[stem][-_NOTES_A_STEM:])
            if _is_alert(new) or (at - guess <= REACH_OF_A_GUESS and not _SETTLING.isdisjoint(new.cues)):
                first = at - _NEAR
                olds.update([old for stem in wording for old in places[stem][-_NOTES_A_STEM:] if old >= first])
                if "retraction" in new.cues:
                    olds.update(sketches.keys() & range(at - _JUST_BEFORE, at))
        if olds and (linkable := [old for old in olds if could_link(sketches[old], new, at - old)]):
            found[at] = linkable
        guess = at if new.mood == "guess" else guess
        same.append(at)
        for stem in wording:
            places[stem].append(at)
    return found


def _follows(old: Sketch, new: Sketch, is_short: bool, is_last: bool) -> bool:
    """Of a long series of values for one thing, only the last is linked, and any that says it is a change."""
    if old.cues.keys() != new.cues.keys():
        return is_short or (old.stems == new.stems and (is_last or old.signal == "none" != new.signal))
    # Two fillings of one form that differ in several places are about two things.
    return (is_short or is_last) and sum(map(ne, old.note.reading.words, new.note.reading.words)) == 1


def _rarest(new: Sketch, wording: frozenset[str], spread: Counter[str]) -> Collection[str]:
    """A note that says nearly the same, however long ago, has one of these stems."""
    spare = FEW_WORDS - len(new.stems) + len(wording)
    if spare < 0 or (new.mood not in _ASSERTING and new.signal == "none"):
        return ()
    return sorted(sorted(wording), key=spread.__getitem__)[: spare + 1]


def _is_alert(new: Sketch) -> bool:
    if new.given_up or "retraction" in new.cues:
        return True
    if new.note.speaker == "agent":
        return (new.has_amount and new.signal != "none") or _turns(new)
    return new.has_amount or new.signal != "none"


def _turns(new: Sketch) -> bool:
    cues = new.cues
    if _TURNING.isdisjoint(cues):
        return False
    opens = any(cue in cues and cues[cue][0].start == 0 for cue in ("change", "hesitation"))
    return opens or "revert" in cues or "resize" in cues or ("consequence" in cues and "intent" in cues)


def could_link(old: Sketch, new: Sketch, distance: int) -> bool:
    """What `conversation` and `doubts` ask of a link, as far as it shows in a sketch."""
    shared, cues, speaker = len(old.stems & new.stems), new.cues, new.note.speaker
    if speaker != "notes" and old.note.text.endswith(":"):
        return False
    is_open_to_agents = old.note.speaker != "person" and old.mood not in ("question", "step")
    if "retraction" in cues and (speaker != "agent" or is_open_to_agents):
        return shared > 0 or distance <= (2 if speaker == "agent" else _JUST_BEFORE)
    if shared < 1 + (distance > _NEAR):
        return False
    is_announced = new.signal != "none" and cues.keys() != old.cues.keys()
    is_other_turn = old.note.turn != new.note.turn
    if max(len(old.stems), len(new.stems)) - shared <= min(FEW_WORDS, shared):
        decides = old.mood in DECIDING and new.mood in DECIDING and (is_other_turn or speaker == "notes")
        states = old.mood in STATING and new.mood in STATING and "verb" in old.cues and "verb" in cues
        if decides or states or (new.signal != "none" and speaker != "agent"):
            return True
    is_close = 2 * shared >= min(len(old.stems), len(new.stems))
    if old.mood == "guess" and new.mood not in UNSETTLED and distance <= REACH_OF_A_GUESS:
        return "cleared" in cues or (is_close and not _SETTLING.isdisjoint(cues))
    if not (is_other_turn or speaker == "notes" or "hesitation" in cues or is_close):
        return False
    gives_up = not old.stems.isdisjoint(new.given_up - old.given_up)
    has_amounts = old.has_amount and new.has_amount
    if not (is_close or gives_up or distance <= _JUST_BEFORE):
        return False
    if speaker == "notes":
        differs = new.mood in _ASSERTING and (has_amounts or ("negation" in cues) != ("negation" in old.cues))
        return gives_up or (is_close and differs) or (is_announced and (is_close or has_amounts))
    if speaker == "person":
        if not is_announced:
            return is_other_turn and old.note.speaker == "person" and (gives_up or has_amounts)
        objects = is_close or (new.signal == "strong" and old.mood in DECIDING)
        return gives_up or has_amounts or (is_other_turn and objects)
    if not is_open_to_agents or new.mood in UNSETTLED:
        return False
    if is_other_turn and (old.mood == "plan" or "own_change" in old.cues) and distance <= REACH_OF_A_HINT:
        return gives_up or _turns(new)
    is_measured_again = is_announced and has_amounts and is_close and "verb" in old.cues
    return is_measured_again or (is_other_turn and old.mood in DECIDING and gives_up)
