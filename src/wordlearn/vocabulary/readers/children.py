"""Whose each form is, and what else the table says of the children."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from wordlearn.readers.columns import ignore_option
from wordlearn.readers.spreadsheet import NUMBER, THOUSANDS
from wordlearn.vocabulary.checklists import Array, name_ids, name_some
from wordlearn.vocabulary.readers import names
from wordlearn.vocabulary.readers.table import Table, plain


def ids(table: Table) -> Array:
    """Each form's child, or failing that the form's own id, or failing that its row number."""
    column = table.use(names.CHILD)
    if column is None or (column == "id" and column not in table.given):
        _refuse_unnamed_children(table, column)
    column = column or table.use(names.FORM)
    rows = table.cells.index
    if column is None:
        return rows.astype(str).to_numpy(object)
    ids = table.cells[column].to_numpy(object, copy=True)
    unknown = table.cells[column].isin(["", "NA"]).to_numpy()  # these are not one child
    ids[unknown] = [f"row {row}" for row in rows[unknown]]
    if (twice := pd.DataFrame({"id": ids, "age": table.ages()}).duplicated()).any():
        table.notes.append(f"Two forms at one age, both kept, for {name_ids(ids[twice])}.")
    distinct = pd.Series(pd.unique(ids))
    if len(alike := distinct[distinct.map(plain).duplicated(keep=False)].to_numpy()):
        table.notes.append(f"Read as different children, though spelled alike: {name_ids(alike)}.")
    return ids


def _refuse_unnamed_children(table: Table, own: str | None) -> None:
    """Visits would count as new children if the column that links them were passed over."""
    found = possible_children(table)
    if own:  # a plain id that never repeats may be the form's
        repeats = table.cells[own].duplicated().any()
        found = {c: n for c, n in found.items() if names.LIKE_A_CHILD.fullmatch(c) and not repeats}
    if found:
        ignore = " ".join(ignore_option(table.sheet.headings[column]) for column in found)
        cause = "a column repeats at different ages, as a child's id would"
        raise table.ask(cause, "child", found, f". If no child came twice, add {ignore}")


def possible_children(table: Table, *within: str) -> dict[str, str]:
    """Columns whose values repeat, but seldom at one age, with the likeliest id first.

    Headings aside, that is the one with the fewest values: a visit's id would split children.
    """
    found = {}
    for column in table.unused():
        texts, named = table.texts(column), bool(names.LIKE_A_CHILD.fullmatch(column))
        least = 1 if named else max(2, (len(table.cells) * (not within)) ** 0.5 / 2)
        if not least <= len(texts) < len(table.cells) or names.BACKGROUND.fullmatch(column):
            continue
        if names.NO_CHILD.fullmatch(column):
            continue
        if named or names.LIKE_AN_ID.fullmatch(column) or not all(map(NUMBER.fullmatch, texts)):
            rows = table.cells.loc[table.cells[column] != "", [column, table.age, *within]]
            if len(texts) < len(rows) and (named or rows.duplicated().mean() < 0.05):
                found[column] = (
                    not named,
                    bool(names.UNLIKE_A_CHILD.fullmatch(column)),
                    len(texts),
                )
    return {c: f"{found[c][-1]:,} children" for c in sorted(found, key=found.__getitem__)}


def attributes(table: Table) -> pd.DataFrame:
    """The predictors that were asked for, or else the usual ones, as numbers or as groups."""
    usual = {name: name for name in names.USUAL_ATTRIBUTES if name in table.cells}
    chosen = table.predictors or usual
    return pd.DataFrame({name: _attribute(table, column) for name, column in chosen.items()})


def _attribute(table: Table, column: str) -> Array | pd.Categorical:
    cells, texts = table.cells[column], table.texts(column)
    numbers = set(filter(NUMBER.fullmatch, texts))
    counted = cells.str.casefold().isin(numbers).sum() > cells.str.casefold().isin(texts).sum() / 2
    # A sign such as '?' is no group, and nor is a word among numbers.
    unknown = {text for text in texts if not re.search(r"\d" if counted else r"[^\W_]|[+<>]", text)}
    texts -= unknown
    if table.predictors and unknown:
        table.notes.append(
            f"In {table.sheet.headings[column]}, read as unknown: {name_some(sorted(unknown))}."
        )
    known = cells.map(lambda text: text if text.casefold() in texts else "").astype("category")
    sheet = replace(table.sheet, cells=known.to_frame(column))
    if texts == numbers:
        small = all(abs(float(text.replace(",", "."))) < 100 for text in numbers)
        decimal = any(re.search("[.,]", t) and not THOUSANDS.fullmatch(t) for t in numbers)
        if small or decimal or not table.predictors:
            return sheet.convert(column, lambda text: float(text.replace(",", ".") or "nan"))
    if table.predictors and len(numbers) > 5 * len(texts) / 6:
        return sheet.numbers(column, -np.inf, np.inf)  # which names any slip
    if table.predictors and numbers:
        words = name_some(sorted(texts - numbers))
        table.notes.append(f"Read as groups, for holding {words}: {sheet.headings[column]}.")
    spelling: dict[str, str | None] = {"": None}
    return pd.Categorical([spelling.setdefault(plain(text), text) for text in known])
