"""What fitted models do in the experiments, and whether their parameters can be recovered."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from scipy.stats import qmc

import wordlearn as wl
from paper.answers.history import alternatives, by_past
from wordlearn import Experiment, Model
from wordlearn.evidence.behaviour import answers

Values = Mapping[str, Any]

RECOVERIES = 16
SMALL = 2400  # trials from each sample


def freely(model: Model, data: Experiment, values: Values) -> pd.DataFrame:
    """Simulated people's accuracy by exposure and last answer, and their choices by past."""
    people = wl.load(wl.simulate_participants(model, data, 150, **values))
    curves = answers(people).groupby(["after", "exposure"])["correct"].agg(["mean", "size"])
    pasts = by_past(alternatives(people)).groupby("past")[["chosen", "chance"]].sum()
    rows = [(*key, *found) for key, found in curves.iterrows()]
    rows += [("past", past, a / b, b) for past, (a, b) in pasts.iterrows()]
    return pd.DataFrame(rows, columns=["series", "x", "value", "size"])


def probes(data: Experiment) -> pd.DataFrame:
    """Yurovsky and Frank's probes, with their `kind`, `objects` and `delay`."""
    rows = answers(data)
    kinds = rows["after"].map({"right": "Same", "wrong": "Switch"}).fillna("New label")
    delay = rows["condition"].str.rpartition("-")[2].astype(int) + 1
    return rows.assign(kind=kinds, objects=(1 / rows["chance"]).round().astype(int), delay=delay)


def old_object(model: Model, data: Experiment, values: Values, rows: pd.DataFrame) -> pd.Series:
    """At each of these `probes`, the chance of choosing the old object, given earlier answers.

    The other objects are all new, and so equally likely.
    """
    predicted = wl.predict_answers(model, data, **values)
    predicted["trial"] -= 1  # a log counts from 1
    given = rows.merge(predicted, "left", ["participant", "trial"])["p_response"]
    return given.where(rows["correct"] == 1, 1 - (rows["objects"] - 1) * given)


def on_probes(model: Model, data: Experiment, values: Values) -> pd.DataFrame:
    rows = probes(data)
    rows["value"] = old_object(model, data, values, rows)
    return rows.groupby(["kind", "objects"], as_index=False)["value"].mean()


def small_version(data: Experiment) -> Experiment:
    """Evenly spaced people from each sample, in the conditions where they answered as they went."""
    data = data.select(c.name for c in data if c.people[0].answers)
    rows = [(dict(p.attributes)["sample"], p.name, len(p.trials)) for c in data for p in c.people]
    people = pd.DataFrame(rows, columns=["sample", "name", "trials"])
    kept: list[str] = []
    for _, own in people.groupby("sample"):
        kept += list(own["name"][:: max(1, round(own["trials"].sum() / SMALL))])
    return data.among(kept)


def recovered(model: Model, design: Experiment, seed: int) -> pd.DataFrame:
    """One of `RECOVERIES` scattered parameter sets, and the fit to people simulated from it."""
    scattered = qmc.Sobol(len(model.free), rng=0).random(RECOVERIES)
    truth = {name: own.item() for name, own in model.at(0.05 + 0.6 * scattered[[seed]]).items()}
    log = wl.simulate_participants(model, design, seed=seed, **truth)
    return pd.DataFrame([truth, wl.Comparison.run([model], log, splits=0).fits[model.name].values])
