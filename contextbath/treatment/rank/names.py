"""The features of an identifier: who used it, how lately and how often, and what it looks like."""

import re

import numpy as np

from contextbath.treatment.analysis import Analysis
from contextbath.treatment.gather.arguments import OPTIONS
from contextbath.treatment.identifiers import is_listable
from contextbath.treatment.rank.table import Real, Table, Whole
from contextbath.treatment.rank.timeline import Timeline

_NEVER, _MOST_SCREENED = 10**9, 600
_ARGUMENT = re.compile(r"\s([a-z]\w++)=")
# Anyone would guess these, or they are a scrap of a pattern or of an escaped line break.
_COMMONPLACE = re.compile(r"/dev/null|/bin/\w+|and/or|(?:u?int|float)\d+|A-Za-z.*|n[A-Z][a-z]+|example\.com")
_ID_KEY = re.compile(r'(?i:id|number)s?": ?\[?"?#?\Z')
_NUMBERS, _PATHS = ("number", "round number"), ("whole path", "path from here", "path of a file", "path", "file")
_SHAPE = {shape: at for at, shape in enumerate((*_NUMBERS, *_PATHS, "constant", "snake", "capital", "other", "id"))}
_SHAPES = [[f"shape {shape}"] for shape in _SHAPE]
_PLACES = ("person", "agent", "call", "argument", "file", "hits", "records", "log")
_PLACE_OF_KIND = {"source": "file", "outdated": "file", "change": "file", "hit": "hits", "record": "records"}


def names_table(analysis: Analysis, timeline: Timeline) -> tuple[Table, Whole]:
    """Also the steps since the agent or the person last used each."""
    names, mentioned, size = timeline.names, timeline.mentioned, len(timeline.names)
    source = timeline.source[timeline.mentioner]
    table = Table(np.arange(size))
    table.add(_SHAPES, np.array(list(map(_shape, names)), dtype=np.intp))
    table.add_steps("length", list(map(len, names)), 6, 10, 16, 25, 45)
    place, steps = _places(analysis)[source], timeline.steps_since[source]

    def least(values: np.ndarray, chosen: np.ndarray) -> Whole:
        found = np.full(size, _NEVER)
        np.minimum.at(found, mentioned[chosen], values[chosen])
        return found

    for code, name in enumerate(_PLACES):
        knob = "own use: " * (code <= _PLACES.index("argument"))
        table.add_steps(f"{knob}mentions in {name}", np.bincount(mentioned[place == code], minlength=size), 1, 2, 4, 10)
    is_use, everywhere = place <= _PLACES.index("argument"), place >= 0
    since_use = least(steps, is_use)
    table.add_steps("age in steps since a use", since_use, 2, 5, 12, 30, 70)
    since_said = least(timeline.messages_since[source], place <= _PLACES.index("agent"))
    table.add_steps("age in messages since it was said", since_said, 1, 3, 8, 20)
    table.add_steps("age in steps since a call", least(steps, place == _PLACES.index("call")), 4, 12, 40, 10**8)
    table.add_steps("age in steps", least(steps, everywhere), 1, 3, 6, 12, 25, 50, 100)
    table.add_steps("age in turns", least(timeline.turns_since[source], everywhere), 1, 2, 4)
    table.add_steps("names in its smallest source", least(np.bincount(source)[source], everywhere), 4, 12, 40, 120, 400)
    keys = np.sort(source * max(1, size) + mentioned)
    distinct = keys[np.diff(keys, prepend=-1) > 0] % max(1, size)
    table.add_steps("recurrence", np.bincount(distinct, minlength=size), 2, 3, 5, 8, 14, 25)
    table.add_steps("names in all", np.full(size, size), 60, 200, 600, 1500)
    changed = {path for event in analysis.events.values() if event.call.action != "read" for path in event.call.paths}
    calls = {at for at, event in analysis.events.items() if not changed.isdisjoint(event.call.paths)}
    in_changed = np.array([s.call in calls for s in analysis.document.sources], dtype=bool)[source]
    table.add_steps("focus: mentions in changed files", np.bincount(mentioned[in_changed], minlength=size), 1, 3, 8)
    records = np.flatnonzero(place == _PLACES.index("records"))
    pairs = [
        (timeline.texts[at], names[name])
        for at, name in zip(timeline.mentioner[records].tolist(), mentioned[records].tolist(), strict=True)
    ]
    for role, holds in (
        ("a key", [f'"{name}":' in text for text, name in pairs]),
        ("the value of an id", [_ID_KEY.search(text, 0, max(0, text.find(name))) is not None for text, name in pairs]),
    ):
        table.add_steps(f"mentions as {role}", np.bincount(mentioned[records], holds, size), 1)
    return table, since_use


def says_nothing(analysis: Analysis, names: list[str], values: Real) -> list[int]:
    """Of the best names, the commonplaces and those of the agent's own tools and their arguments."""
    sources = analysis.document.sources
    calls = "\n".join(["", *(source.text for source in sources if source.part == "call" or source.key == OPTIONS)])
    own = {*_ARGUMENT.findall(calls), *(source.tool for source in sources)}
    best = np.argsort(-values, kind="stable")[:_MOST_SCREENED].tolist()
    return [at for at in best if names[at] in own or _COMMONPLACE.fullmatch(names[at])]


def _places(analysis: Analysis) -> Whole:
    places = []
    for source, span in zip(analysis.document.sources, analysis.document.spans, strict=True):
        if source.part == "output" or source.speaker in ("tool", "harness"):
            place = _PLACE_OF_KIND.get(analysis.verdicts[span[len(span) // 2]].kind if span else "", "log")
        else:
            place = source.part if source.call >= 0 else "person" if source.speaker == "person" else "agent"
        places.append(_PLACES.index(place))
    return np.array(places, dtype=np.intp)


def _shape(name: str) -> int:
    if not is_listable(name):
        return _SHAPE["round number" if name.endswith("00") else "number"]
    if "/" in name:
        if name[0] == "/" or name.startswith(("./", "../")):
            return _SHAPE["whole path" if name[0] == "/" else "path from here"]
        return _SHAPE["path of a file" if "." in name[-5:] else "path"]
    if "." in name or name[-3:].isdigit():
        return _SHAPE["file" if "." in name else "id"]
    if "_" in name:
        return _SHAPE["constant" if name.isupper() else "snake"]
    return _SHAPE["capital" if name[0].isupper() else "other"]
