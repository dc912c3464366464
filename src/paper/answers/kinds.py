"""Two kinds of learner or a continuum? People's `background` on Yurovsky and Frank's probes.

No probe's answer bears on another's, so a table of chances serves to score and to simulate.
"""

from collections.abc import Mapping
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from paper.answers.history import folds_of
from paper.answers.simulations import Values, old_object, probes
from wordlearn import Experiment, Model
from wordlearn.models.definition import Array

BACKGROUNDS = np.array([0, *2.0 ** np.arange(-3, 5)])  # from a pure guesser to a pure counter
REPEATS = 100
RANKS = (np.arange(12) + 0.5) / 12  # the people who stand for a spread of lapse rates


def lapse_rates(fitted: Mapping) -> Array:
    """Equally likely people's rates, from the lapse's entry in a fit's `formulas`."""
    low, high = fitted["range"]
    return low + (high - low) * ndtr(fitted["location"] + fitted["spread"] * ndtri(RANKS))


def shapes() -> dict[str, Array]:
    """Candidate distributions of people over `BACKGROUNDS`, by family: one in each row."""
    places, at = np.arange(len(BACKGROUNDS)), np.eye(len(BACKGROUNDS))
    bells = [
        np.exp(-0.5 * ((places - middle) / width) ** 2)
        for middle, width in product(np.arange(0, 8, 0.25), np.geomspace(0.3, 4, 10))
    ]
    kinds = [s * at[0] + (1 - s) * other for s, other in product(np.arange(0, 1, 0.025), at[1:])]
    families = {"One value": [*at], "Continuum": bells, "Two kinds": kinds}
    return {name: rows / np.sum(rows, axis=1, keepdims=True) for name, rows in families.items()}


def _tables(model: Model, data: Experiment, values: Values, lapses: Array) -> tuple[Array, Array]:
    """The chance of the old object [background, lapse, person, probe], and who chose it."""
    rows, shape = probes(data), (len(data.participants), -1)
    plain = ({**values, "background": b, "lapse": 0} for b in BACKGROUNDS)
    attentive = np.array([old_object(model, data, own, rows) for own in plain])
    lapses = lapses[:, None]
    chances = (1 - lapses) * attentive[:, None] + lapses * rows["chance"].to_numpy()
    return chances.reshape(*chances.shape[:2], *shape), rows["correct"].to_numpy().reshape(
        shape
    ) > 0


def _by_shape(chances: Array, chosen: Array, families: dict[str, Array]) -> dict[str, Array]:
    """Log-likelihoods [candidate, person] under each family's candidates."""
    likelihoods = np.where(chosen, chances, 1 - chances).prod(axis=-1).mean(axis=1)
    return {name: np.log(rows @ likelihoods) for name, rows in families.items()}


def kinds(model: Model, data: Experiment, values: Values, lapses: Array) -> pd.DataFrame:
    """Each person's held-out bits, for choosing the old object or not, under each family."""
    folds, bits = folds_of(data).to_numpy(), {}
    for family, nats in _by_shape(*_tables(model, data, values, lapses), shapes()).items():
        best = np.array([nats[:, folds != fold].sum(axis=1).argmax() for fold in np.unique(folds)])
        bits[family] = -nats[best[folds], np.arange(len(folds))] / np.log(2)
    return pd.DataFrame(bits).round(3)


def kinds_recovered(model: Model, data: Experiment, values: Values, lapses: Array) -> pd.DataFrame:
    """How often two kinds fit better than a continuum, in experiments simulated from a `truth`.

    That is either family's best fit, or else half pure guessers and half pure counters.
    """
    (chances, chosen), families = _tables(model, data, values, lapses), shapes()
    fitted = _by_shape(chances, chosen, families)
    truths = {name: families[name][nats.sum(axis=1).argmax()] for name, nats in fitted.items()}
    truths["Two extreme kinds"] = np.isin(BACKGROUNDS, BACKGROUNDS[[0, -1]]) / 2
    del truths["One value"]
    rng, people, rows = np.random.default_rng(0), np.arange(len(chosen)), []
    for truth, shares in truths.items():
        wins = 0
        for _ in range(REPEATS):
            backgrounds = rng.choice(len(shares), len(people), p=shares)
            own = chances[backgrounds, rng.integers(len(RANKS), size=len(people)), people]
            nats = _by_shape(chances, rng.random(own.shape) < own, families)
            wins += nats["Two kinds"].sum(axis=1).max() > nats["Continuum"].sum(axis=1).max()
        rows.append((truth, wins / REPEATS, shares[0]))
    return pd.DataFrame(rows, columns=["truth", "two_kinds", "pure_guessers"])
