"""Digests by which a chapter's inputs are known to be unchanged."""

from pathlib import Path
from tokenize import TokenError

from results import digest

from wordlearn.cache import of_file


def fingerprint(path: Path) -> str | None:
    """A digest of a module's code, of another file's content, or of the names in a folder."""
    try:
        if path.is_dir():
            names = sorted(entry.name for entry in path.glob("[!._]*"))
            return digest("\n".join(names).encode())
        return of_file(path) if path.suffix == ".py" else digest(path.read_bytes())
    except (OSError, SyntaxError, TokenError, UnicodeError):
        return None
