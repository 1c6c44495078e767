"""Judge tool output by its kind: a log, a file, a diff, search hits or records."""

import functools
import re
from collections.abc import Sequence
from itertools import takewhile

from contextbath.rulesets.kinds import ALERT_KINDS
from contextbath.rulesets.ruleset import Ruleset
from contextbath.rulesets.schema import Selection
from contextbath.treatment import markers
from contextbath.treatment.events.calls import Call
from contextbath.treatment.judge.fold import fold
from contextbath.treatment.model import Fragment, Source, Verdict
from contextbath.treatment.wording import LOG_LINE

_DIFF = re.compile(r"^@@ -\d+(?:,\d+)? \+\d+|^diff --git ", re.MULTILINE)
_HIT = re.compile(
    r"[\w./@-]{1,300}+[:-]\d{1,7}[:-](?!\d{1,4}:? (?:fatal |error|warning|[A-Z]{1,4}\d))|[\w.@/-]{3,300}+$"
)
_DEBUG = re.compile(r".{0,48}?\b(?:DEBUG|TRACE|VERBOSE)\b|.{0,48}?(?:level=|\[)(?:debug|trace)\b")
_PROGRESS = re.compile(
    r"\d% ?[|(\[]|\[[=#]{3,}+[> .-]*+\]|\[[ #=>-]{8,}+\] +\d|\d ?[kKMG]i?B/s|[━█▓▒░]{4}|^\s*+[.\-\\|/⠁-⣿]++$|"
    r"^\s*+(?:Download(?:ing|ed)|Fetching|Receiving|Resolving|Unpacking|Progress)\b.{0,200}\d ?(?:%|[kKMG]i?B\b)"
)
_WRAPPER = re.compile(
    r"</?output>$|<returncode>0</returncode>$|Chunk ID: |Wall time: |Original token count: |Output:$|"
    r"Process exited with code 0$|(?:travis_(?:fold|time):|##\[(?:end)?group\]$|section_(?:start|end):)\S*+$"
)
_ENVELOPE = re.compile(
    r"(?=Command: |Chunk ID: |Exit code: |Wall time: )(?:.*+\n){0,200}?Wall time: (?:.*+\n){1,4}?Output:"
)
_NOISE = Verdict("noise", "progress", "progress or a wrapper")
_EXIT = re.compile(
    r"(?:exit(?:ed)?(?: with)?(?: code| status)?|returncode|return code|exit_code)[\"':=> ]{1,4}-?[1-9]\d{0,2}\b"
    r"|non-zero exit|make(?:\[\d+\])?: \*\*\*"
)
_ALL_CLEAR = re.compile(
    r"\b(?:0|no|zero|without|sem|nenhum) (?:\w{1,12} )?(?:errors?|fail\w{0,4}|warnings?|erros?|falhas?)\b"
    r"|\b(?:errors?|fail\w{0,4}|warnings?|exception)\"?[:=] ?(?:0\b|null|false|none|\[\]|\"\")"
)
_PASSED = re.compile(r"\s*+(?:✓|✔|√|ok\b|--- PASS|=== RUN|PASS\b|\[ +OK +\]|\[\+\] )")
_PASSED_ENDINGS = (" ok", " OK", " PASSED", " PASS")
_FAILURE_MARK = re.compile(r"E {3}|\s*+(?:[✗✖✕×✘●]|\[-\]|\d{1,3}\)) ")
_TYPED_ERROR = re.compile(r"(?<=[a-z])(?:Error|Exception)(?=:|$|\()")
_SAMPLE = 20

_ROUTINE = {
    "log": Verdict("output", "command-output", "a line of a command's output"),
    "file": Verdict("source", "file-read", "a line of a file"),
    "diff": Verdict("change", "diff", "a line of a diff"),
    "hits": Verdict("hit", "search", "a hit or an entry of a listing"),
    "records": Verdict("record", "json", "a key with its value"),
    "argument": Verdict("argument", "tool-argument", "a line that the agent passed to a tool"),
    "injected": Verdict("injected", "harness", "sent by the harness"),
}


