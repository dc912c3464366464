"""The sentences in a report on checklists: on each child, and on each predictor."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from wordlearn.display.document import number
from wordlearn.vocabulary import Checklists, Totals, VocabularyFit

MOST_LISTED = 20_000  # children, beyond whom a page is too slow to open
ACTS_ON = {"level": "level", "log_age_slope": "slope", "age_slope": "slope", "log_rate": "rate"}


def children_in_words(
    data: Checklists | Totals, fit: VocabularyFit | None, tables: Mapping[str, pd.DataFrame]
) -> tuple[list[dict[str, Any]], int]:
    """Each child's forms and growth, and how many children were too many to list."""
    forms = tables.get("norms", pd.DataFrame({"id": data.ids, "age": data.ages}))
    slopes = {}
    if fit and fit.ability.follows_children:
        slopes = {form.id: _slope(form, fit) for form in tables["children"].itertuples()}
    visits: dict[Any, list[Any]] = {child: [] for child in data.ids}
    for form in forms.assign(words=data.totals).sort_values("age", kind="stable").itertuples():
        visits[form.id].append(form)
    listed = []
    for child, own in list(visits.items())[:MOST_LISTED]:
        gain = number(own[-1].words - own[0].words, "+")
        growth = f"{gain} words since {own[0].age:.3g} months{slopes.get(child, '.')}"
        name = f"Child {child}" if str(child).isdigit() else child
        listed.append({"id": child, "name": name, "forms": list(map(_form, own)), "growth": growth})
    return listed, len(visits) - len(listed)


def _form(form: Any) -> str:
    text = f"At {form.age:.3g} months: {form.words} word{'s' * (form.words != 1)}"
    if pd.notna(getattr(form, "percentile", np.nan)):
        text += f", percentile {form.percentile:.1f} ({form.low:.1f} to {form.high:.1f})"
    elif hasattr(form, "percentile"):
        text += ", no percentile"
    return text + (", at the floor." if form.words == 0 else ".")


def _slope(form: Any, fit: VocabularyFit) -> str:
    slope, low, high = (number(form.slope + z * form.slope_sd, ".1f") for z in (0, -1.96, 1.96))
    usual = number(fit.parameters["log_age_slope"], ".1f")
    return f"; slope {slope} ({low} to {high}), where the average is {usual}."


def effects_in_words(fit: VocabularyFit, estimates: pd.DataFrame, age: float) -> list[str]:
    """For each term, the words of two typical children who differ only in it."""
    effects, sentences = estimates.set_index("parameter"), []
    average = {}
    for name, levels in fit.coding.levels.items():
        values = fit.data.attributes[name]
        average[name] = levels[0] if levels else values.astype(float).mean()

    def words(name: str, value: Any) -> str:
        terms = fit.coding.columns(pd.DataFrame([average | {name: value}]))
        terms[:, [t.partition("=")[0] != name.partition("=")[0] for t in fit.coding.terms]] = 0
        ability = fit.ability.at(np.array([age], float), fit.values, terms)[0, 0]
        return f"{fit.chances(ability).sum():.0f}"

    for name, levels in fit.coding.levels.items():
        if levels:
            pairs = {f"{name}={level}": (level, levels[0]) for level in levels[1:]}
        else:  # the middle half of a number, or else its two ends
            low, high = (
                fit.data.attributes[name]
                .astype(float)
                .quantile([0.25, 0.75], interpolation="nearest")
            )
            ends = fit.data.attributes[name].max(), fit.data.attributes[name].min()
            pairs = {name: (high, low) if high > low else ends}
        for term, (one, other) in pairs.items():
            shown = [value if levels else number(value, ".4g") for value in (one, other)]
            verdicts = [
                _verdict(ACTS_ON[on], effects.loc[f"{on}:{term}"]) for on in fit.ability.affected
            ]
            sentences.append(
                f"At {age:g} months, a typical child whose {name} is {shown[0]} {fit.data.measure} "
                f"about {words(name, one)} words, against {words(name, other)} if it is "
                f"{shown[1]}. The first child's {', and their '.join(verdicts)}."
            )
    return sentences


def _verdict(quantity: str, effect: pd.Series) -> str:
    if effect["low"] > 0:
        return f"{quantity} is reliably higher"
    if effect["high"] < 0:
        return f"{quantity} is reliably lower"
    return f"{quantity} is not reliably different"
