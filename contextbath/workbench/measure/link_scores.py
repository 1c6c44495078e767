"""Hold a variant's links against the labels: caught, missed, false, and why."""

import functools
from collections.abc import Iterator, Sequence

from contextbath.cases import Labels
from contextbath.treatment.api import Treatment
from contextbath.treatment.judge.notes import Note
from contextbath.treatment.links import why_not
from contextbath.treatment.model import NOTE_PARTS, Link
from contextbath.treatment.pipeline import analyse
from contextbath.values import Json
from contextbath.workbench.corpora.quotes import holds, is_note_of, squeeze

_Pair = tuple[str, str]


class LinkScore:
    """`results` has a list of passes for each metric; `rows()` has the links behind them."""

    def __init__(self, labels: Labels, treatment: Treatment | None, text: str) -> None:
        self._labels, self._treatment = labels, treatment
        links = treatment.links if treatment else []
        standing = {(link.relation, *self._texts(link)): link for link in links if link.certainty != "rejected"}
        self._made = list(standing.values())
        corrections = [link for link in self._made if link.relation == "supersedes"]
        flags = [link for link in self._made if link.relation == "contradicts"]
        # Where precision cannot be scored, linking everything to everything must not earn recall.
        has_precision = labels.complete or is_reviewed(labels)
        self._is_flood = not has_precision and len(corrections) > 4 * len(labels.superseded) + 5
        pairs = [(squeeze(label.old), squeeze(label.new)) for label in labels.superseded]
        conflicts = [(squeeze(a), squeeze(b)) for a, b in labels.contradictions]
        caught = [[] if self._is_flood else self._matching(corrections, pair) for pair in pairs]
        flagged = [self._matching(flags, pair) for pair in conflicts]
        kinds = [label.kind or "correction" for label in labels.superseded]
        self._expected = [
            *(("supersedes", *found) for found in zip(kinds, pairs, caught, strict=True)),
            *(("contradicts", "contradiction", *found) for found in zip(conflicts, flagged, strict=True)),
        ]
        self._right = {link for found in (*caught, *flagged) for link in found}
        self.results = {
            "correction_recall": list(map(bool, caught)),
            "retired_recall": [
                any(link.certainty == "sure" and not holds(text, self._texts(link)[0]) for link in found)
                for found in caught
            ],
        }
        scored = list(filter(self._is_scored, corrections)) if labels.complete else []
        self.results |= {
            "correction_precision": [link in self._right for link in scored],
            "retired_precision": [
                any(is_note_of(self._texts(link)[0], old) for old, _ in pairs)
                for link in scored
                if link.certainty == "sure"
            ],
            "contradiction_recall": list(map(bool, flagged)),
            "contradiction_precision": [link in self._right for link in flags if labels.complete],
            "reviewed_precision": [
                link in self._right
                for link in (self._made if is_reviewed(labels) else ())
                if link in self._right or self._is_refused(link)
            ],
        }

    def rows(self) -> Iterator[Json]:
        explained = set()
        for relation, kind, pair, found in self._expected:
            row = self._row(found[0]) if found else self._miss(relation, pair)
            explained.add((relation, row.get("old_fragment"), row.get("new_fragment")))
            yield row | {"relation": relation, "kind": kind, "outcome": "caught" if found else "missed"}
        for link in self._made:
            if link not in self._right:
                yield self._row(link) | {"outcome": "false" if self._is_false(link) else "unlabelled"}
        for link in self._treatment.links if self._treatment and not self._labels.complete else ():
            if link.certainty == "rejected" and not self._is_false(link):
                row = self._row(link)
                if (link.relation, row["old_fragment"], row["new_fragment"]) not in explained:
                    yield row | {"outcome": "near miss"}

    def _texts(self, link: Link) -> _Pair:
        assert self._treatment
        fragments = self._treatment.document.fragments
        return squeeze(fragments[link.old].text), squeeze(fragments[link.new].text)

    def _matching(self, links: Sequence[Link], pair: Sequence[str]) -> list[Link]:
        return [link for link in links if is_link_of(link.relation, self._texts(link), pair)]

    def _is_scored(self, link: Link) -> bool:
        old = self._texts(link)[0]
        return link.relation == "contradicts" or not any(is_note_of(old, squeeze(q)) for q in self._labels.unscored)

    def _is_refused(self, link: Link) -> bool:
        refused = (*self._labels.compatible, *rejected_pairs(self._labels))
        return any(self._matching([link], list(map(squeeze, pair))) for pair in refused)

    def _is_false(self, link: Link) -> bool:
        return self._is_refused(link) or (self._labels.complete and self._is_scored(link))

    def _row(self, link: Link) -> Json:
        assert self._treatment
        old, new = self._texts(link)
        ids = {
            "old_fragment": self._treatment.document.id_of(link.old),
            "new_fragment": self._treatment.document.id_of(link.new),
        }
        return link._asdict() | ids | {"old": old, "new": new, "kind": ""}

    @functools.cached_property
    def _notes(self) -> list[Note]:
        """Analysed again, since a treatment does not hold on to the readings of its notes."""
        assert self._treatment
        return analyse(self._treatment.masked, self._treatment.rules, self._treatment.room).notes

    def _miss(self, relation: str, pair: _Pair) -> Json:
        quotes = {"old": pair[0], "new": pair[1], "certainty": "", "rule": ""}
        if self._treatment is None:
            return quotes | {"why": "this variant reports no links"}
        olds, news = map(self._positions, pair)
        ends = [sorted((a, b)) for a in olds for b in news if a < b or (a > b and relation == "contradicts")]
        if not ends:
            if olds and news:
                return quotes | {"why": "both quotes are in one note, or in the wrong order"}
            side = "new" if olds else "old"
            return quotes | {"why": f"the {side} quote {self._why_no_note(quotes[side])}"}
        positions = {note.position for note in self._notes}
        old, new = min(ends, key=lambda end: (not positions.issuperset(end), end[1] - end[0]))
        link = Link("supersedes" if relation == "supersedes" else "contradicts", old, new, "rejected", "", "", 0.0)
        made = [other for other in self._treatment.links if (other.old, other.new) == (old, new)]
        if not positions.issuperset((old, new)):
            kind = self._treatment.verdicts[old if old not in positions else new].kind
            link = link._replace(why=f"one of the notes was judged {kind}, which takes no part in links")
        elif made and made[0].certainty != "rejected":
            flood = self._is_flood and made[0].relation == relation
            link = link._replace(why="too many links to trust" if flood else f"linked as '{made[0].relation}' instead")
        else:
            link = made[0] if made else why_not(self._notes, old, new, self._treatment.rules, link.relation)
        return self._row(link) | {"certainty": ""}

    def _why_no_note(self, quote: str) -> str:
        assert self._treatment
        parts = {source.part for source in self._treatment.document.sources if quote in squeeze(source.text)}
        if not parts:
            return "is not in the input"
        if parts.isdisjoint(NOTE_PARTS):
            return "is in no note, but in text that takes no part in links, such as a call or its output"
        return "runs over several notes or cuts a word; quote whole words of one sentence"

    def _positions(self, quote: str) -> list[int]:
        assert self._treatment
        document = self._treatment.document
        spans = (
            span for source, span in zip(document.sources, document.spans, strict=True) if source.part in NOTE_PARTS
        )
        return [at for span in spans for at in span if is_note_of(squeeze(document.fragments[at].text), quote)]


def is_link_of(relation: str, notes: Sequence[str], quotes: Sequence[str]) -> bool:
    """Do a link's two notes match a label's two quotes? All are squeezed."""
    orders = [quotes, quotes[::-1]] if relation == "contradicts" else [quotes]
    return any(all(map(is_note_of, notes, order)) for order in orders)


def is_reviewed(labels: Labels) -> bool:
    """The reviewer always writes this key, even with nothing rejected."""
    return "rejected" in (labels.model_extra or {})


def rejected_pairs(labels: Labels) -> list[list[str]]:
    """The pairs that a reviewer said are not linked."""
    pairs = (labels.model_extra or {}).get("rejected")
    return (
        [list(map(str, pair)) for pair in pairs if isinstance(pair, list) and len(pair) == 2]
        if isinstance(pairs, list)
        else []
    )
