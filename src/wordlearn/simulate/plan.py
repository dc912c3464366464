"""Conditions as flat arrays of numbers, which is the only form that the loop reads."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wordlearn.errors import InputError
from wordlearn.experiment import Answer, Condition, Person, Trial, in_order
from wordlearn.models.definition import NOTHING, Array

MOST_CELLS = 50_000_000  # words × objects in one condition: 400 MB for a table of strengths
MOST_PAIRINGS = 50_000_000  # co-occurrences in one condition
MOST_VARIANTS = 8  # of one list, if each is to be run with all of the list's learners


def _fields(names: str, kind: type) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


# A run takes a fresh learner through one list. It has `share` of the learners, fills `outs`
# columns of the output, and is `answered` if it follows a person's answers in training. Its
# learners start under `setting`.
RUN = np.dtype(
    _fields("first_trial trials first_test tests words objects pairings widest", np.int64)
    + _fields("stream first_out outs answered setting", np.int64)
    + _fields("share", np.float64),
    align=True,
)
# A display is a trial or a test. Its words, objects and cues are stretches of the plan's labels,
# and `out` is its first column of the output. A trial is `asked` if it calls for an answer.
DISPLAY = np.dtype(
    _fields("first_word last_word first_object last_object last_cue", np.int32)
    + _fields("time", np.int64)  # which models do arithmetic on
    + _fields("callback guessed target out setting asked", np.int32),
    align=True,
)


class Plan(NamedTuple):
    """`answers` and `scored` lie beside the words in `labels`. An answer is a position."""

    runs: Array
    trials: Array
    tests: Array  # within a run, in the order in which they are given
    labels: Array
    answers: Array
    scored: Array


class Run(NamedTuple):
    """A list of trials, the people who saw it, and the numbers of the tests that follow it.

    Its random streams follow the names of the condition and of the `owner`, so that it gives the
    same result in any company.
    """

    condition: Condition
    trials: tuple[Trial, ...]
    people: Sequence[Person]
    tests: Sequence[int]
    share: float = 1.0
    answers: Sequence[Answer] = ()
    owner: str = ""


def lists(
    condition: Condition, people: Sequence[Person], share: Callable[[int], float], by_question: bool
) -> list[Run]:
    """Runs for the lists that these people saw. A list that n people saw has `share(n)`.

    A list has a variant for each sequence of settings and, if `by_question`, for each set of
    questions that people were asked. Its variants have the same learners, and so differ only as
    their parameters do, unless there are too many to afford.
    """
    every = range(len(condition.tests))
    if not people:
        return [Run(condition, condition.trials, people, every)]
    numbers = {_content(condition.trials): 0}
    known: dict[int, tuple[int, tuple[int, ...]]] = {}  # hashing each person's trials would be slow
    by_list: dict[int, dict[tuple, list[Person]]] = defaultdict(lambda: defaultdict(list))
    for person in people:
        if id(person.trials) not in known:
            number = numbers.setdefault(_content(person.trials), len(numbers))
            known[id(person.trials)] = number, tuple(trial.setting for trial in person.trials)
        number, settings = known[id(person.trials)]
        questions = (_questioned(person), *tests_of([person])) if by_question else ()
        by_list[number][settings, questions].append(person)
    alike = set(by_list) == {0} and len(by_list[0]) == 1 and not by_question
    assigned = not alike and any(person.responses for person in people)
    runs = []
    for number, variants in by_list.items():
        groups = list(variants.values())
        size, owner = sum(map(len, groups)), groups[0][0].name if number else ""
        for group in groups:
            if len(groups) > MOST_VARIANTS:
                size, owner = len(group), group[0].name
            tests = tests_of(group) if assigned else every
            runs.append(Run(condition, group[0].trials, group, tests, share(size), (), owner))
    return runs


def _content(trials: Iterable[Trial]) -> tuple:
    return tuple((trial.words, trial.objects, trial.callback, trial.cues) for trial in trials)


def _questioned(person: Person) -> frozenset[int]:
    return frozenset(answer.trial for answer in person.answers)


def tests_of(people: Iterable[Person]) -> list[int]:
    return sorted({response.test for person in people for response in person.responses})


def make_plan(runs: Iterable[Run], whole: bool) -> tuple[Plan, list[dict[int, int]]]:
    """The plan and, for each run, its tests' first columns of the output.

    A test has a column for its target or, if `whole`, for each alternative. A trial with a scored
    answer has one too.
    """
    rows: list[tuple] = []
    trials: list[tuple] = []
    tests: list[tuple] = []
    labels: list[int] = []
    given: list[tuple[int, int, bool]] = []
    columns: list[dict[int, int]] = []
    out = 0

    def stretch(names: Iterable[str], numbers: dict[str, int]) -> tuple[int, int]:
        first = len(labels)
        labels.extend(map(numbers.__getitem__, names))
        return first, len(labels)

    for run in runs:
        name, asked = run.condition.name, [run.condition.tests[k] for k in run.tests]
        # Tests over all objects share one list, which is then read once.
        offers = {id(test.alternatives): test.alternatives for test in asked}
        words = _numbered((t.words for t in run.trials), [[test.word for test in asked]])
        objects = _numbered((t.objects for t in run.trials), offers.values())
        answers = defaultdict(list)
        for answer in run.answers:
            answers[answer.trial].append(answer)
        first_trial, first_test, first_out, pairings, widest = len(trials), len(tests), out, 0, 1
        questioned = _questioned(run.people[0]) if run.people else frozenset()
        recalls = any(trial.callback for trial in run.trials)
        for t, trial in enumerate(run.trials):
            heard, seen = dict.fromkeys(trial.words), dict.fromkeys(trial.objects)
            if (back := trial.callback) and not 0 <= back.trial < t:
                raise InputError(f"Condition {name!r}: trial {t + 1} calls back a later trial.")
            if not all(cue in seen for cue in trial.cues):
                raise InputError(f"Condition {name!r}: trial {t + 1} cues an object not shown.")
            counts = False
            for answer in answers.get(t, ()):
                if answer.word not in heard or answer.choice not in seen or back:
                    raise InputError(f"Condition {name!r}: {answer} does not fit its trial.")
                place = len(labels) + list(heard).index(answer.word)
                given.append((place, list(seen).index(answer.choice), answer.scored))
                counts |= answer.scored
            link = (back.trial, back.guessed) if back else (NOTHING, 0)
            shown = *stretch(heard, words), *stretch(seen, objects)
            last_cue = stretch(dict.fromkeys(trial.cues), objects)[1]
            column, questions = out if counts else NOTHING, recalls or t in questioned
            trials.append((*shown, last_cue, t, *link, NOTHING, column, trial.setting, questions))
            out += counts
            pairings += len(heard) * (len(seen) + bool(back))
            widest = max(widest, len(heard), len(seen) + bool(back))
        if max(len(words) * len(objects), widest**2) > MOST_CELLS or pairings > MOST_PAIRINGS:
            raise InputError(
                f"Condition {name!r} is too large: {len(words):,} words × {len(objects):,} "
                f"objects, up to {widest:,} on a trial, and {pairings:,} co-occurrences. The "
                f"limits are {MOST_CELLS:,} word-object pairs and {MOST_PAIRINGS:,} co-occurrences."
            )
        offered = {key: stretch(offer, objects) for key, offer in offers.items()}
        columns.append({})
        times = [len(run.trials) if test.after is None else test.after for test in asked]
        for after, k, test in zip(times, run.tests, asked, strict=True):
            if not 0 <= after <= len(run.trials):
                raise InputError(
                    f"Condition {name!r}, test of {test.word!r}: there is no trial {after} for "
                    "it to follow."
                )
            try:
                target = test.alternatives.index(test.target)
            except ValueError:
                raise InputError(
                    f"Condition {name!r}, test of {test.word!r}: the target {test.target!r} is "
                    "not offered."
                ) from None
            shown = *stretch([test.word], words), *offered[id(test.alternatives)]
            wanted = NOTHING if whole else target
            tests.append((*shown, shown[-1], after, NOTHING, 0, wanted, out, test.setting, True))
            columns[-1][k] = out
            out += len(test.alternatives) if whole else 1
        order = np.lexsort((run.tests, times)).tolist()
        tests[first_test:] = [tests[first_test + i] for i in order]
        opening = [*run.trials[:1], *(asked[i] for i in order[:1])]
        setting = opening[0].setting if opening else 0  # type: ignore[attr-defined]
        stream = zlib.crc32((f"{name} {run.owner}" if run.owner else name).encode())
        extent = first_trial, len(run.trials), first_test, len(asked)
        sizes = len(words), len(objects), pairings, widest
        outs = first_out, out - first_out
        rows.append((*extent, *sizes, stream, *outs, bool(run.answers), setting, run.share))
    beside = np.full(len(labels) + 1, NOTHING, np.int32), np.zeros(len(labels) + 1, bool)
    places, positions, scored = np.array(given, int).reshape(-1, 3).T
    beside[0][places], beside[1][places] = positions, scored
    tables = np.array(rows, RUN), np.array(trials, DISPLAY), np.array(tests, DISPLAY)
    numbers = np.array(labels, np.int32)
    numbers.flags.writeable = False  # every learner and thread reads the same trials
    return Plan(*tables, numbers, *beside), columns


def _numbered(trained: Iterable[Iterable[str]], tested: Iterable[Iterable[str]]) -> dict[str, int]:
    known: set[str] = set().union(*trained)
    names = in_order(known) + in_order(set().union(*tested) - known)
    return {name: i for i, name in enumerate(names)}
