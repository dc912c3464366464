"""The options that say what the data are, and the command that prints them as understood."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # every command builds this parser, so nothing heavy is imported for it
    import pandas as pd

    from wordlearn.experiment import Experiment


def add_arguments(command: ArgumentParser) -> None:
    """The options of every command that reads an experiment."""
    command.add_argument(
        "--data",
        action="append",
        help="a log with a row for each trial of each participant; a folder of logs; a folder with "
        "training.csv and test.csv, or a workbook with those sheets; or a name: benchmark, "
        "manuscript, a public log such as crosssit, or example (simulated; the default). Repeat "
        "it to join several",
    )
    command.add_argument(
        "--design",
        metavar="FILE",
        help="for a survey with a row for each person: a log whose cells such as {Q5} it fills in",
    )
    command.add_argument(
        "--code",
        action="append",
        default=[],
        metavar="VALUE=MEANING",
        help="what one of your values means: a phase is training, passive or test, and an answer "
        "is object1, object2, ... or missing",
    )
    command.add_argument(
        "--keep",
        action="append",
        default=[],
        metavar="COLUMN",
        help="accept this column as your own, and copy it to any log that is printed",
    )
    add_table_arguments(command)


def add_table_arguments(command: ArgumentParser) -> None:
    """The options of every command that reads a table."""
    command.add_argument(
        "--column",
        action="append",
        dest="columns",
        metavar="NAME=HEADING",
        help="your heading for one of our columns, as in participant=subject",
    )
    command.add_argument(
        "--where",
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="keep only these rows; repeats of one column are alternatives, and != leaves out",
    )
    command.add_argument(
        "--ignore", action="append", default=[], metavar="HEADING", help="leave out this column"
    )


def attached(arguments: Sequence[str]) -> list[str]:
    """With `--code -99=no` as one argument, or argparse would take the value for an option."""
    joined: list[str] = []
    for argument in arguments:
        if joined[-1:] == ["--code"] and not argument.startswith("--"):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def load(options: Namespace, needed: Iterable[str] = ()) -> Experiment:
    """Read the data, and say what was read. The command has a use for the columns `needed`."""
    from wordlearn import datasets, readers
    from wordlearn.cli.output import note, say

    sources = options.data or ["example"]
    data = datasets.load(
        sources,
        columns=options.columns,
        ignore=options.ignore,
        where=options.where,
        codes=options.code,
        keep=[*options.keep, *needed],
        design=options.design,
    )
    say(readers.describe(data))
    if "example" in sources:
        note("The example data are simulated; they are not people's results. Use --data.")
    return data


def read(options: Namespace) -> pd.DataFrame:
    from wordlearn.readers import as_log

    return as_log(load(options), options.keep)
