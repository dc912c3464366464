"""Several files as one experiment, and the user's own columns within it and on the way out."""

import io
from dataclasses import replace

import exports
import numpy as np
import pandas as pd
import pytest
from exports import follow, same_study, study, tidy

import wordlearn as wl
from wordlearn.cli import main
from wordlearn.readers import as_log, describe
from wordlearn.simulate.participants import simulated

PEOPLE = study()
LOG = tidy(PEOPLE)
IS_TEST = LOG["phase"] == "test"


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(name, table):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        table.to_csv(tmp_path / name, index=False)
        return name

    return save


def samples(data):
    return {p.name: dict(c.attributes + p.attributes)["sample"] for c in data for p in c.people}


def test_each_data_option_is_a_sample_and_none_is_dropped(save, capsys):
    save("early.csv", LOG[:18])
    save("late/b.csv", LOG[18:36].iloc[:, ::-1])
    save("late/a.csv", LOG[36:].assign(rt=1))
    assert main(["read", "--data", "early.csv", "--data", "late", "--keep", "sample"]) == 0
    data = wl.load(pd.read_csv(io.StringIO(capsys.readouterr().out)))
    assert same_study(data, PEOPLE)
    assert list(samples(data).values()) == ["early", "late", "late", "late"]
    assert samples(wl.load(["early.csv", "late"], where="sample=early")) == {"7001": "early"}
    assert set(samples(wl.load({"x": LOG[:18], "y": wl.load(LOG[18:])})).values()) == {"x", "y"}
    with pytest.raises(wl.InputError, match="early.csv is given twice"):
        wl.load(["early.csv", "./early.csv"])


def test_a_file_with_no_participant_is_one_person(save, tmp_path):
    for person, own in LOG.groupby("participant"):
        save(f"all/s{person}.csv", own.drop(columns="participant"))
    (tmp_path / "all/.~lock.csv").write_text("Al")
    (tmp_path / "all/stopped.csv").touch()
    with pytest.warns(UserWarning, match="stopped.csv is empty. It is left out"):
        data = wl.load("all")
    assert same_study(data, PEOPLE) and data.participants[0] == "s7001"
    save("all/t.csv", pd.DataFrame({"participant": ["s7001"], "income": [1]}))
    with pytest.raises(wl.InputError, match="t.csv: there are no words"):
        exports.load("all", [])


def test_files_of_several_people_under_another_heading_are_not_people(save):
    renamed = LOG.rename(columns={"participant": "subject"})
    assert same_study(follow([save("a.csv", renamed[:36]), save("b.csv", renamed[36:])])[0], PEOPLE)


@pytest.mark.parametrize("numbers", [None, "restart", "continue"])
def test_one_label_in_a_file_of_training_and_a_file_of_tests_is_one_person(save, numbers):
    log = LOG.copy()
    if numbers:
        log["trial"] = log.groupby(["participant", *["phase"] * (numbers == "restart")]).cumcount()
    files = [save("a.csv", log[IS_TEST]), save("b.csv", log[~IS_TEST])]
    assert same_study(wl.load(files), PEOPLE)


@pytest.mark.parametrize("numbered", [False, True])
def test_trials_that_would_collide_are_asked_about(save, numbered):
    log = LOG.assign(participant=[1] * 18 + [2] * 18 + [1] * 18 + [2] * 18)
    if numbered:
        log["trial"] = log.index % 18
    files = [save("x/log.csv", log[:36]), save("y/log.csv", log[36:])]
    data, options = follow(files)
    assert options == ["--column", "participant=@file"] and same_study(data, PEOPLE)
    first = wl.load(files, columns={"trial": "@file"})["all"].people[0]
    steps = [step for name in ("7001", "7003") for step in PEOPLE[name] if not step.test]
    assert [set(trial.words) for trial in first.trials] == [set(step.words) for step in steps]
    assert len(wl.load(files, columns={"condition": "@file"}).participants) == 2


def test_pairs_of_tables_keep_their_own_lists(save):
    for folder, own in [("x", LOG[:18]), ("y", LOG[18:36].assign(participant="7001"))]:
        save(f"{folder}/training.csv", own[:12].drop(columns="participant"))
        save(f"{folder}/test.csv", own[12:])
    with pytest.raises(wl.InputError, match="'7001' has the condition 'all' in both x and y"):
        wl.load(["x", "y"])
    data = follow(["x", "y", "example"])[0]
    assert [(c.name, len(c.trials)) for c in data][:2] == [("x/all", 12), ("y/all", 12)]
    assert samples(data) == {"x/7001": "x", "y/7001": "y"}
    assert len(data.items()) == 12 + len(wl.load("example").items())


