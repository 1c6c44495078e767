"""Read the amounts, times and dates in a note, in units that can be compared."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from contextbath.treatment.links.meanings import Meanings

_NUMBER = re.compile(r"(\d[\d.,]{0,24}+(?:e-?\d{1,2}+)?+)(\D{0,12}+)")
_CLOCK = re.compile(r"(\d\d?)[:h](\d\d)(?::\d\d)?(\D{0,3})")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{2,4}|\d\d/\d\d")
_JOINERS = frozenset(".,:-/")
_CURRENCIES = ("$", "€", "£", "¥")
_YEARS = range(1500, 2100)
# Wide enough for 1,024 against 1,000 and for a year of 365 days against twelve months.
_CONVERSION_ERROR = 0.03


class Value(NamedTuple):
    """`kind` is a dimension such as `duration`, or `count`, `clock`, `day`, `version`, `name` or `literal`."""

    kind: str
    amount: float | str
    start: int
    stop: int
    unit: str = ""
    """The unit as written, the stem of what is counted, or the part of a date."""

    @property
    def is_name(self) -> bool:
        return self.kind in ("name", "literal")

    def equals(self, other: "Value") -> bool:
        a, b = self.amount, other.amount
        if isinstance(a, str) or isinstance(b, str):
            return a == b
        if "clock" in (self.kind, other.kind):
            return a % 12 == b % 12
        if self.kind == "day" or other.kind == "day":
            return a == b and (self.unit == other.unit or self.kind != other.kind)
        is_converted = self.unit != other.unit and "count" not in (self.kind, other.kind)
        return abs(a - b) <= (_CONVERSION_ERROR if is_converted else 1e-9) * max(a, b)


class Words(NamedTuple):
    lower: list[str]
    cased: list[str]
    gaps: list[str]
    """What stands before each word, and after the last."""

    def at(self, index: int) -> str:
        return self.lower[index] if 0 <= index < len(self.lower) else ""

    def following(self, index: int) -> str:
        """The word at `index`, unless punctuation cuts it off from the one before."""
        return self.lower[index] if index < len(self.lower) and self.gaps[index] in (" ", "-", " °", "°") else ""


def quantities(words: Words, meanings: Meanings) -> Iterator[Value]:
    done, value_words = 0, meanings.value_words
    for at, word in enumerate(words.lower):
        if (word in value_words or word[0].isdecimal()) and at >= done:
            value = _in_digits(words, at, meanings) if word[0].isdecimal() else _in_words(words, at, meanings)
            if value:
                done = value.stop
                yield value


def _in_digits(words: Words, start: int, meanings: Meanings) -> Value | None:
    stop, written = start + 1, words.lower[start]
    while stop < min(len(words.lower), start + 6) and words.gaps[stop] in _JOINERS and words.lower[stop][0].isdecimal():
        written += words.gaps[stop] + words.lower[stop]
        stop += 1
    if clock := _CLOCK.fullmatch(written):
        hours = int(clock[1]) + int(clock[2]) / 60
        return Value("clock", hours, start, stop + (words.following(stop) in meanings.morning | meanings.afternoon))
    if _DATE.fullmatch(written):
        return Value("day", written, start, stop, "date")
    number = _NUMBER.fullmatch(written)
    amount = _amount(number[1], meanings.decimal_mark) if number else None
    if number is None or amount is None:
        return Value("version", written, start, stop)
    if number[2] in meanings.ordinal_endings:
        return Value("day", amount, start, stop, "day")
    if number[2] in meanings.multipliers:
        return _measured(words, amount * meanings.multipliers[number[2]], start, stop, "", meanings)
    return _measured(words, amount, start, stop, number[2], meanings)


def _amount(digits: str, decimal_mark: str) -> float | None:
    """A mark before exactly three digits groups thousands, unless it is the language's decimal mark."""
    grouping = "," if decimal_mark == "." else "."
    head, *groups = digits.partition(decimal_mark)[0].split(grouping)
    if groups and head != "0" and all(len(group) == 3 for group in groups):
        digits = digits.replace(grouping, "")
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        return None


