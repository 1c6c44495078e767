"""Find corrections and contradictions between notes."""

from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.judge.notes import MOST_NOTES, Note
from contextbath.treatment.links.keywords import keyword_links
from contextbath.treatment.links.linker import LINKING_RULES, Linker, Relation
from contextbath.treatment.model import Link

_NO_RULE = "no-rule"


def find_links(notes: list[Note], rules: Ruleset) -> list[Link]:
    """Links, then near misses. `settle` then holds them to the promises."""
    notes = notes[-MOST_NOTES:]
    links = keyword_links(notes, rules)
    return links + Linker(notes, rules).links() if notes[1:] and any(map(rules.uses, LINKING_RULES)) else links


def why_not(
    notes: list[Note], old_position: int, new_position: int, rules: Ruleset, relation: Relation = "supersedes"
) -> Link:
    """The judgement on the fragments at any two positions, also if they were never compared."""
    if relation == "contradicts":
        old_position, new_position = sorted((old_position, new_position))
    unlinked = Link(relation, old_position, new_position, "rejected", _NO_RULE, "", 0)
    notes = notes[-MOST_NOTES:]
    places = {note.position: at for at, note in enumerate(notes)}
    if old_position >= new_position:
        return unlinked._replace(why="never a candidate: a note can only correct an earlier one")
    for side, position in (("earlier", old_position), ("later", new_position)):
        if position not in places:
            why = f"the {side} text is not among the notes (narration, pleasantries, code and duplicates are not)"
            return unlinked._replace(why=f"never a candidate: {why}")
    for link in keyword_links(notes, rules):
        if link[:3] == unlinked[:3]:
            return link
    if not any(map(rules.uses, LINKING_RULES)):
        return unlinked._replace(why="never a candidate: no rule of this rule set matches the pair")
    return Linker(notes, rules).judgement(places[old_position], places[new_position], relation)
