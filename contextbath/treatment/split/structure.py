"""What each row of a text hangs under: a heading, a lead-in, an outer item or key, a table's header or a fence."""

import operator
import re
from collections.abc import Sequence
from typing import NamedTuple

from contextbath.treatment.model import Form

FENCE = re.compile(r"[ \t]{0,40}+(`{3,}+|~{3,}+)[^`]*+$")
RULE = re.compile(r"[|+ :]*+[-=─_*]{3}[-=─_*|+┼ :]*+$")
CELLS = re.compile(r"[^|\n]*+\||\S[^\t\n]*+\t|[^,\n]{0,40}+(?:,(?! )[^,\n]{0,40}+)++$", re.MULTILINE)
_POINTS_AHEAD = re.compile(r"\b(?:following|these|below|seguintes?|abaixo|estes|estas|destes|destas)\b", re.IGNORECASE)
_SECTION = re.compile(r"#{2,6} |\[[a-z][\w.\"-]{0,60}\]$")
_DIFF = re.compile(r"^(?:@@ -\d|diff --git |\*\*\* Begin Patch)", re.MULTILINE)
_DIFF_DEPTHS = {"diff -": -3, "*** Up": -3, "*** Ad": -3, "*** De": -3, "*** En": -3, "*** Be": -3}
_COLUMNS = re.compile(r"[A-Z%][A-Z%/() -]*  [A-Z%/() -]+$")
_BOLD_HEADING = 7


class Row(NamedTuple):
    start: int
    end: int
    form: Form
    lead: str


def prose_parents(text: str, rows: Sequence[Row]) -> list[int]:
    """For each row of prose, the row that it hangs under, or -1. Code hangs under both edges of its fence."""
    parents = [-1] * len(rows)
    headings: list[tuple[int, int]] = []
    outline: list[tuple[int, int]] = []
    at = header = 0
    is_led = False
    while at < len(rows):
        start, end, form, lead = rows[at]
        line = text[start:end]
        follows = at > 0 and text.count("\n", rows[at - 1].end, start) == 1
        if form == "heading":
            underlines = follows and rows[at - 1].form == "sentence" and RULE.match(line) is not None
            level = 1 + (line[0] == "-") if underlines else _level(line)
            while headings and headings[-1][0] >= (level or _BOLD_HEADING):
                headings.pop()
            parents[at - underlines] = headings[-1][1] if headings else -1
            parents[at] = at - 1 if underlines else parents[at]
            headings += [(level, at)] if level else []
            outline, is_led, at = [], False, at + 1
            continue
        leads = line.rstrip("*_").endswith(":")
        # Plain lines straight after a colon are its list, up to a blank line.
        is_led = (
            form == "sentence"
            and not leads
            and at > 0
            and (_ends_in_a_colon(text, rows[at - 1]) or (is_led and follows))
        )
        depth = 2 * (len(lead) - len(lead.lstrip())) + (form != "sentence" or is_led)
        while outline and outline[-1][0] >= depth:
            outline.pop()
        parents[at] = outline[-1][1] if outline else headings[-1][1] if headings else -1
        if at + 1 == len(rows) and not (outline or follows) and form == "sentence" and line.endswith("?"):
            parents[at] = -1  # a closing question is about the whole message, and not its last section
        if edge := form == "code" and FENCE.match(line):
            at = _fenced(text, rows, at, edge[1], parents)
            continue
        if _is_table_row(text, rows[at]):
            if follows and _is_table_row(text, rows[at - 1]):
                parents[at] = header
                header = at if RULE.match(line) else header
            else:
                header = at
        introduces = leads or (form == "sentence" and _introduces(text, rows, at))
        outline.append((depth if introduces else depth | 1, at))
        at += 1
    return parents


def line_parents(text: str, lines: Sequence[str]) -> list[int]:
    """For each line of tool text, how many lines back stands the one that it hangs under, or 0."""
    if ("@@ -" in (start := text[:1500]) or "diff --git" in start or "*** " in start) and _DIFF.search(start):
        return _nested([_DIFF_DEPTHS.get(line[:6], -2 if line[:2] == "@@" else 0) for line in lines])
    depths = list(map(operator.sub, map(len, lines), map(len, map(str.lstrip, lines))))
    if "## " in text or "\n[" in text:
        for at, line in enumerate(lines):
            if line[0] in "#[" and _SECTION.match(line):
                depths[at] = -1 if line[0] == "[" else _level(line) - _BOLD_HEADING
    if _has_header(lines):
        depths = [-1] + [0] * (len(lines) - 1)
    return _nested(depths)


def _nested(depths: list[int]) -> list[int]:
    """For each depth, how far back the nearest smaller one is, or 0."""
    backs = [0] * len(depths)
    if depths and min(depths) < max(depths):
        for at, depth in enumerate(depths):
            outer = at - 1
            while outer >= 0 and depths[outer] >= depth:
                outer = outer - backs[outer] if backs[outer] else -1
            if outer >= 0:
                backs[at] = at - outer
    return backs


def _has_header(lines: Sequence[str]) -> bool:
    if len(lines) < 3 or any(map(str.isdigit, lines[0][:200])):
        return False
    if (RULE.match(lines[1]) and len(lines[0].split()) > 1) or _COLUMNS.match(lines[0][:200]):
        return True
    return any(0 < lines[0].strip().count(c) == lines[1].count(c) == lines[-1].count(c) for c in ",\t|")


def _fenced(text: str, rows: Sequence[Row], opening: int, fence: str, parents: list[int]) -> int:
    """Fill in the parents of a fenced block, and return the row after it."""
    stop = opening + 1
    while stop < len(rows) and not (
        (edge := FENCE.match(text[rows[stop].start : rows[stop].end])) and edge[1].startswith(fence)
    ):
        stop += 1
    inside = range(opening + 1, stop)
    for at, back in zip(inside, _nested([len(rows[at].lead) for at in inside]), strict=True):
        parents[at] = at - back if back else opening
    if stop < len(rows):
        parents[stop], parents[opening] = parents[opening], stop
    return stop + 1


def _level(heading: str) -> int:
    """0 for a rule or a tag, which heads nothing."""
    if heading[0] == "#":
        return len(heading) - len(heading.lstrip("#"))
    return _BOLD_HEADING if heading.startswith(("**", "[")) and not RULE.match(heading) else 0


def _is_table_row(text: str, row: Row) -> bool:
    return row.form == "code" and (text[row.start] == "|" or not row.lead) and bool(CELLS.match(text, *row[:2]))


def _ends_in_a_colon(text: str, row: Row) -> bool:
    return row.form == "sentence" and text[row.start : row.end].rstrip("*_").endswith(":")


def _introduces(text: str, rows: Sequence[Row], at: int) -> bool:
    """Without a colon, a lead-in is a question or a title right above its list, or it points ahead."""
    if at + 1 == len(rows) or rows[at + 1].form != "item":
        return False
    start, end, *_ = rows[at]
    is_title = text[end - 1] not in ".!。" and text.count("\n", end, rows[at + 1].start) == 1
    return is_title or _POINTS_AHEAD.search(text, max(start, end - 80), end) is not None
