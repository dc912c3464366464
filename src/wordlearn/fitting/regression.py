"""From the coordinates that a search moves to the values of a model's parameters.

A shared parameter has one coordinate, its position from 0 to 1 along its range. One that depends
on anything lies at the position Φ(z), where z is the sum of an intercept, an effect for each term
of its formula, and the person's own normal deviation if it varies.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from wordlearn.errors import InputError
from wordlearn.experiment import Experiment
from wordlearn.fitting.columns import table_of
from wordlearn.fitting.formulas import INTERCEPT, Formulas, Terms
from wordlearn.models.definition import Array, Model

SHARED, LOCATION, EFFECT, SPREAD = "shared", "location", "effect", "spread"
SPREADS = (0.02, 4.0)  # of people's deviations, which is searched in logs


class Coordinate(NamedTuple):
    parameter: str
    kind: str
    term: str = ""


@dataclass(frozen=True, eq=False)
class Regression:
    model: Model
    terms: dict[str, Terms]  # by parameter
    vary: tuple[str, ...] = ()

    @classmethod
    def of(cls, model: Model, formulas: Formulas, data: Experiment) -> "Regression":
        """The formulas, as they apply to these data's columns. No answer is looked at."""
        terms = {name: Terms.learn(formula, data) for name, formula in formulas.terms}
        for name in set(terms) & set(model.constant):
            table = table_of(data, list(terms[name].reference))
            if (table.groupby("run").nunique() > 1).any(axis=None):
                raise InputError(
                    f"{model.name} needs one value of {name} for all of a person's trials, so its "
                    "formula cannot use a column that changes between them."
                )
        return cls(model, terms, formulas.vary)

    @classmethod
    def restore(cls, model: Model, values: Mapping[str, Any]) -> tuple["Regression", Array]:
        """The regression and its position. Each value is a number, or an entry from `save`."""
        saved = {name: own for name, own in values.items() if isinstance(own, Mapping)}
        bounds: dict[str, Any] = {name: values[name] for name in values if name not in saved}
        for name, own in saved.items():
            parameter = model.with_parameters(**{name: own["range"]}).parameters[name]
            bounds[name] = replace(parameter, log=own["log"])
        terms = {name: Terms(**own["terms"]) for name, own in saved.items() if own["terms"]}
        vary = tuple(name for name, own in saved.items() if own["spread"])
        regression = cls(model.with_parameters(**bounds), terms, vary)
        position = []
        for name, kind, term in regression.coordinates:
            if name not in saved:
                raise InputError(f"{model.name} needs a value for {name}.")
            if kind == EFFECT:
                position.append(saved[name]["effects"][term])
            else:
                position.append(np.log(saved[name][kind]) if kind == SPREAD else saved[name][kind])
        return regression, np.array(position, float)

    def save(self, position: Array) -> dict[str, dict[str, Any]]:
        """As plain data, all that is needed to predict with the parameters that are not shared."""
        saved: dict[str, dict[str, Any]] = {}
        for (name, kind, term), x in zip(self.coordinates, position.tolist(), strict=True):
            if kind == SHARED:
                continue
            parameter = self.model.parameters[name]
            own = saved.setdefault(name, {LOCATION: 0.0, "effects": {}, SPREAD: 0.0})
            if kind == EFFECT:
                own["effects"][term] = x
            else:
                own[kind] = float(np.exp(x)) if kind == SPREAD else x
            own["range"], own["log"] = [parameter.low, parameter.high], parameter.log
            own["terms"] = asdict(self.terms[name]) if name in self.terms else None
        return saved

    @cached_property
    def coordinates(self) -> list[Coordinate]:
        found = []
        for name in self.model.free:
            if name not in self.terms and name not in self.vary:
                found.append(Coordinate(name, SHARED))
                continue
            terms = self.terms[name].at_reference.index if name in self.terms else [INTERCEPT]
            for term in terms:
                own = (LOCATION, "") if term == INTERCEPT else (EFFECT, term)
                found.append(Coordinate(name, *own))
            if name in self.vary:
                found.append(Coordinate(name, SPREAD))
        return found

    @cached_property
    def kinds(self) -> Array:
        return np.array([coordinate.kind for coordinate in self.coordinates], str)

    @cached_property
    def headings(self) -> tuple[str, ...]:
        """The columns that the formulas read."""
        return tuple(dict.fromkeys(h for terms in self.terms.values() for h in terms.reference))

    def design(self, settings: pd.DataFrame) -> Array:
        """[coordinate, setting]: what each coordinate is multiplied by on its way into z.

        Terms are measured from the reference, so that the intercept is z there.
        """
        matrices = {}
        for name, terms in self.terms.items():
            matrix = terms.matrix(settings).astype(float)
            matrices[name] = matrix - terms.at_reference if INTERCEPT in matrix else matrix
        design = np.zeros((len(self.coordinates), len(settings)))
        for row, (name, kind, term) in zip(design, self.coordinates, strict=True):
            row[:] = matrices[name][term] if kind == EFFECT else kind == LOCATION
        return design

    def values(self, positions: Array, design: Array, deviations: Any = 0.0) -> dict[str, Array]:
        """Each parameter's values, by row of `positions` and, if it is not shared, by setting.

        `deviations` are standard normal, [varied parameter, row, setting] or what broadcasts so.
        """
        values = {name: np.full(len(positions), p.low) for name, p in self.model.parameters.items()}
        for name, parameter in self.model.free.items():
            own = [j for j, one in enumerate(self.coordinates) if one.parameter == name]
            if self.kinds[own[0]] == SHARED:
                values[name] = parameter.at(positions[:, own[0]])
                continue
            z = positions[:, own] @ design[own]
            if name in self.vary and np.ndim(deviations):
                z = z + np.exp(positions[:, own[-1:]]) * deviations[self.vary.index(name)]
            values[name] = parameter.at(ndtr(z))
        return values

    def typical(self, position: Array) -> dict[str, float]:
        """Each parameter's value for the median person, at the reference of its columns."""
        design = self.design(pd.DataFrame(dict.fromkeys(self.headings, [""]), index=[0]))
        values = self.values(position[None], design)
        return {name: float(value.flat[0]) for name, value in values.items()}

    def start(self, shared: Array, design: Array, farthest: float, spread: float) -> Array:
        """The position nearest to these shared positions, with no z beyond ±`farthest`."""
        places = dict(zip(self.model.free, shared, strict=True))
        position = np.array([places[name] for name, *_ in self.coordinates])
        position[self.kinds == SPREAD] = np.log(spread)
        for name in {*self.terms, *self.vary}:
            linear = np.isin(self.kinds, [LOCATION, EFFECT])
            own = linear & [one.parameter == name for one in self.coordinates]
            z = ndtri(places[name]).clip(-farthest, farthest)
            if LOCATION in self.kinds[own]:
                position[own] = z * (self.kinds[own] == LOCATION)
            else:
                position[own] = np.linalg.lstsq(design[own].T, np.full(design.shape[1], z))[0]
        return position
