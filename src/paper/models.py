"""The models in tables, and several of them taken through the same few trials."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from wordlearn import simulate
from wordlearn.cache import remembered_each
from wordlearn.display.marks import colour, short_title
from wordlearn.display.theme import INK, WIDTH
from wordlearn.experiment import Condition, Test, Trial
from wordlearn.fitting import Fit
from wordlearn.models import MODELS, Model, Parameter

SPACE = "\N{NO-BREAK SPACE}"


def model_table(models: Iterable[Model]) -> pd.DataFrame:
    """Each model's name in code, its family and its number of parameters."""
    rows = [(m.title, f"`{m.name}`", m.family.capitalize(), len(m.free)) for m in models]
    table = pd.DataFrame(rows, columns=["Model", "Name in the library", "Family", "Parameters"])
    order = {"Associative": 0, "Hypothesis-testing": 1, "Hybrid": 2}
    return table.sort_values("Family", key=lambda families: families.map(order), kind="stable")


def parameter_table(fits: Iterable[Fit]) -> pd.DataFrame:
    """Each parameter's meaning, its range and its fit, starred if on a bound."""
    return pd.DataFrame(
        {
            "Model": MODELS[fit.model].title if i == 0 else "",
            "Parameter": f"{parameter.symbol}{SPACE}`{name}`",
            "Meaning": parameter.meaning,
            "Range": _range(parameter),
            "Fit": _number(fit.parameters[name])
            + r"\*" * (name in fit.at_bound)
            + "†" * (not fit.converged),
        }
        for fit in fits
        for i, (name, parameter) in enumerate(MODELS[fit.model].free.items())
    )


def beliefs(fits: Iterable[Fit], trials: Sequence[Trial]) -> pd.DataFrame:
    """The `chance` of each choice among all objects, by model, trial just seen, word and object."""
    jobs = {fit.model: (MODELS[fit.model], fit.parameters, tuple(trials)) for fit in fits}
    tables = remembered_each([("walkthrough", choices_after_each, job) for job in jobs.values()])
    table = pd.concat(tables, keys=list(jobs), names=["model", None]).reset_index("model")
    return table.set_index(["model", "trial", "word", "object"])


def choices_after_each(
    model: Model, parameters: Mapping[str, float], trials: tuple[Trial, ...]
) -> pd.DataFrame:
    words = list(dict.fromkeys(word for trial in trials for word in trial.words))
    objects = tuple(dict.fromkeys(label for trial in trials for label in trial.objects))
    seen = range(1, len(trials) + 1)
    tests = tuple(Test(word, objects[0], objects, after=n) for n in seen for word in words)
    condition = Condition("walkthrough", trials, tests)
    chances = simulate.choices(model, [condition], parameters, learners=50_000)
    index = pd.MultiIndex.from_product([seen, words, objects], names=["trial", "word", "object"])
    return pd.DataFrame({"chance": np.ravel(chances)}, index).reset_index()


def walkthrough(chances: pd.DataFrame, trials: Sequence[Trial]) -> Figure:
    """A row for each model's `beliefs`, and a column for each trial."""
    names, _, words, objects = map(chances.index.unique, range(4))
    tables = chances["chance"].to_numpy().reshape(len(names), len(trials), len(words), -1)
    figure = Figure(figsize=(WIDTH, 1.1 + 0.62 * len(names)))
    grid = figure.subplots(len(names), len(trials), sharex=True, sharey=True, squeeze=False)
    for row, model, own in zip(grid, map(MODELS.__getitem__, names), tables, strict=True):
        shades = LinearSegmentedColormap.from_list("", ["white", colour(model)])
        for ax, table in zip(row, own, strict=True):
            ax.imshow(table, cmap=shades, vmin=0, vmax=1.15, aspect="auto")
            for (w, o), chance in np.ndenumerate(table):
                ax.text(o, w, f"{100 * chance:.0f}", ha="center", va="center", color=INK, size=9)
            ax.set_xticks(range(len(objects)), objects)
            ax.set_yticks(range(len(words)), words, style="italic")
            ax.tick_params(length=0)
            ax.spines[:].set_visible(False)
        title = short_title(model, 14, lines=2)
        row[0].set_ylabel(title, rotation=0, ha="right", va="center", weight="bold", size=9)
    for number, (ax, trial) in enumerate(zip(grid[0], trials, strict=True), start=1):
        ax.set_title(f"After trial {number}\n“{' '.join(trial.words)}”\n{', '.join(trial.objects)}")
    figure.supxlabel("Object chosen for each word (% of learners)", fontsize="medium", x=0.6)
    return figure


def _range(parameter: Parameter) -> str:
    scale = ", log" if parameter.log else ", whole" if parameter.integer else ""
    return f"{_number(parameter.low)} to {_number(parameter.high)}{scale}"


def _number(value: float) -> str:
    """Three significant digits, with an exponent only for the very small."""
    if 0 < value < 1e-4:
        mantissa, exponent = f"{value:.0e}".split("e")
        return rf"${mantissa} \times 10^{{{int(exponent)}}}$"
    return f"{float(f'{value:.3g}'):,g}".replace("-", "−")
