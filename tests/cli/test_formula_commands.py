"""Formulas, held-out columns and single answers, from the command line.

People hear a word with A and B, then with A and C. Counting gives the first answer 1/2, and the
second is wrong with chance lapse / 2, so each group's lapse rate is twice its share of errors.
"""

import io
import shlex
from math import log2

import pandas as pd
import pytest
from scipy.stats import norm

from wordlearn.cli import main
from wordlearn.models import by_name

PEOPLE = 40  # in each sample
ERRORS = {"north": 4, "south": 16}
LAPSES = {sample: 2 * errors / PEOPLE for sample, errors in ERRORS.items()}
BOTH = "--data north.csv --data south.csv"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command beside the logs, and return the table that it prints and its notes."""
    monkeypatch.chdir(tmp_path)
    header = "participant,site,diagnosis,trial,word,object1,object2,target,response"
    rows = {
        sample: [
            f"{sample}{i},{sample},private{i % 3},{trial},dax,A,{foil},A,{answer}"
            for i in range(PEOPLE)
            for trial, foil, answer in [(1, "B", "AB"[i % 2]), (2, "C", "AC"[i < errors])]
        ]
        for sample, errors in ERRORS.items()
    }
    rows["all"] = rows["north"] + rows["south"]
    for name, own in rows.items():
        (tmp_path / f"{name}.csv").write_text("\n".join([header, *own]))

    def run(command):
        status = main([*shlex.split(command), "--format", "csv"])
        out, notes = capsys.readouterr()
        assert status == 0, notes
        return pd.read_csv(io.StringIO(out)), notes

    return run


def bits(errors, lapse):
    second = errors * log2(lapse / 2) + (PEOPLE - errors) * log2(1 - lapse / 2)
    return (PEOPLE - second) / (2 * PEOPLE)


@pytest.mark.parametrize(("data", "column"), [("--data all.csv", "site"), (BOTH, "sample")])
def test_a_formula_prints_estimates_with_intervals(run, data, column):
    table, _ = run(f"fit baseline {data} --formula 'lapse ~ {column}'")
    assert list(table)[:5] == ["parameter", "term", "estimate", "low", "high"]
    assert table["term"].fillna("").tolist() == ["", f"{column}[T.south]"]
    effect = norm.ppf(LAPSES["south"]) - norm.ppf(LAPSES["north"])
    assert table["estimate"].tolist() == pytest.approx([LAPSES["north"], effect], abs=0.03)
    assert (table["low"] < table["estimate"]).all() and (table["estimate"] < table["high"]).all()
    assert table["low"][1] > 0


def test_a_parameter_that_changes_no_answer_gets_no_number(run):
    table, notes = run("fit decay --data all.csv --show estimates")
    rows = table.set_index("parameter")[["estimate", "low", "high"]]
    assert rows.loc["retention"].isna().all() and "cannot estimate: decay (retention)" in notes
    assert rows.loc["lapse", "estimate"] == pytest.approx(0.5, abs=0.01)


def test_each_answer_gets_its_chances(run):
    table, _ = run("predict baseline --data north.csv --set lapse=0.2 --show answers")
    columns = "participant,condition,trial,word,response,target,p_response,p_target"
    assert list(table)[:8] == columns.split(",") and len(table) == 2 * PEOPLE
    own = table[table["participant"] == "north0"]
    assert own[["trial", "response"]].to_numpy().tolist() == [[1, "A"], [2, "C"]]
    assert own["p_response"].tolist() == pytest.approx([0.5, 0.1])
    assert own["p_target"].tolist() == pytest.approx([0.5, 0.9])


def test_a_saved_fit_carries_its_formula_to_other_commands(run):
    run("fit baseline --data all.csv --formula 'lapse ~ site' --save fit.json")
    for sample, lapse in LAPSES.items():
        given = f"--data {sample}.csv --fit fit.json"
        answers = run(f"predict baseline {given} --show answers")[0].query("trial == 2")
        assert answers["p_target"].tolist() == pytest.approx([1 - lapse / 2] * PEOPLE, abs=0.005)
        items = run(f"predict baseline {given}")[0]
        assert items["predicted"][0] == pytest.approx((0.5 + 1 - lapse / 2) / 2, abs=0.02)
        scored = run(f"score {given}")[0]["bits"][0]
        assert scored == pytest.approx(bits(ERRORS[sample], lapse), abs=1e-3)
        people = run(f"simulate baseline {given} --participants 1000")[0]
        wrong = people.query("trial == 2")["response"] != "A"
        assert wrong.mean() == pytest.approx(lapse / 2, abs=0.045)
        assert not {"site", "diagnosis"} & set(people)


@pytest.mark.parametrize(("data", "column"), [("--data all.csv", "site"), (BOTH, "sample")])
def test_a_held_out_group_is_scored_at_the_others_fit(run, data, column):
    table, _ = run(f"compare baseline {data} --hold-out {column}")
    crossed = bits(ERRORS["north"], LAPSES["south"]) + bits(ERRORS["south"], LAPSES["north"])
    assert table["cv_bits"][0] == pytest.approx(crossed / 2, abs=0.005)


def test_out_has_the_estimates_and_no_column_that_was_not_asked_for(run, tmp_path):
    given = "--data all.csv --formula 'lapse ~ site'"
    run(f"compare baseline decay {given} --out found")
    written = pd.read_csv(tmp_path / "found/estimates.csv")
    assert list(written) == ["model", "parameter", "term", "estimate", "low", "high"]
    own = written.query("model == 'baseline'").drop(columns="model").reset_index(drop=True)
    pd.testing.assert_frame_equal(own, run(f"fit baseline {given}")[0])

    html = (tmp_path / "found/report.html").read_text("utf8")
    assert "cannot be estimated</td>" in html and "given at site = north" in html
    assert "these formulas: lapse ~ site." in html
    for path in (tmp_path / "found").rglob("*.*"):
        text = path.read_text("utf8")
        assert "private" not in text and "diagnosis" not in text


def test_slow_models_leave_the_default_comparison_on_logs(run, monkeypatch):
    few = ["baseline", "minerva", "reinforcement"]  # stand for all the built-in models
    monkeypatch.setattr("wordlearn.cli.commands.by_name", lambda names: by_name(names or few))
    table, notes = run("compare --data north.csv")
    assert table["model"].tolist() == ["baseline"]
    assert "Left out, as slow to fit to single answers: minerva, reinforcement" in notes
