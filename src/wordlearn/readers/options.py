"""Everything that the user says about an experiment's tables."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from wordlearn.errors import InputError
from wordlearn.readers.columns import Columns, Naming, each, matches, pairs, quoted
from wordlearn.readers.where import Where, plain

PHASES = ("training", "passive", "test")
MEANINGS = "|".join([*PHASES, "missing", "separator", r"object[1-9]\d*"])


class Options:
    """The arguments of `wl.load`, checked."""

    def __init__(
        self,
        columns: Naming = None,
        ignore: Iterable[str] = (),
        where: Naming = None,
        codes: Naming = None,
        keep: Iterable[str] = (),
    ) -> None:
        self.columns, self.where, self.keep = Columns.of(columns, ignore), Where(where), each(keep)
        self.codes: dict[str, str] = {}
        for option in pairs(codes):
            value, equals, meaning = map(plain, option.rpartition("="))
            if not (equals and re.fullmatch(MEANINGS, meaning)):
                raise InputError(
                    f"--code {quoted(option)}: write VALUE=MEANING, where the meaning is training, "
                    "passive, test, missing, separator, or object1, object2, ..."
                )
            if self.codes.setdefault(value or "empty", meaning) != meaning:
                raise InputError(f"--code gives {value!r} two meanings.")

    def meaning(self, text: str, among: str) -> str | None:
        """What a cell's text was said to mean, of the meanings that match the pattern `among`."""
        codes = {value: meant for value, meant in self.codes.items() if re.fullmatch(among, meant)}
        if (own := plain(text) or "empty") in codes or not text:
            return codes.get(own)
        return next((codes[value] for value in codes if fnmatchcase(own, value)), None)

    def keeps(self, heading: str) -> bool:
        """Whether the user asked for this column."""
        return any(matches(wanted, [heading]) for wanted in self.keep)


def code_option(value: str, meaning: str) -> str:
    """The option, as it is typed in a shell, that says what a value means."""
    return "--code " + quoted(f"{value or 'empty'}={meaning}")
