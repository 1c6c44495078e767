"""A case: a request, with an optional budget and labels. Labels are quotes, so they hold for any compactor."""

import json
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from contextbath.errors import InputError, InputWarning, describe
from contextbath.files import PathLike, naming, write_atomically
from contextbath.recording import Recording
from contextbath.request import Request
from contextbath.values import (
    TOO_DEEP,
    Json,
    as_text,
    fold_key,
    is_too_deep,
    meant_key,
    respell_and_carry,
    unix_lines,
    well_formed,
)

FIELDS = ("id", "request", "budget", "labels")
_WHOLE_NUMBER = re.compile(r"(\d{1,15})(?:\.0+)?")


def _quote(value: Any) -> Any:
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    if isinstance(value, str) and not value.strip():
        raise ValueError("a quote cannot be blank, since it would match any text")
    return unix_lines(well_formed(value)) if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    if isinstance(value, str | Mapping):
        return [value] if value else []
    return value


def _alternatives(value: Any) -> Any:
    quotes = value if isinstance(value, list | tuple) else [value]
    if not quotes:
        raise ValueError("expected at least one quote")
    return quotes


Quote = Annotated[str, BeforeValidator(_quote)]
Alternatives = Annotated[tuple[Quote, ...], BeforeValidator(_alternatives)]
Text = Annotated[str, BeforeValidator(as_text)]


class _Carrier(BaseModel):
    """Takes its keys in any spelling, and carries unknown ones along."""

    model_config = ConfigDict(frozen=True, extra="allow", populate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, raw: Any) -> Any:
        if not isinstance(raw, Mapping):
            raise ValueError(f"expected an object, got {type(raw).__name__}")
        known, others = respell_and_carry(raw, [info.alias or name for name, info in cls.model_fields.items()], "key")
        return known | others

    def to_dict(self) -> Json:
        """Only the keys that were given: an empty list says "none", and an absent one "not labelled"."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)


class Correction(_Carrier):
    """The note quoted by `new` replaces the one quoted by `old`."""

    old: Quote
    new: Quote
    kind: str = ""


class Probe(_Carrier):
    """A question that a successor must be able to answer. Any one quote of `evidence` answers it."""

    kind: Text = ""
    question: Text = ""
    answer: Text = ""
    evidence: Alternatives


class SessionCorrection(_Carrier):
    """A correction in a long session, where either side may have been said in several places."""

    kind: Text = ""
    by: Text = ""
    old: Alternatives
    new: Alternatives


class _HandoverLabels(_Carrier):
    probes: Annotated[tuple[Probe, ...], BeforeValidator(_listed)] = ()
    corrections: Annotated[tuple[SessionCorrection, ...], BeforeValidator(_listed)] = ()


class Labels(_Carrier):
    """Case files may use the keys `probes` and `corrections` for data of their own, so those two are no fields.

    They are carried as written, and read where they have the right shape.
    """

    must_keep: tuple[Quote, ...] = Field(default=(), alias="mustKeep")
    needed_identifiers: tuple[Quote, ...] = Field(default=(), alias="neededIdentifiers")
    needed_lines: tuple[Quote, ...] = Field(default=(), alias="neededLines")
    superseded: tuple[Correction, ...] = ()
    contradictions: tuple[tuple[Quote, Quote], ...] = ()
    compatible: tuple[tuple[Quote, Quote], ...] = ()
    unscored: tuple[Quote, ...] = ()
    complete: bool = False
    """Every link is labelled, so any other link is a false one."""

    @field_validator("must_keep", "needed_identifiers", "needed_lines", "unscored", "superseded", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return _listed(value)

    @field_validator("contradictions", "compatible", mode="before")
    @classmethod
    def _one_pair_or_many(cls, value: Any) -> Any:
        is_pair = isinstance(value, list | tuple) and len(value) == 2 and all(isinstance(item, str) for item in value)
        return [value] if is_pair else value

    @property
    def probes(self) -> tuple[Probe, ...]:
        return _read_handover(self._carried_as("probes"))[0].probes

    @property
    def corrections(self) -> tuple[SessionCorrection, ...]:
        return _read_handover(self._carried_as("corrections"))[0].corrections

    def faults(self) -> Iterator[str]:
        """Why a value that seems meant as probes or corrections is not read as such."""
        for name in _HandoverLabels.model_fields:
            if given := self._carried_as(name):
                if fault := _read_handover(given)[1]:
                    yield fault
                continue
            for key, value in (self.model_extra or {}).items():
                if value and meant_key(key, [name]) and not _read_handover({name: value})[1]:
                    yield f"unknown key {key!r}; did you mean {name!r}?"

    def _carried_as(self, name: str) -> Json:
        return {key: value for key, value in (self.model_extra or {}).items() if fold_key(key) == name}


def _read_handover(given: Json) -> tuple[_HandoverLabels, str]:
    """The labels, or else none and the cause."""
    try:
        return _HandoverLabels.model_validate(given), ""
    except ValidationError as error:
        return _HandoverLabels(), describe(error)


@dataclass(frozen=True)
class Case:
    id: str
    request: Request
    budget: int | None = None
    labels: Labels | None = None
    extra: Json = field(default_factory=dict)
    """Every other key, such as `recordedSummary`."""
    recording: Recording = field(default_factory=Recording, compare=False, repr=False)
    """From the log that it was read from. Case files do not store it."""

    @classmethod
    def of(cls, case: "Case | Mapping[str, Any]") -> "Case":
        """Validate a dict; pass a `Case` through."""
        if isinstance(case, Case):
            return case
        if not isinstance(case, Mapping):
            raise InputError(f"a case is an object with an id and a request; got {type(case).__name__}")
        if is_too_deep(case):
            raise InputError(TOO_DEEP)
        try:
            known, extra = respell_and_carry(case, FIELDS, "key")
        except ValueError as error:
            raise InputError(str(error)) from None
        for name in ("request", "id"):
            if name not in known:
                raise InputError(f"the case has no {name!r}")
        with naming("request"):
            request = Request.of(known["request"])
        read = cls(_id(known["id"]), request, _budget(known.get("budget")), _labels(known.get("labels")), extra)
        for fault in read.labels.faults() if read.labels else ():
            warnings.warn(f"case {read.id}: labels: {fault} (carried along, and not scored)", InputWarning, 2)
        return read

    def to_dict(self) -> Json:
        labels = None if self.labels is None else self.labels.to_dict()
        own = {"id": self.id, "budget": self.budget, "request": self.request.to_dict(), "labels": labels}
        carried = {key: value for key, value in self.extra.items() if key not in own}
        return {key: value for key, value in own.items() if value is not None} | carried


def write_cases(path: PathLike, cases: Iterable[Case]) -> Path:
    """Write JSON Lines, whole or not at all."""
    lines = (well_formed(json.dumps(case.to_dict(), ensure_ascii=False)) + "\n" for case in cases)
    return write_atomically(path, lines)


def _id(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).strip():
        raise InputError("id: expected a name or a whole number")
    return well_formed(str(value))


def _budget(value: Any) -> int | None:
    if value is None or value == "":
        return None
    number = _WHOLE_NUMBER.fullmatch(str(value).strip())
    # "1.000" is one in some countries and a thousand in others.
    if not number or not int(number[1]) or str(value).strip().endswith(".000"):
        raise InputError(f"budget: expected a whole number of tokens above zero, in digits alone; got {value!r:.40}")
    return int(number[1])


def _labels(value: Any) -> Labels | None:
    try:
        return value if value is None or isinstance(value, Labels) else Labels.model_validate(value)
    except ValidationError as error:
        raise InputError(f"labels: {describe(error)}") from None
