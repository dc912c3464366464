"""Held-out comparison of accounts of ability, and recovery from simulated children."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from wordlearn.errors import InputError
from wordlearn.vocabulary.ability import get_ability
from wordlearn.vocabulary.checklists import Array, Checklists
from wordlearn.vocabulary.fitting import fit
from wordlearn.vocabulary.reading import Source
from wordlearn.vocabulary.result import VocabularyFit, as_data

MAIN_ABILITIES = ("normal", "gamma", "lognormal", "log-age", "linear-age")


def splits(data: Checklists, folds: int) -> Iterator[tuple[Checklists, Checklists]]:
    """Training and test children. They are dealt into folds in turn, with all their forms."""
    child, names = pd.factorize(data.ids)
    if not 2 <= folds <= len(names):
        raise InputError(f"folds is {folds}; it must be from 2 to the number of children.")
    for fold in range(folds):
        held_out = child % folds == fold
        yield data.select(~held_out), data.select(held_out)


def compare(
    data: Checklists | Source,
    abilities: Sequence[str] = MAIN_ABILITIES,
    with_slopes: Sequence[str] = (),
    folds: int = 5,
    **reading: Any,
) -> pd.DataFrame:
    """Score accounts of ability on children that they were not fitted to.

    Parameters
    ----------
    data
        Checklists, or a path or DataFrame to read them from.
    abilities, with_slopes
        The accounts to fit with equal slopes, and those to fit with a slope for each word.
    folds
        How many parts the children are dealt into. A child's forms stay together.
    **reading
        `measure`, `codes`, `columns` and `ignore`, as in `read`.

    Returns
    -------
    DataFrame
        A row for each account. `held_out` is the log probability of every child's answers, given
        age alone, when their fold is left out. `gain` is its excess over the first row's, and
        `gain_se` is paired by child. Only "growth" knows that a child's forms go together.
    """
    checklists = as_data(data, (), reading)
    if not isinstance(checklists, Checklists):
        raise InputError("A comparison needs answers for each word, and this table has totals.")
    rows, scores = [], []
    for name, slopes in [(a, False) for a in abilities] + [(a, True) for a in with_slopes]:
        whole = fit(checklists, name, slopes=slopes)
        held_out = pd.concat(
            fit(train, name, slopes=slopes).scores(test)
            for train, test in splits(checklists, folds)
        )
        scores.append(held_out.groupby("id")["log_likelihood"].sum())
        gain = scores[-1] - scores[0]
        rows.append(
            {
                "ability": name,
                "slopes": slopes,
                "parameters": whole.maximum.directions.shape[1],
                "log_likelihood": whole.log_likelihood,
                "held_out": scores[-1].sum(),
                "per_answer": scores[-1].sum() / held_out["answered"].sum(),
                "gain": gain.sum(),
                "gain_se": gain.std() * np.sqrt(len(gain)),
            }
        )
    return pd.DataFrame(rows)


def simulate(
    ages: Array,
    difficulty: Array,
    parameters: Mapping[str, float],
    ability: str = "normal",
    slopes: Array | float = 1.0,
    seed: int = 0,
    *,
    ids: Array | None = None,
    predictors: pd.DataFrame | None = None,
) -> tuple[Checklists, Array]:
    """Simulate forms.

    Parameters
    ----------
    ages, difficulty, slopes
        Each form's age in months, and each word's difficulty and slope.
    parameters, ability
        The account of ability, and its parameters by the names that a fit gives them. Without a
        `wobble_sd`, each form lies on its child's line.
    seed
        Of the random numbers.
    ids
        Each form's child; by default, all differ. A child keeps their level and slope under
        "growth", and otherwise their rank among children of the same age.
    predictors
        A row for each form and a column of numbers for each predictor, which is not centred.

    Returns
    -------
    Checklists, ndarray
        The forms, and the true ability behind each.
    """
    ages, rng = np.asarray(ages, float), np.random.default_rng(seed)
    ids = np.arange(len(ages)).astype(str) if ids is None else np.asarray(ids)
    known = pd.DataFrame() if predictors is None else predictors.reset_index(drop=True)
    account = replace(get_ability(ability), terms=tuple(known), scales=(1.0,) * known.shape[1])
    parameters = {"wobble_sd": 0.0, **parameters}
    if lacking := [name for name in account.names if name not in parameters]:
        raise InputError(f"The ability {ability!r} needs a value for {', '.join(lacking)}.")
    values = np.array([parameters[name] for name in account.names], float)
    child, names = pd.factorize(ids)
    traits = rng.standard_normal((len(names), 2))[child]
    true, sd = account.at(ages, values, known.to_numpy(float))
    if account.follows_children:
        true = true + (account.loadings(ages, account.searched(values)) * traits).sum(axis=1)
        if parameters["wobble_sd"]:
            true += rng.normal(0, parameters["wobble_sd"], len(ages))
    elif account.family:
        true = account.family.distribution(true, sd).ppf(ndtr(traits[:, 0]))
    answers = np.empty((len(ages), len(difficulty)), np.int8)
    for word, (d, slope) in enumerate(np.broadcast(difficulty, slopes)):
        answers[:, word] = rng.random(len(ages)) < expit(slope * (true - d))
    words = np.array([f"word{number + 1}" for number in range(len(difficulty))])
    return Checklists(ids, ages, words, answers, attributes=known), true


def recover(truth: VocabularyFit, children: int, runs: int) -> dict[str, pd.DataFrame]:
    """Simulate from a fit, and fit the same model again.

    Parameters
    ----------
    truth
        The fit whose estimates are taken as true.
    children
        How many are drawn for each run from those of the fit, each with all their visits.
    runs
        How many samples to simulate.

    Returns
    -------
    dict of DataFrame
        The `parameters`, `words` and `children` of every `run`, each beside its `true` value.
    """
    tables: dict[str, list[pd.DataFrame]] = {"parameters": [], "words": [], "children": []}
    account, difficulty, cells = truth.ability, truth.difficulty, truth.likelihood.cells
    spreads = {"difficulty_sd": difficulty.std(), "log_slope_sd": np.log(truth.slopes).std()}
    values = {"wobble_sd": account.wobble(truth.values)} | truth.parameters | spreads
    visits = list(pd.Series(truth.data.ages).groupby(truth.data.ids).indices.values())
    for run in range(runs):
        drawn = [visits[i] for i in np.random.default_rng([run, 1]).choice(len(visits), children)]
        rows, ids = np.concatenate(drawn), np.repeat(np.arange(children), list(map(len, drawn)))
        known = pd.DataFrame(cells.predictors[cells.of_form[rows]], columns=account.terms)
        data, abilities = simulate(
            truth.data.ages[rows],
            difficulty,
            values,
            account.name,
            truth.slopes,
            run,
            ids=ids,
            predictors=known - known.mean(),
        )
        refit = fit(data, account.name, predictors=account.terms, slopes=cells.said is not None)
        estimates = refit.estimates()
        tables["parameters"].append(estimates.assign(true=estimates["parameter"].map(values)))
        tables["words"].append(refit.words().assign(true=difficulty))
        tables["children"].append(refit.children().assign(true=abilities))
    return {
        name: pd.concat([part.assign(run=run) for run, part in enumerate(parts)], ignore_index=True)
        for name, parts in tables.items()
    }
