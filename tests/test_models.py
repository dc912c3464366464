"""Every model against values computed elsewhere, and against its equations written out."""

from dataclasses import replace
from functools import partial

import equations
import numpy as np
import pytest
from designs import TOY, TOY_A, TOY_B, awkward, trials
from pytest import approx

import wordlearn as wl
from wordlearn.fitting.scores import score
from wordlearn.models import yurovsky_frank
from wordlearn.models.common import quick_exp, quick_log
from wordlearn.simulate import Simulator, accuracies, choices

MODELS = {**wl.MODELS, "yurovsky-frank-sampling": yurovsky_frank.sampling}
RANDOM = [name for name in MODELS if equations.are_random(name)]
DETERMINISTIC = [name for name in MODELS if name not in RANDOM]


def written_out(name, condition, parameters, pick=None):
    given = {"pick": pick} if pick else {}
    return equations.choices(equations.of(name), condition, **parameters, **given)


def named(name, values):
    return dict(zip(MODELS[name].parameters, values, strict=True))


def anywhere(name, seed):
    """Parameters drawn from the whole range that a fit searches."""
    model = MODELS[name]
    drawn = model.at(np.random.default_rng(seed).random((1, len(model.free))))
    return {k: (int if model.parameters[k].integer else float)(v[0]) for k, v in drawn.items()}


def simulated(name, condition, parameters, learners=None):
    return np.concatenate(choices(MODELS[name], [condition], parameters, learners))


@pytest.mark.parametrize(
    "name, values, expected",
    [
        ("baseline", [], [0.5, 0.375, 0.4, 0.666667]),
        ("decay", [0.9], [0.5, 0.367281, 0.391775, 0.655172]),
        ("kachergis", [0.2, 2, 0.9], [0.749230, 0.545071, 0.652444, 0.670794]),
        ("uncertainty", [0.2, 2, 0.9], [0.538803, 0.321181, 0.549891, 0.372323]),
        ("novelty", [0.2, 2, 0.9], [0.770796, 0.627913, 0.527146, 0.676615]),
        ("strength", [0.2, 0.9], [0.794180, 0.664005, 0.452760, 0.623067]),
        ("fazly", [0.1, 20], [0.628107, 0.403339, 0.607543, 0.836665]),
        ("bayesian-decay", [0.5, 2], [0.912837, 0.604407, 0.817778, 0.953368]),
        ("rescorla-wagner", [0.2, 0.9], [0.560604, 0.380222, 0.446277, 0.736297]),
        ("kachergis-sampling", [0.2, 2, 0.9], [0.620, 0.462, 0.637, 0.656]),
        ("propose-but-verify", [0.6, 0.2], [0.680, 0.488, 0.527, 0.705]),
        ("guess-and-test", [0.8, 0.2], [0.618, 0.449, 0.478, 0.586]),
    ],
)
def test_toy_experiment(name, values, expected):
    tolerance = 0.002 if name in RANDOM else 1e-6
    assert accuracies(name, [TOY], named(name, values), 500_000) == approx(expected, abs=tolerance)


@pytest.mark.parametrize(
    "name, values, sse, loss",
    [
        ("baseline", [], 86.9290, 1.62880),
        ("decay", [0.99], 88.3975, 1.65451),
        ("kachergis", [0.11, 14, 1], 28.1112, 0.55561),
        ("uncertainty", [0.17, 15, 0.99], 36.2860, 0.69145),
        ("novelty", [0.14, 4.6, 1], 29.6849, 0.62590),
        ("strength", [0.13, 1], 44.3397, 0.91395),
        ("fazly", [0.16, 13], 25.5574, 0.48686),
        ("bayesian-decay", [0.93, 1.42], 42.5844, 0.81755),
        ("rescorla-wagner", [0.1, 1], 71.3971, 1.30093),
        ("tilles", [0.124, 0.129, 0.979], 33.0978, 0.61415),
        ("yurovsky-frank", [0.93, 0.23, 0.25, 3.5], 22.762, 0.43114),
        ("kachergis-sampling", [0.145, 15, 0.99], 22.69, 0.452),
        ("propose-but-verify", [0.35, 0.35], 21.92, 0.431),
        ("guess-and-test", [0.3, 0], 27.49, 0.535),
        ("pursuit", [0.05, 0.75], 40.27, 0.836),
    ],
)
def test_benchmark_errors(benchmark_data, name, values, sse, loss):
    predicted = accuracies(name, benchmark_data, named(name, values), 8000)
    scores = score(benchmark_data.items().assign(predicted=predicted))
    assert scores["sse"] == approx(sse, abs=0.3 if name in RANDOM else 5e-4)
    assert scores["loss"] == approx(loss, abs=0.005 if name in RANDOM else 1e-5)


