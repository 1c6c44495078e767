"""Turn whatever names a corpus into a stream of cases with distinct ids."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

from contextbath.cases import Case
from contextbath.errors import InputError, InputWarning
from contextbath.files import MAX_MEGABYTES, PACKED_SUFFIXES, PathLike, display, naming
from contextbath.readers import Columns, Histories, find_files, is_frame, stream_cases
from contextbath.request import Request
from contextbath.treatment.api import Treatment
from contextbath.treatment.redact import redact
from contextbath.values import fold_key
from contextbath.workbench.corpora.quotes import squeeze

Item = PathLike | Case | Request | Treatment | Mapping[str, Any]
Corpora = Item | Iterable[Item]


def named_cases(
    corpora: Corpora, max_megabytes: float = MAX_MEGABYTES, columns: Columns = None
) -> Iterator[tuple[str, Case]]:
    """Each case with the name of its corpus. Paths are read as they are needed."""
    is_one = isinstance(corpora, str | os.PathLike | Mapping | Request) or not isinstance(corpora, Iterable)
    items: Any = [corpora] if is_one or is_frame(corpora) else corpora
    for item in items if isinstance(items, list | tuple) else ():
        if isinstance(item, str | os.PathLike) and item != "-" and not os.path.exists(item):  # noqa: PTH110
            find_files([item], columns=columns)  # a misspelt last path should not wait for all the others to be scored
    seen: set[str] = set()
    read = partial(stream_cases, max_megabytes=max_megabytes, columns=columns, histories=Histories())
    for number, item in enumerate(items, 1):
        for corpus, case in _cases(item, number, read):
            name = first = redact(case.id)  # every variant shares it, whatever its rules
            copy = 1
            while name in seen:
                copy += 1
                name = f"{first} ({copy})"
            seen.add(name)
            named = case if name == case.id else replace(case, id=name)
            _warn_of_absent_quotes(named)
            yield corpus, named
    if not seen:
        raise InputError("there are no cases to evaluate")


def _warn_of_absent_quotes(case: Case) -> None:
    """A mistyped label would pass for a loss."""
    if labels := case.labels:
        quotes = [*labels.must_keep, *labels.needed_identifiers, *labels.needed_lines]
        quotes += [quote for probe in labels.probes for quote in probe.evidence]
        quotes += [quote for pair in labels.corrections for quote in (*pair.new, *pair.old)]
        quotes += [quote for pair in labels.superseded for quote in (pair.old, pair.new)]
        quotes += [quote for pair in (*labels.contradictions, *labels.compatible) for quote in pair]
        text = squeeze(case.request.flatten()) if quotes else ""
        if absent := [quote for quote in map(squeeze, quotes) if quote not in text]:
            message = f"case {case.id}: {len(absent)} of its labels quote text that is not in its request"
            warnings.warn(f"{message} and count as lost, such as {redact(absent[0])[:80]!r}", InputWarning, 2)


def _cases(item: Any, number: int, read: Callable[[Any], Iterator[Case]]) -> Iterator[tuple[str, Case]]:
    if isinstance(item, str | os.PathLike) or is_frame(item):
        name = _corpus_name(item) if isinstance(item, str | os.PathLike) else "table"
        yield from ((name, case) for case in read(item))
        return
    if isinstance(item, Treatment):
        item = Case(str(number), item.request, item.budget)
    with naming(f"case {number}"):
        is_case = isinstance(item, Case) or (isinstance(item, Mapping) and "request" in map(fold_key, item))
        case = Case.of(item) if is_case else Case(str(number), Request.of(item))
    yield "cases", case


def _corpus_name(path: PathLike) -> str:
    name = Path(display(path) if path == "-" else display(os.path.abspath(path))).name  # noqa: PTH100
    return reduce(str.removesuffix, (*PACKED_SUFFIXES, ".jsonl", ".json"), name) or name
