"""The corpora and notebooks that come with the package."""

import os
from pathlib import Path

from contextbath.errors import InputError, unknown_name
from contextbath.files import PathLike, expanded, write_atomically

_PACKAGE = Path(__file__).parents[2]
# A wheel carries them inside the package, and a checkout beside it.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent


def bundled(name: str = "") -> Path:
    """The path of a bundled corpus, such as `"agent-runs.jsonl"` or `"samples"`."""
    corpora = _ROOT / "corpora"
    if not (corpora / name).exists():
        raise InputError(unknown_name("bundled corpus", name, (path.name for path in corpora.iterdir())))
    return corpora / name


def copy_bundle(folder: PathLike) -> tuple[list[Path], list[Path]]:
    """Copy the notebooks and corpora into `folder`. Return the files written, and those left because they exist."""
    written, left = [], []
    for source in sorted([*_ROOT.glob("notebooks/*.ipynb"), *_ROOT.glob("corpora/**/*.*")]):
        target = expanded(folder) / source.relative_to(_ROOT)
        if os.path.lexists(target):
            left.append(target)
        else:
            written.append(write_atomically(target, source.read_bytes()))
    return written, left
