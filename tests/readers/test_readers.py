import io
import random
import re
import shlex
import warnings
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import wordlearn as wl
from wordlearn.errors import InputError
from wordlearn.experiment import Answer, Response, Test, Trial
from wordlearn.readers import as_log, describe, read_experiment, sources

TRAINING = """condition,word1,word2,object1,object2,object3
low,bosa,manu,dog,cup,
high,NA,null,01,1.0,1
low,manu,,cup,hat,key
low,,,,,
"""
TEST = """condition,word,target,foil1,foil2,accuracy,n
low,bosa,dog,,,0.61,30
high,NA,01,,1.0,,
low,manu,cup,hat,key,0.72,29
"""
PAIR = "word1,word2,object1,object2\na,b,A,B\na,c,A,C\n"


@pytest.fixture
def read(tmp_path):
    def read(training=TRAINING, test=TEST):
        (tmp_path / "training.csv").write_text(training, encoding="utf8")
        (tmp_path / "test.csv").write_text(test, encoding="utf8")
        return read_experiment(tmp_path)

    return read


def frame(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def test_a_folder_becomes_conditions(read):
    data = read()
    assert data["low"].trials == (
        Trial(("bosa", "manu"), ("cup", "dog")),
        Trial(("manu",), ("cup", "hat", "key")),
        Trial((), ()),
    )
    assert data["low"].tests == (
        Test("bosa", "dog", ("cup", "dog", "hat", "key"), 0.61, 30),
        Test("manu", "cup", ("cup", "hat", "key"), 0.72, 29),
    )
    assert data["high"].trials == (Trial(("NA", "null"), ("1", "01", "1.0")),)
    assert data["high"].tests == (Test("NA", "01", ("01", "1.0")),)
    assert data.listing == (0, 2, 1)
    assert [condition.name for condition in data] == ["low", "high"]


def test_workbooks_and_frames_equal_the_folder(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "study.xlsx") as book:
        frame(TEST).to_excel(book, sheet_name="Test")
        frame(TRAINING).to_excel(book, sheet_name="training", index=False, startrow=2)
    for data in (
        read_experiment(tmp_path / "study.xlsx"),
        read_experiment(frame(TRAINING), frame(TEST)),
    ):
        assert replace(data, name=tmp_path.name) == read()


def test_the_order_of_columns_does_not_matter(read):
    draw = random.Random(0)
    for _ in range(5):
        shuffled = [
            table[draw.sample(list(table), table.shape[1])]
            for table in (frame(TRAINING), frame(TEST))
        ]
        assert read_experiment(*shuffled).conditions == read().conditions


def test_tests_over_all_objects_share_their_alternatives(read):
    first, second = read(PAIR, "word,target\na,A\nb,B\n")["all"].tests
    assert first.alternatives is second.alternatives
    assert (first.accuracy, first.n) == (None, None)


def test_a_lone_condition_may_be_named_in_one_table(read):
    assert [c.name for c in read(PAIR, "condition,word,target\nonly,a,A\n")] == ["only"]


def test_responses_are_counted_by_item(read):
    condition = read(
        PAIR,
        "participant,word,target,foil1,foil2,response\n"
        "p,a,A,B,C,A\nq,a,A,C,B,C\nr,a,A,B,C,\np,a,A,B,,A\nq,b,B,,,NA\n",
    )["all"]
    assert [(test.accuracy, test.n) for test in condition.tests] == [(1, 1), (0.5, 2), (None, None)]
    assert condition.people[1].responses == (Response("q", 1, False, "C"), Response("q", 2, None))


@pytest.mark.parametrize("column", ["correct", "accuracy"])
def test_scored_responses_are_counted(read, column):
    rows = "1,a,A,TRUE\n2,a,A,0\n3,a,A,1\n4,a,A,\n5,a,A,yes\n"
    (test,) = read(PAIR, f"participant,word,target,{column}\n{rows}")["all"].tests
    assert (test.accuracy, test.n) == (0.75, 4)


@pytest.mark.parametrize(
    ("training", "test", "message"),
    [
        (PAIR, "word,target\na,A\nb,Z\n", "test.csv, row 3: the target 'Z' is not among the alt"),
        (PAIR, "word,target,accuracy\na,A,61\n", "row 2: accuracy is '61', .* range 0 to 1"),
        (PAIR, "word,target,accuracy\na,A,-.1\n", "row 2: accuracy is '-.1'"),
        (PAIR, "word,target,accuracy,n\na,A,1,3\nb,B,1,\n", "row 3: n is missing"),
        (PAIR, "word,target,accuracy,n\na,A,1,0\n", "row 2: there is an accuracy, but n is 0"),
        (PAIR, "word,target,accuracy\na,A,1\nTotal,,1\n", "row 3: the target is empty"),
        (PAIR, "word,object\na,A\n", "test.csv: there is no column named 'target'"),
        (PAIR, "word,target,foil1\na,A,A\n", "row 2: the target 'A' is also listed as a foil"),
        (PAIR, "word,target,foil1,foil2\na,A,B,B\n", "row 2: the foil 'B' is listed twice"),
        (PAIR, "word,target,response\na,A,A\n", "no column named 'participant'"),
        (PAIR, "participant,word,target,foil,response\n1,a,A,B,C\n", "row 2: the response 'C'"),
        (PAIR, "participant,word,target,correct\n1,a,A,2\n", "row 2: correct is '2'"),
        (PAIR, "participant,word,target,response,correct\n1,a,A,B,1\n", "row 2: correct is 1, but"),
        (PAIR, TEST, "training.csv: it names no condition, but .*test.csv has 2"),
        ("word1,picture1\na,A\n", "word,target\na,A\n", "'picture1' holds .*--column object="),
        (TRAINING, TEST + "mid,a,A\n", "test.csv, row 5: the condition 'mid' is not in .*training"),
        (TRAINING + "mid,a,,A\n", TEST, "training.csv, row 6: the condition 'mid' is not in"),
        ("word1,x1\na,Q\n", "word,target\na,A\n", "no objects for training .*--column object="),
        (PAIR, "word,target\nz,A\n", "row 2: no tested word is trained"),
        (PAIR, "word,target\nA,A\n", "words 'A' and 'a' differ only in letter case"),
        (PAIR + "a,b,a,B\n", "word,target\na,A\n", "objects 'A' and 'a' differ only"),
        (PAIR + PAIR, "word,target\na,A\n", "row 4: the headings are repeated"),
        (PAIR, "participant,word,target\np,a,A\nP,a,A\n", "participants 'P' and 'p' differ"),
        (PAIR, "participant,word,target\np,a,A\n,b,B\n", "row 3: the participant is empty"),
        (PAIR, "word,target,after\na,A,3\n", "row 2: after is 3, but .* 2 training trials"),
        (PAIR, "trial,word,target\n1,a,A\n2,a,A\n", "row 3: .*Add a column `after`"),
        (PAIR, "participant,word,target,accuracy,n\np,a,A,.6,2\n", "right on 0.6 of 2"),
        ("trial,word,object\n1,a,A\n1,b,B\n", "word,target\na,A\n", "trial 1 is also on row 2"),
        ("trial,word,object\n1,a,A\n,b,B\n", "word,target\na,A\n", "row 3: the trial number"),
        ("participant,word,object\np,a,A\n", "participant,word,target\nq,a,A\n", "'q' .* not in"),
        ("word,object,response\na,A,A\n", "participant,word,target\np,a,A\nq,a,A\n", "'particip"),
        (TRAINING + ",a,,A\n", TEST, "training.csv, row 6: the condition is empty"),
    ],
)
def test_mistakes_name_the_file_the_row_and_the_cause(read, training, test, message):
    with pytest.raises(InputError, match=message):
        read(training, test)


@pytest.mark.parametrize(
    ("training", "test", "message"),
    [
        (PAIR, "word,target\na,A\nz,A\n", "the word 'z' is not trained"),
        (PAIR, "word,target,foil1\na,A,Z\n", "the object 'Z' is not trained"),
        (PAIR, "word,target\na,A\na,A\n", "rows 2 and 3 are the same test"),
        (PAIR + "a,null,A,B\n", "word,target\na,A\n", "'null' only fills out short rows"),
        (PAIR + "Exported in May\n", "word,target\na,A\n", "only 'Exported in May'"),
    ],
)
def test_likely_slips_are_read_with_a_warning(read, training, test, message):
    with pytest.warns(UserWarning, match=message):
        read(training, test)


def test_a_wrong_path_says_what_to_give(read, tmp_path):
    with pytest.raises(InputError, match="nowhere does not exist"):
        wl.load(tmp_path / "nowhere")
    with pytest.raises(InputError, match="has no training.csv"):
        read_experiment(tmp_path)
    read()
    with pytest.raises(InputError, match="Give the folder"):
        read_experiment(tmp_path / "test.csv")
    (tmp_path / "test.tsv").touch()
    with pytest.raises(InputError, match="both test.csv and test.tsv"):
        read_experiment(tmp_path)


def test_a_table_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(sources, "MAX_MEGABYTES", 1)
    with pytest.raises(InputError, match="training.csv holds 2 MB; the limit is 1 MB"):
        read(PAIR + "a,b,A,B\n" * 250_000)


LOG = """participant,trial,phase,word1,word2,object1,object2,target,response1,response2,scored,age
p2,1,training,wug,dax,hat,cup,,cup,hat,,5
p2,2,test,dax,,,,cup,hat,,,5
p2,3,,dax,,key,cup,cup,key,,0,5
p2,4,test,dax,,cup,key,cup,cup,,0,5
p1,7,test,dax,,,,cup,cup,,,4
p1,5,training,dax,,cup,key,cup,,,1,4
p1,-1,training,dax,wug,cup,hat,,,,,4
"""


def test_a_log_gives_each_person_their_trials_and_answers():
    data = wl.load(frame(LOG).assign(rt=range(500, 507)))
    (condition,) = data
    first, second = condition.people
    assert first.trials == (Trial(("dax", "wug"), ("cup", "hat")), Trial(("dax",), ("cup", "key")))
    assert second.trials == (Trial(("wug", "dax"), ("cup", "hat")), first.trials[1])
    assert first.answers == (Answer(1, "dax", None, "cup"),)
    assert second.answers == (
        Answer(0, "wug", "cup"),
        Answer(0, "dax", "hat"),
        Answer(1, "dax", "key", "cup", scored=False),
    )
    assert condition.tests == (
        Test("dax", "cup", ("cup", "hat", "key"), 0, 1, after=1),
        Test("dax", "cup", ("cup", "hat", "key"), 1, 1),
        Test("dax", "cup", ("cup", "key")),
    )
    assert second.responses == (
        Response("p2", 0, False, "hat", (("rt", "501"),)),
        Response("p2", 2, None, None, (("rt", "503"),)),
    )
    assert second.trial_columns == (("rt", ("500", "502")),)
    assert (first.attributes, data.listing) == ((("age", "4"),), (0, 2, 1))
    assert describe(data) == (
        "Read log: 2 people, 1 condition, 4 training trials, 3 test items, 2 training answers "
        "(1 more unscored), 2 test answers. Per person: 2 training trials and 1 to 2 tests. "
        "Accuracy: 50.0% at test. People's attributes: age. Unused columns: rt."
    )


def test_a_log_is_the_same_however_it_was_saved(tmp_path):
    table = pd.read_csv(io.StringIO(LOG)).astype({"age": float})
    table.to_csv(tmp_path / "r.csv", na_rep="NA", quoting=2)
    table.to_csv(tmp_path / "german.csv", sep=";", decimal=",", index=False)
    table.to_parquet(tmp_path / "log.parquet")
    with pd.ExcelWriter(tmp_path / "log.xlsx") as book:
        pd.DataFrame({"notes": ["Run in May"]}).to_excel(book, sheet_name="About")
        table.to_excel(book, sheet_name="Data")
    for source in [table, *tmp_path.iterdir()]:
        assert wl.load(source).conditions == wl.load(frame(LOG)).conditions


def test_a_log_spread_over_sheets_is_not_cut_short(tmp_path):
    with pd.ExcelWriter(tmp_path / "log.xlsx") as book:
        for name, rows in frame(LOG).groupby("participant"):
            rows.to_excel(book, sheet_name=name)
    with pytest.raises(InputError, match="trials on the sheets p1, p2"):
        wl.load(tmp_path / "log.xlsx")


def test_two_tables_are_a_log_cut_in_two():
    table = frame(LOG)
    is_test = table["phase"] == "test"
    counted = table[is_test].drop(columns="trial").assign(after=["1", "", "2"])
    for tests in table[is_test], counted:
        assert wl.load(table[~is_test], tests).conditions == wl.load(table).conditions


def test_numbers_saved_by_pandas_stay_the_same_labels(read):
    saved = read("word1,word2,object1,object2\n1,2.0,1,2.0\n2,,2,\n", "word,target\n2,2\n")
    assert (saved["all"].words, saved["all"].objects) == (("1", "2"), ("1", "2"))


@pytest.mark.parametrize("mark", ["NA", "NaN", "#N/A"])
def test_a_mark_for_nothing_is_a_label_only_where_it_is_tested(read, mark):
    training = f"word1,word2,object1,object2\na,b,A,B\na,{mark},A,{mark}\n"
    last = [
        read(training, f"word,target,foil\n{asked},{mark}\n")["all"].trials[1]
        for asked in ("a,A", f"{mark},A")
    ]
    assert last == [Trial(("a",), ("A",)), Trial(("a", mark), ("A",))]
    assert mark in read(training, f"word,target\na,{mark}\n")["all"].objects


def test_answers_in_a_shared_training_table_belong_to_its_one_participant(read):
    data = read("word1,object1,object2,response\na,A,B,B\n", "participant,word,target\np,a,A\n")
    assert data["all"].people[0].answers == (Answer(0, "a", "B"),)


def test_a_verdict_gives_the_answer_where_only_one_object_fits():
    text = "participant,word,target,foil1,foil2,correct\np,a,A,B,,0\np,a,A,B,C,1\n"
    (person,) = wl.load(frame(text))["all"].people
    assert [answer.choice for answer in person.answers] == ["B", "A"]
    with pytest.raises(InputError, match="row 3: .*which object was chosen"):
        wl.load(frame(text + "p,a,A,B,C,0\n"))


def test_one_persons_accuracy_over_repeats_counts_each_answer(read):
    data = read(PAIR, "participant,word,target,accuracy,n\np,a,A,.67,3\nq,a,A,0,1\n")
    assert data["all"].tests == (Test("a", "A", ("A", "B", "C"), 0.5, 4),)


def test_own_orders_may_have_only_mean_accuracies(read):
    training = "participant,word,object\np,a,A\np,b,B\nq,b,B\nq,a,A\n"
    (condition,) = read(training, "word,target,accuracy,n\na,A,.5,2\n")
    assert [person.trials[0].words for person in condition.people] == [("a",), ("b",)]
    assert condition.tests == (Test("a", "A", ("A", "B"), 0.5, 2),)
    with pytest.raises(InputError, match="were shown different objects"):
        read(training + "q,a,C\n", "word,target,accuracy,n\na,A,.5,2\n")


def test_a_design_keeps_its_targets_and_tests():
    design = wl.load(frame("phase,word,object1,object2,target\n,a,A,B,A\ntest,a,,,A\n"))
    assert design["all"].people[0].answers == (Answer(0, "a", None, "A"),)
    assert design["all"].tests == (Test("a", "A", ("A", "B")),)
    assert ", no answers." in describe(design)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("p2,2,test", "p2,1,test", "trial 1 is also on row 1.*when that test came.*--ignore trial"),
        ("p2,2,test,dax,", "p2,2,test,dax,wug", "row 2: a test has one word"),
        ("p2,2,test", "p2,2,practice", "row 2: phase is 'practice'"),
        ("hat,cup,,cup", "hat,cup,cup,cup", "row 1: nothing says which word target"),
        ("key,cup,cup,key,", "key,cup,cup,2,", "row 3: the response '2' is not among"),
        ("key,cup,cup,key,", "key,cup,cup,,key", "row 3: nothing says which word response2"),
        ("dax,,cup,key,cup,cup", "dax,,hat,key,cup,cup", "row 4: the target 'cup' is not among"),
        ("p1,7,test,dax,,,,cup,cup,,,4\n", "p1,7,test,dax,,,,cup,cup,,,4\n" * 2, "count twice"),
        (",target,", ",correct,", "--column target=correct|no column named 'target'"),
    ],
)
def test_a_log_that_leaves_a_doubt_is_refused(old, new, message):
    with pytest.raises(InputError, match=message):
        wl.load(frame(LOG.replace(old, new)))


