"""What each fragment and identifier is worth: features, one fitted model, and the rule set's multipliers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from contextbath.rulesets.kinds import DISCARDED_KINDS
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.analysis import Analysis
from contextbath.treatment.gather.arguments import OPTIONS
from contextbath.treatment.markers import COMMIT, STANDING
from contextbath.treatment.model import NOTE_PARTS, Source
from contextbath.treatment.rank.lines import Lines
from contextbath.treatment.rank.names import names_table, says_nothing
from contextbath.treatment.rank.sentences import Sentences
from contextbath.treatment.rank.table import Real, Table, Whole
from contextbath.treatment.rank.timeline import Timeline
from contextbath.treatment.rank.weights import HEADS, SHARED, multipliers, scaled_weights
from contextbath.treatment.split.structure import RULE

_LOG_KINDS = ("error", "warning", "neighbour", "output", "similar")
_ROWS_AT_ONCE, _LONGEST_RECEIPT = 30_000, 300
_UNSHOWN_KEYS = (OPTIONS, "workdir")
_SENTENCE_HEADS = [HEADS.index(head) for head, shared in SHARED.items() if shared == "sentence"]


class Worth(NamedTuple):
    values: Real
    """Of each fragment. One of no value is only ever shown for another's sake."""
    name_values: Real
    timeline: Timeline
    stems: dict[int, dict[str, float]]
    """The words of each sentence, with how rare each is."""


def tables(analysis: Analysis, timeline: Timeline, sentences: Sentences) -> Iterator[tuple[str, Table]]:
    """The features of the identifiers and of every fragment that could be shown, each under its head."""
    names, since_use = names_table(analysis, timeline)
    yield "name", names
    lines = Lines(analysis, timeline, since_use)
    describers = {"call": lines.calls, "run_log": lines.log, "lone_log": lines.log, "text": lines.text}
    heads = _heads(analysis, timeline)
    for code, head in enumerate(HEADS):
        rows = np.flatnonzero(heads == code)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            yield head, describers.get(head, sentences.table)(rows[start : start + _ROWS_AT_ONCE])


def rank(analysis: Analysis, rules: Ruleset) -> Worth:
    timeline, weights, settings = Timeline(analysis), scaled_weights(rules), rules.selection
    values, name_values = np.zeros(len(timeline.texts)), np.zeros(len(timeline.names))
    sentences = Sentences(analysis, timeline, rules.lexicon())
    for head, table in tables(analysis, timeline, sentences):
        chance = _chance(table.score(weights[head]))
        if head == "name":
            name_values = (
                chance
                * (chance >= settings.least_name * (not is_run(analysis)))
                * multipliers(rules.weights)["identifiers"]
            )
            name_values[says_nothing(analysis, timeline.names, name_values)] = 0
        elif head == "text":
            # The root keeps the order of the lines, but lets none oust what was said, and few fall below a log's.
            reuse = np.sqrt(_chance(table.score(weights["reuse"])) * timeline.lengths[table.rows])
            values[table.rows] = chance * settings.output + reuse * settings.reuse
        else:
            values[table.rows] = chance * (settings.output if head.endswith("log") else 1)
    values = sentences.thinned(values, settings)
    values[_is_overtaken(analysis, timeline)] *= settings.overtaken
    is_persons = np.array([source.speaker == "person" for source in analysis.document.sources])[timeline.source]
    values = np.maximum(values, (values > 0) * is_persons * settings.least_person * (timeline.lengths + settings.gap))
    values = _weighted(values, analysis, timeline, rules)
    values = sentences.evened(values, settings) if settings.ranker else values
    as_decision = 0 if settings.ranker else rules.weights.decision * settings.added / 2  # no model means even odds
    for link in analysis.links:  # a correction is worth at least what it corrects
        if link.relation == "supersedes" and link.certainty != "rejected":
            values[link.new] = max(values[link.new], values[link.old], as_decision * timeline.lengths[link.new])
    values[timeline.has_kind("superseded", "refuted")] = 0  # a correction may be replaced in turn
    return Worth(values, name_values, timeline, sentences.stems)


def is_run(analysis: Analysis) -> bool:
    """Has the agent made calls of its own?"""
    return any(event.call.commands or event.call.paths for event in analysis.events.values())


