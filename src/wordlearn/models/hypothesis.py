"""Learners who hold one guess h for each word, and keep nothing of the alternatives.

A guess is recalled with probability r. It is kept if it is recalled and present, and otherwise
replaced by an object on the trial. At test, P(o|w) = r·[o = h] + (1 - r)/|T|.

    Propose-but-verify    r ← α for a new guess, and min(1, r + ε) for a confirmed one
    Guess-and-test        r = 1 - f, and a new guess is formed with probability s
"""

import numpy as np

from wordlearn.models.chance import keeps, pick_among, uniform
from wordlearn.models.common import among, answer_from_guess
from wordlearn.models.definition import NOTHING, Array, Model, Question, Scene, Size, Values, share

LEARNERS = 10_000  # all-or-none learners differ most, and cost least

Memory = tuple[Array, Array, Array]


def propose_but_verify_trial(memory: Memory, trial: Scene, p: Values) -> None:
    """Words left without a guess take objects that no other word on the trial holds."""
    guess, recall, free = memory
    verify(memory, trial, p.boost)
    held, n_free = trial.picks[: len(trial.words)], 0
    for o in trial.objects:
        free[n_free] = o
        n_free += not among(o, held)
    for i, w in enumerate(trial.words):
        if guess[w] == NOTHING and n_free > 0:
            j = pick_among(trial, i, free[:n_free])
            guess[w] = trial.picks[i] = free[j]
            recall[w] = p.recall
            n_free -= 1
            free[j] = free[n_free]


def guess_and_test_trial(memory: Memory, trial: Scene, p: Values) -> None:
    """Words left without a guess may take any object present."""
    guess, recall, _ = memory
    for w in trial.words:
        recall[w] = 1 - p.forget
    verify(memory, trial, 0.0)
    if len(trial.objects) == 0:
        return
    for i, w in enumerate(trial.words):
        encoded = (guess[w] == NOTHING) & (uniform(trial.rng) < p.encode)
        if encoded:
            guess[w] = trial.picks[i] = trial.objects[pick_among(trial, i, trial.objects)]


def verify(memory: Memory, trial: Scene, boost: float) -> None:
    """Keep a guess that is recalled and present, and make it easier to recall. Drop any other."""
    guess, recall, _ = memory
    for i, w in enumerate(trial.words):
        confirmed = keeps(trial, i, guess[w], recall[w] * among(guess[w], trial.objects))
        guess[w] = trial.picks[i] = guess[w] if confirmed else NOTHING
        recall[w] = min(1.0, recall[w] + boost)


def choose(memory: Memory, test: Question, p: Values, weights: Array) -> None:
    guess, recall, _ = memory
    answer_from_guess(guess[test.word], recall[test.word], test, weights)


def choose_unless_forgotten(memory: Memory, test: Question, p: Values, weights: Array) -> None:
    answer_from_guess(memory[0][test.word], 1 - p.forget, test, weights)


def start(size: Size, p: Values) -> Memory:
    """Each word's guess and its chance of being recalled, and room for a trial's free objects."""
    return np.full(size.words, NOTHING), np.zeros(size.words), np.empty(size.widest, np.int64)


propose_but_verify = Model(
    "propose-but-verify",
    propose_but_verify_trial,
    {
        "recall": share("α", "chance of recalling a new guess"),
        "boost": share("ε", "gain in recall with each confirmation"),
    },
    start,
    choose,
    title="Propose-but-verify",
    family="hypothesis-testing",
    learners=LEARNERS,
    particles=128,
    source="Trueswell, Medina, Hafri & Gleitman (2013)",
)
guess_and_test = Model(
    "guess-and-test",
    guess_and_test_trial,
    {
        "encode": share("s", "chance of forming a guess"),
        "forget": share("f", "chance of failing to recall a guess"),
    },
    start,
    choose_unless_forgotten,
    title="Guess-and-test",
    family="hypothesis-testing",
    learners=LEARNERS,
    particles=128,
    source="Medina, Snedeker, Trueswell & Gleitman (2011)",
)
