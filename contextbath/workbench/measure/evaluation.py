"""`Evaluation`: tidy tables on disk, and the summaries that are read from them."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from contextbath.cases import Case
from contextbath.errors import InputError, unknown_name
from contextbath.files import PathLike, expanded
from contextbath.request import Request
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.model import Entry
from contextbath.treatment.render.view import side_by_side
from contextbath.values import Json
from contextbath.workbench.corpora.replay import SPAN
from contextbath.workbench.measure import counting, describing, metrics, storage
from contextbath.workbench.measure.tables import SCHEMAS

_BATCH_ROWS, _STREAMED_ROWS = 20_000, 16
_LABEL_ORDER = {"must_keep": 0, "correction_kept": 1, "probes": 2, "needed_identifiers": 3, "needed_lines": 4}
# Each count of `rules`, with the table and the rows of it that it counts.
_COUNTS = {
    **dict.fromkeys(("cases", "coverage", "fragments", "tokens"), ("fragments", "")),
    "overlap": ("fragments", "also != ''"),
    "conflicts": ("fragments", "is_contested == True"),
    "dropped_tokens": ("fragments", "fate != 'keep'"),
    "losses": ("losses", ""),
    "links": ("links", "outcome in ('caught', 'false', 'unlabelled')"),
    "false_links": ("links", "outcome == 'false'"),
}


class Html(str):
    """Markup that a notebook shows as such."""

    def _repr_html_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return "<HTML>"


class Evaluation:
    """The result of `evaluate`. A table is read from disk when first asked for; `select` reads only part of one."""

    def __init__(self, folder: Path, owner: object = None) -> None:
        self._folder = folder
        self._owner = owner  # a temporary folder lasts as long as this does
        self.provenance: Json = storage.read_provenance(folder)

    @classmethod
    def load(cls, folder: PathLike) -> "Evaluation":
        return cls(expanded(folder).absolute())

    def save(self, folder: PathLike) -> Path:
        """Write a folder of Parquet files and `provenance.json`."""
        storage.copy(self._folder, expanded(folder))
        return Path(folder)

    def to_csv(self, folder: PathLike) -> Path:
        """Write the main tables for a spreadsheet: all of them, or none."""
        tables = {name: self._csv_parts(name) for name in ("cases", "fragments", "links", "losses", "omissions")}
        storage.write_csv_folder(expanded(folder), tables | {"rules": storage.frame_parts(self.rules)})
        return Path(folder)

    @property
    def tokenizer(self) -> str:
        return str(self.provenance["tokenizer"])

    @cached_property
    def variants(self) -> list[str]:
        """Those that applied to at least one case, in the order given."""
        return [name for name in self.provenance["variants"] if name in set(self.cases["variant"])]

    @cached_property
    def cases(self) -> pd.DataFrame:
        """A row for each case and variant."""
        return self.select("cases")

    @cached_property
    def fragments(self) -> pd.DataFrame:
        """A row for each fragment under each rule set."""
        return self.select("fragments")

    @cached_property
    def links(self) -> pd.DataFrame:
        """Each link that was made, labelled or nearly made, with its outcome."""
        return self.select("links")

    @cached_property
    def losses(self) -> pd.DataFrame:
        """Each labelled quote, probe or correction that a compact text lacks, with the rule that lost it."""
        return self.select("losses")

    @cached_property
    def omissions(self) -> pd.DataFrame:
        """What `handover` missed in each compact text. A case's costs add up to 1 less its figure."""
        return self.select("omissions")

    @cached_property
    def rules(self) -> pd.DataFrame:
        """A row for each rule of each rule set. `behind` gives the rows of any count in it."""
        rows = self.counted(self.select("rules")).copy()
        rows["case"] = (rows["fragments"] + rows["links"] > 0).astype(int)
        table = rows.rename(columns={"case": "cases"}).groupby(["variant", "rule"], sort=False).sum().reset_index()
        table.insert(3, "coverage", table["fragments"] / table.groupby("variant")["fragments"].transform("sum"))
        table.insert(4, "overlap", table.pop("overlaps") / table["fragments"].where(table["fragments"] > 0))
        return table

    def behind(self, rule: str, count: str = "fragments", variant: str | None = None) -> pd.DataFrame:
        """The rows that one count of `rules` rests on. Those of `losses` name the later call that needed each."""
        name = self.rule_set(variant)
        known = self.rules["rule"][self.rules["variant"] == name].tolist()
        for noun, given, names in (("rule", rule, known), ("count", count, _COUNTS)):
            if given not in names:
                raise InputError(unknown_name(noun, given, names))
        table, condition = _COUNTS[count]
        rows = self.counted(self.select(table, variant=name, rule=rule))
        return (rows.query(condition) if condition else rows).reset_index(drop=True)

    def counted(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows of any table that the figures rest on: not those that only serve to compare with `recorded`."""
        keys = ["case", "variant"]
        once = pd.MultiIndex.from_frame(counting.counted(self.cases)[keys])
        return rows[pd.MultiIndex.from_frame(rows[keys]).isin(once)]

    def select(self, table: str, **equal: Any) -> pd.DataFrame:
        """The rows of a table with these values: `select("fragments", variant="standard", rule="fold")`."""
        if table not in SCHEMAS:
            raise InputError(unknown_name("table", table, SCHEMAS))
        for column in equal:
            if column not in SCHEMAS[table].names:
                raise InputError(unknown_name("column", column, SCHEMAS[table].names))
        filters = [(column, "==", wanted) for column, wanted in equal.items()] or None
        path = storage.table_path(self._folder, table)
        schema, is_absent = SCHEMAS[table], storage.lacks(self._folder, table)
        rows = schema.empty_table() if is_absent else pq.read_table(path, schema=schema, filters=filters)
        frame: pd.DataFrame = rows.to_pandas()
        return frame

    def stream(self, table: str, columns: list[str] | None = None) -> Iterator[Json]:
        """The rows of a table, a few at a time, for those that hold whole texts."""
        for batch in self._batches(table, columns, _STREAMED_ROWS):
            yield from batch.to_pylist()

    def summary(self, by_corpus: bool = False) -> pd.DataFrame:
        """Each variant's figures, as shares. A metric with no labels is left out, and failed cases are only counted.

        A session counts once. `recorded` has only the cases with a summary; `by_corpus` has the others on those too.
        """
        if by_corpus:
            return metrics.summary(self.cases, ["corpus", "variant"])
        return metrics.summary(counting.counted(self.cases), ["variant"])

    def frontier(self, metric: str = "recall") -> pd.DataFrame:
        """Reduction and `metric`, with its 95% interval, at each budget of the sweep, or else at the cases' own."""
        swept = self.select("sweep")
        points = swept if len(swept) else self.cases.assign(share=float("nan"))
        return metrics.frontier(counting.counted(points), metrics.metric_name(metric))

    def tokens_by(self, by: str | Sequence[str], variant: str | None = None) -> pd.DataFrame:
        """A rule set's tokens by fate and by `kind`, `rule`, `tool` or `speaker`, the largest first."""
        keys = [by] if isinstance(by, str) else list(by)
        for key in set(keys) - {"kind", "rule", "tool", "speaker", "case"}:
            raise InputError(unknown_name("column", key, ("kind", "rule", "tool", "speaker", "case")))
        name = self.rule_set(variant)
        columns = list(dict.fromkeys([*keys, "case", "variant", "fate", "tokens"]))
        frames = (self.counted(batch.to_pandas()) for batch in self._batches("fragments", columns))
        sums = pd.concat([f[f["variant"] == name].groupby([*keys, "fate"])["tokens"].sum() for f in frames])
        table: pd.DataFrame = sums.groupby([*keys, "fate"]).sum().unstack("fate", fill_value=0)
        table = table.reindex(columns=["keep", "archive", "discard"], fill_value=0).rename_axis(columns=None)
        return table.loc[table.sum(axis="columns").sort_values(ascending=False, kind="stable").index]

    def worst_losses(self, variant: str | None = None, limit: int | None = 10) -> pd.DataFrame:
        """Discarded before archived, must-keep text first, and from as many cases as there are, the worst first."""
        name = self.variant(variant)
        losses = self.counted(self.select("losses", variant=name))
        recall = self.cases[self.cases["variant"] == name].set_index("case")["recall"]
        order = losses.assign(
            recoverable=losses["fate"] == "archive",
            weight=losses["label"].map(_LABEL_ORDER),
            recall=losses["case"].map(recall),
        ).sort_values(["recoverable", "weight"], kind="stable")
        order["turn"] = order.groupby("case").cumcount()
        worst = order.sort_values(["turn", "recoverable", "weight", "recall"], kind="stable").index[:limit]
        return losses.loc[worst].drop(columns="variant").reset_index(drop=True)

    def text(self, case: str, variant: str | None = None) -> str:
        """The compact text that was scored."""
        return str(self._one("texts", case=case, variant=self.variant(variant))["text"])

    def case(self, case: str) -> Case:
        """The case as it was scored, with secrets masked."""
        return Case.of(json.loads(self._one("inputs", case=case)["json"]))

    def transcript(self, case: str) -> tuple[Request, range]:
        """The whole transcript of a case, with secrets masked, and which of its messages the case has."""
        cut = self.case(case)
        stored = self.select("transcripts", transcript=str(cut.extra.get("transcript", "")))
        if stored.empty or SPAN not in cut.extra:
            return cut.request, range(len(cut.request.messages))
        return Request.of(json.loads(stored["json"].iloc[0])), range(*cut.extra[SPAN])

    def show(self, case: str, variant: str | None = None) -> Html:
        """One case before and after, with each line's fate and reason."""
        name = self.rule_set(variant)
        text, row = self.text(case, name), self._one("cases", case=case, variant=name)
        fragments = self.select("fragments", case=case, variant=name).rename(columns={"fragment": "id"})
        entries = [Entry(*values) for values in fragments[list(Entry._fields)].itertuples(index=False)]
        title = f"{name} on {case}: {row['tokens_before']:,} → {int(row['tokens_after']):,} tokens ({self.tokenizer})"
        try:
            rules = Ruleset.from_table(self.provenance["variants"][name]["rules"])
        except InputError:  # a file that they name has moved since
            rules = None
        return Html(side_by_side(title, entries, text, rules))

    def variant(self, name: str | None = None) -> str:
        """`name` once checked, or else the first variant."""
        if not self.variants:
            raise InputError("no variant applied to any case; `recorded` needs a transcript that holds a summary")
        if name is not None and name not in self.variants:
            raise InputError(unknown_name("variant", name, self.variants))
        return name or self.variants[0]

    def rule_set(self, name: str | None = None) -> str:
        """`name` once checked, or else the first variant that is a rule set. Only those have fragments."""
        names = [variant for variant in self.variants if "rules" in self.provenance["variants"][variant]]
        if not names or not self.provenance["details"] or (name is not None and self.variant(name) not in names):
            raise InputError("this needs a variant that is a rule set, such as 'standard', evaluated with details")
        return name or names[0]

    def __repr__(self) -> str:
        return describing.as_text(self.cases, self.tokenizer)

    def _repr_html_(self) -> str:
        return describing.as_html(self.cases, self.tokenizer)

    def _one(self, table: str, **equal: str) -> "pd.Series[Any]":
        rows = self.select(table, **equal)
        if rows.empty:
            known = equal["case"] in set(self.cases["case"])
            reason = "it failed, did not apply, or was evaluated without details" if known else "no case has that id"
            raise InputError(f"nothing is stored for {equal['case']!r}: {reason}")
        return rows.iloc[0]

    def _csv_parts(self, table: str) -> Iterator[str]:
        batches = (storage.completed(batch, SCHEMAS[table]) for batch in self._batches(table))
        return storage.csv_parts(batches, SCHEMAS[table])

    def _batches(
        self, table: str, columns: list[str] | None = None, rows: int = _BATCH_ROWS
    ) -> Iterator[pa.RecordBatch]:
        if storage.lacks(self._folder, table):
            return
        with pq.ParquetFile(storage.table_path(self._folder, table)) as file:
            yield from file.iter_batches(rows, columns=columns)
