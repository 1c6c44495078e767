import json
from pathlib import Path

from contextbath.readers import read_text_as_requests
from contextbath.request import Request

ROOT = Path(__file__).parents[2]
FIXTURES = Path(__file__).parent / "fixtures"
JSON_FIXTURES = sorted(path for path in FIXTURES.iterdir() if path.suffix not in (".md", ".csv"))


def outline(request: Request) -> list[str]:
    """A line for each text and call. A result goes by the name of the call that it answers."""
    lines, names = [], {}
    for message in request.messages:
        who = message.speaker or {"user": "person", "assistant": "agent"}.get(message.role, message.role)
        if message.role == "tool":
            lines.append(f"{names[message.tool_call_id]} gave: {message.content}")
        elif message.content:
            lines.append(f"{who}: {message.content}")
        for call in message.tool_calls:
            names[call.id] = call.name
            lines.append(f"{call.name}({', '.join(text for _, text in call.values())})")
    return lines


def as_lines(values) -> str:
    return "".join(json.dumps(value) + "\n" for value in values)


def values_of(path: Path) -> list:
    """The top-level JSON values of a fixture."""
    text = path.read_text(encoding="utf-8")
    return [json.loads(line) for line in text.splitlines()] if path.suffix == ".jsonl" else [json.loads(text)]


def save(path: Path, content: str | bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def outlines(source: str | list | dict) -> list[list[str]]:
    """Of text, of a list as JSON Lines, or of one JSON object."""
    text = source if isinstance(source, str) else as_lines(source if isinstance(source, list) else [source])
    return [outline(request) for request in read_text_as_requests(text)]


def claude(kind, content, message=(), **keys):
    """A line of Claude Code's."""
    return {"type": kind, "message": {"role": kind, "content": content, **dict(message)}, **keys}


def codex(kind, line="response_item", **payload):
    """A line of a Codex rollout."""
    return {"type": line, "payload": {"type": kind, **payload}}


def codex_says(role, *texts):
    return codex("message", role=role, content=[{"type": "input_text", "text": text} for text in texts])