def _in_words(words: Words, at: int, meanings: Meanings) -> Value | None:
    word = words.lower[at]
    if word in meanings.articles:
        following = words.following(at + 1)
        is_amount = len(following) > 2 and (following in meanings.units or following in meanings.multipliers)
        is_rate = at > 0 and any(map(str.isdecimal, words.lower[max(0, at - 3) : at]))
        return _measured(words, 1, at, at + 1, "", meanings) if is_amount and not is_rate else None
    if word in meanings.numbers:
        amount, stop = meanings.numbers[word], at + 1
        joined = stop + (words.following(stop) in meanings.fillers)
        if amount >= 20 and (rest := meanings.numbers.get(words.following(joined), amount)) < amount:
            amount, stop = amount + rest, joined + 1
        while amount < 1 and words.following(stop) in meanings.fillers:
            stop += 1
        value = _measured(words, amount, at, stop, "", meanings)
        return None if value.kind == "count" and amount <= 1 and not value.unit else value
    if word in meanings.periods:
        return Value("duration", meanings.periods[word], at, at + 1, word)
    if word in meanings.clock_words:
        return Value("clock", meanings.clock_words[word], at, at + 1)
    if word in meanings.doubtful_months and not (at and words.cased[at].istitle()) and not words.at(at + 1).isdecimal():
        return None
    parts = (("month", meanings.months), ("weekday", meanings.weekdays), ("near", meanings.near_days))
    return next(Value("day", names[word], at, at + 1, part) for part, names in parts if word in names)


def _measured(words: Words, amount: float, start: int, stop: int, suffix: str, meanings: Meanings) -> Value:
    """What the words around a number say that it measures."""
    while not suffix and words.following(stop) in meanings.multipliers:
        amount, stop = amount * meanings.multipliers[words.lower[stop]], stop + 1
    half, after_half = _and_a_half(words, stop, meanings)
    amount, stop = amount + half, after_half
    before, unit = words.at(start - 1), suffix or words.following(stop)
    end = stop if suffix else stop + 1
    if words.gaps[start].rstrip().endswith(_CURRENCIES) or words.gaps[stop].lstrip().startswith(_CURRENCIES):
        return Value("money", amount, start, stop)
    if words.gaps[stop].lstrip().startswith("%"):
        return Value("share", amount / 100, start, stop)
    if amount <= 24 and _is_clock(words, start, stop, unit, meanings):
        return Value("clock", amount, start, end if unit in meanings.morning | meanings.afternoon else stop)
    if unit in meanings.units:
        half, end = _and_a_half(words, end, meanings)
        dimension, size = meanings.units[unit]
        return Value(dimension, (amount + half) * size, start, end, str(size))
    month = words.following(stop + (unit in meanings.fillers))
    if amount <= 31 and (before in meanings.months or before in meanings.before_day or month in meanings.months):
        return Value("day", amount, start, stop, "day")
    if words.lower[start].isdecimal() and stop == start + 1 and amount in _YEARS:
        return Value("count", amount, start, stop)
    return Value("count", amount, start, stop, meanings.stem(unit) if len(unit) > 3 or suffix else "")


def _and_a_half(words: Words, at: int, meanings: Meanings) -> tuple[float, int]:
    stop = at
    while stop < at + 2 and words.following(stop) in meanings.fillers:
        stop += 1
    return (0.5, stop + 1) if stop > at and meanings.numbers.get(words.following(stop)) == 0.5 else (0, at)


def _is_clock(words: Words, start: int, stop: int, unit: str, meanings: Meanings) -> bool:
    before = words.at(start - 1)
    if unit in meanings.after_clock or (words.at(stop + 1) == "m" and unit in ("a", "p")):
        return True
    if len(unit) <= 3 and (unit == "h" or unit not in meanings.units):
        near = (unit, before, words.at(stop + 1), words.at(stop + 2))
        if any(word in meanings.morning or word in meanings.afternoon for word in near):
            return True
        return before in meanings.before_clock and words.gaps[stop][:1] != "°"
    return before in meanings.before_clock and meanings.decimal_mark == "," and unit.startswith("hora")
