"""Response rules, which change how a learner answers and leave what it learns alone.

With P(o|w) the learner's own chance of choosing o for w, an answer is in proportion to

    power      P(o|w)^d
    exclusion  P(o|w)·exp(-ν·Σ P(o|v)), summed over the other words heard so far, each of which
               chooses among all the objects seen so far
    repeat     (1 - ρ)·P(o|w), and ρ more for the word's last answer if that is on offer

Rules stack from left to right, as in "baseline+power+exclusion". A learner that keeps a guess
answers training trials with it, so the first two touch only its tests and `repeat` does not apply.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from math import exp
from typing import Any, NamedTuple

import numpy as np

from wordlearn.errors import InputError
from wordlearn.models.chance import answer
from wordlearn.models.common import among, quick_exp, quick_log
from wordlearn.models.definition import (
    NOTHING,
    Array,
    Model,
    Parameter,
    Question,
    Scene,
    Size,
    Values,
    amount,
    share,
)

UNTOUCHED = -3  # in `picks`, to see whether the learner writes its own there


def normalise(weights: Array) -> None:
    """Turn weights into chances. Negative ones stay negative, for the loop to report."""
    total = 0.0
    for j in range(len(weights)):
        total += abs(weights[j])
    for j in range(len(weights)):
        weights[j] = 1 / len(weights) if total < 1e-300 else weights[j] / total


def power(learner: Model) -> Model:
    """Sharpen or flatten the learner's choices."""
    own = learner.choose

    def choose(memory: Any, test: Question, p: Values, weights: Array) -> None:
        own(memory, test, p, weights)
        normalise(weights)
        for j in range(len(weights)):
            chance = weights[j]
            weights[j] = quick_exp(p.exponent * quick_log(chance)) if chance > 0 else chance

    exponent = amount("d", "exponent of the choice rule", 0.05, 20)
    return _extended(learner, "power", {"exponent": exponent}, choose=choose)


class Names(NamedTuple):
    heard: Array
    seen: Array  # the objects seen so far, in order of appearance
    place: Array  # each object's position in `seen`, and last how many have been seen
    naming: Array  # P(o|v), by that position, with a last row for the sum over words
    values: Array  # the parameters under which that was found


def differ(values: Array, p: Values) -> bool:
    """In any parameter but the lapse rate, which is last."""
    found = False
    for k in range(len(p) - 1):
        found |= values[k] != p[k]
    return found


def exclusion(learner: Model) -> Model:
    """Avoid the objects that other words name."""
    own_start, own_learn, own_settle, own = _steps(learner)

    def start(size: Size, p: Values) -> tuple[Any, Names]:
        place = np.full(size.objects + 1, NOTHING)
        place[-1] = 0
        heard, seen = np.zeros(size.words, np.bool_), np.zeros(size.objects, np.int64)
        naming = np.zeros((size.words + 1, size.objects))
        return own_start(size, p), Names(heard, seen, place, naming, np.zeros(len(p)))

    def learn(memory: tuple[Any, Names], trial: Scene, p: Values) -> None:
        own_learn(memory[0], trial, p)
        names = memory[1]
        for w in trial.words:
            names.heard[w] = True
        for o in trial.objects:
            if names.place[o] == NOTHING:
                names.seen[names.place[-1]], names.place[o] = o, names.place[-1]
                names.place[-1] += 1

    def settle(memory: tuple[Any, Names], time: int, p: Values) -> None:
        own_settle(memory[0], time, p)
        name_everything(memory, time, p)

    def name_everything(memory: tuple[Any, Names], time: int, p: Values) -> None:
        names = memory[1]
        for k in range(len(p)):
            names.values[k] = p[k]
        seen = names.seen[: names.place[-1]]
        names.naming[-1, : len(seen)] = 0
        for v in range(len(names.heard)):
            if names.heard[v] and len(seen) > 0:
                chances = names.naming[v, : len(seen)]
                chances[:] = 0
                own(memory[0], Question(v, seen, time), p, chances)
                normalise(chances)
                for k in range(len(seen)):
                    names.naming[-1, k] += chances[k]

    def choose(memory: tuple[Any, Names], test: Question, p: Values, weights: Array) -> None:
        if differ(memory[1].values, p):
            name_everything(memory, test.time, p)
        own(memory[0], test, p, weights)
        normalise(weights)
        naming, place = memory[1].naming, memory[1].place
        for j, o in enumerate(test.objects):
            if place[o] != NOTHING:
                weights[j] *= exp(
                    -p.avoidance * (naming[-1, place[o]] - naming[test.word, place[o]])
                )

    avoidance = amount("ν", "avoidance of the objects that other words name", 0, 10)
    steps = {"start": start, "learn": learn, "settle": settle, "choose": choose}
    return _extended(learner, "exclusion", {"avoidance": avoidance}, **steps)


