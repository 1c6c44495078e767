"""Split prose into sentences, keeping code, tables and headings as lines."""

import re
from array import array
from collections.abc import Iterator
from itertools import chain

from contextbath.treatment.markers import GAP, NOTE_MARKS
from contextbath.treatment.model import Form, Fragment
from contextbath.treatment.split.structure import CELLS, FENCE, Row, prose_parents

_BULLET = re.compile(r"[ \t]{0,40}+(?:(?:[-*+•]|\d{1,3}[.)])[ \t]{1,4}(?=\S))?")
_HEADING = re.compile(
    r"#{1,6} |</?[\w-]{1,40}>$|\*\*[^*]{1,80}\*\*:?(?: …)?$|[-=_*]{3,}$"
    r"|\[(?!(?:image|audio|video|file)\])[a-z][\w.\"-]{0,60}\](?: …)?$"
)
# A header, which has no number and no full stop, over two rows or more.
_TABLE = re.compile(rf"^(?={CELLS.pattern})[^\d\n]++(?<![.?!:])(?:\n(?={CELLS.pattern}).++){{2,}}+", re.MULTILINE)
_CODE = re.compile(r"\||\$ |>>> |Traceback \(|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d|[{}\]]|(?:DEBUG|INFO|WARN|ERROR) ")
_MARKS = rf"(?:{NOTE_MARKS.pattern})"
_STOP = r"""[.!?]["'”’)\]*_]{0,4}+"""
_UNBROKEN = r"""`[^`\n]{1,200}+`|["“](?<!\w.)(?=\S)[^"”\n]{1,400}?(?:["”]|(?=[.!?]["”][)\]*_]{0,3}\s))"""
_END = re.compile(rf"{_UNBROKEN}|(?P<end>{_STOP}(?=\s)|[。！？])")
_END_OR_MARKS = re.compile(rf"{_UNBROKEN}|(?P<end>{_MARKS}|{_STOP}(?=\s)(?!{_MARKS})|[。！？](?!{_MARKS}))")
_GAP = re.compile(rf"(?:^|(?<=\s)){GAP}(?!\S)\s*")
_ABBREVIATION = re.compile(
    r"(?:(?<![\w'’])(?i:e\.g|i\.e|vs|cf|approx|aprox|incl|mr|mrs|ms(?<!\d ms)|dr|dra|sr|sra|prof|st|fig|ex|av|u\.s)"
    r"|\.\.)\Z"
)
_ENDS_A_SENTENCE_TOO = re.compile(r"(?:\b(?i:etc|[ap]\.m|no|inc|ltd|jan|feb|aug|sept?|oct|nov|dec|min|max)|[\"”)])\Z")
_INITIAL = re.compile(r"(?:^|[A-Z][a-z.]{1,12} )[A-Z]\Z")
_WRAP_COLUMN = 50


