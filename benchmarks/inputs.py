"""Seeded requests of any size, in the shapes that strain a compactor."""

import json
import random
from collections.abc import Callable, Iterator
from itertools import islice

from contextbath.values import Json

_NOUNS = ("cache", "queue", "ledger", "gateway", "index", "worker", "report", "bucket", "schema", "import")
_NOTES = (
    "Decided to use engine{n} for the {a} {b}.",
    "The {a} {b} timeout is {n} seconds.",
    "Actually, move the {a} to host{n} instead of the {b}.",
    "I think {a} {n} is slowing the {b} down.",
    "Fixed the {a} failure in job {n} of the {b}.",
)
_LOGS = (
    "2026-03-01T10:00:00Z INFO {a} handled batch={n} for the {b}",
    "2026-03-01T10:00:01Z WARN {a} is slow after {n} ms",
    "2026-03-01T10:00:02Z ERROR {a}_{b} lost connection {n}",
    "compiling src/{a}/{b}_{n}.c",
)
_CODE = ("def {a}_{n}({b}):", "    rows = load_{a}({b}, limit={n})", "    if not rows:", "        return {b}.{a}", "")
_RECORD = json.dumps({"id": "{a}_{n}", "kind": "{b}", "size": {"rows": 7}}).replace('{"', '{{"').replace("}}", "}}}}")


def _filled(templates: tuple[str, ...], size: int) -> Iterator[str]:
    pick = random.Random(0)
    while size > 0:
        text = pick.choice(templates).format(a=pick.choice(_NOUNS), b=pick.choice(_NOUNS), n=pick.randrange(10**6))
        size -= len(text) + 1
        yield text


def _result(content: str) -> Json:
    return {"goal": "Find out what went wrong.", "toolResults": [{"name": "run", "content": content}]}


def _conversation(size: int) -> Json:
    """An agent at work: it reads, edits and tests, and the person has a word now and then."""
    notes, logs, code = (_filled(templates, 2 * size) for templates in (_NOTES, _LOGS, _CODE))
    messages: list[Json] = []
    step = 0
    while size > 0:
        path, step = f"src/{_NOUNS[step % len(_NOUNS)]}/part_{step % 97}.py", step + 1
        name, arguments, output = [
            ("read", {"path": path}, islice(code, 80)),
            ("edit", {"path": path, "old": next(code), "new": "\n".join(islice(code, 4))}, ["Done."]),
            ("bash", {"command": f"pytest tests/test_{step % 31}.py"}, islice(logs, 30)),
        ][step % 3]
        call = {"id": str(step), "name": name, "arguments": arguments}
        added: list[Json] = [{"role": "user", "content": next(notes)}] if step % 12 == 1 else []
        added += [
            {"role": "assistant", "content": next(notes), "tool_calls": [call]},
            {"role": "tool", "tool_call_id": str(step), "content": "\n".join(output)},
        ]
        messages += added
        size -= sum(len(message["content"]) for message in added)
    return {"messages": messages}


SHAPES: dict[str, Callable[[int], Json]] = {
    "notes": lambda size: {"context": "\n".join(_filled(_NOTES, size))},
    "logs": lambda size: _result("\n".join(_filled(_LOGS, size))),
    "JSON": lambda size: _result(f"[{', '.join(_filled((_RECORD,), size))}]"),
    "one line": lambda size: _result(" ".join(_filled(_LOGS, size))),
    "conversation": _conversation,
}
