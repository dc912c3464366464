"""Copy the drafts to the paths that Git tracks, and check what is there."""

import shutil
import sys
from collections import Counter
from pathlib import Path

import results
from frozen import PARAMETERS, Chapter, chapters
from paths import DATA, EMPTY_CACHE, FROZEN, RESULTS
from records import RECORD, read_record
from refresh import named, refresh

from wordlearn.files import replacing

Changes = dict[Path, bytes | None]  # each file's new content, or None to remove it
QUESTION = "Anyone who has the repository can read what you commit. Write these files? [y/N] "


def publish(root: Path, names: list[str] | None = None, yes: bool = False) -> None:
    """Run what is stale, list what would change, and write it if the user agrees."""
    refresh(root, names)
    every = chapters(root)
    chosen = named(every, names)
    folders = {chapter.name: chapter.current() for chapter in chosen}
    if stale := [name for name, folder in folders.items() if not folder]:
        sys.exit(f"Nothing was published: files changed while {', '.join(stale)} ran.")
    drafted = [chapter for chapter in chosen if folders[chapter.name] == chapter.draft]
    if pending := changes(root, every, drafted):
        print("\n".join(summary(root, pending, drafted)))
        if not yes and not agreed():
            sys.exit("Nothing was published. To say yes in a script, run `make publish YES=1`.")
        write(root, pending)
    for chapter in drafted:
        shutil.rmtree(chapter.draft)
    if not names:
        shutil.rmtree(root / EMPTY_CACHE, ignore_errors=True)
    print(f"Published. Commit {FROZEN} and {DATA}." if pending else "Nothing to publish.")


def agreed() -> bool:
    try:
        return input(QUESTION).strip().lower() in ("y", "yes")
    except EOFError:
        print()
        return False


def changes(root: Path, every: list[Chapter], drafted: list[Chapter]) -> Changes:
    """What publishing these chapters' drafts would do. All that no chapter uses is removed."""
    wanted: dict[Path, bytes] = {}
    present = {
        path
        for folder in (FROZEN, RESULTS)
        for path in (root / folder).rglob("[!.]*")
        if path.is_file()
    }
    lines = []
    for chapter in every:
        if chapter in drafted:
            continue
        if record := read_record(chapter.published):
            present -= {chapter.published / name for name in [RECORD, *record["files"]]}
            lines.append(results.listed(root / RESULTS, record["results"]))
    for chapter in drafted:
        for name in [RECORD, *(read_record(chapter.draft) or {})["files"]]:
            wanted[chapter.published / name] = (chapter.draft / name).read_bytes()
        present.update(chapter.products(chapter.published).values())
        for name, path in chapter.products(chapter.draft).items():
            wanted[root / DATA / name] = path.read_bytes()
        lines.append(chapter.pending()["results"])
    for name, content in results.merged(lines).items():
        wanted[root / RESULTS / name] = content
    removed: Changes = dict.fromkeys(filter(Path.is_file, present - wanted.keys()))
    return removed | {path: new for path, new in wanted.items() if not holds(path, new)}


def holds(path: Path, content: bytes) -> bool:
    return path.is_file() and results.digest(path.read_bytes()) == results.digest(content)


def summary(root: Path, pending: Changes, drafted: list[Chapter]) -> list[str]:
    """A line for each folder of outputs and each other file, then the data that are new."""
    places: dict[Path, Counter[str]] = {}
    for path, content in sorted(pending.items()):
        kind = "removed" if content is None else "changed" if path.exists() else "new"
        grouped = root / FROZEN in path.parent.parents
        places.setdefault(path.parent if grouped else path, Counter())[kind] += 1
    lines = []
    for place, counts in places.items():
        what = [kind if place in pending else f"{n} {kind}" for kind, n in counts.items()]
        lines.append(f"  {place.relative_to(root).as_posix()}: {', '.join(what)}")
    for chapter in drafted:
        old, new = read_record(chapter.published), read_record(chapter.draft) or {}
        if old and old["code"] != new["code"]:
            lines.append(f"The code of {chapter.name} was edited: its outputs show what it read.")
        for name in sorted(new["inputs"].keys() - (old["inputs"] if old else ())):
            if not name.endswith(".py"):
                lines.append(f"{chapter.name} now reads {name}.")
    return ["Publishing will change:", *lines]


def write(root: Path, pending: Changes) -> None:
    for path, content in pending.items():
        if content is None:
            path.unlink()
        else:
            with replacing(path) as scratch:
                scratch.write_bytes(content)
    for folder in (root / FROZEN).glob("*"):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def problems(root: Path) -> list[str]:
    """What is stale, damaged or unused in the tracked outputs, found without running anything."""
    every, found = chapters(root), []
    for chapter in every:
        if why := chapter.why_stale(chapter.published, generated=DATA):
            name = f"book/{chapter.name}.md"
            found.append(f"{PARAMETERS if chapter.name == PARAMETERS else name} is stale: {why}.")
    if found:
        return found
    unused = sorted(path.relative_to(root).as_posix() for path in changes(root, every, []))
    return [f"{name} holds what no chapter uses." for name in unused]
