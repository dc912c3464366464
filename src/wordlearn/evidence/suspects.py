"""The fits in a comparison that may understate their model. A good fit is not listed."""

import shlex
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from wordlearn.fitting import Comparison
from wordlearn.fitting.notes import MOSTLY_LAPSES
from wordlearn.models.definition import LAPSE, Model, Parameter

BIAS = 0.003  # bits an answer: models can differ by as little
WHOLE = 0  # in place of a fold's number


def suspects(comparison: Comparison) -> pd.DataFrame:
    """The fits that should not be taken at face value, held-out ones included.

    Returns
    -------
    DataFrame
        `model`; `fits`, which says where; `problem`; and `remedy`.
    """
    searches: list[dict] = [vars(fit) | {"fold": WHOLE} for fit in comparison.fits.values()]
    searches += comparison.searches.to_dict("records")
    places = defaultdict(set)
    for search in searches:
        model = comparison.loss.with_lapse(comparison.models[search["model"]])
        for doubt in _doubts(model, search):
            places[search["model"], *doubt].add(search["fold"])
    rows = [(name, _named(folds), *doubt) for (name, *doubt), folds in places.items()]
    return pd.DataFrame(rows, columns=["model", "fits", "problem", "remedy"])


def _doubts(model: Model, search: dict) -> Iterator[tuple[str, str]]:
    """Each problem with one search, and its remedy."""
    if not search["converged"]:
        remedy = "Rerun with another --seed. If the score moves, fix a parameter with --set."
        yield f"The search did not converge. {search['message']}", remedy
    if search["lapse"] > MOSTLY_LAPSES and "lapse" not in search["formulas"]:
        remedy = "The model explains next to nothing here: do not interpret its parameters."
        yield f"Over {MOSTLY_LAPSES:.0%} of answers are put down to lapses.", remedy
    if search["bias"] > BIAS:
        problem = f"Particles inflate its bits by over {BIAS} an answer."
        yield problem, f"Rerun with --particles {4 * model.particles}"
    for name in search["held_back"]:
        parameter = model.parameters[name]
        value = search["parameters"].get(name, search["lapse"])
        upper = parameter.high - value < value - parameter.low
        side, bound = ("upper", parameter.high) if upper else ("lower", parameter.low)
        low, high = _widened(parameter, upper)
        if name == "lapse":  # with none at all, one slip makes a person impossible
            low = max(low, LAPSE.low)
        option = shlex.quote(f"{model.name}.{name}={low:g}:{high:g}")
        problem = f"{name} ended on its {side} bound, {bound:g}."
        yield problem, f"See whether it does better with --set {option}"


def _widened(parameter: Parameter, upper: bool) -> np.ndarray:
    """Its range with one bound moved outwards, as far as its meaning allows."""
    low, high = parameter.low, parameter.high
    if upper:
        high = high * 10 if parameter.log else high + (high - low)
    else:
        low = low / 10 if parameter.log else low - (high - low)
    return np.clip([low, high], *parameter.limits)


def _named(folds: set[int]) -> str:
    held_out = [str(fold) for fold in sorted(folds - {WHOLE})]
    parts = ["all the data"] if WHOLE in folds else []
    if held_out:
        noun = "fold" if len(held_out) == 1 else "folds"
        parts.append(f"held-out {noun} {', '.join(held_out)}")
    return "; ".join(parts)
