"""What compiling must not hide from a user, nor leave behind."""

import io
import os
import subprocess
import sys

import pandas as pd
import pytest
from designs import trials

import wordlearn as wl
from wordlearn.simulate import Simulator

DESIGN = [wl.Condition("c", trials("a | x y"), (wl.Test("a", "x", ("x", "y")),))]
HELPER = """
import numba

@numba.njit
def bump(M, o):
    M[0, o] += 1

@numba.njit("void(float64[:, ::1], int64)")
def typed(M, o):
    bump(M, o)
"""
MODEL = """
import numpy as np
import helper
import wordlearn as wl
from helper import bump, typed

@wl.model({{"at": (0, 9)}})
def overrun(M, trial, p):
    o = int(p.at)
    {}
"""
OVERRUNS = {
    "bump(M, o)": True,
    "helper.typed(M, o)": True,
    "M.flat[o] += 1": True,
    "flat = M.flat; flat[o] = 1": True,
    "M[0][np.array([o])] += 1": True,
    "M[0, 1] = 1 + trial.picks[o - 1] * 0": True,
    "object(); bump(M, o)": False,
    "object(); typed(M, o)": False,
}


def model_file(folder, line):
    (folder / "helper.py").write_text(HELPER)
    (folder / "overrun.py").write_text(MODEL.format(line))
    return folder / "overrun.py"


def command(*arguments, **environment):
    line = [sys.executable, "-m", "wordlearn", *map(str, arguments), "--format", "csv"]
    return subprocess.run(line, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.filterwarnings("ignore:overrun runs as plain Python")
@pytest.mark.parametrize("line, compiles", OVERRUNS.items())
def test_an_index_past_the_end_raises(tmp_path, line, compiles):
    simulator = Simulator(wl.get_model(model_file(tmp_path, line)), DESIGN)
    assert simulator.compiled == compiles
    assert simulator({"at": 1}).item() == 0
    with pytest.raises(IndexError):
        simulator({"at": 2})


def test_it_raises_though_the_environment_turns_checks_off(tmp_path):
    path = model_file(tmp_path, "M[0, o + 999] += 1")
    assert "IndexError" in command("predict", path, "--set", "at=0", NUMBA_BOUNDSCHECK="0").stderr


@pytest.mark.parametrize("name", ["decay", "pursuit"])
def test_with_numba_disabled_our_models_run_as_plain_python(name):
    given = {"decay": ["retention=0.9"], "pursuit": ["rate=0.2", "--set", "recall=0.8"]}[name]
    arguments = "predict", name, "--learners", 5, "--set", *given
    plain = command(*arguments, NUMBA_DISABLE_JIT="1")
    assert plain.returncode == 0, plain.stderr
    tables = (pd.read_csv(io.StringIO(done.stdout)) for done in (plain, command(*arguments)))
    pd.testing.assert_frame_equal(*tables)


LOOPS = """
import re, sys, numba, numpy as np

def machine_code():
    @numba.njit(fastmath=True)
    def summed(x):
        total = 0.0
        for k in range(len(x)):
            total += x[k]
        for k in range(len(x)):
            x[k] = np.sin(total := total + x[k])
        return total
    summed(np.ones(3))
    return re.findall(r"^\\t([a-z]\\w+)", summed.inspect_asm(summed.signatures[0]), re.M)

before = machine_code()
import wordlearn as wl
wl.predict(wl.model()(lambda memory, trial, p: None))
sys.exit(machine_code() != before)
"""


def test_other_code_is_compiled_afterwards_as_it_was_before():
    assert subprocess.run([sys.executable, "-c", LOOPS]).returncode == 0