def test_tests_sorted_above_their_training_are_refused():
    with pytest.raises(InputError, match="every test stands before"):
        wl.load(frame("phase,word,object,target\ntest,a,,A\ntraining,a,A,\n"))


def random_log(seed):
    """Two conditions with their own stimuli, own orders and foils, and tests along the way."""
    draw, rows = random.Random(seed), []
    for person in range(6):
        for condition in [["easy"], ["hard"], ["easy", "hard"]][person % 3]:
            pairs = [(f"{condition[0]}{i}", f"{condition[0]}-thing{i}") for i in range(5)]
            steps = [draw.sample(pairs, draw.randint(1, 3)) for _ in range(5)] + [pairs[:3]]
            steps = [pairs[2:], *steps, *pairs[:2]]
            steps.insert(draw.randrange(1, 5), pairs[4])
            for trial, step in enumerate(steps, start=1):
                row = {"participant": f"p{person}", "condition": condition, "trial": trial}
                row |= {"sex": "FM"[person % 2], "phase": "training"}
                if isinstance(step, tuple):
                    foil = draw.choice([label for _, label in pairs if label != step[1]])
                    row |= {"phase": "test", "word1": step[0], "target1": step[1], "foil1": foil}
                    row["response1"] = draw.choice([step[1], step[1], foil, None])
                for i, (word, label) in enumerate(step if isinstance(step, list) else [], start=1):
                    row |= {f"word{i}": word, f"object{len(step) + 1 - i}": label}
                    row[f"target{i}"] = draw.choice([label, None])
                    row[f"response{i}"] = draw.choice([*step, (None, None)])[1]
                    row[f"scored{i}"] = draw.choice([0, 1, 1, 1])
                rows.append(row)
    return pd.DataFrame(rows)


