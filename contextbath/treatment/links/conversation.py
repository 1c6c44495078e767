"""What a link needs in a run or a long chat, where nearly every sentence narrates, asks or repeats.

The scorer learned from cases that are dense in corrections, so here it only ranks the pairs that have such evidence.
"""

from contextbath.treatment.links.claims import DECIDING, STATING, STRONG_CUES, UNSETTLED, WEAK_CUES, Claim
from contextbath.treatment.links.comparison import Comparison

FEW_WORDS = 2
REACH_OF_A_GUESS = 15
REACH_OF_A_HINT = 10


def might_link(pair: Comparison, distance: int) -> bool:
    return shows_a_correction(pair, distance) or hints_at_a_correction(pair, distance) or shows_a_contradiction(pair)


def shows_a_correction(pair: Comparison, distance: int) -> bool:
    old, new = pair.old, pair.new
    if not (old.stems or old.values) or old.note.text.endswith(":"):
        return False
    if old.mood == "guess" and distance <= REACH_OF_A_GUESS and _refutes(pair):
        return True
    if new.note.speaker == "person":
        return _person_corrects(pair, distance)
    return old.note.speaker != "person" and new.mood != "guess" and _agent_corrects(pair, distance)


def hints_at_a_correction(pair: Comparison, distance: int) -> bool:
    """Less than `shows_a_correction`, so it takes a high score: someone turns from what was just chosen or guessed."""
    old, new = pair.old, pair.new
    if old.note.turn == new.note.turn or distance > REACH_OF_A_HINT or old.note.text.endswith(":"):
        return False
    if new.mood in ("guess", "question") or old.mood in ("question", "step"):
        return False
    if new.note.speaker == "person":
        objects = new.signal == "strong" or new.opens_with("refusal") or bool(pair.flipped and new.mood in DECIDING)
        return old.mood in DECIDING and objects and "confirmation" not in new.cues
    if old.note.speaker == "person":
        return False
    if old.mood == "guess":
        return not old.denied and (
            bool(pair.flipped) or ("cleared" in new.cues and (bool(pair.shared) or distance <= 2))
        )
    is_own_choice = old.mood == "plan" or "own_change" in old.cues
    is_tied = bool(pair.shared or pair.new_amounts) or (distance <= 2 and _opens_a_retreat(new))
    return is_own_choice and (bool(pair.dropped) or (is_tied and turns_away(new) and _is_fresh(pair)))


def turns_away(claim: Claim) -> bool:
    """It undoes or resizes something, or gives a reason and then a plan: "that is too slow, so I'll ..."."""
    cues = claim.cues
    draws_a_plan = (
        "consequence" in cues and "intent" in cues and cues["consequence"][0].start < cues["intent"][-1].start
    )
    return draws_a_plan or "revert" in cues or "resize" in cues or claim.opens_with("change") or _opens_a_retreat(claim)


def _is_fresh(pair: Comparison) -> bool:
    return pair.new.signal == "none" or _announces(pair)


def _opens_a_retreat(claim: Claim) -> bool:
    hesitates = claim.opens_with("hesitation") and claim.cues["hesitation"][0].stop in claim.breaks
    return hesitates and (claim.mood == "plan" or "consequence" in claim.cues)


def shows_a_contradiction(pair: Comparison) -> bool:
    """Two plain statements that differ in a value or a denial and in little else."""
    old, new = pair.old, pair.new
    if old.mood not in STATING or new.mood not in STATING or "verb" not in old.cues or "verb" not in new.cues:
        return False
    if not (_is_sentence(old) and _is_sentence(new)):
        return False
    is_denial = bool(pair.flipped) and bool(old.denied) != bool(new.denied)
    if not (pair.changed or is_denial or pair.rivals) or not _say_the_same(pair):
        return False
    # An agent's "the price" is whatever it last looked up, unless it names the thing.
    is_named = any(before.is_name for before, _ in pair.repeated)
    return is_named or old.note.turn == new.note.turn or "person" in (old.note.speaker, new.note.speaker)


def _is_sentence(claim: Claim) -> bool:
    """An agent's "Label: value" lines describe one item after another."""
    return claim.note.speaker == "person" or claim.note.text.endswith((".", "!"))


