"""The named rules. Each gives the form in which it finds a pair, or abstains with "". The model weighs that."""

from collections.abc import Callable

from contextbath.treatment.links.claims import MOST_CHARACTERS, Claim, places, signal
from contextbath.treatment.links.comparison import Comparison, topic

_CHOOSING = ("plan", "request", "rule")
_ONE_THING = ("same thing", "same job")


def coverage(stems: set[str] | frozenset[str], shared: set[str]) -> str:
    return "absent" if not stems else "shared" if stems <= shared else "apart" if stems.isdisjoint(shared) else "mixed"


def _named_choice(pair: Comparison) -> str:
    """The later note gives up something that the earlier one has: "X instead of Y"."""
    new = pair.new
    if not (pair.dropped or pair.dropped_values):
        return ""
    given_up = {stem for stem, at in new.stems.items() if at in new.given_up}
    how = "instead" if "instead_of" in new.cues else "before" if "gives_up_previous" in new.cues else "after"
    return f"{how} {'value' if pair.dropped_values else coverage(given_up, pair.shared)}"


def _restated(pair: Comparison) -> str:
    """The same sentence again, with one thing different."""
    before, after = (_own_places(claim, pair) for claim in (pair.old, pair.new))
    if not pair.shared or max(len(before), len(after)) > 2:
        return ""
    if not before and not after:
        return "value" if len(pair.changed) == 1 else "opposite" if pair.flipped or pair.dropped else ""
    if pair.changed and not pair.changed[0][0].is_name:
        return "" if before and after else "value in other words"
    if not (before and after):
        return ""
    is_object = _is_object(pair.old, before, pair) and _is_object(pair.new, after, pair)
    return "choice" if is_object else ""


def _own_places(claim: Claim, pair: Comparison) -> list[int]:
    cued = places(claim.cues, ("permission", "withdrawal", "alternative", "gives_up_next", "intent"))
    return [at for stem, at in claim.stems.items() if stem not in pair.shared and at not in cued]


def _is_object(claim: Claim, own: list[int], pair: Comparison) -> bool:
    """The words follow "use", or all the shared ones. Elsewhere they name another subject."""
    return _is_used(claim, own[0]) or own[0] > max(claim.stems[stem] for stem in pair.shared)


def _is_used(claim: Claim, at: int) -> bool:
    return any(0 <= at - found.stop <= 1 for cue in ("using", "intent") for found in claim.cues.get(cue, ()))


def _changed_instruction(pair: Comparison) -> str:
    """Two quoted values for one thing, or two tools for one job: start tables with "a", and later with "b"."""
    old, new = pair.old, pair.new
    for before, after in pair.changed:
        if before.kind == "literal":
            ours, theirs = topic(old, before), topic(new, after)
            apart = (ours ^ theirs) & new.meanings.things
            if not apart and len(ours & theirs) > 1:
                return "same thing" if ours & new.meanings.things else "same words"
            groups = [set(stems) for claim in (old, new) for stems in claim.groups.values()]
            if ours & theirs and not any(group & apart and group & ours and group & theirs for group in groups):
                return "thing unsaid" if apart and (ours <= theirs or theirs <= ours) else ""
        elif before.kind == "name" and _is_used(old, before.start) and _is_used(new, after.start):
            framing = places(new.cues, ["framing"])
            job = [stem for stem in pair.shared if new.stems[stem] > after.start and new.stems[stem] not in framing]
            return "same job" if job else ""
    return ""


def _other_cause(pair: Comparison) -> str:
    """A guess, and then a finding that denies it or names another cause."""
    new = pair.new
    if pair.old.act != "guess" or new.act in ("question", "step") or "confirmation" in new.cues:
        return ""
    finding = next((cue for cue in ("diagnosis", "cleared", "negation", "cause") if cue in new.cues), "")
    return finding and f"{finding} {'of it' if pair.shared else 'of another'}"


def _afterthought(pair: Comparison) -> str:
    """A few words that take back a choice: "Use pyarrow." "Actually, polars." """
    old, new = pair.old, pair.new
    takes_back = "retraction" in new.cues or "alternative" in new.cues or new.opens_with("emphasis")
    if not takes_back or len(new.stems) > 2 or pair.shared or old.note.speaker != new.note.speaker:
        return ""
    if pair.changed or "alternatives" in pair.rivals:
        return "value"
    return "choice" if old.act in _CHOOSING and new.stems and new.act != "question" else ""


