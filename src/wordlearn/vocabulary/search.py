"""Maximum likelihood by L-BFGS, along directions scaled so that it needs few steps.

Pooled words are draws from a normal distribution, whose SD is estimated between searches, so even
a word that no child says has a finite difficulty. Posterior modes would lie too close together, as
unpooled estimates lie too far apart, and either would bend the scale on which children are
measured. With half the distribution's precision the two errors cancel, to first order.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

from wordlearn.vocabulary.ability import REFERENCE_AGE, USUAL_WOBBLE
from wordlearn.vocabulary.cells import Cells
from wordlearn.vocabulary.checklists import Array
from wordlearn.vocabulary.likelihood import Evaluation, Likelihood

LOGISTIC_VARIANCE = 2.9  # of the normal curve that best matches the logistic
# SDs of difficulties and of log slopes, about as in English. They have the weight of one word,
# which keeps the estimated SDs away from zero and from infinity.
USUAL_SDS = np.array([2.0, 0.3])
SEARCHES = 8


class Maximum(NamedTuple):
    """Where a search ended.

    The parameters were free to move along the columns of `directions`, on each of which a unit is
    roughly a standard error. The first `leading` move ability's parameters, and all words alike.
    """

    x: Array
    there: Evaluation
    directions: Array
    leading: int
    precision: Array  # with which difficulties, and any log slopes, are pooled; zero if not
    spreads: Array  # the SDs of the same two among these words, allowing for their noise
    converged: bool

    @property
    def word_variance(self) -> Array:
        """Words × difficulty and any log slope, were abilities seen."""
        information = self.there.word_information + np.diag(self.precision)
        return np.linalg.inv(information).diagonal(0, 1, 2)


def centred(likelihood: Likelihood, x: Array) -> Array:
    """A row of difficulties and a row of any log slopes, each less its mean."""
    words = x[len(likelihood.ability.names) :].reshape(-1, len(likelihood.cells.word_totals))
    return words - words.mean(axis=1, keepdims=True)


def maximise(likelihood: Likelihood, fixed: Array | None = None, pool: bool = False) -> Maximum:
    """Fit ability and words together, or ability alone if centred difficulties are `fixed`."""
    x = _start(likelihood, fixed)
    there = likelihood(x)
    precision = pool / USUAL_SDS[: there.word_information.shape[1]] ** 2 / 2
    for _ in range(SEARCHES):
        directions = _ability_directions(likelihood, x)
        leading = directions.shape[1]
        if fixed is None:
            words = _word_directions(there.word_information + np.diag(precision))
            words = np.vstack([np.zeros((len(x) - len(words), words.shape[1])), words])
            directions = np.hstack([directions, words])
        before, used = x, precision
        x, there, converged = _climb(likelihood, x, there, directions, used)
        precision, spreads = _distribution(centred(likelihood, x), there.word_information, used)
        precision *= pool / 2
        if np.allclose(precision, used, rtol=0.05) and (converged or np.allclose(x, before)):
            break
    spreads = spreads if fixed is None else fixed.std(keepdims=True)
    return Maximum(x, there, directions, leading, used, spreads, converged)


def _climb(
    likelihood: Likelihood, start: Array, there: Evaluation, directions: Array, precision: Array
) -> tuple[Array, Evaluation, bool]:
    """The best point, the likelihood at it, and whether the search settled."""
    x = start

    def loss(z: Array) -> tuple[float, Array]:
        nonlocal x, there
        if not np.array_equal(x, moved := start + directions @ z):
            x, there = moved, likelihood(moved)
        words, gradient = centred(likelihood, x), -there.gradient
        gradient[-words.size :] += (precision[:, None] * words).ravel()
        return precision @ (words**2).sum(axis=1) / 2 - there.value, gradient @ directions

    options = {"maxfun": 100, "maxcor": 30, "maxls": 10, "ftol": 1e-14, "gtol": 4e-3}
    end = minimize(loss, np.zeros(directions.shape[1]), (), "L-BFGS-B", True, options=options)
    # A unit along any direction is roughly a standard error, so this is a small fraction of one.
    converged = bool(np.abs(loss(end.x)[1]).max() < 0.03)
    return x, there, converged


def _distribution(words: Array, information: Array, used: Array) -> tuple[Array, Array]:
    """The precisions that maximise the evidence, and the posterior SDs of these very words.

    Each word's likelihood is taken as normal, and recovered from estimates pooled as `used`.
    """
    pull = np.einsum("wij,jw->wi", information + np.diag(used), words)
    usual = USUAL_SDS[: len(used)] ** 2
    precision = np.maximum(2 * used, 1 / usual)
    for _ in range(20):
        covariance = np.linalg.inv(information + np.diag(precision))
        squares = np.einsum("wij,wj->wi", covariance, pull) ** 2
        noise = covariance.diagonal(0, 1, 2).copy()
        precision = ((1 - precision * noise).sum(axis=0) + 1) / (squares.sum(axis=0) + usual)
    # By Stein's identity, this weighting also allows for the skew in extreme difficulties.
    noise[:, 0] *= squares[:, 0] / max(squares[:, 0].mean(), 1e-12)
    return precision, np.sqrt((squares + noise).mean(axis=0))


def _ability_directions(likelihood: Likelihood, x: Array) -> Array:
    """Directions for ability's parameters and, where there are rates, the mean difficulty."""
    curvature = likelihood.curvature(x)
    scaled = np.linalg.inv(np.linalg.cholesky(curvature + 0.05 * np.eye(len(curvature)))).T
    k, words = len(likelihood.ability.names), len(likelihood.cells.word_totals)
    directions = np.zeros((len(x), len(scaled)))
    directions[:k], directions[k : k + words] = scaled[:k], scaled[k:].sum(axis=0)
    return directions