@pytest.mark.parametrize("seed", range(3))
def test_no_order_of_rows_columns_or_unanswered_words_changes_the_experiment(seed):
    table = random_log(seed)
    table.loc[table["phase"] == "training", table.filter(like="response").columns] = None
    data = wl.load(table)
    mixed = table.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    mixed.columns = [name.translate(str.maketrans("123", "312")) for name in mixed]
    again = wl.load(mixed)
    assert again.conditions == data.conditions
    listed = again.items().assign(place=again.listing).sort_values("place")
    tests = mixed[mixed["phase"] == "test"]
    assert list(dict.fromkeys(listed["word"])) == list(dict.fromkeys(tests["word3"]))


@pytest.mark.parametrize("seed", range(3))
def test_a_written_log_reads_back_as_the_same_experiment(seed):
    table = random_log(seed)
    design = table.drop(columns=table.filter(like="response").columns)
    for source in table, design, design.query("participant == 'p2'").drop(columns="participant"):
        data = wl.load(source)
        assert wl.load(frame(as_log(data, "*").to_csv(index=False))).conditions == data.conditions


def test_item_means_and_verdicts_survive_being_written(read):
    scored = read(PAIR, "participant,word,target,correct\np,a,A,1\nq,a,A,0\nq,b,B,\n")
    for data in wl.load("example"), read(), scored:
        assert wl.load(as_log(data)).conditions == data.conditions


