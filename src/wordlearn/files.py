"""Where the project keeps files, and how it writes them."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent
# A wheel carries the data folder inside the package; a checkout has it at the top.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1] / "data"
# The data files that the book computes, such as the default parameters. Its build names a folder
# of its own for them, so that only publishing changes those in DATA.
GENERATED = Path(os.environ.get("WORDLEARN_GENERATED") or DATA)


def cache_folder() -> Path:
    """The user's folder for downloads and their own fits."""
    return Path(os.environ.get("WORDLEARN_CACHE") or user_cache_path("wordlearn"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` on success, so no reader sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
