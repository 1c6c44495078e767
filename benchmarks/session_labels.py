"""Read corpora/session-corrections.offsets, which labels whole sessions that are not part of this repository."""

import json
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import contextbath
from contextbath.request import Request
from contextbath.workbench.audit.detect.examples import Lesson, turn_examples
from contextbath.workbench.audit.detect.turns import read_dialogue

LABELS = Path(__file__).parents[1] / "corpora/session-corrections.offsets"


def session_lessons(sessions: Path) -> Iterator[Lesson]:
    for line in LABELS.read_text(encoding="utf-8").splitlines():
        labels = json.loads(line)
        yield lesson_from(contextbath.read(sessions / f"{labels['session']}.jsonl.gz")[0], labels)


def lesson_from(request: Request, labels: dict[str, Any]) -> Lesson:
    dialogue = read_dialogue(request)
    checksums = [zlib.crc32(message.content.encode()) for message in request.messages]
    start = _message(labels["start"], checksums) if labels["start"] else 0
    corrections, unsure = ({_message(place, checksums) for place in labels[key]} for key in ("corrections", "unsure"))
    turns = dialogue.turns
    made = {at for at, turn in enumerate(turns) if turn.message in corrections}
    unknown = {at for at, turn in enumerate(turns) if turn.message < start or turn.message in unsure}
    # The agent's answer to a correction often repeats it.
    answers = {at + 1 for at in made | unknown if turns[at].speaker == "person"}
    return Lesson(labels["session"].split("/")[0], len(made), turn_examples(dialogue, made, unknown | answers))


def _message(place: Sequence[int], checksums: list[int]) -> int:
    """The message nearest to an offset with the checksum beside it, since a change to a reader may shift messages."""
    offset, checksum = place
    found = [at for at, own in enumerate(checksums) if own == checksum]
    return min(found, key=lambda at: abs(at - offset), default=offset)
