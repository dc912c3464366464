"""The search for one set of parameters, on test results: find the lowest of the basins."""

from typing import Any

import numpy as np

from wordlearn.fitting.losses import Engine
from wordlearn.fitting.optimise import Function, Optimum, descend, minimise
from wordlearn.fitting.record import record
from wordlearn.fitting.regression import Regression
from wordlearn.fitting.surrogate import smooth
from wordlearn.fitting.survey import scatter, simulate_at, survey
from wordlearn.fitting.task import Task
from wordlearn.models.definition import Array

GAIN = 0.003  # the share of the loss for which a box is worth moving
BOX_EFFORT = 1 / 4  # of a stochastic model's usual learners, for each box
LEAST_SMOOTHED = 1e-3  # smoothing must not make an answer impossible


def perform(task: Task, key: str | None = None) -> dict[str, Any]:
    """The fit as plain data. Tasks with one `key` have one model and experiment."""
    return record(task, Regression(task.fitted_model, {}), search(task, key))


def search(task: Task, key: str | None = None) -> Optimum:
    """Minimise the loss on the training part. The rest lends only its design, to the survey."""
    model, loss, training = task.fitted_model, task.loss, task.training.of(task.data)
    tally, rng = loss.tally(training), np.random.default_rng(task.seed)
    if not model.free:
        return Optimum(np.empty(0), True, "Nothing to fit.", 0)
    start = survey(model, task.data, loss, task.seed, key).of([c.name for c in training])
    engine = loss.engine(model, training)
    # In parts, since a loss makes several copies of what it is given.
    losses = np.concatenate([loss.of(rows, tally) for rows in np.array_split(start.predictions, 8)])
    ranked = start.positions[np.argsort(losses, kind="stable")]
    if start.surrogate is None:
        steps = [p.integer / (p.high + 1 - p.low) for p in model.free.values()]
        return minimise(lambda x: loss.of(engine(model.at(x)), tally), ranked, rng, steps)

    def of_smoothed(chances: Array) -> Array:
        least = LEAST_SMOOTHED if loss.likelihood else 0
        return loss.of(chances.clip(least, 1 - least), tally)

    rough = minimise(_through(start.surrogate, of_smoothed), ranked, rng)
    del start  # the boxes need its room
    return _close_in(engine, of_smoothed, rough, rng)


def _through(surrogate: Function, loss: Function) -> Function:
    return lambda positions: loss(surrogate(positions))


def _close_in(engine: Engine, loss: Function, rough: Optimum, rng: np.random.Generator) -> Optimum:
    """Simulate in ever smaller boxes around the optimum, smoothing afresh each time."""
    position, d = rough.position, len(rough.position)
    points, rows = np.empty((0, d)), np.empty((0, engine.width))
    radii = list(np.geomspace(0.15, 0.04, max(3, d - 3)))
    for _ in range(3 * len(radii)):
        low, high = np.maximum(position - radii[0], 0), np.minimum(position + radii[0], 1)
        cloud = low + (high - low) * scatter(16 if d < 3 else 32 if d < 6 else 64, d, rng)
        points = np.vstack([points, cloud])
        rows = np.vstack([rows, simulate_at(engine, cloud, BOX_EFFORT, rng)])
        nearby = (abs(points - position) <= 1.5 * radii[0]).all(axis=1)
        losses = _through(smooth(points[nearby], rows[nearby]), loss)
        before, (after, position) = losses(position[None])[0], descend(losses, position, low, high)
        walled = ((position <= low) & (low > 0)) | ((position >= high) & (high < 1))
        # While the box's wall holds back a real gain, the box moves on without shrinking.
        if not (walled.any() and before - after > GAIN * before):
            radii.pop(0)
        if not radii:
            message = "The optimum settled within the smallest box of simulations."
            return Optimum(position, True, message, rough.evaluations + len(points))
    message = "The optimum was still moving when the simulations ran out."
    return Optimum(position, False, message, rough.evaluations + len(points))
