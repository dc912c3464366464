"""How ability is spread over children of each age.

A child of ability a says a word of difficulty d with probability logistic(a − d). The standard
model sets a = tθ, for age t and learning rate θ. Its rivals let age move everyone alike, or, for
children seen more than once, give each a line of their own: a = level + slope · log(t / 24).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import scipy  # scipy.stats is slow to import, and loads on first use
from scipy.special import gammaln

from wordlearn.errors import InputError
from wordlearn.vocabulary.checklists import Array

REFERENCE_AGE = 24.0
USUAL_WOBBLE = 0.3  # logits: about the SD in SEEDLingS' monthly forms
NARROWEST = 0.02  # logits: no checklist can tell a smaller SD of ability from none


@dataclass(frozen=True)
class Family:
    """A distribution, given by mean and SD, whose log density is weights · features(a).

    In that form one matrix product gives the density of every child at every ability.
    """

    features: Callable[[Array], list[Array]]
    weights: Callable[[Array, Array], list[Array]]
    distribution: Callable[[Array, Array], Any]
    positive: bool = False


def _normal_weights(mean: Array, sd: Array) -> list[Array]:
    return [-((mean / sd) ** 2) / 2 - np.log(sd * np.sqrt(2 * np.pi)), mean / sd**2, -0.5 / sd**2]


def _gamma_weights(mean: Array, sd: Array) -> list[Array]:
    shape, rate = (mean / sd) ** 2, mean / sd**2
    return [shape * np.log(rate) - gammaln(shape), shape - 1, -rate]


def _log_moments(mean: Array, sd: Array) -> tuple[Array, Array]:
    variance = np.log1p((sd / mean) ** 2)
    return np.log(mean) - variance / 2, np.sqrt(variance)


def _lognormal_weights(mean: Array, sd: Array) -> list[Array]:
    constant, linear, square = _normal_weights(*_log_moments(mean, sd))
    return [constant, linear - 1, square]


def _lognormal(mean: Array, sd: Array) -> Any:
    mu, sigma = _log_moments(mean, sd)
    return scipy.stats.lognorm(sigma, scale=np.exp(mu))


NORMAL = Family(
    lambda a: [a**0, a, a**2], _normal_weights, lambda mean, sd: scipy.stats.norm(mean, sd)
)
GAMMA = Family(
    lambda a: [a**0, np.log(a), a],
    _gamma_weights,
    lambda mean, sd: scipy.stats.gamma((mean / sd) ** 2, scale=sd**2 / mean),
    positive=True,
)
LOGNORMAL = Family(
    lambda a: [a**0, np.log(a), np.log(a) ** 2], _lognormal_weights, _lognormal, positive=True
)


@dataclass(frozen=True)
class Ability:
    """One account of ability: `moments(t, *parameters)` is its mean and SD at age t.

    With no `family`, all children of one age have the same ability. `terms` are the columns of
    predictors, if any, and `scales` their SDs. Their effects follow the account's own parameters.
    """

    name: str
    title: str
    parameters: tuple[str, ...]
    moments: Callable[..., tuple[Any, Any]]
    family: Family | None = NORMAL
    terms: tuple[str, ...] = ()
    scales: tuple[float, ...] = ()

    follows_children: ClassVar[bool] = False

    @property
    def has_rate(self) -> bool:
        """Whether ability is tθ. If so, zero is birth; if not, zero is the mean difficulty."""
        return "rate_mean" in self.parameters

    @property
    def affected(self) -> tuple[str, ...]:
        """What predictors act on: they multiply a rate, and add to a level and to a slope."""
        if self.has_rate:
            return ("log_rate",)
        return tuple(name for name in self.parameters if name.endswith(("level", "age_slope")))

    @property
    def names(self) -> tuple[str, ...]:
        """The parameters, then the predictors' effects."""
        return self.parameters + tuple(f"{a}:{term}" for a in self.affected for term in self.terms)

    @cached_property
    def _logged(self) -> Array:
        """Which parameters must be positive, and so are searched on a log scale."""
        all_positive = self.family is not None and self.family.positive
        own = [all_positive or name in ("sd", "rate_sd") for name in self.parameters]
        return np.array(own + [False] * (len(self.names) - len(own)))

    @cached_property
    def _units(self) -> Array:
        return np.array((1.0,) * len(self.parameters) + self.scales * len(self.affected))

    def values(self, searched: Array) -> Array:
        """Parameters on their own scale, from the scale of the search."""
        return np.where(self._logged, np.exp(np.clip(searched, -12, 6)), searched) / self._units

    def searched(self, values: Array) -> Array:
        """The inverse of `values`."""
        return np.where(self._logged, np.log(np.maximum(values, 1e-300)), values) * self._units

    def at(self, ages: Array, values: Array, predictors: Array | None = None) -> Array:
        """The mean (first row) and SD (second row) of ability at each age.

        `predictors` has a row for each age and a centred column for each term.
        """
        own = list(values[: len(self.parameters)])
        if self.terms and predictors is not None:
            effects = values[len(own) :].reshape(-1, len(self.terms)) @ predictors.T
            if self.has_rate:
                own = [value * np.exp(effects[0].clip(-9, 9)) for value in own]
            else:
                own[: len(effects)] = [own[i] + effect for i, effect in enumerate(effects)]
        mean, sd, _ = np.broadcast_arrays(*self.moments(ages, *own), ages)
        return np.array([mean, np.maximum(sd, NARROWEST) if self.family else sd])

    def loadings(self, ages: Array, searched: Array, predictors: Array | None = None) -> Array:
        """Ages × 2: how ability moves with each of two independent standard normal traits."""
        sd = self.at(ages, self.values(searched), predictors)[1]
        return np.column_stack([sd, 0 * sd])

    def wobble(self, searched: Array) -> float:
        """The SD, with either sign, of what a form's ability adds to its child's traits."""
        return 0.0


