"""Checks on a comparison: where each model fails, and which of its fits are suspect."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from wordlearn.evidence.behaviour import answers, summarise
from wordlearn.fitting import Comparison
from wordlearn.models.definition import LAPSE, Model
from wordlearn.simulate.participants import simulated

BIAS = 0.003  # bits an answer: models can differ by as little
SIMULATED = 200_000  # answers or trials for all the models together, unless people had more
MOST_CURVES = 6  # with more conditions, one curve pools them
_ITEM = ["condition", "phase", "word", "target"]
_MEASURED = ["exposure", "after", "correct"]


@dataclass(frozen=True, eq=False)
class Checks:
    """Tables that set a comparison's models beside its people.

    A test's prediction is held out, if anything was. A training answer's comes from simulated
    participants at the fit to all the data, who are left to their own guesses.
    """

    comparison: Comparison

    @cached_property
    def items(self) -> pd.DataFrame:
        """By model, condition, phase, word and target: `predicted` and `observed` accuracy, `n`.

        Where people have pairings of their own, a word's targets are pooled and left blank.
        """
        tests = self.comparison.held_out if len(self.comparison.held_out) else self._fitted
        parts = [tests.dropna(subset="observed").assign(phase="test")]
        if len(self._people):
            observed = self._people.groupby(_ITEM)["correct"].agg(observed="mean", n="size")
            predicted = self._simulated.groupby(["model", *_ITEM])["correct"].agg(predicted="mean")
            parts.append(predicted.reset_index().merge(observed.reset_index()))
        items = _pooled(pd.concat([part for part in parts if len(part)] or parts), _ITEM)
        words = _pooled(items.assign(target=""), _ITEM)
        return words if items["n"].median() < 5 and len(items) > 2 * len(words) else items

    @cached_property
    def conditions(self) -> pd.DataFrame:
        """`items` pooled by condition and phase, with `rmse`, their root mean squared error.

        Under a likelihood, `cv_bits` covers both phases. It is missing where a person's bits
        span several conditions.
        """
        items, keys = self.items, ["model", "condition", "phase"]
        table = _pooled(items, keys[1:])
        squares = items.assign(predicted=(items["predicted"] - items["observed"]) ** 2)
        table["rmse"] = _pooled(squares, keys[1:])["predicted"] ** 0.5
        bits, data = self.comparison.held_out_bits, self.comparison.data
        if not self.comparison.loss.likelihood or bits.empty:
            return table
        homes = bits["unit"]
        if self.comparison.loss.sequential:
            runs = pd.Series({(p.name, c.name): c.name for c in data for p in c.people})
            homes = homes.map(runs.droplevel(1).groupby(level=0).filter(lambda own: len(own) == 1))
        sums = bits.assign(condition=homes).groupby(keys[:2])[["bits", "answers"]].sum()
        return table.join((sums["bits"] / sums["answers"]).rename("cv_bits"), on=keys[:2])

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Accuracy as learning goes on: `mean` by `model`, `condition` and `exposure`.

        People's rows have a blank model, and a 95% interval from `low` to `high`. With no
        answers in training, `trials` takes the place of `exposure`, if tests came between them.
        """
        data = self.comparison.data
        pool = {"condition": ""} if len(data) > MOST_CURVES else {}
        if len(self._people):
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
        return self._beside(["after"], {}) if len(self._people) else pd.DataFrame()

    def _beside(self, by: list[str], changes: dict[str, str]) -> pd.DataFrame:
        people = summarise(self._people.assign(**changes), by).assign(model="")
        models = self._simulated.assign(**changes).groupby(["model", *by])["correct"]
        table = pd.concat([people, models.agg(mean="mean").reset_index()], ignore_index=True)
        return table[["model", *by, "mean", "low", "high"]]

    @cached_property
    def _fitted(self) -> pd.DataFrame:
        fits = self.comparison.fits
        return pd.concat(fit.predictions.assign(model=name) for name, fit in fits.items())

    @cached_property
    def _people(self) -> pd.DataFrame:
        return _in_training(answers(self.comparison.data))

    @cached_property
    def _simulated(self) -> pd.DataFrame:
        """Every person's trials, done over again a few times by each model."""
        data, fits, tables = self.comparison.data, self.comparison.fits, []
        size = max(len(self._people), sum(len(p.trials) for c in data for p in c.people))
        copies = min(20, max(1, SIMULATED // (size * len(fits))))
        for (name, fit), copy in product(fits.items(), range(copies)):
            model, values = self.comparison.models[name], fit.values
            rows = answers(simulated(model, data, None, values, 20 * fit.seed + copy))
            tables.append(_in_training(rows)[[*_ITEM, *_MEASURED]].assign(model=name))
        return pd.concat(tables)


def _in_training(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[(rows["phase"] == "training") & rows["correct"].notna()]


def _pooled(items: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Accuracies averaged over each model's answers, or over its items where n is not known."""
    weight, keys = items["n"].fillna(1), ["model", *by]
    sums = items[[*keys, "n"]].assign(
        predicted=items["predicted"] * weight, observed=items["observed"] * weight, weight=weight
    )
    sums = sums.groupby(keys).sum(min_count=1)
    return sums[["predicted", "observed"]].div(sums["weight"], axis=0).join(sums["n"]).reset_index()


def suspects(comparison: Comparison) -> pd.DataFrame:
    """The fits that should not be taken at face value, held-out ones included.

    Returns
    -------
    DataFrame
        `model`; `fits`, which says where; `problem`; `remedy`; and `serious`, which is false for
        a parameter at the end of its meaning, where no better fit lies beyond.
    """
    places = defaultdict(list)
    for name, fit in comparison.fits.items():
        for doubt in _doubts(comparison.models[name], vars(fit)):
            places[name, *doubt].append(0)
    for search in comparison.searches.to_dict("records"):
        for doubt in _doubts(comparison.models[search["model"]], search):
            places[search["model"], *doubt].append(search["fold"])
    rows = [(name, _named(folds), *doubt) for (name, *doubt), folds in places.items()]
    columns = ["model", "fits", "problem", "remedy", "serious"]
    return pd.DataFrame(rows, columns=columns).astype({"serious": bool})


def _doubts(model: Model, search: dict) -> Iterator[tuple[str, str, bool]]:
    if not search["converged"]:
        remedy = "Rerun with another --seed. If the score moves, fix a parameter with --set."
        yield f"The search did not converge. {search['message']}", remedy, True
    if search["lapse"] > 0.9:
        remedy = "The model explains next to nothing here: do not interpret its parameters."
        yield "Over 90% of answers are put down to lapses.", remedy, True
    if search["bias"] > BIAS:
        problem = f"Particles inflate its bits by over {BIAS} an answer."
        yield problem, f"Rerun with --particles {4 * model.particles}", True
    for name in search["at_bound"]:
        p, value = (
            model.parameters.get(name, LAPSE),
            search["parameters"].get(name, search["lapse"]),
        )
        top = value > p.at(np.array(0.5))
        bound, option = p.high if top else p.low, f"--set {model.name}.{name}="
        problem = f"{name} ended on its {'upper' if top else 'lower'} bound, {bound:g}."
        if bound in p.limits or (p is LAPSE and not top):
            yield problem, f"It can go no further. {option}{bound:g} simplifies the model.", False
            continue
        low, high = (p.low / 10, p.high * 10) if p.log else (2 * p.low - p.high, 2 * p.high - p.low)
        low, high = np.clip((p.low, high) if top else (low, p.high), *p.limits)
        yield problem, f"See whether it does better with {option}{low:g}:{high:g}", True


def _named(folds: list[int]) -> str:
    held_out = [str(fold) for fold in sorted(set(folds) - {0})]
    parts = ["all the data"] * (0 in folds)
    if held_out:
        parts.append(f"held-out fold{'s' * (len(held_out) > 1)} {', '.join(held_out)}")
    return "; ".join(parts)
