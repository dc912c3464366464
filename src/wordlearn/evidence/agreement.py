"""How far the models of a ranking agree, in their predictions and in their errors."""

import pandas as pd

from wordlearn.evidence.errors import split_error
from wordlearn.evidence.ranking import Ranking


def likeness(ranking: Ranking) -> pd.DataFrame:
    """How alike the ranked models are.

    Returns
    -------
    DataFrame
        Model by model: correlations of held-out predictions, over the items that have results.
    """
    items = ranking.items().dropna(subset="observed")
    return items.pivot(index="item", columns="model", values="predicted").corr()


def misses(ranking: Ranking) -> pd.DataFrame:
    """Where the ranked models are too high or too low.

    Returns
    -------
    DataFrame
        Condition by model: mean held-out prediction less people's mean, lowest first.
    """
    items = ranking.items().dropna(subset="observed")
    items = items.assign(miss=items["predicted"] - items["observed"])
    table = items.pivot_table("miss", "condition", "model")
    return table.loc[table.mean(axis=1).sort_values().index]


def consensus(ranking: Ranking) -> dict[str, float]:
    """The error that the ranked models have in common.

    A model's loss is, on average, this loss plus the models' variance about their average.

    Returns
    -------
    dict
        `split_error` of the models' average prediction.
    """
    rows = ranking.predictions
    rows = rows.assign(item=rows.groupby(["model", "split"]).cumcount())
    rows = rows.assign(predicted=rows.groupby(["split", "item"])["predicted"].transform("mean"))
    splits = rows.drop_duplicates(["split", "item"]).groupby("split")
    return pd.DataFrame(split_error(items) for _, items in splits).mean().to_dict()
