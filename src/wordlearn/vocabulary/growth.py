"""The likelihood of children who keep their traits from one form to the next.

A form's ability is its mean, plus loadings · z for two standard normal traits z that all of a
child's forms share, plus a wobble of its own. A child with n forms is then an integral in n + 2
dimensions, which is taken by expectation propagation (EP). Each form's likelihood is replaced by
the normal curve, its site, that gives its ability the right posterior mean and variance. That
needs only integrals in one dimension. A(a) is read from a table, so a node costs the same however
many words there are.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from wordlearn.vocabulary.ability import REFERENCE_AGE, Ability
from wordlearn.vocabulary.cells import Cells
from wordlearn.vocabulary.checklists import Array
from wordlearn.vocabulary.likelihood import Likelihood, Posterior, derivative, logistic

NODES, _WEIGHTS = hermegauss(20)  # so many, because a form at the floor is far from normal
POWERS = np.vander(NODES, 3, increasing=True)
LOG_WEIGHTS = np.log(_WEIGHTS) + NODES**2 / 2  # for an integrand that has no exp(−x² / 2) taken out
TOLERANCE = 1e-4  # of the sites' means and variances, relative to the posterior's spread
LEAST_VARIANCE = 1e-12  # of the wobble, which keeps the sites finite when nothing varies
REACH = 14.0  # logits beyond a word's difficulty at which its answer is certain
NEIGHBOURS = np.arange(-2, 4)
_POLYNOMIALS = np.linalg.inv(np.vander(NEIGHBOURS, increasing=True)).T  # neighbours × powers
_DIFFERENTIATE = np.diag(np.arange(1.0, len(NEIGHBOURS)), -1)


class Lookup:
    """A(a) at some abilities, by the quintic through the six nearest entries of its table."""

    def __init__(self, grid: Array, table: Array, rows: Array, ability: Array) -> None:
        self.step, self.shape, self.table_shape = grid[1] - grid[0], ability.shape, table.shape
        position = (ability.clip(grid[2], grid[-4]) - grid[2]) / self.step + 2
        below = position.astype(int)
        self.entries = (below.T + rows * len(grid)).T.ravel() + NEIGHBOURS[:, None]
        self.values, self.beyond = table.take(self.entries), np.maximum(ability - grid[-4], 0)
        self.powers = np.ones(self.entries.shape)
        self.powers[1] = (position - below).ravel()
        for power in range(2, len(NEIGHBOURS)):
            np.multiply(self.powers[power - 1], self.powers[1], out=self.powers[power])

    def derivative(self, order: int) -> Array:
        weights = _POLYNOMIALS @ np.linalg.matrix_power(_DIFFERENTIATE / self.step, order)
        return np.einsum("ip,ip->p", weights @ self.powers, self.values).reshape(self.shape)

    def value(self) -> Array:
        value = self.derivative(0)
        return value + self.beyond * self.derivative(1) if self.beyond.any() else value

    def spread(self, mass: Array) -> Array:
        """Share out a mass at each ability among the entries that it was read from."""
        shares = _POLYNOMIALS @ self.powers * mass.ravel()
        sums = np.bincount(self.entries.ravel(), shares.ravel(), np.prod(self.table_shape))
        return sums.reshape(self.table_shape)


class Visits(NamedTuple):
    """The forms of some children, child by child."""

    child: Array
    rows: Array  # in the table of A
    scores: Array
    means: Array
    loadings: Array  # 2 × forms
    variance: float  # of the wobble

    def by_child(self, values: Array) -> Array:
        return np.bincount(self.child, values)


class Normal:
    """The posterior, were each form's likelihood exp(pull · a − precision · a² / 2).

    Here a is the ability less its prior mean. Every attribute has an entry for each form.
    """

    def __init__(self, visits: Visits, precision: Array, pull: Array) -> None:
        self.precision, self.pull = precision, pull
        # The share of a form's evidence that gets past the wobble to the child's traits.
        self.passed = passed = 1 / (1 + visits.variance * precision)
        one, other = visits.loadings
        weight, drawn = passed * precision, passed * pull
        terms = weight * one**2, weight * one * other, weight * other**2, drawn * one, drawn * other
        first, cross, second, *pulls = (visits.by_child(term)[visits.child] for term in terms)
        self.determinant = (1 + first) * (1 + second) - cross**2
        self.covariance = np.array([[1 + second, -cross], [-cross, 1 + first]]) / self.determinant
        self.traits = (self.covariance * pulls).sum(axis=1)
        self.with_traits = (self.covariance * visits.loadings).sum(axis=1)  # the line's covariance
        self.line = (visits.loadings * self.traits).sum(axis=0)
        self.line_variance = (visits.loadings * self.with_traits).sum(axis=0)
        self.mean = passed * (self.line + visits.variance * pull)
        self.variance = passed**2 * self.line_variance + passed * visits.variance

    def gradient(self, wobble: float) -> Array:
        """Forms × 4: of the log integral, in the form's mean, two loadings and wobble."""
        weight = self.passed * self.precision
        residual = self.passed * self.pull - weight * self.line
        by_loadings = residual * self.traits - weight * self.with_traits
        by_wobble = wobble * (residual**2 - weight + weight**2 * self.line_variance)
        return np.column_stack([residual, *by_loadings, by_wobble])