@pytest.mark.parametrize(
    "name, values, loss", [("baseline", [], 1.628), ("tilles", [0.124, 0.129, 0.979], 0.606)]
)
def test_xslmodels_losses_with_every_object_offered_in_204(benchmark_data, name, values, loss):
    narrow = benchmark_data["204"]
    wide = replace(
        narrow, tests=tuple(replace(t, alternatives=narrow.objects) for t in narrow.tests)
    )
    conditions = [wide if c is narrow else c for c in benchmark_data]
    items = benchmark_data.items().assign(
        predicted=accuracies(name, conditions, named(name, values))
    )
    assert score(items)["loss"] == approx(loss, abs=5e-4)


@pytest.mark.parametrize(
    "name, values, sse",
    [
        ("baseline", [], 31.79),
        ("tilles", [0.124, 0.129, 0.979], 30.31),
        ("ibm-1", [1, 1], 32.76),
        ("ibm-1", [2, 1], 40.71),
        ("ibm-1", [3, 1], 98.21),
        ("xsl-01", [0.198, 0.719, 0.886, 0.640], 16.85),
    ],
)
def test_manuscript_errors_with_a_repeated_alternative_counted_once(
    manuscript_data, name, values, sse
):
    def distinct(test):
        return replace(test, alternatives=tuple(dict.fromkeys(test.alternatives)))

    conditions = [replace(c, tests=tuple(map(distinct, c.tests))) for c in manuscript_data]
    errors = accuracies(name, conditions, named(name, values)) - manuscript_data.items()["observed"]
    assert errors @ errors == approx(sse, abs=0.005)


@pytest.mark.parametrize(
    "name, values, rows",
    [
        ("tilles", [0.6, 0.8, 1], [[0.8, 0.2, 0], [0.1, 0.9, 0], [0.0695, 0.0267, 0.9038]]),
        (
            "tilles",
            [0.6, 0.8, 0.85],
            [[0.7558, 0.2126, 0.0315], [0.1221, 0.8464, 0.0315], [0.0870, 0.0470, 0.8660]],
        ),
        ("xsl-01", [1, 1, 0.5, 1], [np.array([0.4336, 0.1250, 0.2222]) / 0.7808]),
        ("yurovsky-frank", [0.8, 0.5, 0.4, 0], [np.array([0.3654, 0.1414, 0.1760]) + 0.3172 / 3]),
        ("ibm-1", [1, 1], [np.array([0.5, 0.5, 0.5]) / 1.5]),
        ("ibm-1", [2, 1], [np.array([0.6, 3 / 7, 3 / 7]) / (0.6 + 6 / 7)]),  # θ(1∣2) = ½/(½ + ⅔)
    ],
)
def test_toy_a(name, values, rows):
    found = choices(name, [TOY_A], named(name, values))[: len(rows)]
    assert np.array(found) == approx(np.array(rows), abs=1e-4)


def test_yurovsky_frank_accuracies_on_toy_a():
    found = accuracies("yurovsky-frank", [TOY_A], named("yurovsky-frank", [0.8, 0.5, 0.4, 0]))
    assert found == approx([0.4711, 0.3805, 0.4000], abs=1e-4)