def _announces(pair: Comparison) -> bool:
    """Words of change that the old note has too are only how this speaker talks."""
    said = " ".join(pair.old.words.lower)
    cues = (STRONG_CUES | WEAK_CUES | {"emphasis"}) & pair.new.cues.keys()
    return any(not (phrase := pair.new.phrase(cue)) or phrase not in said for cue in cues)


def _refutes(pair: Comparison) -> bool:
    new = pair.new
    if new.mood in UNSETTLED or new.opens_with("condition") or pair.old.denied:
        return False
    cleared = {place for found in new.cues.get("cleared", ()) for place in range(found.start - 4, found.stop + 4)}
    is_denied = bool(pair.flipped) and 2 * len(pair.shared) >= len(pair.old.stems)
    return is_denied or any(new.stems[stem] in cleared for stem in pair.shared)


def _person_corrects(pair: Comparison, distance: int) -> bool:
    old, new = pair.old, pair.new
    if _retracts(new) and (pair.shared or pair.changed or distance <= 4):
        return True
    is_announced = new.signal != "none"
    is_plain = new.signal == "strong" and bool(pair.new_amounts or pair.dropped or pair.rivals)
    if old.note.turn == new.note.turn and "hesitation" not in new.cues and not is_plain:
        return False
    if old.note.speaker != "person" and not is_announced:
        return False
    if old.mood in ("fact", "remark") and not (pair.new_amounts or pair.rivals or pair.dropped):
        return False
    is_terse = len(new.stems) - len(pair.shared) <= FEW_WORDS + 1
    renames = pair.changed and (new.signal == "strong" or (is_announced and is_terse) or _say_the_same(pair))
    differs = (
        pair.new_amounts
        or (pair.dropped_values and not old.given_up)
        or {"alternatives", "opposites"} & pair.rivals.keys()
    )
    if differs or _gives_up(pair) or renames:
        return True
    if not pair.shared:
        return "alternative" in new.cues and distance <= 4
    lifts = "withdrawal" in new.cues or "permission" in new.cues or bool(pair.flipped)
    return (
        "alternative" in new.cues
        or "revert" in new.cues
        or (lifts and "obligation" in old.cues)
        or _decides_again(pair)
    )


def _agent_corrects(pair: Comparison, distance: int) -> bool:
    old, new = pair.old, pair.new
    if old.mood in ("question", "step"):
        return False
    if _retracts(new):
        return bool(pair.shared or pair.changed) or (distance <= 2 and old.mood in DECIDING)
    if old.mood in DECIDING and old.note.turn != new.note.turn and (_gives_up(pair) or _decides_again(pair)):
        return True
    has_subject = bool(old.subject) and old.subject <= pair.shared
    return has_subject and bool(pair.new_amounts) and "verb" in old.cues and _announces(pair)


def _retracts(claim: Claim) -> bool:
    """A retraction opens its clause. Further in, the same words are about something else: "fix the typo"."""
    starts = (0, *claim.breaks) if claim.note.speaker == "person" else (0, *[at for at in claim.breaks if at <= 3])
    return any(any(0 <= found.start - start <= 3 for start in starts) for found in claim.cues.get("retraction", ()))


def _gives_up(pair: Comparison) -> bool:
    """It names the old choice as given up, and the old note did not ask for just that: "cancel the order"."""
    unmatched = len(pair.new.stems_at(pair.new.given_up)) - len(pair.dropped)
    return (
        bool(pair.dropped)
        and not pair.old.given_up
        and unmatched <= len(pair.dropped) - ("instead_of" not in pair.new.cues)
    )


def _decides_again(pair: Comparison) -> bool:
    old, new = pair.old, pair.new
    has_own_words = len(pair.shared) < min(len(old.stems), len(new.stems))
    is_parallel = old.words.lower[:3] == new.words.lower[:3] and len(pair.shared) >= 2
    return old.mood in DECIDING and new.mood in DECIDING and has_own_words and is_parallel and _say_the_same(pair)


def _say_the_same(pair: Comparison) -> bool:
    own = (len(claim.stems) - len(pair.shared) for claim in (pair.old, pair.new))
    return bool(pair.shared) and max(own) <= min(FEW_WORDS, len(pair.shared))
