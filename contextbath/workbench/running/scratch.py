"""The temporary folder of a long job."""

import contextlib
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator

from contextbath.errors import InputError
from contextbath.workbench.running.signals import unwinding_on_sigterm


class Scratch:
    """A `TemporaryDirectory` would warn when it is collected, which is how this one is meant to end."""

    def __init__(self) -> None:
        self.name = tempfile.mkdtemp(prefix="contextbath-")
        self.cleanup = weakref.finalize(self, shutil.rmtree, self.name, ignore_errors=True)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Scratch]:
    """If the job does not finish, the folder goes at once. Otherwise it lasts as long as the value that is yielded."""
    with unwinding_on_sigterm():
        with writing_scratch():
            folder = Scratch()
        try:
            yield folder
        except BaseException:
            folder.cleanup()
            raise


@contextlib.contextmanager
def writing_scratch() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and tempfile.tempdir else error
        place = " ".join(filter(None, ["the temporary folder", tempfile.tempdir]))
        raise InputError(f"{place} cannot be written: {cause}; free some space, or set TMPDIR to another") from None
