"""Parameters for each group of people, with intervals from resampling the people.

Every loss is a sum over people. So one table of losses, parameter sets by people, refits every
resample at once: the best set is the row with the least weighted sum.
"""

import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from wordlearn.cache import remembered
from wordlearn.datasets import Source, load
from wordlearn.errors import InputError
from wordlearn.experiment import Experiment, in_order
from wordlearn.fitting.calls import fit
from wordlearn.fitting.losses import (
    WORST,
    default_loss,
    engine_for,
    has_results,
    individual_answers,
    make_loss,
    under,
)
from wordlearn.fitting.surrogate import smooth
from wordlearn.fitting.survey import scatter, simulate_at
from wordlearn.models import Model, ModelLike, get_model
from wordlearn.models.definition import Array
from wordlearn.readers.columns import column_name
from wordlearn.resampling import FEWEST_UNITS, bootstrap
from wordlearn.simulate import Follower, Simulator

COLUMNS = ["group", "minus", "parameter", "estimate", "low", "high", "people"]
SCOUTS = 512  # resamples whose optima show where the table needs rows
BATCH = 128
ROUNDS = 40
Losses = Callable[[Array], Array]  # from positions in the unit cube to [position, person]


def fit_groups(
    model: ModelLike,
    data: Source,
    by: str,
    loss: str | None = None,
    seed: int = 0,
    refit: bool = False,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Fit each group of people apart, with 95% intervals on parameters and their differences.

    Parameters
    ----------
    model
        A name, a .py file or a Model.
    data
        An experiment. Intervals need each person's answers, and five people in a group.
    by
        An attribute of people, such as "group", or "condition".
    loss, seed, refit, executor
        As for `fit`.

    Returns
    -------
    DataFrame
        `group`, `minus`, `parameter`, `estimate`, `low`, `high` and `people`. Where `minus` names
        a second group, the row is their difference. It is paired if they share people.
        ``attrs["bias"]`` has each group's `Fit.bias`, where particles were used.
    """
    model, data = get_model(model), load(data)
    loss = loss or default_loss(data)
    model, groups = under(loss, model), _groups(data, by, loss)
    if not model.free:
        raise InputError(f"{model.name} has no free parameter in which groups could differ.")
    fits = {name: fit(model, part, loss, seed, refit, executor) for name, part in groups.items()}
    doubts = {
        "No intervals, which need the answers of five people or more": [
            name for name, part in groups.items() if not _enough(part, loss)
        ],
        "The search did not converge": [name for name, one in fits.items() if not one.converged],
        "Ended on a bound, which also cuts the interval short": [
            f"{name} ({', '.join(one.at_bound)})" for name, one in fits.items() if one.at_bound
        ],
    }
    for doubt, names in doubts.items():
        if names:
            warnings.warn(f"{doubt}: {'; '.join(names)}.", stacklevel=2)
    estimates = [one.parameters | {"lapse": one.lapse} for one in fits.values()]
    table = remembered("groups", _intervals, model, groups, estimates, loss, seed, refit=refit)
    table.attrs["bias"] = {name: one.bias for name, one in fits.items() if one.bias}
    return table


def _groups(data: Experiment, by: str, loss: str) -> dict[str, Experiment]:
    make_loss(loss, data)  # refuses data that this loss cannot fit
    if column_name(by) == "condition":
        groups = {c.name: Experiment(f"{c.name} in {data.name}", (c,)) for c in data}
    else:
        groups = _by_attribute(data, by)
    groups = {name: part for name, part in groups.items() if has_results(loss, part)}
    if len(groups) < 2:
        raise InputError(f"{data.name} has only one value of {by!r}: there are no groups.")
    if data.participants and max(len(g.participants) for g in groups.values()) < FEWEST_UNITS:
        raise InputError(
            f"None of the {len(groups)} values of {by!r} has five people. Add a column that "
            "gathers them into a few groups, or estimate each person's parameters with --vary."
        )
    return groups


def _by_attribute(data: Experiment, by: str) -> dict[str, Experiment]:
    known = in_order(name for c in data for p in c.people for name, _ in p.attributes)
    if (column := by if by in known else column_name(by)) not in known:
        raise InputError(
            f"{data.name} has no column {by!r} that is the same on all of a person's rows. "
            f"It can be grouped by: {', '.join(['condition', *known])}."
        )
    members: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for c in data:
        for person in c.people:
            members[dict(person.attributes).get(column, "")][c.name].append(person)
    if blank := {p.name for people in members.pop("", {}).values() for p in people}:
        warnings.warn(f"Left out, for having no {column}: {len(blank)} people.", stacklevel=4)
    return {
        value: Experiment(
            f"{column} {value} in {data.name}",
            tuple(data[name].with_people(people) for name, people in members[value].items()),
        )
        for value in in_order(members)
    }


def _enough(group: Experiment, loss: str) -> bool:
    """Whether there are people to resample, and every result in the loss is one of theirs."""
    if loss == "sequence":
        return int(np.count_nonzero(individual_answers(group))) >= FEWEST_UNITS
    unnamed = any(c.sample_size and not c.responses for c in group)
    return not unnamed and len({r.participant for c in group for r in c.responses}) >= FEWEST_UNITS


class _Table(NamedTuple):
    """Parameter sets that include one near each resample's best, and each person's loss there."""

    people: tuple[str, ...]
    values: Array
    losses: Array

    def refit(self, counts: Array) -> Array:
        return self.values[(counts @ self.losses.T).argmin(axis=1)]


def _intervals(
    model: Model,
    named: dict[str, Experiment],
    fitted: Sequence[dict[str, float]],
    loss: str,
    seed: int,
) -> pd.DataFrame:
    names, groups, free = list(named), list(named.values()), model.free
    estimates = np.array([[values[name] for name in free] for values in fitted])
    tables = [
        _tabulate(model, part, values, loss, seed) if _enough(part, loss) else None
        for part, values in zip(groups, fitted, strict=True)
    ]
    rows = []
    for chosen in (*combinations(range(len(groups)), 1), *combinations(range(len(groups)), 2)):
        signs = np.array([1, -1])[: len(chosen)]
        estimate = signs @ estimates[list(chosen)]
        people = in_order(person for i in chosen for person in groups[i].participants)
        usable = [table for i in chosen if (table := tables[i])]
        low, high = _resampled(usable, people) if len(usable) == len(chosen) else (np.nan, np.nan)
        # Along a flat direction, the search and the table can settle in different places.
        ends = np.minimum(low, estimate), np.maximum(high, estimate)
        first, second = [*(names[i] for i in chosen), ""][:2]
        rows += [
            (first, second, *numbers, len(people))
            for numbers in zip(free, estimate, *ends, strict=True)
        ]
    return pd.DataFrame(rows, columns=COLUMNS).astype(object)  # a store rounds floats


def _resampled(tables: Sequence[_Table], people: tuple[str, ...]) -> tuple[Array, Array]:
    """The interval of one group's parameters, or of the first's less the second's."""
    seats = [pd.Index(people).get_indexer(table.people) for table in tables]

    def statistic(counts: Array) -> Array:
        first, *second = (t.refit(counts[:, own]) for t, own in zip(tables, seats, strict=True))
        return first - sum(second)

    apart = sum(map(len, seats)) == len(people)
    strata = np.isin(np.arange(len(people)), seats[0]).tolist()
    return bootstrap(statistic, strata if apart else len(people))[1:]


def _tabulate(
    model: Model, data: Experiment, fitted: dict[str, float], loss: str, seed: int
) -> _Table:
    rng, engine = np.random.default_rng(seed), engine_for(loss, model, data)
    start = np.clip([one.place(fitted[name]) for name, one in model.free.items()], 0, 1)
    shares = np.negative if isinstance(engine, Follower) else _shares(engine, data, loss)

    def losses(positions: Array) -> Array:
        table = shares(simulate_at(engine, positions, 2, rng))
        return np.where(np.isfinite(table), table, WORST)

    # A resample's counts have variance 1. Wilder weights follow ridges, and find other basins.
    variances = np.geomspace(1, 6, SCOUTS)[:, None]
    scouts = rng.gamma(1 / variances, variances, (SCOUTS, len(data.participants)))
    explore = _explore_smoothed if engine.stochastic else _explore
    positions, table = explore(losses, start, scouts, rng)
    values = model.at(positions)
    return _Table(data.participants, np.column_stack([values[n] for n in model.free]), table)


def _explore(
    losses: Losses, start: Array, scouts: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Differential evolution in which each scout has its own loss, and all share every trial."""
    positions = np.vstack([start, scatter(BATCH, len(start), rng)])
    table = losses(positions)
    first, gains = scouts @ table[0], [0.0]
    best = (scouts @ table.T).argmin(axis=1)
    for _ in range(ROUNDS):
        base, one, other = positions[rng.choice(best, (3, BATCH))]
        nudges = 10 ** rng.uniform(-3, 0, (BATCH, 1)) * rng.normal(size=base.shape)
        nudged = rng.random(base.shape) < (0.5 if len(gains) < 4 else 0.1)
        trials = (base + rng.random((BATCH, 1)) * (one - other) + nudges * nudged).clip(0, 1)
        trials = np.where(rng.random(base.shape) < 0.2 / len(start), rng.random(base.shape), trials)
        # Ties must fall differently in each resample, or an idle parameter would look certain.
        dust = 1e-9 * rng.normal(size=(BATCH, scouts.shape[1]))
        rows = losses(trials) + dust - dust.mean(axis=1, keepdims=True)
        positions, table = np.vstack([positions, trials]), np.vstack([table, rows])
        totals = scouts @ table.T
        gains.append((first - totals.min(axis=1)).mean())
        kept, best = np.unique(totals.argmin(axis=1), return_inverse=True)
        positions, table = positions[kept], table[kept]
        if len(gains) > 6 and gains[-1] <= 1.01 * gains[-4]:
            break
    return positions, table


def _explore_smoothed(
    losses: Losses, start: Array, scouts: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """`_explore` on a smooth stand-in, or else the luckiest simulation would win every resample."""
    low, high = start - 0.2, start + 0.2
    points, simulated = np.empty((0, len(start))), np.empty((0, scouts.shape[1]))
    for _ in range(3):
        low, high = low.clip(0, 1), high.clip(0, 1)
        cloud = rng.uniform(low, high, (32 * min(4, len(start)), len(start)))
        points, simulated = np.vstack([points, cloud]), np.vstack([simulated, losses(cloud)])
        usable = ((points >= low) & (points <= high)).all(axis=1) & (simulated < WORST).all(axis=1)
        surrogate = smooth(points[usable], simulated[usable])

        def inside(x: Array, f: Losses = surrogate, box: tuple = (low, high)) -> Array:
            return np.where((x == x.clip(*box)).all(axis=1, keepdims=True), f(x), WORST)

        positions, table = _explore(inside, start.clip(low, high), scouts, rng)
        low, high = np.quantile(positions, [0.01, 0.99], axis=0)
        margin = np.maximum((high - low) / 4, 0.03)
        low, high = low - margin, high + margin
    return positions, table


def _shares(simulator: Simulator, data: Experiment, loss: str) -> Callable[[Array], Array]:
    """A function from rows of predictions to each person's share of the loss, less a constant."""
    seat = {name: i for i, name in enumerate(data.participants)}
    firsts = iter(np.cumsum([0, *simulator.sizes]) if simulator.whole else range(simulator.width))
    answers = []
    for c in data:
        columns = [next(firsts) for _ in c.tests]
        for r in c.responses:
            if not simulator.whole:
                answers.append((2 * columns[r.test] + bool(r.correct), seat[r.participant]))
            elif r.choice in (offered := c.tests[r.test].alternatives):
                column = columns[r.test] + offered.index(r.choice)
                answers.append((2 * column + 1, seat[r.participant]))
    # Two rows for each column of predictions: who did not give that answer, and who did.
    shape = 2 * simulator.width, len(seat)
    given = sparse.csr_array((np.ones(len(answers)), tuple(np.transpose(answers))), shape)

    def shares(predicted: Array) -> Array:
        chances = np.stack([1 - predicted, predicted], axis=2).reshape(len(predicted), -1)
        return ((1 - chances) ** 2 if loss == "squared" else -np.log(chances.clip(1e-12))) @ given

    return shares