def offered(error):
    """The --column options in a refusal."""
    options = re.findall(r"""--column (\w+=(?:"[^"]*"|[\w.-]*\w))""", str(error))
    return [shlex.split(option)[0] for option in options]


@pytest.mark.parametrize(
    ("name", "heading"),
    [
        ("participant", "Subject ID"),
        ("participant", "who"),
        ("condition", "cond"),
        ("condition", "variant"),
        ("trial", "trial_index"),
        ("trial", "step"),
        ("phase", "trial_type"),
        ("foil", "lure"),
        ("foil", "decoy"),
        ("object", "toy"),
        ("response", "clicked"),
        ("target", "answer_key"),
    ],
)
def test_another_heading_is_refused_with_the_option_that_settles_it(name, heading):
    table = random_log(0).sample(frac=1, random_state=0)
    if name == "object":
        table = table.assign(foil1=None)
    renamed = table.rename(columns=lambda column: column.replace(name, heading))
    with pytest.raises(InputError) as refusal:
        wl.load(renamed)
    option = next(option for option in offered(refusal.value) if option.startswith(name))
    assert wl.load(renamed, columns=[option]).conditions == wl.load(table).conditions


TWO_LISTS = "X,word,object1,object2\nu,a,A,\nu,b,B,\nv,a,A,B\nv,b,B,A\n"
OWN_STIMULI = "X,word,object\nu,a,A\nv,c,C\nu,b,B\nv,d,D\n"
ANSWERS = "participant,word,target,response\nu,a,A,A\nv,a,A,B\n"
MEANS = "word,target,accuracy,X\na,A,.5,"