def test_a_workbooks_sheet_is_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "study.xlsx") as book:
        pd.DataFrame({"notes": ["Run in May"]}).to_excel(book, sheet_name="About")
        LOG.to_excel(book, sheet_name="Final data")
    assert describe(wl.load(tmp_path / "study.xlsx")).startswith(
        "Read study.xlsx (sheet Final data)"
    )


OWN = pd.read_csv(
    io.StringIO(
        """participant;condition;phase;word;object1;object2;cue;target;response;gaze;Load;name
a;x;training;fep;kite;drum;kite;;;0,5;low;Ann Invented
a;x;training;fep;kite;sock;;;;1,250;low;Ann Invented
a;x;test;fep;;;;kite;kite;0;low;Ann Invented
a;y;training;dax;bell;fork;fork;;;;high;Ann Invented
a;y;test;dax;;;;bell;fork;1;high;Ann Invented
"""
    ),
    sep=";",
)


def test_cues_and_own_columns_reach_people_and_read_back():
    data = wl.load(OWN)
    first, second = (c.people[0] for c in data)
    assert [trial.cues for trial in first.trials + second.trials] == [("kite",), (), ("fork",)]
    assert second.attributes == (("load", "high"), ("name", "Ann Invented"))
    assert (first.trial_columns, second.trial_columns) == ((("gaze", ("0.5", "1.25")),), ())
    assert second.responses[0].attributes == (("gaze", "1"),)
    assert wl.load(as_log(data, keep="*")).conditions == data.conditions


def test_a_shared_training_table_gives_its_columns_to_the_condition():
    training = OWN[:2][["word", "object1", "object2", "gaze", "Load"]]
    (condition,) = wl.load(training, OWN[2:3][["participant", "word", "target", "response"]])
    assert condition.attributes == (("load", "low"),)
    assert condition.trial_columns == (("gaze", ("0.5", "1.25")),)


def test_a_cue_is_an_object_in_view_or_else_the_users_own_column():
    flags = OWN.assign(cue=[1, 0, 0, 1, 0])
    data, options = follow(flags)
    assert options == ["--keep", "cue"] and not data["x"].trials[0].cues
    assert dict(data["x"].people[0].trial_columns)["cue"] == ("1", "0")


@pytest.mark.parametrize("command", [["read"], ["simulate", "baseline", "--participants", "2"]])
def test_no_column_is_printed_that_was_not_asked_for(save, capsys, command):
    command = [*command, "--data", save("log.csv", OWN)]
    assert main(command) == 0
    printed, notes = capsys.readouterr()
    assert "Ann" not in printed + notes and not {"gaze", "load"} & set(
        pd.read_csv(io.StringIO(printed))
    )
    assert main([*command, "--keep", "Load", "--keep", "gaze"]) == 0
    kept = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(kept)[-2:] == ["gaze", "load"] and kept["gaze"][:3].tolist() == [0.5, 1.25, 0]
    assert main([*command, "--keep", "gazee"]) == 1
    assert "no column 'gazee'" in capsys.readouterr().err


def test_python_simulates_no_column_that_was_not_asked_for():
    assert "name" not in wl.simulate_participants("baseline", OWN)
    assert set(wl.simulate_participants("baseline", OWN, keep="load")["load"]) == {"low", "high"}


def test_simulated_people_keep_settings_cues_and_columns():
    data = wl.load(OWN).select(["x"])
    tests = tuple(replace(data["x"].tests[0], setting=setting) for setting in (0, 1))
    person = data["x"].people[0]
    asked = tuple(replace(person.responses[0], test=test) for test in (0, 1))
    condition = replace(data["x"], tests=tests).with_people([replace(person, responses=asked)])
    lapses = {"lapse": np.array([[0.0, 1.0]])}
    (found,) = simulated("baseline", wl.Experiment("two", (condition,)), 2000, lapses)
    # The target was seen twice and each other object once, unless the answer is a lapse.
    assert [test.accuracy for test in found.tests] == pytest.approx([1 / 2, 1 / 3], abs=0.04)
    new = found.people[0]
    assert (new.trials, new.trial_columns) == (person.trials, person.trial_columns)
    assert new.responses[1].attributes == (("gaze", "0"),)
