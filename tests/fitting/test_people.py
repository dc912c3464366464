"""Differences between people and groups, and recovery, on a task with a likelihood in closed form.

Each word is shown alone with its object, and then asked about among two. Counting is always right,
so a person whose lapse rate is ℓ is wrong with probability ℓ/2.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import logsumexp

import wordlearn as wl
from wordlearn import evidence
from wordlearn.experiment import Answer, Person, Response
from wordlearn.fitting.population import cross_validate_populations
from wordlearn.simulate.participants import simulated

WORDS = [str(i) for i in range(24)]
TRIALS = tuple(wl.Trial((word,), (word,)) for word in WORDS)
TESTS = tuple(wl.Test(word, word, (word, WORDS[i - 1])) for i, word in enumerate(WORDS))


def condition(errors, name="c", first=0, group=""):
    def answers(who, wrong):
        for k, test in enumerate(TESTS):
            yield Response(who, k, k >= wrong, test.alternatives[int(k < wrong)])

    people = (
        Person(str(i), TRIALS, (), tuple(answers(str(i), wrong)), (("group", group),))
        for i, wrong in enumerate(errors, first)
    )
    return wl.Condition(name, TRIALS, TESTS).with_people(people)


def experiment(*conditions):
    return wl.Experiment("people", conditions)


def people(rng, n, location=-0.5, spread=0.7):
    lapses = stats.norm.cdf(rng.normal(location, spread, n))
    return lapses, rng.binomial(len(WORDS), lapses / 2)


def exact_bits(errors, location, spread):
    """Each person's bits, by Gauss-Hermite quadrature."""
    z, weights = np.polynomial.hermite_e.hermegauss(80)
    p = (1e-4 + (1 - 1e-4) * stats.norm.cdf(location + spread * z))[:, None] / 2
    nats = errors * np.log(p) + (len(WORDS) - errors) * np.log1p(-p)
    return -logsumexp(nats, axis=0, b=weights[:, None] / weights.sum()) / np.log(2)


def test_a_distribution_is_recovered_at_the_exact_maximum():
    rng = np.random.default_rng(0)
    lapses, errors = people(rng, 400)
    found = wl.fit_population("baseline", experiment(condition(errors)))
    normal = found.distribution.loc[0, ["location", "spread"]].tolist()
    best = optimize.minimize(lambda x: exact_bits(errors, *x).sum(), [0, 1]).x
    assert found.converged and normal == pytest.approx(best, abs=0.03)
    assert normal == pytest.approx([-0.5, 0.7], abs=0.1)
    assert list(found.people["bits"]) == pytest.approx(exact_bits(errors, *normal), abs=0.02)
    assert found.bits < found.alike.bits - 0.02

    covered = (found.people["lapse_low"] < lapses) & (lapses < found.people["lapse_high"])
    assert covered.mean() == pytest.approx(0.95, abs=0.03)
    assert (found.people["lapse"] - lapses).std() < (errors / 12 - lapses).std()  # shrinkage helps

    others = people(rng, 20)[1]
    scored = found.score(experiment(condition(others)))
    assert list(scored["bits"]) == pytest.approx(exact_bits(others, *normal), abs=0.02)


def test_people_who_are_alike_show_little_spread():
    errors = people(np.random.default_rng(1), 200, spread=0)[1]
    found = wl.fit_population("baseline", experiment(condition(errors)))
    assert found.distribution["spread"][0] < 0.15
    assert found.bits == pytest.approx(found.alike.bits, abs=0.001)


def test_held_out_people_take_no_part_in_their_distribution():
    errors = people(np.random.default_rng(2), 60)[1]
    data = experiment(condition(errors))
    comparison = wl.Comparison.run(["baseline"], data, folds=2, loss="sequence")
    held_out = cross_validate_populations(comparison)
    keys = ["model", "split", "fold", "unit", "answers"]
    assert held_out[keys].to_numpy().tolist() == comparison.held_out_bits[keys].to_numpy().tolist()
    first = held_out.query("fold == 1")
    rest = wl.fit_population("baseline", data.among(held_out.query("fold == 2")["unit"]))
    normal = rest.distribution.loc[0, ["location", "spread"]]
    fitted = comparison.varied("all").searches["formulas"][0]["lapse"]
    own = [fitted["location"], fitted["spread"]]
    assert own == pytest.approx(list(normal), abs=0.05)
    expected = exact_bits(errors[first["unit"].astype(int)], *own)
    assert list(first["bits"]) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("loss", ["squared", "binomial", "multinomial", "sequence"])
def test_groups_intervals_are_those_of_a_mean(loss):
    rng = np.random.default_rng(3)
    young, old = people(rng, 60)[1], people(rng, 80, -1)[1]
    data = experiment(condition(young, "a", 0, "young"), condition(old, "b", 60, "old"))
    table = wl.fit_groups(
        wl.get_model("baseline").with_parameters(lapse=(0, 1)), data, "group", loss
    )
    assert table[["group", "minus", "people"]].to_numpy().tolist() == [
        ["old", "", 80],
        ["young", "", 60],
        ["old", "young", 140],
    ]
    means = [old.mean() / 12, young.mean() / 12]
    errors = [stats.sem(old / 12), stats.sem(young / 12)]
    assert list(table["estimate"]) == pytest.approx([*means, means[0] - means[1]], abs=0.002)
    widths = 4 * np.array([*errors, np.hypot(*errors)])
    assert list(table["high"] - table["low"]) == pytest.approx(widths, rel=0.07)