def test_tilles_on_six_trials():
    six = trials("1 2 | 1 2; 3 4 | 3 4; 1 3 | 1 3; 2 4 | 2 4; 1 4 | 1 4; 2 3 | 2 3")
    condition = wl.Condition("six", six, (wl.Test("1", "1", tuple("1234")),))
    for efficiency, expected in ((0.85, 0.8963), (1, 0.9968)):
        found = accuracies("tilles", [condition], named("tilles", [0.6, 0.8, efficiency]))
        assert found == approx([expected], abs=1e-4)


@pytest.mark.parametrize("rate, recall", [(0.02, 0.75), (0.9, 1), (0.5, 0.2)])
def test_pursuit_on_toy_b(rate, recall):
    found = accuracies("pursuit", [TOY_B], {"rate": rate, "recall": recall}, 200_000)
    assert found == approx([3 * recall / 4 + (1 - recall) / 3], abs=0.004)


def test_memory_bound_pursuit_on_toy_b():
    interrupted = replace(TOY_B, trials=trials("1 | 1 2; 2 | 4 5; 1 | 1 3"))
    # A capacity of 0 gives a buffer of one word unless the learner's deviation exceeds 1.5.
    for condition, capacity, expected in (
        (TOY_B, 7, 5 / 8),
        (interrupted, 7, 5 / 8),
        (interrupted, 0, 0.9332 / 2 + 0.0668 * 5 / 8),
    ):
        found = accuracies("memory-bound-pursuit", [condition], {"capacity": capacity}, 200_000)
        assert found == approx([expected], abs=0.004)


@pytest.mark.parametrize("name", DETERMINISTIC)
def test_deterministic_equations_on_random_designs(name):
    for seed in range(12):
        words, objects = (5, 7) if seed % 2 else (8, 4)
        condition, parameters = awkward(seed, 14, words, objects), anywhere(name, seed)
        expected = written_out(name, condition, parameters)
        assert simulated(name, condition, parameters) == approx(expected, abs=1e-6), parameters


@pytest.mark.parametrize(
    "name, values",
    [
        ("decay", [0.5]),
        ("kachergis", [0.2, 2, 0.5]),
        ("strength", [0.2, 0.6]),
        ("uncertainty", [0.2, 0.5, 0.5]),
        ("novelty", [0.2, 2, 0.5]),
        ("rescorla-wagner", [0.2, 0.5]),
        ("bayesian-decay", [0.05, 10]),
    ],
)
def test_runs_long_enough_to_underflow(name, values):
    condition, parameters = awkward(1, length=800), named(name, values)
    expected = written_out(name, condition, parameters)
    assert simulated(name, condition, parameters) == approx(expected, abs=1e-6)


def test_a_word_unheard_for_thousands_of_trials_keeps_its_ratios():
    training = trials("a | x y; a | x") + trials("b | z") * 5000
    condition = wl.Condition("c", training, (wl.Test("a", "x", ("x", "y")),))
    assert accuracies("decay", [condition], {"retention": 0.5}) == approx([1.5 / 2])


STOCHASTIC = {
    "kachergis-sampling": [0.2, 2, 0.9],
    "propose-but-verify": [0.6, 0.3],
    "guess-and-test": [0.7, 0.2],
    "pursuit": [0.3, 0.8],
    "memory-bound-pursuit": [2],
    "yurovsky-frank-sampling": [0.8, 0.5, 0.9, 2],
    "minerva": [5],
}


def at_the_end(condition):
    return replace(condition, tests=tuple(t for t in condition.tests if t.after is None))


@pytest.mark.parametrize("name", [name for name in STOCHASTIC if name != "minerva"])
@pytest.mark.parametrize(
    "training",
    [
        "w0 w1 | o0 o1; w0 | ; | o1; w1 w0 | o2 o0; w2 w1 w0 | o0 o2",
        "w0 | o0 o1; w1 | o1 o2 o0; w0 | o0; w0 | o0 o3; w1 w0 | o3; w0 | o0 o3",
    ],
)
def test_stochastic_equations_over_every_path(name, training):
    condition = replace(at_the_end(awkward(0, words=3, objects=4)), trials=trials(training))
    parameters = named(name, STOCHASTIC[name])
    exact = equations.every_path(partial(written_out, name, condition, parameters))
    assert simulated(name, condition, parameters, 200_000) == approx(exact, abs=0.004)


