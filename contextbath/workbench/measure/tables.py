"""The tables of an evaluation. All are joined by `case` and `variant`."""

import pyarrow as pa

from contextbath.values import Json

QUOTE_METRICS = ("must_keep", "needed_identifiers", "needed_lines")
LINK_METRICS = (
    *("correction_recall", "correction_precision", "retired_recall", "retired_precision"),
    *("contradiction_recall", "contradiction_precision", "reviewed_precision"),
)
PROBE_METRICS = ("probes", "correction_kept", "never_stale")
NEED_METRICS = (*QUOTE_METRICS, *PROBE_METRICS)
POOLED_METRICS = ("correction_kept", "never_stale", *LINK_METRICS)
METRICS = ("judged", "handover", "reduction", "recall", *NEED_METRICS, *LINK_METRICS)
# An evaluation saved by an earlier release lacks these, and they read as missing values and empty tables.
OPTIONAL_COLUMNS = frozenset(
    {"handover", "unfairly_scored", "is_contested"}
    | {column for name in (*PROBE_METRICS, "judged", "reviewed_precision") for column in (name, f"{name}_of")}
)
OPTIONAL_TABLES = frozenset({"omissions", "judgements", "transcripts"})


def _schema(text: str = "", whole: str = "", real: str = "", flag: str = "") -> pa.Schema:
    types = ((text, pa.string()), (whole, pa.int64()), (real, pa.float64()), (flag, pa.bool_()))
    return pa.schema([(name, kind) for names, kind in types for name in names.split()])


_SCORES = _schema(
    text="case variant corpus transcript tokenizer error",
    whole="budget tokens_before tokens_after judged_of "
    + " ".join(f"{name}_of" for name in (*NEED_METRICS, *LINK_METRICS)),
    real=" ".join(METRICS),
    flag="failed over_budget unfairly_scored",
)
SCHEMAS = {
    "cases": _SCORES,
    "sweep": _SCORES.append(pa.field("share", pa.float64())),
    "fragments": _schema(
        text="case variant fragment speaker tool text fate kind rule evidence also", whole="tokens", flag="is_contested"
    ),
    "links": _schema(
        text="case variant relation outcome kind old new certainty rule why old_fragment new_fragment", real="score"
    ),
    "losses": _schema(text="case variant label quote fate fragment kind rule needed_by"),
    "omissions": _schema(text="case variant part quote fate fragment kind rule needed_by", real="cost"),
    "rules": _schema(
        text="case variant rule", whole="fragments overlaps conflicts tokens dropped_tokens losses links false_links"
    ),
    "judgements": _schema(text="case variant kind question key answer", flag="right"),
    "texts": _schema(text="case variant text"),
    "inputs": _schema(text="case json"),
    "transcripts": _schema(text="transcript json"),
}

Rows = dict[str, list[Json]]


def pack(rows: Rows) -> dict[str, bytes]:
    """Rows as compressed Arrow streams, which cross processes and rest in the cache without pickle."""
    packed = {}
    for name, found in rows.items():
        if found:
            sink = pa.BufferOutputStream()
            options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
            with pa.ipc.new_stream(sink, SCHEMAS[name], options=options) as stream:
                stream.write_table(pa.Table.from_pylist(found, schema=SCHEMAS[name]))
            packed[name] = sink.getvalue().to_pybytes()
    return packed


def unpack(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()
