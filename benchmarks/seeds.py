"""Check that fits with different seeds end at the same loss.

Run: python benchmarks/seeds.py [MODEL ...] [--seeds N]
Each model is fitted to every fifth condition of the benchmark, and to all of it.
"""

import argparse
import warnings

import numpy as np
import pandas as pd

import wordlearn as wl
from wordlearn import settings
from wordlearn.fitting import fit_models
from wordlearn.fitting.losses import SQUARED
from wordlearn.simulate import Simulator

REPEATS = 20  # simulations at each fit's parameters


def agreement(names: list[str] | None, data: wl.Experiment, seeds: int) -> pd.DataFrame:
    """`range` is that of the reported losses, and `searches` what is left without their noise."""
    models = [model for model in wl.models.by_name(names).values() if model.free]
    runs = [fit_models(models, data, seed=seed, refit=True) for seed in range(seeds)]
    tally, rows = SQUARED.tally(data), []
    for model, fits in zip(models, zip(*runs, strict=True), strict=True):
        simulator = Simulator(model, data)
        fresh = np.arange(REPEATS) + seeds
        again = np.array([SQUARED.of(simulator(fit.values, seeds=fresh), tally) for fit in fits])
        rows.append(
            {
                "model": model.name,
                "stochastic": simulator.stochastic,
                "best": min(fit.loss for fit in fits),
                "range": np.ptp([fit.loss for fit in fits]),
                "searches": np.ptp(again.mean(axis=1)),
                "simulation_sd": again.std(axis=1, ddof=1).mean(),
                "unconfirmed": sum(not fit.converged for fit in fits),
            }
        )
    return pd.DataFrame(rows).sort_values("stochastic", kind="stable")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    settings.progress = False
    warnings.simplefilter("ignore", UserWarning)  # a fit on a bound counts like any other
    whole = wl.load("benchmark")
    for data in whole.select([condition.name for condition in whole][::5]), whole:
        table = agreement(options.models or None, data, options.seeds)
        print(f"{len(data)} conditions\n{table.round(4).to_string(index=False)}\n", flush=True)
