"""Which model predicts held-out data best, and how sure that is."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from wordlearn import fitting
from wordlearn.datasets import Source, load
from wordlearn.errors import InputError
from wordlearn.evidence.errors import condition_errors
from wordlearn.experiment import Experiment
from wordlearn.fitting.folds import twin_groups
from wordlearn.fitting.losses import get_loss, item_weights
from wordlearn.models import Model, ModelLike
from wordlearn.resampling import bootstrap_ratio


@dataclass(frozen=True, eq=False)
class Ranking:
    """Models in the order of their held-out scores, with intervals.

    Attributes
    ----------
    predictions
        Held-out items, with `model` and `split` columns.
    models, data
        What was compared, and on what.
    bits
        Under a likelihood, the `bits` and `answers` of each `model`, `split` and `unit`. They
        then set the order.
    unit
        What is resampled: "people", or "designs", which are twin groups of conditions.
    """

    predictions: pd.DataFrame = field(repr=False)
    models: dict[str, Model] = field(repr=False)
    data: Experiment
    bits: pd.DataFrame | None = field(default=None, repr=False)
    unit: str = "designs"

    @classmethod
    def of(cls, comparison: "fitting.Comparison") -> "Ranking":
        """The ranking in a comparison, resampling whatever its folds held out."""
        if not any(comparison.folds):
            raise InputError(
                f"{comparison.data.name}: a ranking needs conditions of two or more designs, "
                "or each participant's answers."
            )
        bits = comparison.held_out_bits if comparison.loss.likelihood else None
        # Binomial and multinomial bits are totalled by condition, whatever was held out.
        by_condition = comparison.loss.likelihood and not comparison.loss.sequential
        people = comparison.loss.sequential or (comparison.folds[0][0].people and not by_condition)
        unit = "people" if people else "designs"
        return cls(comparison.held_out, dict(comparison.models), comparison.data, bits, unit)

    @property
    def measure(self) -> str:
        """The column of `table` that sets the order: "cv_loss" or "cv_bits"."""
        return "cv_loss" if self.bits is None else "cv_bits"

    @cached_property
    def table(self) -> pd.DataFrame:
        """By model, best first: the `measure` and its difference from the best, with intervals.

        A model is `tied` with the best unless the interval of its difference lies above 0.
        """
        by_split = self._totals.sum().unstack("split").loc[list(self.models)] / self._weights.sum()
        table = by_split.mean(axis=1).sort_values(kind="stable").to_frame(self.measure)
        table[["low", "high"]] = [self._interval(self._means[name])[1:] for name in table.index]
        gaps = [self.difference(name, table.index[0]) for name in table.index]
        table[["difference", "difference_low", "difference_high"]] = gaps
        table["tied"] = ~(table["difference_low"] > 0)
        table = table.assign(best_split=by_split.min(axis=1), worst_split=by_split.max(axis=1))
        if self.predictions["observed"].isna().all():  # answers in training, but no test
            return table
        parts = self._errors[["between", "within"]].groupby(["model", "split"]).sum()
        parts = parts.groupby("model").mean()
        return table.assign(cv_loss=parts.sum(axis=1)).join(parts)

    @property
    def best(self) -> str:
        """The name of the best model."""
        return self.table.index[0]

    @property
    def tied(self) -> list[str]:
        """The best model, and those that cannot be told apart from it."""
        return list(self.table.index[self.table["tied"]])

    @cached_property
    def groups(self) -> list[tuple[str, ...]]:
        """What is resampled: each person alone, or the twin groups that have results."""
        if self.unit == "people":
            return [(name,) for name in self._weights.index]
        return twin_groups(self.data.select(self._weights.index))

    def difference(self, first: str, second: str) -> tuple[float, float, float]:
        """The first model's `measure` less the second's, and the ends of its paired interval."""
        for name in (first, second):
            if name not in self.models:
                raise InputError(f"{name!r} is not among the ranked: {', '.join(self.models)}.")
        return self._interval(self._means[first] - self._means[second])

    def by_group(self) -> tuple[pd.DataFrame, pd.Series]:
        """Each model's total in each of `groups`, and the weights whose sum divides the totals'."""
        numbers = {name: i for i, names in enumerate(self.groups) for name in names}
        return self._means.groupby(numbers).sum(), self._weights.groupby(numbers).sum()

    def only(self, names: Iterable[str]) -> "Ranking":
        """The ranking among some of the models."""
        models = {name: self.models[name] for name in names}
        bits = None if self.bits is None else self.bits[self.bits["model"].isin(models)]
        predictions = self.predictions[self.predictions["model"].isin(models)]
        return replace(self, predictions=predictions, models=models, bits=bits)

    def leaders(self, n: int, families: bool = False) -> list[Model]:
        """The best n models and, with `families`, the best of every family too."""
        ranked = [self.models[name] for name in self.table.index]
        firsts = {model.family: model for model in reversed(ranked)}.values() if families else []
        return [model for place, model in enumerate(ranked) if place < n or model in firsts]

    def items(self) -> pd.DataFrame:
        """One row per model and item, with the held-out prediction averaged over the splits."""
        rows = self.predictions
        rows = rows.assign(item=rows.groupby(["model", "split"]).cumcount())
        kept = {c: "first" for c in rows if c in (*_ITEM, "observed", "n", "people")}
        by_item = rows.groupby(["model", "item"], sort=False)
        return by_item.agg({**kept, "predicted": "mean"}).reset_index()

    @cached_property
    def _errors(self) -> pd.DataFrame:
        runs = self.predictions.groupby(["model", "split"], sort=False)
        errors = {run: condition_errors(rows) for run, rows in runs}
        return pd.concat(errors, names=["model", "split", "unit"])

    @cached_property
    def _scores(self) -> pd.DataFrame:
        """By model, split and unit: the `total` and `weight` whose sums' ratio is the measure."""
        if self.bits is not None:
            sums = self.bits.groupby(["model", "split", "unit"])[["bits", "answers"]].sum()
            return sums.set_axis(["total", "weight"], axis=1)
        if self.unit == "designs":
            return self._errors.assign(total=self._errors["between"] + self._errors["within"])
        answers, runs = _answers(self.data), self.predictions.groupby(["model", "split"])
        scores = {run: _personal_errors(rows, answers) for run, rows in runs}
        return pd.concat(scores, names=["model", "split", "unit"])

    @cached_property
    def _totals(self) -> pd.DataFrame:
        return self._scores["total"].unstack(["model", "split"])

    @cached_property
    def _means(self) -> pd.DataFrame:
        return self._scores["total"].groupby(["unit", "model"]).mean().unstack()

    @cached_property
    def _weights(self) -> pd.Series:
        return self._scores["weight"].groupby("unit").first()

    def _interval(self, totals: pd.Series) -> tuple[float, float, float]:
        groups = self.groups if self.unit == "designs" else None
        return bootstrap_ratio(totals, self._weights, groups)


