"""The analyses of individual answers, on small simulated logs."""

import numpy as np
import pytest
from designs import trials
from paper.answers.samples import FOLDS, Sample, fold_of
from paper.answers.scoring import Likelihood
from pytest import approx
from scipy.optimize import minimize

import wordlearn as wl
from paper.answers import contest, load_samples, simulations
from paper.answers.entrants import OURS, SPREAD
from paper.answers.history import FEATURES, alternatives
from wordlearn.experiment import Answer, Condition, Experiment, Person, Trial
from wordlearn.simulate import Follower
from wordlearn.simulate.participants import simulated

TRUTH = dict(zip(OURS.free, [2.0, 0.5, 0.3, 0.3, 0.5, 0.2, 0.8, 0.5, 0.1], strict=True))
SMALL = OURS.with_parameters(**{k: v for k, v in TRUTH.items() if k not in ("encoding", "lapse")})


def sample(name, group, seed, **changed):
    rng = np.random.default_rng(seed)
    orders = (rng.permutation(6)[:3] for _ in range(24))
    shown = tuple(Trial((f"w{order[0]}",), tuple(map(str, sorted(order)))) for order in orders)
    design = Experiment(name, (Condition("c", shown),))
    return Sample(name, name, group, True, simulated(OURS, design, 60, TRUTH | changed, seed))


@pytest.fixture(scope="module")
def samples():
    return [sample("crosssit", "A", 0), sample("other", "B", 1, encoding=6.0)]


def test_people_stay_in_the_folds_that_were_fixed_before_the_search():
    assert [fold_of("crosssit", f"crosssit-{i}") for i in range(1, 9)] == [1, 3, 2, 0, 4, 0, 3, 0]
    shares = np.bincount([fold_of("log", str(i)) for i in range(5000)]) / 5000
    assert shares == approx(np.full(FOLDS, 0.2), abs=0.02)


def test_every_folds_fit_reaches_its_own_optimum(samples):
    one, fitted = samples[0], contest.fits(SMALL, samples, False).query("sample == 'crosssit'")
    follower = Follower(SMALL, one.data)
    for fold, encoding, lapse in fitted[["fold", "encoding", "lapse"]].to_numpy():

        def loss(x, training=one.folds != fold):
            return -follower({"encoding": x[0], "lapse": x[1]})[0, training].sum()

        best = minimize(loss, [1, 0.3], method="Nelder-Mead", bounds=[(0.2, 30), (1e-4, 0.7)])
        assert loss([encoding, lapse]) - best.fun < 0.15


def test_a_held_out_groups_answers_do_not_touch_the_fit_that_predicts_them(samples):
    changed = [samples[0], sample("other", "B", 2, encoding=0.3)]
    before, after = (
        contest.fits(SMALL, s, True).query("test == 'travel'") for s in (samples, changed)
    )
    same = (before["encoding"] == after["encoding"]).groupby(before["sample"]).all()
    assert same.to_dict() == {"crosssit": False, "other": True}


def test_each_person_is_scored_by_their_own_folds_fit(samples):
    fitted = contest.fits(SMALL, samples, False)
    bits, one = contest.held_out(SMALL, samples, fitted)["within"], samples[0]
    for person in (0, 17, 59):
        values = fitted[list(SMALL.parameters)].iloc[one.folds[person]].to_dict()
        nats = Follower(SMALL, one.data)(values)[0, person]
        assert bits[person] == approx(-nats / np.log(2), abs=0.006)


def test_six_ranks_stand_for_the_spread_that_the_model_draws(samples):
    values, data = TRUTH | {"distraction": 0.25}, samples[0].data
    follower, ranked = Follower(OURS, data), Likelihood(SPREAD, samples[0], 1).at(values)
    assert follower.bits(ranked) == approx(follower.bits(follower(values, 2000)), abs=0.002)


def test_features_tell_an_objects_past_and_never_the_answer_to_come():
    shown = trials("a | 1 2; a | 2 3; a | 1 3 4")

    def rows(last):
        answers = tuple(Answer(t, "a", o) for t, o in enumerate(["1", "2", last]))
        people = (Person("p", shown, answers),)
        return alternatives(Experiment("log", (Condition("c", shown, people=people),)))

    assert list(rows("4")["past"]) == [0, 0, 1, 0, 2, 1, 0]
    assert rows("4")[FEATURES].equals(rows("1")[FEATURES])


def test_a_probes_chance_of_the_old_object_is_found_from_either_answer(source_data):
    one = load_samples()["Yurovsky adults 1"].thinned(1600)
    rows = simulations.probes(one)
    values = {"recall": 0.6, "boost": 0.0}
    found = simulations.old_object(wl.MODELS["propose-but-verify"], one, values, rows)
    expected = np.where(rows["kind"] == "Same", 0.6 + 0.4 * rows["chance"], rows["chance"])
    assert found.to_numpy() == approx(expected, abs=0.05)  # particles' noise
    assert found.mean() == approx(expected.mean(), abs=0.002)
