"""The user's own function, named as MODULE:FUNCTION."""

import importlib
import os
import re
import sys
from pathlib import Path
from typing import Any

from contextbath.errors import InputError

_FUNCTION = re.compile(r"([A-Za-z_][\w.]+):([A-Za-z_]\w*)")


def named_function(name: str) -> Any:
    """None where `name` has another shape, or is a file. The module may be in the current folder."""
    if not (parts := _FUNCTION.fullmatch(name)) or os.path.exists(name):  # noqa: PTH110
        return None
    sys.path.insert(0, str(Path.cwd()))
    try:
        return getattr(importlib.import_module(parts[1]), parts[2])
    except (ImportError, AttributeError) as error:
        raise InputError(f"{name}: {error}") from None
