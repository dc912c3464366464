"""An experiment's rows as one log, whether they came in one table or in two."""

import os
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from wordlearn.errors import InputError
from wordlearn.readers.columns import Columns
from wordlearn.readers.spreadsheet import WORKBOOKS, NoHeader, Sheet, read_sheet, sheet_names

Table: TypeAlias = str | os.PathLike | pd.DataFrame

MAX_MEGABYTES = 100
NUMBERED = ("word", "object", "foil", "target", "response", "correct", "scored", "attribute")
SINGLE = ("participant", "condition", "trial", "phase", "after", "accuracy", "n")
SUFFIX = r"(?:[_.-]?(\d+))?"
NAMES = "|".join([*(stem + SUFFIX for stem in NUMBERED), *SINGLE])
TRAINING = {"", "na", "training", "train", "learning", "learn", "study", "exposure"}
TEST = {"test", "testing"}
# What programs write for an empty cell. The second kind could be someone's label.
SURE_BLANKS = {"NA", "N/A", "#N/A", "NaN", "<NA>"}
BLANKS = SURE_BLANKS | {"n/a", "nan", "NULL", "null", "None", "-", "."}


@dataclass(frozen=True)
class Log(Sheet):
    """The rows of `parts`, one after another and numbered from 0.

    It always has the columns phase (`training` or `test`), condition and participant.
    """

    parts: tuple[Sheet, ...] = ()

    def error(self, row: int | None, cause: str) -> InputError:
        """An error that names the table that this row came from, and its number there."""
        if row is None:
            return super().error(None, cause)
        part, number = self.origin(row)
        return part.error(number, cause)

    def origin(self, row: int) -> tuple[Sheet, int]:
        """A row's table and its number there."""
        first, last = self.parts[0], self.parts[-1]
        part, place = (first, row) if row < len(first.cells) else (last, row - len(first.cells))
        return part, part.cells.index[place]

    def note(self, doubt: str) -> None:
        """Warn of something that is allowed but is more often a slip."""
        warnings.warn(f"{self.name}: {doubt}", stacklevel=2)

    @cached_property
    def test(self) -> np.ndarray:
        """Which rows are tests."""
        return (self.cells["phase"] == "test").to_numpy()

    @cached_property
    def run(self) -> np.ndarray:
        """A number for each pair of condition and participant: one learner's rows."""
        return self.groups("condition", "participant")

    @cached_property
    def trial(self) -> np.ndarray:
        """Each row's trial number, or NaN."""
        return self.values("trial", -np.inf, np.inf)

    @cached_property
    def position(self) -> np.ndarray:
        """What puts a learner's rows in order: `trial`, or else their order in the table."""
        numbered = not np.isnan(self.trial[~self.test]).all()
        return self.trial if numbered else np.arange(len(self.cells), dtype=float)

    @cached_property
    def unknown(self) -> list[str]:
        """The columns that are not ours."""
        return [column for column in self.cells if not re.fullmatch(NAMES, column)]

    def numbered(self, *stems: str) -> list[str]:
        """The columns such as word, word1 and word_2."""
        return [c for c in self.cells if re.fullmatch(f"({'|'.join(stems)}){SUFFIX}", c)]

    def groups(self, *columns: str) -> np.ndarray:
        """A number for each combination of texts, counted in order of first appearance."""
        numbers = np.zeros(len(self.cells), dtype=np.int64)
        for cells in (self.cells[column].array for column in columns):
            numbers = pd.factorize(numbers * len(cells.categories) + cells.codes)[0]
        return numbers

    def filled(self, *columns: str) -> np.ndarray:
        """Which rows have anything in these columns, of which the log need not have any."""
        return self.other_than({""}, *columns)

    def other_than(self, texts: set[str], *columns: str) -> np.ndarray:
        """Which rows have some other text in any of these columns."""
        filled = np.zeros(len(self.cells), dtype=bool)
        for cells in (self.cells[column].array for column in columns if column in self.cells):
            filled |= np.array([text not in texts for text in cells.categories])[cells.codes]
        return filled

    def within(self, column: str) -> np.ndarray:
        """Which rows came from a table that has this column."""
        parts = self.parts
        return np.repeat([column in part.cells for part in parts], [len(p.cells) for p in parts])

    def labels(self, columns: Sequence[str], rows: np.ndarray | slice = slice(None)) -> set[str]:
        """The texts that these columns hold in these rows."""
        arrays = (self.cells[column].array for column in columns)
        return {text for a in arrays for text in a.categories[pd.unique(a.codes[rows])]} - {""}

    def values(self, column: str, low: float, high: float) -> np.ndarray:
        """A column's numbers, all NaN if there is no such column."""
        absent = column not in self.cells
        return np.full(len(self.cells), np.nan) if absent else self.numbers(column, low, high)


