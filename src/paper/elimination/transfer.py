"""From the benchmark to other experiments: frozen, and with one parameter re-estimated."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from wordlearn.cache import remembered_each
from wordlearn.experiment import Experiment
from wordlearn.fitting import Fit
from wordlearn.generalization.running import predict_study
from wordlearn.models import MODELS, Model
from wordlearn.resampling import bootstrap, bootstrap_ratio
from wordlearn.simulate import Follower
from wordlearn.studies import yurovsky2015

# Each model's parameter for how strongly a trial is encoded.
ENCODING = {
    "guess-by-elimination": "encoding",
    "yurovsky-frank": "encoding",
    "propose-but-verify": "recall",
    "kachergis-sampling": "rate",
}
CANDIDATES = np.geomspace(0.125, 32, 25)
SEARCH_LEARNERS = 400
LAPSE = 0.05  # a fit by squared error has none, and no answer may be impossible


def transfer(fits: Iterable[Fit]) -> dict[str, pd.DataFrame]:
    """By model: Yurovsky and Frank's cells, at the `encoding` that best fits Experiment 1."""
    people = yurovsky2015.people()
    jobs = {f.model: (MODELS[f.model], f.parameters, people) for f in fits if f.model in ENCODING}
    tables = remembered_each([("transfer", _transfer, job) for job in jobs.values()])
    return dict(zip(jobs, tables, strict=True))


def _transfer(model: Model, frozen: dict[str, float], people: pd.DataFrame) -> pd.DataFrame:
    name, first = ENCODING[model.name], replace(yurovsky2015.EXPERIMENTS[1], orders=1)
    candidates = CANDIDATES[model.parameters[name].limits[1] >= CANDIDATES]
    best = min(
        candidates,
        key=lambda value: rmse(
            predict_study(model, first, frozen | {name: value}, SEARCH_LEARNERS)
        ),
    )
    cells = {
        experiment: predict_study(model, study, frozen | {name: best}, seed=1)
        for experiment, study in yurovsky2015.EXPERIMENTS.items()
    }
    table = pd.concat(cells, names=["experiment", "cell"])["predicted"].reset_index()
    table = people.rename(columns={"proportion": "observed"}).merge(table)
    return table.assign(encoding=best, frozen=frozen[name])


def rmse(cells: pd.DataFrame) -> float:
    return float(np.sqrt(((cells["predicted"] - cells["observed"]) ** 2).mean()))


def transfer_errors(cells: pd.DataFrame) -> dict[str, float]:
    """Both strengths and both errors. The interval resamples Experiment 2's conditions."""
    first, second = (part for _, part in cells.groupby("experiment"))
    squares = (second["predicted"] - second["observed"]) ** 2
    means = squares.groupby([second["objects"], second["interval"]]).mean().to_numpy()
    error, low, high = bootstrap(lambda counts: np.sqrt(counts @ means / len(means)), len(means))
    strengths = cells[["frozen", "encoding"]].iloc[0].to_dict()
    return {**strengths, "first": rmse(first), "second": error, "low": low, "high": high}


def frozen_on_logs(fits: Iterable[Fit], logs: Iterable[Experiment], name: str) -> pd.DataFrame:
    """By log: the named model's `bits` an answer, and its `gap` from the best `rival` there.

    Nothing is fitted. The gap's interval resamples people.
    """
    fits, logs = list(fits), list(logs)
    jobs = [
        ("frozen", _bits, (MODELS[fit.model], data, fit.parameters))
        for data in logs
        for fit in fits
    ]
    tables, rows = iter(remembered_each(jobs)), {}
    for data in logs:
        scores = {fit.model: next(tables) for fit in fits}
        bits = pd.DataFrame({model: table["bits"] for model, table in scores.items()})
        answers, rival = scores[name]["answers"], bits.sum().drop(name).idxmin()
        gap = bootstrap_ratio(bits[name] - bits[rival], answers)
        rows[data.name] = bits[name].sum() / answers.sum(), rival, *gap
    return pd.DataFrame.from_dict(rows, "index", columns=["bits", "rival", "gap", "low", "high"])


def _bits(model: Model, data: Experiment, parameters: dict[str, float]) -> pd.DataFrame:
    follower = Follower(model, data)
    nats, _ = follower.refined({**parameters, "lapse": LAPSE})
    return pd.DataFrame({"bits": -nats / np.log(2), "answers": follower.answers})
