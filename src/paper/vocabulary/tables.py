"""Tables under readers' headings, and the small summaries that the prose quotes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

from wordlearn.vocabulary import ABILITIES, Checklists, VocabularyFit
from wordlearn.vocabulary.checklists import SAYS


def named(prefix: str, row: pd.Series) -> dict[str, float]:
    """An estimate and its interval, as values for the prose."""
    return {prefix: row["estimate"], f"{prefix}_low": row["low"], f"{prefix}_high": row["high"]}


def frequency_slopes(words: pd.DataFrame) -> pd.DataFrame:
    """For each class of word, the fall in difficulty per log unit of frequency."""
    rows = {}
    for name, some in words.groupby("word_class"):
        line = stats.linregress(np.log(some["count"]), -some["difficulty"])
        margin = stats.t.ppf(0.975, len(some) - 2) * line.stderr
        rows[name] = line.slope + margin * np.array([0, -1, 1])
    return pd.DataFrame(rows, ["estimate", "low", "high"]).T


def reverse_slope(words: pd.DataFrame) -> pd.Series:
    """The fall in difficulty per log unit of frequency, from the regression the other way round.

    Choosing words by their difficulty does not flatten this one.
    """
    line = stats.linregress(-words["difficulty"], np.log(words["count"]))
    margin = stats.t.ppf(0.975, len(words) - 2) * line.stderr
    return pd.Series(1 / (line.slope + margin * np.array([0, 1, -1])), ["estimate", "low", "high"])


def steadiness(fit: VocabularyFit, early: tuple[int, int], late: tuple[int, int]) -> pd.Series:
    """The correlation, over children, of their gains in ability between two pairs of ages.

    Each form is scored from its total alone, so that no child's line is assumed.
    """
    data, words = fit.data, len(fit.difficulty)
    inside = words / (words + 1)  # so that an empty form and a full one have finite scores
    scores = {total: fit.ability_for((total + 0.5) * inside) for total in set(data.totals)}
    ability = pd.Series(data.totals, [data.ids, data.ages]).map(scores).unstack()
    gains = pd.concat([ability[end] - ability[start] for start, end in (early, late)], axis=1)
    test = stats.pearsonr(*gains.dropna().to_numpy().T)
    return pd.Series([test.statistic, *test.confidence_interval()], ["estimate", "low", "high"])


def ticks_kept(data: Checklists) -> float:
    """The share of ticks that are still there on the child's next form."""
    ordered = data.select(np.lexsort([data.ages, data.ids]))
    said, same = ordered.answers == SAYS, ordered.ids[1:] == ordered.ids[:-1]
    return said[1:][same][said[:-1][same]].mean()


def _with_se(values: pd.Series, errors: pd.Series, style: str) -> list[str]:
    """Such as "−12 (4)", with the value alone where it has no error."""
    texts = [
        f"{value:z{style}}\N{NO-BREAK SPACE}({se:{style}})" if se else "0"
        for value, se in zip(values, errors, strict=True)
    ]
    return [text.replace("-", "−") for text in texts]


def three_ways(slopes: Mapping[tuple[str, str], pd.Series]) -> pd.DataFrame:
    """Slopes of ability, by what varies and in which data."""
    table = pd.DataFrame(list(slopes), columns=["More exposure from", "Data"])
    found = pd.DataFrame(slopes.values()).reset_index(drop=True)
    spans = [
        f"{low:.1f} to {high:.1f}".replace("-", "−") for low, high in found[["low", "high"]].values
    ]
    return table.assign(**{"Slope": found["estimate"], "95% interval": spans})


def accounts(scores: pd.DataFrame) -> pd.DataFrame:
    """The result of `analyses.accounts`."""
    pairs = zip(scores["ability"], scores["slopes"], strict=True)
    return pd.DataFrame(
        {
            "Model": [ABILITIES[name].title + ", word slopes" * slopes for name, slopes in pairs],
            "Parameters": scores["parameters"].astype(float),
            "Held out": scores["held_out"],
            "Gain (SE)": _with_se(scores["gain"], scores["gain_se"], ",.0f"),
        }
    )


def instruments(rows: pd.DataFrame) -> pd.DataFrame:
    """Each instrument's result of `analyses.growth_and_spread`, and whose data it holds."""
    return pd.DataFrame(
        {
            "Language": rows["language"],
            "Forms": rows["forms"].astype(float),
            "Slope": _with_se(rows["slope"], rows["slope_se"], ".1f"),
            "Exponent": _with_se(rows["power"], rows["power_se"], ".2f"),
            "Gain of rates": _with_se(rows["rates_gain"], rows["rates_se"], ".0f"),
            "Contributors": rows["credit"],
        }
    )


def earlier_models(scores: pd.DataFrame) -> pd.DataFrame:
    """The result of `analyses.earlier_models`."""
    return pd.DataFrame(
        {
            "Model": scores["model"],
            "Held out, per answer": scores["per_answer"],
            "Gain (SE)": _with_se(scores["gain"], scores["gain_se"], ",.0f"),
            "SD of totals": scores["sd"],
        }
    )
