"""How large the models' effects are beside people's, and whether the benchmark foretells it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from wordlearn.generalization import Generalization
from wordlearn.models import MODELS
from wordlearn.models.definition import luce_on_first
from wordlearn.resampling import bootstrap, bootstrap_ratio

# Vlach and DeBrock (2017) found no difference, but we do not have its size.
UNMEASURED = "Interleaved and massed words are level"
# The studies name their effects by their cells. The chapter spells them out.
WORDING = {
    "2×2 beats 4×4": "Two pairs a trial beat four",
    "4×4 is above chance": "Four pairs a trial beat chance",
    "PPPAAA beats AAAPPP": "A second meaning fares better early",
    "An informative instance helps more first than last": "A clear instance helps more early",
    "Better after a right guess than a wrong one": "Better after a right guess",
    "At chance after a wrong guess": "Above chance after a wrong guess",
    "Same beats Switch": "One's guess beats an unguessed object",
    "Switch is above chance": "An unguessed object beats chance",
    "Same is above chance": "One's guess beats chance",
    "New Label is below chance": "A new word avoids an old object",
    "High diversity beats low": "Varied partners help",
    "Interleaved words beat massed ones": "Spacing helps after a delay",
}

pursuit_by_strength = replace(
    MODELS["pursuit"],
    name="pursuit-by-strength",
    title="Pursuit, by strength",
    choose=luce_on_first,
)


def measured(results: Generalization) -> Generalization:
    """With only the effects whose size in people is known."""
    effects = results.effects.dropna(subset="observed")
    effects = effects[effects["claim"] != UNMEASURED]
    return replace(results, effects=effects.replace({"claim": WORDING}))


def adults(results: Generalization) -> list[str]:
    return [name for name, study in results.studies.items() if not study.children]


def standing(results: Generalization) -> pd.DataFrame:
    """By model and for "chance", on the studies of adults, with intervals over studies.

    `effects` is the mean absolute error in the size of a study's effects, and `cells` the mean
    root squared error in its cells. `gap` is `effects` less the best model's.
    """
    effects = measured(results).effects
    random = effects.drop_duplicates(["study", "claim"]).assign(model="chance", predicted=0.0)
    effects = pd.concat([effects, random], ignore_index=True)
    effects["miss"] = (effects["predicted"] - effects["observed"]).abs()
    misses = effects.pivot_table("miss", "study", "model").loc[adults(results)]
    cells = results.summary().pivot(index="study", columns="model", values="rmse")
    cells = cells.assign(chance=results.error_of_chance()).loc[misses.index]
    ones, order = pd.Series(1.0, misses.index), misses.mean().sort_values().index
    rows = [
        (
            *bootstrap_ratio(misses[name], ones),
            *bootstrap_ratio(misses[name] - misses[order[0]], ones),
            cells[name].mean(),
        )
        for name in order
    ]
    columns = ["effects", "low", "high", "gap", "gap_low", "gap_high", "cells"]
    return pd.DataFrame(rows, order, columns)


def agreement(first: pd.Series, second: Mapping[str, float]) -> tuple[float, float, float]:
    """The correlation between two rankings of the models, with an interval over models."""
    x, y = pd.DataFrame({"x": first, "y": second}).dropna().rank().to_numpy().T

    def correlation(counts: np.ndarray) -> np.ndarray:
        mx, my, xx, yy, xy = (counts @ v / len(x) for v in (x, y, x * x, y * y, x * y))
        with np.errstate(invalid="ignore", divide="ignore"):  # one model drawn every time
            return (xy - mx * my) / np.sqrt((xx - mx**2) * (yy - my**2))

    return bootstrap(correlation, len(x))


def at_childrens_level(results: Generalization) -> pd.DataFrame:
    """The effects in children's studies, if a model answers only a share `engaged` of tests."""
    cells = results.at_peoples_level()
    engaged = cells[~cells["study"].isin(adults(results))].groupby(["model", "study"])["engaged"]
    effects = results.effects.join(engaged.first(), on=["model", "study"], how="inner")
    return effects.assign(predicted=effects["predicted"] * effects["engaged"])
