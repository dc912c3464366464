"""Values by name, as the rows of numbers that the loop reads."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from wordlearn.models.definition import Array, Model

BATCH = 4_000_000  # numbers held at a time


class ParameterSets:
    """Numbers, arrays [parameter set] and arrays [parameter set, setting], with their seeds."""

    def __init__(self, values: Mapping[str, Any], seeds: Any) -> None:
        self._tables = {name: _table(value) for name, value in values.items()}
        shapes = {table.shape for table in self._tables.values()}
        self.count, self.settings = np.broadcast_shapes((np.size(seeds), 1), *shapes)
        self.seeds = np.full(self.count, seeds, np.uint64)

    def batches(self, each: int) -> Iterator[slice]:
        """As many sets at a time as fit in memory, if one takes `each` numbers."""
        step = max(1, BATCH // max(1, each))
        return (slice(first, first + step) for first in range(0, self.count, step))

    def values(self, rows: slice) -> dict[str, Array]:
        """The values of some of the sets."""
        tables = self._tables.items()
        return {name: table if len(table) == 1 else table[rows] for name, table in tables}

    def points(self, model: Model, rows: slice) -> Array:
        """A row for each of those sets, with the model's coordinates under each setting in turn."""
        values, names = self.values(rows), model.coordinates
        points = np.zeros((len(self.seeds[rows]), self.settings, len(names)))
        for i, name in enumerate(names):
            parameter = model.parameters.get(name)
            if name in values or (parameter and not parameter.fixed):
                points[:, :, i] = values[name]
            elif parameter:
                points[:, :, i] = parameter.low
        return points.reshape(len(points), -1)


def _table(value: Any) -> Array:
    array = np.asarray(value)
    return array if array.ndim == 2 else array.reshape(-1, 1)
