"""Where things stand, from the calls and their results: files, branch and commits, checks and to-dos."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from contextbath.treatment import markers
from contextbath.treatment.events.outcomes import Event
from contextbath.treatment.gather.arguments import STEP_KEYS
from contextbath.treatment.model import Document

_VERSION_CONTROL = re.compile(r"\b(?:git|gh|glab) ")
_FACT = re.compile(
    r"(?P<branch>On branch \S|Switched to (?:a new )?branch |## [\w./-]+(?:\.\.\.\S+.*)?$"
    r"|Already on '|Successfully rebased and updated refs/heads/)"
    r"|(?P<commit>\[(?P<on>\S+)(?: \(root-commit\))? [0-9a-f]{7,40}\] )"
    r"|(?P<remote>Your branch (?:is|and) "
    r"| *(?:\* \[new branch\]|\+? ?[0-9a-f]{7,}\.{2,3}[0-9a-f]{7,}) +\S+ +-> (?!origin/)"
    r"|Everything up-to-date|https://\S+/(?:pull|merge_requests)/\d+$)"
)
_PRINTS_THE_BRANCH = re.compile(
    r"\S+ (?:\w+ -l?c )?(?:cd \S+ && )?git (?:branch --show-current|rev-parse --abbrev-ref HEAD)"
)
_REVIEW = re.compile(r" (?:gh|glab) (?:(?:pr|mr) \w+ \d|api \S+/(?:pulls|merge_requests)/\d)")
_NAME = re.compile(r"[\w./-]{1,200}")
_MODIFIED = re.compile(r"^(?:\t(?:modified|new file): +|[ MA][MA] |[MA]  )(\S+)$", re.MULTILINE)
_CLIMB = re.compile(r"^(?:\.\.?/)+")
_NUMBER = re.compile(r"(?:#|\bid\W{1,4}|Id=)(\w{1,40})", re.IGNORECASE)
_LABEL_OF_STATUS = {"in_progress": markers.DOING, "completed": markers.FINISHED, "done": markers.FINISHED}
_DROPPED = ("deleted", "cancelled")
_SCRATCH = ("/tmp/", "/private/tmp/", "/var/folders/")
_LONGEST_FACT = 300


class File(NamedTuple):
    path: str
    label: str


class State(NamedTuple):
    facts: dict[int, str]
    """The label of each line that says how something stands."""
    checks: list[int]
    """The last call of each check, oldest first."""
    files: list[File]
    """Changed ones first and scratch files last, then the most edited, then the most recent."""
    last_edit: int
    """The call that last changed a file, or -1."""
    review: int
    """The last call that names a pull request, or -1."""


def read_state(document: Document, events: dict[int, Event]) -> State:
    sources, spans = document.sources, document.spans
    carried = {spans[at].start: s.key for at, s in enumerate(sources) if s.key in markers.FACT_LABELS and s.call < 0}
    facts = _version_control(document, events, carried) | _steps(document, events, carried)
    checks = [at for at, event in events.items() if event.call.action == "check" and event.stands and event.outcome]
    edits = [at for at, event in events.items() if event.call.paths and event.call.action != "read"]
    reviews = (at for at in reversed(events) if not events[at].has_errors and _REVIEW.search(sources[at].text))
    return State(facts, checks, _files(document, events), max(edits, default=-1), next(reviews, -1))


def _version_control(document: Document, events: dict[int, Event], carried: dict[int, str]) -> dict[int, str]:
    """Every commit and pull request, the last word on the branch, and the last on the remote while it holds."""
    found = {at: label for at, label in carried.items() if label in (markers.BRANCH, markers.COMMIT, markers.REMOTE)}
    for event in events.values():
        call, result = events.get(event.awaited, event).call, event.call.result
        is_trial = "git init" in call.script and any(map(call.script.__contains__, ("/tmp", "mktemp")))
        if result >= 0 and call.action in ("run", "check") and not is_trial and _VERSION_CONTROL.search(call.script):
            for position in document.spans[result]:
                text = document.fragments[position].text
                if text.startswith("## ") and " status" not in call.script:  # a heading in a message
                    continue
                if len(text) <= _LONGEST_FACT and "\n" not in text and (fact := _FACT.match(text)):
                    if fact["commit"] and "--amend" in call.script:
                        found.pop(max((p for p in found if found[p] == markers.COMMIT), default=-1), "")
                    found[position] = next(name for name, value in fact.groupdict().items() if value)
            if _PRINTS_THE_BRANCH.match(call.script) and not event.has_errors:
                words = (p for p in document.spans[result] if _NAME.fullmatch(document.fragments[p].text))
                found |= dict.fromkeys(islice(words, 1), markers.BRANCH)
    texts = {at: document.fragments[at].text for at in found}
    last = {label: at for at, label in found.items() if not texts[at].startswith("https://")}
    moved = max((at for at, text in texts.items() if text.startswith(("Switched", "Successfully rebased"))), default=-1)
    if last.get(markers.REMOTE, -1) < max(moved, last.get(markers.COMMIT, -1)):
        last.pop(markers.REMOTE, -1)
    lasting = {
        texts[at]: at for at, label in found.items() if label == markers.COMMIT or texts[at].startswith("https://")
    }
    return {at: found[at] for at in sorted({*last.values(), *lasting.values()})}


def _steps(document: Document, events: dict[int, Event], carried: dict[int, str]) -> dict[int, str]:
    """A plan tool either writes the whole list anew, or adds and updates one step by its number."""
    steps = {at: label for at, label in carried.items() if label in (markers.FINISHED, markers.DOING, markers.TO_DO)}
    numbered: dict[str, int] = {}
    for at, event in events.items():
        if event.call.action != "plan" or event.call.setback:
            continue
        titles, statuses = (list(_lines_of(document, at, keys)) for keys in (STEP_KEYS, frozenset({"status"})))
        named = _NUMBER.search(document.sources[at].text)
        if named and named[1] in numbered:
            titles = [numbered[named[1]]]
        elif len(titles) == len(statuses) > 0 and not named:
            steps = {}
        elif titles and event.call.result >= 0 and (made := _NUMBER.search(document.sources[event.call.result].text)):
            numbered[made[1]] = titles[0]
        said = [document.fragments[position].text for position in statuses]
        for title, status in zip(titles, said or [""] * len(titles), strict=False):
            if status or title not in steps:
                steps[title] = "" if status in _DROPPED else _LABEL_OF_STATUS.get(status, markers.TO_DO)
    return {at: label for at, label in steps.items() if label and document.fragments[at].form != "piece"}


def _lines_of(document: Document, call: int, keys: frozenset[str]) -> Iterator[int]:
    at = call + 1
    while at < len(document.sources) and document.sources[at].part == "argument":
        if document.sources[at].key.lower() in keys:
            yield from document.spans[at]
        at += 1


def _files(document: Document, events: dict[int, Event]) -> list[File]:
    found: dict[str, str] = {}
    is_new_request = document.latest >= 0 and not document.sources[document.latest].section
    root = ""
    for at, source in enumerate(document.sources):
        touched: list[File] = []
        if source.section == markers.FILES:
            for line in source.text.split("\n"):
                label, _, paths = line.removeprefix("- ").partition(": ")
                if label == markers.ROOT:
                    root = paths
                elif label in markers.FILE_LABELS:
                    label = markers.CHANGED if label == markers.JUST_CHANGED and is_new_request else label
                    named = (path for path in paths.split(", ") if path != markers.GAP)
                    touched += [File(path.replace(f"{markers.GAP}/", root, 1), label) for path in named]
        elif at in events and not source.section:
            is_just_now = at > document.latest > document.opening
            label = markers.JUST_CHANGED if is_just_now else markers.CHANGED
            touched = [
                File(path, markers.READ if events[at].call.action == "read" else label)
                for path in events[at].call.paths
            ]
        elif source.part == "output" and source.call >= 0 and "git status" in document.sources[source.call].text:
            endings = ((path, _CLIMB.sub("", path)) for path in _MODIFIED.findall(source.text, 0, 4000))
            seen = (path for path, ending in endings if not any(known.endswith(ending) for known in found))
            touched = [File(path, markers.CHANGED) for path in seen]
        for path, label in reversed(touched):
            known = found.get(path, markers.READ)
            if label != markers.READ or known == markers.READ:
                found.pop(path, "")
                found[path] = label
    files = (File(*item) for item in reversed(found.items()) if item[0])
    edits = Counter(path for event in events.values() if event.call.action != "read" for path in event.call.paths)
    return sorted(
        files, key=lambda f: (f.path.startswith(_SCRATCH), markers.FILE_LABELS.index(f.label), -edits[f.path])
    )
