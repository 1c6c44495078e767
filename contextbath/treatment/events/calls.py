"""Read each tool call once, into what it did, to which files, and by which command."""

import functools
import re
from typing import Literal, NamedTuple

from contextbath.treatment import markers
from contextbath.treatment.gather.arguments import ASIDE_KEYS, COMMAND_KEYS, OPTIONS, PLAN_TOOL
from contextbath.treatment.model import Source

Action = Literal["read", "write", "edit", "search", "check", "run", "plan", "ask", "notice"]
_ACTIONS: tuple[tuple[Action, re.Pattern[str]], ...] = (
    ("plan", PLAN_TOOL),
    ("ask", re.compile(r"task|agent|plan|ask_?user")),
    ("run", re.compile(r"stdin|thread|spread|credit|review")),
    ("read", re.compile(r"read|view|open|^cat$|editor view")),
    ("write", re.compile(r"write|create_file|save_file|editor create")),
    ("edit", re.compile(r"edit|patch|replace|insert")),
    ("search", re.compile(r"grep|glob|search|find|^ls$|(?:^|_)(?:list|get|fetch|look_?up)")),
)
_PATH = re.compile(r"(?<![^\s=\"'])(?:[A-Za-z]:)?[\w~./\\@+\[\]-]{1,300}+(?![^\s\"';])")
_FILE = re.compile(r"[\w-]\.[A-Za-z]\w{0,9}$|(?:^|/)(?:[A-Z]\w{2,9}file|\.\w{2,20})$")
_PREAMBLE = re.compile(r"\S+ (?:\w+=\S+ )*(?:(?:ba|z)?sh -l?c )?(?:cd \S+ ?(?:&&|;) ?)?")
_ASSIGNMENT = re.compile(r"(?<!\S)[A-Z]\w*+=(?:\$\([^)]*+\)|[^\s;]++) ?(?:&&|;) ?")
_SHELL_READ = re.compile(r"(?:cat|nl|head|tail|sed -n|less|bat|awk)\b(?! ?[<>])")
_SHELL_SEARCH = re.compile(r"(?:grep|rg|ag|find|fd|ls|tree|wc|pwd|which|git (?:grep|ls-files|diff|show|log|blame))\b")
_SHELL_WRITE = re.compile(
    r"\b(?:cat (?:<<-? ?\S+ )?>|tee )\s?([\w~./-]{1,300})|\bsed -i.{0,400} ([\w~./-]{1,300})$", re.M
)
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (\S.{0,300})", re.M)
_PARTIAL = re.compile(r"offset=|limit=|range=|line=|lines=|\||\b(?:head|tail|sed|awk)\b")
_FAILED = re.compile(
    r"\s*(?:<tool_use_error>|error\b|failed to|(?:exit code \d+\n)?cat: |apply_patch verification failed)",
    re.IGNORECASE,
)
_REFUSED = re.compile(r"\s*the user doesn't want|.{0,200}?(?:rejected|aborted) by (?:the )?user", re.IGNORECASE)
_STEP = re.compile(r"""(?:[^&|;'"\n]++|'[^']*+'|"[^"]*+"|['"]|(?<!&)&(?!&)|(?<!\|)\|(?!\|))++""")
_PLUMBING = re.compile(r" \d?>&?\s?\S+| ?\|.*|^(?:\w+=\S+ )+| timeout\w*=\d+")
_COUNTED = re.compile(r"\| ?(?:grep -c|wc) ")
_LONGEST_SCRIPT = 4000
_CHECK = re.compile(
    r"(?!#|(?:git|gh(?! pr checks)|cd|echo|printf|cat|ls|rm|mv|cp|mkdir|touch|"
    r"grep|rg|find|sed|head|tail|wc|curl|awk|nl|diff|jq|gofmt|for|if|which|command|p?kill|test(?= [-!]))\b)"
    r"(?:\S+ ){0,5}?\S{0,60}?(?<![a-z])(?:(?:py|unit|vi|c|run)?tests?|jest|r?spec|(?:es|py)?lint|"
    r"(?:type|shell)?checks?|build|vet|tsc|mypy|pyright|ruff|flake8|clippy|tox|nox|make|verify|phpunit|compile)(?![a-z])"
)


