"""Whether anything that the site came from has been touched since. It imports nothing slow."""

import os
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from paths import DRAFTS, EMPTY_CACHE, FROZEN, GENERATED, SITE
from records import read_record
from results import digest

STAMP = "_build/site.stamp"
MADE = [DRAFTS, GENERATED, "_build/latex"]


class Stamp(NamedTuple):
    """Digests of the state of things when the site was last built without a warning."""

    pages: str = ""
    other_sources: str = ""
    outputs: str = ""
    site: str = ""
    shared: str = ""  # what one page shows of another: titles, numbers and references

    @classmethod
    def read(cls, root: Path) -> "Stamp":
        path = root / STAMP
        return cls(*path.read_text().split()[: len(cls._fields)]) if path.is_file() else cls()

    def write(self, root: Path) -> None:
        (root / STAMP).write_text(" ".join(self))


def of_sources(root: Path) -> tuple[str, str]:
    """The pages' state, and that of the other files, the address and the installed packages."""
    pages = set(root.glob("book/*.md"))
    others = {*_files(root), root / ".git/config", Path(sysconfig.get_path("purelib")).resolve()}
    return _digest(pages), _digest(others - pages)


def of_outputs(root: Path) -> str:
    """The state of the drafts and the PDF, and of all that the chapters read, wherever it is."""
    folders = [*(root / FROZEN).glob("*"), *(root / DRAFTS).glob("*")]
    read = {name for record in map(read_record, folders) if record for name in record["inputs"]}
    made = [path for folder in MADE for path in _files(root / folder)]
    return _digest([*made, *(root / name for name in read), root / EMPTY_CACHE])


def of_site(root: Path) -> str:
    return _digest(_files(root / SITE))


def site_is_current(root: Path) -> bool:
    last = Stamp.read(root)
    return last == Stamp(*of_sources(root), of_outputs(root), of_site(root), last.shared)


def _files(top: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [
            name for name in subfolders if name[0] != "." and name not in ("_build", "__pycache__")
        ]
        yield from (Path(folder, name) for name in names)


def _digest(paths: Iterable[Path]) -> str:
    states = []
    for path in sorted(map(str, paths)):
        try:
            status = os.stat(path)
        except OSError:
            continue
        # The time of the last change of status cannot be set back, as that of a write can.
        states.append((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return digest(ascii(states).encode())
