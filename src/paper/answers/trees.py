"""A flexible predictor with no theory: boosted trees on each object's history."""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from paper.answers.history import FEATURES, alternatives, folds_of
from wordlearn import Experiment


def yardsticks(data: Experiment) -> pd.DataFrame:
    """Each person's `answers`, and their total bits by `chance` and by held-out `trees`."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    rows = alternatives(data)
    # An object is chosen for how it compares with the others on offer.
    compared = ["past", "together", "picked"]
    gaps = rows[compared] - rows.groupby("answer")[compared].transform("mean")
    features = np.column_stack([rows[FEATURES], gaps])
    folds = rows["participant"].map(folds_of(data))
    appeal, trees = np.empty(len(rows)), int(np.clip(len(rows) // 100, 40, 150))
    with threadpool_limits(1):
        for fold in folds.unique():
            model = HistGradientBoostingClassifier(
                learning_rate=0.06,
                max_iter=trees,
                max_depth=4 if len(rows) > 5000 else 2,
                min_samples_leaf=40,
                l2_regularization=5.0,
                early_stopping=False,
            ).fit(features[folds != fold], rows["chosen"][folds != fold])
            appeal[folds == fold] = model.predict_proba(features[folds == fold])[:, 1]
    chance = appeal / pd.Series(appeal).groupby(rows["answer"]).transform("sum")
    bits = {
        "answers": 1,
        "chance": np.log2(rows["offered"].astype(float)),
        "trees": -np.log2(chance),
    }
    totals = pd.DataFrame(bits)[rows["chosen"]].groupby(rows["participant"]).sum()
    return totals.reindex(list(data.participants), fill_value=0).round(2)
