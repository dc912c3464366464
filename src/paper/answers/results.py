"""The chapter's stored results, gathered into tables by person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import wordlearn as wl
from paper.answers import contest, entrants, kinds, load_samples, simulations, trees
from paper.answers.entrants import OURS, SPREAD
from paper.answers.samples import FOLDS, SET_ASIDE, Sample
from wordlearn.cache import remembered, remembered_each
from wordlearn.fitting.jobs import run_tasks
from wordlearn.fitting.task import Part, Task
from wordlearn.models import Model
from wordlearn.resampling import bootstrap_ratio

ANSWERED = ["Zettersten adults", "Kachergis adults", "Yurovsky adults 1", "Yue adults"]
SHOWN = [OURS.name, "propose-but-verify", "kachergis"]  # a model of each family, for figures


@dataclass
class Contest:
    """`people` has a row for each person, and `bits[test]` the same rows with a column a model."""

    models: dict[str, Model]
    people: pd.DataFrame
    bits: dict[str, pd.DataFrame]
    fits: dict[str, pd.DataFrame]

    @classmethod
    def run(
        cls, models: Mapping[str, Model], samples: Sequence[Sample], travelling: Sequence[str] = ()
    ) -> "Contest":
        calls = [(model, samples, name in travelling) for name, model in models.items()]
        fits = remembered_each([("answers fits", contest.fits, call) for call in calls])
        calls_ = [(model, samples, own) for model, own in zip(models.values(), fits, strict=True)]
        scores = remembered_each([("answers bits", contest.held_out, call) for call in calls_])
        yardsticks = remembered_each([("answers trees", trees.yardsticks, [s]) for s in samples])
        people = pd.concat(
            own.assign(sample=s.name, group=s.group, fold=s.folds)
            for s, own in zip(samples, yardsticks, strict=True)
        ).reset_index(drop=True)
        wide = pd.concat(scores, axis=1, keys=list(models)).swaplevel(axis=1)
        bits = {test: wide[test] for test in wide.columns.unique(0)}
        return cls(dict(models), people, bits, dict(zip(models, fits, strict=True)))

    def means(self, bits: pd.DataFrame, by: str = "sample") -> pd.DataFrame:
        """Bits an answer for each column of people's totals, in a row, by sample or by group."""
        answers = self.people.groupby(by, sort=False)["answers"].sum()
        return bits.groupby(self.people[by], sort=False).sum().div(answers, axis=0).T

    def interval(self, totals: pd.Series, who: pd.Series | slice = slice(None)) -> tuple:
        """Totals over answers, with a 95% interval from resampling those people."""
        return bootstrap_ratio(totals.loc[who], self.people["answers"].loc[who])

    def parameters(self, name: str, sample: str) -> dict[str, float]:
        """The fit to everyone who was not set aside."""
        return contest.values_at(self.models[name], self.fits[name], "within", sample, SET_ASIDE)

    def chosen_in_training(self, names: Sequence[str]) -> pd.Series:
        """People's held-out bits under whichever of these fitted their training folds best."""
        within = (self.fits[name].query("test == 'within'") for name in names)
        training = [own.set_index(["sample", "fold"])["training"] for own in within]
        best = pd.concat(training, axis=1, keys=range(len(names))).idxmin(axis=1)
        columns = best.loc[pd.MultiIndex.from_frame(self.people[["sample", "fold"]])]
        return pd.Series(self.bits["within"][names].to_numpy()[self.people.index, columns])


def main_contest() -> Contest:
    travellers = entrants.travellers()
    models = {model.name: model for model in [*travellers, *entrants.others()]}
    return Contest.run(models, list(load_samples().values()), [m.name for m in travellers])


def ablated() -> Contest:
    """Our model, and then each ablation, on one sample of adults from each research group."""
    models = {"": OURS, **{"/".join(key): model for key, model in entrants.ablations().items()}}
    return Contest.run(models, [load_samples()[name] for name in ANSWERED])


def behaviour_of_models(found: Contest) -> dict[str, pd.DataFrame]:
    """By sample, what the `SHOWN` models do at their fits to it."""
    tables = {}
    for name, function in [
        ("Zettersten adults", simulations.freely),
        ("Yurovsky adults 1", simulations.on_probes),
        ("Yurovsky adults 2", simulations.on_probes),
    ]:
        calls = [(found.models[m], load_samples()[name], found.parameters(m, name)) for m in SHOWN]
        runs = remembered_each([("answers behaviour", function, call) for call in calls])
        tables[name] = pd.concat(runs, keys=SHOWN, names=["model", None]).reset_index(0)
    return tables


def kinds_of_learner(found: Contest) -> tuple[pd.DataFrame, pd.DataFrame]:
    """People's bits under each distribution, and how often each would be recovered."""
    name = "Yurovsky adults 1"
    given = OURS, load_samples()[name], found.parameters(SPREAD.name, name)
    bits = remembered("answers kinds", kinds.kinds, *given)
    return bits, remembered("answers kinds", kinds.kinds_recovered, *given)


def recovery() -> pd.Series:
    """Each parameter's rank correlation between the values simulated and those fitted."""
    samples = [load_samples()[name] for name in ANSWERED[:3]]
    calls = [(OURS, samples, seed) for seed in range(simulations.RECOVERIES)]
    runs = pd.concat(
        remembered_each([("answers recovery", simulations.recovered, c) for c in calls])
    )
    truth, fitted = (runs.loc[row, list(OURS.free)].reset_index(drop=True) for row in (0, 1))
    return truth.corrwith(fitted, method="spearman")


def shortcut_check(found: Contest) -> pd.Series:
    """Bits an answer on Zettersten's adults by our shortcuts, less those by the library's search.

    One fold is used, other than the one for which the shortcut makes a whole fit.
    """
    sample, fold = load_samples()["Zettersten adults"], (SET_ASIDE + 1) % FOLDS
    held = Part(people=tuple(np.array(sample.data.participants)[sample.folds == fold].tolist()))
    models = [replace(wl.MODELS[name], particles=256) for name in SHOWN[:2]]
    tasks = [Task(model, sample.data, held.rest(sample.data), held, "sequence") for model in models]
    full = [sum(fit["bits"]) / sum(fit["answers"]) for fit in run_tasks(tasks)]
    who = (found.people["sample"] == sample.name) & (found.people["fold"] == fold)
    short = found.bits["within"].loc[who, SHOWN[:2]].sum() / found.people.loc[who, "answers"].sum()
    return short - full
