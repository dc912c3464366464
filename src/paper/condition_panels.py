"""Each model's mean in every condition, against people's."""

import math
from collections.abc import Iterator, Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from wordlearn.display.designs import condition_means
from wordlearn.display.marks import add_legend, colour, short_title
from wordlearn.display.theme import GREY, INK, WIDTH
from wordlearn.experiment import Experiment
from wordlearn.models import Model


def by_condition(
    predictions: pd.DataFrame, models: Mapping[str, Model], data: Experiment | None = None
) -> Figure:
    """People's mean in each condition against each model's.

    Parameters
    ----------
    predictions
        Items with `model`, `condition`, `predicted` and `observed`.
    models
        By name.
    data
        If given, people's means get 95% intervals.

    Returns
    -------
    Figure
        A panel for each model.
    """
    grouped = predictions.dropna(subset="observed").groupby(["model", "condition"], sort=False)
    means = grouped[["predicted", "observed"]].mean().reset_index()
    figure = Figure()
    margins = pd.Series() if data is None else condition_means(data)["margin"].dropna()
    for ax, rows, ink in _panels(figure, means, models):
        x, y, margin = rows["predicted"], rows["observed"], rows["condition"].map(margins)
        ax.vlines(x, y - margin, y + margin, color=GREY, lw=0.6, alpha=0.7)
        ax.plot(x, y, "o", ms=3.2, mew=0, color=ink)
    noise = Line2D([], [], color=GREY, marker="|", ms=10, ls="", label="95% interval for people")
    add_legend(figure, [models[name] for name in means["model"]], [noise] if len(margins) else [])
    return figure


def _panels(
    figure: Figure, points: pd.DataFrame, models: Mapping[str, Model]
) -> Iterator[tuple[Axes, pd.DataFrame, str]]:
    """A square panel for each model, with the diagonal drawn in and the correlation above."""
    groups = list(points.groupby("model", sort=False))
    columns = min(len(groups), 4 if len(groups) <= 12 else 5)
    rows = math.ceil(len(groups) / columns)
    side = min(WIDTH / columns, 2.6)
    figure.set_size_inches(WIDTH, rows * (side + 0.2) + 0.8)
    for i, (name, group) in enumerate(groups):
        model = models[name]
        ax = figure.add_subplot(rows, columns, i + 1, aspect="equal")
        ax.axline((0, 0), slope=1, color=INK, lw=0.6, zorder=3)
        ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        ax.set_xticks([0, 0.5, 1], ["0", ".5", "1"] if i + columns >= len(groups) else 3 * [""])
        ax.set_yticks([0, 0.5, 1], ["0", ".5", "1"] if i % columns == 0 else 3 * [""])
        title = short_title(model, round(14 * side), lines=2)
        if len(group) > 2 and group[["predicted", "observed"]].std().min() > 1e-9:
            title += f"\nr = {group['predicted'].corr(group['observed']):.2f}".replace("-", "−")
        ax.set_title(title, fontsize=9, pad=2)
        yield ax, group, colour(model)
    figure.supxlabel("Model's proportion correct", fontsize="medium")
    figure.supylabel("People's proportion correct", fontsize="medium")
