"""The tables and remarks by which an evaluation shows itself, in a terminal or a notebook."""

import shutil
from collections.abc import Iterator
from html import escape

import pandas as pd

from contextbath.workbench.measure import counting, metrics


def as_text(cases: pd.DataFrame, tokenizer: str) -> str:
    width = shutil.get_terminal_size(fallback=(0, 0)).columns or None  # a pipe gets a line for each row
    tables = (
        f"{title}\n{table.to_string(na_rep='-', line_width=width)}".lstrip("\n") for title, table in _tables(cases)
    )
    return "\n".join(["\n\n".join(tables), *_remarks(cases, tokenizer)])


def as_html(cases: pd.DataFrame, tokenizer: str) -> str:
    tables = (_paragraph(title) + table.to_html(na_rep="–") for title, table in _tables(cases))
    remarks = map(_paragraph, _remarks(cases, tokenizer))
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join([*tables, *remarks])}</div>'


def failures(cases: pd.DataFrame) -> Iterator[str]:
    """A line for each variant that raised, with its first error."""
    for variant, rows in cases[cases["failed"]].groupby("variant", sort=False):
        yield f"{variant} failed on {len(rows)} case(s), first {rows['case'].iloc[0]}: {rows['error'].iloc[0]}"


def unfairness(cases: pd.DataFrame) -> Iterator[str]:
    for variant in metrics.paraphrasers(cases):
        has_judge = metrics.lead(cases) == "judged"
        remedy = "read `judged` for it" if has_judge else "a judge (--judge MODEL) scores it fairly"
        yield f"{variant} is unfairly scored: it mostly paraphrases, and these figures look for quotes; {remedy}."


def _tables(cases: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    partial = counting.partial_variants(cases)
    yield "", _table(counting.counted(cases[~cases["variant"].isin(partial)]))
    for name in partial:
        own = cases[cases["case"].isin(cases["case"][cases["variant"] == name])]
        yield f"Apart from that, on the {own['case'].nunique()} case(s) that have `{name}`:", _table(own)


def _table(cases: pd.DataFrame) -> pd.DataFrame:
    """Over several corpora, the pooled rows come last: those are what a gate reads."""
    if cases["corpus"].nunique() <= 1:
        return metrics.as_percent(metrics.summary(cases, ["variant"]))
    return metrics.as_percent(metrics.summary(pd.concat([cases, cases.assign(corpus="(all)")]), ["corpus", "variant"]))


def _remarks(cases: pd.DataFrame, tokenizer: str) -> list[str]:
    return [f"Figures are percentages. Tokens counted with {tokenizer}.", *unfairness(cases), *failures(cases)]


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>" if text else ""