def read_log(source: Table, test: Table | None, columns: Columns) -> Log:
    """Read a log, or a training table and a test table, which make one."""
    name, parts = _tables(source, test, columns)
    columns.check([heading for part in parts for heading in part.header], NAMES)
    for single, part in product(SINGLE, parts):
        given = part.cells.columns.str.fullmatch(rf"{single}\d*").sum()
        if given > 1 and single in dict(columns.named):
            raise part.error(None, f"only one column can be {single}. Name one with --column.")
    phases = ["training", "test"] if len(parts) == 2 else [""]
    parts = [_with_phase(part, phase) for part, phase in zip(parts, phases, strict=True)]
    headings = {column: part.headings[column] for part in parts[::-1] for column in part.headings}
    names = dict.fromkeys(["condition", "participant", *(c for part in parts for c in part.cells)])
    cells = pd.DataFrame({column: _joined(parts, column) for column in names})
    log = Log(name, cells, headings, parts=tuple(parts))
    _empty_the_blanks(log)
    _restore_integers(log)
    return log


def _tables(source: Table, test: Table | None, columns: Columns) -> tuple[str, list[Sheet]]:
    read = partial(read_sheet, expected=NAMES, columns=columns, max_megabytes=MAX_MEGABYTES)
    if not all(isinstance(given, Table) for given in (source, "" if test is None else test)):
        raise InputError("Give a log, or a training table and a test table: paths or DataFrames.")
    if test is not None:
        tables = [read(source, name="The training table"), read(test, name="The test table")]
        return "The tables", tables
    if isinstance(source, pd.DataFrame):
        return "The log", [read(source, name="The log")]
    path = Path(source).expanduser()
    if path.is_dir():
        return str(path), [read(_find(path, part)) for part in ("training", "test")]
    if path.suffix.lower() in WORKBOOKS:
        return str(path), _worksheets(path, read)
    other = {"training": "test", "test": "training"}.get(path.stem.lower())
    if other and path.with_stem(other).exists():
        raise InputError(f"{path} is one of two tables. Give the folder that holds them both.")
    return str(path), [read(path)]


def _find(folder: Path, part: str) -> Path:
    names = [f"{part}.{kind}" for kind in ("csv", "tsv", "xlsx", "parquet")]
    found = sorted(path for path in folder.glob("*") if path.name.lower() in names)
    if not found:
        raise InputError(f"{folder} has no {part}.csv. If the data are one log, give that file.")
    if len(found) > 1:
        raise InputError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one.")
    return found[0]


def _worksheets(path: Path, read: Callable[..., Sheet]) -> list[Sheet]:
    """The sheets named training and test, or else the one that holds a log."""
    names = sheet_names(path, MAX_MEGABYTES)
    if {"training", "test"} <= set(map(str.lower, names)):
        return [read(path, sheet=part) for part in ("training", "test")]
    tables = {}
    for name in names:
        try:
            sheet = read(path, sheet=name)
        except NoHeader:
            continue
        if sheet.cells.columns.str.fullmatch(f"word{SUFFIX}").any():
            tables[name] = sheet
    if len(tables) > 1:
        raise InputError(
            f"{path} has trials on the sheets {', '.join(tables)}. Put a log on one sheet, or "
            "name two sheets training and test."
        )
    return list(tables.values()) or [read(path)]


