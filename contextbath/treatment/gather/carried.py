"""Read an earlier compact context back into sources, so that treating it again nests and promotes nothing."""

import re
from collections.abc import Iterator

from contextbath.treatment import markers
from contextbath.treatment.model import Source, Speaker

_HEADING = "|".join(map(re.escape, sorted(markers.HEADINGS)))
_LABEL = "|".join(label.strip() for label in markers.LABELS.values())
_PREFACE = markers.ANY_PREFACE
_FIRST_HEADING = re.compile(
    rf"^(?P<preface>{_PREFACE}\n\n)?"
    rf"(?={markers.OBJECTIVE}\n|(?:{_HEADING})\n(?:- |\[{markers.CALL_ID}|\[pasted\]|{_LABEL}|{markers.GAP}\n))",
    re.MULTILINE,
)
_NEXT_HEADING = re.compile(rf"\n\n(?:{_HEADING})\n")
_END_OF_NOTES = re.compile(r"\n(?![ ]|- )")
_ENDS = {
    markers.TOOLS: re.compile(r"\n(?![ …\[])"),
    markers.STANDING: re.compile(r"\n(?!- |\[)"),
    **dict.fromkeys(markers.TURN_SECTIONS, re.compile(rf"\n(?![ …\[]|{_LABEL})")),
}
_CALL = re.compile(rf"\[({markers.CALL_ID})\] (\S.*)")
_PART = re.compile(r"\[(?!×)(\S*)\]")
_NEXT_TURN = re.compile(rf"\n(?={_LABEL}|\[(?!×))")
_SPEAKERS: dict[str, Speaker] = {"User:": "person", "Agent:": "agent", "Earlier summary:": "summary"}
# What stands now is newer than all that was said.
_LAST = (markers.STANDING, markers.TOOLS)


def parse(text: str, may_follow: bool = False) -> tuple[str, list[Source], str]:
    """What stands before a compact context in `text`, its sources, and what follows it.

    With `may_follow`, words may introduce it. One heading after other words is no sign of one.
    """
    first = _FIRST_HEADING.search(text) if may_follow else _FIRST_HEADING.match(text, len(text) - len(text.lstrip()))
    if not first:
        return "", [], text
    sections: list[tuple[str, str]] = []
    at = first.end()
    while True:
        start = text.index("\n", at) + 1
        heading = text[at : start - 1]
        is_verbatim = heading in (markers.OBJECTIVE, markers.CONSTRAINTS)  # so only a heading ends it
        stop = (_NEXT_HEADING if is_verbatim else _ENDS.get(heading, _END_OF_NOTES)).search(text, start)
        end = stop.start() if stop else len(text)
        sections.append((heading, text[start:end]))
        if not _NEXT_HEADING.match(text, end):
            break
        at = end + 2
    before = text[: first.start()]
    if before.strip() and len(sections) == 1 and not first["preface"]:
        return "", [], text
    sections.sort(key=lambda section: section[0] in _LAST)
    sections += [(markers.ARCHIVED, markers.PREFACE)] if first["preface"] else []  # it too says what is left out
    return before, [source for section in sections for source in _sources(*section)], text[end:]


def _sources(heading: str, body: str) -> Iterator[Source]:
    bullets = body.removeprefix("- ").split("\n- ")
    if heading == markers.OBJECTIVE:
        yield Source("goal", "person", "goal", body, section=heading)
    elif heading == markers.CONSTRAINTS:
        yield from (Source("constraint", "person", "constraint", text, section=heading) for text in bullets)
    elif heading == markers.TOOLS:
        yield from _calls(body)
    elif heading in markers.TURN_SECTIONS:
        yield from (_turn(heading, turn) for turn in _NEXT_TURN.split(body) if turn != markers.GAP)
    elif heading == markers.STANDING:
        yield from map(_standing, body.split("\n"))
    elif heading in markers.LIST_SECTIONS:
        yield Source("", "harness", "prose", body, section=heading)
    else:
        yield from (_said(heading, text, "person" if heading == markers.INFERRED else "notes") for text in bullets)


def _said(heading: str, text: str, unlabelled: Speaker) -> Source:
    label = next(filter(text.startswith, _SPEAKERS), "")
    said = text[len(label) :].removeprefix(" ").replace("\n ", "\n")
    return Source("", _SPEAKERS.get(label, unlabelled), "prose", said, section=heading)


def _turn(heading: str, text: str) -> Source:
    if text.startswith(tuple(_SPEAKERS)):
        return _said(heading, text, "agent")
    if call := _CALL.match(text):
        return _call_line(heading, call)
    return Source("", "tool", "paste", text.removeprefix(f"{markers.PASTED}\n"), "paste", section=heading)


def _standing(line: str) -> Source:
    if call := _CALL.match(line):
        return _call_line(markers.STANDING, call)
    label, _, text = line.removeprefix("- ").partition(": ")
    if label in markers.FILE_LABELS:
        return Source("", "harness", "prose", line, section=markers.FILES)
    return Source("", "tool", "output", text or line, "state", key=label, section=markers.STANDING)


def _call_line(heading: str, call: re.Match[str]) -> Source:
    """The line holds the call's outcome too, which is tool output."""
    return Source(call[1], "tool", "call", call[2], call[2].split()[0], section=heading)


def _calls(body: str) -> Iterator[Source]:
    tool, key = "", ""
    lines: list[str] = []
    for line in [*body.split("\n"), markers.OUTPUT]:
        call, part = _CALL.fullmatch(line), _PART.fullmatch(line)
        if not call and not part:
            lines.append(line)
            continue
        is_pasted = f"[{key}]" == markers.PASTED
        if lines and not tool and not is_pasted:
            tool = "tool"
            yield Source("", "agent", "call", tool, tool, section=markers.TOOLS)
        if lines and is_pasted:
            yield Source("", "tool", "paste", "\n".join(lines), "paste", section=markers.TOOLS)
        elif lines and key:
            yield Source("", "agent", "argument", "\n".join(lines), tool, key=key, section=markers.TOOLS)
        elif lines:
            yield Source("", "tool", "output", "\n".join(lines), tool, section=markers.TOOLS)
        lines, key = [], part[1] if part and line != markers.OUTPUT else ""
        if call:
            tool = call[2].split()[0]
            yield Source(call[1], "agent", "call", call[2], tool, section=markers.TOOLS)
