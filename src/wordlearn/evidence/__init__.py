"""How much a comparison of models can be trusted."""

from wordlearn.evidence.agreement import consensus, likeness, misses
from wordlearn.evidence.ceiling import learner_spread, noise_ceiling
from wordlearn.evidence.errors import condition_errors, split_error
from wordlearn.evidence.foils import mistakes
from wordlearn.evidence.ranking import Ranking, likelihoods, rank
from wordlearn.evidence.recovery import confusion, recover_models, recover_parameters

__all__ = [
    "Ranking",
    "condition_errors",
    "confusion",
    "consensus",
    "learner_spread",
    "likelihoods",
    "likeness",
    "misses",
    "mistakes",
    "noise_ceiling",
    "rank",
    "recover_models",
    "recover_parameters",
    "split_error",
]
