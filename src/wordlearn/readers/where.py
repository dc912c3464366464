"""The user's say on which rows count: `--where COLUMN=VALUE`."""

from collections import defaultdict
from collections.abc import Iterable

from wordlearn.errors import InputError
from wordlearn.readers.columns import Naming, column_name, pairs, quoted, some


class Where:
    """A filter of rows, which remembers what it met so that `check` can refuse a slip.

    Values of one column are alternatives, and `COLUMN!=VALUE` leaves a value out. Letter case does
    not matter, nor does a final stop, or the .0 that some programs add to whole numbers.
    """

    def __init__(self, given: Naming = None) -> None:
        self.wanted: dict[str, set[str]] = defaultdict(set)
        self.unwanted: dict[str, set[str]] = defaultdict(set)
        self.options = pairs(given)
        self._met: dict[str, dict[str, None]] = defaultdict(dict)
        for option in self.options:
            heading, equals, value = option.partition("=")
            if not (equals and heading.strip("! ")):
                raise InputError(f"--where {option}: write COLUMN=VALUE, as in screen=trial.")
            values = self.unwanted if heading.endswith("!") else self.wanted
            values[column_name(heading.removesuffix("!"))].add(plain(value))
        self.columns = {*self.wanted, *self.unwanted}

    def keeps(self, column: str, texts: Iterable[str]) -> list[bool]:
        """Whether a row with each of these texts in one of `columns` is kept."""
        texts = list(texts)
        self._met[column].update(dict.fromkeys(texts))
        wanted, unwanted = self.wanted.get(column), self.unwanted.get(column, ())
        return [(not wanted or t in wanted) and t not in unwanted for t in map(plain, texts)]

    def check(self, header: Iterable[str]) -> None:
        """Once every table is read, refuse a column or a value that none of them had."""
        for option in self.options:
            heading, _, value = option.partition("=")
            met = self._met.get(column_name(heading.removesuffix("!")))
            if met is None:
                cause = f"no column has that heading. There are {some(header, 30)}"
            elif value.strip() and plain(value) not in map(plain, met):
                cause = f"no row has that value. There are {some(map(repr, filter(None, met)))}"
            else:
                continue
            raise InputError(f"--where {quoted(option)}: {cause}.")


def plain(value: str) -> str:
    """A value as options match it."""
    name = column_name(value)
    return name.removesuffix(".0").removesuffix(".") or name


def where_option(heading: str, value: str, wanted: bool = True) -> str:
    """The option, as it is typed in a shell, that keeps these rows, or else leaves them out."""
    return "--where " + quoted(f"{heading}{'=' if wanted else '!='}{value}")