def _peak(visits: Visits, grid: Array, table: Array) -> Normal:
    """The normal posterior at the most probable abilities, which Newton's method finds.

    A step that would move an ability by δ is cut to log(1 + δ), which cannot overshoot.
    """
    ability = np.zeros(len(visits.child))
    for _ in range(100):
        at = Lookup(grid, table, visits.rows, visits.means + ability)
        precision = at.derivative(2).clip(0)
        normal = Normal(visits, precision, visits.scores - at.derivative(1) + precision * ability)
        step = normal.mean - ability
        move = np.sqrt(visits.by_child(step**2))[visits.child] + 1e-12
        ability += step * np.log1p(move) / move
        if move.max() < 0.03:
            break
    return normal


def _integrate(
    visits: Visits, counts: Array, grid: Array, table: Array
) -> tuple[Array, Normal, Array]:
    """Each child's log integral, the posterior, and its mass on each entry of the table."""
    normal = _peak(visits, grid, table)
    centre, sd = normal.mean, np.sqrt(normal.variance)
    ability = (visits.means + centre)[:, None] + sd[:, None] * NODES
    at = Lookup(grid, table, visits.rows, ability)
    log_likelihood = (visits.scores[:, None] * ability - at.value() + LOG_WEIGHTS).T.copy()
    for _ in range(100):
        # The cavity: what the prior and the child's other forms say about this form's ability.
        precision = 1 / normal.variance - normal.precision
        pull = normal.mean / normal.variance - normal.pull
        weights = POWERS[:, 1:] @ [sd * (pull - precision * centre), -precision * sd**2 / 2]
        weights += log_likelihood
        peak = weights.max(axis=0)
        weights -= peak
        np.exp(np.maximum(weights, -100, out=weights), out=weights)  # denormals are slow
        total, first, second = POWERS.T @ weights
        mean = centre + sd * first / total
        variance = sd**2 * np.maximum(second / total - (first / total) ** 2, 0.01)
        site = np.maximum(1 / variance - precision, 0)
        variance = 1 / (precision + site)
        error = np.abs(mean - normal.mean) / sd + np.abs(variance / normal.variance - 1)
        normal = Normal(visits, site, mean / variance - pull)
        if error.max() < TOLERANCE:
            break

    # The log integral of the sites, and for each form what its true likelihood adds to its site.
    of_sites = (np.log(normal.passed) + normal.pull * normal.mean) / 2
    of_sites -= np.log(normal.determinant) / 2 / np.bincount(visits.child)[visits.child]
    true = peak + np.log(total * sd) + centre * (pull - precision * centre / 2)
    added = true - (np.log(2 * np.pi * variance) + mean**2 / variance) / 2
    return visits.by_child(of_sites + added), normal, at.spread((weights * counts / total).T)


