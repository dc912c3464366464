"""Keys for our own code and for data, which are the same on every machine and version of Python.

Code is keyed on the tokens of whole files: a function's own, and those that it imports.
"""

import dataclasses
import hashlib
import re
import uuid
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from wordlearn.cache.source import code_tokens, imports

# Imports are not followed into code that only supplies, stores or shows a computation's models
# and data. Those enter a key themselves.
_OUTSIDE = re.compile(
    r"wordlearn\.(models$|(cache|cli|datasets|display|downloads|errors|files|readers|settings"
    r"|workers|models\.users)(\.|$))"
)
_PROCESS = uuid.uuid4().hex

_folders: dict[str, Path] = {}
_as_imported: dict[Path, tuple[int, int]] = {}
_names: set[str] = set()


class Unkeyable(Exception):
    """A value, such as a user's function, whose behaviour no text can vouch for."""


def adopt(package: str) -> None:
    """Count a package's code as our own: keyed on its files, and compiled without checks."""
    folder = _folders[package] = Path(import_module(package).__path__[0])
    for path in folder.rglob("*.py"):
        _as_imported.setdefault(path, _stamp(path))
        _names.add(str(path))
    _path.cache_clear()


def is_ours(value: object) -> bool:
    """Whether a function, class or module belongs to an adopted package."""
    module = getattr(value, "__name__" if isinstance(value, ModuleType) else "__module__", "")
    return str(module).partition(".")[0] in _folders


def digest(*parts: object) -> str:
    """A short hash of arrays and of anything whose repr states it in full."""
    sha = hashlib.sha256()
    for part in parts:
        sha.update(part.tobytes() if isinstance(part, np.ndarray) else ascii(part).encode())
        sha.update(b"\0")
    return sha.hexdigest()[:20]


def of_file(path: Path) -> str:
    """The digest of a source file, less its comments, docstrings, layout and error messages."""
    return _of_file(path, _stamp(path))


def of_module(name: str) -> str:
    """The digest of one of our modules, and of all those that it computes with."""
    digests, seen, waiting = [], {name}, [name]
    while waiting:
        path = _path(module := waiting.pop())
        if path is None:
            raise Unkeyable(module)
        stamp = _stamp(path)
        # Once a file is edited, this process may be running either version of it.
        edited = (_PROCESS, stamp) if stamp != _as_imported.get(path) else None
        digests.append((module, _of_file(path, stamp), edited))
        waiting += (imported := _imports(module, path, stamp) - seen)
        seen |= imported
    return digest(sorted(digests))


def key_of(value: Any) -> object:
    """Plain data that stand for a value. It raises `Unkeyable` if none can."""
    if isinstance(value, np.generic):
        return key_of(value.item())
    if isinstance(value, float):
        return f"{value:.12g}"  # processors differ in the last digits
    if isinstance(value, str | int | bytes | range | None):
        return value
    if isinstance(value, np.ndarray):
        return key_of(value.tolist()) if value.dtype.kind in "fO" else value.tolist()
    if isinstance(value, pd.DataFrame | pd.Series):
        return digest(value.to_csv(lineterminator="\n", float_format="%.12g"))
    if isinstance(value, dict):
        return [(key_of(key), key_of(member)) for key, member in value.items()]
    if isinstance(value, list | tuple):
        return [key_of(member) for member in value]
    if isinstance(value, partial):
        return key_of([value.func, value.args, value.keywords])
    if isinstance(value, FunctionType) and is_ours(value):
        held = [cell.cell_contents for cell in value.__closure__ or ()]
        given = [value.__defaults__, value.__kwdefaults__, *held]
        return value.__module__, value.__qualname__, of_module(value.__module__), key_of(given)
    if is_ours(type(value)) and hasattr(type(value), "key"):
        return value.key
    if is_ours(type(value)) and dataclasses.is_dataclass(value):
        return [key_of(getattr(value, field.name)) for field in dataclasses.fields(value)]
    raise Unkeyable(value)


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


@cache
def _path(module: str) -> Path | None:
    package, *parts = module.split(".")
    if package not in _folders:
        return None
    stem = _folders[package].joinpath(*parts)
    # Not is_file(), which on some systems would take the class Model for a file model.py.
    places = [stem / "__init__.py", stem.with_suffix(".py")]
    return next((place for place in places if str(place) in _names), None)


@cache
def _imports(module: str, path: Path, stamp: tuple[int, int]) -> frozenset[str]:
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    modules = set()
    for origin, name in imports(path.read_text("utf8"), package):
        is_submodule = name and _path(f"{origin}.{name}")
        modules.add(f"{origin}.{name}" if is_submodule else origin)
    return frozenset(name for name in modules if _path(name) and not _OUTSIDE.match(name))


@cache
def _of_file(path: Path, stamp: tuple[int, int]) -> str:
    return digest(code_tokens(path.read_text("utf8")))


adopt("wordlearn")
