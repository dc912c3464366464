"""The book's stored results: the lines in data/results that its chapters use."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

Lines = Mapping[str, list[str]]  # by the name of their file
# For each file, the digests of some of its lines, in one string to keep a record short.
Listing = Mapping[str, str]


def digest(content: bytes) -> str:
    """The same whatever the line ends, which Git may change."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def listing_of(lines: Lines) -> Listing:
    return {
        name: " ".join(sorted(digest(line.encode()) for line in texts))
        for name, texts in lines.items()
    }


def listed(folder: Path, listing: Listing) -> Lines:
    """Those of the listed lines that the folder holds."""
    found = {}
    for name, digests in listing.items():
        path = folder / name
        held = _by_digest(path.read_bytes()) if path.is_file() else {}
        found[name] = [held[each] for each in digests.split() if each in held]
    return found


def lacking(folder: Path, listing: Listing) -> Iterator[str]:
    """The files that no longer hold all the lines listed."""
    for name, lines in listed(folder, listing).items():
        if len(lines) < len(listing[name].split()):
            yield name


def merged(chapters: Iterable[Lines]) -> dict[str, bytes]:
    """Each file's content. Of two lines with one key and label, the later chapter's is kept."""
    files: dict[str, dict[tuple[str, str], str]] = {}
    for lines in chapters:
        for name, texts in lines.items():
            for line in texts:
                files.setdefault(name, {})[_key_and_label(line)] = line
    return {
        name: "".join(f"{lines[place]}\n" for place in sorted(lines)).encode()
        for name, lines in files.items()
    }


def _key_and_label(line: str) -> tuple[str, str]:
    label, _ = json.JSONDecoder().raw_decode(line, line.index("[") + 1)
    return line.partition(" ")[0], label


@lru_cache(1024)
def _by_digest(content: bytes) -> dict[str, str]:
    return {digest(line): line.decode("ascii", "replace") for line in content.splitlines()}
