"""Do models make people's mistakes? Which wrong object is chosen, given that the answer is wrong.

Fits to accuracy never see this, so it tests predictions that nothing was tuned to.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from wordlearn import simulate
from wordlearn.cache import remembered_each
from wordlearn.datasets import Source, load
from wordlearn.errors import InputError
from wordlearn.experiment import Experiment
from wordlearn.fitting import fit_models, folds
from wordlearn.fitting.losses import choice_counts
from wordlearn.models import Model, ModelLike, by_name
from wordlearn.models.definition import Array
from wordlearn.resampling import bootstrap_ratio

LAPSES = np.linspace(0.01, 1, 100)
OTHERS = "other people"


class Foils(NamedTuple):
    """The wrong alternatives of every test, in order."""

    among: Array  # which of all the alternatives they are
    item: Array
    condition: Array
    chosen: Array  # by how many people
    chance: Array


def mistakes(models: Iterable[ModelLike] | None = None, data: Source = "example") -> pd.DataFrame:
    """Score models, as fitted to accuracy, on which wrong objects people chose.

    Parameters
    ----------
    models
        Names, files or models; by default, those that `compare` runs.
    data
        Anything that `load` reads, with the objects chosen, in two or more twin groups.

    Returns
    -------
    DataFrame
        By model, best first: the `gain` in bits a mistake over a uniform choice among foils, its
        interval from `low` to `high`, and the `lapse` rate. The row "other people" predicts each
        mistake from everyone else's answers to that item.
    """
    data = load(data)
    groups = folds.twin_groups(data)
    if len(groups) < 2 or not any(r.choice and not r.correct for c in data for r in c.responses):
        raise InputError(
            f"{data.name}: mistakes can be scored only with the object that each person chose "
            "at test, in conditions of two or more designs."
        )
    foils = _foils(data)
    people = np.bincount(foils.item, foils.chosen)[foils.item]
    n = data.items()["n"].fillna(0).to_numpy()[foils.item]
    others = np.maximum(n - 1, 1)
    shares = np.maximum(foils.chosen - 1, 0) / others, np.maximum(people - 1, 0) / others
    gains = {OTHERS: _gains(data, foils, *shares)}
    named = by_name(models)
    fits = fit_models(named.values(), data, "squared")
    jobs = [("mistakes", _of_model, (named[fit.model], data, fit.parameters)) for fit in fits]
    gains |= zip(named, remembered_each(jobs), strict=True)
    rows = {}
    for name, table in gains.items():
        table = table.set_index("condition")
        lapse = np.average(table["lapse"], weights=table["mistakes"])
        rows[name] = *bootstrap_ratio(table["bits"], table["mistakes"], groups), lapse
    ranked = pd.DataFrame.from_dict(rows, "index", columns=["gain", "low", "high", "lapse"])
    return ranked.rename_axis("model").sort_values("gain", ascending=False, kind="stable")


def _of_model(model: Model, data: Experiment, parameters: dict[str, float]) -> pd.DataFrame:
    foils = _foils(data)
    predicted = np.concatenate(simulate.choices(model, data, parameters))[foils.among]
    return _gains(data, foils, predicted, np.bincount(foils.item, predicted)[foils.item])


def _gains(data: Experiment, foils: Foils, predicted: Array, wrong: Array) -> pd.DataFrame:
    """Bits gained in each condition, at the lapse rate that suits the other twin groups best.

    `predicted` is each foil's probability, and `wrong` that of any foil of its test.
    """
    rivals = np.bincount(foils.item)[foils.item]
    bits = np.empty((len(LAPSES), len(data)))
    for i, lapse in enumerate(LAPSES):
        guess = lapse * foils.chance
        given_wrong = ((1 - lapse) * predicted + guess) / ((1 - lapse) * wrong + rivals * guess)
        gained = foils.chosen * np.log2(given_wrong * rivals)
        bits[i] = np.bincount(foils.condition, gained, len(data))
    names = np.array([condition.name for condition in data])
    best = np.empty(len(data), int)
    for group in folds.twin_groups(data):
        held_out = np.isin(names, group)
        best[held_out] = bits[:, ~held_out].sum(axis=1).argmax()
    return pd.DataFrame(
        {
            "condition": names,
            "mistakes": np.bincount(foils.condition, foils.chosen, len(data)),
            "bits": bits[best, np.arange(len(data))],
            "lapse": LAPSES[best],
        }
    )


def _foils(data: Experiment) -> Foils:
    tests = [(i, test) for i, condition in enumerate(data) for test in condition.tests]
    sizes = np.array([len(test.alternatives) for _, test in tests])
    among = np.array([label != test.target for _, test in tests for label in test.alternatives])
    item = np.repeat(np.arange(len(tests)), sizes)[among]
    condition = np.array([i for i, _ in tests])[item]
    return Foils(among, item, condition, choice_counts(data)[among], 1 / sizes[item])
