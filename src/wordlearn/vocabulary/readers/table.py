"""A checklist's table while it is read: its usable rows, and who and how old each child is."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from wordlearn.readers.columns import column_name
from wordlearn.readers.spreadsheet import MISSING as NO_VALUE
from wordlearn.readers.spreadsheet import NUMBER, THOUSANDS, Sheet
from wordlearn.vocabulary.checklists import MAX_WORDS, Array, name_some
from wordlearn.vocabulary.readers import names
from wordlearn.vocabulary.readers.codes import YES, Codes

YOUNGEST, OLDEST = 5, 72  # months; ages in years, weeks or days fall outside
MAX_ANSWERS = 300_000_000


def plain(text: str) -> str:
    """Text without differences of case or spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass
class Table:
    """A sheet that shrinks as it is read, with what the user said of it.

    `given` holds the names that the user gave to columns, and `used` the columns read so far.
    """

    sheet: Sheet
    codes: Codes
    measure: str
    given: set[str]
    notes: list[str]
    predictors: dict[str, str] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    age: str = "age"

    @property
    def cells(self) -> pd.DataFrame:
        return self.sheet.cells

    def find(self, options: Sequence[str]) -> str | None:
        """The column with the first of these names, preferring one that the user named."""
        present = [name for name in options if name in self.cells]
        column = min(present, key=lambda name: name not in self.given, default=None)
        if column and any(other.startswith(f"{column} ") for other in self.cells):  # a repeat
            raise self.sheet.error(None, f"two columns are named {self.sheet.headings[column]!r}.")
        return column

    def use(self, options: Sequence[str]) -> str | None:
        """As `find`, for a column that will be read."""
        if column := self.find(options):
            self.used.add(column)
        return column

    def texts(self, column: str) -> set[str]:
        """What a column's cells hold, in lower case, apart from the signs for no value."""
        return {text.casefold() for text in self.cells[column].array.categories} - NO_VALUE

    def keep(self, rows: Array) -> None:
        """Keep the rows in a mask, and only the texts that they hold."""
        if rows.all():
            return
        kept = {}
        for column, values in self.cells.items():
            codes, used = pd.factorize(values.array.codes[rows])
            kept[column] = pd.Categorical.from_codes(codes, values.array.categories[used])
        self.sheet = replace(
            self.sheet, cells=pd.DataFrame(kept, self.cells.index[rows], copy=False)
        )

    def tidy(self, column: str) -> None:
        """Give one spelling to a column's keywords, whatever their case and final stop."""
        cells, first = self.cells[column].array, dict[str, str]()
        spellings = [first.setdefault(plain(text).rstrip("."), text) for text in cells.categories]
        codes, texts = pd.factorize(np.array(spellings, object))
        if len(texts) < len(spellings):
            self.cells[column] = pd.Categorical.from_codes(codes[cells.codes], texts)

    def leave_out(self, rows: Array, cause: str) -> None:
        """Drop the rows in a mask, with a note."""
        if rows.all():
            raise self.sheet.error(None, f"every row would be left out for {cause}.")
        if rows.any():
            numbers = self.cells.index[rows]
            self.notes.append(
                f"Left out for {cause}: row{'s' * (len(numbers) > 1)} {name_some(numbers)}."
            )
            self.keep(~rows)

    def keep_usable(self) -> None:
        """Keep the rows from finished forms, with an age."""
        ages = sorted((column for column in self.cells if re.fullmatch(names.AGE, column)), key=len)
        self.age = self.use(ages) or "age"
        self.sheet.require(self.age)
        if "completed" in self.cells and Codes().fill(self.cells["completed"]):
            self.used.add("completed")  # an unfinished form would pass for a child with few words
            self.leave_out(Codes().read(self.sheet, "completed") != YES, "not being completed")
        months = self.ages()
        if (implausible := (months < YOUNGEST) | (months > OLDEST)).any():
            at = implausible.argmax()
            raise self.sheet.error(
                self.cells.index[at],
                f"{self.sheet.headings[self.age]} is {self.cells[self.age].iloc[at]!r}, but ages "
                f"must be in months, from {YOUNGEST} to {OLDEST}.",
            )
        if (ageless := np.isnan(months)).any() and (form := self.find(names.FORM)):
            forms = self.cells[form]
            if (split := ageless & forms.isin(forms[~ageless].unique()) & (forms != "")).any():
                raise self.sheet.error(
                    split.idxmax(), "it has no age, unlike its form's other rows."
                )
        self.leave_out(ageless, "having no age")

    def ages(self) -> Array:
        # Bounds wide enough for any slip, but within which 21.125 is not 21,125.
        return self.sheet.numbers(self.age, -4999, 4999)

    def only_value(self, column: str) -> str:
        """The one language or form that the table holds, if it says."""
        if not self.use([column]):
            return ""
        self.tidy(column)
        values = sorted(t for t in self.cells[column].array.categories if plain(t) not in NO_VALUE)
        if len(values) > 1:
            raise self.sheet.error(
                None, f"{column} is {name_some(values)}. Fit one {column} at a time."
            )
        return "".join(values)

    def check_size(self, forms: int, words: int) -> None:
        if words > MAX_WORDS or forms * words > MAX_ANSWERS:
            raise self.sheet.error(
                None,
                f"it has {forms:,} forms and {words:,} words; the limits are {MAX_WORDS:,} "
                f"words and {MAX_ANSWERS:,} answers.",
            )

    def ids(self) -> Array:
        """Each form's child, or failing that the form's own id, or failing that its row number."""
        if not (column := self.use(names.CHILD)):
            self._refuse_unnamed_children()
            column = self.use(names.FORM)
        rows = self.cells.index
        if column is None:
            return rows.astype(str).to_numpy(object)
        ids = self.cells[column].to_numpy(object, copy=True)
        unknown = self.cells[column].isin(["", "NA"]).to_numpy()  # these are not one child
        ids[unknown] = [f"row {row}" for row in rows[unknown]]
        if (twice := pd.DataFrame({"id": ids, "age": self.ages()}).duplicated()).any():
            self.notes.append(
                f"Two forms at one age, both kept, for: {name_some(pd.unique(ids[twice]))}."
            )
        distinct = pd.Series(pd.unique(ids))
        if len(alike := distinct[distinct.map(plain).duplicated(keep=False)].to_numpy()):
            self.notes.append(
                f"Read as different children, though spelled alike: {name_some(alike)}."
            )
        return ids

    def _refuse_unnamed_children(self) -> None:
        """Visits would count as new children if the column that links them were passed over."""
        for column in self.unused():
            texts = self.texts(column)
            repeats = max(2, len(self.cells) ** 0.5 / 2) <= len(texts) < len(self.cells)
            if not repeats or names.BACKGROUND.fullmatch(column):
                continue
            if names.LIKE_AN_ID.fullmatch(column) or not all(map(NUMBER.fullmatch, texts)):
                rows = self.cells.loc[self.cells[column] != "", [column, self.age]]
                if len(texts) < len(rows) and rows.duplicated().mean() < 0.05:
                    cause = "repeats at different ages, as a child's id would"
                    raise self.sheet.unclear(column, cause, "child")

    def unused(self) -> list[str]:
        return [column for column in self.cells if column not in self.used]

    def ask_for(self, predictors: Iterable[str]) -> None:
        """Set aside the columns with these headings."""
        columns = {column_name(heading): column for column, heading in self.sheet.headings.items()}
        for name in predictors:
            if not (column := columns.get(column_name(name))):
                raise self.sheet.error(
                    None,
                    f"there is no column named {name!r} to be a predictor. The columns are "
                    f"{name_some(self.sheet.header, 20)}.",
                )
            self.predictors[name] = column
            self.used.add(column)

    def attributes(self) -> pd.DataFrame:
        """The predictors that were asked for, or else the usual ones, as numbers or as groups."""
        usual = {name: name for name in names.USUAL_ATTRIBUTES if name in self.cells}
        chosen = self.predictors or usual
        return pd.DataFrame({name: self._attribute(column) for name, column in chosen.items()})

    def _attribute(self, column: str) -> Array | pd.Categorical:
        texts = self.texts(column)
        numbers = [text for text in texts if NUMBER.fullmatch(text)]
        # A stray word among many numbers is a slip, which reading them as numbers will name.
        if len(numbers) == len(texts) or (self.predictors and len(numbers) > 5 * len(texts) / 6):
            small = all(abs(float(text.replace(",", "."))) < 100 for text in numbers)
            decimal = any(re.search("[.,]", t) and not THOUSANDS.fullmatch(t) for t in numbers)
            if (small or decimal or not self.predictors) and len(numbers) == len(texts):
                return self.sheet.convert(
                    column,
                    lambda t: float(t.replace(",", ".")) if t.casefold() in texts else np.nan,
                )
            return self.sheet.numbers(column, -np.inf, np.inf)
        cells, spelling = self.cells[column].array, dict.fromkeys(NO_VALUE)
        groups = [spelling.setdefault(plain(text), text) for text in cells.categories]
        return pd.Categorical(np.array(groups, object)[cells.codes])
