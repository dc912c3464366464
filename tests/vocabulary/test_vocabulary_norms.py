"""Percentiles, against simulated truth and against children who were held out."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from wordlearn import InputError, vocabulary
from wordlearn.vocabulary import Checklists, Totals
from wordlearn.vocabulary.norming import Norms, calibration

SECTIONS = np.repeat(np.arange(12), 25)
SKEWED = stats.skewnorm(-5, 2, 3)


def children(count, seed):
    """Abilities are not normal, and each child is better at some sections than at others."""
    random = np.random.default_rng(seed)
    ages, lead = random.integers(16, 31, count), SKEWED.rvs(count, random)
    ability = (9 * np.log(ages / 24) + lead)[:, None] + random.normal(0, 0.9, (count, 12))[
        :, SECTIONS
    ]
    says = ability + random.logistic(size=ability.shape) > np.resize(np.linspace(-3, 3, 25), 300)
    words = np.array([f"w{n}" for n in range(300)], object)
    data = Checklists(np.arange(count), ages * 1.0, words, says.astype(np.int8))
    return replace(data, categories=SECTIONS), 100 * SKEWED.cdf(lead)


@pytest.fixture(scope="module")
def made():
    return Norms(children(3000, 0)[0])


@pytest.mark.parametrize("words", [slice(None), slice(75), slice(None, None, 7)])
def test_intervals_cover_true_percentiles(made, words):
    data, truth = children(1000, 1)
    placed = made.percentiles(data.select_words(words))
    assert 0.92 < np.mean((placed["low"] <= truth) & (truth <= placed["high"])) < 0.985
    assert np.mean(placed["percentile"] - truth) == pytest.approx(0, abs=1.5)


def test_the_model_alone_is_too_sure(made):
    data, truth = children(1000, 1)
    placed = made.percentiles(data.select_words(slice(75)), misfit=False)
    assert np.mean((placed["low"] <= truth) & (truth <= placed["high"])) < 0.85


def test_totals_and_single_children_are_placed_as_in_a_whole_table(made):
    data = children(30, 2)[0]
    data.ages[0] = 40
    placed = made.percentiles(data)["percentile"]
    totals = made.percentiles(Totals(data.ids, data.ages, data.totals))["percentile"]
    assert list(placed.isna()) == [True] + [False] * 29
    assert list(totals[1:]) == pytest.approx(list(placed[1:]))
    assert made.percentiles(data.select([5]))["percentile"][0] == pytest.approx(placed[5])


def test_held_out_children_are_calibrated(source_data):
    table = calibration(vocabulary.load("German"), folds=3).set_index("part")
    assert list(table.loc["Whole form", ["below_10", "above_90"]]) == pytest.approx(
        [0.1] * 2, abs=0.02
    )
    half = table.loc["First half of the form"]
    assert half["covered"] > 0.92 > 0.88 > half["covered_by_model"]


def test_wordbank_percentiles_are_ranks_among_peers(source_data):
    toddlers, infants = (vocabulary.load("Turkish", form=form) for form in ("WS", "WG"))
    peers = toddlers.select(toddlers.ages == 24)
    placed = vocabulary.norms(peers, "turkish")
    ranks = 100 * (stats.rankdata(peers.totals) - 0.5) / len(peers)
    assert np.abs(placed["percentile"] - ranks).mean() < 4
    assert set(placed["norms"]) == {"Turkish WS (research norms)"}
    baby = infants.select(np.flatnonzero(infants.ages == 12)[:1])
    placed, total = vocabulary.norms(baby, "Turkish"), Totals(baby.ids, baby.ages, baby.totals)
    assert "WG" in placed["norms"][0] and placed.equals(vocabulary.norms(total, "Turkish WG"))
    with pytest.raises(InputError, match="infants' form or the toddlers'"):
        vocabulary.norms(total, "Turkish")


def test_what_cannot_be_placed_is_reported(source_data):
    words = np.array(["Hund", "katze", "Dingsbums"], object)
    data = Checklists(
        np.array(["a", "b"]), np.array([20.0, 50]), words, np.eye(2, 3, dtype=np.int8)
    )
    with pytest.warns(UserWarning, match="1 of 3 words.*'Dingsbums'"):
        placed = vocabulary.norms(data, "German")
    assert placed["answered"][0] == 2 and placed["high"][0] - placed["low"][0] > 40
    assert np.isnan(placed["percentile"][1]) and "not placed: id 'b'" in placed.attrs["notes"][-1]
    with pytest.raises(InputError, match="for Danish WS"):
        vocabulary.norms(Totals(data.ids, data.ages, data.totals, form="Danish WS"), "German")