class OutputJudge:
    def __init__(self, rules: Ruleset) -> None:
        lexicon = rules.lexicon()
        self._settings = rules.selection
        self._on = {name for name in rules.output if rules.uses(name)}
        self._error = _any_word(tuple(lexicon.phrases("error")))
        self._warning = _any_word(tuple(lexicon.phrases("warning")))
        phrases = [*lexicon.phrases("error"), *lexicon.phrases("warning"), "exit", "return", "***"]
        self._signs = _shortest(tuple(phrases))
        self._signs_here = self._signs
        self._added = [
            (rule, re.compile("|".join(filter(None, [rule.pattern, _any_phrase(rule.phrases)]))))
            for rule in rules.rules
            if rule.reads_output and rule.name not in rules.off
        ]

    def judge(self, source: Source, fragments: Sequence[Fragment], call: Call) -> list[Verdict]:
        shape = _shape(source, fragments, call)
        routine = _ROUTINE[shape]
        if shape in ("log", "records", "diff"):
            self._signs_here = tuple(filter(source.text.lower().__contains__, self._signs))
        if shape == "log":
            verdicts = [self._log_line(fragment.text) or routine for fragment in fragments]
        elif shape == "diff":  # a command that follows the diff may fail
            verdicts = [
                (fragment.text[0] not in " +-@" and self._alert(fragment.text)) or routine for fragment in fragments
            ]
        elif shape == "records":
            verdicts = [self._record(fragment, call) or routine for fragment in fragments]
        else:
            verdicts = [routine] * len(fragments)
        if "progress" in self._on and (envelope := _ENVELOPE.match(source.text)):
            for at, line in enumerate(takewhile(lambda line: line.end <= envelope.end(), fragments)):
                if not _EXIT.search(line.text.lower()) and not line.text.startswith("Process running"):
                    verdicts[at] = _NOISE
        decided = self._apply_added(fragments, verdicts) if self._added and source.part != "argument" else set()
        if shape == "log" and "fold" in self._on and not source.section and len(fragments) > 1:
            fold(fragments, verdicts, decided, self._settings)
        if shape == "log" and "neighbourhood" in self._on and len(fragments) > 1:
            _mark_neighbours(verdicts, self._settings)
        return verdicts

    def _apply_added(self, fragments: Sequence[Fragment], verdicts: list[Verdict]) -> set[int]:
        decided = set()
        for rule, pattern in reversed(self._added):
            for at, fragment in enumerate(fragments):
                if match := pattern.search(fragment.text):
                    verdicts[at] = Verdict(rule.kind, rule.name, f'"{match[0]}"')
                    decided.add(at)
        return decided

    def _log_line(self, text: str) -> Verdict | None:
        if _PASSED.match(text) or text.endswith(_PASSED_ENDINGS):
            return Verdict("similar", "passed", "a check that passed") if "passed" in self._on else None
        if "alert" in self._on and (mark := _FAILURE_MARK.match(text)):
            return Verdict("error", "alert", f'"{mark[0].strip()}"')
        if alert := self._alert(text):
            return alert
        if "debug" in self._on and _DEBUG.match(text):
            return Verdict("noise", "debug", "a debug line")
        if "progress" in self._on and (_WRAPPER.match(text) or _is_progress(text)):
            return _NOISE
        return None

    def _record(self, fragment: Fragment, call: Call) -> Verdict | None:
        """A key can report an error. The lines of a long string are a file or a log in an envelope."""
        if not fragment.lead.endswith('"'):
            return self._alert(fragment.text[:40])
        return _ROUTINE["file"] if call.paths else self._log_line(fragment.text.removesuffix("\\n"))

    def _alert(self, text: str) -> Verdict | None:
        if not self._signs_here or not any(map((lower := text.lower()).__contains__, self._signs_here)):
            return None
        if "exit" in self._on and (stop := _EXIT.search(lower)):
            return Verdict("error", "exit", f'"{stop[0]}"')
        if "alert" not in self._on:
            return None
        lower = _ALL_CLEAR.sub(lambda clear: " " * len(clear[0]), lower)
        error, warning = _TYPED_ERROR.search(text) or self._error.search(lower), self._warning.search(lower)
        if warning and (not error or warning.start() < error.start()):
            return Verdict("warning", "alert", f'"{warning[0]}"')
        if not error:
            return None
        rule = "alert" if _is_stressed(text, error) else "mention"
        return Verdict("error", rule, f'"{error[0]}"') if rule in self._on else None


