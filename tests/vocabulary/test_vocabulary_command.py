"""`wordlearn vocabulary`, from a laboratory's file to tables and a report."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from wordlearn import vocabulary
from wordlearn.cli import main


@pytest.fixture
def lab(tmp_path):
    """Sixty children seen three times, in the laboratory's own codes. Girls lead by two logits."""
    random = np.random.default_rng(0)
    girl, ages = np.repeat(np.arange(60) % 2, 3), np.tile([18, 23, 28], 60)
    level, slope = np.repeat(random.normal([0, 8], [1, 2], (60, 2)), 3, axis=0).T
    ability = level + 2 * girl + slope * np.log(ages / 24)
    lead = ability[:, None] + random.logistic(size=(180, 60)) - np.linspace(-3, 3, 60)
    words = ["<b>cup</b>", "=hat", *(f"word{n}" for n in range(58))]
    table = pd.DataFrame({"tag": np.repeat([f"c{n}" for n in range(60)], 3), "age": ages})
    table = table.assign(girl=girl).join(pd.DataFrame(np.digitize(lead, [-2, 0]), columns=words))
    table.to_csv(path := tmp_path / "lab.csv", index=False)
    return path


OPTIONS = "--column child=tag --code 1=understands --code 2=produces --predictor girl"


@pytest.fixture
def command(capsys):
    def run(path, options, status=0):
        assert main(["vocabulary", str(path), "--format", "csv", *options.split()]) == status
        out, notes = capsys.readouterr()
        return pd.read_csv(io.StringIO(out)) if out else None, notes

    return run


def test_growth_and_a_predictor(lab, command):
    table, notes = command(lab, f"{OPTIONS} --ability growth")
    table = table.set_index("parameter")
    assert {"level", "log_age_slope", "level_sd", "slope_sd", "correlation"} < set(table.index)
    assert 1 < table["low"]["level:girl"] < 2 < table["high"]["level:girl"]
    assert notes.count("Read 180 forms of 60 children") == 1


def test_comprehension_is_ahead(lab, command):
    said, understood = (
        command(lab, f"{OPTIONS} --show children --measure {measure}")[0]["total"]
        for measure in ("produces", "understands")
    )
    cells = pd.read_csv(lab).iloc[:, 3:]
    assert list(said) == list((cells == 2).sum(axis=1))
    assert list(understood) == list((cells > 0).sum(axis=1))


def test_a_folder_of_results(lab, command, tmp_path):
    out = tmp_path / "out"
    command(lab, f"{OPTIONS} --ability growth --out {out}")
    page = (out / "report.html").read_text("utf8")
    assert "&lt;b&gt;cup" in page and "<b>cup" not in page and "http" not in page
    latest = pd.read_csv(out / "children.csv").drop_duplicates("id", keep="last")
    for child in latest.itertuples():
        line = re.search(f"<strong>{child.id}</strong> (.*)</summary>", page)[1]
        assert f"At 28 months: {child.total} word" in line and f"slope {child.slope:.1f} (" in line
    girls, boys = map(
        int, re.search(r"girl is 1 produces about (\d+) words, against (\d+)", page).groups()
    )
    seen = pd.read_csv(lab).query("age == 23")
    medians = (seen.iloc[:, 3:] == 2).sum(axis=1).groupby(seen["girl"]).median()
    assert [boys, girls] == pytest.approx(
        list(medians), abs=3
    ) and "level is reliably higher" in page
    assert pd.read_csv(out / "words.csv")["word"][1] == "'=hat"
    assert pd.read_csv(out / "trajectories.csv")["id"].nunique() == 60
    assert "--overwrite" in command(lab, f"{OPTIONS} --out {out}", status=1)[1]
    command(lab, f"{OPTIONS} --out {out} --overwrite")
    assert not (out / "trajectories.csv").exists()
    own = lab.rename(out / "children.csv")
    assert "would replace" in command(own, f"{OPTIONS} --out {out} --overwrite", status=1)[1]


def test_norms_for_one_child(source_data, command, tmp_path):
    (path := tmp_path / "one.csv").write_text("age,Hund,Ball,Auto,Dingsbums\n20,1,0,1,0\n")
    table, notes = command(path, f"--norms German --out {tmp_path / 'out'}")
    assert table["low"][0] < table["percentile"][0] < table["high"][0]
    assert notes.count("1 of 4 words") == 1 and "research norms" in table["norms"][0]
    page = (tmp_path / "out" / "report.html").read_text("utf8")
    assert "not for diagnosis" in page and "Szagun" in page and "version 1.6" in page
    assert f"2 words, percentile {table['percentile'][0]:.1f} ({table['low'][0]:.1f} to" in page
    path.write_text("id,age,Hund,Ball,Auto\nk,20,0,0,0\n")
    assert "At the floor, with no word ticked: id 'k'" in command(path, "--norms German")[1]


def test_doubtful_forms(lab):
    codes = {1: "understands", 2: "produces"}
    data = vocabulary.read(lab, codes=codes, columns={"child": "tag"}, ignore=["girl"])
    assert vocabulary.doubtful(vocabulary.fit(data)).empty
    data.answers[0] = np.arange(60) >= 30
    data.answers[4, 5:] = -1
    data.answers[[7, 10]] = np.arange(60) < 30
    data.answers[[16, 17]] = np.arange(60) < [[55], [12]]
    found = vocabulary.doubtful(vocabulary.fit(data)).groupby("id")["reason"].sum()
    expected = {
        "c0": "Hard",
        "c1": "unanswered",
        "c2": "id c3 at 23",
        "c3": "id c2 at 23",
        "c5": "fewer",
    }
    for child, reason in expected.items():
        assert reason in found[child]
