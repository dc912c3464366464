"""The chances of each single answer and of its target, where the likelihood has whole trials."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wordlearn.experiment import Answer
from wordlearn.models.definition import NOTHING, Array, Model
from wordlearn.simulate.answering import GIVEN, TARGET
from wordlearn.simulate.engine import Engine
from wordlearn.simulate.plan import Plan, Run

COLUMNS = ["participant", "condition", "trial", "word", "response", "target"]
COLUMNS += ["p_response", "p_target", "phase"]
LEAST = 1e-300  # in place of a chance of 0, as in the likelihood

Scored = dict[int, Answer]  # a trial's scored answers, by their words' places in the plan


def word_by_word(
    model: Model,
    plan: Plan,
    runs: Sequence[Run],
    columns: Sequence[Mapping[int, int]],
    parameters: Mapping[str, Any],
    particles: int,
    seed: int,
) -> pd.DataFrame:
    """A row for each scored answer. `plan` and `columns` are what `make_plan` made of the runs."""
    firsts = plan.runs["first_trial"].tolist()
    scored = [_scored(run, plan.trials[first:]) for run, first in zip(runs, firsts, strict=True)]
    engine = Engine(model, plan._replace(answers=plan.answers.copy()), "by word")
    engine.supposed = np.column_stack([plan.answers, np.full_like(plan.answers, NOTHING)])
    for run, trials in zip(runs, scored, strict=True):
        for t, answers in trials.items():
            objects = list(dict.fromkeys(run.trials[t].objects))
            for place, answer in answers.items():
                if answer.target in objects and answer.target != answer.choice:
                    engine.supposed[place, TARGET] = objects.index(answer.target)
    engine.word_chances = np.zeros(engine.supposed.shape)
    totals = engine.checked(parameters, particles, seed)[0]
    rows: list[tuple] = []
    for run, first, trials, places in zip(runs, firsts, scored, columns, strict=True):
        who = run.people[0].name, run.condition.name
        for t, answers in sorted(trials.items()):
            likelihood = totals[plan.trials["out"][first + t]]
            rows += [(*who, *row) for row in _training(answers, engine.word_chances, likelihood)]
        rows += _tests(run, places, totals)
    return pd.DataFrame(rows, columns=COLUMNS)


def _scored(run: Run, displays: Array) -> dict[int, Scored]:
    trials: dict[int, Scored] = defaultdict(dict)
    for answer in run.answers:
        if answer.scored:
            position = list(dict.fromkeys(run.trials[answer.trial].words)).index(answer.word)
            trials[answer.trial][int(displays["first_word"][answer.trial]) + position] = answer
    return trials


def _training(answers: Scored, chances: Array, likelihood: float) -> Iterator[tuple]:
    """Each word's chances are ratios of the chances of the trial's answers so far."""
    earlier, likelihood = 1.0, max(likelihood, LEAST)
    for place, answer in sorted(answers.items()):
        # Particles' noise must not make one more answer raise the chance of them all.
        so_far = max(min(chances[place, GIVEN], earlier), likelihood)
        p_response = so_far / earlier
        if answer.target is None:
            p_target = np.nan
        elif answer.target == answer.choice:
            p_target = p_response
        else:
            p_target = max(0.0, min(chances[place, TARGET] / earlier, 1 - p_response))
        labels = answer.word, answer.choice, answer.target
        yield answer.trial, *labels, p_response, p_target, "training"
        earlier = so_far


def _tests(run: Run, places: Mapping[int, int], totals: Array) -> Iterator[tuple]:
    for person in run.people:
        for given in person.responses:
            if given.correct is None:
                continue
            test, first = run.condition.tests[given.test], places[given.test]
            p_target = totals[first + test.alternatives.index(test.target)]
            if given.choice in test.alternatives:
                p_response = totals[first + test.alternatives.index(given.choice)]
            else:  # only right or wrong is known
                p_response = p_target if given.correct else 1 - p_target
            labels = test.word, test.target if given.correct else given.choice, test.target
            yield person.name, run.condition.name, given.test, *labels, p_response, p_target, "test"
