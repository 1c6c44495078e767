"""Tell what a person pasted or attached from what they said."""

import re
from collections.abc import Iterator

from contextbath.treatment.wording import LOG_LINE

_DOCUMENT = re.compile(
    r"^[ \t]*(?:<((?:document|attachment|attached|file|paste|pasted|email|log|quote)[\w-]{0,20})"
    r'(?: [^<>\n]{0,200})?>|"""$'
    r"|(?P<mail>(?:-{2,20} ?|Begin )(?:forwarded message|original message|mensagem (?:encaminhada|original)))[ :-]*+$)",
    re.IGNORECASE | re.MULTILINE,
)
_FENCE = re.compile(r"[ \t]{0,40}+(?:```|~~~)[^`]*+$")
_MACHINE_LINE = re.compile(
    rf"\s{{0,40}}+(?:{LOG_LINE.pattern}|\{{\"|Traceback \(|File \"|at \S+ ?\(|[\w./-]{{1,200}}\.\w+:\d+[:)]"
    rf"|\[[\w .:/-]{{1,40}}\] "
    r"|[\w.]{1,80}(?:Error|Exception)\b|(?:error|warning|fatal|panic|remote)[:\[]|npm (?:ERR|WARN)|--- (?:FAIL|PASS)"
    r"|(?:FAIL|PASS|FAILED|PASSED)\b|ok |diff --git |@@ -\d|=== |E {3}|[❯➜✖✗✓✔] |\d+:\d+ +(?:error|warning) "
    r"|(?:> )?[\w./@-]{1,60}@(?:\d+\.\d|[\w-]{1,40}[: ]\S{0,80} ?[%$#] ))"
)
_PROMPTS = ("❯ ", "➜ ", "$ ")
_PLAIN_WORD = re.compile(r"(?<!\S)[^\W\d_][^\W\d_'’]*+(?:['’][^\W\d_]+)?[.,:;!?]?(?!\S)")
_DIGITS = re.compile(r"\d+")
_FEWEST_LINES, _FEWEST_ALIKE = 3, 8


def stretches(text: str) -> Iterator[tuple[bool, str]]:
    """`text` in order, as (is it pasted, text)."""
    at = 0
    unclosed: set[str] = set()
    for opening in _DOCUMENT.finditer(text):
        closing = f"</{opening[1]}>" if opening[1] else '\n"""'
        if (
            opening.start() < at
            or (closing in unclosed and not opening["mail"])
            or _is_in_a_fence(text[at : opening.start()])
        ):
            continue
        if opening["mail"]:
            yield from _with_logs(text[at : opening.start()])
            yield True, text[opening.start() :]
            return
        if (end := text.find(closing, opening.end())) < 0:
            unclosed.add(closing)
            continue
        yield from _with_logs(text[at : opening.start()])
        yield True, text[opening.end() : end].strip("\n")
        at = end + len(closing)
    yield from _with_logs(text[at:])


def _is_in_a_fence(before: str) -> bool:
    return before[-20_000:].count("```") % 2 == 1


def _with_logs(text: str) -> Iterator[tuple[bool, str]]:
    lines, at = text.split("\n"), 0
    for start, stop in _logs(lines) if len(lines) >= _FEWEST_LINES else ():
        yield False, "\n".join(lines[at:start])
        yield True, "\n".join(lines[start:stop])
        at = stop
    yield False, "\n".join(lines[at:])


def _logs(lines: list[str]) -> Iterator[tuple[int, int]]:
    """A fenced block that is mostly a machine's lines, or a run of such lines that no sentence breaks."""
    is_machine = _machine_lines(lines)
    run: list[int] = []
    fence = -1
    for at, line in enumerate([*lines, "The end."]):
        is_edge = _FENCE.match(line) is not None
        if fence >= 0:
            if is_edge:
                if (found := sum(is_machine[fence:at])) >= _FEWEST_ALIKE and 2 * found > at - fence:
                    yield fence, at + 1
                fence = -1
        elif at < len(lines) and is_machine[at]:
            run.append(at)
        elif is_edge or _is_said(line):
            if len(run) >= _FEWEST_LINES:
                yield run[0], run[-1] + 1
            run, fence = [], at if is_edge else -1


def _machine_lines(lines: list[str]) -> list[bool]:
    """Those in a known form, all from a prompt to one of those, and runs that differ only in their numbers."""
    found = [_MACHINE_LINE.match(line) is not None for line in lines]
    since_prompt = -1
    for at, line in enumerate(lines):
        if line.startswith(_PROMPTS) or not line.strip():
            since_prompt = at if line.strip() else -1
        elif found[at] and since_prompt >= 0:
            found[since_prompt:at] = [True] * (at - since_prompt)
            since_prompt = at
    shapes = [_DIGITS.sub("0", line) for line in lines]
    start = 0
    for at, shape in enumerate([*shapes, None]):
        if shape != shapes[start]:
            if at - start >= _FEWEST_ALIKE and shapes[start].strip()[:2] not in ("", "- ", "* ", "0.", "0)"):
                found[start:at] = [True] * (at - start)
            start = at
    return found


def _is_said(line: str) -> bool:
    return bool(line[:1].strip()) and 2 * len(_PLAIN_WORD.findall(line)) > len(line.split())
