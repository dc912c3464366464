"""The library's computed data files, which the build writes before any chapter."""

from paper import use_stored_results
from paper.answers.entrants import entrants
from wordlearn.contest import write_leaderboard
from wordlearn.fitting import fit_models
from wordlearn.fitting.defaults import write_defaults
from wordlearn.models import MODELS


def update() -> None:
    """Each model's defaults are its fit to the benchmark."""
    use_stored_results()
    fitted = {}
    for fit in fit_models(MODELS, "benchmark"):
        fitted[fit.model] = {name: fit.values[name] for name in MODELS[fit.model].parameters}
    write_defaults(fitted)
    write_leaderboard(entrants())
