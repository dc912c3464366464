"""A comparison as one self-contained HTML page, which answers a researcher's questions."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from wordlearn.display.designs import trial_size
from wordlearn.display.document import PANEL, number, render, themed
from wordlearn.display.evidence import ranking_figure, ranking_table
from wordlearn.display.marks import colour, spans
from wordlearn.display.theme import GREY, INK, PEOPLE
from wordlearn.evidence.checks import Checks, suspects
from wordlearn.evidence.ranking import Ranking
from wordlearn.fitting import Comparison, Fit
from wordlearn.fitting.losses import Loss
from wordlearn.fitting.scores import noise_floor, score
from wordlearn.models import Model
from wordlearn.readers import describe
from wordlearn.resampling import bootstrap_ratio

DASHES = ["-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1))]  # one for each model whose curve is drawn
LINE = 0.165  # inches
LABELLED = 3  # points in each model's panel
LISTED = 10  # of each model's worst items
HEADINGS = {
    "model": "Model",
    "condition": "Condition",
    "loss": "Loss",
    "sse": "SSE",
    "bits": "Bits",
    "cv_bits": "Held-out bits",
    "bias": "Particles' bias",
    "parameters": "Parameters",
    "item": "Item",
    "observed": "People",
    "predicted": "Predicted",
    "miss": "Miss",
    "rmse": "Items' RMSE",
    "fits": "Fit",
    "problem": "Problem",
    "remedy": "What to do",
}


def report(checks: Checks, varied: pd.DataFrame | None = None) -> str:
    """The report on a comparison.

    Parameters
    ----------
    checks
        `Checks(comparison)`.
    varied
        Held-out bits from `cross_validate_populations`, if people were allowed to differ.

    Returns
    -------
    str
        An HTML page that needs no other file.
    """
    comparison = checks.comparison
    models = {name: comparison.models[name] for name in comparison.table["model"]}
    ranking = Ranking.of(comparison) if any(comparison.folds) else None
    tested = comparison.data.items()["observed"].notna().any()

    def headed(table: pd.DataFrame) -> pd.DataFrame:
        """For readers: models by title and rank, and no empty column."""
        if "model" in table:
            ranks = {name: rank for rank, name in enumerate(models)}
            table = table.sort_values("model", key=lambda names: names.map(ranks), kind="stable")
            table["model"] = [models[name].title for name in table["model"]]
        return table.dropna(axis=1, how="all").rename(columns=HEADINGS)

    doubts = suspects(comparison)
    fits = [_fit_row(fit, models[name], comparison.loss) for name, fit in comparison.fits.items()]
    separate = [
        {"model": name, **score(rows)}
        for name, rows in comparison.each_condition.groupby("model")
        if tested
    ]
    with themed():
        return render(
            "report.html",
            name=comparison.data.name,
            read=describe(comparison.data),
            loss=comparison.loss.name,
            seed=comparison.seed,
            models=models,
            best=comparison.table.iloc[0],
            ranking=ranking and _ranking(ranking, comparison),
            varied=None if varied is None else headed(_varied(comparison, varied)),
            floor=noise_floor(comparison.data)["loss"] if tested else 0,
            tested=tested,
            failures=[_failures(model, checks) for model in models.values() if len(checks.items)],
            trained=(checks.items["phase"] == "training").any(),
            curves=[
                _curve_panel(condition, rows, list(models.values())[: len(DASHES)])
                for condition, rows in checks.curves.groupby("condition")
                if rows.iloc[:, 2].nunique() > 1
            ],
            after=_after_guesses(checks.after_guesses, models),
            serious=headed(doubts[doubts["serious"]].drop(columns="serious")),
            harmless=headed(doubts[~doubts["serious"]].drop(columns="serious")),
            doubted=set(doubts.loc[doubts["serious"], "model"]),
            fits=headed(pd.DataFrame(fits)),
            separate=headed(pd.DataFrame(separate)),
            conditions=_design(comparison).dropna(axis=1, how="all"),
        )


def _ranking(ranking: Ranking, comparison: Comparison) -> dict:
    table, units = ranking.table, len(ranking.groups)
    figure = ranking_figure(ranking)
    figure.legends.clear()  # too wide for a phone: the caption explains
    figure.set_size_inches(4.8, figure.get_figheight() - 0.35)
    for ax in figure.axes:
        ax.xaxis.set_major_locator(MaxNLocator(3))
    second = table.iloc[1] if len(table) > 1 else None
    needed = None
    if second is not None and second["tied"] and second["difference"] > 0:
        # For 80% power, the gap must be 2.8 standard errors; the interval spans 3.92 of them.
        error = (second["difference_high"] - second["difference_low"]) / 3.92
        growth = (2.8 * error / second["difference"]) ** 2
        needed = float(f"{units * growth:.2g}") if 1 < growth < 100 else None
    shown = ranking_table(ranking).drop(columns=["Between", "Within"], errors="ignore")
    return {
        "figure": figure,
        "table": shown.dropna(axis=1, how="all"),
        "first": table.iloc[0],
        "second": second,
        "score": table[ranking.measure].iloc[0],
        "tied": ranking.tied[1:],
        "sure": table["low"].notna().all(),
        "unit": ranking.unit,
        "units": units,
        "needed": needed,
        "folds": len(comparison.folds[0]),
        "held_out": "people" if comparison.folds[0][0].people else "conditions",
    }


def _varied(comparison: Comparison, varied: pd.DataFrame) -> pd.DataFrame:
    alike, apart = (
        bits.groupby(["model", "unit"])[["bits", "answers"]].sum()
        for bits in (comparison.held_out_bits, varied)
    )
    rows = []
    for name in apart.index.unique("model"):
        one, many = alike.loc[name], apart.loc[name]
        scores = [bits["bits"].sum() / one["answers"].sum() for bits in (one, many)]
        rows.append((name, *scores, *bootstrap_ratio(one["bits"] - many["bits"], one["answers"])))
    table = pd.DataFrame(rows, columns=["model", "Alike", "Different", "Gain", "low", "high"])
    return table.assign(**{"95% interval": spans(table.pop("low"), table.pop("high"))})


def _fit_row(fit: Fit, model: Model, loss: Loss) -> dict:
    free, lapse = loss.with_lapse(model).free, {"lapse": fit.lapse} if fit.lapse else {}
    values = [
        f"{name}\N{NO-BREAK SPACE}{number(value, '.3g')}"
        + ("*" if name in fit.at_bound else "" if name in free else " (fixed)")
        for name, value in (fit.parameters | lapse).items()
    ]
    row = {"model": fit.model, "loss": fit.loss, "sse": fit.sse, "r": fit.r}
    if loss.likelihood:
        row |= {"bits": fit.bits, "bias": fit.bias or None}
    return row | {"parameters": ", ".join(values) or "none"}


def _failures(model: Model, checks: Checks) -> dict:
    """One model's misses by condition and item, worst first."""
    items, conditions = (
        table.assign(miss=table["predicted"] - table["observed"])[table["model"] == model.name]
        for table in (checks.items, checks.conditions)
    )
    if items["phase"].nunique() > 1:
        for table in items, conditions:
            table["condition"] += " (" + table["phase"] + ")"
    same = (items["target"] == "") | (items["target"] == items["word"])
    items["item"] = ("word " + items["word"]).where(same, items["word"] + " → " + items["target"])
    # An item that few people answered can be far off by chance, so misses are weighed by n.
    weighed = items["miss"].abs() * items["n"].fillna(1) ** 0.5
    items = items.loc[weighed.sort_values(ascending=False, kind="stable").index]
    conditions = conditions.sort_values("miss", key=abs, ascending=False, kind="stable")
    shown = ["observed", "predicted", "miss"]
    tables = {
        "by_condition": conditions.reindex(columns=["condition", *shown, "rmse", "cv_bits"]),
        "by_item": items[["item", "condition", *shown, "n"]].head(LISTED),
    }
    return {
        "model": model,
        "panel": _miss_panel(model, items, conditions),
        "condition": conditions.iloc[0],
        "item": items.iloc[0],
        **{k: t.dropna(axis=1, how="all").rename(columns=HEADINGS) for k, t in tables.items()},
    }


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


