"""Judge what people and the agent wrote, by the rule set's rules in order."""

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from contextbath.rulesets.cues import Lexicon, Reading
from contextbath.rulesets.ruleset import Ruleset
from contextbath.rulesets.schema import Rule
from contextbath.treatment import markers
from contextbath.treatment.model import NOTE_PARTS, Document, Source, Speaker, Verdict
from contextbath.treatment.wording import is_courtesy, is_question

_QUANTITY = re.compile(r"\b(?:is|are|é|são|está|estão)(?: now| set to| at| de| em)? [$€£]?\d|\w ?= ?\d")
_DIGIT = re.compile(r"\d")
_KIND_OF_SECTION = {section: kind for kind, section in reversed(markers.SECTION_OF_KIND.items())}
_QUOTATION = re.compile(r'(?<!\w)["“](?:[^"”\s]++\s++){3}[^"”]*+["”]')
_MOST_WORDS_OF_A_SHORT_NOTE = 25
# Links are sought among this many notes, the newest, which bounds the time and memory that they take.
MOST_NOTES = 20_000


class Note(NamedTuple):
    """A sentence that can correct another, or be corrected."""

    position: int
    text: str
    reading: Reading
    kind: str
    speaker: Speaker
    turn: int
    """The source that it is from."""
    is_pinned: bool
    is_carried: bool
    is_in_a_run: bool
    """The request has tool calls, so its sentences mostly narrate work."""


def judge_notes(
    document: Document, rules: Ruleset, duplicates: dict[int, int], verdicts: list[Verdict]
) -> tuple[list[Note], dict[int, Reading]]:
    """Fill in the verdicts of all notes. Return those that say something, and the words of the newest sentences."""
    judge = _NoteJudge(rules)
    notes: deque[Note] = deque(maxlen=MOST_NOTES + 1)
    readings: deque[tuple[int, Reading]] = deque(maxlen=2 * MOST_NOTES)
    opening, latest = document.message(document.opening), document.message(document.latest)
    has_calls = any(source.part == "call" for source in document.sources)
    for at, source in enumerate(document.sources):
        forbidding: set[int] = set()
        for position in document.spans[at] if source.part in NOTE_PARTS else ():
            fragment = document.fragments[position]
            text, parent = fragment.text, position - fragment.parent
            if source.section in markers.LIST_SECTIONS:
                verdicts[position] = Verdict("listing", "carried", source.section)
            elif source.part == "goal":
                verdicts[position] = Verdict("goal", "pinned", "declared")
            elif fragment.form in ("code", "quote", "heading", "piece"):
                is_task = at in opening and fragment.form != "quote"
                verdicts[position] = Verdict("request" if is_task else "code", "structure", fragment.form)
                if fragment.form == "heading" and _forbids(judge.read(text.lstrip("# "))):
                    forbidding.add(position)
            elif position in duplicates:
                verdicts[position] = Verdict(
                    "duplicate", "duplicate", f"same as {document.id_of(duplicates[position])}"
                )
            elif parent in forbidding:  # alone, it would say the opposite, so it is no note
                kind = "constraint" if source.speaker != "agent" else "note"
                verdicts[position] = Verdict(kind, "structure", f"under {document.id_of(parent)}")
                forbidding.add(position)
            else:
                own = _QUOTATION.sub("", text) if '"' in text or "“" in text else text
                reading = judge.read(text)
                said = reading if own == text or not own.strip(" .") else judge.read(own)
                verdict = verdicts[position] = judge.verdict(text, said, source, at in opening, at in latest)
                readings.append((position, reading))
                if text.rstrip("*_").endswith(":") or fragment.form == "sentence":
                    forbidding.update([position] * (len(document.spans[at]) > 1 and _forbids(said)))
                if verdict.kind not in ("pleasantry", "narration") and (said is reading or 2 * len(own) > len(text)):
                    flags = (source.part != "prose", bool(source.section), has_calls)
                    notes.append(Note(position, text, reading, verdict.kind, source.speaker, at, *flags))
    return list(notes), dict(readings)


