"""Every built-in model against its equations, under parameters that change from trial to trial."""

from dataclasses import replace

import equations
import numpy as np
import pytest
from designs import awkward
from pytest import approx

import wordlearn as wl
from wordlearn.models import SLOW, yurovsky_frank
from wordlearn.simulate import Simulator

MODELS = {**wl.MODELS, "yurovsky-frank-sampling": yurovsky_frank.sampling}
SETTINGS = 3


def design(seed, length):
    condition, rng = awkward(seed, length, words=3, objects=3), np.random.default_rng(seed)
    at_the_end = [test for test in condition.tests if test.after is None]
    trials = tuple(replace(t, setting=int(rng.integers(SETTINGS))) for t in condition.trials)
    tests = tuple(replace(test, setting=k) for k in range(SETTINGS) for test in at_the_end)
    return replace(condition, trials=trials, tests=tests)


def tables(model, seed):
    """Each parameter's values by setting, which lie far apart unless it must be constant."""
    spread = np.tile(np.linspace(0.1, 0.85, SETTINGS), (len(model.free), 1))
    values = model.at(np.random.default_rng(seed).permuted(spread, axis=1).T)
    values.pop("lapse", None)
    return values | {name: np.full(SETTINGS, values[name].min()) for name in model.constant}


def written_out(name, condition, values, pick=None):
    """The equations' parameters are boxes, whose contents change as they take each trial."""
    model = MODELS[name]
    boxes = {key: np.zeros((), int if model.parameters[key].integer else float) for key in values}

    def hold(setting):
        for key, box in boxes.items():
            box[...] = values[key][setting]

    def under(setting):
        class Trials(list):
            def __iter__(self):
                for k, trial in enumerate(condition.trials):
                    hold(trial.setting)
                    yield self[k]
                hold(setting)

        def rule(trials, shape):
            hold(condition.trials[0].setting)
            given = {"pick": pick} if pick else {}
            return equations.of(name)(Trials(trials), shape, **boxes, **given)

        tests = tuple(test for test in condition.tests if test.setting == setting)
        return equations.choices(rule, replace(condition, tests=tests))

    return np.concatenate([under(setting) for setting in range(SETTINGS)])


def simulated(model, condition, values, learners=None):
    rows = {name: row[None] for name, row in values.items()}
    return Simulator(model, [condition], whole=True).once(rows | {"lapse": 0}, learners, 0)


@pytest.mark.parametrize("name", [name for name in MODELS if not equations.are_random(name)])
def test_deterministic_models(name):
    for seed in range(5):
        condition, values = design(seed, 14), tables(MODELS[name], seed)
        expected = written_out(name, condition, values)
        assert simulated(MODELS[name], condition, values) == approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", [name for name in MODELS if equations.are_random(name)])
def test_stochastic_models(name):
    condition, values = design(3, 8), tables(MODELS[name], 0)
    mean, error = equations.sampled_paths(lambda f: written_out(name, condition, values, f), 400)
    assert (abs(simulated(MODELS[name], condition, values, 20_000) - mean) < 4 * error + 0.01).all()


def test_rescaling_is_right_when_retention_changes():
    condition, values = design(1, 900), tables(MODELS["kachergis"], 0)
    values |= {"retention": np.array([0.5, 1, 0.6]), "bias": np.array([1.0, 2, 0.5])}
    expected = written_out("kachergis", condition, values)
    assert simulated(MODELS["kachergis"], condition, values) == approx(expected, abs=1e-6)


def test_response_rules_follow_each_tests_own_values():
    """Parameters of choice alone: each test must be as if its values had held throughout."""
    model, condition = wl.get_model("baseline+power+exclusion"), design(0, 14)
    values = tables(model, 0)
    found = simulated(model, condition, values).reshape(SETTINGS, -1)
    for k in range(SETTINGS):
        steady = simulated(model, condition, {name: row[[k]] for name, row in values.items()})
        assert found[k] == approx(steady.reshape(SETTINGS, -1)[k])


def test_constant_parameters_are_declared_and_survive_rules():
    declared = {name: m.constant for name, m in (wl.MODELS | SLOW).items() if m.constant}
    assert declared["memory-bound-pursuit"] == ("capacity",)
    assert set(declared["frank-goodman-tenenbaum"]) == set(
        SLOW["frank-goodman-tenenbaum"].parameters
    )
    assert wl.get_model("competing-guesses+power").constant == ("distraction",)
    with pytest.raises(wl.InputError, match="no parameter 'rate'"):
        replace(wl.MODELS["decay"], constant=("rate",))
