"""Models that users write, in a notebook cell or in a file."""

import io
import re
import subprocess
import sys
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from designs import trials
from IPython.core.interactiveshell import InteractiveShell

import wordlearn as wl
from wordlearn.cli import main
from wordlearn.fitting import jobs
from wordlearn.simulate import accuracies, choices

SOURCE = """
import wordlearn as wl

STEP = 1.0

@wl.model(parameters={"rate": (0.01, 1)})
def saturating(memory, trial, p):
    for word in trial.words:
        for thing in trial.objects:
            memory[word, thing] += p.rate * (STEP - memory[word, thing])
"""
TRAINING = (
    "condition,word,object1,object2\n"
    + "two,a,A,B\ntwo,a,A,\n"
    + "three,a,A,B\n"
    + 2 * "three,a,A,\n"
)


def expected(rate):
    """A link met k times has strength 1 - (1 - rate)^k; the foil was met once."""
    return [(strength := 1 - (1 - rate) ** k) / (strength + rate) for k in (2, 3)]


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "training.csv").write_text(TRAINING)
    test = {"condition": ["two", "three"], "word": "a", "target": "A", "accuracy": expected(0.3)}
    pd.DataFrame(test).to_csv(tmp_path / "test.csv", index=False)
    (tmp_path / "mine.py").write_text(SOURCE)
    return wl.load(tmp_path)


@pytest.fixture
def in_cell(tmp_path):
    shell = InteractiveShell(ipython_dir=str(tmp_path))

    def run(source):
        shell.run_cell(source).raise_error()
        return shell.user_ns["saturating"]

    return run


def test_a_model_from_a_file_is_compiled_and_recovers_its_parameter(study):
    with warnings.catch_warnings(action="error"):
        assert list(wl.predict("mine.py", study, rate=0.5)["predicted"]) == pytest.approx(
            expected(0.5)
        )
    assert wl.fit("mine.py", study).parameters == pytest.approx({"rate": 0.3}, abs=0.005)


def test_the_command_line_ranks_it_with_the_others(study, capsys):
    assert main(["compare", "baseline", "mine.py", "--data", ".", "--format", "csv"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(table["model"]) == ["saturating", "baseline"]
    assert table["cv_loss"][0] < 1e-5


def test_its_parameters_can_be_fixed_or_bounded(study):
    model = wl.get_model("mine.py")
    fixed = wl.fit(model.with_parameters(rate=0.8), study)
    assert list(fixed.predictions["predicted"]) == pytest.approx(expected(0.8))
    bounded = wl.fit(model.with_parameters(rate=(0.5, 0.9)), study)
    assert (bounded.parameters, bounded.at_bound) == (pytest.approx({"rate": 0.5}), ["rate"])


def test_a_notebook_model_is_refitted_when_its_code_changes_and_only_then(
    study, in_cell, monkeypatch
):
    first = wl.fit(in_cell(SOURCE), study)
    assert first.parameters == pytest.approx({"rate": 0.3}, abs=0.005)
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "perform", None)
        assert wl.fit(in_cell(SOURCE), study) == first
    halved = wl.fit(in_cell(SOURCE.replace("p.rate *", "p.rate * PACE *") + "PACE = 0.5"), study)
    assert halved.parameters == pytest.approx({"rate": 0.6}, abs=0.01)
    # A constant changed in another cell, with the model not defined again.
    assert wl.fit(in_cell("PACE = 2.0"), study).parameters == pytest.approx(
        {"rate": 0.15}, abs=0.01
    )


def test_plain_python_runs_and_says_that_it_is_slower(study):
    @wl.model(parameters={"rate": (0.01, 1)})
    def exact(memory, trial, p):
        links = np.ix_(trial.words, trial.objects)
        memory[links] += float(Fraction(p.rate)) * (1 - memory[links])

    with pytest.warns(UserWarning, match="exact runs as plain Python, which is much slower"):
        fit = wl.fit(exact, study)
    assert fit.parameters == pytest.approx({"rate": 0.3}, abs=0.005)


@pytest.mark.filterwarnings("ignore:.*plain Python")
@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        ("memory[word, thing + 2] = 1", IndexError),
        ("memory[word, thing] = p.rat", AttributeError),
        ("if 0.25 < p.rate < 0.35: raise KeyError('only here')", KeyError),
    ],
)
def test_its_exceptions_surface_as_themselves(study, tmp_path, mistake, error):
    (tmp_path / "mine.py").write_text(f"{SOURCE}            {mistake}\n")
    with pytest.raises(error):
        main(["fit", "mine.py", "--data", "."])


