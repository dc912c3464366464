"""Users' tables, read without guessing."""

from wordlearn.readers.experiments import read_experiment
from wordlearn.readers.summary import describe
from wordlearn.readers.writing import as_log

__all__ = ["as_log", "describe", "read_experiment"]
