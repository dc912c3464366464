from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import wordlearn as wl
from paper.elimination import transfer
from paper.elimination.ablations import ablations
from paper.generalization import curves as on_curves
from paper.learning_curves import curves
from wordlearn.experiment import Answer, Person
from wordlearn.simulate import choices

MODEL = wl.MODELS["guess-by-elimination"]
VALUES = dict(zip(MODEL.parameters, [0.6, 0.3, 0.5, 0.4, 3.0, 1.0, 0.15], strict=True))


def condition(trials, n_words, n_objects):
    offered = tuple(map(str, range(n_objects)))
    return wl.Condition(
        "toy",
        tuple(wl.Trial(tuple(map(str, w)), tuple(map(str, o))) for w, o in trials),
        tuple(wl.Test(str(w), "0", offered) for w in range(n_words)),
    )


def test_a_word_left_with_one_object_is_learned_as_if_taught():
    values = dict.fromkeys(VALUES, 0.0) | {"encoding": 1.0}
    design = condition([([0], [0]), ([0, 1], [1, 0])], 2, 2)
    assert np.allclose(choices(MODEL, [design], values, 50), np.eye(2))


def test_the_order_within_a_trial_gives_nothing_away():
    design = condition([([0, 1, 2], [0, 1])] * 3, 3, 2)
    assert np.allclose(choices(MODEL, [design], VALUES, 100_000), 0.5, atol=0.005)


def test_every_ablation_predicts_something_of_its_own():
    trials = [([0, 1], [1, 0]), ([0, 2], [0, 2, 3]), ([1, 2, 0], [1, 2]), ([1], [3, 1, 0])]
    predicted = {}
    for model in [MODEL, *ablations()]:
        values = {name: VALUES[name] for name in model.free}
        predicted[model.name] = np.array(choices(model, [condition(trials, 3, 4)], values, 100_000))
    for first, second in combinations(predicted, 2):
        # Simulation alone gives differences of about .002.
        assert abs(predicted[first] - predicted[second]).max() > 0.01, (first, second)


def test_transfer_errors_keep_the_experiments_apart():
    cells = pd.DataFrame({"objects": [*range(6)] * 2, "experiment": [1] * 6 + [2] * 6})
    cells = cells.assign(interval=1, observed=0.5, frozen=1, encoding=2)
    found = transfer.transfer_errors(cells.assign(predicted=0.5 + cells["experiment"] / 10))
    assert list(found.values()) == pytest.approx([1, 2, 0.1, 0.2, 0.2, 0.2])


def test_frozen_models_pay_the_bits_worked_out_by_hand():
    trials = (wl.Trial(("dax",), ("cup", "dog")), wl.Trial(("dax",), ("cup", "hat")))
    answers = (Answer(0, "dax", "cup", scored=False), Answer(1, "dax", "cup"))
    people = tuple(Person(str(i), trials, answers) for i in range(5))
    log = wl.Experiment("log", (wl.Condition("c", trials, people=people),))
    fits = [
        SimpleNamespace(model="baseline", parameters={}),
        SimpleNamespace(model="propose-but-verify", parameters={"recall": 0, "boost": 0}),
    ]
    row = transfer.frozen_on_logs(fits, [log], "baseline").loc["log"]
    assert row["bits"] == pytest.approx(-np.log2(0.975))
    assert row["gap"] == pytest.approx(-np.log2(0.975) - 1, abs=0.01)


def test_the_curves_match_the_files_own_scoring(source_data):
    from wordlearn.datasets.rfiles import read_r

    raw = read_r("kachergis/XSLmodels/data-raw/data/priming_all_trajectory.RData", "all")
    ours = on_curves.predictions({"baseline": {}}, curves())
    right = (ours["observed"] * ours["n"]).groupby(ours["block"]).sum()
    assert right.tolist() == pytest.approx(raw.groupby("Block")["Correct"].sum().tolist())
    assert sum(condition.tests[0].n for condition in curves()) == 164
    # Repeating a list changes no ratio of counts.
    assert np.ptp(ours.groupby("block")["predicted"].mean()) < 1e-8
    perfect = ours.assign(model="perfect", predicted=ours["observed"])
    errors = on_curves.errors(pd.concat([ours, perfect]), curves())
    assert errors["excess"].tolist() == pytest.approx([0, transfer.rmse(ours)], abs=1e-6)
    assert errors.loc["baseline", "low"] > 0
