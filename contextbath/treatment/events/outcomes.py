"""How each call came out, the line that says so, and the later calls that overtook it."""

import re
from typing import NamedTuple

from contextbath.treatment import markers
from contextbath.treatment.events.calls import Call
from contextbath.treatment.model import Document, Fragment, Verdict

_STARTED = re.compile(r"Process running with session ID (\d+)|running in background with ID: (\w+)")
_STILL_RUNNING = re.compile(rf"{_STARTED.pattern}|<status>running</status>")
_STOPS = re.compile(r"stop|kill", re.IGNORECASE)
_SUCCESS = re.compile(r"exited with code 0\b|<returncode>0<|\"exit_code\": ?0\b|\[exit 0\]")
_TALLY = re.compile(
    r"\b(?:\d+ (?:pass|fail|error|issue|problem|test)|ok\b|passed|PASS\b|success|built|clean\b|finished |checked \d)",
    re.IGNORECASE,
)
_FAILURE = re.compile(
    r"\b[1-9]\d* (?:fail|errors?\b|issues?\b)|\bFAIL|\tfail\t|^\s*[✗✖✕×✘] |^\S+\.\w+:\d+:\d+: (?!warn|note)"
)
# A bare verdict, or the echo of a command, adds nothing to the call's line.
_SAYS_NOTHING = re.compile(
    r"\W*+(?i:ok|pass|fail|error|done|success)[a-z]{0,3}\W*+$|\W*+$|(?:\[[\w:-]+\] )?[>$] |\(.* no output\)$"
)
_NONE_FAILED = re.compile(r"\b0 fail")
_OUTCOME_OF_MARKER = {marker: outcome for outcome, marker in markers.OUTCOMES.items()}
# These do not narrow what a runner runs.
_FLAGS = ("-v", "-q", "-x", "-count", "-race", "-timeout", "--verbose", "--quiet")
_MOST_SUITES = 20
_LONGEST_LINE, _LAST_LINES, _FEW_LINES, _EDGE_CHARS = 200, 15, 3, 600


class Event(NamedTuple):
    call: Call
    outcome: str
    """A key of `markers.OUTCOMES`. A call that only waits for another has none, and nor has a carried excerpt."""
    line: int = -1
    """The position of the line that tells the outcome, if one does."""
    has_errors: bool = False
    tally: int = -1
    """The position of a check's summary."""
    later: tuple[int, ...] = ()
    """The calls that last ran its commands again."""
    stands: bool = True
    """Nothing since has shown its errors to be over: no run of the same command, and no check passed after an edit."""
    awaited: int = -1
    """The call whose output this one only waited for."""


def read_events(
    document: Document, calls: dict[int, Call], verdicts: list[Verdict], known: dict[int, Event]
) -> dict[int, Event]:
    """`known` has the calls whose outcome an earlier round read."""
    results, sources = _results(document, calls), document.sources
    events: dict[int, Event] = {}
    last: dict[str, int] = {}
    copies: dict[tuple[str, ...], Event] = {}
    suites: list[tuple[set[str], int]] = []
    has_passed = is_mended = False
    for at, call in reversed(calls.items()):
        said = tuple(sources[source].text for source in (at, *results[at]))
        if at in known:
            event = known[at]
        elif len(said) > 1 and said in copies:  # its lines were judged as duplicates, so they tell nothing
            event = copies[said]._replace(line=-1, tally=-1)
        else:
            event = copies[said] = _event(document, at, call, results[at], verdicts)
        reruns = [last.get(command) or _wider_run(command, suites) for command in call.commands]
        later, is_overtaken = tuple(dict.fromkeys(filter(None, reruns))), bool(reruns) and all(reruns)
        stands = event.stands and not is_overtaken and (call.action == "check" or not is_mended)
        events[at] = Event(call, *event[1:5], later, stands, event.awaited)
        if event.outcome in ("passed", "done", "failed"):
            last.update({command: at for command in call.commands if command not in last})
        if event.outcome == "passed" and len(suites) < _MOST_SUITES:
            suites += [(_targets(command), at) for command in call.commands if "test" in command]
        has_passed |= event.outcome == "passed"
        is_mended |= has_passed and call.action in ("edit", "write")
    for at, outputs in results.items():  # what a wait returned stands or falls with its command
        for wait in (sources[output].call for output in outputs[1:]):
            own = events[at]
            events[wait] = events[wait]._replace(
                has_errors=own.has_errors, later=own.later, stands=own.stands, awaited=at
            )
    return dict(reversed(events.items()))