def sentences(source: int, text: str, has_marks: bool = False) -> list[Fragment]:
    """With `has_marks`, the text is from a compact context, and its gaps and link markers are set aside."""
    rows = list(_rows(text))
    stretches, edges = array("q"), array("q", [0])  # flat, since a huge text has a million
    for row in rows:
        stretches.extend(chain.from_iterable(_stretches(text, row, has_marks)))
        edges.append(len(stretches) // 2)
    above = prose_parents(text, rows) if len(rows) > 1 else [-1]
    found: list[Fragment] = []
    for number, ((_, _, form, lead), outer) in enumerate(zip(rows, above, strict=False)):
        parent = -1
        if outer >= 0 and edges[outer] < edges[outer + 1]:  # of a paragraph, it is the end that leads in
            is_lead_in = rows[outer].form != "item" or text[rows[outer].end - 1] == ":"
            parent = edges[outer + 1] - 1 if is_lead_in else edges[outer]
        for at in range(edges[number], edges[number + 1]):
            first, last = stretches[2 * at : 2 * at + 2]
            said, back = text[first:last], len(found) - parent if parent >= 0 else 0
            said = " ".join(said.split()) if "\n" in said else said
            fragment = Fragment(source, first, last, said, form, number, lead, back)
            if has_marks:
                fragment = unmarked(fragment)
                gap = GAP * (GAP in text[found[-1].end if found else 0 : first])
                fragment = fragment._replace(mark=gap + fragment.mark)
            found.append(fragment)
            lead, parent = "", edges[number] if form == "item" else parent
    return found


def _stretches(text: str, row: Row, has_marks: bool) -> Iterator[tuple[int, int]]:
    start, end, form, _ = row
    gaps = [gap.span() for gap in _GAP.finditer(text, start, end)] if has_marks else []
    is_line = form in ("code", "heading", "quote")
    for stop, following in [*(gap for gap in gaps if not is_line or gap[1] == end), (end, end)]:
        stop = start + len(text[start:stop].rstrip())
        if start < stop:
            yield from [(start, stop)] if is_line else _sentences(text, start, stop, has_marks)
        start = following


def unmarked(fragment: Fragment) -> Fragment:
    marks = [*NOTE_MARKS.finditer(fragment.text)]
    if not marks or marks[-1].end() < len(fragment.text) or not marks[-1].start():
        return fragment
    mark = marks[-1][0]
    return fragment._replace(text=fragment.text[: -len(mark)], end=fragment.end - len(mark), mark=mark)


def _rows(text: str) -> Iterator[Row]:
    """The lines, with those of a hard-wrapped paragraph joined."""
    wrapped: list[Row] = []
    for row in _lines(text):
        start, _, form, _ = row
        if wrapped and not (form == "sentence" and text[start].islower() and _may_wrap(text, wrapped[-1], start)):
            yield from _joined(text, wrapped)
            wrapped = []
        wrapped.append(row)
    yield from _joined(text, wrapped)


def _may_wrap(text: str, row: Row, following: int) -> bool:
    start, end, form, _ = row
    is_open = form in ("sentence", "item") and end - start >= _WRAP_COLUMN and text[end - 1] not in ".!?:;]"
    return is_open and text.count("\n", end, following) == 1


def _joined(text: str, rows: list[Row]) -> list[Row]:
    """Unpunctuated notes, one a line, look wrapped too. Only a capital and a full stop show one sentence."""
    if len(rows) > 1 and text[rows[-1][1] - 1] in ".!?:" and not text[rows[0][0]].islower():
        return [rows[0]._replace(end=rows[-1].end)]
    return rows


def _lines(text: str) -> Iterator[Row]:
    fence, stop, table_end = "", -1, 0
    for line in text.split("\n"):
        start, stop = stop + 1, stop + 1 + len(line)
        if not (line := line.rstrip()):
            continue
        end, indent = start + len(line), len(line) - len(line.lstrip())
        edge = FENCE.match(line)
        if fence or edge:
            if edge:
                fence = edge[1] if not fence else "" if edge[1].startswith(fence) else fence
            yield Row(start + indent, end, "code", line[:indent])
            continue
        bullet = _BULLET.match(line)
        lead = line[: max(indent, bullet.end() if bullet else 0)]
        form: Form = "sentence"
        if lead.strip():
            form = "item"
        elif line.startswith(("> ", ">>"), indent) and not line.startswith(">>> ", indent):
            form = "quote"
        elif _HEADING.match(line, indent):
            form = "heading"
        elif start < table_end or _CODE.match(line, indent) or (indent >= 4 and line[-1] not in ".?!"):
            form = "code"
        elif table := _TABLE.match(text, start):
            form, table_end = "code", table.end()
        yield Row(start + len(lead), end, form, lead)


def _sentences(text: str, start: int, end: int, has_marks: bool) -> Iterator[tuple[int, int]]:
    for stop in (_END_OR_MARKS if has_marks else _END).finditer(text, start, end):
        if not stop["end"]:
            continue
        following = stop.end()
        while following < end and text[following].isspace():
            following += 1
        if following < end and stop.start() > start and not _runs_on(text, start, stop, following):
            yield start, stop.end()
            start = following
    yield start, end


def _runs_on(text: str, start: int, stop: re.Match[str], following: int) -> bool:
    if stop[0][0] == " ":
        return False
    before = text[max(start, stop.start() - 16) : stop.start()]
    if stop[0][0] == "." and (_ABBREVIATION.search(before) or _INITIAL.search(before) or before.lstrip("*").isdigit()):
        return True
    is_doubtful = len(stop[0]) > 1 or _ENDS_A_SENTENCE_TOO.search(before) is not None
    return is_doubtful and (text[following].islower() or text[following].isdigit())
