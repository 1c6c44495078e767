"""Split tool text into lines, and a line that is too long into pieces."""

import functools
import operator
import re
from collections.abc import Iterator
from itertools import accumulate, compress, repeat

from contextbath.treatment.markers import GAP
from contextbath.treatment.model import Fragment
from contextbath.treatment.split.structure import line_parents

_GUTTER = re.compile(r" {0,8}(\d{1,7})(?:→|\t|\| ?|: ?)")
_COUNT = re.compile(r"\[×\d{1,12}\]")
_GAP_LINE = re.compile(rf"{GAP}(?: L(\d{{1,9}}))?")
_PIECE_CHARS, _BLOCK_CHARS = 240, 600
_SAMPLE = 12
_fragment = functools.partial(tuple.__new__, Fragment)  # twice as fast as the constructor, on the hottest path


def lines(source: int, text: str) -> list[Fragment]:
    """Every line that is not blank, with its indentation and without its gutter. It works by columns, for speed."""
    if "\n" not in text and "→" not in text:
        return [_fragment((source, 0, len(line), line, "line", 0, "", 0, 0, ""))] if (line := text.rstrip()) else []
    rows = text.split("\n")
    starts = list(accumulate([len(row) + 1 for row in rows], initial=0))
    numbers = [0] * len(rows)
    if _has_gutter(rows):
        for at, gutter in enumerate(map(_GUTTER.match, rows)):
            if gutter:
                rows[at], numbers[at] = rows[at][(width := gutter.end()) :], int(gutter[1])
                starts[at] += width
    rows = list(map(str.rstrip, rows))
    texts, starts = list(filter(None, rows)), list(compress(starts, rows))
    ends, places = map(operator.add, starts, map(len, texts)), compress(range(len(rows)), rows)
    columns = (starts, ends, texts, repeat("line"), places, repeat(""), line_parents(text, texts))
    return list(map(_fragment, zip(repeat(source), *columns, compress(numbers, rows), repeat(""))))


def carried_lines(source: int, text: str) -> Iterator[Fragment]:
    """The lines of an earlier excerpt, which remember its gaps and counts."""
    mark, number, end = "", 0, -1
    for row, line in enumerate(text.split("\n")):
        start, end = end + 1, end + 1 + len(line)
        if gap := _GAP_LINE.fullmatch(line):
            mark, number = GAP, int(gap[1] or 0)
            continue
        count = _COUNT.match(line)
        skipped = count.end() if count else 0
        skipped += line.startswith(" ", skipped)
        if line[skipped:].strip():
            mark += count[0] if count else ""
            yield Fragment(source, start + skipped, end, line[skipped:], "line", row, line=number, mark=mark)
            mark, number = "", 0


def blocks(source: int, text: str) -> Iterator[Fragment]:
    """Runs of many tiny lines or sentences, for a request too large to hold each on its own."""
    for start, end in _stretches(text, _BLOCK_CHARS):
        if not text[start:end].isspace():
            yield Fragment(source, start, end, text[start:end].rstrip(), "piece", 0)


def cut(fragments: list[Fragment], limit: int) -> list[Fragment]:
    """Those longer than `limit` become pieces. What hung under one hangs under its first piece."""
    if all(len(fragment.text) <= limit for fragment in fragments):
        return fragments
    pieces = [
        [whole] if len(whole.text) <= limit or whole.form == "json" else _pieces(whole, limit) for whole in fragments
    ]
    firsts = list(accumulate(map(len, pieces), initial=0))
    return [
        piece._replace(parent=position - firsts[at - piece.parent]) if piece.parent else piece
        for at, own in enumerate(pieces)
        for position, piece in enumerate(own, firsts[at])
    ]


def _pieces(whole: Fragment, limit: int) -> list[Fragment]:
    texts = ((at, whole.text[at:end].rstrip()) for at, end in _stretches(whole.text, min(limit // 2, _PIECE_CHARS)))
    return [
        whole._replace(start=whole.start + at, end=whole.start + at + len(text), text=text, form="piece", lead="")
        for at, text in texts
        if text
    ]


def _stretches(text: str, size: int) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(text):
        end = min(start + size, len(text))
        if end < len(text):
            ends = (text.rfind(boundary, start + size // 4, end) for boundary in ("\n", ". ", " ", ",", ";", "/"))
            end = next((at + 1 + (text[at] == ".") for at in ends if at >= 0), end)
        yield start, end
        start = end


def _has_gutter(rows: list[str]) -> bool:
    """Consecutive numbers are a gutter, unless they are the first column of a table."""
    sample = [(gutter, row) for row in rows[:_SAMPLE] if (gutter := _GUTTER.match(row))]
    if not sample or sample[0][0][0].endswith("→"):
        return bool(sample)
    numbers = [int(gutter[1]) for gutter, _ in sample]
    if len(numbers) < 3 or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return False
    separator = sample[0][0][0].strip(" ")[-1]
    is_table = len({row.count(separator) for _, row in sample}) == 1 and sample[0][1].count(separator) > 1
    has_short_row = any(len(row) - gutter.end() < 3 for gutter, row in sample)
    return not is_table and (has_short_row or (separator == "\t" and sample[0][1].startswith(" ")))
