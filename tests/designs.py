"""Small experiments that the tests share."""

import equations
import numpy as np

from wordlearn import MODELS, Condition, Test, Trial


def trials(text):
    """Trials from "words | objects; words | objects"."""
    halves = (trial.split("|") for trial in text.split(";"))
    return tuple(Trial(tuple(words.split()), tuple(objects.split())) for words, objects in halves)


RANDOM = [name for name in MODELS if equations.are_random(name)]
ALL_FOUR = ("dog", "cup", "hat", "key")
TOY = Condition(
    "toy",
    trials(
        "bosa manu | dog cup; bosa regli | hat dog; manu | cup hat key;"
        "regli tanzer manu | key hat cup; tanzer bosa | dog key"
    ),
    (
        Test("bosa", "dog", ALL_FOUR),
        Test("manu", "cup", ALL_FOUR),
        Test("regli", "hat", ALL_FOUR),
        Test("tanzer", "key", ("key", "dog")),
    ),
)
TOY_A = Condition(
    "A", trials("1 2 | 1 2; 1 3 | 1 3"), tuple(Test(w, w, ("1", "2", "3")) for w in "123")
)
TOY_B = Condition("B", trials("1 | 1 2; 1 | 1 3"), (Test("1", "1", ("1", "2", "3")),))


def awkward(seed, length=14, words=5, objects=7, widest=3):
    """Random trials of every size from empty up, with tests before, during and after them.

    The last word and the last object are tested but never trained.
    """
    rng = np.random.default_rng(seed)

    def some(prefix, pool, n):
        return tuple(f"{prefix}{i}" for i in rng.permutation(pool)[:n])

    def size():
        return rng.choice(widest + 1, p=[0.1] + [0.9 / widest] * widest)

    training = [Trial(some("w", words, size()), some("o", objects, size())) for _ in range(length)]
    tests = []
    for after in (None, length // 2, 0, length - 1):
        for w in range(words + 1):
            offered = some("o", objects + 1, rng.integers(2, objects + 2))
            tests.append(Test(f"w{w}", str(rng.choice(offered)), offered, after=after))
    return Condition(f"awkward {seed}", tuple(training), tuple(tests))


def cross_situational(name, seed, words=8, widest=3, length=16):
    """Each word always comes with its object, and is tested among all the objects."""
    rng = np.random.default_rng(seed)
    widths = rng.integers(1, widest + 1, length)
    shown = [tuple(map(str, rng.permutation(words)[:n])) for n in widths]
    everything = tuple(map(str, range(words)))
    tests = tuple(Test(w, w, everything, n=30) for w in everything)
    return Condition(name, tuple(Trial(labels, labels) for labels in shown), tests)
