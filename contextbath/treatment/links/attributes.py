"""Describe notes and pairs of notes by named attributes, of which `features` makes the model's input."""

from itertools import groupby
from typing import NamedTuple

from contextbath.treatment.links.claims import STRONG_CUES, WEAK_CUES, Claim, signal
from contextbath.treatment.links.comparison import Comparison, topic
from contextbath.treatment.links.rules import coverage

Attributes = dict[str, str | int | float | tuple[str, ...]]
"""A tuple has any number of values, and "" has none. A float is a measure, which the model scales."""

_BOTH_HOLD = ("confirmation", "addition", "continuity", "proposal", "declined", "condition", "history", "restatement")
_OTHER = ("emphasis", "consequence", "cause", "cleared", "choice", "obligation", "announcement", "negation", "anaphor")
_CUES = frozenset((*STRONG_CUES, *WEAK_CUES, *_BOTH_HOLD, *_OTHER, "command", "reversal", "own_change"))


class Standing(NamedTuple):
    """Where an earlier note stands among the candidates of a later one."""

    setting: str
    distance: int
    overlap: float
    best_overlap: float
    best_later: float
    """The greatest overlap of the earlier note with any later one."""
    rare: int
    """How many stems the two share with no other note."""
    nearer: list[Comparison]
    """The candidates that stand between the two."""
    lead: str
    """The signal of the sentence before the later note, in its message."""


def of_note(claim: Claim) -> Attributes:
    words = tuple(filter(str.isalpha, claim.words.lower[:30]))
    return {
        "speaker": claim.note.speaker,
        "kind": claim.note.kind,
        "act": claim.act,
        "signal": signal(claim.cues),
        "cue": tuple(filter(_CUES.__contains__, claim.cues)),
        "stems": min(len(claim.stems), 10) // 2 * 2,
        "clauses": min(len(claim.breaks), 2) + 1,
        "has": tuple(sorted({value.kind for value in claim.values})),
        "form": "pinned" if claim.note.is_pinned else "lead-in" if claim.note.text.endswith(":") else "",
        "word": words,
        "first word": words[:1],
    }


def of_pair(pair: Comparison, standing: Standing) -> Attributes:
    old, new, count = pair.old, pair.new, len(pair.shared)
    overlap, distance, nearer = standing.overlap, standing.distance, standing.nearer
    is_best = count > 0 and overlap >= standing.best_overlap
    own = [other for other in nearer if other.old.note.speaker == old.note.speaker]
    attributes: Attributes = {
        "pair": 1.0,
        "setting": standing.setting,
        "speakers": f"{old.note.speaker} then {new.note.speaker}",
        "turns": "" if new.note.speaker == "notes" else min(new.note.turn - old.note.turn, 7),
        "distance": distance if distance < 3 else "near" if distance < 7 else "far",
        "lead": standing.lead,
        "signal": signal(new.cues),
        "cue": tuple(filter(_CUES.__contains__, new.cues)),
        "old marks": tuple(cue for cue in ("obligation", "negation", "gives_up_next", "using") if cue in old.cues),
        "old act": old.act,
        "new act": new.act,
        "kinds": f"{old.note.kind} then {new.note.kind}",
        "old kind": old.note.kind,
        "latest of its act": all(other.old.act != old.act for other in own),
        "shared": min(count, 4),
        "rare": min(standing.rare, 3),
        "overlap": "none" if not count else "low" if overlap < 0.25 else "mid" if overlap < 0.5 else "high",
        "match": "best" if is_best else "some" if count else "none" if standing.best_overlap else "orphan",
        "best for old": count > 0 and overlap >= standing.best_later,
        "cosine": 2.0 * overlap,
        "behind the best": 2.0 * (standing.best_overlap - overlap),
        "behind the best for old": 2.0 * max(0, standing.best_later - overlap),
        "values": _values(pair),
        "rivals": tuple(pair.rivals),
        "difference": _difference(pair),
        "repeated": tuple(before.kind for before, _ in pair.repeated),
        "gives up": coverage({stem for stem, at in new.stems.items() if at in new.given_up}, pair.shared),
        "new rest": min(len(new.stems) - count, 3),
    }
    return attributes | (_of_change(pair, own) if pair.changed else {}) | (_of_wording(pair) if count else {})


def _values(pair: Comparison) -> str:
    if pair.dropped_values:
        return "dropped"
    repeated = any(not before.is_name and before.kind != "day" for before, _ in pair.repeated)
    if any(not before.is_name for before, _ in pair.changed):
        return "mixed" if repeated else "changed"
    if repeated or pair.changed:
        return "repeated" if repeated else "renamed"
    has_old, has_new = (any(not value.is_name for value in claim.values) for claim in (pair.old, pair.new))
    return "unlike" if has_old and has_new else "only old" if has_old else "only new" if has_new else "none"


