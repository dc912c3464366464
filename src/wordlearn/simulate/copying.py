"""Copy the memory of a learner that runs as plain Python, for another particle."""

import copy
import gc
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from wordlearn.models.chance import Stream
from wordlearn.models.definition import Array


def copied(memory: Any, streams: Array, target: int) -> Any:
    """A deep copy, in which views of one array stay so, and a kept `rng` is the target's."""
    made: dict[int, Any] = {}
    for array in arrays_in(memory):
        if np.may_share_memory(array, streams):
            made[id(array)] = streams[target : target + 1]
        elif isinstance(base := array.base, np.ndarray) and base.flags.forc and array.size:
            data = copy.deepcopy(base, made).ravel("K")
            offset = array.ctypes.data - base.ctypes.data
            made[id(array)] = np.ndarray(array.shape, array.dtype, data, offset, array.strides)
    return copy.deepcopy(memory, made)


def arrays_in(memory: Any) -> Iterator[Array]:
    """The plain arrays of numbers that it holds, however deep."""
    waiting, seen = [memory], set()
    while waiting:
        value = waiting.pop()
        if id(value) in seen or isinstance(value, type | ModuleType | FunctionType):
            continue
        seen.add(id(value))
        if type(value) in (np.ndarray, Stream) and not value.dtype.hasobject:
            yield value
        else:
            waiting += gc.get_referents(value)
