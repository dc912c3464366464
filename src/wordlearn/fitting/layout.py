"""An experiment laid out for formulas: each trial and test is marked with its columns' values.

Each distinct row of values is a *setting*. Conditions are split wherever their people's settings
differ, so that every item has one prediction and a loss on items can see the columns too.
"""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from wordlearn.experiment import Condition, Experiment, Person, Trial
from wordlearn.fitting.columns import Row, Rows, rows_of
from wordlearn.models.definition import Array


class Layout(NamedTuple):
    original: Experiment
    data: Experiment
    settings: pd.DataFrame  # the columns' text, with a row for each setting
    conditions: dict[str, str]  # each split condition's original
    items: Array  # each split item's place among the original items
    weights: Array  # and how many people it stands for

    def pooled(self, predicted: Array) -> Array:
        """Predictions for the original items, averaged over the people who were asked each."""
        if self.data is self.original:
            return predicted
        alternatives = self.original.items()["alternatives"].to_numpy()
        sums = np.bincount(self.items, predicted * self.weights, len(alternatives))
        weights = np.bincount(self.items, self.weights, len(alternatives))
        return np.divide(sums, weights, out=1 / alternatives, where=weights > 0)

    def restored(self, answered: Experiment) -> Experiment:
        """The original experiment, with the answers of the people in a copy of `data`."""
        sizes = [len(c.tests) for c in self.original]
        numbers = np.concatenate([np.arange(n) for n in sizes])[self.items].tolist()
        given, first = {}, 0
        for own, copy in zip(self.data, answered, strict=True):
            for person, twin in zip(own.people, copy.people, strict=True):
                responses = tuple(
                    replace(r, participant=person.name, test=numbers[first + r.test])
                    for r in twin.responses
                )
                given[self.conditions[own.name], person.name] = twin.answers, responses
            first += len(own.tests)

        def with_answers(c: Condition, person: Person) -> Person:
            answers, responses = given[c.name, person.name]
            return replace(person, answers=answers, responses=responses)

        conditions = (c.with_people(with_answers(c, p) for p in c.people) for c in self.original)
        return replace(self.original, conditions=tuple(conditions))


@lru_cache(16)
def lay_out(data: Experiment, headings: tuple[str, ...]) -> Layout:
    """With no column named, the experiment stays as it is."""
    if not headings:
        names, nothing = {c.name: c.name for c in data}, np.empty(0)
        return Layout(data, data, pd.DataFrame(index=[0]), names, nothing, nothing)
    numbers: dict[Row, int] = defaultdict(lambda: len(numbers))
    cells: dict[tuple, list[Rows]] = defaultdict(list)
    for rows in rows_of(data, headings):
        trials = [numbers[row] for row in rows.trials]
        tests = {k: numbers[row] for k, row in rows.tests.items()}
        if len(used := {*trials, *tests.values()}) == 1:  # whatever their lists and tests
            cells[rows.condition.name, *used].append(rows)
        else:
            cells[rows.condition.name, tuple(trials), *sorted(tests.items())].append(rows)
    ends = np.cumsum([len(c.tests) for c in data])
    firsts = {c.name: end - len(c.tests) for c, end in zip(data, ends, strict=True)}
    conditions, origins, items, weights = [], {}, [], []
    for number, members in enumerate(cells.values()):
        name = members[0].condition.name
        cell, asked = _cell(f"{name} (part {number + 1})", members, numbers)
        conditions.append(cell)
        origins[cell.name] = name
        items += [firsts[name] + k for k in asked]
        weights += [test.n or 1e-9 * len(members) for test in cell.tests]
    settings = pd.DataFrame(list(numbers), columns=list(headings), dtype=object)
    split = Experiment(data.name, tuple(conditions))
    return Layout(data, split, settings, origins, np.array(items, int), np.array(weights, float))


def _cell(name: str, members: list[Rows], numbers: dict[Row, int]) -> tuple[Condition, list[int]]:
    """A condition of people with the same settings, and the numbers of the tests that it keeps."""
    c = members[0].condition
    rows = {k: row for member in members for k, row in member.tests.items()}
    places = {k: place for place, k in enumerate(sorted(rows))}
    tests = tuple(replace(c.tests[k], setting=numbers[rows[k]]) for k in places)
    marked: dict[int, tuple[Trial, ...]] = {}  # people who shared a list still do
    people = []
    for _, person, own, _ in members:
        if id(person.trials) not in marked:
            pairs = zip(person.trials, own, strict=True)
            marked[id(person.trials)] = tuple(replace(t, setting=numbers[row]) for t, row in pairs)
        responses = tuple(replace(given, test=places[given.test]) for given in person.responses)
        people.append(replace(person, trials=marked[id(person.trials)], responses=responses))
    cell = Condition(name, people[0].trials, tests, tuple(people) if c.people else (), c.cohort)
    return cell.with_people(people) if c.responses else cell, list(places)