def test_intervals_cover_though_people_differ():
    rng, truth = np.random.default_rng(4), stats.norm.cdf(-0.5 / np.hypot(1, 0.7))
    samples = (condition(people(rng, 30)[1], f"c{i}", 30 * i) for i in range(120))
    tables = [
        wl.fit_groups("baseline", experiment(*pair), "condition", "sequence")
        for pair in zip(samples, samples, strict=True)
    ]
    rows = pd.concat(tables)
    truths = np.where(rows["minus"] == "", truth, 0)
    assert 0.9 < ((rows["low"] <= truths) & (truths <= rows["high"])).mean() < 0.99


def test_the_same_people_in_two_conditions_give_a_paired_difference():
    errors = people(np.random.default_rng(5), 40, -1)[1]
    data = experiment(condition(errors + 2, "hard"), condition(errors, "easy"))
    hard, _, difference = wl.fit_groups("baseline", data, "condition", "sequence").itertuples()
    assert (difference.low, difference.high) == pytest.approx((1 / 6, 1 / 6), abs=0.005)
    assert hard.high - hard.low > 0.08 and difference.people == 40


@pytest.mark.parametrize("loss", ["squared", "sequence"])
def test_a_parameter_without_effect_gets_no_number(loss):
    rng = np.random.default_rng(6)
    data = experiment(condition(people(rng, 30)[1], "a"), condition(people(rng, 30)[1], "b", 30))
    with pytest.warns(UserWarning, match=r"cannot estimate: a \(retention\); b"):
        table = wl.fit_groups("decay", data, "condition", loss)
    rows = table.query("parameter == 'retention'")
    assert rows[["estimate", "low", "high"]].isna().all(axis=None) and len(rows) == 3


def test_groups_too_small_or_unknown_are_named():
    few = experiment(condition([3, 4], "a", 0, "x"), condition([5] * 6, "b", 2, "y"))
    with pytest.warns(UserWarning, match="No intervals.*: x"):
        table = wl.fit_groups("baseline", few, "group", "sequence")
    assert table["low"].isna().tolist() == [True, False, True]
    for data, by, cause in [
        (few, "age", "no column 'age'"),
        (few.select(["b"]), "group", "only one value"),
        (few.among("0123"), "group", "five people"),
    ]:
        with pytest.raises(wl.InputError, match=cause):
            wl.fit_groups("baseline", data, by, "sequence")


@pytest.fixture(scope="module")
def planned():
    """Six words, each with a foil that comes late, so that forgetting favours the foil."""
    shown = [[(w, (w,))] * 3 + [(w, (f"not {w}",))] for w in WORDS[:6]]
    order = [
        shown[w][k] for lag in (2, 4) for k in range(4) for w in range(6) if (w < 2) == (lag == 2)
    ]
    trials = tuple(wl.Trial((word,), objects) for word, objects in order)
    tests = tuple(wl.Test(w, w, (w, f"not {w}")) for w in WORDS[:6])
    return wl.Experiment("planned", (wl.Condition("c", trials, tests),))


def test_a_planned_design_recovers_more_with_more_people(planned):
    with pytest.raises(wl.InputError, match="no results.*participants=30"):
        evidence.recover_models(["baseline", "decay"], planned)
    errors = []
    for n in (10, 250):
        rows = evidence.recover_parameters("decay", planned, 12, 0, n, {"retention": 0.7})
        assert rows["true"].between(0.55, 0.85).all()
        errors.append((rows["recovered"] - rows["true"]).std())
    assert errors[0] > 2.5 * errors[1]
    given = {"decay": {"retention": 0.6}}
    losses = evidence.recover_models(["baseline", "decay"], planned, 5, 0, 100, given)
    assert evidence.confusion(losses).loc["decay", "decay"] == 1
    assert losses.query("true == 'baseline'")["loss"].max() < 0.05


def test_recovery_follows_the_answers_of_a_log(planned):
    (c,) = planned
    asked = tuple(wl.Trial((t.word,), t.alternatives) for t in c.tests)
    slots = tuple(Answer(len(c.trials) + i, t.word, None, t.target) for i, t in enumerate(c.tests))
    design = replace(c, tests=(), people=(Person("1", c.trials + asked, slots),))
    model = wl.get_model("decay").with_parameters(lapse=0.1)
    log = simulated(model, experiment(design), 200, {"retention": 0.6})
    rows = evidence.recover_parameters(model, log, 8)
    assert rows["true"].corr(rows["recovered"]) > 0.7
    assert (rows["recovered"] - rows["true"]).abs().max() < 0.1
    losses = evidence.recover_models(["baseline", model], log, 3)
    assert evidence.confusion(losses).loc["decay", "decay"] == 1
    own = losses.query("true == fitted == 'decay'")["loss"].mean()
    assert own == pytest.approx(wl.fit(model, log).bits, abs=0.06)
