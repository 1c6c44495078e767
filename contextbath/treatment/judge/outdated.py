"""Which lines of a file a later call has outdated."""

from collections.abc import Iterator

from contextbath.treatment.events.calls import Call
from contextbath.treatment.model import Document

_SHORTEST_TELLING_LINE = 13


def outdated_lines(document: Document, calls: dict[int, Call]) -> Iterator[tuple[int, str]]:
    """Lines of a file, as read or written, that a later call has shown again, rewritten or edited away."""
    rewritten: dict[str, str] = {}
    gone: dict[str, dict[str | int, str]] = {}
    edits: dict[int, set[str]] = {}
    for source, span in zip(reversed(document.sources), reversed(document.spans), strict=True):
        if source.call < 0 or source.part == "call" or len((done := calls[source.call]).paths) != 1:
            continue
        path, call = done.paths[0], document.sources[source.call].id.removesuffix(":call")
        lines = gone.setdefault(path, {})
        fragments = document.fragments[span.start : span.stop]
        is_new_text = source.part == "argument" and (source.key.startswith("new") or done.action == "write")
        is_read = (done.action, source.part) == ("read", "output")
        if (is_new_text or is_read) and (lines or path in rewritten):
            for position, fragment in zip(span, fragments, strict=True):
                by = lines.get(fragment.text) or lines.get(fragment.line) or rewritten.get(path)
                if by and by != call:
                    yield position, f"{path} was read or changed again in {by}"
        if is_read and not source.section:
            lines.update({fragment.line: call for fragment in fragments if fragment.line})
        if is_new_text:
            edits[source.call] = {fragment.text for fragment in fragments}
        elif source.part == "argument" and source.key.startswith("old"):
            removed = {fragment.text for fragment in fragments}.difference(edits.get(source.call, ()))
            lines.update({text: call for text in removed if len(text.strip()) >= _SHORTEST_TELLING_LINE})
        if done.is_whole and not source.section and (is_new_text or done.action == "read"):
            rewritten.setdefault(path, call)
