"""The marginal likelihood of the item response model, and its gradient.

A form's answers y have probability ∫ exp(a v − A(a) − Σ y α d) f(a | t) da, where v = Σ y α and
A(a) = Σ log(1 + exp(α (a − d))), summed over the words asked. With every slope α at 1, v is
the child's total, so forms of the same age, total and word list share one integral: a cell.

Parameters travel as one vector: those of ability, then difficulties, then any log slopes.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from wordlearn import calculus
from wordlearn.vocabulary.ability import NARROWEST, Ability
from wordlearn.vocabulary.cells import Cells
from wordlearn.vocabulary.checklists import Array

NEGLIGIBLE = 20.0  # fall in log density beyond which a posterior is ignored
STEEPEST = 3.0  # bound on the size of a log slope


def logistic(nodes: Array, difficulty: Array, slopes: Array) -> tuple[Array, Array]:
    """Words × nodes: p and −log(1 − p). Much of a fit is spent here, so they share an exp."""
    logits = np.column_stack([slopes, -slopes * difficulty]) @ [nodes, nodes**0]
    p = np.minimum(logits, 40)
    np.exp(p, out=p)
    total = p + 1
    p /= total
    return p, np.maximum(np.log(total, out=total), logits, out=total)


def derivative(function: Callable[[Array], npt.ArrayLike], x: Array, step: float = 1e-5) -> Array:
    """Of a function of one point, with a leading row for each element of x."""
    return calculus.slopes(lambda points: np.array([function(y) for y in points]), x, step)


class Posterior(NamedTuple):
    """What the answers of a block of cells say about their abilities."""

    cells: slice
    log_integral: Array
    means: Array  # cells × quantities: ability, then any level and slope
    covariance: Array  # cells × quantities × quantities
    by_prior: Array  # the gradient of the log integral in the cell's row of `prior`
    nodes: Array
    p: Array  # words × nodes
    expected: Array  # words × nodes: how many forms at each node should tick each word


class Evaluation(NamedTuple):
    """All that one pass over the cells gives."""

    value: float
    gradient: Array
    word_information: Array  # were abilities seen: 1 × 1 for each word, or 2 × 2 with slopes
    log_integral: Array  # this and the rest as in Posterior, but with a row for each form
    means: Array
    covariance: Array


class Likelihood:
    """The log-likelihood of some cells, each integrated alone, as a function of the parameters."""

    def __init__(self, ability: Ability, cells: Cells) -> None:
        self.ability, self.cells = ability, cells
        kinds = np.column_stack([cells.ages, cells.predictors]) if ability.terms else cells.ages
        _, first, self.kind = np.unique(kinds, True, True, axis=0 if ability.terms else None)
        self.ages, self.predictors = cells.ages[first], cells.predictors[first]

    def split(self, x: Array) -> tuple[Array, Array, Array]:
        """The parameters of ability (as searched), the difficulties and the slopes."""
        k, words = len(self.ability.names), len(self.cells.word_totals)
        log_slopes = x[k + words :] if len(x) > k + words else np.zeros(words)
        return x[:k], x[k : k + words], np.exp(np.clip(log_slopes, -STEEPEST, STEEPEST))

    def moments(self, searched: Array) -> Array:
        """The mean and SD of ability for each kind of cell: a distinct age and predictors."""
        return self.ability.at(self.ages, self.ability.values(searched), self.predictors)

    def prior(self, searched: Array) -> Array:
        """Kinds × 3: the weights of the features in the log density of ability."""
        assert self.ability.family
        return np.array(self.ability.family.weights(*self.moments(searched))).T

    def posteriors(self, x: Array) -> Iterator[Posterior]:
        """Integrate each block twice: coarsely to find its posteriors, then finely across them."""
        searched, difficulty, slopes = self.split(x)
        prior, family = self.prior(searched), self.ability.family
        assert family

        def terms(nodes: Array) -> tuple[Array, Array, Array]:
            features = family.features(np.maximum(nodes, 1e-9) if family.positive else nodes)
            return np.vstack([nodes, *features]), *logistic(nodes, difficulty, slopes)

        survey = self._survey(searched, difficulty)
        survey_features, _, survey_words = terms(survey)
        for block in self.cells.blocks:
            score = self.cells.scores(block, slopes)
            weights = np.column_stack([score, prior[self.kind[block.cells]]])
            coarse = weights @ survey_features
            coarse -= block.over_words(survey_words)
            nodes, step = _nodes(survey, coarse, family.positive)

            features, p, by_word = terms(nodes)
            density = weights @ features
            density -= block.over_words(by_word)
            peak = density.max(axis=1)
            density -= peak[:, None]
            np.exp(np.maximum(density, -100, out=density), out=density)  # denormals are slow
            sums = density @ np.vstack([nodes**0, features, nodes**2]).T
            mass, averages = sums[:, 0], sums[:, 1:] / sums[:, :1]
            mean, variance = averages[:, :1], np.maximum(averages[:, -1] - averages[:, 0] ** 2, 0)
            expected = block.lists.over_lists((block.members * (1 / mass)) @ density)
            expected *= p
            yield Posterior(
                block.cells,
                peak + np.log(mass * step),
                mean,
                variance[:, None, None],
                averages[:, 1:-1],
                nodes,
                p,
                expected,
            )

    def _survey(self, searched: Array, difficulty: Array) -> Array:
        """Abilities one logit apart, covering both the children and the words."""
        (mean, sd), centre = self.moments(searched), difficulty.mean()
        low = min((mean - 6 * sd).min(), difficulty.min() - 8)
        high = max((mean + 7 * sd).max(), difficulty.max() + 8)
        return centre + np.arange(np.floor(max(low - centre, -40)), min(high - centre, 40) + 1)

    def __call__(self, x: Array) -> Evaluation:
        searched, difficulty, slopes = self.split(x)
        cells, by_cell = self.cells, []
        surplus = -cells.word_totals.astype(float)  # expected less observed, for each word
        by_slope, variances = np.zeros(len(slopes)), np.zeros((len(slopes), 3))
        for part in self.posteriors(x):
            by_cell.append((part.by_prior, part.log_integral, part.means, part.covariance))
            powers = np.vander(part.nodes, 3, increasing=True)
            sums = part.expected @ powers
            surplus += sums[:, 0]
            variances += sums - (part.expected * part.p) @ powers
            if cells.said is not None:
                by_slope += part.means[:, 0] @ cells.said[part.cells] - sums[:, 1]
        by_prior, *posterior = map(np.concatenate, zip(*by_cell, strict=True))
        value = cells.counts @ posterior[0] - cells.word_totals @ (slopes * difficulty)

        by_kind = [np.bincount(self.kind, cells.counts * column) for column in by_prior.T]
        by_ability = np.tensordot(derivative(self.prior, searched), np.transpose(by_kind))
        by_slope += surplus * difficulty
        gradient = np.concatenate([by_ability, slopes * surplus, slopes * by_slope])[: len(x)]

        weight, first, second = variances.T * slopes**2
        cross, size = difficulty * weight - first, 1 if cells.said is None else 2
        blocks = [[weight, cross], [cross, second + difficulty * (cross - first)]]
        information = np.transpose(blocks)[:, :size, :size] + 1e-6 * np.eye(size)
        return Evaluation(value, gradient, information, *(a[cells.of_form] for a in posterior))

    def curvature(self, x: Array) -> Array:
        """Roughly the information on ability's parameters and, with rates, the mean difficulty.

        It is what abilities would give if they were seen, and normal.
        """
        searched, difficulty, _ = self.split(x)
        counts = np.bincount(self.kind, self.cells.counts)
        noise = self.moments(searched)[1] if self.ability.family else 3 / np.sqrt(len(difficulty))
        effects = derivative(self.moments, searched)
        if self.ability.has_rate:
            effects = np.vstack([effects, np.broadcast_to([[-1], [0]], (1, *effects.shape[1:]))])
        effects = (effects * np.sqrt([[1], [2]] * counts) / noise).reshape(len(effects), -1)
        return effects @ effects.T


def _nodes(survey: Array, log_density: Array, positive: bool) -> tuple[Array, float]:
    """Nodes that span every posterior and lie closer than the SD of the narrowest.

    At that spacing the trapezoid rule is right to about eight digits.
    """
    rows, mode = np.arange(len(log_density)), log_density.argmax(axis=1)
    alive = survey[(log_density > log_density[rows, mode, None] - NEGLIGIBLE).any(axis=0)]
    mode = mode.clip(1, len(survey) - 2)
    curvature = log_density[rows[:, None], mode[:, None] + [-1, 0, 1]] @ [-1, 2, -1]
    step = float(np.clip(0.95 / np.sqrt(max(curvature.max(), 1)), NARROWEST, 0.3))
    low = max(alive[0] - 1, 0) if positive else alive[0] - 1
    return np.arange(low + step / 2, max(alive[-1], low) + 1, step), step
