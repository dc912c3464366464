"""The bootstrap, under the name that the manual gives it."""

from wordlearn.resampling import bootstrap, bootstrap_ratio

__all__ = ["bootstrap", "bootstrap_ratio"]
