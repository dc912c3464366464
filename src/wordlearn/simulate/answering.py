"""Answers during training: a simulated learner gives them, or particles follow a person's.

A learner that keeps a guess answers with its pick, and any other draws from its response rule
before it learns. A lapse replaces the answer with any object shown, and leaves the pick alone.
"""

from typing import Any

import numpy as np

from wordlearn.models.chance import CHANCES, LAPSE, RATIO, below, draw, uniform
from wordlearn.models.definition import NOTHING, Array
from wordlearn.simulate.loop import CHOOSES, LEARNER, ROOM, Steps, Workspace, ask_about_trial, total
from wordlearn.simulate.plan import Plan
from wordlearn.simulate.steps import Learners, call, clone, part, row

UNASKED = -2  # in `picks`: the model keeps no guess of its own
GIVEN, TARGET = range(2)  # in the workspace's `supposed` and `word_chances`
RESAMPLE_BELOW = 0.5  # the effective share of the particles


def name_objects(
    plan: Plan,
    steps: Steps,
    learners: Learners,
    work: Workspace,
    n: int,
    trial: Any,
    values: Array,
    _: Array,
) -> bool:
    """Let one learner answer each word and learn, and note the positions that it named."""
    given, shown = trial[0], work.stage[0]
    lay_out(plan, given, work)
    words, objects = shown.last_word, part(work.staged, shown.first_object, shown.last_object)
    m, rng = len(objects), learners.rng
    asked = given.asked != 0 or not work.changed_by_answering
    if asked:
        ask_about_trial(steps, learners, 1, work.stage, work.staged, values)
    learn(steps, learners, 1, work.stage, work.staged, plan.answers, values)
    work.callbacks[given.time, 0] = work.callbacks[given.time, 1] = NOTHING
    if m == 0 or not asked:
        return True
    for i in range(words):
        weights, position = part(row(learners.weights, 0), i * m, (i + 1) * m), NOTHING
        if np.isnan(total(weights)):
            raise FloatingPointError
        if learners.picks[0, i] == UNASKED:
            position = draw(rng, weights)
        for j in range(m):
            if objects[j] == learners.picks[0, i]:
                position = j
        lapses = learners.odds[0, CHANCES + i] < 0 and values[-1] > 0 and uniform(rng) < values[-1]
        if position == NOTHING or lapses:
            position = int(below(rng, m))
        work.named[work.notes[LEARNER], given.first_word + i] = position
        if i == 0:
            work.callbacks[given.time, 1] = objects[position]
            if m > 1:
                work.callbacks[given.time, 0] = objects[(position + 1 + below(rng, m - 1)) % m]
    return True


def lay_out(plan: Plan, trial: Any, work: Workspace) -> None:
    """Stage the words, the object called back for this learner, the other objects and the cues."""
    shown, at, recalled = work.stage[0], 0, NOTHING
    for i in range(trial.first_word, trial.last_word):
        work.staged[at], at = plan.labels[i], at + 1
    shown.last_word = shown.first_object = at
    if trial.callback != NOTHING:
        recalled = work.callbacks[trial.callback, trial.guessed]
    if recalled != NOTHING:
        work.staged[at], at = recalled, at + 1
    for j in range(trial.first_object, trial.last_object):
        if plan.labels[j] != recalled:
            work.staged[at], at = plan.labels[j], at + 1
    shown.last_object = at
    for j in range(trial.last_object, trial.last_cue):
        work.staged[at], at = plan.labels[j], at + 1
    shown.last_cue, shown.time = at, trial.time


def learn(
    steps: Steps,
    learners: Learners,
    n: int,
    trial: Any,
    labels: Array,
    answers: Array,
    values: Array,
) -> None:
    for k in range(n):
        learners.odds[k, RATIO], learners.odds[k, LAPSE] = 1.0, values[-1]
        for i in range(trial[0].last_word - trial[0].first_word):
            learners.picks[k, i], learners.odds[k, CHANCES + i] = UNASKED, -1.0
    call(steps.train, (steps.learners, n, trial, labels, answers, values))


