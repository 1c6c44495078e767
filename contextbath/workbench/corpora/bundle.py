"""The corpora and notebooks that come with the package."""

from pathlib import Path

from contextbath.errors import InputError, unknown_name
from contextbath.files import PathLike, expanded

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
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists() or target.is_symlink():
                left.append(target)
                continue
            with target.open("xb") as stream:
                stream.write(source.read_bytes())
        except OSError as error:
            raise InputError(f"{target}: cannot be written: {error.strerror or error}") from None
        written.append(target)
    return written, left
