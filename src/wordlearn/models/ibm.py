"""IBM Model 1: a batch learner that keeps every trial and aligns words with objects by EM.

    C(w,o) = Σ θ(w|o) / Σ θ(w|o') over the trials that have both, and then θ(w|o) = C(w,o)/C(·,o)

After K such passes, choice is in proportion to θ(w|o)^d.
"""

from typing import NamedTuple

import numpy as np

from wordlearn.models.common import sharpened_luce
from wordlearn.models.definition import (
    Array,
    Model,
    Parameter,
    Question,
    Scene,
    Size,
    Values,
    amount,
    blank,
)


class Memory(NamedTuple):
    theta: Array  # P(word | object)
    expected: Array
    pairs: Array  # every co-occurrence: word, object, and how many objects shared the trial
    n_pairs: Array


def start(size: Size, p: Values) -> Memory:
    pairs = np.empty((size.pairings, 3), np.uint32)
    return Memory(blank(size, p), blank(size, p), pairs, np.zeros(1, np.int64))


def learn(m: Memory, trial: Scene, p: Values) -> None:
    for w in trial.words:
        for o in trial.objects:
            k = m.n_pairs[0]
            m.pairs[k, 0], m.pairs[k, 1], m.pairs[k, 2] = w, o, len(trial.objects)
            m.n_pairs[0] += 1


def settle(m: Memory, time: int, p: Values) -> None:
    """Share each word heard among its trial's objects by θ, then make θ match those shares."""
    m.theta[:] = 1
    for _ in range(int(p.iterations)):
        m.expected[:] = 0
        k = 0
        while k < m.n_pairs[0]:
            w, objects, total = m.pairs[k, 0], m.pairs[k : k + m.pairs[k, 2], 1], 0.0
            for o in objects:
                total += m.theta[w, o]
            for o in objects:
                m.expected[w, o] += m.theta[w, o] / total
            k += len(objects)
        for o in range(m.theta.shape[1]):
            total = 1e-300
            for w in range(len(m.theta)):
                total += m.expected[w, o]
            for w in range(len(m.theta)):
                m.theta[w, o] = m.expected[w, o] / total


def choose(m: Memory, test: Question, p: Values, weights: Array) -> None:
    sharpened_luce(m.theta, test, 0.0, p.sharpness, weights)


ibm_1 = Model(
    "ibm-1",
    learn,
    {
        "iterations": Parameter(
            1, 10, integer=True, limits=(1, 1000), symbol="K", meaning="passes over the trials"
        ),
        "sharpness": amount("d", "exponent of the choice rule", 0, 5),
    },
    start,
    choose,
    settle,
    title="IBM Model 1",
    family="associative",
    source="Brown, Della Pietra, Della Pietra & Mercer (1993)",
    constant=("iterations",),
)
