"""The report's checks, on logs whose right values can be worked by hand."""

from math import log2

import numpy as np
import pytest

import wordlearn as wl
from wordlearn.evidence.checks import Checks
from wordlearn.evidence.suspects import suspects
from wordlearn.experiment import Answer, Person, Response

KEEPER = wl.MODELS["propose-but-verify"].with_parameters(recall=1, boost=1, lapse=1e-6)


def experiment(tests=(), **conditions):
    return wl.Experiment(
        "log",
        tuple(
            wl.Condition(name, people[0].trials, tests).with_people(people)
            for name, people in conditions.items()
        ),
    )


def guesser(name, shown, choices, **more):
    """Someone who hears one word, whose target is A, with each string's letters in view."""
    trials = tuple(wl.Trial(("dax",), tuple(objects)) for objects in shown)
    given = tuple(Answer(t, "dax", choice, "A") for t, choice in enumerate(choices))
    return Person(str(name), trials, given, **more)


def test_a_model_is_judged_on_peoples_own_picks():
    # Six of eight start right, where a model left to itself would one time in four. The second
    # display and the test have each person's first pick, and everyone keeps it.
    people = [
        guesser(i, ["ABCD", "AB"], 2 * pick, responses=(Response(str(i), 0, pick == "A", pick),))
        for i, pick in enumerate("AAAAAABB")
    ]
    data = experiment((wl.Test("dax", "A", ("A", "B")),), same=people)
    checks = Checks(wl.Comparison.run([KEEPER], data))
    curve = checks.curves.query("model != ''")
    assert curve["mean"].tolist() == pytest.approx([0.25, 0.75], abs=1e-3)
    after = checks.after_guesses.query("model != ''").set_index("after")["mean"]
    assert after[["right", "wrong"]].tolist() == pytest.approx([1, 0], abs=1e-3)
    phases = checks.conditions.set_index("phase")
    assert phases["predicted"].to_dict() == pytest.approx({"training": 0.5, "test": 0.75}, abs=1e-3)
    assert phases["n"].to_dict() == {"training": 16, "test": 8}


def test_a_formula_reaches_the_checks():
    # Counting is sure by the second trial, so its accuracy there is 1 - lapse / 2.
    def group(name, right):
        return [guesser(f"{name}{i}", ["AB", "AC"], "AA" if i < right else "AC") for i in range(10)]

    data = experiment(young=group("y", 6), old=group("o", 9))
    checks = Checks(wl.Comparison.run(["baseline"], data, formula="lapse ~ condition"))
    second = checks.curves.query("model != '' and exposure == 2").set_index("condition")["mean"]
    assert second.to_dict() == pytest.approx({"young": 0.6, "old": 0.9}, abs=0.01)


@pytest.mark.parametrize("hold_out", [None, "condition"])
@pytest.mark.parametrize("others", [range(6), range(3, 9), range(6, 12)])
def test_each_condition_has_its_own_held_out_bits(others, hold_out):
    data = experiment(
        two=[guesser(i, ["AB", "AC"], "AA") for i in range(6)],
        four=[guesser(i, ["ABCD"], "B") for i in others],
    )
    model = wl.MODELS["baseline"].with_parameters(lapse=0.2)
    table = Checks(wl.Comparison.run([model], data, hold_out=hold_out)).conditions
    bits = table.set_index("condition")["cv_bits"].to_dict()
    assert bits == pytest.approx({"two": (1 - log2(0.9)) / 2, "four": 2}, abs=1e-5)


def on_items(accuracies, n):
    """Words that counting always gets half right."""
    trials = tuple(wl.Trial((f"w{i}",), (f"a{i}", f"b{i}")) for i in range(len(accuracies)))
    tests = tuple(
        wl.Test(trial.words[0], trial.objects[0], trial.objects, accuracy, n)
        for trial, accuracy in zip(trials, accuracies, strict=True)
    )
    data = wl.Experiment("items", (wl.Condition("one", trials, tests),))
    return Checks(wl.Comparison.run(["baseline"], data))


def test_items_that_differ_by_chance_alone_are_seldom_named():
    draws = np.random.default_rng(0).binomial(30, 0.8, (20, 18)) / 30
    assert sum(len(on_items(accuracies, 30).outliers) > 0 for accuracies in draws) <= 2


def test_an_item_that_stands_out_is_named_even_if_the_model_gets_it_right():
    assert on_items([0.9] * 17 + [0.5], 60).outliers["word"].tolist() == ["w17"]
    assert on_items([0.5, 0.6, 0.1], None).outliers["word"].tolist() == ["w2", "w1", "w0"]


def test_a_target_that_differs_between_people_is_no_item():
    trials = (wl.Trial(("dax",), ("A", "B")), wl.Trial(("fep",), ("C", "D")))
    people = [
        Person(str(i), trials, (Answer(0, "dax", "A", target), Answer(1, "fep", "C", "C")))
        for i, target in enumerate(10 * "AB")
    ]
    items = Checks(wl.Comparison.run(["baseline"], experiment(one=people))).items
    rows = items[["word", "target", "observed", "n"]].to_numpy().tolist()
    assert rows == [["dax", "", 0.5, 20], ["fep", "C", 1, 20]]


def test_a_lapse_rate_at_its_floor_is_no_fault_in_any_model():
    data = experiment(one=[guesser(i, ["AB", "AC"], "AA") for i in range(6)])
    own_lapse = wl.MODELS["decay"].with_parameters(retention=1, lapse=(1e-4, 0.5))
    comparison = wl.Comparison.run(["baseline", own_lapse], data)
    assert [fit.at_bound for fit in comparison.fits.values()] == [["lapse"], ["lapse"]]
    assert suspects(comparison).empty


def test_only_a_bound_that_holds_a_fit_back_is_advised_on():
    # A word is heard once, so nothing that is forgotten can change an answer.
    idle = experiment(one=[guesser(i, ["AB"], "AB"[i % 2]) for i in range(6)])
    narrow = wl.MODELS["decay"].with_parameters(retention=(0.5, 0.6), lapse=0.1)
    assert suspects(wl.Comparison.run([narrow], idle)).empty

    sure = experiment(one=[guesser(i, ["AB", "AC"], "AA") for i in range(20)])
    lapsing = wl.MODELS["baseline"].with_parameters(lapse=(0.4, 1))
    (row,) = suspects(wl.Comparison.run([lapsing], sure)).itertuples()
    assert row.problem == "lapse ended on its lower bound, 0.4."
    assert row.remedy.endswith("--set baseline.lapse=0.0001:1")