_ITEM = ["condition", "word", "target"]


def _numbered(items: pd.DataFrame) -> pd.DataFrame:
    """With `repeat`, which tells apart tests of the same word and target."""
    return items.assign(repeat=items.groupby(_ITEM).cumcount())


def _answers(data: Experiment) -> pd.DataFrame:
    """Every test answer, with its item and its `unit`, the participant."""
    items = _numbered(data.items())[[*_ITEM, "repeat"]]
    rows = [(c.name, r.test, r.participant, r.correct) for c in data for r in c.responses]
    answers = pd.DataFrame(rows, columns=["condition", "test", "unit", "correct"])
    items = items.assign(test=items.groupby("condition").cumcount())
    return answers.astype({"correct": float}).merge(items)


def _personal_errors(predictions: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Each person's part in the loss.

    An answer takes an equal share of its item's error, plus the amount by which it moved that
    error. The second terms cancel over an item, and make two models' difference exact.
    """
    items = _numbered(predictions).assign(weight=item_weights(predictions))
    rows = answers.merge(items[[*_ITEM, "repeat", "weight", "predicted", "observed", "n"]])
    error, pull = rows["predicted"] - rows["observed"], rows["correct"] - rows["observed"]
    totals = (rows["weight"] / rows["n"] * error * (error - 2 * pull)).groupby(rows["unit"]).sum()
    runs = rows.groupby("unit")["condition"].nunique()
    return pd.DataFrame({"total": totals, "weight": runs / runs.sum()})


def rank(
    models: Iterable[ModelLike] | None = None,
    data: Source = "example",
    splits: int = 5,
    folds: int | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    loss: str | None = None,
) -> Ranking:
    """Cross-validate models on the same divisions into folds, and rank them with intervals.

    Parameters
    ----------
    models
        Names, files or models; by default, those that `compare` runs.
    data
        Anything that `load` reads.
    splits
        How many different divisions into folds to average over.
    folds, seed, executor, loss
        As for `compare`. A likelihood ranks by held-out bits.

    Returns
    -------
    Ranking
    """
    if splits < 1:
        raise InputError(f"The number of splits must be 1 or more, not {splits}.")
    run = fitting.Comparison.run(
        models, data, folds, splits, loss, seed, executor=executor, whole=False
    )
    return Ranking.of(run)


def likelihoods(
    models: Iterable[ModelLike] | None = None, data: Source = "example", loss: str = "binomial"
) -> pd.DataFrame:
    """Fit and score models by a likelihood, on the folds of the first split.

    Parameters
    ----------
    models, data
        As for `rank`.
    loss
        "binomial", "multinomial" or "sequence".

    Returns
    -------
    DataFrame
        By model, best first: held-out `bits` an answer, the `difference` from the best with its
        paired interval from `low` to `high`, and the mean `lapse` rate over folds.
    """
    if not get_loss(loss, data := load(data)).likelihood:
        raise InputError(f"The likelihoods are binomial, multinomial and sequence, not {loss!r}.")
    comparison = fitting.Comparison.run(models, data, loss=loss, whole=False)
    table = Ranking.of(comparison).table
    columns = {"cv_bits": "bits", "difference": "difference"}
    columns |= {"difference_low": "low", "difference_high": "high"}
    lapses = comparison.searches.groupby("model")["lapse"].mean()
    return table[list(columns)].rename(columns=columns).assign(lapse=lapses)
