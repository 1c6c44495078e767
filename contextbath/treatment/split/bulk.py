"""Old file text that could not win a place. It is judged whole, and only split into lines when those are asked for."""

from contextbath.treatment.events.calls import Call
from contextbath.treatment.model import Fragment, Source
from contextbath.treatment.split.lines import lines
from contextbath.treatment.split.records import is_json
from contextbath.treatment.wording import LOG_LINE

# So little text is quick to treat line by line.
_LEAST_REACH = 30_000
# What the agent wrote wins a place most often, and hits hardly ever do, so they fall behind sooner.
_SHARES = {"written": 1, "read": 0.75, "found": 0.25}


def find_bulk(sources: list[Source], calls: dict[int, Call], room: int | None, reach: float) -> set[int]:
    """The edits, file reads and searches that lie behind `reach` times the budget of newer ones of their sort."""
    if room is None:
        return set()
    left = {sort: share * max(_LEAST_REACH, reach * room) for sort, share in _SHARES.items()}
    bulk = set()
    for at, source in reversed(list(enumerate(sources))):
        if source.call >= 0 and source.part != "call" and _is_file_text(source, call := calls[source.call]):
            sort = "written" if source.part == "argument" else "found" if call.action == "search" else "read"
            if left[sort] < 0:
                bulk.add(at)
            left[sort] -= len(source.text)
    return bulk


def texts_of(fragment: Fragment) -> list[str]:
    """The fragments that a user sees: bulk has one for each line."""
    return [line.text for line in lines(0, fragment.text)] if fragment.form == "bulk" else [fragment.text]


def _is_file_text(source: Source, call: Call) -> bool:
    if call.action not in ("read", "search", "edit", "write") or call.setback or "\n" not in source.text:
        return False
    is_log = any(path.endswith((".log", ".out")) for path in call.paths) or LOG_LINE.match(source.text)
    return not source.section and not is_log and not is_json(source.text)
