"""What models say at given parameters, with nothing fitted."""

from collections.abc import Iterable, Mapping

import pandas as pd

from wordlearn.datasets import Source, load
from wordlearn.errors import InputError
from wordlearn.experiment import Experiment
from wordlearn.fitting import scores
from wordlearn.fitting.comparison import as_listed
from wordlearn.fitting.defaults import Settings, completed, settled
from wordlearn.fitting.losses import has_results
from wordlearn.models import Model, ModelLike, by_name, get_model
from wordlearn.simulate import Follower, accuracies
from wordlearn.simulate.participants import simulated, training_accuracies

SCORING_LAPSE = 0.05  # where none is given: with none at all, one slip makes a person impossible


def predict(
    model: ModelLike,
    /,
    data: Source = "example",
    learners: int | None = None,
    seed: int = 0,
    **parameters: float,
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
        Values by name, ``lapse`` included. The others take the model's defaults.

    Returns
    -------
    DataFrame
        condition, word, target, predicted and observed, averaged over the people who were asked.
        In a log with no tests, the items are the words and targets of training.
    """
    model, data = get_model(model), load(data)
    values = completed(model, parameters)
    if any(condition.tests for condition in data):
        predicted = accuracies(model, data, values, learners, seed)
        table = as_listed(data.items().assign(predicted=predicted), data)
    else:
        table = training_accuracies(model, data, values, learners, seed)
    return table[["condition", "word", "target", "predicted", "observed"]]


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
    named, data = by_name(models), load(data)  # type: ignore[arg-type]
    if not (has_results("squared", data) or has_results("sequence", data)):
        raise InputError("No test has a result, so this design can be predicted but not scored.")
    values = settled(named, parameters)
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
    **parameters: float,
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
    people = simulated(
        model, load(data, keep=keep), participants, completed(model, parameters), seed
    )
    return as_log(people, keep)


def _scores(model: Model, data: Experiment, values: Mapping[str, float], seed: int) -> dict:
    found: dict[str, float] = {}
    if has_results("squared", data):
        predicted = accuracies(model, data, values, seed=seed)
        found |= scores.score(data.items().assign(predicted=predicted))
    if has_results("sequence", data):
        fixed = model.parameters.get("lapse")
        values = {"lapse": fixed.low if fixed else SCORING_LAPSE, **values}
        follower = Follower(model, data)
        follower.checked(values, 1, seed)
        nats, found["bias"] = follower.refined(values, seed)
        found["bits"] = float(follower.bits(nats))
    return found
