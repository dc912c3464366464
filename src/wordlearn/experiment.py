"""The one shape that every experiment takes, whatever its source."""

import pickle
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np
import pandas as pd

from wordlearn.cache.keys import digest, key_of
from wordlearn.errors import InputError

# The user's own columns, as text. Nothing reads one unless a formula or an option names it.
Attributes: TypeAlias = tuple[tuple[str, str], ...]  # a heading, and its one value
TrialColumns: TypeAlias = tuple[tuple[str, tuple[str, ...]], ...]  # a heading, and each trial's


@dataclass(frozen=True)
class Callback:
    """An object carried over from an earlier trial: the learner's guess there, or another one."""

    trial: int
    guessed: bool


@dataclass(frozen=True)
class Trial:
    """Words heard while objects are in view. A callback's object is shown before the others.

    `cues` are those of the objects that were singled out, as by gaze or pointing. Where parameters
    depend on columns, `setting` numbers the set of values that holds on this trial.
    """

    words: tuple[str, ...]
    objects: tuple[str, ...]
    callback: Callback | None = None
    cues: tuple[str, ...] = ()
    setting: int = 0


@dataclass(frozen=True)
class Test:
    """An item: a choice of a word's target among `alternatives`, which include it.

    It comes `after` that many trials, or after all of them, and teaches nothing. `accuracy` is
    the share of `n` answers that were the target. `setting` is as in `Trial`.
    """

    __test__ = False  # not for pytest to collect

    word: str
    target: str
    alternatives: tuple[str, ...]
    accuracy: float | None = None
    n: float | None = None
    after: int | None = None
    setting: int = 0


@dataclass(frozen=True)
class Answer:
    """The object named for a word on the person's training trial number `trial`, from 0.

    With no `choice`, only the target is known. An answer that is not `scored` still tells what
    the learner picked, but does not count towards a fit.
    """

    trial: int
    word: str
    choice: str | None
    target: str | None = None
    scored: bool = True


@dataclass(frozen=True)
class Response:
    """One person's answer to the condition's test number `test`.

    `correct` is None if the test was set but no answer counts. `attributes` has this row's values
    of the columns that change from one of the person's rows to another.
    """

    participant: str
    test: int
    correct: bool | None
    choice: str | None = None
    attributes: Attributes = ()


@dataclass(frozen=True)
class Person:
    """One participant's run of one condition. The same `name` elsewhere is the same person.

    `attributes` are pairs such as ("group", "child"), which hold on all of the person's rows.
    `trial_columns` has the other columns, with a value for each of `trials`.
    """

    name: str
    trials: tuple[Trial, ...]
    answers: tuple[Answer, ...] = ()
    responses: tuple[Response, ...] = ()
    attributes: Attributes = ()
    trial_columns: TrialColumns = ()


@dataclass(frozen=True)
class Condition:
    """A training list, its tests and, where they are known, its people.

    Where people have lists of their own, `trials` is the first person's. Conditions with the
    same `cohort` shared participants who are not known by name. `attributes` and `trial_columns`
    are as in `Person`, and hold for everyone who has no column of that name.
    """

    name: str
    trials: tuple[Trial, ...]
    tests: tuple[Test, ...] = ()
    people: tuple[Person, ...] = ()
    cohort: str | None = None
    attributes: Attributes = ()
    trial_columns: TrialColumns = ()

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The words in `trials`."""
        return in_order(word for trial in self.trials for word in trial.words)

    @cached_property
    def objects(self) -> tuple[str, ...]:
        """The objects in `trials`."""
        return in_order(label for trial in self.trials for label in trial.objects)

    @cached_property
    def responses(self) -> tuple[Response, ...]:
        """Everyone's answers to the tests."""
        given = (response for person in self.people for response in person.responses)
        return tuple(response for response in given if response.correct is not None)

    @cached_property
    def sample_size(self) -> float | None:
        """How many people answered its tests: the largest n, where only counts are known."""
        counts = (test.n for test in self.tests if test.n and test.accuracy is not None)
        return len({response.participant for response in self.responses}) or max(
            counts, default=None
        )

    def with_people(self, people: Iterable[Person]) -> "Condition":
        """This condition with each test's accuracy and n counted from these people's answers."""
        peopled = replace(self, people=tuple(people))
        asked = Counter(response.test for response in peopled.responses)
        right = Counter(response.test for response in peopled.responses if response.correct)
        tests = tuple(
            replace(test, accuracy=right[i] / asked[i] if asked[i] else None, n=asked[i] or None)
            for i, test in enumerate(self.tests)
        )
        return replace(peopled, tests=tests)

    def with_responses(self, responses: Iterable[Response]) -> "Condition":
        """`with_people`, for people who all saw `trials` and answered only the tests."""
        by_name = defaultdict(list)
        for response in responses:
            by_name[response.participant].append(response)
        return self.with_people(
            Person(name, self.trials, responses=tuple(own)) for name, own in by_name.items()
        )


