"""The chapter's own analyses, on data whose answers are known."""

import numpy as np
import pandas as pd
import pytest

from paper.vocabulary import analyses, tables
from wordlearn import vocabulary
from wordlearn.vocabulary import Checklists

DIFFICULTY = np.linspace(-4, 4, 80)


def test_frequency_slopes_are_found_within_each_class():
    count = np.tile([1, 10, 100, 1000], 2)
    difficulty = np.repeat([0, 5], 4) - np.repeat([0.8, 0.3], 4) * np.log(count)
    words = pd.DataFrame({"word_class": list("aaaabbbb"), "count": count, "difficulty": difficulty})
    assert list(tables.frequency_slopes(words)["estimate"]) == pytest.approx([0.8, 0.3])


def test_only_the_reverse_regression_survives_the_choice_of_words():
    rng = np.random.default_rng(0)
    counts = np.exp(rng.exponential(2, 20_000))
    pool = pd.DataFrame({"count": counts, "difficulty": -5 * rng.normal(np.log(counts), 0.7)})
    words = pool[pool["difficulty"].between(-24, -18)].assign(word_class="nouns")
    assert tables.frequency_slopes(words)["estimate"].item() < 1.5
    assert tables.reverse_slope(words)["low"] < 5 < tables.reverse_slope(words)["high"] < 6
    simulated = analyses.chosen_words(words, counts, 5, 5).mean()
    assert simulated["of_difficulty"] < 1.5
    assert 1 / simulated["of_frequency"] == pytest.approx(5, rel=0.1)


def test_ticks_are_followed_within_children_in_order_of_age():
    answers = np.int8([[1, 0, 1], [1, 1, 0], [0, 0, 0], [1, 1, 1]])
    data = Checklists(np.array([1, 1, 2, 3]), np.array([14.0, 12, 12, 12]), np.arange(3), answers)
    assert tables.ticks_kept(data) == 0.5


def test_real_differences_in_slope_are_steady_and_exceed_those_of_parallel_lines():
    truth = {"level": 2, "log_age_slope": 8, "level_sd": 1, "slope_sd": 5, "correlation": 0.7}
    ids, ages = np.repeat(np.arange(40), 4), np.tile([14, 19, 20, 27], 40)
    data, _ = vocabulary.simulate(ages, DIFFICULTY, truth, "growth", ids=ids)
    fit = vocabulary.fit(data, "growth")
    assert tables.steadiness(fit, (14, 19), (20, 27))["low"] > 0.3
    assert analyses.parallel_lines(data, 2)["slope_sd"].max() < fit.parameters["slope_sd"] / 3


def test_rates_are_found_to_widen():
    ages = np.random.default_rng(0).integers(10, 37, 900)
    data, _ = vocabulary.simulate(ages, DIFFICULTY + 11, {"rate_mean": 0.48, "rate_sd": 0.09})
    row = analyses.growth_and_spread(data).iloc[0]
    assert row["power"] == pytest.approx(1, abs=0.2) and row["rates_gain"] > 3 * row["rates_se"]
