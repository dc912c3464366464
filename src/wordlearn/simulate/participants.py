"""Simulated people, with every answer that real ones would give."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from wordlearn.errors import InputError
from wordlearn.experiment import Answer, Condition, Experiment, Person, Response, Trial
from wordlearn.models import ModelLike, get_model
from wordlearn.models.definition import Model
from wordlearn.simulate.engine import Engine
from wordlearn.simulate.plan import Run, make_plan

MOST_ROWS = 5_000_000


def simulated(
    model: ModelLike,
    data: Experiment,
    participants: int | None,
    parameters: Mapping[str, Any],
    seed: int = 0,
) -> Experiment:
    """The experiment with `participants` new people in each condition, or one for each real one.

    They take the real people's lists, tests and attributes in turn, and answer wherever those
    did. In a design with no results they answer wherever there is a target or, if there is
    neither a target nor a test, on every trial. A parameter may have a value for each setting.
    """
    if participants is not None and participants < 1:
        raise InputError(f"The number of participants must be 1 or more, not {participants}.")
    sizes = [participants or len(c.people) or round(c.sample_size or 1) for c in data]
    rows = sum(n * (len(c.trials) + 1) for n, c in zip(sizes, data, strict=True))
    if rows > MOST_ROWS:
        raise InputError(f"That would be {rows:,} trials, and the limit is {MOST_ROWS:,}.")
    people = [person for c in data for person in c.people]
    planned = not any(c.responses for c in data) and not any(
        answer.choice for person in people for answer in person.answers
    )
    numbers: dict[tuple[str, int], int] = {}  # the same person in two conditions stays one
    runs = []
    for c, size in zip(data, sizes, strict=True):
        assigned = any(person.responses for person in c.people)
        for i in range(size):
            turn, place = divmod(i, len(c.people) or 1)
            real = c.people[place] if c.people else Person(f"\0{c.cohort or c.name}", c.trials)
            name = f"p{numbers.setdefault((real.name, turn), len(numbers) + 1)}"
            person = _asked(replace(real, name=name), c, planned, assigned)
            alone = replace(c, name=f"{c.name} {name}", trials=person.trials, people=())
            runs.append(Run(alone, person.trials, [person], [r.test for r in person.responses]))
    plan, columns = make_plan(runs, whole=True)
    engine, rng = Engine(get_model(model), plan, "naming"), np.random.default_rng(abs(seed))
    chances, named = engine.checked(parameters, 1, seed)[0], engine.named[0].tolist()
    first_words, done = plan.trials["first_word"].tolist(), []
    for run, first, places in zip(runs, plan.runs["first_trial"].tolist(), columns, strict=True):
        person, answers, responses = run.people[0], [], []
        for slot in person.answers:
            words, objects = _shown(run.trials[slot.trial])
            if objects and (planned or slot.choice is not None):
                position = named[first_words[first + slot.trial] + words.index(slot.word)]
                slot = replace(slot, choice=objects[position])
            answers.append(slot)
        for asked, luck in zip(person.responses, rng.random(len(run.tests)), strict=True):
            k = asked.test
            test = run.condition.tests[k]
            running = chances[places[k] : places[k] + len(test.alternatives)].cumsum()
            choice = test.alternatives[running.searchsorted(luck * running[-1], "right")]
            responses.append(
                Response(person.name, k, choice == test.target, choice, asked.attributes)
            )
        done.append(replace(person, answers=tuple(answers), responses=tuple(responses)))
    ends = np.cumsum(sizes)
    conditions = (c.with_people(done[e - n : e]) for c, n, e in zip(data, sizes, ends, strict=True))
    return Experiment(f"simulated {data.name}", tuple(conditions), data.listing)


def training_accuracies(
    model: Model, data: Experiment, parameters: Mapping[str, float], learners: int | None, seed: int
) -> pd.DataFrame:
    """Predicted and observed accuracy for each word and target of training, over its trials."""
    runs = [
        Run(replace(c, name=f"{c.name} {p.name}", trials=p.trials), p.trials, [p], ())
        for c in data
        for p in c.people
    ]
    plan, _ = make_plan(runs, whole=False)
    names, first_words, rows = (
        [c.name for c in data for _ in c.people],
        plan.trials["first_word"],
        [],
    )
    for name, run, first in zip(names, runs, plan.runs["first_trial"], strict=True):
        for slot in (a for a in run.people[0].answers if a.scored):
            words, objects = _shown(run.trials[slot.trial])
            if slot.target in objects:
                place = first_words[first + slot.trial] + words.index(slot.word)
                right = np.nan if slot.choice is None else slot.choice == slot.target
                rows.append(
                    (name, slot.word, slot.target, float(right), place, objects.index(slot.target))
                )
    if not rows:
        raise InputError(
            f"{data.name} has no test and no target in training, so no item to predict."
        )
    table = pd.DataFrame(
        rows, columns=["condition", "word", "target", "observed", "place", "right"]
    )
    engine = Engine(model, plan, "naming")
    each = -(-(model.learners if learners is None else learners) * len(data) // len(runs))
    engine.checked(parameters, each, seed)
    table["predicted"] = (engine.named[:, table["place"]] == table["right"].to_numpy()).mean(axis=0)
    return table.groupby(["condition", "word", "target"], as_index=False)[
        ["predicted", "observed"]
    ].mean()


def _shown(trial: Trial) -> tuple[list[str], list[str]]:
    """Its words and its objects, by their positions in a plan."""
    return list(dict.fromkeys(trial.words)), list(dict.fromkeys(trial.objects))


def _asked(person: Person, condition: Condition, planned: bool, assigned: bool) -> Person:
    """The person with a place for every answer that is to be simulated."""
    if not assigned:
        every = (Response(person.name, k, None) for k in range(len(condition.tests)))
        person = replace(person, responses=tuple(every))
    if planned and not (person.answers or condition.tests):
        shown = ((t, trial) for t, trial in enumerate(person.trials) if trial.objects)
        slots = (Answer(t, word, None) for t, trial in shown for word in dict.fromkeys(trial.words))
        person = replace(person, answers=tuple(slots))
    return person