@dataclass(frozen=True)
class Experiment:
    """Conditions, each run on fresh learners. Items are their tests, in order.

    `listing` gives the items' places in the source table, if it had them in another order.
    `unused` names that table's columns that were not read.
    """

    name: str
    conditions: tuple[Condition, ...]
    listing: tuple[int, ...] | None = None
    unused: tuple[str, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        for name, count in Counter(condition.name for condition in self.conditions).items():
            if count > 1:
                raise InputError(f"{self.name}: {count} conditions are named {name!r}.")

    def __iter__(self) -> Iterator[Condition]:
        return iter(self.conditions)

    def __len__(self) -> int:
        return len(self.conditions)

    def __getitem__(self, name: str) -> Condition:
        return self._by_name[name]

    def __repr__(self) -> str:
        items = sum(len(condition.tests) for condition in self)
        return f"<Experiment {self.name}: {len(self)} conditions, {items} items>"

    def __hash__(self) -> int:
        return hash((self.name, *((c.name, len(c.people)) for c in self)))

    def __reduce__(self) -> tuple:
        return _unpickled, (self._pickled,)  # once, however many tasks carry it to a worker

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps((self.name, self.conditions, self.listing, self.unused))

    @cached_property
    def key(self) -> str:
        """A digest of all that it holds, participants included."""
        keys: dict[int, str] = {}

        def shared(part: tuple) -> str:  # people share their lists, and tests their alternatives
            return keys.get(id(part)) or keys.setdefault(id(part), digest(part))

        def of_test(t: Test) -> tuple:
            results = key_of([t.accuracy, t.n])
            return t.word, t.target, shared(t.alternatives), t.after, t.setting, results

        def of_person(p: Person) -> tuple:
            given = [(r.test, r.correct, r.choice, r.attributes) for r in p.responses]
            return p.name, shared(p.trials), p.answers, given, p.attributes, p.trial_columns

        return digest(
            *(
                (
                    c.name,
                    c.cohort,
                    c.attributes,
                    c.trial_columns,
                    shared(c.trials),
                    *map(of_test, c.tests),
                    *map(of_person, c.people),
                )
                for c in self
            )
        )

    @cached_property
    def _by_name(self) -> dict[str, Condition]:
        return {condition.name: condition for condition in self}

    @cached_property
    def participants(self) -> tuple[str, ...]:
        """The names of its people, each once."""
        return in_order(person.name for condition in self for person in condition.people)

    def select(self, names: Iterable[str]) -> "Experiment":
        """The named conditions alone, in their present order."""
        wanted = set(names)
        return Experiment(f"part of {self.name}", tuple(c for c in self if c.name in wanted))

    def among(self, participants: Collection[str]) -> "Experiment":
        """The named people alone, in the conditions that they did."""
        wanted = set(participants)
        kept = (c.with_people(p for p in c.people if p.name in wanted) for c in self)
        return Experiment(f"part of {self.name}", tuple(c for c in kept if c.people))

    def items(self) -> pd.DataFrame:
        """One row per test: condition, word, target, alternatives (how many), observed and n.

        The last column has the number of `people` who answered in the condition.
        """
        return self._items.copy()

    @cached_property
    def _items(self) -> pd.DataFrame:
        rows = [
            (c.name, t.word, t.target, len(t.alternatives), t.accuracy, t.n, c.sample_size)
            for c in self
            for t in c.tests
        ]
        columns = ["condition", "word", "target", "alternatives", "observed", "n", "people"]
        return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[4:], float))

    def with_accuracies(self, accuracies: Iterable[float]) -> "Experiment":
        """The same design with other results, one per item, and no individual responses."""
        values = (None if np.isnan(value) else float(value) for value in accuracies)

        def unanswered(person: Person) -> Person:
            asked = (replace(given, correct=None, choice=None) for given in person.responses)
            return replace(person, answers=(), responses=tuple(asked))

        conditions = tuple(
            replace(
                c,
                tests=tuple(replace(test, accuracy=next(values)) for test in c.tests),
                people=tuple(map(unanswered, c.people)),
            )
            for c in self
        )
        return replace(self, name=f"{self.name} with other results", conditions=conditions)


@lru_cache(8)
def _unpickled(fields: bytes) -> Experiment:
    return Experiment(*pickle.loads(fields))


def in_order(labels: Iterable[str]) -> tuple[str, ...]:
    """Distinct labels, shorter first, which puts numbers in numeric order."""
    return tuple(sorted(set(labels), key=lambda label: (len(label), label)))
