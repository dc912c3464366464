"""What had happened to each object on offer before each scored answer, free of any model."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from wordlearn.experiment import Condition, Experiment, Person

PASTS = [
    "Never with the word",
    "Seen with it, never picked",
    "An earlier answer",
    "The last answer",
]
LONG_AGO = 999
# No feature reads a target, a label or a position.
OF_WORD = ["test", "offered", "time", "hearings", "word_lag", "run", "last_offered", "holding"]
OF_PERSON = ["chances_to_repeat", "repeating"]
OF_OBJECT = [
    *("past", "together", "together_lag", "picked", "picked_lag", "shown", "object_lag"),
    *("held_by_others", "picked_by_others", "any_pick_lag", "taken"),
]
FEATURES = [*OF_WORD, *OF_PERSON, *OF_OBJECT]


class History:
    """One person's trials so far. Each list holds the times at which something happened."""

    def __init__(self) -> None:
        times: list[dict[object, list[int]]] = [defaultdict(list) for _ in range(5)]
        self.heard, self.shown, self.together, self.picked, self.taken = times
        self.last: dict[str, str] = {}
        self.run: Counter[str] = Counter()
        self.held: Counter[str] = Counter()
        self.repeats: list[bool] = []
        self.time = 0

    def lag(self, times: list[int]) -> int:
        return self.time - times[-1] if times else LONG_AGO

    def features(self, w: str, objects: list[str], test: bool, named: list[str]) -> Iterator[tuple]:
        last, heard = self.last.get(w), self.heard[w]
        holding = sum(self.held[o] > (o == last) for o in objects)
        word = test, len(objects), self.time, len(heard), self.lag(heard), self.run[w]
        person = len(self.repeats), (sum(self.repeats) + 1.3) / (len(self.repeats) + 2)
        for o in objects:
            together, picked, taken = self.together[w, o], self.picked[w, o], self.taken[o]
            yield (
                *(*word, last in objects, holding, *person),
                3 if o == last else 2 if picked else 1 if together else 0,
                *(len(together), self.lag(together), len(picked), self.lag(picked)),
                *(len(self.shown[o]), self.lag(self.shown[o]), self.held[o] - (o == last)),
                *(len(taken) - len(picked), self.lag(taken), o in named),
            )

    def add(self, words: list[str], objects: list[str], choices: dict[str, str]) -> None:
        for w in words:
            self.heard[w].append(self.time)
            for o in objects:
                self.together[w, o].append(self.time)
        for o in objects:
            self.shown[o].append(self.time)
        for w, o in choices.items():
            if (last := self.last.get(w)) is not None:
                self.held[last] -= 1
                self.repeats += [o == last] * (last in objects)
            self.run[w] = self.run[w] + 1 if o == last else 1
            self.last[w] = o
            self.held[o] += 1
            self.picked[w, o].append(self.time)
            self.taken[o].append(self.time)
        self.time += 1


def alternatives(data: Experiment) -> pd.DataFrame:
    """A row for each object on offer at each scored `answer`, with whether it was `chosen`."""
    rows, number = [], 0
    for c in data:
        for person in c.people:
            for choice, objects, features in _answers(c, person):
                place, number = (c.name, person.name, number), number + 1
                rows += [(*place, o == choice, *f) for o, f in zip(objects, features, strict=True)]
    table = pd.DataFrame(rows, columns=["condition", "participant", "answer", "chosen", *FEATURES])
    return table.astype(dict.fromkeys(FEATURES, np.float32))


def _answers(c: Condition, person: Person) -> Iterator[tuple[str | None, list[str], list[tuple]]]:
    given, history = {(a.trial, a.word): a for a in person.answers}, History()
    tests = [(c.tests[r.test], r.choice) for r in person.responses if r.correct is not None]
    for time in range(len(person.trials) + 1):
        for test, choice in tests:
            if time == (len(person.trials) if test.after is None else test.after):
                offered = list(test.alternatives)
                yield choice, offered, list(history.features(test.word, offered, True, []))
        for trial in person.trials[time : time + 1]:
            objects = list(trial.objects)
            choices: dict[str, str] = {}
            for w in trial.words:
                if (answer := given.get((time, w))) and answer.choice is not None:
                    if answer.scored:
                        features = history.features(w, objects, False, list(choices.values()))
                        yield answer.choice, objects, list(features)
                    choices[w] = answer.choice
            history.add(list(trial.words), objects, choices)


def by_past(rows: pd.DataFrame) -> pd.DataFrame:
    """For each person and past, how often such an object was `chosen`, and would be by `chance`.

    Objects other than the last answer count only where that answer was not on offer.
    """
    rows = rows[(rows["hearings"] > 0) & (rows["run"] > 0) & (rows["test"] == 0)]
    rows = rows[(rows["past"] == 3) | (rows["last_offered"] == 0)]
    rows = rows.assign(chance=1 / rows["offered"].astype(float), past=rows["past"].astype(int))
    return rows.groupby(["past", "participant"])[["chosen", "chance"]].sum().reset_index()


def folds_of(data: Experiment) -> pd.Series:
    """Each participant's fold."""
    folds = {p.name: int(dict(p.attributes)["fold"]) for c in data for p in c.people}
    return pd.Series(folds).loc[list(data.participants)]
