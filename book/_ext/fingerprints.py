"""Digests by which a chapter's inputs are known to be unchanged."""

import inspect
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tokenize import TokenError

from results import digest

from wordlearn.cache import keys, source
from wordlearn.files import replacing

_of_code: dict[str, str] = {}  # by the digest of a module's bytes


def fingerprint(path: Path) -> str | None:
    """A digest of a module's code, of another file's content, or of the names in a folder."""
    try:
        if path.is_dir():
            names = sorted(entry.name for entry in path.glob("[!._]*"))
            return digest("\n".join(names).encode())
        content = path.read_bytes()
        if path.suffix != ".py":
            return digest(content)
        if (known := digest(content)) not in _of_code:
            text = content.decode().replace("\r\n", "\n")
            _of_code[known] = keys.digest(source.code_tokens(text))
        return _of_code[known]
    except (OSError, SyntaxError, TokenError, UnicodeError):
        return None


@contextmanager
def remembering(root: Path) -> Iterator[None]:
    """Keep modules' fingerprints between builds, since reading all their tokens takes a second."""
    method = digest((inspect.getsource(keys) + inspect.getsource(source)).encode())
    path = root / f"_build/fingerprints/{method}.json"
    with suppress(OSError, ValueError):
        _of_code.update(json.loads(path.read_text()))
    yield
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(_of_code))