@pytest.mark.parametrize(
    ("training", "test", "name", "headings"),
    [
        (TWO_LISTS, "X,word,target\nu,a,A\nv,a,A\n", "condition", ["cond", "group", "load"]),
        (TWO_LISTS, "X,word,target\nu,a,A\nv,b,B\n", "condition", ["list", "session"]),
        (OWN_STIMULI, "X,word,target\nu,a,A\nv,c,C\n", "condition", ["set", "block"]),
        (TWO_LISTS, "condition,word,target\nu,a,A\nv,a,A\n", "condition", ["load"]),
        (TWO_LISTS, ANSWERS, "participant", ["subj", "who"]),
        (PAIR, "X,word,target,accuracy\n7,a,A,1\n8,a,A,0\n", "participant", ["pid", "who"]),
        (PAIR, "X,word,target,accuracy\n701,a,A,1\n802,a,A,0\n", "participant", ["who"]),
        (PAIR, "participant,X,word,target\np,1,a,A\np,2,a,A\n", "after", ["block", "day"]),
        (PAIR, "word,target,X\na,A,1\n", "after", ["after_trial"]),
        (PAIR, MEANS + "B\n", "foil", ["other", "Distractor 1"]),
        (PAIR, MEANS + "Z\n", "foil", ["lure", "competitor_a"]),
        ("word,object1,object2\n1,1,2\n", "word,target,X\n1,1,2\n", "foil", ["other"]),
        (PAIR, MEANS + "20\n", "n", ["N subjects", "sample_size"]),
        (PAIR, "word,target,X\na,A,.5\n", "accuracy", ["acuracy", "prop_correct"]),
        ("X,word,object\n2,a,A\n1,b,B\n", "word,target\na,A\n", "trial", ["order", "k"]),
        ("word1,X,object\na,b,A\nb,a,B\n", "word,target\na,A\n", "word", ["second"]),
    ],
)
def test_two_tables_with_another_heading_are_refused_or_right(training, test, name, headings):
    def load(heading, **options):
        tables = (frame(text.replace("X", heading)) for text in (training, test))
        with warnings.catch_warnings(action="ignore"):
            return wl.load(*tables, **options)

    for heading in headings:
        with pytest.raises(InputError) as refusal:
            load(heading)
        option = next(option for option in offered(refusal.value) if option.startswith(name))
        assert load(heading, columns=[option]).conditions == load(name).conditions


