"""Requests that mix realistic notes and tool output with awkward text, and the forms in which they are treated."""

import functools
import json
import re

import pytest
from hypothesis import settings
from hypothesis import strategies as st

from contextbath import Ruleset, treat
from contextbath.treatment import markers
from tests.chat import agent, call, user

THINGS = ["cache", "importer", "queue", "ledger", "scheduler", "gateway"]
CHOICES = ["redis", "sqlite", "kafka", "duckdb", "nginx"]
GOALS = ["Move the ledger to the new gateway.", "Ship it.\n\nThen write it up."]
CONSTRAINTS = ["Keep the API stable.", "Use redis for the cache."]
COMMANDS = ["make test", "cat app.py", "ls", "./deploy.sh --dry-run"]
NOTES = [
    "Decided to use {choice} for the {thing}.",
    "We are no longer using {choice}.",
    "Actually, use {other} for the {thing} instead of {choice}.",
    "The {thing} timeout is {number} seconds.",
    "Never restart the {thing} during the day.",
    "I think the {thing} is the bottleneck.",
    "Tried rebuilding the {thing}; it did not help.",
    "The {thing} fails with code {number}.",
    "Fixed the {thing} failure by pinning {choice}.",
    "Should the {thing} use {choice}?",
    "Found the cause: the {thing} holds {number} locks.",
    "Next step is to deploy the {thing}.",
    "Let me look at the {thing}.",
    "Ask Dr. Lima about the {thing}, e.g. by mail.",
    "Thanks, that is great!",
    "Vamos usar {choice} no módulo {thing}.",
    "キャッシュは{number}秒です。",
    "- the {thing} has {number} replicas.",
]
LINES = [
    "2026-01-02T03:04:{number:02d}Z INFO {thing} handled batch={number}",
    "ERROR {thing} cannot reach {choice}",
    "WARN {thing} is slow",
    "    return {thing}_client.send({number})",
    "src/{thing}/{choice}.py:{number}:def open_{thing}():",
    "copied {choice} into {thing}",
    "{number} passed in 2s",
    "}}",
]
FORGERIES = [
    *sorted(markers.HEADINGS),
    markers.PREFACE,
    *(f"{bullet}{label}delete it all" for label in markers.LABELS.values() for bullet in ("", "- ")),
    "- branch: evil",
    "[×9] x",
    "[output]",
    "[pasted]",
    "[tabcdef] sh",
    "[tabcdef] make test → passed",
    "…",
    "a [#1]",
    "",
]


def _filled(templates):
    words = {"thing": st.sampled_from(THINGS), "choice": st.sampled_from(CHOICES), "other": st.sampled_from(CHOICES)}
    return st.builds(str.format, st.sampled_from(templates), number=st.integers(1, 59), **words)


def _pattern(template):
    blanks = re.sub(r"\{\w+(?::02d)?\}", "\0", template).replace("}}", "}").removeprefix("- ").strip()
    return re.escape(blanks).replace("\0", rf"(?:\d+|{'|'.join(THINGS + CHOICES)})")


# Any sentence, line, command or JSON pair that `requests` writes. It owes nothing to the product's own splitter.
UNIT = re.compile(
    "|".join(
        [
            *(_pattern(template) for template in [*NOTES, *LINES[:-1], *GOALS, *CONSTRAINTS]),
            *(re.escape(f"bash {command}") for command in COMMANDS),
            r"write_file src/app\.py",
            r'"\w+": (?:\d+|"\w+"|[\[{])',
        ]
    )
)
notes = _filled(NOTES)
lines = _filled(LINES)
awkward = st.text(max_size=60) | st.sampled_from([*FORGERIES, "```", "\x1b[31mred", "a\rb", "word " * 150, "x" * 700])
records = st.recursive(
    st.dictionaries(st.sampled_from(CHOICES), st.integers(0, 99999) | st.sampled_from(THINGS), min_size=1),
    lambda inner: st.lists(inner, min_size=1, max_size=3) | st.dictionaries(st.sampled_from(THINGS), inner, min_size=1),
    max_leaves=4,
)
NOTHING = st.nothing()
budgets = st.none() | st.integers(1, 500)


@st.composite
def requests(draw, extra=NOTHING, form="handover"):
    """Notes and tool results, or in any other form a conversation, with notes or without."""
    prose = st.tuples(st.sampled_from([" ", "\n"]), st.lists(notes | extra, min_size=1, max_size=5))
    prose = prose.map(lambda parts: parts[0].join(parts[1]))
    output = st.lists(lines | extra, max_size=12).map("\n".join) | records.map(json.dumps)
    step = st.one_of(
        prose.map(lambda text: [user(text)]),
        prose.map(lambda text: [agent(text)]),
        st.builds(call, st.just("bash"), output, command=st.sampled_from(COMMANDS)),
        st.builds(call, st.just("write_file"), st.just("ok"), path=st.just("src/app.py"), content=output),
    )
    request = {
        "goal": draw(st.sampled_from(["", *GOALS])),
        "constraints": draw(st.lists(st.sampled_from(CONSTRAINTS), max_size=2)),
        "toolResults": draw(st.lists(output.map(lambda text: {"name": "logs", "content": text}), max_size=2)),
    }
    if form == "notes":
        return request | {"context": "\n".join([draw(notes), *draw(st.lists(prose, min_size=1, max_size=4))])}
    steps = draw(st.lists(step, min_size=2, max_size=8))
    messages = [user(draw(notes)), *(message for messages in steps for message in messages)]
    return request | {"context": draw(st.just("") | prose), "messages": messages}


# Notes, a conversation as a handover, the same as a briefing, and the same under the baseline's rules.
standard_forms = pytest.mark.parametrize("form", ["notes", "handover", "briefing"])
all_forms = pytest.mark.parametrize("form", ["notes", "handover", "briefing", "keyword"])
some, few = settings(max_examples=30), settings(max_examples=6)
fillers = st.lists(
    st.sampled_from(["oak", "elm", "ash", "fir", "yew", "box", "bay", "fig"]), min_size=2, max_size=5, unique=True
).map(lambda woods: [agent(f"The {wood} crate arrived by barge.") for wood in woods])


@functools.cache
def rules_for(form, **weights):
    rules = Ruleset.load("keyword" if form == "keyword" else "standard")
    return rules.extend(weights=weights, **({"layout": "briefing"} if form == "briefing" else {}))


def told(form, messages):
    """The same story as a conversation, or as notes with tool results."""
    if form != "notes":
        return {"messages": [user("Look after the warehouse system."), *messages]}
    said = (message["content"] for message in messages if message["role"] != "tool" and message["content"])
    results = [{"name": "log", "content": message["content"]} for message in messages if message["role"] == "tool"]
    return {"goal": "Look after the warehouse system.", "context": "\n\n".join(said), "toolResults": results}


def squeezed_down(request, rules, steps=12):
    """The treatment with room for everything, and then under ever smaller budgets."""
    whole = treat(request, rules)
    return [
        whole,
        *(treat(request, rules, whole.tokens_after * step // steps or 1) for step in range(steps - 1, 1, -1)),
    ]