def _targets(command: str) -> set[str]:
    return {word for word in command.split() if word not in (".", "./...") and not word.startswith(_FLAGS)}


def _wider_run(command: str, suites: list[tuple[set[str], int]]) -> int:
    """A later run of the same tests among others, which passed: `pytest` after `pytest tests/a.py`. With none, 0."""
    words = _targets(command) if suites and "test" in command else set()
    return next((at for targets, at in suites if targets <= words), 0)


def _results(document: Document, calls: dict[int, Call]) -> dict[int, list[int]]:
    """The outputs of each call. That of a call which only waits for a running command is the command's."""
    results = {at: [call.result] * (call.result >= 0) for at, call in calls.items()}
    running: dict[str, int] = {}
    for at, call in calls.items():
        words = document.sources[at].text.replace("=", " ").split()[1:4] if running else ()
        if waited := [running[word] for word in words if word in running]:
            results[waited[0]] += results[at]
            results[at] = []
        elif call.result >= 0 and call.action in ("check", "run"):
            handle = _STARTED.search(document.sources[call.result].text, 0, _EDGE_CHARS)
            running |= {handle[1] or handle[2]: at} if handle else {}
    return results


def _event(document: Document, at: int, call: Call, results: list[int], verdicts: list[Verdict]) -> Event:
    head = document.sources[at]
    if head.section:
        marked = markers.OUTCOME.search(head.text)
        outcome = _OUTCOME_OF_MARKER[marked[1]] if marked else ""
        return Event(call, outcome, has_errors=outcome == "failed")
    if not results:
        return Event(call, "pending" if call.result < 0 else "")
    if call.setback == "refused" or not (call.setback or call.action in ("check", "run")):
        return Event(call, call.setback or "done", has_errors=bool(call.setback))
    fragments, output = document.fragments, document.sources[results[-1]].text
    positions = [p for result in results for p in document.spans[result] if verdicts[p].kind not in ("noise", "repeat")]
    alerts = [position for position in positions if verdicts[position].kind == "error"]
    exits = [position for position in alerts if verdicts[position].rule == "exit"]
    errors = [position for position in alerts if verdicts[position].rule not in ("exit", "mention")]
    has_failed, tally = bool(call.setback or exits), []
    is_stopped = len(results) > 1 and _STOPS.search(document.sources[results[-1]].tool)
    if call.action == "check":
        ending = positions[-_LAST_LINES:]
        tally = [position for position in reversed(ending) if _TALLY.search(fragments[position].text, 0, _LONGEST_LINE)]
        failures = [p for p in (*errors, *ending) if _FAILURE.search(fragments[p].text, 0, _LONGEST_LINE)]
        # A pipe hides the exit code, and a test that passes may log errors before its tally.
        is_clear = _NONE_FAILED.search(output[-_LONGEST_LINE:]) and set(failures).isdisjoint(ending[-2 * _FEW_LINES :])
        if is_clear:
            failures = []
        elif "|" in call.script or not _SUCCESS.search(output[:_EDGE_CHARS] + output[-_EDGE_CHARS:]):
            has_failed |= bool(failures) or max(errors, default=-1) > max(tally, default=-1)
        errors, tally = [*failures, *errors], [*sorted(set(failures) & set(ending), reverse=True), *tally]
    if has_failed:
        outcome, telling = (
            "failed",
            [*errors, *(p for p in alerts if verdicts[p].rule != "exit"), *positions[-1:], *exits],
        )
    elif _STILL_RUNNING.search(output, 0, _EDGE_CHARS):
        outcome, telling = "pending", []
    elif (
        call.action == "check"
        and not is_stopped
        and (tally or "|" not in call.script or _is_silent(document, positions))
    ):
        openings = [fragments[position].text[:3] for position in tally]
        is_one_of_many = openings.count("ok ") + openings.count("ok\t") > 1  # a line for each package, and no total
        outcome, telling = "passed", [] if is_one_of_many else tally or positions[-1:] * (len(positions) <= _FEW_LINES)
    else:
        outcome, telling = "done", [*errors, *positions[-1:]] * (len(positions) <= _FEW_LINES)
    line, summary = (next((p for p in found if _tells(fragments[p])), -1) for found in (telling, tally))
    return Event(call, outcome, line, has_failed or (bool(alerts) and outcome == "done"), summary)


def _is_silent(document: Document, positions: list[int]) -> bool:
    return all(_SAYS_NOTHING.match(document.fragments[position].text) for position in positions)


def _tells(line: Fragment) -> bool:
    return line.form == "line" and len(line.text) <= _LONGEST_LINE and not _SAYS_NOTHING.match(line.text)
