"""The tutorial as a reader meets it: only its visible blocks, far from the checkout."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import jupytext
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

PAGE = Path(__file__).parents[1] / "book/tutorial.md"
CELLS = [cell for cell in jupytext.read(PAGE).cells if cell.cell_type == "code"]
VISIBLE = [cell.source for cell in CELLS if "show-input" in cell.metadata.get("tags", ())]


@pytest.fixture(scope="module")
def copied(tmp_path_factory):
    """The folder in which the blocks ran, and each block's outputs."""
    folder = tmp_path_factory.mktemp("reader")
    notebook = new_notebook(cells=list(map(new_code_cell, VISIBLE)))
    NotebookClient(notebook, kernel_name="python3", timeout=900).execute(cwd=str(folder))
    return folder, [cell.outputs for cell in notebook.cells]


def printed(outputs):
    return "".join(output.text for output in outputs if output.get("name") == "stdout")


def test_every_block_but_the_definition_prints_or_draws(copied):
    for source, outputs in zip(VISIBLE, copied[1], strict=True):
        assert not re.search(r"\bpaper\b", source), "readers install only the library"
        assert bool(printed(outputs)) == ("print(" in source)
        drawn = any("image/png" in output.get("data", ()) for output in outputs)
        assert drawn == ("plt.show()" in source)
        assert drawn or printed(outputs) or "@wl.model" in source


def test_the_samples_give_back_what_they_were_simulated_from(copied):
    text = "".join(map(printed, copied[1]))
    assert re.findall(r"^0 +([a-z-]+) ", text, re.MULTILINE)[:2] == ["propose-but-verify"] * 2
    low, high = map(float, re.search(r"rate_mean .* (\S+) +(\S+)\n", text).groups())
    assert low < 0.5 < high


def test_the_commands_work_on_the_sample_files(copied):
    folder, _ = copied
    (folder / "own_answers.py").write_text(next(s for s in VISIBLE if "@wl.model" in s), "utf8")
    commands = re.findall(r"^wordlearn .*", PAGE.read_text("utf8"), re.MULTILINE)
    for command in commands:
        arguments = [sys.executable, "-m", *shlex.split(command)]
        done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0 and done.stdout, done.stderr
    assert {path.parent.name for path in folder.glob("*/report.html")} == {"results", "growth"}
