"""A model's three steps, for several learners at once. Only these are compiled for each model."""

from typing import Any, NamedTuple

from wordlearn.errors import InputError
from wordlearn.models.definition import Array, Question, Scene, Size
from wordlearn.simulate.copying import copied

# `compiling` gives each model its own copy of the steps, with these names bound.
start: Any = None
learn: Any = None
settle: Any = None
choose: Any = None
by_name: Any = None  # turns a row of values into `p`


class Learners(NamedTuple):
    """Learners who go through a list side by side. Every array has a row for each."""

    memories: Any
    rng: Array
    picks: Array
    odds: Array
    weights: Array


def begin(reference: Any, n: int, run: Any, values: Array) -> int:
    """Give the first n learners fresh memories. Returns the most room that one needs."""
    learners, p, room = dereference(reference), by_name(values), 0
    for k in range(n):
        rng = part(learners.rng, k, k + 1)
        size = Size(run.words, run.objects, run.trials, run.pairings, run.widest, rng)
        room = max(room, store(learners.memories, k, start(size, p)))
    return room


def train(reference: Any, n: int, trials: Any, labels: Array, answers: Array, values: Array) -> int:
    """Let them learn from these trials."""
    learners, p = dereference(reference), by_name(values)
    for k in range(n):
        memory, rng = load(learners.memories, learners.rng, k), part(learners.rng, k, k + 1)
        all_picks, odds = row(learners.picks, k), row(learners.odds, k)
        for t in range(len(trials)):
            trial = trials[t]
            words = part(labels, trial.first_word, trial.last_word)
            objects = part(labels, trial.first_object, trial.last_object)
            cues = part(labels, trial.last_object, trial.last_cue)
            given = part(answers, trial.first_word, trial.last_word)
            picks = part(all_picks, 0, len(words))
            scene = Scene(words, objects, trial.time, rng, picks, given, odds, cues)
            if learn(memory, scene, p) is not None:
                raise InputError("learn must change `memory` in place, and return nothing.")
    return 0


def ask(reference: Any, n: int, displays: Any, labels: Array, first: bool, values: Array) -> int:
    """Fill in their weights for each word of these displays, one after another."""
    learners, p, time = dereference(reference), by_name(values), displays[0].time
    for k in range(n):
        memory, weights, at = load(learners.memories, learners.rng, k), row(learners.weights, k), 0
        if first and settle(memory, time, p) is not None:
            raise InputError("settle must change `memory` in place, and return nothing.")
        for d in range(len(displays)):
            display = displays[d]
            objects = part(labels, display.first_object, display.last_object)
            for i in range(display.first_word, display.last_word):
                test, own = Question(labels[i], objects, time), part(weights, at, at + len(objects))
                if choose(memory, test, p, own) is not None:
                    raise InputError("choose must fill `weights` in place, and return nothing.")
                at += len(objects)
    return 0


# What follows is how plain Python does it. `machine` has the compiled form of each.


def call(step: Any, arguments: tuple) -> int:
    return step(*arguments)


def refer_to(learners: Learners) -> Any:
    return learners


def dereference(reference: Any) -> Learners:
    return reference


def part(values: Any, first: int, last: int) -> Any:
    return values[first:last]


def row(table: Array, k: int) -> Array:
    return table[k]


def store(memories: Any, k: int, memory: Any) -> int:
    memories[k] = memory
    return 0


def load(memories: Any, streams: Array, k: int) -> Any:
    return memories[k]


def clone(memories: Any, streams: Array, source: int, target: int, room: int) -> None:
    memories[target] = copied(memories[source], streams, target)
