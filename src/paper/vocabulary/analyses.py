"""The analyses that are costly enough to store."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from wordlearn import vocabulary
from wordlearn.cache import remembered, remembered_each
from wordlearn.downloads import sources
from wordlearn.vocabulary import Checklists, predecessors, size
from wordlearn.vocabulary.ability import REFERENCE_AGE
from wordlearn.vocabulary.checklists import Array

FOLDS = 3
MEASURES = {"WS": "produces", "WG": "understands"}


def _checksums() -> list[str]:
    """Wordbank's pinned files, which stand in a key for their tens of millions of answers."""
    return [row["sha256"] for name, row in sorted(sources().items()) if "wordbank-datapage" in name]


def _on_instrument(
    analysis: Callable[..., pd.DataFrame], language: str, form: str, _pins: list[str], *args: Any
) -> pd.DataFrame:
    return analysis(vocabulary.load(language, form=form, measure=MEASURES[form]), *args)


def on_english(analysis: Callable[..., pd.DataFrame], *args: Any) -> pd.DataFrame:
    """`analysis(checklists, *args)` for American English, stored."""
    name = f"vocabulary-{analysis.__name__}"
    return remembered(name, _on_instrument, analysis, "English", "WS", _checksums(), *args)


def on_every_instrument(analysis: Callable[[Checklists], pd.DataFrame]) -> pd.DataFrame:
    """Wordbank's instruments, each beside the one row that `analysis` makes of it, stored."""
    listed, pins = vocabulary.instruments(), _checksums()
    rows = remembered_each(
        (f"vocabulary-{language}-{form}", _on_instrument, (analysis, language, form, pins))
        for language, form in zip(listed["language"], listed["form"], strict=True)
    )
    return listed.join(pd.concat(rows, ignore_index=True))


def growth_and_spread(data: Checklists) -> pd.DataFrame:
    """The slope on log age, the widening exponent, and the held-out gain of rates over log age."""
    estimates = vocabulary.fit(data, "widening").estimates().set_index("parameter")
    row = {"forms": len(data), "words": len(data.words)}
    for name, parameter in {"slope": "log_age_slope", "power": "power"}.items():
        row[name] = estimates["estimate"][parameter]
        row |= {f"{name}_{end}": estimates[end][parameter] for end in ("se", "low", "high")}
    rates = vocabulary.compare(data, ["log-age", "normal"], folds=FOLDS).iloc[1]
    return pd.DataFrame([row | {"rates_gain": rates["gain"], "rates_se": rates["gain_se"]}])


def accounts(data: Checklists, abilities: Sequence[str], sloped: Sequence[str]) -> pd.DataFrame:
    """Two comparisons, with equal slopes and with word slopes, each against its own first row."""
    equal = vocabulary.compare(data, abilities, folds=FOLDS)
    return pd.concat([equal, vocabulary.compare(data, (), sloped, FOLDS)], ignore_index=True)


def _sd(shares: Array) -> float:
    sizes = np.arange(len(shares))
    return float(np.sqrt(shares @ (sizes - shares @ sizes) ** 2))


def earlier_models(data: Checklists, age: int) -> pd.DataFrame:
    """How well each model predicts single held-out answers, and its SD of totals at one age."""
    fit = partial(vocabulary.fit, ability="log-age")
    ours = predecessors.held_out(data, fit, FOLDS)
    scores = {"Children who differ": (ours, _sd(fit(data).size_distribution([age])[0]))}
    for name, curve in predecessors.CURVES.items():
        fit_curves = partial(predecessors.fit_curves, name=name)
        spread = _sd(size.exact(fit_curves(data).shares(np.array([age]))[0]))
        scores[curve.title] = predecessors.held_out(data, fit_curves, FOLDS), spread
    return pd.DataFrame(
        {
            "model": title,
            "per_answer": score.sum() / data.answers.size,
            "gain": (score - ours).sum(),
            "gain_se": (score - ours).sem() * len(score),
            "sd": spread,
        }
        for title, (score, spread) in scores.items()
    )


def coverage(data: Checklists, children: int, runs: int) -> pd.DataFrame:
    """The share of 95% intervals that hold the truth, in small samples simulated from a fit."""
    found = vocabulary.recover(vocabulary.fit(data), children, runs)
    words = found["words"]
    error = words["difficulty"] - words["true"]
    hits = {
        "parameters": found["parameters"].eval("low < true < high"),
        "words": (error - error.groupby(words["run"]).transform("mean")).abs() < 1.96 * words["se"],
        "children": found["children"].eval("abs(ability - true) < 1.96 * ability_sd"),
    }
    return pd.DataFrame([{name: held.mean() for name, held in hits.items()}])


def parallel_lines(data: Checklists, runs: int) -> pd.DataFrame:
    """The growth model's estimates for simulated children who all have the same slope.

    Each child keeps one threshold for each word, so a word once said is said on every later form,
    as in the data. Luck then lasts from month to month, and could pass for a difference in slope.
    """
    truth, (child, names) = vocabulary.fit(data, "log-age"), pd.factorize(data.ids)
    level, slope, sd = truth.values
    rows = []
    for run in range(runs):
        rng = np.random.default_rng(run)
        levels = rng.normal(level, sd, len(names))
        thresholds = rng.logistic(truth.difficulty, size=(len(names), len(data.words)))
        ability = levels[child] + slope * np.log(data.ages / REFERENCE_AGE)
        answers = (ability[:, None] > thresholds[child]).astype(np.int8)
        rows.append(vocabulary.fit(replace(data, answers=answers), "growth").parameters)
    return pd.DataFrame(rows)


def chosen_words(words: pd.DataFrame, counts: Array, slope: float, runs: int) -> pd.DataFrame:
    """Both regressions' slopes on frequency, where the true one is `slope` and words are chosen.

    Every word of a corpus gets a difficulty from its count, and from noise of the size that `words`
    show. Each of `words` is then replaced by a simulated one that is as difficult.
    """
    wanted, real = words["difficulty"].to_numpy(), np.log(words["count"].to_numpy())
    noise = real.std() * np.sqrt(1 - np.corrcoef(wanted, real)[0, 1] ** 2)
    frequency, rows = np.log(np.repeat(counts, 10)), []  # repeated, so that near matches exist
    for run in range(runs):
        difficulty = -slope * np.random.default_rng(run).normal(frequency, noise)
        order = difficulty.argsort()
        difficulty, ordered = difficulty[order], frequency[order]
        # The checklist lies where words are as common as the real ones.
        nearby = pd.Series(ordered).rolling(len(words), center=True).mean()
        centre = difficulty[(nearby - real.mean()).abs().idxmin()]
        chosen = difficulty.searchsorted(wanted - wanted.mean() + centre)
        covariance = np.cov(ordered[chosen], -difficulty[chosen])
        rows.append(covariance[0, 1] / covariance.diagonal())
    return pd.DataFrame(rows, columns=["of_difficulty", "of_frequency"])


def lines_with_word_slopes(data: Checklists) -> pd.DataFrame:
    """The growth model's estimates when words need not be equally steep."""
    return vocabulary.fit(data, "growth", slopes=True).estimates()
