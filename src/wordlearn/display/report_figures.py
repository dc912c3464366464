"""The figures of the report on a comparison, each narrow enough for a phone."""

from collections.abc import Sequence

import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from wordlearn.display.document import PANEL
from wordlearn.display.evidence import ranking_figure
from wordlearn.display.marks import add_legend, colour
from wordlearn.display.theme import BLUE, GREY, INK, PEOPLE
from wordlearn.evidence.ranking import Ranking
from wordlearn.models import Model

DASHES = ["-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1))]  # one for each model whose curve is drawn
LINE = 0.165  # inches
LABELLED = 3  # items in each model's panel


def ranking_panel(ranking: Ranking) -> Figure:
    """`ranking_figure`, with a key to its colours alone. The caption explains its other marks."""
    figure = ranking_figure(ranking)
    figure.legends.clear()
    with rc_context({"legend.columnspacing": 0.4, "legend.handletextpad": 0, "legend.fontsize": 8}):
        add_legend(figure, ranking.models.values())
    figure.set_figwidth(4.8)
    for ax in figure.axes:
        ax.xaxis.set_major_locator(MaxNLocator(3))
    return figure


def miss_panel(
    model: Model, items: pd.DataFrame, conditions: pd.DataFrame, outliers: pd.DataFrame
) -> Figure:
    """People's accuracy against the model's, with the first condition and outliers numbered."""
    named = outliers.head(LABELLED)
    texts = [_cut(item, 26) for item in named["item"]]
    if len(conditions) > 1:
        texts = [f"{text}, in {c}" for text, c in zip(texts, named["condition"], strict=True)]
        texts.append(f"All of {conditions['condition'].iloc[0]}")
        named = pd.concat([named, conditions.head(1)])
    figure, ax = _panel(model.title, 2.4, len(texts))
    ax.axline((0, 0), slope=1, color=GREY, lw=0.8)
    size, alpha = (2, 0.5) if len(items) > 200 else (4, 0.75)
    ax.plot("predicted", "observed", "o", data=items, ms=size, mew=0, alpha=alpha, c=BLUE)
    ax.plot("predicted", "observed", "D", data=conditions, ms=4.5, mfc="none", mew=0.8, c=INK)
    values = items[["predicted", "observed"]].to_numpy()
    margin = 0.02 + 0.08 * (values.max() - values.min())
    limits = values.min() - margin, values.max() + margin
    ax.set(xlim=limits, ylim=limits, xlabel="Predicted accuracy", ylabel="People's accuracy")
    # From the top down, numbers take turns to the left and right, so that neighbours stay apart.
    sides = [(-13, 7), (13, 7), (-13, -7), (13, -7)]
    ranks = named["observed"].rank(method="first", ascending=False).astype(int).tolist()
    for i, (point, text) in enumerate(zip(named.itertuples(), texts, strict=True)):
        ax.annotate(
            str(i + 1),
            (point.predicted, point.observed),
            sides[ranks[i] - 1],
            textcoords="offset points",
            ha="center",
            va="center",
            weight="bold",
            arrowprops={"arrowstyle": "-", "color": INK, "lw": 0.6, "shrinkA": 0, "shrinkB": 2},
        )
        height = LINE * (len(texts) - 0.7 - i) / figure.get_figheight()
        figure.text(0.04, height, f"{i + 1}  {_cut(text, 48)}", size=8.5)
    return figure


def curve_panel(condition: object, rows: pd.DataFrame, leaders: Sequence[Model]) -> Figure:
    """One condition's rows of `Checks.curves`, for people and these models."""
    figure, ax = _panel(str(condition) or "All conditions", 1.8, 1 + len(leaders) // 2)
    x, people = rows.columns[2], rows[rows["model"] == ""]
    ax.vlines(people[x], people["low"], people["high"], PEOPLE, lw=1, zorder=3)
    lines = ax.plot(x, "mean", "o", data=people, c=PEOPLE, ms=4, zorder=3)
    for i, model in enumerate(leaders):
        own = rows[(rows["model"] == model.name) & rows[x].isin(people[x])]
        dashes = DASHES[[colour(other) for other in leaders[:i]].count(colour(model))]
        lines += ax.plot(x, "mean", data=own, c=colour(model), ls=dashes)
    names = ["People", *(_cut(model.title, 21) for model in leaders)]
    tight = {"borderpad": 0, "labelspacing": 0.2, "columnspacing": 1, "borderaxespad": 0.2}
    figure.legend(lines, names, loc="lower center", ncols=2, fontsize=8, **tight)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    label = "Times the word has been heard" if x == "exposure" else "Trials before the test"
    ax.set(xlabel=label, ylabel="Accuracy", ylim=(0, 1.02))
    return figure


def _panel(title: str, height: float, key_lines: int) -> tuple[Figure, Axes]:
    """Axes of this height in inches, with room beneath for a key."""
    # Fixed margins: a layout engine would double the time of a report on many models.
    below = 0.52 + LINE * key_lines
    total = below + height + 0.27
    figure = Figure(figsize=(PANEL[0], total))
    figure.set_layout_engine("none")
    figure.set_label(title)
    ax = figure.add_axes((0.16, below / total, 0.81, height / total))
    ax.set_title(_cut(title, 40), loc="left", fontweight="bold", size=9)
    return figure, ax


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"
