"""Add a judge's scores to an evaluation that has just been written."""

import json
import warnings
from pathlib import Path
from statistics import fmean

import pyarrow as pa
import pyarrow.parquet as pq

from contextbath.cases import Labels, Probe
from contextbath.errors import InputWarning
from contextbath.values import Json
from contextbath.workbench.llm.judging import judge, key_of
from contextbath.workbench.llm.model import Model
from contextbath.workbench.measure.storage import table_path
from contextbath.workbench.measure.tables import SCHEMAS
from contextbath.workbench.running.scratch import writing_scratch


def add_judgements(folder: Path, model: Model) -> None:
    """Fill in `judged`, and the table of the answers behind it. The texts of a sweep are not judged."""
    probes = _probes(folder)
    if not probes:
        message = "no case has probes with questions, so nothing is judged; `contextbath label` writes them"
        warnings.warn(message, InputWarning, stacklevel=3)
        return
    texts = [row for row in pq.read_table(table_path(folder, "texts")).to_pylist() if row["case"] in probes]
    results = judge(model, [(row["text"], probes[row["case"]]) for row in texts])
    rows: list[Json] = []
    scores: dict[tuple[str, str], Json] = {}
    for text, judgements in zip(texts, results, strict=True):
        for probe, (is_right, answer) in zip(probes[text["case"]], judgements, strict=True):
            asked = {"kind": probe.kind, "question": probe.question, "key": key_of(probe)}
            rows.append(text | asked | {"answer": answer, "right": is_right})
        grades = [is_right for is_right, _ in judgements if is_right is not None]
        scores[text["case"], text["variant"]] = {"judged": fmean(grades) if grades else None, "judged_of": len(grades)}
    cases = pq.read_table(table_path(folder, "cases")).to_pylist()
    _write(folder, "cases", [row | scores.get((row["case"], row["variant"]), {}) for row in cases])
    _write(folder, "judgements", rows)


def _probes(folder: Path) -> dict[str, list[Probe]]:
    found = {}
    with pq.ParquetFile(table_path(folder, "inputs")) as file:
        for row in (row for batch in file.iter_batches(1) for row in batch.to_pylist()):
            labels = Labels.model_validate(json.loads(row["json"]).get("labels", {}))
            if asking := [probe for probe in labels.probes if probe.question.strip()]:
                found[row["case"]] = asking
    return found


def _write(folder: Path, name: str, rows: list[Json]) -> None:
    with writing_scratch():
        pq.write_table(pa.Table.from_pylist(rows, schema=SCHEMAS[name]), table_path(folder, name))
