"""Forms that are worth a second look before their answers are believed."""

import numpy as np
import pandas as pd

from wordlearn.vocabulary.checklists import Checklists
from wordlearn.vocabulary.result import VocabularyFit

FAR = 3.3  # SDs: one child in a thousand
MANY = 20  # words: fewer can be lost, or shared by two forms, by chance
COPY = "The same answers as the form of"


def doubtful(fit: VocabularyFit) -> pd.DataFrame:
    """Forms that may have been filled in or entered wrongly. The fit still includes them.

    Parameters
    ----------
    fit
        A fit to checklists or totals.

    Returns
    -------
    DataFrame
        `id`, `age`, `total` and a `reason`, with a row for each reason.
    """
    data, forms = fit.data, fit.scores()
    mean, sd = fit.ability.at(data.ages, fit.values)
    distance = (forms["ability"] - mean) / np.where(sd > 0, sd, np.inf)
    answered = forms.get("answered", pd.Series(1, forms.index))
    visits = forms.assign(answered=answered).sort_values("age", kind="stable")
    before = visits.groupby(["id", "answered"])["total"].shift().sort_index()
    reasons = {
        "Far above other children of this age": distance > FAR,
        "Far below other children of this age": distance < -FAR,
        "Far fewer words than at the last visit": before - forms["total"] > before / 4 + MANY,
        "Most words unanswered": answered < answered.median() / 2,
    }
    if isinstance(data, Checklists):
        telling = np.minimum(forms["total"], answered - forms["total"]) >= MANY
        pattern = pd.factorize(np.array(list(map(bytes, data.answers)), object))[0]
        rows = pd.Series(forms.index).groupby(pattern)
        first, last = rows.transform("first"), rows.transform("last")
        reasons[COPY] = (first != last) & telling
        twin = forms.loc[first.where(first != forms.index, last)].set_axis(forms.index)
        reasons["Hard words ticked and easy ones not"] = forms["misfit"] & telling
    found = []
    for reason, rows in reasons.items():
        found.append(forms.loc[rows, ["id", "age", "total"]].assign(reason=reason))
        if reason == COPY:
            pairs = twin.loc[rows, ["id", "age"]].itertuples(index=False)
            found[-1]["reason"] = [f"{COPY} id {child} at {age:g} months" for child, age in pairs]
    return pd.concat(found).sort_index(kind="stable").reset_index(drop=True)
