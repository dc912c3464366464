"""A module's key follows every import that it computes with, and the store loads only if used."""

import subprocess
import sys

import pytest

from wordlearn import cache, settings
from wordlearn.cache import keys


@pytest.fixture
def key_with(tmp_path, monkeypatch):
    """The key of `lab.rules`, whose file is given, beside a helper that holds some gain."""

    def key_with(name, source, gain):
        folder = tmp_path / str(gain)
        files = {"__init__.py": "", "helper.py": f"gain = {gain}", "other.py": "", name: source}
        for file, text in files.items():
            (folder / "lab" / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / "lab" / file).write_text(text)
        with monkeypatch.context() as patch:
            patch.syspath_prepend(folder)
            patch.setattr(keys, "_folders", {})
            cache.adopt("lab")
            del sys.modules["lab"]
            key = cache.of_module("lab.rules")
        keys._path.cache_clear()
        return key

    return key_with


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("rules.py", "from .helper import gain"),
        ("rules.py", "from . import other, helper as h"),
        ("rules.py", "from lab.helper import *"),
        ("rules.py", "import os, lab.helper as h"),
        ("rules.py", "x = 1; from lab import helper"),
        ("rules.py", "from lab import other, \\\n    helper"),
        ("rules.py", "from lab import (\n    other,  # (first)\n    helper,\n)"),
        ("rules.py", "def f():\n\ttry: pass\n\texcept KeyError: from lab import helper"),
        ("rules/__init__.py", "from ..helper import gain"),
    ],
)
def test_any_form_of_import_is_followed(key_with, name, source):
    assert key_with(name, source, 1) != key_with(name, source, 2)


def test_text_that_looks_like_an_import_is_not(key_with):
    source = '"""To use it:\nfrom lab import helper\n"""\nfrom lab import other'
    assert key_with("rules.py", source, 1) == key_with("rules.py", source, 2)


def test_an_experiment_needs_neither_the_store_nor_the_workers():
    code = "import sys, wordlearn.experiment; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "wordlearn.experiment" in loaded
    assert not {"wordlearn.cache.shelf", "wordlearn.workers"} & set(loaded)


def test_a_store_holds_many_keys_in_a_file_and_comes_before_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WORDLEARN_CACHE", str(tmp_path))
    monkeypatch.setattr(settings, "stores", [tmp_path])
    for key in "ab":
        cache.Shelf("A name", key)["fit"] = f"stored under {key}"
    lines = "".join(path.read_text() for path in tmp_path.glob("results/*"))
    cache.Shelf("A name", "a")["fit"] = "my own"
    assert cache.Shelf("A name", "a")["fit"] == "my own"
    (tmp_path / "a-name.jsonl").write_text(lines + lines.replace("\nb ", "\nc "))
    assert [cache.Shelf("A name", key)["fit"][-7:] for key in "ab"] == ["under a", "under b"]
    assert "fit" not in cache.Shelf("A name", "c")
