"""Models' held-out bits on the single answers, within samples and between laboratories."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from wordlearn.contest.samples import contest_data, sample_names
from wordlearn.fitting import Comparison
from wordlearn.fitting.formulas import Vary
from wordlearn.fitting.losses import SEQUENCE, individual_answers
from wordlearn.models import Model, ModelLike, by_name


@dataclass(frozen=True, eq=False)
class Contest:
    """Cross-validation on `contest_data`, in which each answer counts once.

    Attributes
    ----------
    samples
        By sample, the `Comparison` whose folds are its people's column `fold`.
    laboratories
        The one that holds out each laboratory, and refits nothing for it.
    """

    models: dict[str, Model]
    samples: dict[str, Comparison] = field(repr=False)
    laboratories: Comparison | None = field(repr=False)

    @classmethod
    def run(
        cls,
        models: Iterable[ModelLike],
        samples: Sequence[str] | None = None,
        between: bool = True,
        vary: Vary = None,
        refit: bool = False,
        executor: Executor | None = None,
    ) -> "Contest":
        """Make the fits that are not stored.

        Parameters
        ----------
        models, vary, refit, executor
            As in `Comparison.run`.
        samples
            Some of `sample_names()`. By default, all of them.
        between
            Whether to hold out laboratories too.

        Returns
        -------
        Contest
        """
        named = by_name(models)

        def holding_out(column: str, *names: str) -> Comparison:
            return Comparison.run(
                named.values(),
                contest_data(*names),
                loss=SEQUENCE,
                refit=refit,
                executor=executor,
                whole=False,
                vary=vary,
                hold_out=column,
            )

        within = {name: holding_out("fold", name) for name in samples or sample_names()}
        return cls(named, within, holding_out("laboratory", *samples or ()) if between else None)

    @cached_property
    def people(self) -> pd.DataFrame:
        """By participant: the `sample`, `laboratory` and `fold`, and the scored `answers`."""
        tables = []
        for data in (comparison.data for comparison in self.samples.values()):
            attributes = {p.name: dict(p.attributes) for c in data for p in c.people}
            table = pd.DataFrame.from_dict(attributes, "index").loc[list(data.participants)]
            table = table[["sample", "laboratory", "fold"]].astype({"fold": int})
            tables.append(table.assign(answers=individual_answers(data).astype(int)))
        return pd.concat(tables).rename_axis("participant")

    @cached_property
    def within(self) -> pd.DataFrame:
        """Each person's total bits under fits to her sample's other folds, by model."""
        return self._by_person(self.samples.values())

    @cached_property
    def between(self) -> pd.DataFrame:
        """The same under fits to the other laboratories."""
        return self._by_person([self.laboratories]) if self.laboratories else self.within[[]]

    def _by_person(self, comparisons: Iterable[Comparison]) -> pd.DataFrame:
        rows = pd.concat(comparison.held_out_bits for comparison in comparisons)
        table = rows.pivot(index="unit", columns="model", values="bits")
        return table.reindex(self.people.index, fill_value=0.0)[list(self.models)]
