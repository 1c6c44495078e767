"""An evaluation on disk: a Parquet file for each table, and its provenance."""

import contextlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from contextbath.errors import InputError
from contextbath.files import PathLike, naming, read_text, write_atomically
from contextbath.values import Json
from contextbath.version import __version__
from contextbath.workbench.measure.tables import OPTIONAL_COLUMNS, OPTIONAL_TABLES, SCHEMAS, unpack
from contextbath.workbench.running.scratch import writing_scratch

FORMAT = 1
_PROVENANCE = "provenance.json"
_BUFFERED_BYTES, _BUFFERED_TABLES = 8_000_000, 500
_FORMULA = re.compile(r"^(?=\s*[=+\-@]|[\t\r])")


class Writer:
    """Appends rows to the tables in a temporary folder, holding only a few megabytes of them."""

    def __init__(self, folder: Path) -> None:
        with writing_scratch():
            self._files = {name: pq.ParquetWriter(table_path(folder, name), schema) for name, schema in SCHEMAS.items()}
        self._waiting: dict[str, list[pa.Table]] = {name: [] for name in SCHEMAS}
        self._sizes = dict.fromkeys(SCHEMAS, 0)

    def add(self, packed: dict[str, bytes]) -> None:
        for name, data in packed.items():
            table = unpack(data)
            self._waiting[name].append(table)
            self._sizes[name] += table.get_total_buffer_size()
            if self._sizes[name] > _BUFFERED_BYTES or len(self._waiting[name]) > _BUFFERED_TABLES:
                self._flush(name)

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            for name, file in () if failure else self._files.items():
                self._flush(name)
                with writing_scratch():
                    file.close()
        finally:
            for file in self._files.values():
                with contextlib.suppress(OSError, pa.ArrowException):  # the first fault is the one to tell
                    file.close()
                file.is_open = False  # or it tries again when it is collected

    def _flush(self, name: str) -> None:
        if self._waiting[name]:
            with writing_scratch():
                self._files[name].write_table(pa.concat_tables(self._waiting[name]))
        self._waiting[name], self._sizes[name] = [], 0


def table_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.parquet"


def lacks(folder: Path, name: str) -> bool:
    return name in OPTIONAL_TABLES and not table_path(folder, name).exists()


def completed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The batch with the columns of `schema`. Those that it lacks are empty."""
    present = set(batch.schema.names)
    columns = [batch[field.name] if field.name in present else pa.nulls(len(batch), field.type) for field in schema]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def is_evaluation(folder: Path) -> bool:
    return (folder / _PROVENANCE).is_file() and table_path(folder, "cases").is_file()


def write_provenance(folder: Path, provenance: Json) -> None:
    record = {"format": FORMAT, "version": __version__} | provenance
    with writing_scratch():
        (folder / _PROVENANCE).write_bytes(f"{json.dumps(record, indent=2)}\n".encode())


def read_provenance(folder: Path) -> Json:
    """Also checks that every table is there and opens."""
    if not (folder / _PROVENANCE).is_file():
        raise InputError(f"{folder}: not a saved evaluation, since it has no {_PROVENANCE}")
    text = read_text(folder / _PROVENANCE)
    with naming(folder / _PROVENANCE):
        try:
            provenance = json.loads(text)
        except ValueError as error:
            raise InputError(f"not valid JSON: {error}") from None
        version = provenance.get("format") if isinstance(provenance, dict) else None
        if version != FORMAT:
            raise InputError(f"this release reads evaluations of format {FORMAT}, not {version!r}; upgrade it")
        for key, kind in (("tokenizer", str), ("variants", dict), ("corpora", dict), ("details", bool)):
            if not isinstance(provenance.get(key), kind):
                raise InputError(f"{key!r} is missing or damaged")
    for name, schema in SCHEMAS.items():
        if lacks(folder, name):
            continue
        with naming(table_path(folder, name)):
            try:
                missing = set(schema.names) - OPTIONAL_COLUMNS - set(pq.read_schema(table_path(folder, name)).names)
            except (OSError, pa.ArrowException) as error:
                raise InputError(f"cannot be read: {error}") from None
            if missing:
                raise InputError(f"the column {min(missing)!r} is missing")
    return dict(provenance)


def copy(source: Path, target: Path) -> None:
    """An earlier evaluation in `target` is replaced only once the new one is written. Other files are never touched."""
    names = [*(table_path(source, name).name for name in SCHEMAS), _PROVENANCE]
    with _replacing(target) as draft:
        if not is_evaluation(target) and (taken := [name for name in names if (target / name).exists()]):
            raise InputError(f"{target}: holds a {taken[0]} that is not an evaluation's; choose another folder")
        for name in names:
            if lacks(source, Path(name).stem):
                pq.write_table(SCHEMAS[Path(name).stem].empty_table(), draft / name)
            else:
                shutil.copyfile(source / name, draft / name)


def write_csv_folder(target: Path, tables: Mapping[str, Iterable[str]]) -> None:
    """A file for each table, from the parts of its text."""
    with _replacing(target) as draft:
        for name, parts in tables.items():
            with (draft / f"{name}.csv").open("w", encoding="utf-8", newline="") as stream:
                stream.writelines(parts)


@contextlib.contextmanager
def _replacing(target: Path) -> Iterator[Path]:
    """A folder for drafts. They all take their places in `target` at the end, or else it is left as it was."""
    is_new = not os.path.lexists(target)
    try:
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target, prefix=".") as folder:
            yield Path(folder)
            # The provenance comes last, since it is what marks a folder as an evaluation.
            drafts = sorted(Path(folder).iterdir(), key=lambda draft: draft.name == _PROVENANCE)
            for draft in drafts:
                if (earlier := target / draft.name).is_file():
                    shutil.copymode(earlier, draft)
                elif earlier.exists():
                    raise InputError(f"{earlier}: cannot be written: it is not a plain file")
            for draft in drafts:
                draft.replace(target / draft.name)
    except OSError as error:
        raise InputError(f"{target}: cannot be written: {error.strerror or error}") from None
    finally:
        if is_new:
            with contextlib.suppress(OSError):
                target.rmdir()  # it is empty only after a fault


def write_csv(path: PathLike, frame: pd.DataFrame) -> Path:
    return write_atomically(path, frame_parts(frame))


def frame_parts(frame: pd.DataFrame) -> Iterator[str]:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    return csv_parts(table.to_batches(), table.schema)


def csv_parts(batches: Iterator[pa.RecordBatch], schema: pa.Schema) -> Iterator[str]:
    """A spreadsheet would run text that starts like a formula, so an apostrophe goes before it."""
    yield "\ufeff" + ",".join(schema.names) + "\r\n"  # Excel needs the mark to read UTF-8
    texts = [field.name for field in schema if pa.types.is_string(field.type) or pa.types.is_large_string(field.type)]
    for batch in batches:
        frame = batch.to_pandas(integer_object_nulls=True)
        for name in texts:
            frame[name] = frame[name].map(lambda text: _FORMULA.sub("'", text), na_action="ignore")
        yield frame.to_csv(index=False, header=False, lineterminator="\r\n")
