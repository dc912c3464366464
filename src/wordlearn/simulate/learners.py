"""Simulated learners. Their choice probabilities are averaged, never their memories."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from os import PathLike
from typing import Any

import numpy as np

from wordlearn.datasets import load
from wordlearn.experiment import Condition, Experiment
from wordlearn.models import ModelLike, get_model
from wordlearn.models.definition import Array, Model
from wordlearn.simulate.engine import Engine
from wordlearn.simulate.plan import Plan, lists, make_plan

Conditions = Iterable[Condition] | str | PathLike


class Simulator(Engine):
    """A model joined to conditions, to be run at many parameter sets.

    Each run gives the chance of every test's target or, if `whole`, of every alternative,
    averaged over the people who were asked. If `guessing`, learners name an object for each word.
    """

    def __init__(
        self, model: Model, conditions: Conditions, whole: bool = False, guessing: bool = False
    ) -> None:
        source = load(conditions) if isinstance(conditions, str | PathLike) else conditions
        prepare = _prepared if isinstance(source, Experiment) else _prepared.__wrapped__
        by_question = model.changed_by_answering and not guessing
        plan, self.sizes, self._pooling = prepare(source, whole, by_question)  # type: ignore[arg-type]
        if guessing:
            plan = plan._replace(trials=plan.trials.copy())
            plan.trials["asked"] = True
        self.whole, self.width = whole, int(self.sizes.sum()) if whole else len(self.sizes)
        naming = guessing or (plan.trials["callback"] >= 0).any()
        super().__init__(model, plan, "naming" if naming else "training")

    def __call__(
        self, values: Mapping[str, Any], learners: int | None = None, seeds: Any = 0
    ) -> Array:
        """One row for each parameter set. `values` and `seeds` are as in `run`."""
        return self._pooled(self.run(values, self._count(learners), seeds))

    def once(self, parameters: Mapping[str, Any], learners: int | None, seed: int) -> Array:
        """The run at one checked parameter set, which must give a probability for every test."""
        return self._pooled(self.checked(parameters, self._count(learners), seed))[0]

    @property
    def guesses(self) -> Array:
        """From the last run, [learner, trial]: the position named for the trial's first word."""
        first, last = self.plan.trials["first_word"], self.plan.trials["last_word"]
        return np.where(first < last, self.named.take(first, axis=1, mode="clip"), -1)

    def _count(self, learners: int | None) -> int:
        return int(self.model.learners if learners is None else learners)

    def _pooled(self, totals: Array) -> Array:
        return totals if self._pooling is None else totals @ self._pooling[0] + self._pooling[1]


@lru_cache(16)
def _prepared(
    source: Iterable[Condition], whole: bool, by_question: bool
) -> tuple[Plan, Array, Any]:
    """The plan, each test's size and, where people have lists of their own, how to pool them."""
    conditions = list(source)
    runs = [
        run
        for c in conditions
        for run in lists(c, c.people, partial(_share, len(c.people)), by_question)
    ]
    plan, columns = make_plan(runs, whole)
    sizes = np.array([len(test.alternatives) for c in conditions for test in c.tests], int)
    complete = all(len(run.tests) == len(run.condition.tests) for run in runs)
    if complete and len(runs) == len(conditions):
        return plan, sizes, None
    from scipy.sparse import csr_array

    widths = sizes if whole else np.ones_like(sizes)
    starts, counts = np.cumsum([0, *widths]), np.cumsum([0, *(len(c.tests) for c in conditions)])
    first_item = {id(c): count for c, count in zip(conditions, counts, strict=False)}
    entries = []
    for run, places in zip(runs, columns, strict=True):
        given = [response for person in run.people for response in person.responses]
        asked = Counter(response.test for response in given)
        answered = Counter(response.test for response in given if response.correct is not None)
        for k, column in places.items():
            item, known = first_item[id(run.condition)] + k, run.condition.tests[k].n
            weight = (
                answered[k] if known and run.condition.responses else asked[k] or len(run.people)
            )
            entries += [(column + j, starts[item] + j, weight) for j in range(widths[item])]
    rows, places_, weights = np.array(entries, int).reshape(-1, 3).T
    totals = np.bincount(places_, weights, starts[-1])
    shares = weights / np.maximum(totals, 1)[places_]
    pooling = csr_array((shares, (rows, places_)), (plan.runs["outs"].sum(), starts[-1]))
    return plan, sizes, (pooling, (totals == 0) / np.repeat(sizes, widths))  # nobody asked: chance


def _share(everyone: int, people: int) -> float:
    return people / everyone


def accuracies(
    model: ModelLike,
    conditions: Conditions,
    parameters: Mapping[str, float],
    learners: int | None = None,
    seed: int = 0,
) -> Array:
    """The chance of choosing the target, for every test in order. Arguments are as in `choices`."""
    return Simulator(get_model(model), conditions).once(parameters, learners, seed)


def choices(
    model: ModelLike,
    data: Conditions,
    parameters: Mapping[str, float],
    learners: int | None = None,
    seed: int = 0,
) -> list[Array]:
    """Predict which alternative is chosen in each test.

    Parameters
    ----------
    model
        A name, a .py file or a `Model`.
    data
        Anything that `load` reads, or a list of conditions.
    parameters
        A value for each free parameter.
    learners, seed
        How many learners a stochastic model averages, and their seed.

    Returns
    -------
    list of arrays
        For every test in order, the distribution over its alternatives.
    """
    simulator = Simulator(get_model(model), data, whole=True)
    return np.split(simulator.once(parameters, learners, seed), simulator.sizes.cumsum())[:-1]


def guesses(
    model: ModelLike,
    conditions: Condition | Conditions,
    parameters: Mapping[str, float],
    learners: int | None = None,
    seed: int = 0,
) -> Array:
    """For each learner and trial, the position of the object named for the trial's first word.

    That is the model's own guess if it keeps one, and otherwise a draw from its choice rule
    before it learns from the trial. It is -1 on a trial without words or without objects.
    Several conditions' trials stand side by side.
    """
    several = [conditions] if isinstance(conditions, Condition) else conditions
    simulator = Simulator(get_model(model), several, guessing=True)
    simulator.once(parameters, learners, seed)
    return simulator.guesses
