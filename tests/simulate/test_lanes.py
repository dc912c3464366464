"""Eight parameter sets in one pass."""

import numpy as np
import pytest
from designs import TOY, awkward

import wordlearn as wl
from wordlearn.simulate import Simulator, engine

IN_LANES = [name for name, model in wl.MODELS.items() if model.lanewise]
# The long list has each parameter set rescale its strengths at other trials than its neighbours.
CONDITIONS = [awkward(0), awkward(1, length=900), TOY]


def anywhere(model, n):
    rng = np.random.default_rng(0)
    return model.at(rng.random((n, len(model.free)))) | {"lapse": rng.random(n)}


@pytest.mark.parametrize("name", IN_LANES)
def test_a_result_does_not_depend_on_its_batch_in_any_digit(name):
    simulator, values = Simulator(wl.MODELS[name], CONDITIONS), anywhere(wl.MODELS[name], 21)
    together = simulator(values)
    backwards = simulator({key: column[::-1] for key, column in values.items()})[::-1]
    alone = [simulator({key: column[i] for key, column in values.items()})[0] for i in range(21)]
    assert np.isfinite(together).all()
    assert (together == backwards).all() and (together == alone).all()


@pytest.mark.parametrize("name", ["kachergis", "kachergis-elimination"])
def test_lanes_agree_with_single_numbers(name, monkeypatch):
    model = wl.MODELS[name].with_parameters(bias=(0.1, 3))  # more is chaotic on a long list
    values, in_lanes = anywhere(model, 11), Simulator(model, CONDITIONS, whole=True)
    monkeypatch.setattr(engine, "MOST_CELLS_IN_LANES", 0)
    singly = Simulator(model, CONDITIONS, whole=True)
    assert in_lanes._kernel.lanes and not singly._kernel.lanes
    assert in_lanes(values) == pytest.approx(singly(values), abs=1e-7)


def test_a_set_that_diverges_leaves_its_neighbours_alone():
    simulator, values = Simulator(wl.MODELS["kachergis"], [TOY]), {"bias": 1, "retention": 1}
    found = simulator(values | {"rate": [0.2, np.nan]})
    assert (found[0] == simulator(values | {"rate": 0.2})[0]).all() and np.isnan(found[1:]).all()


def test_only_wholly_marked_models_run_in_lanes():
    assert "kachergis" in IN_LANES and "kachergis-sampling" not in IN_LANES
    assert not wl.get_model("kachergis+power").lanewise
