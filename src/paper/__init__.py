"""The analyses and figures that only the book needs: one module for each chapter."""

import os
from pathlib import Path

from wordlearn import cache, settings

RESULTS = Path(__file__).parents[2] / "data/results"

cache.adopt("paper")


def use_stored_results() -> None:
    """Read the book's published results, unless it is being recomputed. Draw no progress bars."""
    settings.progress = False
    if RESULTS not in settings.stores and not os.environ.get("WORDLEARN_RECOMPUTING"):
        settings.stores.append(RESULTS)
