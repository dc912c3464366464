"""Checks on a comparison: where each model's accuracy departs from people's."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from wordlearn.evidence.behaviour import answers, summarise
from wordlearn.experiment import Experiment
from wordlearn.fitting import Comparison, predict_answers

MOST_CURVES = 6  # with more conditions, one curve pools them
FEW_ANSWERS = 5  # to an item: a sign that people had pairings of their own
# A mean over many answers needs fewer particles than one answer's chances do.
PARTICLE_TRIALS, FEWEST_PARTICLES = 300_000, 32
_ITEM = ["condition", "phase", "word", "target"]
_ANSWER = ["condition", "participant", "trial", "word"]


@dataclass(frozen=True, eq=False)
class Checks:
    """Tables that set a comparison's models beside its people.

    A training answer is predicted from that person's own trials and earlier answers, at the fit
    to all the data. So is a test answer, if `follows_tests`. Otherwise a test's prediction is
    held out, if anything was.
    """

    comparison: Comparison

    @cached_property
    def follows_tests(self) -> bool:
        """Whether the fit predicted people's tests from the guesses that they made in training."""
        given = (a for c in self.comparison.data for p in c.people for a in p.answers)
        return self.comparison.loss.sequential and any(a.choice is not None for a in given)

    @cached_property
    def items(self) -> pd.DataFrame:
        """By model, condition, phase, word and target: `predicted` and `observed` accuracy, `n`.

        Where people have pairings of their own, a word's targets are pooled and left blank.
        """
        tests = self.comparison.held_out if len(self.comparison.held_out) else self._fitted
        tests = tests.dropna(subset="observed").assign(phase="test")
        followed = self._followed
        tests = tests[~tests["condition"].isin(followed.query("phase == 'test'")["condition"])]
        parts = [part for part in (tests, followed) if len(part)] or [tests]
        rows = pd.concat(parts, ignore_index=True)
        arbitrary = pd.MultiIndex.from_frame(rows[["condition", "word"]]).isin(self._paired_apart)
        items = _pooled(rows.assign(target=rows["target"].mask(arbitrary, "")), _ITEM)
        words = _pooled(items.assign(target=""), _ITEM)
        own_pairings = items["n"].median() < FEW_ANSWERS and len(items) > 2 * len(words)
        return words if own_pairings else items

    @cached_property
    def conditions(self) -> pd.DataFrame:
        """`items` pooled by condition and phase, with `rmse`, their root mean squared error.

        Under a likelihood, `cv_bits` covers both phases.
        """
        items, keys = self.items, ["model", "condition", "phase"]
        table = _pooled(items, keys[1:])
        squares = items.assign(predicted=(items["predicted"] - items["observed"]) ** 2)
        table["rmse"] = _pooled(squares, keys[1:])["predicted"] ** 0.5
        bits = self.comparison.held_out_bits
        if not self.comparison.loss.likelihood or bits.empty:
            return table
        if self.comparison.loss.sequential:
            bits = self._shared_among_conditions(bits)
        else:
            bits = bits.assign(condition=bits["unit"])
        sums = bits.groupby(keys[:2])[["bits", "answers"]].sum()
        return table.join((sums["bits"] / sums["answers"]).rename("cv_bits"), on=keys[:2])

    @cached_property
    def outliers(self) -> pd.DataFrame:
        """The `items` that a model misses by more than chance and their condition's miss explain.

        The worst come first. Chance alone lists any for one model in twenty. An item with no `n`
        cannot be tested, and is kept.
        """
        keys = ["model", "condition", "phase"]
        items = self.items
        whole = items[keys].merge(_pooled(items, keys[1:]), how="left")
        expected = items["predicted"] - (whole["predicted"] - whole["observed"])
        # One person's answers to a word are not independent, so each person counts once.
        sizes = {c.name: len(c.people) or np.inf for c in self.comparison.data}
        n = np.minimum(items["n"], items["condition"].map(sizes).astype(float))
        # Counts near 0 or n are skewed, so the larger of the two variances is used.
        variance = np.maximum(*(p * (1 - p) for p in (expected, items["observed"])))
        gap = (expected - items["observed"]).abs() - (0.5 / n).fillna(0)
        z = gap / np.sqrt(np.maximum(variance, 0.01) / n)
        threshold = -ndtri(0.025 / items.groupby("model")["model"].transform("size"))
        kept = items.assign(z=z, gap=gap)[(z > threshold) | n.isna()]
        return kept.sort_values(["z", "gap"], ascending=False, kind="stable")[items.columns]

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Accuracy as learning goes on: `mean` by `model`, `condition` and `exposure`.

        People's rows have a blank model, and a 95% interval from `low` to `high`. With no
        answers in training, `trials` takes the place of `exposure`, if tests came between them.
        """
        data = self.comparison.data
        pool = {"condition": ""} if len(data) > MOST_CURVES else {}
        if len(self._training):
            return self._beside(["condition", "exposure"], pool)
        times = pd.Series([t.after for c in data for t in c.tests], dtype=float)
        lengths = [len(c.trials) for c in data for _ in c.tests]
        order = np.argsort(data.listing or range(len(times)))
        trials = times.fillna(pd.Series(lengths)).to_numpy(int)[order]
        rows = self._fitted.assign(trials=np.tile(trials, len(self.comparison.fits)), **pool)
        table = _pooled(rows.dropna(subset="observed"), ["condition", "trials"])
        people = table.drop_duplicates(["condition", "trials"]).assign(model="")
        table = pd.concat([people.assign(predicted=people["observed"]), table])
        table = table.rename(columns={"predicted": "mean"})
        table = table.reindex(columns=["model", "condition", "trials", "mean", "low", "high"])
        return table if times.notna().any() else table[:0]

    @cached_property
    def after_guesses(self) -> pd.DataFrame:
        """As `curves`, for accuracy in training `after` a "right" and a "wrong" guess."""
        return self._beside(["after"], {}) if len(self._training) else pd.DataFrame()

    def _beside(self, by: list[str], changes: dict[str, str]) -> pd.DataFrame:
        """People's accuracy in training, and each model's on the very same answers."""
        people = summarise(self._training.assign(**changes), by).assign(model="")
        history = self._training[[*_ANSWER, "exposure", "after"]].drop_duplicates(_ANSWER)
        history = history.assign(trial=history["trial"] + 1)  # as `predict_answers` counts them
        rows = self._followed.query("phase == 'training'").merge(history).assign(**changes)
        models = rows.groupby(["model", *by])["predicted"].agg(mean="mean").reset_index()
        return pd.concat([people, models], ignore_index=True)[["model", *by, "mean", "low", "high"]]

    @cached_property
    def _fitted(self) -> pd.DataFrame:
        fits = self.comparison.fits
        return pd.concat(fit.predictions.assign(model=name) for name, fit in fits.items())

    @cached_property
    def _training(self) -> pd.DataFrame:
        """People's training answers that have a target."""
        rows = answers(self.comparison.data)
        return rows[(rows["phase"] == "training") & rows["correct"].notna()]

    @cached_property
    def _paired_apart(self) -> list[tuple[str, str]]:
        """Each condition and word whose target in training differs from person to person."""
        word = ["condition", "word"]
        in_all = self._training.groupby(word)["target"].nunique()
        own = self._training.groupby([*word, "participant"])["target"].nunique()
        return list(in_all.index[in_all > own.groupby(word).max()])

    @cached_property
    def _followed(self) -> pd.DataFrame:
        """For each model, every answer that is predicted from its person's history, as an item."""
        data, fits = self.comparison.data, self.comparison.fits
        if not (len(self._training) or self.follows_tests):
            return pd.DataFrame(columns=_ITEM)
        rows = pd.concat(self._chances(name, data, fit.values) for name, fit in fits.items())
        rows = rows[rows["target"].notna() & ((rows["phase"] == "training") | self.follows_tests)]
        right = rows["response"] == rows["target"]
        return rows.assign(predicted=rows["p_target"], observed=right.astype(float), n=1.0)

    def _chances(self, name: str, data: Experiment, values: dict[str, Any]) -> pd.DataFrame:
        model = self.comparison.models[name]
        trials = sum(len(p.trials) for c in self.comparison.data for p in c.people)
        affordable = max(FEWEST_PARTICLES, PARTICLE_TRIALS // max(trials, 1))
        model = replace(model, particles=min(model.particles, affordable))
        return predict_answers(model, data, self.comparison.seed, **values).assign(model=name)

    def _shared_among_conditions(self, bits: pd.DataFrame) -> pd.DataFrame:
        """People's held-out bits by `condition`, divided as their answers' own bits are."""
        comparison = self.comparison
        runs = [(p.name, c.name) for c in comparison.data for p in c.people]
        if len(runs) == len(comparison.data.participants):
            return bits.assign(condition=bits["unit"].map(dict(runs)))
        tables = []
        for search in comparison.searches.to_dict("records"):
            held_out = comparison.folds[search["split"]][search["fold"] - 1].of(comparison.data)
            values = search["parameters"] | {"lapse": search["lapse"]} | search["formulas"]
            rows = self._chances(search["model"], held_out, values)
            tables.append(rows.assign(split=search["split"], fold=search["fold"]))
        rows = pd.concat(tables).rename(columns={"participant": "unit"})
        rows["surprise"] = -np.log(rows["p_response"].clip(1e-300, 1 - 1e-12))
        person = ["model", "split", "fold", "unit"]
        parts = rows.groupby([*person, "condition"])["surprise"].agg(surprise="sum", answers="size")
        share = parts["surprise"] / parts["surprise"].groupby(person).transform("sum")
        parts = parts.assign(share=share).reset_index().merge(bits[[*person, "bits"]])
        return parts.assign(bits=parts["bits"] * parts["share"])


def _pooled(items: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Accuracies averaged over each model's answers, or over its items where n is not known."""
    weight, keys = items["n"].fillna(1), ["model", *by]
    sums = items[[*keys, "n"]].assign(
        predicted=items["predicted"] * weight, observed=items["observed"] * weight, weight=weight
    )
    sums = sums.groupby(keys).sum(min_count=1)
    return sums[["predicted", "observed"]].div(sums["weight"], axis=0).join(sums["n"]).reset_index()
