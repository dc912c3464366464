"""Frank, Goodman & Tenenbaum (2009): infer a lexicon, and what each speaker meant to name.

A lexicon L is a set of word-object links, with prior ∝ exp(-α|L|). A word said without referring
has chance q(w) ∝ κ if it is linked and ∝ 1 if not. An object is named with chance r(w|o), which is
uniform over its words, or q(w) if it has none. A trial's likelihood is the mean, over all subsets
J of its objects, of Π_w [γ·mean_{o∈J} r(w|o) + (1 - γ)·q(w)], with factors q(w) if J is empty.
Choices are in proportion to the links' posterior probabilities, found here by Gibbs sampling.
"""

from math import exp, log
from typing import NamedTuple

import numpy as np

from wordlearn.errors import InputError
from wordlearn.models.chance import bits, uniform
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
    share,
)

MOST_OBJECTS = 12  # on one trial: every subset of them is visited
TOO_WIDE = f"frank-goodman-tenenbaum cannot take trials with more than {MOST_OBJECTS} objects."


class Memory(NamedTuple):
    posterior: Array
    links: Array  # the chain's lexicon
    meanings: Array  # how many links each word has
    names: Array  # and each object
    heard: Array
    shown: Array  # whether each object was on each trial, and in a last column on any
    words: Array  # by trial, with their number last
    objects: Array
    scores: Array  # each trial's log-likelihood: as the lexicon stands, and with one link flipped
    naming: Array  # q(w), and then r(w|o), by position on a trial
    rng: Array


def start(size: Size, p: Values) -> Memory:
    return Memory(
        blank(size, p),
        np.zeros((size.words, size.objects), np.bool_),
        np.zeros(size.words, np.int64),
        np.zeros(size.objects, np.int64),
        np.zeros(size.words, np.bool_),
        np.zeros((size.objects, size.trials + 1), np.bool_),
        np.zeros((size.trials, size.widest + 1), np.int64),
        np.zeros((size.trials, size.widest + 1), np.int64),
        np.zeros((2, size.trials)),
        np.zeros((size.widest, size.widest + 1)),
        np.full(1, bits(size.rng)),
    )


def learn(m: Memory, trial: Scene, p: Values) -> None:
    """Keep the trial."""
    if len(trial.objects) > MOST_OBJECTS:
        raise InputError(TOO_WIDE)
    t = trial.time
    m.words[t, -1], m.objects[t, -1] = len(trial.words), len(trial.objects)
    for i, w in enumerate(trial.words):
        m.words[t, i], m.heard[w] = w, True
    for j, o in enumerate(trial.objects):
        m.objects[t, j], m.shown[o, t], m.shown[o, -1] = o, True, True


def log_likelihood(m: Memory, t: int, chatter: float, p: Values) -> float:
    """Of trial t, where `chatter` is the sum that makes q a distribution."""
    words, objects = m.words[t, : m.words[t, -1]], m.objects[t, : m.objects[t, -1]]
    total = 1.0
    for i, w in enumerate(words):
        q = m.naming[i, -1] = (p.reuse if m.meanings[w] else 1.0) / chatter
        total *= q
        for j, o in enumerate(objects):
            m.naming[i, j] = m.links[w, o] / m.names[o] if m.names[o] else q
    for subset in range(1, 1 << len(objects)):
        product = 1.0
        for i in range(len(words)):
            named, intended = 0.0, 0
            for j in range(len(objects)):
                named += m.naming[i, j] * (subset >> j & 1)
                intended += subset >> j & 1
            product *= p.reference * named / intended + (1 - p.reference) * m.naming[i, -1]
        total += product
    return log(total + 1e-300)


def rescore(m: Memory, o: int, everywhere: bool, time: int, p: Values) -> float:
    """Score the trials that show o, or all of them, and return the gain in log-likelihood."""
    chatter, gain = 0.0, 0.0
    for w in range(len(m.heard)):
        chatter += m.heard[w] * (p.reuse if m.meanings[w] else 1.0)
    for t in range(time):
        touched = everywhere or m.shown[o, t]
        m.scores[1, t] = log_likelihood(m, t, chatter, p) if touched else m.scores[0, t]
        gain += m.scores[1, t] - m.scores[0, t]
    return gain


def keep_scores(m: Memory) -> None:
    for t in range(m.scores.shape[1]):
        m.scores[0, t] = m.scores[1, t]


def flip(m: Memory, w: int, o: int) -> int:
    change = -1 if m.links[w, o] else 1
    m.links[w, o] = change > 0
    m.meanings[w] += change
    m.names[o] += change
    return change


def resample(m: Memory, w: int, o: int, time: int, p: Values) -> float:
    """Draw one link given all the others, and return the chance that it had."""
    change = flip(m, w, o)
    alters_q = m.meanings[w] == (change > 0)
    gain = rescore(m, o, alters_q, time, p) - change * p.sparsity
    chance = 1 / (1 + exp(min(-gain, 700.0)))
    if uniform(m.rng) < chance:
        keep_scores(m)
    else:
        flip(m, w, o)
    return chance if change > 0 else 1 - chance


def settle(m: Memory, time: int, p: Values) -> None:
    """Average each link's chance over the sweeps that follow a quarter as many to warm up."""
    rescore(m, 0, True, time, p)
    keep_scores(m)
    m.posterior[:] = 0
    for sweep in range(-(int(p.sweeps) // 4), int(p.sweeps)):
        for w in range(len(m.heard)):
            for o in range(len(m.names)):
                if m.heard[w] and m.shown[o, -1]:
                    m.posterior[w, o] += resample(m, w, o, time, p) * (sweep >= 0) / p.sweeps


def choose(m: Memory, test: Question, p: Values, weights: Array) -> None:
    """A link that no trial bears on has its prior probability."""
    for j, o in enumerate(test.objects):
        met = m.heard[test.word] and m.shown[o, -1]
        weights[j] = m.posterior[test.word, o] if met else 1 / (1 + exp(p.sparsity))


frank_goodman_tenenbaum = Model(
    "frank-goodman-tenenbaum",
    learn,
    {
        "sparsity": amount("α", "prior cost of a link", 0.1, 15),
        "reference": share("γ", "chance that a word refers", 1, 1),
        "reuse": Parameter(
            0.5, 0.5, limits=(1e-6, 1), symbol="κ", meaning="use of linked words without referring"
        ),
        "sweeps": Parameter(
            40, 40, integer=True, limits=(1, 1e7), symbol="S", meaning="sweeps of the sampler"
        ),
    },
    start,
    choose,
    settle,
    title="Frank–Goodman–Tenenbaum",
    family="other",
    source="Frank, Goodman & Tenenbaum (2009), as implemented in XSLmodels",
    learners=8,
    constant=("sparsity", "reference", "reuse", "sweeps"),  # they describe all the trials at once
)
