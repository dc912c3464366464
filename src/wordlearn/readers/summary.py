"""One line that says what an experiment holds."""

from collections import Counter
from collections.abc import Iterable

from wordlearn.experiment import Experiment
from wordlearn.readers.columns import counted


def describe(data: Experiment) -> str:
    """One line that says what was read, with each person's trials and the overall accuracy.

    Parameters
    ----------
    data
        An experiment, as `wl.load` returns it.

    Returns
    -------
    str
    """
    people = [person for condition in data for person in condition.people]
    trials = sum(sum(len(p.trials) for p in c.people) or len(c.trials) for c in data)
    tests = [test for condition in data for test in condition.tests]
    given = [answer for p in people for answer in p.answers if answer.choice is not None]
    scored = [answer for answer in given if answer.scored]
    results = [(test.accuracy, test.n or 1) for test in tests if test.accuracy is not None]
    parts = [
        counted(len(data.participants), "person", "people") if people else "no participants named",
        counted(len(data), "condition"),
        counted(trials, "training trial"),
        counted(len(tests), "test item"),
    ]
    if given:
        unscored = f" ({len(given) - len(scored):,} more unscored)" * (len(given) > len(scored))
        parts.append(counted(len(scored), "training answer") + unscored)
    if tested := round(sum(test.n or 0 for test in tests)):
        parts.append(counted(tested, "test answer"))
    elif results:
        parts.append(counted(len(results), "accuracy", "accuracies"))
    elif not given:
        parts.append("no answers")
    line = f"Read {data.name}: {', '.join(parts)}."
    trained, asked = Counter[str](), Counter[str]()
    for person in people:
        trained[person.name] += len(person.trials)
        asked[person.name] += len(person.responses)
    if people:
        own_tests = f" and {_span(asked.values(), 'test')}" * any(asked.values())
        line += f" Per person: {_span(trained.values(), 'training trial')}{own_tests}."
    guesses = [(float(answer.choice == answer.target), 1.0) for answer in scored if answer.target]
    accuracies = [
        f"{sum(share * n for share, n in own) / sum(n for _, n in own):.1%} {when}"
        for own, when in [(guesses, "in training"), (results, "at test")]
        if own
    ]
    if accuracies:
        line += f" Accuracy: {', '.join(accuracies)}."
    if attributes := sorted({name for person in people for name, _ in person.attributes}):
        line += f" People's attributes: {', '.join(attributes)}."
    if data.unused:
        line += f" Unused columns: {', '.join(data.unused)}."
    return " ".join(line.split())


def _span(numbers: Iterable[int], one: str) -> str:
    least, *_, most = sorted([*numbers] * 2)
    return f"{least:,} to " * (least < most) + counted(most, one)
