"""The formats in which one JSON object holds whole transcripts."""

from collections.abc import Iterator
from typing import Protocol

from contextbath.cases import Case
from contextbath.readers.fields import Fields
from contextbath.readers.formats import (
    atif,
    case_file,
    chat_record,
    inspect_log,
    openai_responses,
    openhands,
    request_json,
    sharegpt,
    swe_agent,
    tau2,
    tau_bench,
)
from contextbath.readers.transcript import Transcript
from contextbath.request import Request


class RecordFormat(Protocol):
    NAME: str

    def owns_record(self, record: Fields) -> bool: ...
    def read_record(self, record: Fields) -> Iterator[Case | Request | Transcript]: ...


FORMATS: tuple[RecordFormat, ...] = (
    *(case_file, inspect_log, tau2, tau_bench, atif, swe_agent, openhands, sharegpt),
    *(request_json, chat_record, openai_responses),
)


def format_of_record(record: Fields) -> RecordFormat | None:
    return next((format for format in FORMATS if format.owns_record(record)), None)
