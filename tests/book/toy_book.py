"""A small project whose chapters count their runs."""

import subprocess
from pathlib import Path

from frozen import Chapter

REPOSITORY = Path(__file__).parents[2]
HEADER = """\
---
file_format: mystnb
kernelspec: {name: python3, language: python, display_name: Python}
---
# Title

Some prose.

"""
INDEX = """\
import base64, pathlib, subprocess, sys
import shown
with open("../runs", "a") as runs:
    runs.write("x")
print("answer", shown.ANSWER, shown.__file__, object())
subprocess.run([sys.executable, "-c", "import spawned"], check=True)
pathlib.Path("../data/input.csv").read_text()
list(pathlib.Path("../data/listed").iterdir())
display({"image/png": base64.b64encode(b"picture %d" % shown.ANSWER).decode()}, raw=True)
"""
ANALYSIS = """\
import time
from pathlib import Path

import pandas as pd

import paper
from wordlearn import cache

ROOT = Path(__file__).parents[2]
cache.adopt("analysis")
paper.use_stored_results()


def doubled(value):
    with (ROOT / "computed").open("a") as computed:
        computed.write("x")
    time.sleep(0.5)
    return pd.DataFrame({"twice": [value * 2]})


def twice(value):
    return cache.remembered("twice", doubled, value)["twice"][0]
"""


def page(*cells):
    return HEADER + "".join(f"```{{code-cell}} ipython3\n{cell.rstrip()}\n```\n" for cell in cells)


def stored(value):
    return page(f"from analysis import twice\nprint(twice({value}))")


FILES = {
    ".gitignore": (REPOSITORY / ".gitignore").read_text() + "runs\ncomputed\n",
    "book/index.md": page(INDEX),
    "book/first.md": stored(21),
    "book/second.md": stored(21),
    "src/paper/__init__.py": (REPOSITORY / "src/paper/__init__.py").read_text(),
    "src/analysis/__init__.py": ANALYSIS,
    "src/shown.py": "from helper import ANSWER\n",
    "src/helper.py": "ANSWER = 42\n",
    "src/spawned.py": "RUN_BY = 'another process'\n",
    "src/unused.py": "",
    "data/input.csv": "1\n",
    "data/unread.csv": "1\n",
    "data/listed/first.csv": "1\n",
}


def chapter(root, name="index"):
    return Chapter.read(root, root / f"book/{name}.md")


def printed(root, name):
    return chapter(root, name).thaw().cells[-1].outputs[0].text


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def git(root, *arguments):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
    return subprocess.run(command, cwd=root, check=True, capture_output=True, text=True).stdout


def commit(root):
    git(root, "add", ".")
    git(root, "commit", "--no-gpg-sign", "-m", "Save")


def status(root):
    return git(root, "status", "--porcelain", "--untracked-files=all").splitlines()


def published(root):
    """The outputs and results that Git tracks."""
    paths = [*root.glob("book/_freeze/*/*"), *root.glob("data/results/*")]
    return {path.relative_to(root): path.read_bytes() for path in paths}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
