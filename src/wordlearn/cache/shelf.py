"""Stored results, a line each. A full, read-only or damaged store costs time, never the result."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import closing, suppress
from typing import Any

import pandas as pd

from wordlearn import settings
from wordlearn.cache.keys import Unkeyable, digest, key_of
from wordlearn.files import cache_folder
from wordlearn.workers import Job, side_by_side

# The lines that this process has read or written, by their file in a store, then key and label.
used: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)


class Shelf:
    """Entries that share one name and key. With no key, nothing is stored.

    A line is the key, a checksum, and then a label and its entry as JSON. The user's cache has a
    file for each key, so that reading stays quick however much it holds. Lines are only appended
    to it, so processes can share it, and a killed run leaves every finished line readable. The
    folders in `settings.stores` are only read. They have one file for each name, and their lines
    come before the user's own, so that everyone who reads them gets the same numbers.
    """

    def __init__(self, name: str, key: str | None) -> None:
        stem = re.sub(r"[^a-z0-9]+", "-", name.lower())[:70]
        self.key, self.name = key, f"{stem}-{key}.jsonl"
        self._name_in_stores = f"{stem}.jsonl"
        self._path = cache_folder() / "results" / self.name
        self._entries: dict[str, str] = {}
        self.refresh()

    def refresh(self) -> None:
        """Read what has been stored so far, skipping any line that is damaged."""
        if not self.key:
            return
        for path in [self._path, *(folder / self._name_in_stores for folder in settings.stores)]:
            with suppress(OSError):
                for line in path.read_text("ascii", "replace").split("\n"):
                    if not line.startswith(f"{self.key} "):
                        continue
                    checksum, _, text = line.removeprefix(f"{self.key} ").partition(" ")
                    if checksum == digest(self.key, text):
                        self._entries[json.JSONDecoder().raw_decode(text, 1)[0]] = text

    def __contains__(self, label: str) -> bool:
        return label in self._entries

    def __getitem__(self, label: str) -> Any:
        if self.key:
            used[self._name_in_stores][self.key, label] = self._line(label)
        return json.loads(self._entries[label])[1]

    def __setitem__(self, label: str, entry: Any) -> None:
        self._entries[label] = json.dumps([label, entry], separators=(",", ":"))
        if self.key:
            with suppress(OSError):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with self._path.open("ab", buffering=0) as file:
                    file.write(f"\n{self._line(label)}\n".encode())  # after any half-written line

    def _line(self, label: str) -> str:
        text = self._entries[label]
        return f"{self.key} {digest(self.key, text)} {text}"


def stored_or_computed(
    wanted: Sequence[tuple[Shelf, str, Job]], refit: bool = False, executor: Executor | None = None
) -> list[Any]:
    """Each shelf's entry with that label. The missing ones come from their jobs, on all cores."""
    missing = {(shelf, label): job for shelf, label, job in wanted if refit or label not in shelf}
    if missing:
        shelves = {shelf for shelf, _ in missing}
        with settings.claim(sorted({shelf.name for shelf in shelves if shelf.key})):
            for shelf in shelves:
                shelf.refresh()
            jobs = {
                place: job for place, job in missing.items() if refit or place[1] not in place[0]
            }
            with closing(side_by_side(jobs, "Fitting", executor)) as finished:
                for (shelf, label), entry in finished:
                    shelf[label] = entry
    return [shelf[label] for shelf, label, _ in wanted]


def remembered(
    name: str, function: Callable[..., pd.DataFrame], *args: Any, refit: bool = False
) -> pd.DataFrame:
    """The columns of `function(*args)`, stored until its code or an argument changes.

    Models and data must be among the arguments. With a user's code among them, it is not stored.
    """
    return remembered_each([(name, function, args)], refit)[0]


def remembered_each(
    calls: Iterable[tuple[str, Callable[..., pd.DataFrame], Sequence[Any]]], refit: bool = False
) -> list[pd.DataFrame]:
    """`remembered` for each name, function and arguments, with the missing ones on all cores."""
    wanted: list[tuple[Shelf, str, Job]] = []
    for name, function, args in calls:
        try:
            key = digest(key_of([function, args]))
        except Unkeyable:
            key = None
        job = Job(_columns, (function, args), len(wanted), travels=bool(key))
        wanted.append((Shelf(name, key), "table", job))
    return list(map(pd.DataFrame, stored_or_computed(wanted, refit)))


def _columns(function: Callable[..., pd.DataFrame], args: Sequence[Any]) -> dict[str, list]:
    return function(*args).round(9).to_dict("list")