def _word_directions(information: Array) -> Array:
    """Directions for the words that keep the mean difficulty, and mean log slope, as they are."""
    roots = np.linalg.inv(np.linalg.cholesky(information))
    words, size, _ = roots.shape
    free = np.linalg.qr(roots.reshape(-1, size), "complete")[0][:, size:]
    return np.einsum("wji,wjn->iwn", roots, free.reshape(words, size, -1)).reshape(words * size, -1)


def _rough_scores(cells: Cells, fixed: Array | None) -> tuple[Array, Array]:
    """Abilities and centred difficulties, by a normal approximation."""
    asked = cells.over_forms(np.ones(len(cells.ages)))
    child_logit = logit((cells.totals + 0.5) / (cells.lengths + 1))
    word_logit = logit((cells.word_totals + 0.5) / (asked + 1))
    difficulty = np.zeros(len(asked)) if fixed is None else fixed
    for _ in range(3):
        stretch = np.sqrt(1 + difficulty.var() / LOGISTIC_VARIANCE)
        ability = cells.over_words(difficulty) / cells.lengths + stretch * child_logit
        stretch = np.sqrt(1 + np.cov(ability, aweights=cells.counts, ddof=0) / LOGISTIC_VARIANCE)
        if fixed is None:
            difficulty = cells.over_forms(ability) / asked - stretch * word_logit
            difficulty -= difficulty.mean()
    return ability, difficulty


def _start(likelihood: Likelihood, fixed: Array | None) -> Array:
    """A starting point, from the regression of rough abilities on age."""
    ability, cells = likelihood.ability, likelihood.cells
    scores, difficulty = _rough_scores(cells, fixed)
    share = cells.counts / cells.counts.sum()
    age, level = share @ cells.ages, share @ scores
    older = cells.ages - age
    slope = max(share @ (older * scores) / (share @ older**2 + 0.01), 0.05)
    sd = max(np.sqrt(share @ (scores - level - slope * older) ** 2), 0.3)
    logged = "log_age_slope" in ability.parameters
    to_reference = age * np.log(REFERENCE_AGE / age) if logged else REFERENCE_AGE - age
    guesses = {
        "rate_mean": max(slope, 2 * sd / age),
        "rate_sd": sd / age,
        "level": level + slope * to_reference * (ability.name != "no-age"),
        "age_slope": slope,
        "log_age_slope": slope * age,
        "sd": sd,
        "level_sd": sd,
        "slope_sd": sd,
        "wobble_sd": USUAL_WOBBLE,
    }
    searched = ability.searched(np.array([guesses.get(name, 0.0) for name in ability.names]))
    centre = guesses["rate_mean"] * age - level if ability.has_rate else 0.0
    log_slopes = np.zeros(0 if cells.said is None else len(difficulty))
    return np.concatenate([searched, difficulty + centre, log_slopes])