def repeat(learner: Model) -> Model:
    """Give a word the same answer as last time, whatever has been learned since."""
    own_start, own_learn, own_settle, own = _steps(learner)

    def start(size: Size, p: Values) -> tuple[Any, Array, Array]:
        return own_start(size, p), np.full(size.words, NOTHING), np.empty(size.widest)

    def settle(memory: tuple[Any, Array, Array], time: int, p: Values) -> None:
        own_settle(memory[0], time, p)

    def choose(memory: tuple[Any, Array, Array], test: Question, p: Values, weights: Array) -> None:
        own(memory[0], test, p, weights)
        normalise(weights)
        last = memory[1][test.word]
        if among(last, test.objects):
            for j, o in enumerate(test.objects):
                weights[j] = (1 - p.repetition) * weights[j] + p.repetition * (o == last)

    def learn(memory: tuple[Any, Array, Array], trial: Scene, p: Values) -> None:
        weights = memory[2][: len(trial.objects)]
        if len(weights) > 0:
            settle(memory, trial.time, p)
            for i, w in enumerate(trial.words):
                weights[:] = 0
                choose(memory, Question(w, trial.objects, trial.time), p, weights)
                memory[1][w] = trial.objects[answer(trial, i, weights)]
                trial.picks[i] = UNTOUCHED
        own_learn(memory[0], trial, p)
        for i, w in enumerate(trial.words):
            if len(weights) > 0 and trial.picks[i] != UNTOUCHED:
                raise InputError(
                    "The rule `repeat` is for learners that keep no guess of their own."
                )
            trial.picks[i] = memory[1][w]

    repetition = share("ρ", "chance of repeating the word's last answer")
    steps = {"start": start, "learn": learn, "settle": settle, "choose": choose}
    return _extended(learner, "repeat", {"repetition": repetition}, **steps)


RULES = {"power": power, "exclusion": exclusion, "repeat": repeat}


@lru_cache(256)
def with_rules(learner: Model, *rules: str) -> Model:
    """A learner that answers by other response rules.

    Parameters
    ----------
    learner
        Any model, your own included.
    *rules
        Names among "power", "exclusion" and "repeat", applied in that order of writing.

    Returns
    -------
    Model
        Named as in "baseline+power", with one more parameter for each rule.
    """
    for rule in rules:
        if rule not in RULES:
            raise InputError(f"There is no response rule {rule!r}. The rules: {', '.join(RULES)}.")
        learner = RULES[rule](learner)
    return learner


def _steps(learner: Model) -> tuple[Callable, Callable, Callable, Callable]:
    return learner.start, learner.learn, learner.settle, learner.choose


def _extended(learner: Model, rule: str, parameters: dict[str, Parameter], **steps: Any) -> Model:
    for name in parameters.keys() & learner.parameters.keys():
        raise InputError(
            f"{learner.name} already has a parameter {name!r}, which {rule} would add."
        )
    return replace(
        learner,
        name=f"{learner.name}+{rule}",
        title=f"{learner.title} + {rule}",
        parameters={**learner.parameters, **parameters},
        **steps,
    )
