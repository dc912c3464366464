"""What a fit minimises. A loss compares rows of a model's probabilities with what people did."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from wordlearn.errors import InputError
from wordlearn.experiment import Experiment
from wordlearn.models.definition import LAPSE, Array, Model
from wordlearn.simulate import Follower, Simulator

WORST = 1e6  # the loss at parameters where a model diverges
LEAST_CHANCE = 1e-12

Engine = Simulator | Follower


class Tally(NamedTuple):
    """What people did, by column of a model's output: how many gave that answer, and how many not.

    A reported loss is the sum over columns divided by `total`. Each column covers some `answers`
    and belongs to one of the `units`, which are people or conditions.
    """

    hits: Array
    misses: Array
    answers: Array
    total: float
    units: list[str]
    unit_of: Array


class Answers(NamedTuple):
    """The same tally with an entry for each answer: its column, its person, and whether it hit."""

    column: Array
    person: Array
    hit: Array


@dataclass(frozen=True)
class Loss:
    """By default, the negative log-likelihood of each test answer being right or wrong, in nats.

    A loss overrides what differs from that, and is listed in `LOSSES`.
    """

    name: ClassVar[str]
    likelihood: ClassVar[bool] = True  # it is reported in bits, and fits a lapse rate
    sequential: ClassVar[bool] = False  # it follows each person's own answers
    nats: ClassVar[float] = 1.0  # roughly, the log-likelihood in one unit of the summed terms

    def __str__(self) -> str:
        return self.name

    @property
    def key(self) -> str:
        return self.name

    def terms(self, chances: Array, tally: Tally) -> Array:
        """Each column's part of the loss."""
        return tally.hits * _surprise(chances) + tally.misses * _surprise(1 - chances)

    def derivatives(self, chances: Array, hit: bool | Array) -> tuple[Array, Array]:
        """The slope of one answer's term in its column's chance, and its curvature."""
        slope = np.where(hit, -1, 1) / np.where(hit, chances, 1 - chances).clip(LEAST_CHANCE)
        return slope, slope**2

    def of(self, chances: Array, tally: Tally) -> Array:
        """The loss of each row of chances, as it is reported."""
        losses = self.terms(chances, tally).sum(axis=1) / tally.total
        return np.where(np.isfinite(losses), losses, WORST)

    def with_lapse(self, model: Model) -> Model:
        """The model as this loss fits it: a likelihood fits a lapse rate too, unless one is set."""
        if self.likelihood and "lapse" not in model.parameters:
            return model.with_parameters(lapse=LAPSE)
        return model

    def engine(self, model: Model, data: Experiment) -> Engine:
        return Simulator(model, data)

    def chances(self, engine: Any, values: Mapping[str, Any], learners: int, seeds: Any) -> Array:
        """The engine's probabilities, with a row for each parameter set."""
        return engine(values, learners, seeds)

    def units(self, data: Experiment) -> list[str]:
        """The people or the conditions by which a likelihood is totalled."""
        return list(data.participants) if self.sequential else [c.name for c in data]

    def has_results(self, data: Experiment) -> bool:
        return any(test.accuracy is not None for condition in data for test in condition.tests)

    def check(self, data: Experiment) -> None:
        """Refuse data that this loss cannot fit."""
        self.tally(data)

    def tally(self, data: Experiment, engine: Any = None) -> Tally:
        items = self._items(data)
        n = items["n"].where(items["observed"].notna(), 0).to_numpy()
        if np.isnan(n).any():
            raise InputError(f"{data.name}: a {self} loss needs n for every accuracy.")
        right = n * items["observed"].fillna(0).to_numpy()
        return Tally(right, n - right, n, n.sum(), *_conditions(data))

    def answers(self, data: Experiment, engine: Any) -> Answers | None:
        """Who gave each answer, unless some results are nobody's in particular."""
        if any(c.sample_size and not c.responses for c in data):
            return None
        number = {name: i for i, name in enumerate(data.participants)}
        rows, first = [], 0
        for c in data:
            rows += [(first + r.test, number[r.participant], r.correct) for r in c.responses]
            first += len(c.tests)
        return Answers(*np.array(rows, int).reshape(-1, 3).T)

    def _items(self, data: Experiment) -> pd.DataFrame:
        items = data.items()
        if items["observed"].isna().all() and individual_answers(data).any():
            raise InputError(
                f"{data.name} has answers in training only, and a {self} loss needs test items. "
                "Use the sequence loss."
            )
        item_weights(items)  # refuses results that cannot be weighed
        return items


class Binomial(Loss):
    name = "binomial"


class Squared(Loss):
    """The squared error in each item's accuracy, with every answer counting once."""

    name = "squared"
    likelihood = False
    nats = 2.0  # an answer's variance is at most 1/4

    def terms(self, chances: Array, tally: Tally) -> Array:
        observed = tally.hits / np.where(tally.answers > 0, tally.answers, 1)
        return (chances - observed) ** 2 * tally.answers

    def derivatives(self, chances: Array, hit: bool | Array) -> tuple[Array, Array]:
        return 2 * (chances - hit), np.full(len(chances), 2.0)

    def tally(self, data: Experiment, engine: Any = None) -> Tally:
        items = self._items(data)
        n = items["n"].fillna(1).where(items["observed"].notna(), 0).to_numpy()
        right = n * items["observed"].fillna(0).to_numpy()
        return Tally(right, n - right, n, n.sum() / item_weights(items).sum(), *_conditions(data))


