"""Children followed over time, against a brute-force integral and simulated truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.interpolate import CubicSpline
from scipy.special import expit, log_expit, logsumexp

from wordlearn import InputError, vocabulary
from wordlearn.vocabulary import Totals
from wordlearn.vocabulary.likelihood import derivative

LINES = {"level": 0, "log_age_slope": 10, "level_sd": 2, "slope_sd": 3, "correlation": 0.4}
LINES |= {"wobble_sd": 0.5}


def followed(children, visits, words, truth=LINES, youngest=14, **options):
    """Forms in no order, of children with unequal numbers of visits."""
    rng = np.random.default_rng(3)
    ids = rng.permutation(np.repeat(np.arange(children), rng.integers(1, 2 * visits, children)))
    if "level:heard" in truth:
        options["predictors"] = pd.DataFrame({"heard": rng.normal(size=children)[ids]})
    ages = rng.uniform(youngest, 32, len(ids))
    difficulty = 1.8 * stats.norm.ppf((np.arange(words) + 0.5) / words)
    return vocabulary.simulate(ages, difficulty, truth, "growth", ids=ids, **options)


def brute_force(fit, child):
    """The log probability of a child's answers, and their mean level and slope, on a fine grid."""
    level, slope, level_sd, slope_sd, r, wobble = fit.values
    one, other = np.reshape(np.meshgrid(*[np.linspace(-6, 6, 121)] * 2), (2, -1))
    mixed = r * one + np.sqrt(1 - r**2) * other
    grid = np.column_stack([level + level_sd * one, slope + slope_sd * mixed])
    joint = stats.norm.logpdf(one) + stats.norm.logpdf(other) + 2 * np.log(0.1)
    own = fit.data.select(fit.data.ids == child)
    abilities, errors = np.linspace(-70, 40, 2201), np.linspace(-6, 6, 31)
    for age, answers in zip(own.ages, own.answers, strict=True):
        logits = fit.slopes * (abilities[:, None] - fit.difficulty)
        given = CubicSpline(
            abilities, log_expit(logits * (2 * answers - 1))[:, answers >= 0].sum(1)
        )
        wobbled = given(abilities[:, None] + wobble * errors) + stats.norm.logpdf(errors)
        on_line = CubicSpline(abilities, logsumexp(wobbled, axis=1) + np.log(0.4))
        joint += on_line(grid @ [1, np.log(age / 24)])
    weights = np.exp(joint - logsumexp(joint))
    return (
        logsumexp(joint),
        *(weights @ grid),
        np.sqrt(np.cov(grid[:, 1], aweights=weights, ddof=0)),
    )


@pytest.mark.parametrize("slopes", [False, True])
def test_the_integral_matches_brute_force_even_at_the_floor(slopes):
    data, _ = followed(
        25, 4, 20, LINES | {"slope_sd": 5}, youngest=8, slopes=np.exp(np.tile([-0.4, 0.4], 10))
    )
    data.answers[data.ids == 0] = 0
    data.answers[np.random.default_rng(0).random(data.answers.shape) < 0.05] = -1
    fit = vocabulary.fit(data, "growth", slopes=slopes)
    expected = np.array([brute_force(fit, child) for child in range(25)])
    by_child = fit.scores().groupby("id")
    assert fit.converged and not fit.on_edge
    # EP errs most for the first child, whose forms are all empty.
    error = abs(by_child["log_likelihood"].sum() - expected[:, 0])
    assert error.max() < 0.04 and error.median() < 0.003
    assert fit.log_likelihood == pytest.approx(expected[:, 0].sum(), abs=0.15)
    found = by_child[["level", "slope", "slope_sd"]].first().to_numpy()
    assert found == pytest.approx(expected[:, 1:], abs=0.05, rel=0.04)

    away = fit.maximum.x + np.random.default_rng(0).normal(0, 0.1, len(fit.maximum.x))
    gradient = derivative(lambda x: fit.likelihood(x).value, away, 1e-4)
    assert fit.likelihood(away).gradient == pytest.approx(gradient, rel=2e-3, abs=0.01)


def test_lines_effects_and_trajectories_are_recovered():
    truth = LINES | {"level:heard": 0.7, "log_age_slope:heard": -1.5}
    data, abilities = followed(400, 4, 80, truth)
    fit = vocabulary.fit(data, "growth", predictors=["heard"])
    estimates = fit.estimates().set_index("parameter").loc[list(truth)]
    assert (abs(estimates["estimate"] - pd.Series(truth)) < 3 * estimates["se"]).all()
    assert (estimates["se"] < 0.25).all()
    forms = fit.children()
    covered = abs(forms["ability"] - abilities) < 1.96 * forms["ability_sd"]
    assert covered.mean() == pytest.approx(0.95, abs=0.025)

    form = forms.iloc[7]
    on_line = form["level"] + form["slope"] * np.log(form["age"] / 24)
    curve = fit.trajectories([form["age"], 24]).set_index(["id", "age"]).loc[form["id"]]
    assert list(curve["ability"]) == pytest.approx([on_line, form["level"]])
    assert curve["ability_sd"][24] == pytest.approx(form["level_sd"])
    words = expit(form["level"] - fit.difficulty).sum()
    assert curve["low"][24] < curve["words"][24] == pytest.approx(words, abs=0.01)


def test_totals_give_the_same_lines_as_single_words():
    data, _ = followed(150, 4, 80)
    totals = Totals(data.ids, data.ages, data.totals)
    fit = vocabulary.fit(totals, "growth", form_length=80, spread=1.8)
    assert fit.values == pytest.approx(vocabulary.fit(data, "growth").values, rel=0.03, abs=0.02)
    assert fit.estimates()["se"][:5].notna().all()


def test_parallel_lines_are_found_to_be_parallel():
    fit = vocabulary.fit(followed(150, 4, 80, LINES | {"slope_sd": 0})[0], "growth")
    estimates = fit.estimates().set_index("parameter")
    assert fit.converged and estimates["low"]["slope_sd"] == 0
    assert estimates["high"]["slope_sd"] < 1.5 and estimates["se"]["level"] > 0


def seen_at(ages, children, truth):
    ids, difficulty = np.repeat(np.arange(children), len(ages)), np.linspace(-3, 3, 200)
    return vocabulary.simulate(np.tile(ages, children), difficulty, truth, "growth", ids=ids)[0]


def test_a_wobble_is_not_taken_for_a_difference_in_slope():
    fit = vocabulary.fit(seen_at([20, 22, 24, 26], 600, LINES | {"slope_sd": 2}), "growth")
    assert fit.parameters["slope_sd"] == pytest.approx(2, abs=0.4)  # 3.2 if the wobble is ignored
    assert fit.parameters["wobble_sd"] == pytest.approx(0.5, abs=0.04)


def test_two_visits_cannot_estimate_the_spread_of_slopes():
    fit = vocabulary.fit(seen_at([21, 24], 60, LINES), "growth")
    estimates = fit.estimates().set_index("parameter")
    assert "cannot estimate the spread of slopes" in " ".join(fit.notes)
    assert estimates.loc[["slope_sd", "correlation"]].isna().all(axis=None)
    assert fit.summary()["slope_sd"].isna().all()
    assert estimates["low"]["log_age_slope"] < 10 < estimates["high"]["log_age_slope"]


def test_growth_needs_visits_and_trajectories_need_growth():
    data, _ = followed(30, 2, 10)
    with pytest.raises(InputError, match="seen at different ages"):
        vocabulary.fit(replace(data, ids=np.arange(len(data))), "growth")
    with pytest.raises(InputError, match="Only the ability 'growth'"):
        vocabulary.fit(data).trajectories()