class Growth(Ability):
    """A level and a slope for each child, shared by all of that child's forms.

    Their covariance is searched as its Cholesky factor, for which no spread is an ordinary point.
    Each form wobbles about its child's line, by USUAL_WOBBLE unless `wobble_sd` is a parameter.
    """

    follows_children = True

    def values(self, searched: Array) -> Array:
        values, (level, shared, own) = super().values(searched), searched[2:5]
        slope_sd = np.hypot(shared, own)
        values[2:5] = abs(level), slope_sd, np.sign(level) * shared / max(slope_sd, 1e-12)
        values[5 : len(self.parameters)] = abs(self.wobble(searched))
        return values

    def searched(self, values: Array) -> Array:
        searched, (slope_sd, correlation) = super().searched(values), values[3:5]
        searched[3:5] = slope_sd * correlation, slope_sd * np.sqrt(1 - correlation**2)
        return searched

    def loadings(self, ages: Array, searched: Array, predictors: Array | None = None) -> Array:
        time, (level, shared, own) = np.log(ages / REFERENCE_AGE), searched[2:5]
        return np.column_stack([level + shared * time, own * time])

    def wobble(self, searched: Array) -> float:
        return searched[5] if "wobble_sd" in self.parameters else USUAL_WOBBLE


def _rate(t: Array, mean: float, sd: float = 0.0) -> tuple[Array, Array]:
    return t * mean, t * sd


def _log_age(t: Array, level: float, slope: float, sd: float, power: float = 0) -> tuple[Any, Any]:
    return level + slope * np.log(t / REFERENCE_AGE), sd * (t / REFERENCE_AGE) ** power


def _linear_age(t: Array, level: float, slope: float, sd: float) -> tuple[Array, float]:
    return level + slope * (t - REFERENCE_AGE), sd


def _growth(
    t: Array,
    level: float,
    slope: float,
    level_sd: float,
    slope_sd: float,
    correlation: float,
    wobble_sd: float = USUAL_WOBBLE,
) -> tuple[Array, Array]:
    time = np.log(t / REFERENCE_AGE)
    variance = level_sd**2 + 2 * correlation * level_sd * slope_sd * time + (slope_sd * time) ** 2
    return level + slope * time, np.sqrt(np.maximum(variance, 0) + wobble_sd**2)


_GROWTH = ("level", "log_age_slope", "level_sd", "slope_sd", "correlation", "wobble_sd")
_RATE = ("rate_mean", "rate_sd")
_LOG_AGE = ("level", "log_age_slope", "sd")
ABILITIES = {
    ability.name: ability
    for ability in [
        Ability("normal", "Normal rates", _RATE, _rate),
        Ability("gamma", "Gamma rates", _RATE, _rate, GAMMA),
        Ability("lognormal", "Log-normal rates", _RATE, _rate, LOGNORMAL),
        Ability("log-age", "Log age", _LOG_AGE, _log_age),
        Ability("linear-age", "Linear age", ("level", "age_slope", "sd"), _linear_age),
        Ability("widening", "Log age, widening", (*_LOG_AGE, "power"), _log_age),
        Ability("no-age", "No age", ("level", "sd"), lambda t, level, sd: (level, sd)),
        Ability("one-rate", "One rate for all", ("rate_mean",), _rate, None),
        Growth("growth", "A line for each child", _GROWTH, _growth),
    ]
}


def get_ability(name: str) -> Ability:
    """The account of ability with this name."""
    if name not in ABILITIES:
        raise InputError(f"There is no ability {name!r}. Choose from: {', '.join(ABILITIES)}.")
    return ABILITIES[name]
