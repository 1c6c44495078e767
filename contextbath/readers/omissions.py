"""All that reading one file left out or did not understand, for one warning. The worst result is a silent misread."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from contextbath.errors import InputWarning
from contextbath.messages import Message
from contextbath.values import fold_key, parse_json, well_formed

# The keys and block types under which any format keeps what is no part of the conversation.
_ASIDE = {
    *("thinking", "redactedthinking", "thinkingblocks", "reasoning", "reasoningcontent", "reasoningtext", "thoughts"),
    *("reasoningdetails", "tools", "functions", "toolconfig", "tooldefinitions", "additionaltools", "mcplisttools"),
    *("metadata", "responsemetadata", "providermetadata", "provideroptions", "providerdetails", "responseformat"),
    *("info", "config", "citations", "annotations", "artifact", "logprobs", "usage", "systeminstruction"),
}
_SHORTEST_PROSE, _PROBE = 24, 30
_FEWEST_CHARS, _MOST_PROBES, _MOST_NAMED, _LONGEST_NAME = 200, 500, 12, 40


def named(what: str, name: str) -> str:
    """An entry of the warning, such as `'novelty' line of an unknown type`."""
    return f"{well_formed(name[:_LONGEST_NAME])!r} {what}" if name else what


class Omissions:
    def __init__(self) -> None:
        self.skipped: Counter[str] = Counter()
        self.kept_as_text: Counter[str] = Counter()
        self.remarks: list[str] = []
        self._used = 0
        self._unused: Counter[str] = Counter()
        self._texts: list[str] = []
        self._ignored: dict[int, object] = {}

    def use(self, messages: Iterable[Message], ignored: Iterable[object]) -> None:
        """Note what was read, and the parts of the JSON that its reader knows and leaves out on purpose."""
        self._ignored |= {id(part): part for part in ignored}
        for message in messages:
            texts = [message.content, *(text for call in message.tool_calls for _, text in call.values())]
            self._used += sum(map(len, texts))
            self._texts += texts

    def weigh(self, values: Iterable[Any]) -> None:
        """Find the prose of `values` that is in none of the messages noted since the last time."""
        missing = self._missing_lines(values) if self._texts else {}
        whole = "\n".join(self._texts) if missing else ""
        # A reader may have cut a tag from a line or put words before it, so its middle is looked for.
        for number, line in enumerate(sorted(missing, key=len, reverse=True)):
            middle = max(0, (len(line) - _PROBE) // 2)
            if number >= _MOST_PROBES or line[middle : middle + _PROBE] not in whole:
                self._unused[missing[line]] += len(line)
        self._texts, self._ignored = [], {}

    def report(self, name: str) -> None:
        counted = {"skipped": self.skipped, "read as plain text": self.kept_as_text}
        parts = [f"{verb}: {_listed(counts)}" for verb, counts in counted.items() if counts.total()]
        unused = self._unused.total()
        if unused >= _FEWEST_CHARS and 2 * unused >= self._used:
            places = ", ".join(well_formed(place) for place, _ in self._unused.most_common(3))
            parts.append(f"{unused / (unused + self._used):.0%} of its text was not read, most of it under {places}")
        if parts or self.remarks:
            warnings.warn(f"{name}: {'; '.join([*parts, *self.remarks])}", InputWarning, stacklevel=3)

    def _missing_lines(self, values: Iterable[Any]) -> dict[str, str]:
        """Each with its place."""
        texts = set(self._texts)
        absent = [(place, text) for value in values for place, text in self._prose(value, texts, _label(value))]
        lines = {line.strip() for text in texts for line in text.split("\n")} if absent else set()
        found = ((line.strip(), place) for place, text in absent for line in text.split("\n"))
        return {line: place for line, place in found if line not in lines}

    def _prose(self, value: Any, known: set[str], place: str) -> Iterator[tuple[str, str]]:
        pending = [(place, "", value)]
        while pending:
            place, key, item = pending.pop()
            if id(item) in self._ignored or (key and fold_key(key) in _ASIDE):
                continue
            place = f"{place}.{key[:_LONGEST_NAME]}" if place and key else place or key[:_LONGEST_NAME]
            if isinstance(item, str):
                inner = parse_json(item) if item.startswith(("{", "[")) else None
                if inner is not None:
                    pending.append((place, "", inner))
                elif " " in item or not item.isascii():
                    yield place, item
            elif isinstance(item, list):
                pending += [(place, "", member) for member in item if _may_hold_more(member, known)]
            elif isinstance(item, dict) and fold_key(item.get("type", item.get("part_kind"))) not in _ASIDE:
                pending += [(place, key, member) for key, member in item.items() if _may_hold_more(member, known)]


def _may_hold_more(value: Any, known: set[str]) -> bool:
    if isinstance(value, str):
        return len(value) >= _SHORTEST_PROSE and (" " in value or not value.isascii()) and value not in known
    return isinstance(value, dict | list)


def _label(value: Any) -> str:
    kind = value.get("type") if isinstance(value, dict) else None
    return kind[:_LONGEST_NAME] if isinstance(kind, str) else ""


def _listed(counts: Counter[str]) -> str:
    entries = [f"{what} ({count})" for what, count in counts.items() if count]
    return ", ".join(entries[:_MOST_NAMED]) + (", ..." if len(entries) > _MOST_NAMED else "")
