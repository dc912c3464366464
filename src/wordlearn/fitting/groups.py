"""The case in which every parameter depends on one column, told as groups and their differences.

No parameter is then shared, so the fit falls apart into one for each group.
"""

import warnings
from concurrent.futures import Executor
from itertools import combinations

import numpy as np
import pandas as pd

from wordlearn.datasets import Source, load
from wordlearn.errors import InputError
from wordlearn.experiment import Experiment
from wordlearn.fitting.columns import gathered, people_by
from wordlearn.fitting.comparison import Comparison
from wordlearn.fitting.losses import Loss, get_loss
from wordlearn.fitting.notes import doubts
from wordlearn.models import ModelLike, get_model
from wordlearn.resampling import FEWEST_UNITS

COLUMNS = ["group", "minus", "parameter", "estimate", "low", "high", "people"]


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
        a second group, the row is their difference. It is paired if they share people. What the
        data cannot estimate is empty. ``attrs["bias"]`` has each group's `Fit.bias`, where
        particles were used.
    """
    model, data = get_model(model), load(data, keep=[by])
    minimised = get_loss(loss, data)
    groups = _groups(data, by, minimised)
    if not minimised.with_lapse(model).free:
        raise InputError(f"{model.name} has no free parameter in which groups could differ.")
    runs = {
        name: Comparison.run(
            [model], part, None, 0, minimised, seed, refit, executor, intervals=True
        )
        for name, part in groups.items()
    }
    fits = {name: run.fits[model.name] for name, run in runs.items()}
    for doubt in doubts(fits):
        warnings.warn(doubt, stacklevel=2)
    tables = [
        run.estimates.assign(group=name, minus="", people=len(run.data.participants))
        for name, run in runs.items()
    ]
    for first, second in combinations(runs, 2):
        tables.append(_difference(runs[first], runs[second]).assign(group=first, minus=second))
    table = pd.concat(tables, ignore_index=True)[COLUMNS]
    table.attrs["bias"] = {name: one.bias for name, one in fits.items() if one.bias}
    return table


def _groups(data: Experiment, by: str, loss: Loss) -> dict[str, Experiment]:
    loss.check(data)
    members = people_by(data, by)
    if blank := {person.name for _, person in members.pop("", [])}:
        warnings.warn(f"Left out, for having no {by}: {len(blank)} people.", stacklevel=3)
    groups = {name: gathered(f"{by} {name} in {data.name}", runs) for name, runs in members.items()}
    groups = {name: part for name, part in groups.items() if loss.has_results(part)}
    if len(groups) < 2:
        raise InputError(f"{data.name} has only one value of {by!r}: there are no groups.")
    if data.participants and max(len(g.participants) for g in groups.values()) < FEWEST_UNITS:
        raise InputError(
            f"None of the {len(groups)} values of {by!r} has five people. Let a parameter depend "
            f'on it with --formula "NAME ~ {by}", or estimate each person\'s with --vary.'
        )
    return groups


def _difference(first: Comparison, second: Comparison) -> pd.DataFrame:
    """Each end combines the two groups' margins on the sides that lead to it (Zou and Donner).

    People who are in both groups make the two estimates rise and fall together.
    """
    influences = [
        pd.DataFrame(next(iter(run.intervals.values()))["influences"], None, run.data.participants)
        for run in (first, second)
    ]
    correlation = (influences[0] * influences[1]).sum(axis=1).clip(-1, 1)

    def margin(one: pd.Series, other: pd.Series) -> pd.Series:
        return np.sqrt(np.maximum(one**2 + other**2 - 2 * correlation * one * other, 0))

    a, b = first.estimates, second.estimates
    estimate = a["estimate"] - b["estimate"]
    return a.assign(
        estimate=estimate,
        low=estimate - margin(a["estimate"] - a["low"], b["high"] - b["estimate"]),
        high=estimate + margin(a["high"] - a["estimate"], b["estimate"] - b["low"]),
        people=len({*first.data.participants, *second.data.participants}),
    )
