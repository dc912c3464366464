"""A log's conditions and people, in a form that no order of rows or columns changes."""

import math
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from wordlearn.experiment import (
    Answer,
    Attributes,
    Condition,
    Person,
    Response,
    Test,
    Trial,
    TrialColumns,
    in_order,
)
from wordlearn.readers.attributes import OwnColumns
from wordlearn.readers.labels import check_spelling
from wordlearn.readers.learners import check_order
from wordlearn.readers.log import Log
from wordlearn.readers.rows import parse_rows

MAX_PEOPLE = 10_000_000
MAX_REPEATS = 1_000  # of one test by one person

Rows = dict[str, list[int]]  # by participant, with "" for rows that name none


class _Training(NamedTuple):
    """What one learner was shown and answered, and each trial's position in the log."""

    trials: tuple[Trial, ...]
    objects: frozenset[str]
    answers: tuple[Answer, ...]
    positions: list[float]


class _Item(NamedTuple):
    """A test, in fields that sort. Rows of accuracies that ask the same differ in `copy`."""

    after: float
    word: tuple[int, str]
    target: tuple[int, str]
    among: frozenset[str]
    accuracy: float = -1
    n: float = -1
    copy: int = 0


class Builder:
    """Builds conditions, noting where each item first stood and which rows ask the same."""

    def __init__(self, log: Log, unread: list[str]) -> None:
        self.log = log
        self.names = log.cells["condition"].tolist(), log.cells["participant"].tolist()
        order = np.argsort(log.position, kind="stable")
        self.trained = self._by_learner(order[~log.test[order]])
        self.tested = self._by_learner(np.flatnonzero(log.test))
        self._check_learners()
        self.in_sequence = check_order(log)
        self.rows = parse_rows(log, unread)
        self.position = log.position.tolist()
        self.after = log.values("after", 0, math.inf)
        self.accuracy, self.n = _accuracies(log)
        self.own = OwnColumns(log)
        self.first_rows: list[int] = []
        self.repeats: list[list[int]] = []
        # Equal things are made once, which saves memory and lets learners share a simulation.
        self.lists: dict[tuple[int, ...], tuple[tuple[Trial, ...], frozenset[str]]] = {}
        self.answer, self.sorted = cache(Answer), cache(in_order)
        self.shared = cache(lambda objects: objects)

    def _by_learner(self, rows: np.ndarray) -> dict[str, Rows]:
        grouped: dict[str, Rows] = defaultdict(lambda: defaultdict(list))
        conditions, people = self.names
        for row in rows.tolist():
            grouped[conditions[row]][people[row]].append(row)
        return dict(grouped)

    def _check_learners(self) -> None:
        for people in [*self.trained.values(), *self.tested.values()]:
            if "" in people and len(people) > 1:
                raise self.log.error(min(people[""]), "the participant is empty.")
        for name, tested in self.tested.items():
            trained = self.trained.get(name, {})
            for person, rows in tested.items():
                if not trained or not (person in trained or "" in trained or not person):
                    who = f"participant {person!r} of " * bool(trained)
                    lack = "has no training"
                    if self.log.paired:
                        lack = f"is not in {self.log.tables[0]}"
                    raise self.log.error(rows[0], f"{who}the condition {name!r} {lack}.")

    def condition(self, name: str) -> Condition:
        trained, tested = self.trained[name], self.tested.get(name, {})
        training = {person: self._training(rows) for person, rows in trained.items()}
        names = in_order({*trained, *tested} - {""}) or ("",)
        self._check_owners(name, names, training)
        asked: dict[str, dict[_Item, list[int]]] = {}
        for person in names:
            own = training[person if person in training else ""]
            asked[person] = self._items(tested.get(person) or tested.get("", []), own)
        first: dict[_Item, int] = {}
        for items in asked.values():
            for item, rows in items.items():
                first[item] = min(first.get(item, rows[0]), rows[0])
        means = [item for item in first if item.accuracy >= 0]
        if len(means) > len({first[item] for item in means}):
            raise self.log.error(
                first[means[0]],
                "participants were shown different objects or numbers of trials, so an accuracy "
                "over them all fits no one test. List its foils, or give each person's answers.",
            )
        order = sorted(first, key=lambda item: (*item[:3], self.sorted(item.among), *item[4:]))
        self.first_rows += [first[item] for item in order]
        number = {item: i for i, item in enumerate(order)}
        people = []
        for person in names:
            own = training[person if person in training else ""]
            responses = [
                Response(person or "1", number[item], *result)
                for item in sorted(asked[person], key=number.__getitem__)
                for result in sorted(self._results(item, asked[person][item]), key=str)
            ]
            about = self._columns(trained.get(person, []), tested.get(person, []))
            people.append(Person(person or "1", own.trials, own.answers, tuple(responses), *about))
        condition = Condition(name, people[0].trials, tuple(map(self._test, order)))
        self._check_labels(condition, training.values())
        # A design that names nobody needs one person only to hold its targets in training.
        nobody = names == ("",) and (means or not people[0].answers)
        if nobody or names != ("",):
            attributes, columns = self._columns(trained.get("", []), tested.get("", []))
            condition = replace(condition, attributes=attributes, trial_columns=columns)
        if nobody:
            return condition
        return replace(condition, people=tuple(people)) if means else condition.with_people(people)

    def _columns(self, training: list[int], tests: list[int]) -> tuple[Attributes, TrialColumns]:
        return self.own.attributes(training + tests), self.own.of_trials(training)

    def _check_owners(self, name: str, people: tuple[str, ...], own: dict[str, _Training]) -> None:
        """Refuse answers that belong to nobody, and a training table's stray condition."""
        trained, tested = self.trained[name], self.tested.get(name, {})
        unowned = tested.get("", []) + trained.get("", []) * (len(people) > 1 or not people[0])
        for row in unowned:
            if any(s.response or s.correct is not None for s in self.rows[row].said):
                cause = "the participant is empty."
                if not self.log.within("participant")[row]:
                    cause = "there is an answer, but no column named 'participant'. Add one."
                raise self.log.error(row, cause)
        if self.log.paired and not tested and not any(t.answers for t in own.values()):
            row = min(min(rows) for rows in trained.values())
            raise self.log.error(row, f"the condition {name!r} is not in {self.log.tables[1]}.")

    def _training(self, rows: list[int]) -> _Training:
        parsed = [self.rows[row] for row in rows]
        if (key := tuple(id(row.trial) for row in parsed)) not in self.lists:
            objects = self.shared(frozenset().union(*(row.among for row in parsed)))
            self.lists[key] = tuple(row.trial for row in parsed), objects
        trials, objects = self.lists[key]
        if not objects or not any(trial.words for trial in trials):
            raise self.log.error(rows[0], "this learner's training has no words or no objects.")
        answers = tuple(
            self.answer(i, said.word, said.response, said.target, said.scored)
            for i, row in enumerate(parsed)
            for said in row.said
            if said.response or said.target or not said.scored
        )
        for answer in answers:
            if answer.target and answer.target not in objects:
                raise self.log.error(
                    rows[answer.trial],
                    f"the target {answer.target!r} is never among this learner's objects. If the "
                    "objects listed are the others in view, name their columns foil1, foil2, ...",
                )
        return _Training(trials, objects, answers, [self.position[row] for row in rows])

    def _items(self, rows: list[int], training: _Training) -> dict[_Item, list[int]]:
        """One learner's tests, each with the rows that ask it."""
        items = defaultdict(list)
        for row in rows:
            _, listed, (said,) = self.rows[row]
            word, target = said.word, said.target or ""
            among = self.shared(listed) if listed else training.objects
            if target not in among:
                raise self.log.error(
                    row,
                    f"the target {target!r} is not among the alternatives, which are the objects "
                    f"trained in condition {self.names[0][row]!r}. Check its spelling, or list "
                    "foils.",
                )
            after = self._after(row, training)
            items[_Item(after, (len(word), word), (len(target), target), among)].append(row)
        self.repeats += [same for same in items.values() if len(same) > 1]
        if not rows or self.names[1][rows[0]]:
            return items
        counted, copies = {}, Counter[_Item]()
        for item, same in items.items():
            for row in same:
                result = item._replace(accuracy=self.accuracy[row], n=self.n[row])
                counted[result._replace(copy=copies[result])] = [row]
                copies[result] += 1
        return counted

    def _after(self, row: int, training: _Training) -> float:
        """How many trials came before a test, or infinity for all of them."""
        trials, after = len(training.trials), self.after[row]
        if math.isnan(after):
            placed = self.in_sequence and not math.isnan(self.position[row])
            after = bisect(training.positions, self.position[row]) if placed else trials
        elif after > trials or after % 1:
            raise self.log.error(
                row, f"after is {after:g}, but it counts this learner's {trials} training trials."
            )
        return math.inf if after == trials else int(after)

    def _results(
        self, item: _Item, rows: list[int]
    ) -> Iterable[tuple[bool | None, str | None, Attributes]]:
        """Whether each answer to an item was right, the object chosen, and the row's columns."""
        for row in rows:
            (said,) = self.rows[row].said
            try:
                choice = said.choice(item.among)
            except ValueError as error:
                raise self.log.error(row, str(error)) from None
            about = self.own.of_test(row)
            if not said.scored:
                yield None, None, about
            elif choice is not None:
                yield choice == said.target, choice, about
            elif self.names[1][row] and self.accuracy[row] >= 0:
                yield from ((right, None, about) for right in self._repeated(row))
            else:
                yield said.correct, None, about

    def _repeated(self, row: int) -> list[bool]:
        """The answers behind one person's accuracy on n tests of an item."""
        accuracy, n = self.accuracy[row], max(self.n[row], 1)
        right = round(accuracy * n)
        if n % 1 or n > MAX_REPEATS or abs(right / n - accuracy) > 0.0051:
            raise self.log.error(
                row,
                f"one participant cannot be right on {accuracy:g} of {n:g} answers. If the rows "
                "are means over people, add --ignore participant.",
            )
        return [i < right for i in range(int(n))]

    def _test(self, item: _Item) -> Test:
        accuracy, n = (None if value < 0 else value for value in (item.accuracy, item.n))
        after = None if item.after == math.inf else int(item.after)
        return Test(item.word[1], item.target[1], self.sorted(item.among), accuracy, n, after)

    def _check_labels(self, condition: Condition, training: Iterable[_Training]) -> None:
        lists = {id(own.trials): own for own in training}.values()
        words = {word for own in lists for trial in own.trials for word in trial.words}
        objects = set[str]().union(*(own.objects for own in lists))
        asked = {test.word for test in condition.tests}
        offers = {id(test.alternatives): test.alternatives for test in condition.tests}
        offered = set[str]().union(*offers.values())
        for kind, trained, tested in [("word", words, asked), ("object", objects, offered)]:
            check_spelling(self.log, f"{kind}s", trained | tested)
            if untrained := in_order(tested - trained):
                where = f"trained in condition {condition.name!r}"
                if not tested & trained:
                    raise self.log.error(
                        self.first_rows[-1],
                        f"no tested {kind} is {where}: {untrained[0]!r} is tested, and "
                        f"{in_order(trained)[0]!r} is trained. Use the same labels for both.",
                    )
                others = f" (one of {len(untrained)} such {kind}s)" if len(untrained) > 1 else ""
                self.log.note(f"the {kind} {untrained[0]!r} is not {where}{others}.")


def _accuracies(log: Log) -> tuple[list[float], list[float]]:
    """Each row's accuracy and n, or -1. Weights must be given for every result or for none."""
    accuracy, n = log.values("accuracy", 0, 1), log.values("n", 0, MAX_PEOPLE)
    scored = ~np.isnan(accuracy) & log.test
    for column in log.numbered("scored"):
        scored &= ~log.cells[column].str.lower().isin(["0", "0.0", "false", "no"]).to_numpy()
    accuracy[~scored] = n[~scored] = np.nan
    if (n == 0).any():
        raise log.error(int(np.argmax(n == 0)), "there is an accuracy, but n is 0.")
    if (lacking := scored & np.isnan(n)).any() and not np.isnan(n).all():
        raise log.error(
            int(lacking.argmax()),
            "n is missing. Give it for every accuracy, or for none to weight conditions equally.",
        )
    return np.nan_to_num(accuracy, nan=-1).tolist(), np.nan_to_num(n, nan=-1).tolist()
