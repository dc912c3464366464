"""What answers show without any model: learning curves, and what follows a right or wrong guess.

The same summaries of simulated participants show whether a model behaves as people do.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from wordlearn.experiment import Condition, Experiment, Person
from wordlearn.resampling import bootstrap

_GIVEN = ["condition", "participant", "phase", "trial", "word", "target", "choice"]
_DERIVED = ["exposure", "chance", "correct", "after", "repeat"]


def answers(data: Experiment) -> pd.DataFrame:
    """Every scored answer, in training and at test, with what led up to it.

    Parameters
    ----------
    data
        An experiment. Conditions whose people are not known give no rows.

    Returns
    -------
    DataFrame
        `condition`, `participant`, `phase`, `word`, `target`, `choice`, and:

        - `trial`: the number of earlier training trials;
        - `exposure`: the training trials on which the word has been heard, counting this one;
        - `chance`, and `correct` as 0 or 1, which is missing without a target;
        - `after`: "right" if the word's last training answer, scored or not, was this target,
          and "wrong" if it was another object;
        - `repeat`: whether that last answer was given again, where it was among the objects.
    """
    rows = [row for c in data for person in c.people for row in _answers_of(person, c)]
    kinds = {"trial": int, "exposure": int, "chance": float, "correct": float, "repeat": float}
    return pd.DataFrame(rows, columns=[*_GIVEN, *_DERIVED]).astype(kinds)


def summarise(
    rows: pd.DataFrame, by: str | Sequence[str], measure: str = "correct"
) -> pd.DataFrame:
    """The mean of a measure over answers, with a 95% interval from resampling people.

    Parameters
    ----------
    rows
        A table from `answers`, or some of its rows.
    by
        Its columns that define the groups. "exposure" gives a learning curve, and "after" the
        accuracy that follows a right and a wrong guess.
    measure
        "correct" or "repeat".

    Returns
    -------
    DataFrame
        The `by` columns, `mean`, `low`, `high` and the number of `answers`.
    """
    keys = [by] if isinstance(by, str) else list(by)
    rows = rows.dropna(subset=[*keys, measure]).reset_index(drop=True)
    groups = rows.groupby(keys)[measure]
    table = groups.agg(mean="mean", answers="size")
    ends = [_interval(values, rows.loc[values.index, "participant"]) for _, values in groups]
    table[["low", "high"]] = np.reshape(ends, (-1, 2))
    return table[["mean", "low", "high", "answers"]].reset_index()


def _interval(values: pd.Series, people: pd.Series) -> tuple[float, float]:
    total, given = values.groupby(people).agg(["sum", "size"]).to_numpy(float).T
    return bootstrap(lambda counts: counts @ total / (counts @ given), len(given))[1:]


def _answers_of(person: Person, condition: Condition) -> Iterator[tuple]:
    heard, named = defaultdict(list), defaultdict(list)
    for number, trial in enumerate(person.trials):
        for word in set(trial.words):
            heard[word].append(number)
    for answer in person.answers:
        if answer.choice is not None:
            named[answer.word].append((answer.trial, answer.choice))
    for history in named.values():
        history.sort()

    def row(
        phase: str,
        time: int,
        word: str,
        target: str | None,
        choice: str | None,
        correct: bool | None,
        objects: Sequence[str],
    ) -> tuple:
        earlier = bisect_left(named[word], (time,))
        last = named[word][earlier - 1][1] if earlier else None
        return (
            *(condition.name, person.name, phase, time, word, target, choice),
            bisect_left(heard[word], time) + (phase == "training"),
            1 / len(set(objects)),
            correct,
            None if last is None or target is None else "right" if last == target else "wrong",
            choice == last if choice is not None and last in objects else None,
        )

    for a in person.answers:
        if a.scored and a.choice is not None:
            correct = None if a.target is None else a.choice == a.target
            shown = person.trials[a.trial].objects
            yield row("training", a.trial, a.word, a.target, a.choice, correct, shown)
    for r in person.responses:
        if r.correct is not None:
            test = condition.tests[r.test]
            time = len(person.trials) if test.after is None else test.after
            yield row("test", time, test.word, test.target, r.choice, r.correct, test.alternatives)
