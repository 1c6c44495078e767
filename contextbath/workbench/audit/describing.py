"""The audit as text, a paragraph at a time."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import pandas as pd

from contextbath.workbench.audit.outcomes import UNCLEAR
from contextbath.workbench.corpora.quotes import squeeze
from contextbath.workbench.measure.metrics import as_percent

_LONGEST_QUOTE = 300
_Row = Mapping[Hashable, Any]


def stale(outcomes: pd.DataFrame, rows: pd.DataFrame, limit: int) -> Iterator[str]:
    if outcomes.empty:
        yield "No correction is confirmed, labelled or likely, so none can be called stale."
        return
    remarks = {
        "stale: the compact text has the old side without the new. never_stale is in percent.": True,
        "likely: a guess at both sides, which nobody has checked.": "likely" in outcomes.index.unique("basis"),
        "unclear: the text is a paraphrase, and its words do not tell.": outcomes[UNCLEAR].any(),
        "unseen: the variant failed, or was not given it: it is after the cut, or before the agent's last summary.": (
            outcomes["unseen"].any()
        ),
    }
    table = outcomes.drop(columns=[name for name in (UNCLEAR, "unseen") if not outcomes[name].any()])
    lines = ["What each variant did with the corrections", as_percent(table).to_string(na_rep="-")]
    yield "\n".join([*lines, *(remark for remark, applies in remarks.items() if applies)])
    sides = ["basis", "case", "message", "old", "new"]
    found = rows.groupby(sides, sort=False, dropna=False)["variant"].agg(", ".join).reset_index()
    yield from _title("Stale", found, limit)
    for row in found.head(limit).to_dict("records"):
        yield f"  {_place(row)} ({row['basis']}; stale under {row['variant']})\n{_sides(row)}"


def reviewed(table: pd.DataFrame) -> Iterator[str]:
    if table["reviewed_precision"].notna().any():
        yield f"Precision on what was reviewed, in percent\n{as_percent(table).to_string(na_rep='-')}"


def links(title: str, rows: pd.DataFrame, limit: int) -> Iterator[str]:
    yield from _title(title, rows, limit)
    for row in rows.head(limit).to_dict("records"):
        if pd.isna(row.get("message")):
            about = f"{row['variant']}, {row.get('suspicion') or row['kind'] or row['relation']}"
            yield f"  {row['case']} ({about})\n{_sides(row)}\n    differs: {row['differs']}\n    why: {row['why']}"
        else:
            about = f"{row['suspicion']} by the {row['by']}, {row['score']:.0%}"
            yield f"  {_place(row)} ({about})\n{_sides(row)}\n    why: {row['why']}"


def _title(title: str, rows: pd.DataFrame, limit: int) -> Iterator[str]:
    if len(rows):
        yield f"{title}: {len(rows)}" + (f", the first {limit}" if len(rows) > limit else "")


def _place(row: _Row) -> str:
    return str(row["case"]) if pd.isna(row["message"]) else f"{row['case']}, message {row['message']}"


def _sides(row: _Row) -> str:
    quotes = {side: squeeze(row[side]) for side in ("old", "new")}
    return "\n".join(
        f"    {side}: {q[:_LONGEST_QUOTE]}{' …' * (len(q) > _LONGEST_QUOTE)}" for side, q in quotes.items()
    )
