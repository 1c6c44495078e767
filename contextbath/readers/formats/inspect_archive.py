"""Inspect's `.eval` files: a zip archive with a JSON file for each sample."""

import importlib
import json
import sys
import zlib
from collections.abc import Iterator
from typing import IO

from contextbath.decoding import BinaryError
from contextbath.errors import InputError
from contextbath.files import check_size, naming, seekable, zstandard
from contextbath.readers.fields import Fields
from contextbath.values import TOO_DEEP, is_too_deep


def owns(opening: bytes) -> bool:
    return opening.startswith(b"PK\x03\x04")


def samples(stream: IO[bytes], max_megabytes: float) -> Iterator[tuple[Fields, int]]:
    # Inspect packs with Zstandard, which `zipfile` reads from Python 3.14 on.
    zipfile = importlib.import_module("zipfile" if sys.version_info >= (3, 14) else "backports.zstd.zipfile")
    try:
        with zipfile.ZipFile(seekable(stream, max_megabytes)) as archive:
            # A sample that was run again is written again under its name.
            entries = {entry.filename: entry for entry in archive.infolist()}
            names = sorted(name for name in entries if name.startswith("samples/") and name.endswith(".json"))
            if not names:
                raise BinaryError("this is a binary archive with no samples of Inspect's; unpack it, or save it as CSV")
            for name in sorted(names, key=len):
                with naming(name):
                    check_size(entries[name].file_size, max_megabytes)
                    sample = json.loads(archive.read(entries[name]))
                    if is_too_deep(sample):
                        raise InputError(TOO_DEEP)
                yield Fields(sample, name), entries[name].file_size
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, zstandard().ZstdError, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"the zip data is damaged: {error}") from None
