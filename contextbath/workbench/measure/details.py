"""The lines behind the numbers: each fragment's fate, each loss with its cause, and counts by rule."""

import bisect
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, product

from contextbath.treatment.api import Treatment
from contextbath.treatment.judge.notes import rival_rules
from contextbath.values import Json
from contextbath.workbench.corpora.quotes import find, squeeze
from contextbath.workbench.measure.handover import Point
from contextbath.workbench.measure.needs import Miss

_DISCARDED = {"fate": "discard", "fragment": "", "kind": "", "rule": ""}


def fragment_rows(treatment: Treatment, count: Callable[[str], int]) -> list[Json]:
    rivals = rival_rules(treatment.document, treatment.verdicts, treatment.rules)
    return [
        {
            **entry._asdict(),
            "fragment": entry.id,
            "tokens": count(entry.text),
            "also": " ".join(rule.name for rule in rivals.get(entry.id, ())),
            "is_contested": any(rule.kind != entry.kind for rule in rivals.get(entry.id, ())),
        }
        for entry in treatment.fragments()
    ]


def loss_row(miss: Miss, causes: "Causes | None", calls: object) -> Json:
    """`calls` is a case's `neededBy`. The quote is always the first, so that variants' losses can be matched."""
    need = miss.need
    if miss.stale:
        needed_by = f"Replaces text that was kept: {miss.stale}"
    elif need.replaces:
        needed_by = f"Replaces: {need.replaces[0]}"
    else:
        needed_by = need.question or (str(calls.get(need.quotes[0], "")) if isinstance(calls, dict) else "")
    cause = causes.of(need.quotes) if causes else _DISCARDED
    return {"label": need.metric, "quote": need.quotes[0], "needed_by": needed_by} | cause


def omission_row(point: Point, causes: "Causes | None") -> Json:
    cause = causes.of(point.quotes) if causes else _DISCARDED
    return {"part": point.part, "quote": point.quotes[0], "needed_by": point.needed_by, "cost": point.weight} | cause


class Causes:
    """Finds the fragment whose fate lost a quote. If an archived one holds it, it can be had back."""

    def __init__(self, fragments: list[Json]) -> None:
        self._pools = [_Pool([row for row in fragments if row["fate"] == "archive"]), _Pool(fragments)]

    def of(self, quotes: Sequence[str]) -> Json:
        """The cause for quotes of which any one would have done."""
        for pool, quote in product(self._pools, quotes):
            if rows := pool.rows_holding(quote):
                row = next((row for row in rows if row["fate"] != "keep"), rows[0])
                fate = "discard" if row["fate"] == "discard" else "archive"
                return {"fate": fate, "fragment": row["fragment"], "kind": row["kind"], "rule": row["rule"]}
        return {"fate": "archive", "fragment": "", "kind": "", "rule": ""}


class _Pool:
    def __init__(self, rows: list[Json]) -> None:
        texts = [squeeze(row["text"]) for row in rows]
        self._rows, self._text = rows, " ".join(texts)
        self._whole = dict(zip(reversed(texts), reversed(rows), strict=True))
        self._ends = list(accumulate(len(text) + 1 for text in texts))

    def rows_holding(self, quote: str) -> list[Json]:
        if quote in self._whole:
            return [self._whole[quote]]
        at = find(self._text, quote)
        first, last = (bisect.bisect_right(self._ends, edge) for edge in (at, at + len(quote) - 1))
        return self._rows[first : last + 1] if at >= 0 else []


def rule_rows(rules: list[str], fragments: list[Json], losses: list[Json], links: list[Json]) -> Iterator[Json]:
    counts: dict[str, Counter[str]] = {name: Counter() for name in rules}
    for row in fragments:
        if (tally := counts.get(row["rule"])) is None:
            tally = counts[row["rule"]] = Counter()
        tally["fragments"] += 1
        tally["overlaps"] += bool(row["also"])
        tally["conflicts"] += row["is_contested"]
        tally["tokens"] += row["tokens"]
        tally["dropped_tokens"] += row["tokens"] * (row["fate"] != "keep")
    for row in losses:
        if row["rule"]:
            counts[row["rule"]]["losses"] += 1
    for row in links:
        if row["outcome"] in ("caught", "false", "unlabelled"):
            counts.setdefault(row["rule"], Counter()).update(links=1, false_links=row["outcome"] == "false")
    names = ("fragments", "overlaps", "conflicts", "tokens", "dropped_tokens", "losses", "links", "false_links")
    return ({"rule": rule} | {name: int(tally[name]) for name in names} for rule, tally in counts.items())