def _is_progress(text: str) -> bool:
    may_be = (
        any(map(text.__contains__, ("%", "B", "[=", "[#", "[ ", "[-", "[>")))
        or not text.isascii()
        or text[-1] in ".-\\|/"
    )
    return may_be and _PROGRESS.search(text, 0, 300) is not None


def _is_stressed(text: str, word: re.Match[str]) -> bool:
    """`ERROR`, `error:` and `[error]` report one; "gives useful error messages" may only speak of one."""
    before, after = text[: word.start()].strip(), text[word.end() : word.end() + 1]
    is_typed = word.re is _TYPED_ERROR
    return (
        is_typed
        or text[word.start() : word.end()].isupper()
        or after in (":", "]", "[", "!")
        or not before
        or before[-1] in ":]"
    )


def _shape(source: Source, fragments: Sequence[Fragment], call: Call) -> str:
    if source.part == "argument":
        return "argument"
    if source.tool == "harness":
        return "injected" if not source.text.startswith(("<returncode>", "OBSERVATION", "Observation")) else "log"
    if source.section == markers.STANDING:
        return "hits"
    if fragments and fragments[0].form == "bulk":
        return "hits" if call.action == "search" else "file"
    if fragments and fragments[0].form == "json":
        return "records"
    sample = [fragment.text for fragment in fragments[:: len(fragments) // _SAMPLE + 1]]
    if 3 * sum(LOG_LINE.match(text) is not None for text in sample) > len(sample):
        return "log"
    if ("@@ -" in (start := source.text[:1500]) or "diff --git" in start) and _DIFF.search(start):
        return "diff"
    has_gutter = bool(fragments) and fragments[len(fragments) // 2].line > 0
    if has_gutter or (call.action == "read" and not any(path.endswith((".log", ".out")) for path in call.paths)):
        return "file"
    is_listing = len(sample) > 3 and 5 * sum(_HIT.match(text) is not None for text in sample) > 4 * len(sample)
    return "hits" if (call.action == "search" and len(sample) > 1) or is_listing else "log"


def _mark_neighbours(verdicts: list[Verdict], settings: Selection) -> None:
    reach = [(at, verdict) for at, verdict in enumerate(verdicts) if verdict.kind in ALERT_KINDS]
    marked = bytearray(len(verdicts))
    for at, verdict in reach:
        first = max(0, at - (settings.before_exit if verdict.rule == "exit" else settings.before_error))
        stop = min(
            len(verdicts),
            at + 1 + (settings.after_error if verdict[:2] == ("error", "alert") else settings.after_mention),
        )
        near = Verdict("neighbour", "neighbourhood", f"near {verdict.evidence}")
        while (first := marked.find(0, first, stop)) >= 0:
            marked[first] = 1
            own = verdicts[first]
            if own.kind == "output" or (own.kind, own.rule) == ("similar", "fold"):
                verdicts[first] = near if own.repeats == 1 else near._replace(repeats=own.repeats)


def _any_phrase(phrases: Sequence[str]) -> str:
    return rf"(?i:(?<!\w)(?:{'|'.join(map(re.escape, phrases))})(?!\w))" if phrases else ""


@functools.cache
def _any_word(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """A word of its own, not part of a path, a flag or a name such as `error-page.js`."""
    words = "|".join(re.escape(phrase.lower()) for phrase in sorted(phrases, key=len, reverse=True))
    return re.compile(rf"(?<![\w/.@-])(?:{words})(?![\w/@]|[.-]\w)")


@functools.cache
def _shortest(phrases: tuple[str, ...]) -> tuple[str, ...]:
    """Those that hold no other: enough to tell cheaply that a line has none."""
    lower = sorted({phrase.lower() for phrase in phrases})
    return tuple(phrase for phrase in lower if not any(other in phrase and other != phrase for other in lower))