def test_columns_that_change_nothing_are_listed_as_unused():
    table = random_log(0)
    table = table.assign(
        rt=[300 + 37 * row % 900 for row in table.index],
        block=table["trial"] // 4,
        side=[["left", "right"][row % 2] for row in table.index],
        notes=["sneezed"] + [None] * (len(table) - 1),
        heard=table["word1"],
    )
    data = wl.load(table)
    assert data.unused == ("block", "heard", "notes", "rt", "side")
    assert as_log(data).equals(as_log(wl.load(random_log(0))))


def test_an_attribute_that_goes_with_the_list_may_be_a_condition():
    rows = [
        {"participant": person, "load": load, "word": word, "object1": "A", "object2": other}
        for person, (load, other) in enumerate([("low", None), ("high", "B")] * 2)
        for word in random.Random(person).sample("abcd", 4)
    ]
    table = pd.DataFrame(rows)
    with pytest.raises(InputError, match="'load' goes with different training lists"):
        wl.load(table)
    assert len(wl.load(table, columns={"condition": "load"})) == 2
    assert len(wl.load(table, ignore="load")) == 1
    kept = wl.load(table, columns={"attribute": "load"})
    assert kept["all"].people[1].attributes == (("load", "high"),)


def test_a_heading_may_take_the_name_of_another_column():
    table = frame("id,label,correct,left,right,response,picked\ns,a,A,A,B,f,B\ns,a,A,C,A,j,A\n")
    names = {"participant": "id", "word": "label", "target": "correct", "response": "picked"}
    data = wl.load(table, columns=names | {"object": ["left", "right"]})
    assert data["all"].people[0].answers == (Answer(0, "a", "B", "A"), Answer(1, "a", "A", "A"))
    assert (data.name, data.unused) == ("log", ("response",))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"foil": "lure*"}}, "no column has that heading"),
        ({"ignore": ["rt"]}, "--ignore rt: no column has"),
        ({"columns": ["years=age"]}, "'years' is not one of the columns"),
        ({"columns": ["age"]}, "write NAME=HEADING"),
        ({"columns": {"attribute": "trial"}}, "is no attribute"),
        ({"columns": {"after": ["age", "scored"]}}, "only one column can be"),
    ],
)
def test_an_option_that_settles_nothing_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        wl.load(frame(LOG), **options)