class GrowthLikelihood(Likelihood):
    """The log-likelihood with one integral for each child. With no loadings there is none."""

    def prior(self, searched: Array) -> Array:
        """Kinds × 4: the mean ability, its loadings and the SD of its wobble."""
        wobble = np.full(len(self.ages), self.ability.wobble(searched))
        return np.column_stack([self._line(self.ages, searched), wobble])

    def _line(self, ages: Array, searched: Array) -> Array:
        mean = self.ability.at(ages, self.ability.values(searched), self.predictors)[0]
        return np.column_stack([mean, self.ability.loadings(ages, searched, self.predictors)])

    def posteriors(self, x: Array) -> Iterator[Posterior]:
        """A child's log integral is split among their forms, each taking its own share of fit."""
        searched, difficulty, slopes = self.split(x)
        step = 0.25 if self.cells.said is None else 0.125
        reach = np.minimum(REACH / slopes, 60)
        ends = (difficulty - reach).min() / step, (difficulty + reach).max() / step
        grid = step * np.arange(np.floor(ends[0]), ends[1])
        p, by_word = logistic(grid, difficulty, slopes)

        # Ability, level and slope, each as a constant and two loadings.
        level, later = (
            self._line(np.full(len(self.ages), REFERENCE_AGE * times), searched)
            for times in (1, np.e)
        )
        lines = np.stack([self._line(self.ages, searched), level, later - level], axis=1)
        lines = lines if self.ability.follows_children else lines[:, :1]
        wobble = self.ability.wobble(searched)
        variance = wobble**2 + LEAST_VARIANCE
        for block in self.cells.blocks:
            table, line = block.lists.over_words(by_word), lines[self.kind[block.cells]]
            child = self.cells.children[block.cells] - self.cells.children[block.cells.start]
            score, counts = self.cells.scores(block, slopes), self.cells.counts[block.cells]
            loadings = line[:, 0, 1:].T.copy()
            visits = Visits(child, block.list_of_cell, score, line[:, 0, 0], loadings, variance)
            value, normal, mass = _integrate(visits, counts, grid, table)

            means = line[:, :, 0] + np.einsum("fqi,if->fq", line[:, :, 1:], normal.traits)
            means[:, 0] = visits.means + normal.mean
            on_traits = line[:, :, 1:].copy()
            on_traits[:, 0] *= normal.passed[:, None]
            covariance = on_traits @ normal.covariance.T @ on_traits.transpose(0, 2, 1)
            covariance[:, 0, 0] = normal.variance
            own = score * means[:, 0] - Lookup(grid, table, visits.rows, means[:, 0]).value()
            value = own + ((value - visits.by_child(own)) / np.bincount(child))[child]
            expected = block.lists.over_lists(mass) * p
            by_prior = normal.gradient(wobble)
            yield Posterior(block.cells, value, means, covariance, by_prior, grid, p, expected)

    def curvature(self, x: Array) -> Array:
        """Roughly the information on ability's parameters, from the spread of children's scores."""
        if not self.ability.follows_children:
            return super().curvature(x)
        by_prior = np.vstack([part.by_prior for part in self.posteriors(x)])
        effects = derivative(self.prior, self.split(x)[0])[:, self.kind]
        by_form = np.einsum("kfi,fi->kf", effects, by_prior)
        scores = np.array([np.bincount(self.cells.children, row) for row in by_form])
        information = scores @ scores.T
        if "wobble_sd" in self.ability.names:  # its scores vanish where it does
            at = self.ability.names.index("wobble_sd")
            information[at, at] += len(self.kind) / 2
        return information


def likelihood(ability: Ability, cells: Cells) -> Likelihood:
    """The likelihood that suits this account of ability."""
    alone = ability.family is not None and not ability.follows_children
    return (Likelihood if alone else GrowthLikelihood)(ability, cells)
