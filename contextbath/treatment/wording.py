"""Tests on the wording of a note that several steps share."""

import re

from contextbath.rulesets.cues import Lexicon, Reading

LOG_LINE = re.compile(
    r"[\[{( \"]{0,3}(?:\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:|\d\d:\d\d:\d\d|[A-Z][a-z]{2} +\d\d? \d\d:\d\d|[IWEF]\d{4} \d\d:|"
    r"(?:DEBUG|INFO|WARN|WARNING|ERROR|TRACE|FATAL)\b|(?:ts|time|level)=|\d+\.\d+\.\d+\.\d+ - )"
)
_ADDRESSED = re.compile(r"(?:, |^(?:Hi|Hello|Hey|Thanks|Olá|Oi) )([A-ZÀ-Ý][a-zà-ÿ]+)[.!,]")
# These two open with a set of characters, which the regex engine scans for quickly, and then look around it.
_LITERAL = re.compile(
    r"""[`'‘"“_/@A-Z](?:(?<=[a-z][A-Z])|(?<=\w[_/])\w|(?<=@)\w|(?<=`)[^`]{1,80}`"""
    r"""|(?<=['‘"“])(?<!\w.)[^'’"”\s][^'’"”]{0,40}['’"”](?!\w))"""
)
_NAME_OR_NUMBER = re.compile(r"[\dA-Z](?:(?<=\d)|(?<=[a-z] [A-Z])\w)")
_LONGEST_COURTESY = 24


def is_courtesy(text: str, reading: Reading, lexicon: Lexicon) -> bool:
    """A pleasantry with nothing else in it but small words and the name of whoever is addressed."""
    if "pleasantry" not in reading.cues or len(reading.words) > _LONGEST_COURTESY:
        return False
    polite = {at for cue in ("pleasantry", "courtesy") for found in reading.cues.get(cue, ()) for at in found}
    if any(found.start not in polite for found in reading.cues.get("refusal", ())):
        return False
    addressed = {name.lower() for name in _ADDRESSED.findall(text)} if len(reading.words) > 1 else set()
    greets = reading.cues["pleasantry"][0].start == 0
    allowed = lexicon.function_words[reading.language]
    return all(
        at in polite or word in allowed or (greets and word in addressed) for at, word in enumerate(reading.words)
    )


def has_literal(text: str) -> bool:
    """Does it quote a value or name something in code?"""
    return _LITERAL.search(text) is not None


def has_name_or_number(text: str) -> bool:
    return _NAME_OR_NUMBER.search(text) is not None


def is_question(text: str) -> bool:
    return text.rstrip("\"'”’)*_ ").endswith(("?", "？"))
