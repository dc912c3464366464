"""What is held out together. Nothing here looks at what people answered."""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from wordlearn.errors import InputError
from wordlearn.experiment import Experiment, Trial
from wordlearn.fitting.columns import people_by
from wordlearn.fitting.losses import SQUARED, Loss, individual_answers
from wordlearn.fitting.task import Part

FOLDS = 5


def twin_groups(experiment: Experiment) -> list[tuple[str, ...]]:
    """Conditions that must share a fold, each in exactly one group, in the experiment's order.

    Twins play their words on the same schedule, up to renaming, or share a participant.
    """
    leaders = list(range(len(experiment)))

    def leader(i: int) -> int:
        while leaders[i] != i:
            leaders[i] = leaders[leaders[i]]
            i = leaders[i]
        return i

    first: dict[Hashable, int] = {}
    for i, c in enumerate(experiment):
        lists = {id(trials): trials for trials in (c.trials, *(p.trials for p in c.people))}
        likenesses: list[Hashable] = [("person", person.name) for person in c.people]
        for likeness in filter(None, [*likenesses, c.cohort]):
            leaders[leader(i)] = leader(first.setdefault(likeness, i))
        for schedule in map(_schedule, lists.values()):
            leaders[leader(i)] = leader(first.setdefault(schedule, i))
    members = defaultdict(list)
    for i, condition in enumerate(experiment):
        members[leader(i)].append(condition.name)
    return [tuple(names) for names in members.values()]


def make_folds(experiment: Experiment, folds: int, split: int = 0) -> list[tuple[str, ...]]:
    """The names of the conditions that each fold holds out. Each `split` is another shuffle.

    Twin groups are dealt largest first, each to the fold that then has the fewest conditions.
    """
    groups = twin_groups(experiment)
    reason = "conditions with the same word schedule or the same people share a fold"
    _require(folds, len(groups), experiment, reason)
    random = np.random.default_rng(split)
    shuffled = [groups[i] for i in random.permutation(len(groups))]
    held_out: list[list[str]] = [[] for _ in range(folds)]
    for group in sorted(shuffled, key=len, reverse=True):
        min(held_out, key=len).extend(group)
    place = {condition.name: i for i, condition in enumerate(experiment)}
    return [tuple(sorted(names, key=place.__getitem__)) for names in held_out]


def held_out_parts(
    data: Experiment, loss: Loss = SQUARED, folds: int | None = None, split: int = 0
) -> list[Part]:
    """The part that each fold holds out, or none if nothing can be.

    Folds are over twin groups where there are five or more. With fewer, and known participants,
    they are over people, as they always are under `sequence`.
    """
    data = data.select(c.name for c in data if loss.has_results(Experiment("", (c,))))
    groups = 0 if loss.sequential else len(twin_groups(data))
    if groups < FOLDS and (people := _people(data, loss)):
        folds = min(FOLDS, len(people)) if folds is None else folds
        _require(folds, len(people), data, "that is its number of people")
        # Each condition's people are dealt round, so that every fold has some of each.
        home = {p.name: i for i, c in reversed(list(enumerate(data))) for p in c.people}
        dealt = sorted(
            np.random.default_rng(split).permutation(people).tolist(), key=home.__getitem__
        )
        return [Part(people=tuple(sorted(dealt[i::folds]))) for i in range(folds)]
    if folds is None and groups < 2:
        return []
    return list(map(Part, make_folds(data, min(FOLDS, groups) if folds is None else folds, split)))


def parts_by_column(data: Experiment, loss: Loss, heading: str) -> list[Part]:
    """A part for each value of a column that describes people, or else conditions."""
    members = people_by(data, heading)
    if "" in members:
        c, person = members[""][0]
        raise InputError(f"{data.name}: {person.name or c.name!r} has no {heading!r} to hold out.")
    people = [tuple(dict.fromkeys(p.name for _, p in runs)) for runs in members.values()]
    conditions = [tuple(dict.fromkeys(c.name for c, _ in runs)) for runs in members.values()]
    of_people = all(c.people for c in data) and sum(map(len, people)) == len(data.participants)
    of_conditions = sum(map(len, conditions)) == len(data)
    if of_people and (loss.sequential or not of_conditions):
        parts = [Part(people=tuple(sorted(names))) for names in people]
    elif of_conditions:
        parts = list(map(Part, conditions))
    else:
        raise InputError(
            f"{data.name}: to be held out, {heading!r} must have one value for each person, or "
            "one for each condition."
        )
    parts = [part for part in parts if loss.has_results(part.of(data))]
    if len(parts) < 2:
        raise InputError(f"{data.name} has results for only one value of {heading!r}.")
    return parts


def _people(data: Experiment, loss: Loss) -> list[str]:
    """Those whose answers the loss reads, if there are two or more and all are known."""
    if loss.sequential:
        people = [p for p, n in zip(data.participants, individual_answers(data), strict=True) if n]
    elif all(c.responses for c in data):
        answered = {response.participant for c in data for response in c.responses}
        people = [name for name in data.participants if name in answered]
    else:
        return []
    return people if len(people) > 1 else []


def _require(folds: int, most: int, data: Experiment, reason: str) -> None:
    if folds < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {folds}.")
    if folds > most:
        raise InputError(
            f"{data.name.removeprefix('part of ')} cannot be split into {folds} folds: the most it "
            f"allows is {most}, as {reason}."
        )


def _schedule(trials: tuple[Trial, ...]) -> tuple[tuple[int, ...], ...]:
    """The trials on which each word is heard, sorted so that no name or position remains."""
    heard = defaultdict(list)
    for number, trial in enumerate(trials):
        for word in set(trial.words):
            heard[word].append(number)
    return tuple(sorted(map(tuple, heard.values())))
