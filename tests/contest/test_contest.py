"""The book's contest: its people and folds, each person's score, and the leaderboard."""

import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize

import wordlearn as wl
from wordlearn.cli import main
from wordlearn.contest import contest_data, sample_names, standings
from wordlearn.simulate import Follower

SMALL = ["Benitez children", "Yurovsky children 1"]
COUNTING = """
import wordlearn as wl

@wl.model()
def counting(memory, trial, p):
    for word in trial.words:
        for thing in trial.objects:
            memory[word, thing] += 1
"""


def test_people_stay_in_the_folds_that_were_fixed_before_the_search(source_data):
    folds = {p.name: dict(p.attributes)["fold"] for c in contest_data() for p in c.people}
    assert "".join(folds[f"crosssit/crosssit-{i}"] for i in range(1, 9)) == "13204030"
    assert sum(len(contest_data(name).participants) for name in sample_names()) == len(folds)


@pytest.fixture(scope="module")
def contest(source_data):
    return wl.Contest.run(["baseline"], SMALL)


def best_for(follower, people):
    """Log-likelihoods at the best lapse rate for these people, by another search."""

    def nats(x):
        return follower(follower.model.at(np.array([x])))[0]

    starts = ([share] for share in (0.2, 0.5, 0.8))
    ends = (minimize(lambda x: -nats(x)[people].sum(), x, bounds=[(0, 1)]) for x in starts)
    return nats(min(ends, key=lambda end: end.fun).x)


def test_each_person_is_scored_at_the_optimum_of_the_people_that_she_is_held_out_from(contest):
    data, model = contest_data(*SMALL), wl.get_model("baseline").with_parameters(lapse=(1e-4, 1))
    follower, people = Follower(model, data), contest.people.loc[list(data.participants)]
    first, fold = (people["sample"] == SMALL[0]).to_numpy(), (people["fold"] == 2).to_numpy()
    for bits, held_out, training in [
        (contest.within, first & fold, first & ~fold),
        (contest.between, ~first, first),
    ]:
        expected = -best_for(follower, training)[held_out].sum() / np.log(2)
        assert bits.loc[people.index[held_out], "baseline"].sum() == approx(expected, rel=0.003)


def test_the_stored_rows_need_no_data_and_their_gaps_are_from_the_leader(monkeypatch):
    monkeypatch.delenv("WORDLEARN_MIRROR", raising=False)
    monkeypatch.setattr(standings, "Contest", None)
    table = wl.leaderboard(["fazly"]).set_index("model")
    assert list(table)[:3] == ["cv_bits", "cv_bits_between", "cv_loss"]
    assert table["cv_bits"].is_monotonic_increasing and table.notna().all(axis=None)
    for measure, gap in standings.MEASURES.items():
        assert list(table[gap]) == approx(list(table[measure] - table[measure].min()))
        assert table[gap].between(table[f"{gap}_low"], table[f"{gap}_high"]).all()


def test_the_stored_rows_are_those_of_todays_models():
    rows = json.loads(standings.FILE.read_text())["models"]
    built_in = set(rows) & set(wl.MODELS)
    assert len(built_in) > 15 and all(rows[name]["key"] == wl.MODELS[name].key for name in built_in)


def test_a_users_copy_of_a_model_scores_as_the_books_row(source_data, tmp_path, capsys):
    (path := tmp_path / "mine.py").write_text(COUNTING)
    assert main(["leaderboard", str(path), "--format", "csv"]) == 0
    rows = {
        line.split(",")[0]: line.split(",")[1:4] for line in capsys.readouterr().out.split("\n")
    }
    assert list(map(float, rows["counting"])) == approx(
        list(map(float, rows["baseline"])), abs=2e-4
    )
    namesake = replace(wl.get_model(path), name="fazly")
    assert {"fazly", "fazly (yours)"} <= set(wl.leaderboard(namesake)["model"])