class Multinomial(Loss):
    """The negative log-likelihood of the object chosen in each test."""

    name = "multinomial"

    def terms(self, chances: Array, tally: Tally) -> Array:
        return tally.hits * _surprise(chances)

    def engine(self, model: Model, data: Experiment) -> Engine:
        return Simulator(model, data, whole=True)

    def tally(self, data: Experiment, engine: Any = None) -> Tally:
        sizes = self._items(data)["alternatives"].to_numpy(int)
        if not (counts := choice_counts(data)).any():
            raise InputError(f"{data.name}: a {self} loss needs the object that each person chose.")
        names, numbers = _conditions(data)
        return Tally(counts, 0 * counts, counts, counts.sum(), names, np.repeat(numbers, sizes))

    def answers(self, data: Experiment, engine: Any) -> Answers | None:
        number = {name: i for i, name in enumerate(data.participants)}
        firsts = iter(np.cumsum([0, *engine.sizes]).tolist())
        rows = []
        for c in data:
            columns = [next(firsts) for _ in c.tests]
            for r in c.responses:
                if r.choice in (offered := c.tests[r.test].alternatives):
                    column = columns[r.test] + offered.index(r.choice)
                    rows.append((column, number[r.participant], True))
        return Answers(*np.array(rows, int).T)


class Sequential(Loss):
    """The negative log-likelihood of every answer, given the person's earlier ones.

    A column is a test answer, or all the answers on one training trial.
    """

    name = "sequence"
    sequential = True

    def terms(self, chances: Array, tally: Tally) -> Array:
        return -np.log(chances)

    def derivatives(self, chances: Array, hit: bool | Array) -> tuple[Array, Array]:
        slope = -1 / np.maximum(chances, 1e-100)  # many words on a trial can be very unlikely
        return slope, slope**2

    def engine(self, model: Model, data: Experiment) -> Engine:
        return Follower(model, data)

    def chances(self, engine: Any, values: Mapping[str, Any], learners: int, seeds: Any) -> Array:
        return np.exp(engine.log_probabilities(values, learners, seeds))

    def has_results(self, data: Experiment) -> bool:
        return bool(individual_answers(data).any())

    def check(self, data: Experiment) -> None:
        if not self.has_results(data):
            raise InputError(f"{data.name}: a sequence loss needs each participant's answers.")

    def tally(self, data: Experiment, engine: Any = None) -> Tally:
        answers, people = engine.events["answers"], engine.events["person"]
        hits, names = np.ones(len(answers)), list(data.participants)
        n = answers.to_numpy(float)
        return Tally(hits, 0 * hits, n, n.sum(), names, people.to_numpy(int))

    def answers(self, data: Experiment, engine: Any) -> Answers | None:
        people = engine.events["person"].to_numpy(int)
        return Answers(np.arange(len(people)), people, np.ones(len(people), int))


SQUARED, SEQUENCE = Squared(), Sequential()
LOSSES = {loss.name: loss for loss in (SQUARED, Binomial(), Multinomial(), SEQUENCE)}


def get_loss(which: str | Loss | None, data: Experiment) -> Loss:
    """The loss of that name.

    By default it is `sequence` where people answered in training or had orders of their own, and
    otherwise `squared`.
    """
    if isinstance(which, Loss):
        return which
    if which is None:
        own_orders = any(p.trials != c.trials for c in data for p in c.people if c.responses)
        trained = any(a.choice and a.scored for c in data for p in c.people for a in p.answers)
        return SEQUENCE if own_orders or trained else SQUARED
    if which not in LOSSES:
        raise InputError(f"There is no loss {which!r}. The losses: {', '.join(LOSSES)}.")
    return LOSSES[which]


def item_weights(items: pd.DataFrame) -> Array:
    """n / ΣN for each item with a result, so that every answer counts once, and otherwise 0.

    N is a condition's number of `people` or, without that column, its largest n.
    """
    scored = items["observed"].notna().to_numpy()
    if not scored.any():
        raise InputError("No test has a result, so this design can be predicted but not fitted.")
    n = items["n"].to_numpy(float) if "n" in items else np.full(len(items), np.nan)
    people = items["people"].fillna(items["n"]).to_numpy(float) if "people" in items else n
    if np.isnan(n[scored]).all():
        n = people = np.ones(len(items))
    if (lacking := scored & np.isnan(n)).any():
        name = items["condition"].iloc[lacking.argmax()]
        raise InputError(f"Condition {name!r} has no n, though others have.")
    sizes = np.zeros(len(items))
    np.fmax.at(sizes, pd.factorize(items["condition"])[0][scored], people[scored])
    return np.where(scored, n, 0) / sizes.sum()


@lru_cache(64)
def individual_answers(data: Experiment) -> Array:
    """How many scored answers each participant gave."""
    counts: Counter[str] = Counter()
    for person in (person for condition in data for person in condition.people):
        counts[person.name] += sum(a.scored and a.choice is not None for a in person.answers)
        counts[person.name] += sum(r.correct is not None for r in person.responses)
    return np.array([counts[name] for name in data.participants], float)


def choice_counts(data: Experiment) -> Array:
    """How many people chose each alternative of each test, in order."""
    counts = []
    for c in data:
        chosen = Counter((response.test, response.choice) for response in c.responses)
        counts += [
            chosen[k, label] for k, test in enumerate(c.tests) for label in test.alternatives
        ]
    return np.array(counts, float)


def _conditions(data: Experiment) -> tuple[list[str], Array]:
    """The conditions' names, and each item's place among them."""
    numbers = np.repeat(np.arange(len(data)), [len(condition.tests) for condition in data])
    return [condition.name for condition in data], numbers


def _surprise(chances: Array) -> Array:
    return -np.log(np.maximum(chances, LEAST_CHANCE))