def _with_phase(sheet: Sheet, phase: str) -> Sheet:
    """A table whose `phase` is the one given, or else its own, and with no idle column of ours."""
    idle = [
        column
        for column in ("condition", "participant", "trial", "accuracy", "n")
        if column in sheet.cells and set(sheet.cells[column].array.categories) <= {"", "NA"}
    ]
    cells, headings = sheet.cells.drop(columns=idle), dict(sheet.headings)
    is_test = np.full(len(cells), phase == "test")
    if "phase" in cells and phase:
        own = TEST if phase == "test" else TRAINING
        if not {text.casefold() for text in cells["phase"].array.categories} <= own:
            cells["phase_"], headings["phase_"] = cells["phase"], headings["phase"]
    elif "phase" in cells:
        is_test = sheet.convert("phase", _is_test) == 1
    cells["phase"] = pd.Categorical.from_codes(is_test.astype(int), ["training", "test"])
    return replace(sheet, cells=cells, headings=headings)


def _is_test(text: str) -> bool:
    if text.casefold() not in TRAINING | TEST:
        raise ValueError("but a row is 'training' or 'test'. Rename it, or remove such rows.")
    return text.casefold() in TEST


def _joined(parts: Sequence[Sheet], column: str) -> pd.Categorical:
    """A column of all the tables, empty where one lacks it."""
    texts: list[str] = []
    codes = []
    for part in parts:
        cells = part.cells[column].array if column in part.cells else None
        own = np.zeros(len(part.cells), int) if cells is None else cells.codes.astype(int)
        codes.append(own + len(texts))
        texts += [""] if cells is None else list(cells.categories)
    return coded(texts, np.concatenate(codes))


def coded(texts: Sequence[str], codes: np.ndarray) -> pd.Categorical:
    """The column `texts[codes]`, where texts may recur."""
    places, distinct = pd.factorize(np.array(texts, dtype=object))
    return pd.Categorical.from_codes(places[codes], pd.Index(distinct, dtype=object))


def _rewrite(log: Log, column: str, changes: dict[str, str]) -> None:
    cells = log.cells[column].array
    if not changes.keys().isdisjoint(cells.categories):
        log.cells[column] = coded(
            [changes.get(text, text) for text in cells.categories], cells.codes
        )


def _empty_the_blanks(log: Log) -> None:
    """Marks such as NA stand for empty cells, except as the word or the target of a question."""
    words, targets = log.numbered("word"), log.numbered("target")
    shown = log.numbered("object", "foil")

    def real(columns: list[str]) -> np.ndarray:
        return log.other_than({"", *BLANKS}, *columns)

    asked = log.test | real(log.numbered("target", "response"))
    named_words = log.labels(words, asked & ~real(words))
    named_objects = log.labels(targets, log.test & ~real(targets)) & log.labels(shown, ~log.test)
    for columns, kept in [(words, named_words), (shown, named_objects)]:
        for mark in sorted(log.labels(columns) & BLANKS - SURE_BLANKS - kept):
            if _pads(log, columns, mark):
                log.note(f"{mark!r} only fills out short rows, so it is read as an empty cell.")
            else:
                kept.add(mark)
    labels = {*words, *shown, *targets, *log.numbered("response")}
    for column in set(log.cells) - {"condition", "participant", "phase"}:
        kept = named_words if column in words else named_objects
        if column in labels:
            _rewrite(log, column, dict.fromkeys(BLANKS - kept, ""))
        else:
            _rewrite(log, column, dict.fromkeys(SURE_BLANKS, ""))


def _pads(log: Log, columns: list[str], mark: str) -> bool:
    """Whether a mark only ends rows, in columns where no cell is left empty in another way."""
    ours = sorted((c for c in columns if log.within(c)[0]), key=lambda c: (len(c), c))
    cells = log.cells.loc[~log.test, ours]
    marked = cells.isin([mark]).to_numpy(bool)
    if cells.isin({"", *SURE_BLANKS}).to_numpy(bool).any() or marked[:, :1].any():
        return False
    return bool(marked.any() and (marked[:, 1:] >= marked[:, :-1]).all())


def _restore_integers(log: Log) -> None:
    """pandas saves the label 7 as 7.0 throughout any column that has an empty cell."""
    for columns in log.numbered("word"), log.numbered("object", "foil", "target", "response"):
        labels = log.labels(columns)
        for column in columns:
            own = log.labels([column])
            floats = all(re.fullmatch(r"\d+\.0", text) for text in own)
            if floats and not log.filled(column).all() and any(map(str.isdigit, labels - own)):
                _rewrite(log, column, {text: text.removesuffix(".0") for text in own})
