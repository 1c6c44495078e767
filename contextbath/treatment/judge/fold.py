"""Fold lines that differ only in numbers and ids into one real line with a count."""

import re
from collections.abc import Container, Iterable, Sequence

from contextbath.rulesets.kinds import ALERT_KINDS
from contextbath.rulesets.schema import Selection
from contextbath.treatment.model import Fragment, Verdict
from contextbath.treatment.wording import LOG_LINE

_NUMBERS = re.compile(r"[0-9][0-9.,:]*+")
_HEX_ID = re.compile(r"\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?:0x)?(?=[a-f]{0,12}[0-9])[0-9a-f]{6,}+)\b")
_HEX_RUN = re.compile(r"[0-9a-f]{6}")
_STATUS = re.compile(r"(?<![\w:./-])\d{1,4}(?![\w:/-]|\.\d)|(?<=[A-Z_-])\d{2,5}(?![\w:./-])")
_WORD = re.compile(r"[^\W\d]{3}")
_SHORTEST_TEMPLATE = 5


def template(text: str) -> str:
    if not _NUMBERS.search(text):
        return text
    return _NUMBERS.sub("0", _HEX_ID.sub("0", text) if _HEX_RUN.search(text) else text)


def fold(fragments: Sequence[Fragment], verdicts: list[Verdict], decided: Container[int], settings: Selection) -> None:
    """Keep the first line of each template and mark the rest. Lines that a user's rule `decided` stay apart."""
    groups: dict[tuple[str, str], list[int]] = {}
    for at, (fragment, verdict) in enumerate(zip(fragments, verdicts, strict=True)):
        if verdict.kind != "noise" and fragment.form == "line":
            groups.setdefault((verdict.kind, fragment.text if at in decided else template(fragment.text)), []).append(
                at
            )
    for (kind, shape), members in groups.items():
        if len(members) == 1:
            continue
        if kind in ALERT_KINDS:
            for distinct in _by_status(fragments, members, settings.fold_statuses):
                _fold_group(fragments, verdicts, distinct, "repeat")
        elif LOG_LINE.match(fragments[members[0]].text) and _WORD.search(shape):
            for alike in _by_status(
                fragments, members, min(settings.fold_statuses, len(members) // settings.fold_lines)
            ):
                if len(alike) >= settings.fold_lines:
                    _fold_group(fragments, verdicts, alike, "repeat")
        elif len(members) >= settings.fold_rows and len(shape.strip()) >= _SHORTEST_TEMPLATE:
            # Rows of a table look alike too, but each is data: they stay while there is room.
            is_same = all(fragments[at].text == fragments[members[0]].text for at in members)
            _fold_group(fragments, verdicts, members, "repeat" if is_same else "similar")


def _by_status(fragments: Sequence[Fragment], members: list[int], most: int) -> Iterable[list[int]]:
    """HTTP 500 and HTTP 503 are two errors; a hundred attempt numbers are one."""
    numbers = [_STATUS.findall(fragments[at].text) for at in members]
    columns = [column for column in zip(*numbers, strict=False) if len(set(column)) <= most]
    columns = sorted((column for column in columns if len(set(column)) > 1), key=lambda column: len(set(column)))[:2]
    groups: dict[tuple[str, ...], list[int]] = {}
    for row, at in enumerate(members):
        groups.setdefault(tuple(column[row] for column in columns), []).append(at)
    return groups.values()


def _fold_group(fragments: Sequence[Fragment], verdicts: list[Verdict], members: list[int], kind: str) -> None:
    shown = members[0] if LOG_LINE.match(fragments[members[0]].text) or kind == "similar" else members[-1]
    folded = Verdict(kind, "fold", f"like line {fragments[shown].row + 1}")
    own = verdicts[shown]._replace(repeats=len(members) if kind == "repeat" else 1)
    for at in members:
        verdicts[at] = own if at == shown else folded
