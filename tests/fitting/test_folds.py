import random
from dataclasses import replace

import pytest

from wordlearn.errors import InputError
from wordlearn.experiment import Condition, Experiment, Response, Test, Trial
from wordlearn.fitting.folds import held_out_parts, make_folds, twin_groups
from wordlearn.fitting.losses import LOSSES


def condition(name, schedule, cohort=None):
    """One trial for each run of letters in `schedule`."""
    trials = tuple(Trial(tuple(words), tuple(words.upper())) for words in schedule.split())
    return Condition(name, trials, cohort=cohort)


def groups_of(*conditions):
    return twin_groups(Experiment("test", conditions))


def twins(data):
    return {group for group in twin_groups(data) if len(group) > 1}


def random_experiment(seed):
    draw = random.Random(seed)
    conditions = [
        condition(f"c{i}", " ".join("".join(draw.sample("abcd", 2)) for _ in range(4)))
        for i in range(draw.randint(12, 30))
    ]
    return Experiment("random", tuple(conditions))


def test_renaming_or_reordering_a_trials_words_leaves_a_twin():
    assert groups_of(condition("a", "ab ac bc b"), condition("b", "yz zx xy y")) == [("a", "b")]


def test_another_order_of_trials_is_no_twin():
    assert groups_of(condition("a", "ab ab cd"), condition("b", "ab cd ab")) == [("a",), ("b",)]


def test_twins_may_differ_in_their_objects():
    first = condition("a", "ab ac")
    second = Condition("b", tuple(replace(trial, objects=("X",)) for trial in first.trials))
    assert groups_of(first, second) == [("a", "b")]


def test_cohorts_and_schedules_chain():
    conditions = [
        condition("a", "a a", cohort="monday"),
        condition("lone", "a b a"),
        condition("b", "a b"),
        condition("c", "x y", cohort="monday"),
    ]
    assert groups_of(*conditions) == [("a", "b", "c"), ("lone",)]


@pytest.mark.parametrize("seed", range(20))
def test_folds_hold_out_every_condition_once_and_never_part_twins(seed):
    data = random_experiment(seed)
    groups = twin_groups(data)
    folds = make_folds(data, 3, split=seed)
    assert sorted(sum(folds, ())) == sorted(c.name for c in data)
    assert all(any(set(group) <= set(fold) for fold in folds) for group in groups)
    sizes = [len(fold) for fold in folds]
    assert min(sizes) > 0
    assert max(sizes) - min(sizes) <= max(map(len, groups))


@pytest.mark.parametrize(("folds", "message"), [(1, "at least 2"), (-3, "at least 2"), (3, "is 2")])
def test_impossible_numbers_of_folds_are_refused(folds, message):
    data = Experiment("few", (condition("a", "a b"), condition("b", "x y"), condition("c", "a a")))
    with pytest.raises(InputError, match=message):
        make_folds(data, folds)


def answered(name, schedule, people):
    design = replace(condition(name, schedule), tests=(Test("a", "A", ("A", "B")),))
    return design.with_responses(Response(person, 0, True) for person in people)


def test_conditions_that_share_a_participant_stay_together():
    conditions = answered("x", "a", "pq"), answered("y", "a a", "rs"), answered("z", "a b", "qt")
    assert groups_of(*conditions) == [("x", "z"), ("y",)]


@pytest.mark.parametrize(
    "designs, loss, over_people",
    [(4, "squared", True), (5, "squared", False), (5, "sequence", True)],
)
def test_folds_are_over_people_when_designs_are_few_or_answers_are_scored(
    designs, loss, over_people
):
    conditions = [
        answered(f"c{i}", "a " * (i + 1), [f"{i}-{k}" for k in range(10)]) for i in range(designs)
    ]
    data = Experiment("few", tuple(conditions))
    parts = held_out_parts(data, LOSSES[loss])
    assert len(parts) == 5 and all((part.people is not None) == over_people for part in parts)
    held_out = [part.of(data).participants for part in parts]
    assert sorted(sum(held_out, ())) == sorted(data.participants)
    for part, people in zip(parts, held_out, strict=True):
        assert set(people).isdisjoint(part.rest(data).of(data).participants)
        assert len(part.of(data)) == (designs if over_people else 1)


def test_the_real_twins(benchmark_data, manuscript_data):
    shared = {("201", "202", "203", "204"), ("205", "219")}
    shared |= {(str(number), str(number + 4)) for number in range(211, 215)}
    assert twins(benchmark_data) > shared and len(twin_groups(benchmark_data)) == 22
    assert twins(manuscript_data) == shared | {("223", "orig_4x4"), ("224", "orig_3x3")}


def test_real_splits_are_even_repeatable_and_distinct(benchmark_data, manuscript_data):
    splits = [make_folds(benchmark_data, 5, split) for split in range(5)]
    assert all(sorted(map(len, folds)) == [9, 9, 9, 10, 10] for folds in splits)
    assert len({frozenset(folds) for folds in splits}) == 5
    assert make_folds(benchmark_data, 5) == splits[0]
    assert sorted(map(len, make_folds(manuscript_data, 5))) == [8, 9, 9, 9, 9]
    people = [benchmark_data.select(fold).participants for fold in splits[0]]
    assert sum(map(len, people)) == len(benchmark_data.participants)


def test_folds_ignore_what_people_answered(benchmark_data):
    flipped = benchmark_data.with_accuracies(1 - benchmark_data.items()["observed"])
    assert make_folds(flipped, 5) == make_folds(benchmark_data, 5)
