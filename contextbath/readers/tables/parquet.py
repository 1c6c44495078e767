"""Parquet files."""

import io
import json
from collections.abc import Iterator
from typing import IO, Any

from contextbath.errors import InputError
from contextbath.files import check_size, naming, seekable
from contextbath.readers.fields import Fields
from contextbath.readers.items import Sized

_ROWS_AT_ONCE = 64


def owns(opening: bytes) -> bool:
    """The mark, and then the header of a page."""
    return opening.startswith(b"PAR1\x15")


def rows(stream: IO[bytes], max_megabytes: float) -> Iterator[Sized]:
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(seekable(stream, max_megabytes)).iter_batches(_ROWS_AT_ONCE)
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            text = json.dumps(row, default=_as_text, ensure_ascii=False)
            with naming(f"row {number}"):
                check_size(len(text), max_megabytes)
            yield Fields(json.loads(text, parse_constant=lambda _: None), f"row {number}"), len(text)
    except (pyarrow.ArrowException, UnicodeError, io.UnsupportedOperation) as error:
        raise InputError(f"the Parquet data is damaged: {error}") from None


def _as_text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
