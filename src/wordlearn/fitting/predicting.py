"""What models say at given parameters, with nothing fitted."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from wordlearn.datasets import Source, load
from wordlearn.errors import InputError
from wordlearn.experiment import Experiment
from wordlearn.fitting import evaluation, scores
from wordlearn.fitting.comparison import as_listed
from wordlearn.fitting.defaults import Settings, completed, settled
from wordlearn.fitting.losses import SEQUENCE, SQUARED
from wordlearn.fitting.regression import Regression
from wordlearn.models import Model, ModelLike, by_name, get_model
from wordlearn.readers.columns import each

SCORING_LAPSE = 0.05  # where none is given: with none at all, one slip makes a person impossible


def predict(
    model: ModelLike,
    /,
    data: Source = "example",
    learners: int | None = None,
    seed: int = 0,
    **parameters: Any,
) -> pd.DataFrame:
    """Predict the accuracy on every item.

    Parameters
    ----------
    model
        A name, a .py file or a `Model`.
    data
        Anything that `load` reads.
    learners, seed
        How many learners a stochastic model averages, and their seed.
    **parameters
        Values by name, ``lapse`` included, or a fit's `values`. The others take their defaults.

    Returns
    -------
    DataFrame
        condition, word, target, predicted and observed, averaged over the people who were asked.
        In a log with no tests, the items are the words and targets of training.
    """
    regression, position = _at(get_model(model), parameters)
    data = load(data, keep=regression.headings)
    if any(condition.tests for condition in data):
        predicted = evaluation.accuracies(regression, position, data, learners, seed)
        table = as_listed(data.items().assign(predicted=predicted), data)
    else:
        table = evaluation.in_training(regression, position, data, learners, seed)
    return table[["condition", "word", "target", "predicted", "observed"]]


def predict_answers(
    model: ModelLike, /, data: Source = "example", seed: int = 0, **parameters: Any
) -> pd.DataFrame:
    """Each scored answer's chances, given that person's earlier trials and training answers.

    Parameters
    ----------
    model, data, seed, **parameters
        As in `predict`.

    Returns
    -------
    DataFrame
        participant, condition, trial, word, response and target; the chance of the response and
        of the target, `p_response` and `p_target`; and the `phase`. A person's trials count
        from 1, and her tests go on from her last trial, in the condition's order.
    """
    regression, position = _at(get_model(model), parameters)
    data = load(data, keep=regression.headings)
    if not SEQUENCE.has_results(data):
        raise InputError(f"{data.name} has no participant's own answers to predict.")
    return evaluation.by_answer(regression, position, data, seed)


def score(
    models: Iterable[ModelLike] | ModelLike | None = None,
    data: Source = "example",
    parameters: Settings = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Score models against an experiment, with nothing fitted.

    Parameters
    ----------
    models
        Names, .py files or `Model` objects. By default, the built-in ones.
    data
        Anything that `load` reads.
    parameters
        Values by model, as in ``{"fazly": {"smoothing": 0.1}}``. The rest take their defaults.
        With no ``lapse``, it is .05 for `bits` and 0 for the other scores.
    seed
        Seeds simulated learners and particles.

    Returns
    -------
    DataFrame
        model, loss, sse, r and `bits` an answer, which needs individual answers. Its
        ``attrs["bias"]`` has, by model, about how many of those bits are due to particles.
    """
    named = by_name(models)  # type: ignore[arg-type]
    values = settled(named, parameters)
    headings = [name for key in named for name in _at(named[key], values[key])[0].headings]
    data = load(data, keep=headings)
    if not (SQUARED.has_results(data) or SEQUENCE.has_results(data)):
        raise InputError("No test has a result, so this design can be predicted but not scored.")
    rows = [{"model": name, **_scores(m, data, values[name], seed)} for name, m in named.items()]
    table = pd.DataFrame(rows, columns=["model", "loss", "sse", "r", "bits"])
    table.attrs["bias"] = {row["model"]: row["bias"] for row in rows if row.get("bias")}
    return table


def simulate_participants(
    model: ModelLike,
    /,
    data: Source = "example",
    participants: int | None = None,
    seed: int = 0,
    keep: Iterable[str] | float = (),
    **parameters: Any,
) -> pd.DataFrame:
    """Simulate the people of an experiment.

    Parameters
    ----------
    model
        A name, a .py file or a `Model`.
    data
        A design, with or without results: anything that `load` reads.
    participants
        How many people to simulate in each condition. By default, as many as it has.
    seed
        Another seed gives other people.
    keep
        Headings of your own columns to copy from the real people. By default, none is copied.
    **parameters
        As in `predict`.

    Returns
    -------
    DataFrame
        A log, with a row for each trial of each person, which `load` reads back.
    """
    from wordlearn.readers import as_log

    model = get_model(model)
    if not isinstance(keep, Iterable):  # the value of a model's parameter of that name
        parameters["keep"] = keep
        keep = ()
    regression, position = _at(model, parameters)
    design = load(data, keep=[*each(keep), *regression.headings])
    return as_log(evaluation.people(regression, position, design, participants, seed), keep)


def _at(model: Model, parameters: Mapping[str, Any]) -> tuple[Regression, Any]:
    return Regression.restore(model, completed(model, parameters))


def _scores(model: Model, data: Experiment, values: Mapping[str, Any], seed: int) -> dict:
    found: dict[str, float] = {}
    if SQUARED.has_results(data):
        predicted = evaluation.accuracies(*_at(model, values), data, seed=seed)
        found |= scores.score(data.items().assign(predicted=predicted))
    if SEQUENCE.has_results(data):
        fixed = model.parameters.get("lapse")
        values = {"lapse": fixed.low if fixed else SCORING_LAPSE, **values}
        totals = evaluation.losses(*_at(model, values), data, SEQUENCE, seed, checked=True)
        found |= {"bits": totals.bits.sum() / totals.answers.sum(), "bias": totals.bias}
    return found