def _is_overtaken(analysis: Analysis, timeline: Timeline) -> np.ndarray:
    """A call that worked and ran again, the script of a commit that was made, and single tests that passed."""
    document, events = analysis.document, analysis.events
    commits = {document.source_of(at).call for at, label in analysis.state.facts.items() if label == COMMIT}
    reruns = {at for at, event in events.items() if event.later and not event.has_errors}
    sources = [at in reruns or (s.part == "argument" and s.call in commits) for at, s in enumerate(document.sources)]
    passes = np.array([rule == "passed" for _, rule in timeline.verdicts], dtype=bool)[timeline.verdict]
    passes[[event.line for event in events.values() if event.line >= 0]] = False
    return np.asarray(np.array(sources, dtype=bool)[timeline.source] | passes)


def _heads(analysis: Analysis, timeline: Timeline) -> Whole:
    """The number of each fragment's head, or -1. What is said amid calls is weighed apart from a chat or notes."""
    events = analysis.events.values()
    in_a_run = is_run(analysis)

    def is_told(source: Source) -> bool:
        """Where things stand tells of a plan, and that an edit was made."""
        call = analysis.events[source.call].call
        if source.part == "output" and call.action in ("edit", "write") and call.commands:
            return not call.setback and len(source.text) < _LONGEST_RECEIPT
        return call.action == "plan" and not call.setback and bool(analysis.state.facts)

    def head(source: Source) -> int:
        if source.part in NOTE_PARTS:
            is_chat = not in_a_run or source.speaker == "notes"
            return HEADS.index("chat" if is_chat else "person" if source.speaker == "person" else "agent")
        if source.key.lower() in _UNSHOWN_KEYS or (source.section == STANDING and source.call < 0):
            return -1  # but see the facts, below
        if source.call >= 0 and not source.section and is_told(source):
            return -1
        return HEADS.index("call" if source.part == "call" else "text")

    heads = np.array(list(map(head, analysis.document.sources)), dtype=np.intp)[timeline.source]
    is_shown = (heads >= 0) | timeline.has_kind("error", "warning")
    heads[timeline.has_kind(*_LOG_KINDS) & is_shown] = HEADS.index("run_log" if in_a_run else "lone_log")
    telling = [event.line for event in events if event.line >= 0 and not event.has_errors]
    heads[[*analysis.state.facts, *telling]] = HEADS.index("call")
    heads[timeline.has_kind(*DISCARDED_KINDS, "superseded", "listing") | timeline.is_bulk] = -1
    said = np.flatnonzero(np.isin(heads, _SENTENCE_HEADS)).tolist()
    heads[[at for at in said if RULE.match(timeline.texts[at])]] = -1
    return heads


def _weighted(values: Real, analysis: Analysis, timeline: Timeline, rules: Ruleset) -> Real:
    """Apply the weights of the kinds and the person. Without a ranker, they are the value of a character."""
    is_fitted = bool(rules.selection.ranker)
    weights = multipliers(rules.weights) if is_fitted else rules.weights.model_dump()
    speakers = np.array([source.speaker for source in analysis.document.sources])
    of_kind = np.array([weights.get(kind, is_fitted) for kind, _ in timeline.verdicts], dtype=float)[timeline.verdict]
    of_speaker = np.where(speakers == "person", weights["person"], 1)[timeline.source]
    by_length = of_kind * timeline.lengths * rules.selection.added
    if not is_fitted:
        return np.asarray(values * by_length * of_speaker)
    # These two add to a value of their own, which only narration has, and only in a handover's conversation.
    is_said = timeline.has_kind("narration") & (speakers != "notes")[timeline.source] & (rules.layout == "handover")
    is_added = timeline.has_kind("narration", "outdated")
    return np.asarray(np.where(is_added, values * is_said + by_length, values * of_kind * of_speaker))


def _chance(odds: Real) -> Real:
    """The logistic curve from exact operations alone, since `exp` differs in its last digit between processors."""
    power = 1 - odds.clip(-30, 30) / 1024
    for _ in range(10):
        power = power * power
    return np.asarray(1 / (1 + power))
