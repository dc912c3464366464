"""The analyses of individual answers, on small simulated logs."""

import numpy as np
from designs import trials
from pytest import approx

import wordlearn as wl
from paper.answers import simulations
from paper.answers.history import FEATURES, alternatives
from wordlearn.contest import contest_data
from wordlearn.experiment import Answer, Condition, Experiment, Person


def test_features_tell_an_objects_past_and_never_the_answer_to_come():
    shown = trials("a | 1 2; a | 2 3; a | 1 3 4")

    def rows(last):
        answers = tuple(Answer(t, "a", o) for t, o in enumerate(["1", "2", last]))
        people = (Person("p", shown, answers),)
        return alternatives(Experiment("log", (Condition("c", shown, people=people),)))

    assert list(rows("4")["past"]) == [0, 0, 1, 0, 2, 1, 0]
    assert rows("4")[FEATURES].equals(rows("1")[FEATURES])


def test_a_probes_chance_of_the_old_object_is_found_from_either_answer(source_data):
    data = contest_data("Yurovsky adults 1")
    one = data.among(data.participants[::12])
    rows = simulations.probes(one)
    values = {"recall": 0.6, "boost": 0.0}
    found = simulations.old_object(wl.MODELS["propose-but-verify"], one, values, rows)
    expected = np.where(rows["kind"] == "Same", 0.6 + 0.4 * rows["chance"], rows["chance"])
    assert found.to_numpy() == approx(expected, abs=0.05)  # particles' noise
    assert found.mean() == approx(expected.mean(), abs=0.002)
