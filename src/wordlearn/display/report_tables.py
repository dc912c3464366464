"""The tables of the report on a comparison, headed for readers."""

from collections.abc import Mapping

import pandas as pd

from wordlearn.display.designs import trial_size
from wordlearn.display.marks import spans
from wordlearn.fitting import Comparison
from wordlearn.fitting.scores import score
from wordlearn.models import Model
from wordlearn.resampling import bootstrap_ratio

HEADINGS = {
    "model": "Model",
    "condition": "Condition",
    "loss": "Loss",
    "sse": "SSE",
    "bits": "Bits",
    "cv_bits": "Held-out bits",
    "bias": "Particles' bias",
    "item": "Item",
    "observed": "People",
    "predicted": "Predicted",
    "miss": "Miss",
    "rmse": "Items' RMSE",
    "fits": "Fit",
    "problem": "Problem",
    "remedy": "What to do",
}


def headed(table: pd.DataFrame, models: Mapping[str, Model]) -> pd.DataFrame:
    """With models by title, in the order of `models`, and no empty column."""
    if "model" in table:
        ranks = {name: rank for rank, name in enumerate(models)}
        table = table.sort_values("model", key=lambda names: names.map(ranks), kind="stable")
        table["model"] = [models[name].title for name in table["model"]]
    return table.dropna(axis=1, how="all").rename(columns=HEADINGS)


def scores(comparison: Comparison) -> pd.DataFrame:
    """Each model's scores on the data that it was fitted to."""
    rows = [
        (name, fit.loss, fit.sse, fit.r, fit.bits, fit.bias or None)
        for name, fit in comparison.fits.items()
    ]
    return pd.DataFrame(rows, columns=["model", "loss", "sse", "r", "bits", "bias"])


def separate_scores(comparison: Comparison) -> pd.DataFrame:
    """The same, with a fit to each condition alone."""
    models = comparison.each_condition.groupby("model")
    return pd.DataFrame(
        {"model": name, **score(rows)} for name, rows in models if rows["observed"].notna().any()
    )


def gains(comparison: Comparison, varied: pd.DataFrame) -> pd.DataFrame:
    """Held-out bits when people are alike and when they differ."""
    alike, apart = (
        bits.groupby(["model", "unit"])[["bits", "answers"]].sum()
        for bits in (comparison.held_out_bits, varied)
    )
    rows = []
    for name in apart.index.unique("model"):
        one, many = alike.loc[name], apart.loc[name]
        means = [bits["bits"].sum() / one["answers"].sum() for bits in (one, many)]
        rows.append((name, *means, *bootstrap_ratio(one["bits"] - many["bits"], one["answers"])))
    table = pd.DataFrame(rows, columns=["model", "Alike", "Different", "Gain", "low", "high"])
    return table.assign(**{"95% interval": spans(table.pop("low"), table.pop("high"))})


def after_guesses(rows: pd.DataFrame, models: Mapping[str, Model]) -> pd.DataFrame:
    """`Checks.after_guesses`, with a row for people and for each model."""
    if rows.empty or not (rows["model"] == "").any():
        return pd.DataFrame()
    interval = ("\n" + spans(rows["low"], rows["high"], 2)).fillna("")
    cells = rows.assign(text=rows["mean"].map("{:.2f}".format) + interval)
    table = cells.pivot(index="model", columns="after", values="text").reindex(["", *models])
    table = table.rename(columns="After a {} guess".format)
    table.index = pd.Index(["People", *(model.title for model in models.values())], name="Learner")
    return table.reset_index()


def design(comparison: Comparison) -> pd.DataFrame:
    """What each condition showed, to how many people, and its fold if it has one."""
    items = comparison.data.items()
    items["chance"] = 1 / items["alternatives"].astype(float)
    tests = items.groupby("condition").agg({"n": "max", "chance": "mean", "observed": "mean"})
    tests = tests.reindex([c.name for c in comparison.data])
    folds = {
        name: fold
        for parts in comparison.folds[:1]
        for fold, part in enumerate(parts, 1)
        for name in part.conditions or ()
    }
    return pd.DataFrame(
        {
            "Condition": c.name,
            "Words × objects": trial_size(c),
            "Trials": len(c.trials),
            "People": len(c.people) or row.n,
            "Test items": len(c.tests) or None,
            "Chance": row.chance,
            "Accuracy": row.observed,
            "Fold": folds.get(c.name),
        }
        for c, row in zip(comparison.data, tests.itertuples(), strict=True)
    )