@pytest.mark.parametrize("name", STOCHASTIC)
def test_stochastic_equations_on_a_longer_design(name):
    condition = at_the_end(awkward(3, length=16, words=4, objects=4))
    parameters = named(name, STOCHASTIC[name])
    mean, error = equations.sampled_paths(partial(written_out, name, condition, parameters), 600)
    assert (abs(simulated(name, condition, parameters, 20_000) - mean) < 4 * error + 0.005).all()


@pytest.mark.parametrize("name", DETERMINISTIC)
def test_labels_and_order_within_a_trial_do_not_matter(name):
    rng = np.random.default_rng(0)
    for seed in range(5):
        condition, parameters = awkward(seed), anywhere(name, seed)
        labels = [f"{kind}{i}" for kind in "wo" for i in range(8)]
        new = dict(zip(labels, map(str, rng.permutation(200)), strict=False))

        def shuffled(names, new=new):
            return tuple(new[names[i]] for i in rng.permutation(len(names)))

        disguised = wl.Condition(
            "disguised",
            tuple(wl.Trial(shuffled(t.words), shuffled(t.objects)) for t in condition.trials),
            tuple(
                wl.Test(new[t.word], new[t.target], shuffled(t.alternatives), after=t.after)
                for t in condition.tests
            ),
        )
        both = accuracies(MODELS[name], [condition, disguised], parameters).reshape(2, -1)
        assert both[1] == approx(both[0], abs=1e-7)


@pytest.mark.parametrize("name", ["pursuit", "memory-bound-pursuit"])
def test_the_word_listed_first_has_no_first_pick(name):
    """Only x is unclaimed, so whichever of a and b goes first takes it."""
    tests = (wl.Test("a", "x", ("x", "y")), wl.Test("b", "x", ("x", "y")))
    condition = wl.Condition("c", trials("c | y; c | y; a b | x y"), tests)
    parameters = named(name, STOCHASTIC[name]) | ({} if name == "pursuit" else {"capacity": 9})
    first, second = accuracies(name, [condition], parameters, 40_000)
    assert first == approx(second, abs=0.01)


@pytest.mark.parametrize("name", MODELS)
def test_whether_learners_differ_shows_in_their_runs(name):
    assert Simulator(MODELS[name], [TOY]).stochastic == (name in RANDOM)


@pytest.mark.parametrize("name", MODELS)
def test_choices_are_distributions_at_every_corner_of_the_bounds(name):
    model, conditions = MODELS[name], [awkward(seed, length=40) for seed in range(3)]
    corners = model.at(np.array(list(np.ndindex(*[2] * len(model.free))))[:32])
    for values in zip(*corners.values(), strict=True) if corners else [()]:
        for weights in choices(model, conditions, named(name, values), learners=10):
            assert weights.min() >= 0 and weights.sum() == approx(1), values


@pytest.mark.parametrize("later", ["", "; b | z", "; |"])
def test_rescorla_wagner_says_when_it_diverges(later):
    training = trials("a b c d e | x y" + later)
    condition = wl.Condition("c", training, (wl.Test("a", "x", ("x", "y", "z")),))
    with pytest.raises(wl.InputError, match="diverges"):
        accuracies("rescorla-wagner", [condition], {"rate": 0.41, "retention": 1})
    assert accuracies("rescorla-wagner", [condition], {"rate": 0.39, "retention": 1}) <= 0.5


def test_the_quick_logarithm_and_exponential_match_the_exact_ones():
    powers = np.r_[0, np.random.default_rng(0).uniform(-700, 700, 500), np.linspace(-2, 2, 101)]
    assert list(map(quick_exp, powers)) == approx(np.exp(powers), rel=1e-12, abs=0)
    assert list(map(quick_log, np.exp(powers))) == approx(powers, abs=1e-10)
    assert 0 < quick_exp(-1e4) < 1e-300 < 1e300 < quick_exp(1e4) < np.inf