def follow_answers(
    plan: Plan,
    steps: Steps,
    learners: Learners,
    work: Workspace,
    n: int,
    trial: Any,
    values: Array,
    found: Array,
) -> bool:
    """Record the chance of the person's scored answers, and reweight the particles by them all.

    Response rules are not consulted until a learner turns out to need them. Then it returns False.
    """
    shown, lapse = trial[0], values[-1]
    answers = part(plan.answers, shown.first_word, shown.last_word)
    objects = part(plan.labels, shown.first_object, shown.last_object)
    m, answered = len(objects), False
    for i in range(len(answers)):
        answered |= answers[i] != NOTHING
    consulted = (
        shown.asked != 0 if work.changed_by_answering else answered and work.notes[CHOOSES] != 0
    )
    if consulted:
        ask_about_trial(steps, learners, n, trial, plan.labels, values)
    learn(steps, learners, n, trial, plan.labels, plan.answers, values)
    if not answered:
        return True
    chance, evidence, even = 0.0, 0.0, lapse / m
    for k in range(n):
        scored, unscored = work.shares[k] * learners.odds[k, RATIO], 1.0
        for i in range(len(answers)):
            if answers[i] == NOTHING:
                continue
            pick, likelihood = learners.picks[k, i], learners.odds[k, CHANCES + i]
            if likelihood < 0 and pick == UNASKED:
                if not consulted:
                    work.notes[CHOOSES] = True
                    return False
                weights = part(row(learners.weights, k), i * m, (i + 1) * m)
                likelihood = (1 - lapse) / total(weights) * weights[answers[i]] + even
            elif likelihood < 0:
                present = False
                for j in range(m):
                    present |= objects[j] == pick
                likelihood = even + (1 - lapse) * (
                    objects[answers[i]] == pick if present else 1 / m
                )
            if plan.scored[shown.first_word + i]:
                scored *= likelihood
            else:
                unscored *= likelihood
        chance += scored
        learners.odds[k, RATIO] = scored * unscored
        evidence += scored * unscored
    if shown.out != NOTHING:
        found[shown.out] = chance
    if n > 1 and evidence > 0:  # an impossible answer leaves nothing to choose among them by
        squares = 0.0
        for k in range(n):
            work.shares[k] = learners.odds[k, RATIO] / evidence
            squares += work.shares[k] * work.shares[k]
        if squares * n * RESAMPLE_BELOW > 1:
            resample(learners, work, n)
    return True


def follow_each_word(
    plan: Plan,
    steps: Steps,
    learners: Learners,
    work: Workspace,
    n: int,
    trial: Any,
    values: Array,
    found: Array,
) -> bool:
    """`follow_answers`, after trying the trial with its scored answers cut off at each word.

    That asks nothing of how a model reaches its answers. It writes to the plan's answers, and
    sets particles aside in a second n rows of `learners`.
    """
    shown = trial[0]
    for place in range(shown.first_word, shown.last_word):
        for which in (GIVEN, TARGET):
            if not plan.scored[place] or work.supposed[place, which] == NOTHING:
                continue
            for later in range(place + 1, shown.last_word):
                if plan.scored[later]:
                    plan.answers[later] = NOTHING
            plan.answers[place] = work.supposed[place, which]
            copy_particles(learners, work, n, 0, n)
            finished = follow_answers(plan, steps, learners, work, n, trial, values, found)
            copy_particles(learners, work, n, n, 0)
            work.word_chances[place, which] = found[shown.out]
            for later in range(place, shown.last_word):
                plan.answers[later] = work.supposed[later, GIVEN]
            if not finished:
                return False
    return follow_answers(plan, steps, learners, work, n, trial, values, found)


def copy_particles(learners: Learners, work: Workspace, n: int, source: int, target: int) -> None:
    for k in range(n):
        clone(learners.memories, learners.rng, source + k, target + k, work.notes[ROOM])
        work.shares[target + k] = work.shares[source + k]
        if n > 1:  # a lone learner's draws must show, since they call for more particles
            learners.rng[target + k] = learners.rng[source + k]


def resample(learners: Learners, work: Workspace, n: int) -> None:
    """Systematic resampling in place: a particle with no offspring gives its room to a copy."""
    running, born = uniform(learners.rng), 0
    for k in range(n):
        running += work.shares[k] * n
        work.offspring[k] = (n if k == n - 1 else min(int(running), n)) - born
        born += work.offspring[k]
        work.shares[k] = 1 / n
    parent = 0
    for k in range(n):
        if work.offspring[k] == 0:
            while work.offspring[parent] < 2:
                parent += 1
            work.offspring[parent] -= 1
            clone(learners.memories, learners.rng, parent, k, work.notes[ROOM])
