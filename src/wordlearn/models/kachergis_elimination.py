"""The Kachergis model with elimination, XSLmodels' uncfam_elimination.

A pair is known as far as q(w,o) = M(w,o)² / (M(w,·)·M(·,o)). Its support s(w,o) is the sum of q
over the trial's pairs that involve neither w nor o. With b the Kachergis model's share of
attention, M ← αM + χ·(b + εs)/(1 + εΣs). At ε = 0 it is the Kachergis model.
"""

from dataclasses import replace

import numpy as np

from wordlearn.models import kachergis
from wordlearn.models.definition import Array, Question, Scene, Size, Values, amount, luce
from wordlearn.models.kachergis import SUM, attend, reinforce
from wordlearn.models.kachergis import start as start_associating
from wordlearn.models.lanes import lanewise

Memory = tuple[kachergis.Memory, Array]


@lanewise
def start(size: Size, p: Values) -> Memory:
    """The second part is q by position on the trial, with its sums in a last row and column."""
    return start_associating(size, p), np.empty((size.widest + 1, size.widest + 1))


@lanewise
def learn(memory: Memory, trial: Scene, p: Values) -> None:
    m, q = memory
    attention = attend(m, trial, p.bias, entropies=True, familiarity=True)
    q[:] = 0
    for i, w in enumerate(trial.words):
        for j, o in enumerate(trial.objects):
            strength = m.M[w, o] + 1e-250
            by_word, by_object = max(m.words[w, SUM], strength), max(m.objects[o, SUM], strength)
            q[i, j] = (strength / by_word) * (strength / by_object)
            q[i, -1] += q[i, j]
            q[-1, j] += q[i, j]
            q[-1, -1] += q[i, j]
    total = 0.0
    for i in range(len(trial.words)):
        for j in range(len(trial.objects)):
            support = max(q[-1, -1] - q[i, -1] - q[-1, j] + q[i, j], 0.0)
            m.g[i, j] = m.g[i, j] / attention + p.elimination * support
            total += m.g[i, j]
    reinforce(m, trial, p, total, entropies=True)


@lanewise
def choose(memory: Memory, test: Question, p: Values, weights: Array) -> None:
    luce(memory[0].M, test, p, weights)


kachergis_elimination = replace(
    kachergis.kachergis,
    name="kachergis-elimination",
    learn=learn,
    parameters={
        **kachergis.kachergis.parameters,
        "elimination": amount("ε", "weight of the support from other known pairs", 0, 5),
    },
    start=start,
    choose=choose,
    title="Kachergis with elimination",
    source="XSLmodels (unpublished)",
)
