"""Which rows a figure rests on. Every table, chart and gate asks here, so that they agree."""

import pandas as pd

from contextbath.workbench.corpora.replay import AT_SUMMARIES


def counted(rows: pd.DataFrame) -> pd.DataFrame:
    """A session counts once: a case cut at its agent's own summary only serves the comparison with that summary.

    A variant that has no other cases keeps those.
    """
    is_apart = rows["corpus"].str.endswith(AT_SUMMARIES).astype(bool)
    return rows[~is_apart | ~rows["variant"].isin(rows["variant"][~is_apart])]


def shared(rows: pd.DataFrame, variants: list[str]) -> pd.DataFrame:
    """The rows of the cases on which all of `variants` ran."""
    ran = rows[~rows["failed"] & rows["variant"].isin(variants)]
    return counted(ran[ran.groupby("case")["variant"].transform("nunique") == len(set(variants))])


def partial_variants(rows: pd.DataFrame) -> list[str]:
    """Those that apply to only some of the cases, as `recorded` does, and so cannot stand beside the others."""
    cases = rows.groupby("variant", sort=False)["case"].nunique()
    return [str(name) for name, number in cases.items() if number < cases.max()]
