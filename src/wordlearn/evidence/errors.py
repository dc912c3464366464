"""Where squared error lies: in conditions' levels or in their items, in one model or in all."""

import pandas as pd

from wordlearn.fitting.losses import item_weights


def condition_errors(predictions: pd.DataFrame) -> pd.DataFrame:
    """What each condition adds to the loss.

    Parameters
    ----------
    predictions
        Items with `condition`, `predicted`, `observed` and `n`, such as `Fit.predictions`.

    Returns
    -------
    DataFrame
        By condition: `between`, what missing its mean costs; `within`, the rest; and `weight`,
        its share of the participants. The loss is Σ (between + within).
    """
    error = predictions["predicted"] - predictions["observed"]
    items = pd.DataFrame({"weight": item_weights(predictions), "error": error})
    items = items.assign(first=items["weight"] * error, second=items["weight"] * error**2)
    grouped = items[error.notna()].groupby(predictions["condition"], sort=False)
    sums, largest = grouped.sum(), grouped["weight"].max()
    between = sums["first"] ** 2 / sums["weight"]
    parts = {"between": between, "within": (sums["second"] - between).clip(lower=0)}
    return pd.DataFrame({"weight": largest / largest.sum(), **parts})


def split_error(predictions: pd.DataFrame) -> dict[str, float]:
    """The loss of a table of predictions, as a miss in level and a miss in pattern.

    Parameters
    ----------
    predictions
        Items with `condition`, `predicted`, `observed` and `n`, such as `Fit.predictions`.

    Returns
    -------
    dict
        `loss`, and its parts `between` and `within` conditions.
    """
    parts = condition_errors(predictions)[["between", "within"]].sum()
    return {"loss": float(parts.sum()), **parts.to_dict()}