@pytest.mark.filterwarnings("ignore:.*plain Python")
def test_a_model_that_returns_its_memory_is_not_left_to_predict_chance(study):
    with pytest.raises(wl.InputError, match="return"):

        @wl.model()
        def functional(memory, trial, p):
            return memory + 1

        wl.predict(functional, study)


def test_a_file_must_define_one_model(study, tmp_path):
    (tmp_path / "mine.py").write_text("import wordlearn as wl\n")
    with pytest.raises(wl.InputError, match="must define one model"):
        wl.get_model("mine.py")


def test_the_documented_guessing_model_compiles_and_guesses(study, tmp_path):
    page = (Path(__file__).parents[1] / "docs/own-model.md").read_text("utf8")
    (tmp_path / "loyal.py").write_text(re.findall("```python(.*?)```", page, re.S)[1])
    training = pd.DataFrame({"word": "a", "object1": "A", "object2": ["B", "C"]})
    data = wl.load(training, pd.DataFrame({"word": ["a"], "target": "A"}))
    with warnings.catch_warnings(action="error"):
        found = wl.predict("loyal.py", data, learners=40_000, loyalty=1)["predicted"]
    assert found[0] == pytest.approx(3 / 4, abs=0.01)


PACED = """
import wordlearn as wl
{top}

@wl.model(parameters={{"rate": (0.01, 1)}}, name="{name}")
def paced(memory, trial, p):
    {inside}
    for word in trial.words:
        for thing in trial.objects:
            memory[word, thing] += p.rate * pace * (1 - memory[word, thing])
"""
# Ways to reach a number, PACE, in a neighbouring file: the model's top, its body, and that file.
ROUTES = {
    "a function": ("from helper import f", "pace = f()", "def f(): return PACE"),
    "a cached function": (
        "from helper import f",
        "pace = f()",
        "import functools\n@functools.cache\ndef f(): return PACE",
    ),
    "an inherited static method": (
        "from helper import B",
        "pace = B.f()",
        "class A:\n    @staticmethod\n    def f(): return PACE\nclass B(A): pass",
    ),
    "a keyword default": ("import helper", "pace = helper.f()", "def f(*, x=PACE): return x"),
    "a bound method": (
        "from helper import f",
        "pace = f()",
        "class A:\n    def get(self): return self.x\na = A()\na.x = PACE\nf = a.get",
    ),
    "an import inside the model": ("", "from helper import pace", "pace = PACE"),
    "a file that it reads": (
        "from pathlib import Path",
        "pace = float(Path(__file__).with_name('helper.py').read_text())",
        "PACE",
    ),
}


def paced(folder, route, pace, name="paced"):
    top, inside, helper = ROUTES[route]
    folder.mkdir(exist_ok=True)
    (folder / "m.py").write_text(PACED.format(top=top, inside=inside, name=name))
    (folder / "helper.py").write_text(helper.replace("PACE", str(pace)))
    return folder / "m.py"


@pytest.mark.filterwarnings("ignore:.*plain Python")
@pytest.mark.parametrize("route", ROUTES)
def test_the_next_fit_reflects_an_edit_wherever_it_lies(study, tmp_path, route):
    for pace in (1.0, 0.5):
        fit = wl.fit(paced(tmp_path / "v", route, pace), study)
        assert fit.parameters == pytest.approx({"rate": 0.3 / pace}, abs=0.01)


