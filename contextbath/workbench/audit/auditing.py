"""Which corrections were missed: against labels, and as a queue of doubts where there are none."""

import difflib
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from contextbath.files import PathLike
from contextbath.workbench.audit.review import Review
from contextbath.workbench.measure.evaluation import Evaluation
from contextbath.workbench.measure.storage import write_csv

OUTCOMES = ("caught", "missed", "false")
_PAIR = ["case", "relation", "old", "new"]
_COLUMNS = ["case", "variant", "relation", "kind", "old", "new", "differs", "certainty", "rule", "score", "why"]
_SHOWN = 10
# Retiring a live note is the worst mistake, so doubt about a sure link counts for more.
_HARM_OF_SURE = 2


@dataclass(frozen=True, repr=False)
class Audit:
    evaluation: Evaluation
    variant: str | None

    @cached_property
    def findings(self) -> pd.DataFrame:
        """Each caught, missed and false link, with both notes, the words that differ, and why."""
        links = self._of_variant(self.evaluation.links)
        found = _with_differences(links[links["outcome"].isin(OUTCOMES)])
        return found[["outcome", *_COLUMNS]].reset_index(drop=True)

    @cached_property
    def by_kind(self) -> pd.DataFrame:
        """Counts of `findings` by kind and variant. A false link has no labelled kind, so it goes by its relation."""
        found = self.findings
        kinds = found["kind"].where(found["outcome"] != "false", "(made as: " + found["relation"] + ")")
        table = pd.crosstab([kinds, found["variant"]], found["outcome"]).reindex(columns=OUTCOMES, fill_value=0)
        return table.rename_axis(index=["kind", "variant"], columns=None)

    @cached_property
    def queue(self) -> pd.DataFrame:
        """What no label settles, most suspect first: links that were nearly made, and doubtful ones that were."""
        links = self.evaluation.links
        name = self.variant or self.evaluation.variant()
        own = links[links["variant"] == name]
        made = own[own["outcome"] == "unlabelled"].assign(suspicion="doubtful link")
        made["priority"] = (1 - made["score"]) * (made["certainty"] == "sure").map({True: _HARM_OF_SURE, False: 1})
        others = links[(links["variant"] != name) & (links["outcome"] == "unlabelled")]
        others = others.assign(why="linked by " + others["variant"] + ": " + others["why"], variant=name)
        missed = pd.concat([others, own[own["outcome"] == "near miss"]]).assign(
            suspicion="suspected miss", certainty=""
        )
        settled = own[own["outcome"].isin(OUTCOMES)].assign(suspicion="")
        queue = pd.concat([settled, made, missed.assign(priority=missed["score"])]).drop_duplicates(_PAIR)
        queue = queue[queue["suspicion"] != ""].sort_values("priority", ascending=False, kind="stable")
        transcripts = queue["case"].map(dict(self.evaluation.cases[["case", "transcript"]].to_numpy()))
        queue = queue[~queue.assign(case=transcripts).duplicated(_PAIR)]  # two cuts of one transcript share pairs
        columns = ["suspicion", "priority", *(column for column in _COLUMNS if column != "kind")]
        return _with_differences(queue)[columns].reset_index(drop=True)

    def review(self, path: PathLike) -> Any:
        """A widget to confirm or reject each entry of the queue. Each answer is saved at once to the case file."""
        from contextbath.workbench.audit.reviewer import Reviewer

        return Reviewer(Review(self.evaluation, self.queue, path)).widget

    def to_csv(self, path: PathLike) -> Path:
        """The findings, then the queue, for a spreadsheet."""
        return write_csv(path, pd.concat([self.findings, self.queue.rename(columns={"suspicion": "outcome"})]))

    def describe(self, limit: int = _SHOWN) -> str:
        """The counts, then up to `limit` of each: missed, false and queued."""
        parts = [self.by_kind.to_string()] if len(self.findings) else ["No labelled links to score."]
        for title, rows in self._lists():
            parts += [f"{title}: {len(rows)}" + (f", the first {limit}" if len(rows) > limit else "")] * bool(len(rows))
            parts += [
                f"  {row['case']} ({row['variant']}, {row.get('suspicion') or row['kind'] or row['relation']})\n"
                f"    old: {row['old']}\n    new: {row['new']}\n    differs: {row['differs']}\n    why: {row['why']}"
                for _, row in rows.head(limit).iterrows()
            ]
        return "\n\n".join(parts)

    def __repr__(self) -> str:
        return self.describe()

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore" style="white-space:pre-wrap">{escape(self.describe())}</pre>'

    def _lists(self) -> list[tuple[str, pd.DataFrame]]:
        missed, false = (self.findings[self.findings["outcome"] == outcome] for outcome in OUTCOMES[1:])
        return [("Missed", missed), ("False", false), ("To review", self.queue)]

    def _of_variant(self, links: pd.DataFrame) -> pd.DataFrame:
        return links if self.variant is None else links[links["variant"] == self.variant]


def audit(evaluation: Evaluation, variant: str | None = None) -> Audit:
    """Audit the links of one variant, or of all. The queue is that variant's, or the first one's."""
    return Audit(evaluation, variant and evaluation.variant(variant))


def differing_words(old: str, new: str) -> str:
    """As `only in the old → only in the new`."""
    sides = [[word.strip('.,;:!?"()') for word in text.split()] for text in (old, new)]
    first, second = ([word.lower() for word in side] for side in sides)
    changes = [change for change in difflib.SequenceMatcher(None, first, second).get_opcodes() if change[0] != "equal"]
    before = " … ".join(" ".join(sides[0][start:stop]) for _, start, stop, _, _ in changes if start < stop)
    after = " … ".join(" ".join(sides[1][start:stop]) for _, _, _, start, stop in changes if start < stop)
    return f"{before} → {after}".strip()


def _with_differences(links: pd.DataFrame) -> pd.DataFrame:
    return links.assign(differs=list(map(differing_words, links["old"], links["new"])))
