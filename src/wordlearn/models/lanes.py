"""Operations for a rule that may be run at eight parameter sets in one pass.

Each of its floats then has eight lanes, and a comparison has eight outcomes, so it chooses with
`where` and not `if`. These are the forms for a single float: `simulate/machine.py` has the others.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

LANES = 8
Step = TypeVar("Step", bound=Callable)


def lanewise(step: Step) -> Step:
    """Mark a step that draws nothing, and can run in lanes. Such a `start` must not read `p`."""
    vars(step)["lanewise"] = True
    return step


def where(condition: Any, if_true: float, if_false: float) -> float:
    return if_true if condition else if_false


def anywhere(condition: Any) -> bool:
    """Whether it holds in any lane. What this guards must leave the other lanes as they are."""
    return condition


def bits_of(x: float) -> Any:
    return np.float64(x).view(np.int64)


def from_bits(pattern: Any) -> float:
    return float(np.int64(pattern).view(np.float64))


def truncated(x: float) -> Any:
    """As a whole number, which must fit in 32 bits, since processors convert those faster."""
    return np.int64(np.int32(x))


def as_float(n: Any) -> float:
    return float(np.int32(n))