def _changed_slot(pair: Comparison) -> str:
    """A person gives a day, a time, a place or a count, and in a later turn gives another."""
    old, new = pair.old, pair.new
    if not (old.note.speaker == new.note.speaker == "person") or old.note.turn == new.note.turn:
        return ""
    for before, after in sorted(pair.changed, key=lambda change: change[0].kind not in ("day", "clock")):
        roles = {new.meanings.roles.get(c.words.at(v.start - 1), "") for c, v in ((old, before), (new, after))}
        if before.kind == after.kind and (before.kind != "name" or (len(roles) == 1 and any(roles))):
            return before.kind if before.kind in ("day", "clock", "name") else "amount"
    return ""


def _declined_proposal(pair: Comparison) -> str:
    """An idea that was turned down changes nothing."""
    cues = pair.new.cues
    if pair.old.act == "guess" or any(cue in cues for cue in ("retraction", "revert", "consequence")):
        return ""
    proposed = cues["proposal"][0].start if "proposal" in cues else MOST_CHARACTERS
    objects = any(at > proposed for at in places(cues, ("contrast", "continuity", "negation")))
    if "declined" in cues or "proposal" not in cues or pair.new.act == "question":
        return "declined" * ("declined" in cues)
    return "objected to" if objects else "proposed"


def _only_asked(pair: Comparison) -> str:
    """A person often asks for a change with a question. Nobody else's question changes anything."""
    new = pair.new
    may_ask_for_it = new.note.speaker == "person" and ("proposal" not in new.cues or pair.changed)
    return "asked" if new.act == "question" and not may_ask_for_it else ""


def _other_scope(pair: Comparison) -> str:
    """A note on another thing, another setting or a special case leaves the other standing."""
    old, new = pair.old, pair.new
    if old.act == "guess" or "retraction" in new.cues or not pair.shared or _changed_instruction(pair) in _ONE_THING:
        return ""
    verbs = {claim.words.at(claim.cues["verb"][0].start) if "verb" in claim.cues else "" for claim in (old, new)}
    if len(verbs) == 1 and any(verbs) and old.subject and new.subject and not (old.subject | new.subject) & pair.shared:
        return "subject"
    if signal(new.cues) == "strong":
        return ""
    for claim in (new, old):
        settings = (stem for (name, _), stems in claim.groups.items() if name == "settings" for stem in stems)
        if any(stem not in pair.shared for stem in settings):
            return "setting"
    if not (pair.changed or pair.flipped) or max(len(old.stems), len(new.stems)) > len(pair.shared) + 2:
        return ""
    forms = {_qualifier(claim, pair, side) for side, claim in enumerate((old, new))}
    return max(forms) if signal(new.cues) == "none" else ""


def _qualifier(claim: Claim, pair: Comparison, side: int) -> str:
    """What else than the value that differs is only in this note: "on Sundays", "the guest form"."""
    values = sorted((change[side] for change in pair.changed), key=lambda value: value.is_name or value.kind == "day")
    own = {at for stem, at in claim.stems.items() if stem not in pair.shared}
    own |= {value.start for value in claim.values if value.kind == "day" and not pair.repeated}
    own -= {at for value in values[:1] for at in range(value.start, value.stop)}
    if any(found.stop + step in own for found in claim.cues.get("scope", ()) for step in (0, 1)):
        return "phrase"
    return "modifier" if any(claim.stems[s] + claim.meanings.modifier_offset in own for s in pair.shared) else ""


def _addition(pair: Comparison) -> str:
    new = pair.new
    adds = "also" in new.cues or any(found.stop == len(new.words.lower) for found in new.cues.get("addition", ()))
    if not adds or pair.old.act == "guess" or pair.flipped or "retraction" in new.cues:
        return ""
    if new.opens_with("addition") and _changed_instruction(pair) in _ONE_THING:  # "Also," only opens a new topic
        return ""
    return "added" if signal(new.cues) == "none" else "added with a change"


Rule = Callable[[Comparison], str]
# Of two that speak for a correction, the first gives it its name.
FOR_A_CORRECTION: dict[str, Rule] = {
    "named-choice": _named_choice,
    "restated": _restated,
    "changed-instruction": _changed_instruction,
    "other-cause": _other_cause,
    "afterthought": _afterthought,
    "changed-slot": _changed_slot,
}
AGAINST_A_LINK: dict[str, Rule] = {
    "declined-proposal": _declined_proposal,
    "only-asked": _only_asked,
    "other-scope": _other_scope,
    "addition": _addition,
}
RULES = FOR_A_CORRECTION | AGAINST_A_LINK
