"""CSV and its kin, with any of the usual separators."""

import csv
import io
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from contextbath.errors import InputError
from contextbath.files import check_size, naming
from contextbath.readers.fields import Fields
from contextbath.readers.items import Sized, is_known
from contextbath.readers.tables import cells
from contextbath.readers.tables.columns import candidates, shape_of

_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES, _LONGEST_HEADER, _LONGEST_CELL = 10, 20_000, 2**31 - 1


class Layout(NamedTuple):
    separator: str
    lines_above: int
    """Before the header."""


def layout_of(head: str, named: Mapping[str, str], is_expected: bool) -> Layout | None:
    """Notes may quote a table, so a title above the header is allowed only where a table is expected."""
    lines = head.split("\n")
    filled = (at for at, line in enumerate(lines) if line.strip() and not line.lower().startswith("sep="))
    is_expected |= bool(named)
    for at in itertools.islice(filled, _MOST_TITLE_LINES if is_expected else 1):
        for separator in sorted(_SEPARATORS if is_expected else _SEPARATORS[:-1], key=lines[at].count, reverse=True):
            if _opens_table(_cells(lines[at], separator), "\n".join(lines[at + 1 :]), separator, named, is_expected):
                return Layout(separator, at)
    return None


def first_row(head: str) -> list[str]:
    line = head.lstrip().partition("\n")[0]
    return _cells(line, max(_SEPARATORS, key=line.count))


def rows(lines: Iterable[str], layout: Layout, max_megabytes: float) -> Iterator[Sized]:
    csv.field_size_limit(_LONGEST_CELL)
    size = 0

    def measured(line: str) -> str:
        nonlocal size
        size += len(line)
        check_size(size, max_megabytes)
        return line.strip("\0\x1a")

    table = map(measured, itertools.islice(lines, layout.lines_above, None))
    heading = next(table)
    header = _cells(heading, layout.separator)
    # A space after the separator is layout only where the header has it too. Elsewhere it is indentation.
    is_spaced = f"{layout.separator} " in heading
    reader = csv.reader(table, delimiter=layout.separator, skipinitialspace=is_spaced, strict=True)
    while True:
        place = f"line {layout.lines_above + reader.line_num + 2}"
        with naming(place):
            try:
                row = next(reader, None)
            except csv.Error as error:
                raise InputError(f"broken CSV: {error} (close each quote, and write one in a cell twice)") from None
            if row is None:
                return
            if any(cell.strip() for cell in row[len(header) :]):
                cause = f"{len(row)} cells under {len(header)} headings"
                raise InputError(f"{cause}; put quotes round a cell that holds {layout.separator!r}")
        # Joined files repeat the header, and pasted ones end in a code fence.
        if [cell.strip("\ufeff ") for cell in row] not in (header, ["```"]):
            yield Fields(dict(itertools.zip_longest(header, row[: len(header)])), place), size
        size = 0


def _cells(line: str, separator: str) -> list[str]:
    try:
        found = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    names = [cell.strip() for cell in found]
    # A second column of one name must not hide the first: it stays a candidate, by the space after it.
    return [name + " " * names[:at].count(name) * bool(name) for at, name in enumerate(names)]


def _opens_table(header: list[str], below: str, separator: str, named: Mapping[str, str], is_expected: bool) -> bool:
    if len(header) < 2 and not is_expected:
        return False
    try:
        first = next(filter(any, csv.reader(io.StringIO(below), delimiter=separator, skipinitialspace=True)), [])
    except csv.Error:
        first = []
    row = dict(itertools.zip_longest(header, map(cells.structured, first[: len(header)])))
    found = candidates(row, named)
    shape = shape_of(found, named)
    if shape == "messages":
        said = row[found["messages"][0]]
        return (
            isinstance(said, list)
            or cells.is_broken_structure(said)
            or (is_expected and len(header) > 1)
            or bool(named)
        )
    return shape == "role" or (is_expected and (bool(shape) or is_known(Fields(row))))
