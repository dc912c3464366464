"""What a checklist's cells mean: the usual codes, the user's own, and gaps."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd

from wordlearn.errors import InputError
from wordlearn.readers.columns import ignore_option
from wordlearn.readers.spreadsheet import MISSING as NO_VALUE
from wordlearn.readers.spreadsheet import Sheet
from wordlearn.vocabulary.checklists import MISSING, NOT_YET, SAYS, Array, name_some

# {2: "produces"}, or ["2=produces"] as on the command line.
Coding: TypeAlias = Mapping[object, str] | Iterable[str] | None

# The mark in a cell. YES does not say yes to what. The last three are gaps that the user has not
# explained: a word with no row, an empty cell, and NA.
PRODUCES, UNDERSTANDS, YES, NO, SKIPPED, ABSENT, EMPTY, NA = 3, 2, 1, 0, -1, -2, -3, -4
MEANINGS = {"produces": PRODUCES, "understands": UNDERSTANDS, "no": NO, "missing": SKIPPED}
TICKS = {"produces": PRODUCES, "understands": UNDERSTANDS}
PAIRS = [("1", "0"), ("true", "false"), ("t", "f"), ("yes", "no"), ("y", "n")]
USUAL = TICKS | dict.fromkeys(NO_VALUE, NA) | {"": EMPTY}
USUAL |= {text: mark for pair in PAIRS for text, mark in zip(pair, (YES, NO), strict=True)}
GAP_NAMES = {ABSENT: "absent", EMPTY: "empty", NA: "NA"}
FEW = 0.02  # up to this share of forms, those that cannot be read are left out and not refused


def code_option(value: str, meaning: str) -> str:
    """The option, as it is typed in a shell, that gives a code its meaning."""
    return f"--code {shlex.quote(f'{value}={meaning}')}"


def spelled(text: str) -> str:
    """A code in lower case, with 1.0 and 1,00 as 1."""
    whole, _, decimals = (text := text.strip().casefold()).replace(",", ".").partition(".")
    return whole if whole.lstrip("-").isdigit() and not decimals.strip("0") else text


@dataclass
class Codes:
    """The user's own codes, and each text read so far with its mark."""

    own: dict[str, int] = field(default_factory=dict)
    seen: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, codes: Coding) -> "Codes":
        """From the `codes` argument of a public call."""
        if isinstance(codes, Mapping):
            codes = [f"{value}={meaning}" for value, meaning in codes.items()]
        own: dict[str, int] = {}
        for option in [codes] if isinstance(codes, str) else codes or ():
            value, equals, meaning = option.rpartition("=")
            if not equals or (mark := MEANINGS.get(meaning.strip().casefold())) is None:
                raise InputError(
                    f"--code {option}: write VALUE=MEANING, where the meaning is produces, "
                    "understands, no or missing."
                )
            value = spelled(value)
            for text in {"empty": [""], "na": NO_VALUE - {""}}.get(value, [value]):
                if own.setdefault(text, mark) != mark:
                    raise InputError(f"--code {option}: that value already has another meaning.")
        return cls(own)

    def mark(self, text: str) -> int | None:
        """What a cell holds, if that is known."""
        return self.own.get(text := spelled(text), USUAL.get(text))

    def fill(self, column: pd.Series) -> bool:
        """Whether most filled cells are answers, so that any others are slips to be reported."""
        cells = column.array
        if len(cells.categories) > 100:
            return False
        marks = [
            NA if text.casefold() in NO_VALUE else self.mark(text) for text in cells.categories
        ]
        answers = [mark is not None and mark >= SKIPPED for mark in marks]
        if not any(unknown := [mark is None for mark in marks]):
            return any(answers)
        counts = np.bincount(cells.codes, minlength=len(marks))
        return counts[answers].sum() >= counts[unknown].sum()

    def read(self, sheet: Sheet, column: str) -> Array:
        """The mark in each of a column's cells."""
        cells = sheet.cells[column].array
        marks = [self.mark(text) for text in cells.categories]
        if None in marks:
            text, heading = cells.categories[marks.index(None)], sheet.headings[column]
            raise sheet.error(
                (sheet.cells[column] == text).idxmax(),
                f"{heading} is {text!r}, which is not 1, 0, yes, no, produces, understands, NA or "
                f"empty. If it is a code, add {code_option(text, 'produces')} (or =understands, "
                f"=no, =missing); if the column does not matter, add {ignore_option(heading)}.",
            )
        self.seen.update(zip(cells.categories, marks, strict=True))  # type: ignore[arg-type]
        return np.array(marks, np.int8)[cells.codes]

    @property
    def ticked(self) -> bool:
        """Whether the cells read so far tell producing from understanding."""
        return bool({PRODUCES, UNDERSTANDS} & set(self.seen.values()))

    def score(self, sheet: Sheet, marks: Array, measure: str) -> tuple[Array, Array]:
        """Forms × words of answers, and a mask of the few forms whose gaps cannot be read.

        `sheet` has a row for each form.
        """
        text_of = {
            mark: text for text, mark in self.seen.items() if text.casefold() not in NO_VALUE
        }
        if self.ticked and YES in text_of:
            yes = text_of[YES]
            raise sheet.error(
                None,
                f"some answers tell producing from understanding, but {yes!r} could be either. "
                f"Add {code_option(yes, 'understands')} or {code_option(yes, 'produces')}.",
            )
        if self.ticked and measure == "understands" and UNDERSTANDS not in self.seen.values():
            raise sheet.error(
                None,
                "no answer is 'understands', so this form seems to ask only what children say. "
                "Leave out --measure understands, or add --code VALUE=understands.",
            )
        if self.ticked and NO not in text_of:
            marks[marks == EMPTY] = NO  # there is no other way to leave a box unticked
        unreadable = self._unreadable(sheet, marks)
        answers = np.full(max(MEANINGS.values()) - NA + 1, MISSING, np.int8)  # indexed by mark
        answers[[PRODUCES, YES, NO]] = SAYS, SAYS, NOT_YET
        answers[UNDERSTANDS] = SAYS if measure == "understands" else NOT_YET
        return answers[marks], unreadable

    def _unreadable(self, sheet: Sheet, marks: Array) -> Array:
        """Forms with ticks and gaps but nothing unticked, whose gaps may be the unticked words.

        A child may also know every word that they were asked. That is believed if the gaps are
        no more than other forms have, or just the same as another form's.
        """
        gaps = np.count_nonzero(marks < SKIPPED, axis=1)
        has_no, has_tick = (marks == NO).any(axis=1), marks.max(axis=1) > NO
        doubtful = has_tick & ~has_no & (gaps > 0)
        if has_no.any():
            usual = gaps[has_no].mean() if has_no.sum() >= doubtful.sum() else 0
            doubtful &= gaps > usual + 4 * usual**0.5 + (not self.ticked)
        if doubtful.any():
            known = set(map(bytes, marks[has_no & (gaps > 0)] < SKIPPED))
            doubtful[doubtful] = [bytes(row) not in known for row in marks[doubtful] < SKIPPED]
        if doubtful.mean() > FEW:
            gap = GAP_NAMES[max(GAP_NAMES, key=lambda mark: (marks[doubtful] == mark).sum())]
            raise sheet.error(
                None,
                f"no answer is 0 or unticked in the form{'s' * int(doubtful.sum() > 1)} at row "
                f"{name_some(sheet.cells.index[doubtful])}, so a word that is {gap} could be "
                f"either 'not yet' or 'not asked'. Add {code_option(gap, 'no')} or "
                f"{code_option(gap, 'missing')}.",
            )
        return doubtful
