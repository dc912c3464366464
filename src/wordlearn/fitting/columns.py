"""The user's own columns: their values for each person and trial, as text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from wordlearn.errors import InputError
from wordlearn.experiment import Condition, Experiment, Person, in_order
from wordlearn.readers.columns import column_name

BUILT_IN = ("condition", "participant", "phase", "trial")
LABELS = ("condition", "participant", "phase", "sample", "laboratory")  # never numbers

Row = tuple[str, ...]


class Rows(NamedTuple):
    """One person's run of a condition: some columns' values on each trial, and on each test."""

    condition: Condition
    person: Person
    trials: tuple[Row, ...]
    tests: dict[int, Row]


def known_columns(data: Experiment) -> tuple[str, ...]:
    names = set(BUILT_IN)
    for c in data:
        names.update(dict(c.attributes), dict(c.trial_columns))
        for person in c.people:
            names.update(dict(person.attributes), dict(person.trial_columns))
            names.update(name for given in person.responses for name, _ in given.attributes)
    return in_order(names)


def find_column(data: Experiment, heading: str) -> str:
    """The name under which the data hold this column."""
    known = known_columns(data)
    if heading in known:
        return heading
    for name in known:
        if column_name(name) == column_name(heading):
            return name
    raise InputError(f"{data.name} has no column {heading!r}. It has: {', '.join(known)}.")


def rows_of(data: Experiment, headings: Sequence[str]) -> Iterator[Rows]:
    """Everyone's rows. A condition without people stands for one person with no name."""
    names = [find_column(data, heading) for heading in headings]
    for c in data:
        assigned = any(person.responses for person in c.people)
        for person in c.people or [Person("", c.trials)]:
            constant = dict(c.attributes) | dict(person.attributes)
            constant |= {"condition": c.name, "participant": person.name}
            n = len(person.trials)
            changing = dict(c.trial_columns) if n == len(c.trials) else {}
            changing |= dict(person.trial_columns) | {"phase": ("training",) * n}
            changing["trial"] = tuple(str(t + 1) for t in range(n))
            columns = [changing.get(name) or (constant.get(name, ""),) * n for name in names]
            asked = {given.test: given.attributes for given in person.responses}
            tests = {}
            for k in asked if assigned else range(len(c.tests)):
                own = constant | dict(asked.get(k, ())) | {"phase": "test"}
                tests[k] = tuple(own.get(name, "") for name in names)
            yield Rows(c, person, tuple(zip(*columns, strict=True)), tests)


def table_of(data: Experiment, headings: Sequence[str]) -> pd.DataFrame:
    """A row for each trial and test of everyone, indexed by `run`, `who` and `phase`.

    A column may be empty throughout one phase, such as a cue at test. Any other gap is refused.
    """
    index, values = [], []
    for run, (c, person, trials, tests) in enumerate(rows_of(data, headings)):
        who = f"participant {person.name!r}" if person.name else f"condition {c.name!r}"
        index += [(run, who, "training")] * len(trials) + [(run, who, "test")] * len(tests)
        values += [*trials, *tests.values()]
    places = pd.MultiIndex.from_tuples(index, names=["run", "who", "phase"])
    table = pd.DataFrame(values, places, list(headings), dtype=object)
    for heading in headings:
        empty = table[heading] == ""
        gaps = empty & (~empty.groupby("phase").transform("all") | empty.all())
        if gaps.any():
            _, who, phase = gaps.idxmax()
            raise InputError(
                f"{data.name}: {heading!r} is empty on {gaps.sum():,} rows, the first of them a "
                f"{phase} row of {who}. A formula needs every value: fill them in (0 where a cue "
                "was absent), or leave those people out with --where."
            )
    return table


def people_by(data: Experiment, heading: str) -> dict[str, list[tuple[Condition, Person]]]:
    """Each value's runs, for a column that is the same on all the rows of a run."""
    members = defaultdict(list)
    for c, person, trials, tests in rows_of(data, [heading]):
        own = {value for (value,) in (*trials, *tests.values())} - {""}
        if len(own) > 1:
            raise InputError(
                f"{data.name}: {heading!r} is not the same on all of a person's rows in one "
                "condition, so it cannot divide people into groups or folds. A parameter can "
                f'depend on it, with --formula "NAME ~ {heading}".'
            )
        members[min(own, default="")].append((c, person))
    values = list(members) if column_name(heading) == "condition" else in_order(members)
    return {value: members[value] for value in values}


def gathered(name: str, runs: Iterable[tuple[Condition, Person]]) -> Experiment:
    """An experiment of these runs alone."""
    members: dict[str, tuple[Condition, list[Person]]] = {}
    for c, person in runs:
        members.setdefault(c.name, (c, []))[1].append(person)
    conditions = (
        c if len(people) >= len(c.people) else c.with_people(people)
        for c, people in members.values()
    )
    return Experiment(name, tuple(conditions))