def _forbids(reading: Reading) -> bool:
    return "prohibition" in reading.cues


def rival_rules(document: Document, verdicts: list[Verdict], rules: Ruleset) -> dict[str, list[Rule]]:
    """By id, for each note that a rule decided, the later rules that match it too."""
    judge, names = _NoteJudge(rules), {rule.name for rule in rules.rules}
    rivals = {}
    for at, (source, span) in enumerate(zip(document.sources, document.spans, strict=True)):
        for position in span if source.part == "prose" else ():
            if verdicts[position].rule in names:
                text = document.fragments[position].text
                matches = judge.matches(text, judge.read(text), source, at == document.latest)
                rivals[document.id_of(position)] = [rule for rule, _ in matches if rule.name != verdicts[position].rule]
    return rivals


class _NoteJudge:
    def __init__(self, rules: Ruleset) -> None:
        self._lexicon: Lexicon = rules.lexicon()
        self._language = ""
        active = [rule for rule in rules.rules if not rule.reads_output and rule.name not in rules.off]
        self._rules = [(rule, (*rule.cues, f"rule:{rule.name}")) for rule in active]
        self._possible: dict[tuple[str, ...], list[tuple[Rule, tuple[str, ...]]]] = {}
        """The rules that could match, by the speaker and the cues of a note."""

    def read(self, text: str) -> Reading:
        reading = self._lexicon.read(text, self._language)
        self._language = reading.language
        return reading

    def verdict(self, text: str, reading: Reading, source: Source, is_opening: bool, is_latest: bool) -> Verdict:
        if source.part == "constraint":
            return Verdict("constraint", "pinned", "declared")
        if source.section in _KIND_OF_SECTION:
            return Verdict(_KIND_OF_SECTION[source.section], "carried", source.section)
        is_task = is_opening or source.section == markers.INFERRED
        for rule, evidence in self.matches(text, reading, source, is_latest):
            if (is_task and rule.kind == "question") or (source.section and rule.kind in ("narration", "pleasantry")):
                break
            return Verdict(rule.kind, rule.name, evidence)
        if is_task:
            return Verdict("request", "opening", "the person's first request")
        return Verdict(
            "request" if source.section and source.speaker == "person" else "note", "no-rule", "no rule matched"
        )

    def matches(self, text: str, reading: Reading, source: Source, is_latest: bool) -> Iterator[tuple[Rule, str]]:
        if (key := (source.speaker, *reading.cues)) not in self._possible:
            self._possible[key] = [
                (rule, cues)
                for rule, cues in self._rules
                if (not rule.cues or rule.pattern or not reading.cues.keys().isdisjoint(cues))
                and (not rule.speakers or source.speaker in rule.speakers)
                and reading.cues.keys().isdisjoint(rule.unless)
            ]
        for rule, cues in self._possible[key]:
            if is_latest or rule.shape != "latest":
                evidence = self._evidence(rule, cues, text, reading, source)
                if evidence is not None:
                    yield rule, evidence

    def _evidence(self, rule: Rule, cues: tuple[str, ...], text: str, reading: Reading, source: Source) -> str | None:
        evidence = rule.shape or f"said by the {source.speaker}"
        if rule.cues or rule.phrases or rule.pattern:
            if cue := next(filter(reading.cues.__contains__, cues), None):
                evidence = f'"{reading.phrase(cue)}"'
            elif rule.pattern and (match := re.search(rule.pattern, text)):
                evidence = f'"{match[0]}"'
            else:
                return None
        return evidence if self._has_shape(rule, text, reading) else None

    def _has_shape(self, rule: Rule, text: str, reading: Reading) -> bool:
        match rule.shape:
            case "question":
                return is_question(text)
            case "quantity":
                return _DIGIT.search(text) is not None and _QUANTITY.search(text) is not None
            case "courtesy":
                return is_courtesy(text, reading, self._lexicon)
            case "short":
                return len(reading.words) <= _MOST_WORDS_OF_A_SHORT_NOTE
        return True
