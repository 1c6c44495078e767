"""Sort a call's arguments into those that name it, on one line, and those that are set apart."""

import re

from contextbath.treatment.markers import GAP

COMMAND_KEYS = ("command", "cmd")
_SELF_EVIDENT_KEYS = {*COMMAND_KEYS, "path", "file_path", "filepath", "pattern", "query", "url", "input", ""}
# Arguments that explain or delegate a call, and are not the work itself.
ASIDE_KEYS = frozenset({"description", "justification", "explanation", "activeform", "workdir", "prompt"})
# Arguments that only tell the harness how to run it. They are set apart under one name, with a command's label.
_OPTION = re.compile(r"yield_time|max_output|run_in_background|replace_all|sandbox|login$|tty$|prefix_rule|-")
OPTIONS = "options"
PLAN_TOOL = re.compile(r"todo|update_?plan|task_?(?:create|update|tracker)", re.IGNORECASE)
STEP_KEYS = frozenset({"content", "step", "subject", "title", "text", "task"})
_SET_UP = re.compile(r"(?:(?:cd \S++|#.*+|set -\w++|echo \"[^\"\n]*+\"|)\n)*+(?=\S)")
_BODY_KEY = re.compile(r"old|new|content|file_text|patch")
_LONGEST_CALL, _CUT_COMMAND, _LONGEST_SHORT_BODY = 240, 80, 30


def sort_arguments(tool: str, arguments: list[tuple[str, str]]) -> tuple[str, dict[str, list[str]]]:
    head, room = [tool], _LONGEST_CALL
    apart: dict[str, list[str]] = {}
    is_plan = PLAN_TOOL.search(tool) is not None
    has_command = any(key.lower() in COMMAND_KEYS for key, _ in arguments)
    for key, value in arguments:
        name = key.lower()
        shown = value if name in _SELF_EVIDENT_KEYS else f"{key}={value}"
        if name in COMMAND_KEYS and ("\n" in value or len(value) > room):
            title, rest = _titled(value, room)
            head.append(title)
            apart.setdefault(key, []).append(rest)
        elif is_plan and (name in STEP_KEYS or name == "status"):  # a line for each step, so that they pair up
            apart.setdefault(key, []).append(" ".join(value.split()))
        elif _OPTION.match(name) or (has_command and name == "description"):
            apart.setdefault(OPTIONS, []).append(shown)
        elif "\n" in value or len(shown) > room or name in ASIDE_KEYS or _is_body(key, value):
            apart.setdefault(key, []).append(value)
        elif value:
            head.append(shown)
            room -= len(shown)
    purpose = apart.get("description", [""])
    says_little = len(head) == 1 or "prompt" in apart
    if says_little and not is_plan and len(purpose) == 1 and 0 < len(purpose[0]) < room and "\n" not in purpose[0]:
        head.append(f"description={apart.pop('description')[0]}")
    return " ".join(head).strip(), apart


def _titled(script: str, room: int) -> tuple[str, str]:
    """A script is named by its first line that does work. One that is too long is cut, and stays in the rest."""
    start = set_up.end() if (set_up := _SET_UP.match(script)) else 0
    first, _, after = script[start:].partition("\n")
    if len(first) > room:
        return " ".join([*first[:_CUT_COMMAND].split()[:-1], GAP]), script
    return first.strip(), script[:start] + after


def _is_body(key: str, value: str) -> bool:
    return len(value) > _LONGEST_SHORT_BODY and _BODY_KEY.match(key) is not None
