"""Hold links to the promises, whatever rule made them, and give the verdicts that follow from them."""

import re
from collections.abc import Iterator

from contextbath.rulesets.cues import Lexicon, Reading
from contextbath.treatment import markers
from contextbath.treatment.judge import Judged
from contextbath.treatment.model import PINNED_PARTS, Document, Link, Verdict

_MARK = re.compile(r"\[(possibly replaced by )?#(\d+)\]")
_CONFLICT = re.compile(rf"#(\d+){markers.CONFLICT}#(\d+)")
RETIRED_KINDS = frozenset({"superseded", "refuted"})
_OWN_KINDS = RETIRED_KINDS | {"decision", "constraint", "question", "guess"}
_TAKES_BACK = frozenset({"retraction", "instead_of", "alternative", "revert", "withdrawal", "dropped", "hesitation"})
_SAYS_IT_CHANGED = _TAKES_BACK | {"change", "resize", "present", "cleared", "gives_up_next", "gives_up_previous"}


def settle(document: Document, judged: Judged, found: list[Link], lexicon: Lexicon) -> list[Link]:
    """The links that stand, oldest first."""
    copies: dict[int, list[int]] = {}
    for earlier, last in judged.echoes.items():
        copies.setdefault(last, []).append(earlier)
    echoed = [
        link._replace(old=old) for link in found if link.relation == "supersedes" for old in copies.get(link.old, ())
    ]
    authority = _Authority(document, judged.readings, lexicon)
    links: dict[tuple[int, int], Link] = {}
    for link in [*_carried(document), *map(authority.within, [*found, *echoed])]:
        links.setdefault((link.old, link.new), link)
    retired = {link.old for link in links.values() if (link.relation, link.certainty) == ("supersedes", "sure")}
    return sorted((_consistent(link, retired) for link in links.values()), key=lambda link: (link.old, link.new))


def revise(
    document: Document, verdicts: list[Verdict], links: list[Link], closers: dict[int, int], hands_on_kind: bool
) -> list[Verdict]:
    """The final verdicts: for what was answered, broke again or was retired, and for what replaces a decision."""
    revised = list(verdicts)
    for position, closer in closers.items():
        if verdicts[position].kind == "question":
            revised[position] = Verdict("answered", "answered", f"by {document.id_of(closer)}")
        elif (
            verdicts[closer].kind == "problem"
            and verdicts[position].kind in ("done", "state")
            and closer not in closers
        ):
            revised[closer] = Verdict("state", "relapse", f"it undoes {document.id_of(position)}")
    for link in links:
        if link.relation != "supersedes" or link.certainty == "rejected":
            continue
        old, new = revised[link.old].kind, revised[link.new].kind
        if hands_on_kind and old == "decision" and new not in _OWN_KINDS:
            revised[link.new] = Verdict("decision", link.rule, f"it replaces {document.id_of(link.old)}")
        if link.certainty == "sure" and old not in RETIRED_KINDS:
            kind = "refuted" if old == "guess" else "superseded"
            revised[link.old] = Verdict(kind, link.rule, f"by {document.id_of(link.new)}: {link.why}")
    return revised


class _Authority:
    """What a link may do."""

    def __init__(self, document: Document, readings: dict[int, Reading], lexicon: Lexicon) -> None:
        self._document, self._readings, self._lexicon = document, readings, lexicon
        self._opening = document.positions(document.message(document.opening))

    def within(self, link: Link) -> Link:
        if link.certainty == "rejected":
            return link
        if objection := self._objection(link):
            return link._replace(certainty="rejected", why=objection)
        if (link.relation, link.certainty) == ("supersedes", "sure") and (reason := self._reason_to_stay(link)):
            return link._replace(certainty="likely", why=f"{link.why}; {reason}")
        return link

    def _objection(self, link: Link) -> str:
        document, cues = self._document, self._readings[link.new].cues
        if document.source_of(link.old).section and document.source_of(link.new).section:
            return "both notes were weighed in an earlier compaction"
        old, new = ([document.fragments[at].text for at in document.ancestors(side)] for side in (link.old, link.new))
        if old and new and old[0] != new[0] and (link.relation == "contradicts" or _SAYS_IT_CHANGED.isdisjoint(cues)):
            return "each note stands under a heading or lead-in of its own"
        is_a_rule = "obligation" in cues and "obligation" not in self._readings[link.old].cues
        if link.old in self._opening and is_a_rule and _TAKES_BACK.isdisjoint(cues):
            return "a rule for the work does not take back the task"
        return ""

    def _reason_to_stay(self, link: Link) -> str:
        document = self._document
        old, new = document.source_of(link.old), document.source_of(link.new)
        if old.part in PINNED_PARTS:
            return "a declared constraint always stays"
        if old.speaker == "person" and new.speaker in ("agent", "summary"):
            return "only the person can retire the person's words"
        if link.old + 1 < len(document.fragments) and document.fragments[link.old + 1].parent == 1:
            return "other lines hang under the earlier note"
        if link.old in self._opening and _TAKES_BACK.isdisjoint(self._readings[link.new].cues):
            return "the task stays until it is taken back in so many words"
        if new.speaker != "notes" and self._leans_on(link.new, link.old):
            return "the later note cannot be understood without the earlier one"
        return ""

    def _leans_on(self, new: int, old: int) -> bool:
        """It leaves more of the subject unsaid than it repeats: "no, make it 60"."""
        before, after = (
            {stem for stem in self._lexicon.content_stems(reading) if not stem[0].isdigit()}
            for reading in (self._readings[old], self._readings[new])
        )
        return 2 * len(before & after) < len(before) - 1 or not before & after


def _consistent(link: Link, retired: set[int]) -> Link:
    """`likely` promises that the old note stays, and a note that has left contradicts nothing."""
    if link.certainty == "rejected":
        return link
    if link.relation == "contradicts" and (link.old in retired or link.new in retired):
        return link._replace(certainty="rejected", why="one of the notes was replaced")
    return link._replace(certainty="sure") if link.relation == "supersedes" and link.old in retired else link


def _carried(document: Document) -> Iterator[Link]:
    """The links that an earlier compact context recorded in its markers."""
    anchors: dict[str, int] = {}
    replaced = []
    conflicts: list[tuple[str, str]] = []
    for source, span in zip(document.sources, document.spans, strict=True):
        for position in span if source.section and source.section != markers.TOOLS else ():
            for is_old, number in _MARK.findall(document.fragments[position].mark):
                if is_old:
                    replaced.append((position, number))
                else:
                    anchors[number] = position
        conflicts += _CONFLICT.findall(source.text) if source.section == markers.CONTRADICTIONS else ()
    for a, b in conflicts:  # in a handover, their list stands before the latest exchange
        if a in anchors and b in anchors and a != b:
            yield Link("contradicts", anchors[a], anchors[b], "sure", "carried", "Flagged in an earlier compaction.")
    for position, number in replaced:
        new = anchors.get(number, position)
        if new > position or (new < position and document.source_of(new).section == markers.INFERRED):
            yield Link("supersedes", position, new, "likely", "carried", "marked in an earlier compaction")
