"""Predict, score, fit, cross-validate and compare."""

from wordlearn.fitting.calls import compare, cross_validate, fit, fit_each_condition, fit_models
from wordlearn.fitting.comparison import Comparison, default_models
from wordlearn.fitting.defaults import benchmark_parameters
from wordlearn.fitting.predicting import predict, predict_answers, score, simulate_participants
from wordlearn.fitting.result import Fit
from wordlearn.fitting.task import Part, Task

__all__ = [
    "Comparison",
    "Fit",
    "Part",
    "Task",
    "benchmark_parameters",
    "compare",
    "cross_validate",
    "default_models",
    "fit",
    "fit_each_condition",
    "fit_models",
    "predict",
    "predict_answers",
    "score",
    "simulate_participants",
]
