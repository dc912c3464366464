"""A user's own code: finding it, keeping one model's helpers from another's, and sending it."""

import inspect
import runpy
import sys
import sysconfig
import threading
import uuid
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cache
from importlib.machinery import FileFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from wordlearn.cache.keys import is_ours

_importing = threading.RLock()
# Wherever these are installed, compiled code must use them as they are.
_NUMERICAL = [
    folder
    for spec in map(find_spec, ("numpy", "numba", "llvmlite"))
    if spec
    for folder in spec.submodule_search_locations or ()
]


class Home:
    """A model file's folder. Its neighbouring modules can be imported only inside `with home`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.modules: dict[str, ModuleType] = {}
        self.files: set[Path] = set()

    def __reduce__(self) -> tuple:
        return Home, (self.folder,)

    def run(self, path: Path) -> dict[str, Any]:
        """The names that a file defines."""
        self.files.add(path)
        with self:
            return runpy.run_path(str(path), run_name="user_model")

    def __enter__(self) -> None:
        _importing.acquire()
        namesakes = [
            name
            for name in _users_modules()
            if (stem := self.folder / name.partition(".")[0]).is_dir()
            or stem.with_suffix(".py").is_file()
        ]
        self._hidden = {name: sys.modules.pop(name) for name in namesakes}
        self._outside = set(sys.modules)
        sys.modules.update({k: v for k, v in self.modules.items() if k not in self._outside})
        sys.path.insert(0, folder := str(self.folder))
        sys.path_importer_cache[folder] = FileFinder(folder, (_FromSource, [".py"]))

    def __exit__(self, *_: object) -> None:
        sys.path.remove(str(self.folder))
        sys.path_importer_cache.pop(str(self.folder), None)
        self.modules |= {name: sys.modules.pop(name) for name in _users_modules() - self._outside}
        sys.modules.update(self._hidden)
        _importing.release()


class _FromSource(SourceFileLoader):
    """Python's stored bytecode would miss an edit made within a second of the last."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def wrote(code: FunctionType | ModuleType) -> bool:
    """Whether a function or module is the user's, and neither ours nor an installed library's."""
    file = (
        code.__code__.co_filename if isinstance(code, FunctionType) else vars(code).get("__file__")
    )
    return file is not None and not is_ours(code) and _is_users(file)


def by_value(value: object) -> bytes:
    """A pickle that carries the user's code, for workers that cannot import it."""
    with _importing:
        names = _users_modules() - cloudpickle.list_registry_pickle_by_value()
        for name in names:
            cloudpickle.register_pickle_by_value(sys.modules[name])
        try:
            return cloudpickle.dumps(value)
        finally:
            for name in names:
                cloudpickle.unregister_pickle_by_value(sys.modules[name])


def snapshot(functions: Mapping[str, Callable]) -> bytes:
    """Bytes that, within one process, change with anything that compiling would freeze."""
    try:
        return by_value(functions)
    except Exception:  # what cannot be pickled cannot be vouched for
        return uuid.uuid4().bytes


def sources(functions: Collection[Callable], home: Home | None) -> list[bytes]:
    """The contents of the files behind a model, or the text of steps that lie in none."""
    files, typed = set(home.files if home else ()), []
    near: list[Any] = [*functions, *(home.modules.values() if home else ())]
    for function in functions:
        near += getattr(function, "__globals__", {}).values()
    for value in near:
        if isinstance(value, FunctionType | ModuleType | type) and not is_ours(value):
            with suppress(OSError, TypeError):
                if not _is_users(name := inspect.getfile(value)):
                    continue
                if Path(name).is_file():
                    files.add(Path(name))
                elif value in functions:
                    typed.append(inspect.getsource(value).encode())
    return [*sorted(path.read_bytes() for path in files if path.is_file()), *typed]


def _users_modules() -> set[str]:
    return {
        name
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and name == module.__name__ != "__main__"
        and (file := str(vars(module).get("__file__"))).endswith(".py")
        and _is_users(file)
        and not is_ours(module)
    }


@cache
def _is_users(file: str) -> bool:
    installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
    numerical = any(Path(file).is_relative_to(folder) for folder in _NUMERICAL)
    return not (
        installed or numerical or file.startswith(("<frozen", sysconfig.get_path("stdlib")))
    )
