"""The two shapes that vocabulary data take: a tick for each word, or only a total."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from wordlearn.errors import InputError
from wordlearn.readers.where import where_option

Array = npt.NDArray
SAYS, NOT_YET, MISSING = 1, 0, -1
MEASURES = ("produces", "understands")
MAX_WORDS = 3_000
# What people call Words & Gestures, for infants, and Words & Sentences, for toddlers.
INSTRUMENTS = {
    "WG": re.compile(r"(^| )w ?g( |$)|gestures|^(cdi )?infants?( form)?$|cdi ?(i|1)$"),
    "WS": re.compile(r"(^| )w ?s( |$)|sentences|^(cdi )?toddlers?( form)?$|cdi ?(ii|2)$"),
}


def instrument(label: str) -> str:
    """ "WG" or "WS" if a label names one of them, and otherwise the label."""
    words = " ".join(re.findall(r"[^\W_]+", label.casefold()))
    return next((name for name, usual in INSTRUMENTS.items() if usual.search(words)), label)


def name_some(things: Any, limit: int = 8) -> str:
    """The first few of some words or row numbers, for a message."""
    names = [repr(str(x)) if isinstance(x, str) else str(x) for x in things[:limit]]
    more = f" and {len(things) - limit:,} more" if len(things) > limit else ""
    return ", ".join(names) + more


def name_ids(ids: Any) -> str:
    """The first few of some children, for a message."""
    distinct = pd.unique(np.asarray(ids))
    return f"id{'s' * (len(distinct) > 1)} {name_some(distinct)}"


def check_measure(measure: str) -> None:
    """Refuse a measure that is not one of MEASURES."""
    if measure not in MEASURES:
        raise InputError(f"The measure is {measure!r}; it must be 'produces' or 'understands'.")


def _described(data: "Checklists | Totals", rows: Array | slice) -> dict[str, Any]:
    """The attributes and instruments of some forms."""
    tables = {"attributes": data.attributes, "instruments": data.instruments}
    return {name: t.iloc[rows].reset_index(drop=True) for name, t in tables.items() if not t.empty}


@dataclass(frozen=True, eq=False, repr=False)
class Checklists:
    """One row per filled-in form, one column per word.

    Attributes
    ----------
    ids, ages
        Each form's child, and their age in months. A child seen twice has two rows with one id.
    words, answers
        The words, and forms × words of SAYS (1), NOT_YET (0) or MISSING (−1).
    notes
        What was read, left out or assumed.
    attributes
        A row for each form and a column for each possible predictor, of numbers or of text, with
        NaN where it is unknown. It may have no columns.
    measure
        What SAYS stands for: "produces", or "understands" (which includes producing).
    categories
        Each word's section of the form, such as "animals", if known.
    instruments
        What the table calls each form's questionnaire, under its heading. It may be empty.
    """

    ids: Array
    ages: Array
    words: Array
    answers: Array
    notes: tuple[str, ...] = ()
    attributes: pd.DataFrame = field(default_factory=pd.DataFrame)
    measure: str = "produces"
    categories: Array | None = None
    instruments: pd.Series = field(default_factory=pd.Series)

    def __len__(self) -> int:
        return len(self.ages)

    def __repr__(self) -> str:
        return f"<Checklists: {count_forms(self.ids)} × {len(self.words):,} words>"

    @property
    def totals(self) -> Array:
        """How many words each child says."""
        return np.count_nonzero(self.answers == SAYS, axis=1)

    def select(self, rows: Array | slice) -> "Checklists":
        """Some of the forms, by position or by a mask."""
        kept = {name: getattr(self, name)[rows] for name in ("ids", "ages", "answers")}
        return replace(self, **kept, **_described(self, rows))

    def select_words(self, columns: Array) -> "Checklists":
        """Some of the words, by position or by a mask."""
        kept = np.arange(len(self.words))[columns]
        categories = None if self.categories is None else self.categories[kept]
        answers = self.answers.take(kept, axis=1)
        return replace(self, words=self.words[kept], answers=answers, categories=categories)

    def complete(self) -> "Checklists":
        """The forms with an answer for every word."""
        return self.select((self.answers != MISSING).all(axis=1))

    def by_age(self) -> tuple[Array, Array, Array]:
        """The distinct ages, and at each how many children say each word and were asked it."""
        rows = pd.Series(self.ages).groupby(self.ages).indices
        ages = sorted(rows)
        said = [(self.answers[rows[age]] == SAYS).sum(axis=0) for age in ages]
        asked = [(self.answers[rows[age]] != MISSING).sum(axis=0) for age in ages]
        return np.array(ages), np.array(said), np.array(asked)

    def to_frame(self) -> pd.DataFrame:
        """The wide table that `read` accepts: child_id, age and a 0/1 column for each word."""
        ticks = pd.DataFrame(self.answers, columns=self.words)
        if (self.answers == MISSING).any():
            ticks = ticks.astype("Int8").mask(ticks == MISSING)
        return pd.concat([pd.DataFrame({"child_id": self.ids, "age": self.ages}), ticks], axis=1)


@dataclass(frozen=True, eq=False, repr=False)
class Totals:
    """How many words each child says, with no record of which.

    `form` is the language and the instrument that all share, as far as the table says. The rest is
    as in `Checklists`.
    """

    ids: Array
    ages: Array
    totals: Array
    notes: tuple[str, ...] = ()
    form: str = ""
    attributes: pd.DataFrame = field(default_factory=pd.DataFrame)
    measure: str = "produces"
    instruments: pd.Series = field(default_factory=pd.Series)

    def __len__(self) -> int:
        return len(self.ages)

    def __repr__(self) -> str:
        return f"<Totals: {count_forms(self.ids)}>"

    @property
    def mixed(self) -> str:
        """Why these totals are not on one scale, and what to do; nothing if they are."""
        labels = self.instruments.value_counts()
        if len(set(map(instrument, labels.index))) < 2:
            return ""
        options: dict[str, list[str]] = {}
        for label, count in labels.items():
            option = where_option(str(self.instruments.name), label)
            options.setdefault(instrument(label), []).append(f"{option} ({count:,} forms)")
        remedy = " or ".join(map(" with ".join, options.values()))
        if self.instruments.name is None:
            remedy = "a column 'form' that holds WG or WS, and then --where form=WS"
        return f"These totals are from different forms. To fit one form at a time, add {remedy}."

    def select(self, rows: Array | slice) -> "Totals":
        """Some of the forms, by position or by a mask."""
        kept = {name: getattr(self, name)[rows] for name in ("ids", "ages", "totals")}
        return replace(self, **kept, **_described(self, rows))


def count_forms(ids: Array) -> str:
    """Such as "40 children", or "120 forms of 40 children"."""
    children = len(pd.unique(np.asarray(ids)))
    text = f"{children:,} child{'ren' * (children != 1)}"
    return text if children == len(ids) else f"{len(ids):,} forms of {text}"
