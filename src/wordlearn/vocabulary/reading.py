"""Users' vocabulary tables: wide, Wordbank's long export, Web-CDI's export, or totals alone."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from wordlearn.readers.columns import Columns, Naming
from wordlearn.readers.spreadsheet import read_parquet, read_sheet
from wordlearn.vocabulary.checklists import (
    MISSING,
    Checklists,
    Totals,
    check_measure,
    count_forms,
    name_some,
)
from wordlearn.vocabulary.readers import long, names, totals, wide
from wordlearn.vocabulary.readers.codes import Codes, Coding
from wordlearn.vocabulary.readers.table import Table

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def read(
    source: Source,
    *,
    measure: str = "produces",
    codes: Coding = None,
    columns: Naming = None,
    ignore: Iterable[str] = (),
    predictors: Iterable[str] = (),
) -> Checklists | Totals:
    """Read word checklists, recognising the layout from the columns.

    Parameters
    ----------
    source
        A CSV or Parquet file, a workbook or a DataFrame.
    measure
        "produces", or "understands", which includes the words that a child produces.
    codes
        What the table's own codes mean, as in `{1: "understands", 2: "produces"}`. The other
        meanings are "no" and "missing". "empty", "NA" and "absent" (no row) stand for gaps.
    columns
        The table's headings for `age`, `child`, `data_id`, `word`, `answer`, `total`,
        `first_word` or `last_word`, as in `{"child": "study_id"}`.
    ignore
        Headings to leave out. Here and in `columns`, `*` is a wildcard.
    predictors
        Headings to keep as `attributes`. By default: sex, birth order and education.

    Returns
    -------
    Checklists or Totals
        The first of its `notes` says what was read, and the rest what was left out or assumed.
    """
    check_measure(measure)
    table = _open(source, measure, Codes.of(codes), Columns.of(columns, ignore))
    table.ask_for([predictors] if isinstance(predictors, str) else predictors)
    if is_long := long.is_long(table):
        long.keep_words(table)
    table.keep_usable()
    data = _scored(table, *long.read_long(table)) if is_long else _read_forms(table)
    unused = [table.sheet.headings[column] for column in table.unused()]
    line = describe(data) + f" Columns not used: {name_some(unused)}." * bool(unused)
    return replace(data, notes=(line, *table.notes))


def describe(data: Checklists | Totals) -> str:
    """One line that says what the data hold."""
    ages = " to ".join(dict.fromkeys(f"{age:.3g}" for age in (data.ages.min(), data.ages.max())))
    line = f"Read {count_forms(data.ids)}, aged {ages} months: "
    if isinstance(data, Totals):
        return f"{line}how many words each {data.measure}."
    missing = np.count_nonzero(data.answers == MISSING)
    return (
        f"{line}which of {len(data.words):,} words each {data.measure}, from {data.words[0]!r} to "
        f"{data.words[-1]!r}{f', with {missing:,} of the answers missing' * bool(missing)}."
    )


def _open(source: Source, measure: str, codes: Codes, columns: Columns) -> Table:
    name, notes = "the table", list[str]()
    if not isinstance(source, pd.DataFrame) and Path(source).suffix.lower() == ".parquet":
        name, source = str(source), read_parquet(Path(source).expanduser())
    if isinstance(source, pd.DataFrame):
        source = long.mark_missing(source, notes)
    sheet = read_sheet(source, names.IN_HEADER, columns=columns, repeats=True, name=name)
    columns.check(sheet.header, names.NAMEABLE)
    return Table(sheet, codes, measure, {name for name, _ in columns.named}, notes)


def _read_forms(table: Table) -> Checklists | Totals:
    """A row for each form, with a column for each word or with a total."""
    if len(columns := wide.word_columns(table)) <= 5:
        wide.refuse_long(table)
    if totals.outnumber(table, columns):
        return totals.read_totals(table)
    if not columns:
        raise wide.no_words(table)
    data = _scored(table, *wide.read_wide(table, columns))
    if not table.codes.ticked:
        wide.question_unrelated(table, columns, data)
    return data


def _scored(
    table: Table, words: np.ndarray, marks: np.ndarray, categories: np.ndarray | None
) -> Checklists:
    """From marks, once the table has one row for each form."""
    answers, unreadable = table.codes.score(table.sheet, marks, table.measure)
    totals.check_totals(table, np.count_nonzero(answers > 0, axis=1), words)
    table.leave_out(unreadable, "holding only ticks and gaps, which may be unticked words")
    if table.measure == "understands" and not (table.codes.ticked or "understands" in table.used):
        table.notes.append("Each 1 or yes was read as a word that the child understands.")
    answers = answers[~unreadable] if unreadable.any() else answers
    ids, ages, attributes = table.ids(), table.ages(), table.attributes()
    return Checklists(ids, ages, words, answers, (), attributes, table.measure, categories)
