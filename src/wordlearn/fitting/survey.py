"""A model's output over a fixed, space-filling set of parameters.

No column depends on any result, so one survey can start the search for every fold without a leak.
"""

import threading
from collections import OrderedDict
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from wordlearn.errors import InputError
from wordlearn.experiment import Experiment
from wordlearn.fitting.losses import SQUARED, Engine, Loss
from wordlearn.fitting.surrogate import Surrogate, smooth
from wordlearn.models.definition import Array, Model

EFFORT = 4  # a stochastic model's survey simulates this many times its usual number of learners
MOST_PREDICTIONS = 30_000_000  # with very many items, fewer points keep a survey within memory
KEPT = 3
LARGE = 2_000_000  # predictions; such a survey is not kept beside a later one

_surveys: OrderedDict[str, Future] = OrderedDict()
_lock = threading.Lock()


class Survey(NamedTuple):
    positions: Array  # in the unit cube of the free parameters
    predictions: Array  # smoothed, if there is a surrogate
    surrogate: Surrogate | None  # for a stochastic model's predictions
    owners: Array  # each column's condition, as a place in `names`
    names: list[str]

    def of(self, names: list[str]) -> "Survey":
        """The survey cut down to some conditions."""
        wanted = set(names)
        columns = np.flatnonzero(np.array([name in wanted for name in self.names])[self.owners])
        return self._replace(
            predictions=self.predictions[:, columns],
            surrogate=self.surrogate.of(columns) if self.surrogate else None,
            owners=self.owners[columns],
        )


def survey(
    model: Model, data: Experiment, loss: Loss = SQUARED, seed: int = 0, key: str | None = None
) -> Survey:
    """The survey, made once however many threads ask for it. `key` stands for model and data."""
    key = f"{key or (loss.engine(model, data).behaviour(), data.key)} {loss} {seed}"
    with _lock:
        if first := key not in _surveys:
            for name in [name for name, made in _surveys.items() if _is_large(made)]:
                del _surveys[name]
        pending = _surveys.setdefault(key, Future())
        _surveys.move_to_end(key)
        if len(_surveys) > KEPT:
            _surveys.popitem(last=False)
    if first:
        try:
            pending.set_result(_make(model, data, loss, seed))
        except BaseException as error:
            with _lock:
                _surveys.pop(key, None)
            pending.set_exception(error)
    return pending.result()


def _is_large(made: Future) -> bool:
    return made.done() and not made.exception() and made.result().predictions.size > LARGE


def scatter(n: int, dimensions: int, rng: np.random.Generator) -> Array:
    """Evenly spread points in the unit cube, a few of them on its faces, where optima often lie."""
    points = qmc.Sobol(dimensions, rng=rng).random_base2(int(np.log2(n)))
    return np.clip(1.04 * points - 0.02, 0, 1)


def simulate_at(engine: Engine, positions: Array, effort: float, rng: np.random.Generator) -> Array:
    """The output from `effort` times the model's usual learners, shared among the positions.

    Every position has learners of its own, so that smoothing averages their noise away, and
    their seeds lie far from those of any run that is reported.
    """
    model, seeds = engine.model, rng.integers(2**32, 2**63, len(positions))
    each = max(1, int(effort * model.learners) // len(positions))
    return engine(model.at(positions), each, seeds)


def divergence(model: Model) -> InputError:
    return InputError(
        f"{model.name} diverges on these trials at every parameter set tried: its choice "
        "weights are negative or not finite."
    )


def _make(model: Model, data: Experiment, loss: Loss, seed: int) -> Survey:
    engine, rng, d = loss.engine(model, data), np.random.default_rng(seed), len(model.free)
    n = min(16 * 4**d, 512 if engine.stochastic else 1024)
    n = max(16, min(n, MOST_PREDICTIONS // engine.width))
    positions = scatter(n, d, rng) if d else np.empty((1, 0))
    predictions = simulate_at(engine, positions, EFFORT, rng)
    finite = np.isfinite(predictions).all(axis=1)
    if not finite.any():
        raise divergence(model)
    surrogate = None
    if engine.stochastic and d:
        surrogate = smooth(positions, predictions)
        predictions[finite] = surrogate(positions[finite])
        predictions.clip(0, 1, out=predictions, where=finite[:, None])
    names = [c.name for c in data]
    owners = np.repeat(np.arange(len(data)), [len(c.tests) for c in data])
    if predictions.shape[1] > len(owners):  # a column for each alternative
        owners = np.repeat(owners, data.items()["alternatives"].to_numpy(int))
    return Survey(positions, predictions, surrogate, owners, names)
