"""A model, its formulas, data and a loss, as one function of the coordinates, with its slopes."""

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, logsumexp, ndtri

from wordlearn.experiment import Experiment
from wordlearn.fitting.layout import Layout, lay_out
from wordlearn.fitting.losses import WORST, Loss
from wordlearn.fitting.regression import EFFECT, LOCATION, SHARED, SPREAD, SPREADS, Regression
from wordlearn.models.definition import Array, Model

FARTHEST = 4.0  # a z this far from 0 is on a bound of the range
POSITION_PER_Z = 0.3  # about how far one unit of z moves a parameter along its range
NARROW, WIDE = 1e-5, 0.6  # finite differences, in units of z, without noise and with it
IMPOSSIBLE = -690.0  # the log of a chance, where a model diverges for some people
FEWEST_LEARNERS = 128
HELD_AT_ONCE = 2_000_000  # chances


class Local(NamedTuple):
    """The loss near a position, in nats. The `curvature` is the one expected, as in scoring."""

    position: Array
    chances: Array
    slopes: Array  # of the chances: [coordinate, column]
    gradient: Array
    curvature: Array


class Objective:
    """`learners` are simulated learners or particles. `points` stand for people's deviations."""

    def __init__(self, regression: Regression, data: Experiment, loss: Loss) -> None:
        self.regression, self.loss, self.model = regression, loss, regression.model
        self.layout = lay_out(data, regression.headings)
        self.design = regression.design(self.layout.settings)
        self.engine = loss.engine(self.model, self.layout.data)
        self.tally = loss.tally(self.layout.data, self.engine)
        self.learners = (
            self.model.particles if loss.sequential else learners_for(self.model, self.layout)
        )
        self.points = 1
        kinds = regression.kinds
        # The distance in each coordinate that moves z by about 1.
        self.scale = np.where(kinds == SHARED, POSITION_PER_Z, 1.0)
        sizes = np.maximum(2 * self.design.std(axis=1), abs(self.design.mean(axis=1)))
        sizes = np.where(np.isin(self.design, [0, 1]).all(axis=1) | (sizes < 1e-9), 1, sizes)
        self.scale[kinds == EFFECT] = 1 / sizes[kinds == EFFECT]
        ranges = {SHARED: (0, 1), LOCATION: (-FARTHEST, FARTHEST), SPREAD: np.log(SPREADS)}
        ends = [
            ranges.get(kind, (-2 * FARTHEST * scale, 2 * FARTHEST * scale))
            for kind, scale in zip(kinds, self.scale, strict=True)
        ]
        self.low, self.high = np.array(ends, float).reshape(-1, 2).T

    @property
    def noisy(self) -> bool:
        return self.engine.stochastic

    @cached_property
    def whole_numbers(self) -> Array:
        """Which coordinates belong to a parameter that moves in steps."""
        free = self.model.free
        return np.array([free[name].integer for name, *_ in self.regression.coordinates], bool)

    def with_effort(self, learners: int, points: int) -> "Objective":
        other = copy.copy(self)
        other.learners, other.points = learners, points
        return other

    def chances(self, positions: Array, seed: int) -> Array:
        """A row for each position. All rows draw the same random numbers."""
        if self.regression.vary:
            return np.array([self._marginal(position, seed) for position in positions])
        values = self.regression.values(positions, self.design)
        seeds = np.full(len(positions), seed)
        return self.loss.chances(self.engine, values, self.learners, seeds)

    def terms(self, chances: Array) -> Array:
        """Each column's part of the loss, in nats."""
        return self.loss.nats * self.loss.terms(chances, self.tally)

    def total(self, chances: Array) -> Array:
        nats = self.terms(chances).sum(axis=-1)
        return np.where(np.isfinite(nats), nats, WORST * self.tally.answers.sum())

    def local(self, position: Array, chances: Array, seed: int) -> Local:
        """The slopes around a position whose chances are known.

        Where there is noise, the differences are wide. They are taken between chances, not their
        logarithms: the gradient then has mean zero at the true parameters, however wide they are.
        """
        wide = self.whole_numbers | self.noisy
        widths = self.scale * np.where(wide, WIDE, NARROW)
        near_a_bound = wide & ~self.whole_numbers & (self.regression.kinds == SHARED)
        widths[near_a_bound] *= 0.2 + 3.2 * (position * (1 - position))[near_a_bound]
        ahead = np.minimum(position + widths, self.high)
        behind = np.maximum(position - widths, self.low)
        at_top = ahead < position + widths
        ahead = np.where(at_top & ~wide, position, ahead)
        behind = np.where(at_top | wide, behind, position)
        ends = np.vstack([position + np.diag(end - position) for end in (ahead, behind)])
        moved = np.concatenate([ahead, behind]) != np.tile(position, 2)
        rows = np.tile(chances, (len(ends), 1))
        rows[moved] = self.chances(ends[moved], seed)
        after, before = np.split(rows, 2)
        slopes = np.nan_to_num((after - before) / (ahead - behind)[:, None])
        first, second = self.derivatives(chances)
        return Local(position, chances, slopes, slopes @ first, (slopes * second) @ slopes.T)

    def derivatives(self, chances: Array) -> tuple[Array, Array]:
        """The slope and the curvature of each column's term, in its chance."""
        chances = np.nan_to_num(chances, nan=0.5)
        hit, miss = (np.array(self.loss.derivatives(chances, hit)) for hit in (True, False))
        first, second = self.loss.nats * (self.tally.hits * hit + self.tally.misses * miss)
        return first, second

    def over_people(self, position: Array, seed: int) -> Iterator[tuple[Array, Array]]:
        """Batches of the points: their log weights, and the log chance of each answer."""
        points, weights = deviations(len(self.regression.vary), self.points)
        step = max(1, HELD_AT_ONCE // len(self.tally.hits))
        for first in range(0, len(points), step):
            own = points[first : first + step]
            positions = np.tile(position, (len(own), 1))
            values = self.regression.values(positions, self.design, own.T[:, :, None])
            seeds = seed + 2**32 * (first + np.arange(len(own)))
            logs = np.log(self.loss.chances(self.engine, values, self.learners, seeds))
            yield weights[first : first + step], np.fmax(logs, IMPOSSIBLE)

    def _marginal(self, position: Array, seed: int) -> Array:
        """Each answer's chance, given what the person's earlier ones say of her deviation."""
        person = self.tally.unit_of
        opens = np.flatnonzero(np.diff(person, prepend=-1))
        lengths = np.diff(opens, append=len(person))
        so_far = np.full(len(person), -np.inf)
        for weights, logs in self.over_people(position, seed):
            running = logs.cumsum(axis=1)
            running -= np.repeat((running - logs)[:, opens], lengths, axis=1)
            so_far = np.logaddexp(so_far, logsumexp(running + weights[:, None], axis=0))
        each = np.diff(so_far, prepend=0)
        each[opens] = so_far[opens]
        return np.exp(np.maximum(each, IMPOSSIBLE))


def learners_for(model: Model, layout: Layout) -> int:
    """The parts of a split condition share its simulated learners."""
    shared = model.learners * len(layout.original) // len(layout.data)
    return max(shared, min(model.learners, FEWEST_LEARNERS))


def deviations(dimensions: int, n: int) -> tuple[Array, Array]:
    """Evenly spread standard normal points and their log weights, reaching into the tails."""
    if not dimensions:
        return np.empty((1, 0)), np.zeros(1)
    from scipy.stats import qmc  # slow to import, and most predictions need none

    wider = 1 + 0.5 / dimensions
    points = wider * ndtri(qmc.Sobol(dimensions, scramble=False).random(n) + 0.5 / n)
    return points, log_softmax(-(points**2).sum(axis=1) * (1 - wider**-2) / 2)