@pytest.mark.filterwarnings("ignore:.*plain Python")
@pytest.mark.parametrize("route", ["a function", "an import inside the model"])
def test_two_models_never_share_a_helper_of_one_name(study, tmp_path, route):
    files = [paced(tmp_path / name, route, pace, name) for name, pace in (("a", 1.0), ("b", 0.5))]
    fits = wl.Comparison.run(files, study, splits=0).fits
    assert [fit.parameters["rate"] for fit in fits.values()] == pytest.approx([0.3, 0.6], abs=0.01)
    assert "helper" not in sys.modules


def test_a_helper_edited_after_its_import_does_not_spoil_the_next_process(study, tmp_path):
    paced(tmp_path, "a function", 1.0)
    edit = "open('helper.py', 'w').write('def f(): return 0.50')"
    fit = "print(wl.fit(m.paced, '.').parameters['rate'])"
    for script, rate in ((f"{edit}; {fit}", 0.3), (fit, 0.6)):
        command = [sys.executable, "-c", f"import m, wordlearn as wl; {script}"]
        assert float(subprocess.check_output(command)) == pytest.approx(rate, abs=0.01)


COIN = wl.Condition("coin", trials("a | x y"), (wl.Test("a", "x", ("x", "y")),))
TOSSES = {
    "unpacked": "words, objects, time, stream = trial[:4]; heads = uniform(stream) < 0.5",
    "a method": "heads = trial.rng.random() < 0.5",
    "whole numbers": "heads = trial.rng.integers(2) == trial.rng.integers(0, 1)",
    "a choice": "heads = trial.rng.choice(trial.objects) == 0",
    "numpy": "heads = np.random.rand() < 0.5",
    "the standard library": "heads = random.random() < 0.5",
    "only at some values": "heads = p.rate < 0.995 or np.random.rand() < 0.5",
    "its own generator": "heads = OWN.random() < 0.5",
}


@pytest.mark.parametrize("toss", TOSSES)
def test_a_model_that_draws_is_never_run_as_one_learner(tmp_path, toss):
    (tmp_path / "coin.py").write_text(
        "import random, numpy as np, wordlearn as wl\n"
        "from wordlearn.models.chance import uniform\n"
        "OWN = np.random.default_rng(0)\n"
        "@wl.model(parameters={'rate': (0, 1)})\n"
        f"def coin(memory, trial, p):\n    {TOSSES[toss]}\n    memory[0, 0 if heads else 1] = 1\n"
    )
    with warnings.catch_warnings(action="ignore" if "own" in toss else "error"):
        found = accuracies(tmp_path / "coin.py", [COIN], {"rate": 1})
    assert found == pytest.approx([0.5], abs=0.03)


def test_two_views_of_one_array_stay_one():
    def start(size, p):
        flat = np.zeros(size.objects)
        return flat.reshape((1, size.objects)), flat

    @wl.model(start=start, choose=wl.models.definition.luce_on_first)
    def viewed(memory, trial, p):
        memory[1][0] = 1

    with pytest.warns(UserWarning, match="views of one"):
        assert choices(viewed, [COIN], {})[0] == pytest.approx([1, 0])


def test_the_warning_about_plain_python_names_the_cause():
    @wl.model()
    def exact(memory, trial, p):
        memory[0, 0] = float(Fraction(1, 3))

    with pytest.warns(UserWarning, match="Fraction"):
        accuracies(exact, [COIN], {})


def test_the_documented_guessing_model_can_be_built_in(tmp_path):
    """Our own models are compiled for speed, but one that makes arrays must still run."""
    page = (Path(__file__).parents[1] / "docs/own-model.md").read_text("utf8")
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/__init__.py").write_text(re.findall("```python(.*?)```", page, re.S)[1])
    script = (
        "import lab, wordlearn as wl; wl.cache.adopt('lab'); assert lab.loyal.built_in;"
        "print(wl.predict(lab.loyal, loyalty=0.5)['predicted'].min())"
    )
    assert float(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)) > 0
