"""The installed package works outside the checkout, with no network and no source data."""

import io
import os
import re
import shutil
import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import wordlearn as wl
from wordlearn import settings
from wordlearn.fitting import fit_models
from wordlearn.fitting.defaults import key, read_defaults
from wordlearn.models import PUBLISHED, by_name

ROOT = Path(__file__).parents[1]
MODELS = ["baseline", "decay"]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files as they are now, committed to a repository of their own."""
    copy = tmp_path_factory.mktemp("repository")
    for name in "src", "data":
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in filter(Path.is_file, ROOT.glob("[!.]*")):
        shutil.copy(path, copy)
    shutil.copy(ROOT / ".gitignore", copy)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "-m", "Copy")
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """Built from a checkout in which a reader has left files of their own."""
    for name in "data/mine.csv", "data/example/mine.csv", "data/results/mine.jsonl":
        (repository / name).parent.mkdir(exist_ok=True)
        (repository / name).write_text("private")
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", folder, repository)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_library_and_only_the_data_that_it_needs(repository, wheel):
    needed = ["data/example", "data/published", "data/sources.csv"]
    needed += ["data/leaderboard.json", "data/parameters.json"]
    tracked = run("git", "-C", repository, "ls-files", "src/wordlearn", *needed).splitlines()
    expected = {re.sub("^(src/wordlearn/)?", "wordlearn/", name) for name in tracked}
    with zipfile.ZipFile(wheel) as packed:
        assert {name for name in packed.namelist() if ".dist-info/" not in name} == expected


def test_this_python_finds_the_defaults_and_the_books_fits(benchmark_data, monkeypatch, tmp_path):
    """They may have been stored by another version of Python, on another system."""
    assert {name: entry["key"] for name, entry in read_defaults().items()} == {
        name: key(model) for name, model in by_name(None).items()
    }
    monkeypatch.setenv("WORDLEARN_CACHE", str(tmp_path))
    monkeypatch.setattr(settings, "stores", [ROOT / "data/results"])
    monkeypatch.setattr(settings, "claim", lambda names: pytest.fail(f"not stored: {names}"))
    assert len(fit_models(PUBLISHED, benchmark_data)) == len(PUBLISHED)


@pytest.mark.skipif(os.name == "nt", reason="it builds an environment with POSIX's layout")
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_compare_runs_on_the_example(origin, repository, wheel, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/wordlearn"
    # The dependencies are borrowed. A path listed here does not bring the editable install along.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    source = wheel if origin == "wheel" else f"git+{repository.as_uri()}"
    run(python, "-m", "pip", "install", "--ignore-installed", *OFFLINE, source)

    # An empty mirror turns any attempt to download into an error.
    variables = {"WORDLEARN_CACHE": str(tmp_path / "cache"), "WORDLEARN_MIRROR": str(tmp_path)}
    elsewhere = {"cwd": tmp_path, "env": {"PATH": os.defpath, **variables}}
    assert str(packages) in run(python, "-c", "import wordlearn; print(wordlearn)", **elsewhere)
    out = run(command, "compare", *MODELS, "--format", "csv", "--out", "found", **elsewhere)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out)), wl.compare(MODELS), atol=1e-4)
    assert "simulated" in (tmp_path / "found/report.html").read_text("utf8")
    out = run(command, "predict", "decay", "--format", "csv", **elsewhere)
    assert list(pd.read_csv(io.StringIO(out))["predicted"]) == pytest.approx(
        list(wl.predict("decay")["predicted"])
    )