def test_the_tables_in_the_docs_read_as_the_docs_say(tmp_path):
    page = (Path(__file__).parents[2] / "docs/formats.md").read_text("utf8")
    whole, training, test = re.findall(r"```csv\n(.*?)```", page, re.DOTALL)
    (tmp_path / "log.csv").write_text(whole)
    assert describe(wl.load(tmp_path / "log.csv")) in page
    assert wl.load(frame(training), frame(test)).items()["alternatives"].tolist() == [4, 3]


@pytest.mark.parametrize("responses", [[], ["response1", "response2"]])
def test_a_logs_accuracy_gives_its_verdicts_unless_there_are_responses(responses):
    table = frame(LOG).assign(accuracy=["", "0", "", "1", "1", "", ""])
    data = wl.load(table.drop(columns={"response1", "response2"}.difference(responses)))
    assert [test.accuracy for test in data["all"].tests] == [0, 1, None]
    assert data.unused == ("accuracy",) * bool(responses)


def test_labels_that_look_like_headings_are_not_taken_for_them(tmp_path):
    (tmp_path / "log.csv").write_text("word,target,a,b,c\nx,object_1,object_2,object_3,object_4\n")
    with pytest.raises(InputError, match="no objects for training"):
        wl.load(tmp_path / "log.csv")
    data = wl.load(tmp_path / "log.csv", columns={"foil": ["a", "b", "c"]})
    assert len(data["all"].objects) == 4
