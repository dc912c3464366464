"""The contest's scores beside the yardsticks, and the further fits that the chapter reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

import wordlearn as wl
from paper.answers import kinds, simulations, trees
from paper.answers.entrants import OURS
from wordlearn.cache import remembered, remembered_each
from wordlearn.contest import contest_data, sample_names
from wordlearn.evidence.resampling import bootstrap_ratio

SET_ASIDE = 0  # this fold's people took no part in the search for a model
ANSWERED = ["Zettersten adults", "Kachergis adults", "Yurovsky adults 1", "Yue adults"]
# Nobody here learned in silence, so a learner that repeats its answers has none hidden.
NEVER_SILENT = [name for name in sample_names() if not name.startswith(("Benitez", "Kachergis"))]
ADULTS = [name for name in sample_names() if "adults" in name]
SHOWN = [OURS.name, "propose-but-verify", "kachergis"]  # a model of each family, for figures


@dataclass
class Scores:
    """`people` has a row for each person, and `bits[test]` the same rows with a column a model.

    The tests are "within" samples, "between" laboratories, and "level", which is between
    laboratories with a lapse rate from the sample's other folds.
    """

    models: dict[str, wl.Model]
    people: pd.DataFrame
    bits: dict[str, pd.DataFrame]
    searches: pd.DataFrame  # within samples, by model, sample and people's fold

    @classmethod
    def of(cls, *contests: wl.Contest, level: pd.DataFrame | None = None) -> "Scores":
        first = contests[0]
        calls = [("answers trees", trees.yardsticks, [own.data]) for own in first.samples.values()]
        yardsticks = pd.concat(remembered_each(calls)).set_axis(first.people.index)
        bits = {
            "within": pd.concat([contest.within for contest in contests], axis=1),
            "between": first.between,
            "level": first.within[[]] if level is None else level,
        }
        searches = pd.concat(
            comparison.searches.assign(sample=sample, fold=comparison.searches["fold"] - 1)
            for contest in contests
            for sample, comparison in contest.samples.items()
        )
        models = {name: model for contest in contests for name, model in contest.models.items()}
        people = first.people.join(yardsticks[["chance", "trees"]])
        return cls(
            models, people, bits, searches.set_index(["model", "sample", "fold"]).sort_index()
        )

    def means(self, bits: pd.DataFrame, by: str = "sample") -> pd.DataFrame:
        """Bits an answer for each column of people's totals, in a row, by sample or laboratory."""
        answers = self.people.groupby(by, sort=False)["answers"].sum()
        return bits.groupby(self.people[by], sort=False).sum().div(answers, axis=0).T

    def interval(self, totals: pd.Series, who: pd.Series | slice = slice(None)) -> tuple:
        """Totals over answers, with a 95% interval from resampling those people."""
        return bootstrap_ratio(totals.loc[who], self.people["answers"].loc[who])

    def parameters(self, name: str, sample: str) -> dict[str, float]:
        """The fit to everyone who was not set aside."""
        search = self.searches.loc[name, sample, SET_ASIDE]
        return search["parameters"] | {"lapse": search["lapse"]}

    def chosen_in_training(self, names: Sequence[str]) -> pd.Series:
        """People's held-out bits under whichever of these fitted their training folds best."""
        best = self.searches["training"].unstack("model")[list(names)].idxmin(axis=1)
        chosen = best.loc[pd.MultiIndex.from_frame(self.people[["sample", "fold"]])]
        within = self.bits["within"].stack()
        return within.loc[list(zip(self.people.index, chosen, strict=True))].droplevel(1)

    def particle_bias(self) -> pd.Series:
        """By model, the folds' estimated bias in bits an answer, over all samples."""
        answers = self.people.groupby(["sample", "fold"])["answers"].sum()
        return self.searches["bias"].unstack("model").mul(answers, axis=0).sum() / answers.sum()


def with_own_lapse(contest: wl.Contest) -> pd.DataFrame:
    """People's held-out bits when a fit to the other laboratories may refit its lapse rate."""
    assert contest.laboratories is not None
    searches, tables = contest.laboratories.searches, []
    for sample, within in contest.samples.items():
        held_out = contest.laboratories.held_out_bits
        fold = held_out.loc[held_out["unit"].isin(within.data.participants), "fold"].iloc[0]
        models = [
            contest.models[search.model].with_parameters(
                **{name: value for name, value in search.parameters.items() if name != "lapse"}
            )
            for search in searches[searches["fold"] == fold].itertuples()
        ]
        tables.append(wl.Contest.run(models, [sample], between=False).within)
    return pd.concat(tables)


def recommended() -> wl.Fit:
    """Our model's fit to every sample of adults, with a lapse rate for each person."""
    data = contest_data(*ADULTS)
    return wl.Comparison.run([OURS], data, splits=0, vary="lapse").fits[OURS.name]


def behaviour_of_models(found: Scores) -> dict[str, pd.DataFrame]:
    """By sample, what the `SHOWN` models do at their fits to it."""
    tables = {}
    for name, function in [
        ("Zettersten adults", simulations.freely),
        ("Yurovsky adults 1", simulations.on_probes),
        ("Yurovsky adults 2", simulations.on_probes),
    ]:
        calls = [(found.models[m], contest_data(name), found.parameters(m, name)) for m in SHOWN]
        runs = remembered_each([("answers behaviour", function, call) for call in calls])
        tables[name] = pd.concat(runs, keys=SHOWN, names=["model", None]).reset_index(0)
    return tables


def kinds_of_learner(found: Scores, differing: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """People's bits under each distribution, and how often each would be recovered."""
    sample = "Yurovsky adults 1"
    lapse: Mapping = found.searches.loc[(differing, sample, SET_ASIDE), "formulas"]["lapse"]
    given = (
        OURS,
        contest_data(sample),
        found.parameters(differing, sample),
        kinds.lapse_rates(lapse),
    )
    bits = remembered("answers kinds", kinds.kinds, *given)
    return bits, remembered("answers kinds", kinds.kinds_recovered, *given)


def recovery() -> pd.Series:
    """Each parameter's rank correlation between the values simulated and those fitted."""
    design = simulations.small_version(contest_data(*ANSWERED[:3]))
    calls = [(OURS, design, seed) for seed in range(simulations.RECOVERIES)]
    runs = pd.concat(
        remembered_each([("answers recovery", simulations.recovered, c) for c in calls])
    )
    truth, fitted = (runs.loc[row, list(OURS.free)].reset_index(drop=True) for row in (0, 1))
    return truth.corrwith(fitted, method="spearman")
