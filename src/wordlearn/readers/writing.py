"""An experiment written out again as a log."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from wordlearn.errors import InputError
from wordlearn.experiment import Condition, Experiment, Person, Response
from wordlearn.readers.columns import column_name, each, matches, some
from wordlearn.readers.log import NAMES

_ORDER = ["participant", "condition", "trial", "phase", "word", "object", "cue", "target"]
_ORDER += ["response", "correct", "scored", "accuracy", "n"]


def as_log(experiment: Experiment, keep: Iterable[str] = ()) -> pd.DataFrame:
    """An experiment as a log, which `wl.load` reads back.

    Parameters
    ----------
    experiment
        Any experiment whose displays do not depend on the learner's guesses.
    keep
        Headings of your own columns to write too, with ``*`` as a wildcard. By default there are
        none, since they may identify people.

    Returns
    -------
    DataFrame
        A row for each trial and test of each participant. A condition without people has its
        rows once, with each test's accuracy and n.
    """
    kept = kept_columns(experiment, keep)
    rows = [row for condition in experiment for row in _condition_rows(condition, kept)]
    keys = dict.fromkeys(key for row in rows for key in row)
    ours = sorted((k for k in keys if isinstance(k, tuple)), key=lambda k: (_ORDER.index(k[0]), k))
    several = any(stem == "word" and number > 1 for stem, number in ours)
    table = {}
    for key in [*ours, *sorted(kept)]:
        stem, number = ("", 0) if isinstance(key, str) else key
        if isinstance(key, str):
            name = key + "_" * bool(re.fullmatch(NAMES, key))  # or it would be read as ours
        elif stem == "cue":
            name = f"cue{number}" if ("cue", 2) in keys else "cue"
        else:
            name = f"{stem}{number}" if number and (several or stem == "object") else stem
        values = [row.get(key, 1 if stem == "scored" else None) for row in rows]
        table[name] = pd.array(values, dtype="Int64") if stem == "correct" else values
    return pd.DataFrame(table)


def kept_columns(experiment: Experiment, keep: Iterable[str]) -> set[str]:
    """The user's own columns that these headings name. One that names nothing is refused."""
    if not (keep := each(keep)):
        return set()
    holders: list[Any] = [*experiment, *(person for c in experiment for person in c.people)]
    names = {name for one in holders for name, _ in one.attributes + one.trial_columns}
    names |= {
        name for p in holders[len(experiment) :] for r in p.responses for name, _ in r.attributes
    }
    own, kept = sorted(names), set()
    for heading in keep:
        kept |= (found := {own[place] for place in matches(heading, own)})
        if not (found or heading == "*" or re.fullmatch(NAMES, column_name(heading))):
            raise InputError(
                f"{experiment.name} has no column {heading!r} with values for its people or "
                f"trials. Its own columns are: {some(own, 30) or 'none'}."
            )
    return kept


def _condition_rows(condition: Condition, kept: set[str]) -> Iterator[dict]:
    untold = tuple(Response("", i, None) for i in range(len(condition.tests)))
    means = not condition.responses and any(test.accuracy is not None for test in condition.tests)
    if condition.people and means:
        raise InputError(
            f"Condition {condition.name!r} has each person's trials but only mean accuracies, "
            "which one log cannot hold."
        )
    for person in condition.people or [Person("", condition.trials, responses=untold)]:
        who: dict[Any, Any] = {("condition", 0): condition.name}
        who |= {k: v for k, v in condition.attributes + person.attributes if k in kept}
        if person.name:
            who["participant", 0] = person.name
        for number, row in enumerate(_person_rows(condition, person, means, kept), start=1):
            yield who | row | {("trial", 0): number}


def _person_rows(
    condition: Condition, person: Person, means: bool, kept: set[str]
) -> Iterator[dict]:
    """Rows whose keys are a column's stem and number, or the name of one of the user's."""
    answers, tests = defaultdict(list), defaultdict(list)
    for answer in person.answers:
        answers[answer.trial].append(answer)
    shown = {label for trial in person.trials for label in trial.objects}
    for response in person.responses:
        test = condition.tests[response.test]
        listed = () if set(test.alternatives) == shown else dict.fromkeys(test.alternatives)
        cells: dict[Any, Any] = {
            ("target", 1): test.target,
            ("response", 1): None if response.correct is None else response.choice,
            ("correct", 1): None if response.choice else response.correct,
            ("accuracy", 0): test.accuracy if means else None,
            ("n", 0): test.n if means else None,
        }
        cells |= {name: value for name, value in response.attributes if name in kept}
        place = len(person.trials) if test.after is None else test.after
        tests[place].append(_row("test", [test.word], listed, cells))
    columns = {k: v for k, v in condition.trial_columns + person.trial_columns if k in kept}
    for i, trial in enumerate(person.trials):
        if trial.callback:
            raise InputError(
                f"Condition {condition.name!r} shows objects that depend on the learner's guesses, "
                "so it has no one log."
            )
        yield from tests[i]
        cells = {name: values[i] or None for name, values in columns.items()}
        cells |= {("cue", number): cue for number, cue in enumerate(trial.cues, start=1)}
        for answer in answers[i]:
            number = trial.words.index(answer.word) + 1
            cells["target", number], cells["response", number] = answer.target, answer.choice
            cells["scored", number] = None if answer.scored else 0
        yield _row("training", trial.words, trial.objects, cells)
    yield from tests[len(person.trials)]


def _row(phase: str, words: Iterable[str], objects: Iterable[str], cells: dict) -> dict:
    row = {key: value for key, value in cells.items() if value is not None}
    row["phase", 0] = phase
    for stem, labels in [("word", words), ("object", objects)]:
        row.update(((stem, number), label) for number, label in enumerate(labels, start=1))
    return row
