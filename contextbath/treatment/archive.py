"""Archived is not lost: find text by its id or by search, and keep a treatment in a file."""

import heapq
import itertools
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from types import GenericAlias
from typing import Any, NamedTuple, TypeVar

from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from contextbath.errors import InputError, describe
from contextbath.files import PathLike, naming, read_text, write_atomically
from contextbath.request import Request
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.model import Document, Entry, Fragment, Link, Source, Verdict
from contextbath.treatment.record import Record
from contextbath.treatment.split.bulk import texts_of
from contextbath.values import Json
from contextbath.version import __version__

FORMAT = 1
_KIND = "contextbath treatment"
_TERM = re.compile(r"\w+")
_Row = TypeVar("_Row", bound=NamedTuple)
_SCALARS: Json = {
    "compact_context": str,
    "tokens_before": int,
    "tokens_after": int,
    "tokenizer": str,
    "budget": int | None,
    "warnings": tuple[str, ...],
    "room": int | None,
}


def text_of(document: Document, name: str) -> str:
    """The id of a tool call gives its whole result, or the call itself if it has none."""
    name = str(name).strip().strip("[]")
    spans = {source.id: at for at, source in enumerate(document.sources)}
    if name in spans:
        return document.sources[spans[name]].text
    if (call := spans.get(f"{name}:call")) is not None:
        return "\n".join(source.text for source in document.sources if source.call == call)
    source, _, number = name.rpartition(".")
    span = document.spans[spans[source]] if source in spans else range(0)
    if span and document.source_of(span.start).numbers:  # an earlier round has the rest of it
        place = next((at for at, position in enumerate(span, 1) if document.id_of(position) == name), 0)
        number = str(place) if number != "0" else number
    is_bulk = len(span) == 1 and document.fragments[span.start].form == "bulk"
    texts = texts_of(document.fragments[span.start]) if is_bulk else span
    if number.isascii() and number.isdigit() and len(number) < 12 and 0 < int(number) <= len(texts):
        found = texts[int(number) - 1]
        return found if isinstance(found, str) else document.fragments[found].text
    raise InputError(f"no text has the id {name[:80]!r} in this treatment")


def search(entries: Iterable[Entry], query: str, limit: int) -> list[Entry]:
    """Best first: the whole query, then the most and the rarest of its words, then what was not kept."""
    terms = set(_TERM.findall(query.lower()))
    phrase = " ".join(query.lower().split())
    found: dict[str, tuple[Entry, set[str]]] = {}
    for entry in entries if phrase else ():
        text = entry.text.lower()
        matched = {term for term in terms if term in text}.intersection(_TERM.findall(text)) if terms else set()
        if (matched or phrase in text) and entry.kind != "duplicate":  # the original's verdict has the status
            found[entry.text] = (entry, matched)
    frequency = Counter(term for _, matched in found.values() for term in matched)

    def rank(hit: tuple[Entry, set[str]]) -> tuple[bool, float, bool]:
        entry, matched = hit
        rarity = math.fsum(math.log1p(len(found) / frequency[term]) for term in matched)
        return phrase in entry.text.lower(), rarity, entry.fate != "keep"

    return [entry for entry, _ in heapq.nlargest(limit, found.values(), key=rank)]


def save(treatment: Record, path: PathLike) -> Path:
    return write_atomically(path, json.dumps(to_json(treatment), ensure_ascii=False) + "\n")


def to_json(treatment: Record) -> Json:
    document = treatment.document
    return {
        "kind": _KIND,
        "format": FORMAT,
        "version": __version__,
        **{name: getattr(treatment, name) for name in _SCALARS},
        "request": treatment.masked.to_dict(),
        "rules": treatment.rules.to_table(),
        "sources": _columns(Source, document.sources),
        "fragments": _columns(Fragment, document.fragments),
        "verdicts": _columns(Verdict, treatment.verdicts),
        "links": _columns(Link, treatment.links),
        "spans": [len(span) for span in document.spans],
        "opening": document.opening,
        "latest": document.latest,
        "kept": sorted(treatment.kept),
    }


def load(path: PathLike) -> Json:
    """The fields of a record. The verdicts are read, not made again, so a file opens the same under any later rules."""
    record = read_saved(path, "treatment", FORMAT)
    with naming(path):
        return from_json(record)


def read_saved(path: PathLike, what: str, format: int) -> Json:
    """The JSON of a saved treatment or session."""
    text = read_text(path, max_megabytes=math.inf)
    with naming(path):
        try:
            record = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not a saved {what}: {error}") from None
        if not isinstance(record, dict) or record.get("kind") != f"contextbath {what}":
            raise InputError(f"not a saved {what}")
        if (version := record.get("format")) not in (format, str(format)):
            raise InputError(f"this release reads {what}s of format {format}, not {version!r}; upgrade it")
    return record


def from_json(record: Json) -> Json:
    try:
        return _values(record)
    except ValueError as error:
        raise InputError(f"the saved treatment is damaged: {error}") from None


def _values(record: Json) -> Json:
    sources, fragments = _rows(Source, record, "sources"), _rows(Fragment, record, "fragments")
    verdicts, links = _rows(Verdict, record, "verdicts"), _rows(Link, record, "links")
    edges = [0, *itertools.accumulate(_checked(list[NonNegativeInt], record, "spans"))]
    spans = list(itertools.starmap(range, itertools.pairwise(edges)))
    kept = _checked(frozenset[int], record, "kept")
    positions = [*kept, *(position for link in links for position in (link.old, link.new))]
    if not (
        (len(spans), edges[-1], len(verdicts)) == (len(sources), len(fragments), len(fragments))
        and all(0 <= position < len(fragments) for position in positions)
        and all(0 <= at - fragment.parent < len(fragments) for at, fragment in enumerate(fragments))
        and all(fragments[position].source == at for at, span in enumerate(spans) for position in span)
    ):
        raise ValueError("its tables do not agree")
    opening, latest = (_checked(int, record, name) for name in ("opening", "latest"))
    return {name: _checked(kind, record, name) for name, kind in _SCALARS.items()} | {
        **dict.fromkeys(("request", "masked"), Request.of(_checked(Json, record, "request"))),
        "rules": Ruleset.from_table(_checked(Json, record, "rules")),
        "document": Document(sources, fragments, spans, opening, latest),
        "verdicts": verdicts,
        "links": links,
        "kept": kept,
    }


def _columns(kind: type[_Row], rows: list[_Row]) -> dict[str, list[Any]]:
    return {name: [row[at] for row in rows] for at, name in enumerate(kind._fields)}


def _rows(kind: type[_Row], record: Json, name: str) -> list[_Row]:
    """A column that an older file lacks takes its default."""
    table = _checked(Json, record, name)
    with naming(name):
        wanted = [field for field in kind._fields if field in table or field not in kind._field_defaults]
        columns = [_checked(GenericAlias(list, kind.__annotations__[field]), table, field) for field in wanted]
        if len(set(map(len, columns))) > 1:
            raise InputError("its columns differ in length")
    make: Callable[..., _Row] = kind
    return [make(**dict(zip(wanted, row, strict=True))) for row in zip(*columns, strict=True)]


def _checked(kind: Any, table: Json, name: str) -> Any:
    if name not in table:
        raise InputError(f"{name}: missing")
    try:
        return TypeAdapter(kind).validate_python(table[name])
    except ValidationError as error:
        raise InputError(f"{name}: {describe(error)}") from None
