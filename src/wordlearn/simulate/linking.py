"""Copy a function with all the helpers that it calls, so that each can be compiled our way."""

from collections.abc import Callable, Mapping
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from numba.extending import is_jitted

from wordlearn.cache import is_ours
from wordlearn.models import users
from wordlearn.simulate import steps

# Numba never checks an index of `array.flat`, so a user's code gets this attribute in its place.
CHECKED_FLAT = "checked_flat"


def same(function: Callable) -> Callable:
    return function


class Linker:
    """Makes copies and passes each to `wrap`. `done` has the helpers met so far."""

    def __init__(self, wrap: Callable = same, bound: Mapping[str, Any] | None = None) -> None:
        self.wrap, self.bound = wrap, dict(bound or {})
        self.done: dict[Any, Any] = {}

    def linked(self, value: Any) -> Any:
        """A wrapped copy if it is our function or the user's, even one under `numba.njit`."""
        function: Any = getattr(value, "py_func", value) if is_jitted(value) else value
        if not isinstance(function, FunctionType):
            return value
        if not (is_ours(function) or users.wrote(function)):
            return value
        if value not in self.done:
            self.done[value] = function  # one that calls itself is left to plain Python
            self.done[value] = self.wrap(self.copy(function))
        return self.done[value]

    def copy(self, function: Any) -> FunctionType:
        """The function with `bound` among its globals, and its helpers linked."""
        code, space = function.__code__, function.__globals__ | self.bound
        names = _names(code)
        for name in names & space.keys():
            space[name] = self._member(space[name], names, ())
        # Numba imports a function's module by name, which a user's file does not allow.
        space["__name__"] = steps.__name__
        if "flat" in names and not is_ours(function):
            code = _with_checked_flat(code)
            if "flat" in space:
                space[CHECKED_FLAT] = space["flat"]
        held = [self._member(cell.cell_contents, names, ()) for cell in function.__closure__ or ()]
        copy = FunctionType(code, space, None, function.__defaults__, tuple(map(CellType, held)))
        copy.__kwdefaults__ = function.__kwdefaults__
        return copy

    def _member(self, value: Any, names: set[str], within: tuple[ModuleType, ...]) -> Any:
        """`linked`, which also reaches these names in a module, as in `helper.gain`."""
        if not isinstance(value, ModuleType):
            return self.linked(value)
        if value in within or not (is_ours(value) or users.wrote(value)):
            return value
        module = ModuleType(value.__name__)
        for name in names & vars(value).keys():
            setattr(module, name, self._member(vars(value)[name], names, (*within, value)))
        return module


def _names(code: CodeType) -> set[str]:
    inner = (_names(c) for c in code.co_consts if isinstance(c, CodeType))
    return set(code.co_names).union(*inner)


def _with_checked_flat(code: CodeType) -> CodeType:
    names = tuple(CHECKED_FLAT if name == "flat" else name for name in code.co_names)
    inner = tuple(_with_checked_flat(c) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_names=names, co_consts=inner)