def _miss_panel(model: Model, items: pd.DataFrame, conditions: pd.DataFrame) -> Figure:
    figure, ax = _panel(model.title, 2.4, LABELLED + 1)
    ax.axline((0, 0), slope=1, color=GREY, lw=0.8)
    size, alpha = (2, 0.5) if len(items) > 200 else (4, 0.75)
    ax.plot("predicted", "observed", "o", data=items, ms=size, mew=0, alpha=alpha, c=colour(model))
    ax.plot("predicted", "observed", "D", data=conditions, ms=4.5, mfc="none", mew=0.8, c=INK)
    values = items[["predicted", "observed"]].to_numpy()
    margin = 0.02 + 0.08 * (values.max() - values.min())
    limits = values.min() - margin, values.max() + margin
    ax.set(xlim=limits, ylim=limits, xlabel="Predicted accuracy", ylabel="People's accuracy")
    named = items.head(LABELLED)
    texts = [_cut(item, 26) for item in named["item"]]
    if len(conditions) > 1:
        texts = [f"{text}, in {c}" for text, c in zip(texts, named["condition"], strict=True)]
        texts.append(f"All of {conditions['condition'].iloc[0]}")
        named = pd.concat([named, conditions.head(1)])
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
        height = LINE * (LABELLED + 0.3 - i) / figure.get_figheight()
        figure.text(0.04, height, f"{i + 1}  {_cut(text, 48)}", size=8.5)
    return figure


def _curve_panel(condition: object, rows: pd.DataFrame, leaders: Sequence[Model]) -> Figure:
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


def _after_guesses(rows: pd.DataFrame, models: Mapping[str, Model]) -> pd.DataFrame:
    if rows.empty or not (rows["model"] == "").any():
        return pd.DataFrame()
    interval = ("\n" + spans(rows["low"], rows["high"], 2)).fillna("")
    cells = rows.assign(text=rows["mean"].map("{:.2f}".format) + interval)
    table = cells.pivot(index="model", columns="after", values="text").reindex(["", *models])
    table = table.rename(columns="After a {} guess".format)
    table.index = pd.Index(["People", *(model.title for model in models.values())], name="Learner")
    return table.reset_index()


def _design(comparison: Comparison) -> pd.DataFrame:
    items = comparison.data.items()
    items["chance"] = 1 / items["alternatives"].astype(float)
    tests = items.groupby("condition").agg({"n": "max", "chance": "mean", "observed": "mean"})
    tests = tests.reindex([c.name for c in comparison.data])
    folds = {
        name: fold
        for parts in comparison.folds[:1]
        for fold, part in enumerate(parts, 1)
        for name in part.conditions or ()
    }
    return pd.DataFrame(
        {
            "Condition": c.name,
            "Words × objects": trial_size(c),
            "Trials": len(c.trials),
            "People": len(c.people) or row.n,
            "Test items": len(c.tests) or None,
            "Chance": row.chance,
            "Accuracy": row.observed,
            "Fold": folds.get(c.name),
        }
        for c, row in zip(comparison.data, tests.itertuples(), strict=True)
    )


def _cut(text: str, width: int = 18) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"