class Call(NamedTuple):
    action: Action = "run"
    paths: tuple[str, ...] = ()
    is_whole: bool = False
    """It saw or wrote all of the file."""
    commands: tuple[str, ...] = ()
    """What it ran, without the plumbing: a later call with the same command gives a later outcome."""
    result: int = -1
    """The source of its output."""
    setback: Literal["", "failed", "refused"] = ""
    """The result opens by saying that nothing was done."""
    script: str = ""
    """The call with all the arguments that are its work."""


def read_calls(sources: list[Source]) -> dict[int, Call]:
    """Each call, by the position of the source that names it."""
    members: dict[int, list[int]] = {}
    for at, source in enumerate(sources):
        if source.call >= 0:
            members.setdefault(source.call, []).append(at)
    return {call: _read(sources, parts) for call, parts in members.items()}


def _read(sources: list[Source], parts: list[int]) -> Call:
    head = sources[parts[0]]
    result = parts[-1] if sources[parts[-1]].part == "output" else -1
    if head.tool == "harness":
        return Call("notice", result=result)
    outcome = markers.OUTCOME.search(head.text) if head.section else None
    line = head.text[: outcome.start()] if outcome else head.text
    arguments = [sources[at] for at in parts if sources[at].part == "argument"]
    script = "\n".join([line, *(s.text for s in arguments if s.key != OPTIONS and s.key.lower() not in ASIDE_KEYS)])
    rest = next((s.text[:_LONGEST_SCRIPT] for s in arguments if s.key.lower() in COMMAND_KEYS), "")
    if rest and markers.GAP in line:  # a long command is cut on the call's line
        line, _, rest = f"{head.tool} {rest}".partition("\n")
    label = " ".join(line.lower().split()[:2]) if "editor" in head.tool.lower() else head.tool.lower()
    action = _action(label)
    if action == "run":
        call = _shell_call(line, rest, script)
    elif action in ("read", "write", "edit") and (paths := _patched(script) or _files_in(line[len(head.tool) :])[:1]):
        commands = () if action == "read" else tuple(f"edit {path}" for path in paths)
        call = Call(action, paths, action != "edit" and not _PARTIAL.search(line), commands)
    else:
        call = Call("run" if action in ("write", "edit") else "search" if action == "read" else action)
    if not call.commands and call.action in ("run", "search") and script != head.tool:
        call = call._replace(commands=(script,))
    output = sources[result].text if result >= 0 else ""
    if (is_refused := _REFUSED.match(output)) or _FAILED.match(output):
        return Call(call.action, (), False, call.commands, result, "refused" if is_refused else "failed", script)
    return Call(*call[:4], result, "", script)


@functools.lru_cache(maxsize=256)
def _action(tool: str) -> Action:
    return next((action for action, pattern in _ACTIONS if pattern.search(tool)), "run")


def _shell_call(line: str, rest: str, script: str) -> Call:
    """`rest` is the other lines of the command."""
    may_write = "cat " in script or "tee " in script or "sed -i" in script
    written = [*_patched(script), *map("".join, _SHELL_WRITE.findall(script[:20_000]) if may_write else ())]
    if paths := tuple(filter(_FILE.search, written)):
        return Call("edit", paths)
    preamble = _PREAMBLE.match(_ASSIGNMENT.sub("", line))
    command = preamble.string[preamble.end() :] if preamble else ""
    whole = f"{command}\n{rest}".partition("<<")[0] if rest else command  # what a here-document holds is not run
    steps = [_PLUMBING.sub("", step.strip()).strip() for step in _STEP.findall(whole) if not _COUNTED.search(step)]
    if checks := tuple(filter(_CHECK.match, steps)) or (line,) * bool(not command and _CHECK.match(line)):
        return Call("check", commands=checks)
    if _SHELL_READ.match(command) and "grep" not in command:
        return Call("read", _files_in(command), not _PARTIAL.search(command))
    if _SHELL_SEARCH.match(command) or _SHELL_READ.match(command):
        return Call("search")
    return Call("run", commands=(" ".join([line.split()[0], *steps]),) if command and steps and script == line else ())


def _patched(script: str) -> tuple[str, ...]:
    return tuple(_PATCHED.findall(script)) if "*** " in script else ()


def _files_in(text: str) -> tuple[str, ...]:
    return tuple(word for word in _PATH.findall(text) if _FILE.search(word))