def _difference(pair: Comparison) -> str:
    """The plainest way in which the two differ."""
    ways = {
        "given up": pair.dropped or pair.dropped_values,
        "amount": any(not before.is_name for before, _ in pair.changed),
        "rival word": "alternatives" in pair.rivals or "opposites" in pair.rivals,
        "denial": pair.flipped,
        "name": pair.changed,
        "words": 0 < len(pair.shared) < min(len(pair.old.stems), len(pair.new.stems)),
        "says more": pair.shared,
    }
    return next((way for way, holds in ways.items() if holds), "all")


def _of_change(pair: Comparison, nearer: list[Comparison]) -> Attributes:
    before, after = pair.changed[0]
    ours, theirs = topic(pair.old, before), topic(pair.new, after)
    ratio = ""
    if not (isinstance(before.amount, str) or isinstance(after.amount, str)) and before.kind != "day":
        low, high = sorted((before.amount, after.amount))
        ratio = "under 2" if high < 2 * low else "under 6" if high < 6 * low else "large"
    taken = [value for other in nearer for _, value in other.changed + other.repeated]
    return {
        "changed": tuple(a.kind if a.kind == b.kind else f"{a.kind} to bare" for a, b in pair.changed),
        "changes": min(len(pair.changed), 3),
        "latest of its kind": any(value not in taken for _, value in pair.changed),
        "said since": any(after == value for other in nearer for _, value in other.repeated),
        "same unit": bool(before.unit) and before.unit == after.unit,
        "same role": pair.old.words.at(before.start - 1) == pair.new.words.at(after.start - 1),
        "topics": f"{coverage(ours, theirs)} and {coverage(theirs, ours)}",
        "ratio": ratio,
        "word before value": pair.new.words.at(after.start - 1),
    }


def _of_wording(pair: Comparison) -> Attributes:
    old, new, shared = pair.old, pair.new, pair.shared
    old_order, new_order = ([stem for stem in claim.stems if stem in shared] for claim in (old, new))
    old_slots, new_slots = ({c.words.at(at - 1) for s, at in c.stems.items() if s not in shared} for c in (old, new))
    step = new.meanings.modifier_offset
    old_own, new_own = ({at for stem, at in claim.stems.items() if stem not in shared} for claim in (old, new))
    modified = [(old.stems[stem] + step in old_own, new.stems[stem] + step in new_own) for stem in old_order]
    return {
        "share of old": 2.0 * len(shared) / len(old.stems),
        "share of new": 2.0 * len(shared) / len(new.stems),
        "rests": f"{min(len(old_own), 2)} and {min(len(new_own), 2)}",
        "old rest": min(len(old_own), 3),
        "old shape": _shape(old, shared),
        "new shape": _shape(new, shared),
        "subjects": f"{coverage(old.subject, shared)} and {coverage(new.subject, shared)}",
        "scopes": f"{coverage(old.scope, shared)} and {coverage(new.scope, shared)}",
        "modifiers": ("none", "new", "old", "both")[max(2 * ours + theirs for ours, theirs in modified)],
        "flipped": f"{'new' if new.denied else 'old'} {coverage(shared, pair.flipped)}" if pair.flipped else "",
        "same order": old_order == new_order if len(shared) > 1 else "",
        "same opening": sum(old.words.lower[:size] == new.words.lower[:size] for size in (1, 2, 3)),
        "word before both": tuple(sorted(old_slots & new_slots - {""})),
        "word before shared": new.words.at(new.stems[new_order[0]] - 1),
        "word after shared": new.words.at(new.stems[new_order[-1]] + 1),
        "shared clause": min(sum(at <= new.stems[new_order[0]] for at in new.breaks), 1) if new.breaks else "",
    }


def _shape(claim: Claim, shared: set[str]) -> str:
    """The order of its shared words and its own: "own shared" often names another subject."""
    runs = [is_shared for is_shared, _ in groupby(claim.stems, shared.__contains__)]
    return " ".join("shared" if is_shared else "own" for is_shared in runs[:3])


def of_remainder(pair: Comparison) -> Attributes:
    """Does the old note also say something that the new one leaves alone?"""
    old = pair.old
    touched = [before for before, _ in pair.changed + pair.repeated] + pair.dropped_values
    spare = tuple(value.kind for value in old.values if value not in touched)
    joints = old.cues.get("conjunction", ())
    return {
        "pair": 1.0,
        "speaker": old.note.speaker,
        "joints": min(len(old.breaks) + len(joints), 2),
        "joint": tuple(old.words.at(found.start) for found in joints),
        "spare": min(len(spare), 2),
        "spare kind": spare,
        "touched": bool(touched),
        "rest": min(len(old.stems) - len(pair.shared), 7),
        "scopes": min(len(old.cues.get("scope", ())), 2),
        "old cue": tuple(
            cue for cue in ("hedge", "reason", "gives_up_next", "retraction", "change") if cue in old.cues
        ),
    }
