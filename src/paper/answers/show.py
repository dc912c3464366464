"""The figures and tables of the chapter on individual answers, and of its appendix."""

from collections.abc import Mapping
from types import SimpleNamespace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from paper.answers.entrants import OURS
from paper.answers.findings import INTERVAL, TESTS
from paper.answers.history import PASTS
from paper.answers.results import SHOWN, Scores
from paper.page import with_numbers
from wordlearn.display.marks import add_legend, colour, draw_intervals, label_ends, name_rows, spans
from wordlearn.display.theme import BLUE, GREEN, GREY, INK, PEOPLE, PURPLE, SKY, VERMILION, WIDTH
from wordlearn.evidence.ranking import Ranking
from wordlearn.models import MODELS, competing
from wordlearn.models.chance import CHANCES
from wordlearn.models.definition import Scene, Size

SHORT_PASTS = ["Never\nwith it", "Seen, not\npicked", "Earlier\nanswer", "Last\nanswer"]
LETTERS = "ABCDEFGHI"  # the samples, as column headings
OBJECTS = ["dog", "cup", "hat", "key"]
# A word, the objects in view, and the answer.
EXAMPLE = [
    ("bosa", "dog cup hat", "dog"),
    ("bosa", "cup hat key", "cup"),
    ("bosa", "dog cup key", "cup"),
    ("manu", "cup hat key", "cup"),
]


def _points(ax: Axes, x: object, rows: pd.DataFrame, ink: str, line: str = "-") -> None:
    mean, low, high = rows[INTERVAL].to_numpy(float).T
    ax.errorbar(x, mean, [mean - low, high - mean], fmt="o", ls=line, color=ink, ms=4, lw=1.2)  # type: ignore[arg-type]


def _by_past(ax: Axes) -> None:
    ax.axhline(1, color=GREY, lw=0.8, ls=":")
    ax.set_xticks(range(len(PASTS)), SHORT_PASTS)
    ax.set(ylabel="Choices ÷ chance", xlim=(-0.3, 3.3))


def people_figure(people: Mapping[str, pd.DataFrame]) -> Figure:
    figure = Figure(figsize=(WIDTH, 2.6))
    past, delay, age = figure.subplots(1, 3, width_ratios=[2, 1, 1])
    samples = people["past"].groupby("sample", sort=False)
    for k, (ink, (name, rows)) in enumerate(
        zip([INK, SKY, VERMILION, PURPLE], samples, strict=True)
    ):
        _points(past, rows["past"].map(PASTS.index) + 0.08 * (k - 1.5), rows, ink, "")
        past.text(0.03, 0.92 - 0.09 * k, name.split()[0], color=ink, transform=past.transAxes)
    _by_past(past)
    past.set_title("An object's past with the word", loc="left")
    for ax, by in ((delay, "delay"), (age, "age")):
        for kind, rows in people[by].groupby("kind"):
            _points(ax, range(len(rows)), rows, PEOPLE, "-" if kind == "Same" else "--")
            ax.set_xticks(range(len(rows)), rows[by])
            ax.text(0.7, rows["low"].iloc[:2].min() - 0.08, kind, ha="center")
        ax.set(ylim=(0.2, 1.02), xlim=(-0.3, 3.3))
    delay.axhline(np.mean(1 / people["objects"]["objects"]), color=GREY, lw=0.8, ls=":")
    age.axhline(0.5, color=GREY, lw=0.8, ls=":")
    delay.set(xlabel="Trials later", ylabel="Old object chosen")
    age.set(xlabel="Years")
    delay.set_title("Delay", loc="left")
    age.set_title("Age", loc="left")
    shown = {by: people[by] for by in ("past", "delay", "age")}
    return with_numbers(figure, pd.concat(shown, names=["panel", None]).reset_index(0))


def example_strengths(values: Mapping[str, float]) -> pd.DataFrame:
    """The links of *bosa* before the `EXAMPLE` and after each trial, by the model's own steps."""
    p, none = SimpleNamespace(**{**values, "distraction": 0.0}), np.zeros(1, np.uint64)
    memory = competing.start(Size(2, len(OBJECTS), len(EXAMPLE), 0, len(OBJECTS), none), p)
    rows = [memory.M[0].copy()]
    for time, (word, shown, answer) in enumerate(EXAMPLE):
        words, objects = np.array([int(word != "bosa")]), list(map(OBJECTS.index, shown.split()))
        given, picks = np.array([shown.split().index(answer)]), np.zeros(1, int)
        scene = Scene(words, np.array(objects), time, none, picks, given, np.zeros(CHANCES + 1))
        competing.learn(memory, scene, p)
        rows.append(memory.M[0].copy())
    return pd.DataFrame(rows, columns=OBJECTS).rename_axis("trial")


def mechanism_figure(values: Mapping[str, float]) -> Figure:
    figure, strengths = Figure(figsize=(WIDTH, 2.5)), example_strengths(values)
    ax, inks = figure.subplots(), dict(zip(OBJECTS, [VERMILION, GREEN, BLUE, GREY], strict=True))
    for name, ink in inks.items():
        ax.plot(strengths[name], "o-", color=ink, ms=4)
    notes = [
        ("dog", "The answer\nis stored"),
        ("dog", "Absent:\ndisconfirmed"),
        ("dog", "Passed over:\noverwritten"),
        ("cup", "Taken by another\nword: overwritten"),
    ]
    for trial, (name, text) in enumerate(notes, 1):
        place = trial, strengths.loc[trial, name]
        shift = 0, 7 if trial % 2 else -24
        ax.annotate(text, place, shift, textcoords="offset points", ha="center", size=8)
    said = [f"“{w}”\n{shown.replace(' ', ', ')}\nanswers {o}" for w, shown, o in EXAMPLE]
    ax.set_xticks(strengths.index, ["Start", *said])
    ax.set(ylabel="Strength with “bosa”", xlim=(-0.1, 4.45), ylim=(0, None))
    label_ends(ax, [(name, strengths[name].iloc[-1], ink) for name, ink in inks.items()], 0.08)
    return with_numbers(figure, strengths)


def contest_figure(found: Scores) -> Figure:
    within, between = (
        found.means(found.bits[test], "laboratory") for test in ("within", "between")
    )
    names = within.loc[between.index].mean(axis=1).sort_values().index
    shown, ends = (
        [found.models[n] for n in names],
        found.means(found.people[["trees", "chance"]], "laboratory"),
    )
    figure, tables = Figure(figsize=(WIDTH, 5.0)), {}
    for ax, group in zip(figure.subplots(1, 4, sharey=True), within, strict=True):
        who = found.people["laboratory"] == group
        rows = pd.DataFrame(
            [found.interval(found.bits["within"][n], who) for n in names], names, INTERVAL
        )
        draw_intervals(ax, rows, shown)
        abroad = between.loc[names, group]
        ax.scatter(abroad, range(len(names)), 22, "none", edgecolors=list(map(colour, shown)))
        for end, line in (("trees", "-"), ("chance", ":")):
            ax.axvline(ends.loc[end, group], color=INK, lw=0.8, ls=line)
        ax.set_title(group, loc="left")
        ax.grid(False)
        ax.grid(axis="y", lw=0.4)
        ax.locator_params("x", nbins=3)
        name_rows(ax, shown, [OURS.name])
        tables[group] = rows.assign(between_laboratories=abroad, **ends[group])
    figure.axes[0].set_yticklabels([model.title for model in shown])
    figure.supxlabel("Held-out bits an answer (lower is better)", size=9)
    key = [
        Line2D([], [], color=INK, marker="o", ls="", label="Within samples"),
        Line2D([], [], color=INK, marker="o", mfc="none", ls="", label="Between laboratories"),
        Line2D([], [], color=INK, lw=0.8, label="Trees"),
        Line2D([], [], color=INK, lw=0.8, ls=":", label="Chance"),
    ]
    add_legend(figure, shown, key)
    return with_numbers(figure, pd.concat(tables, names=["laboratory", "model"]))


def deciding_figure(
    people: Mapping[str, pd.DataFrame], models: Mapping[str, pd.DataFrame]
) -> Figure:
    figure = Figure(figsize=(WIDTH, 4.4))
    (past, after), (old, new) = figure.subplots(2, 2)
    free = models["Zettersten adults"]
    pasts = people["past"].query("sample == 'Zettersten adults'")
    panels = [(past, range(4), pasts, free.query("series == 'past'"), "")]
    for guess, rows in people["exposure"].groupby("after"):
        own = free[(free["series"] == guess) & (free["x"] <= rows["exposure"].max())]
        panels.append((after, rows["exposure"], rows, own, f"After a {guess} guess"))
    for kind, rows in people["objects"].groupby("kind"):
        ax, own = (new, 2) if kind == "New label" else (old, 1)
        predicted = models[f"Yurovsky adults {own}"]
        panels.append((ax, rows["objects"], rows, predicted[predicted["kind"] == kind], kind))
    numbers = []
    for ax, x, rows, predicted, label in panels:
        line = "--" if label in ("Switch", "After a wrong guess") else "-"
        lines = {
            name: predicted.loc[predicted["model"] == name, "value"].to_numpy() for name in SHOWN
        }
        for name, values in lines.items():
            ax.plot(x, values, line, color=colour(MODELS[name]), lw=1.6)
        _points(ax, x, rows, PEOPLE, "")
        numbers.append(rows[INTERVAL].assign(series=label or "Past", x=list(x), **lines))
    _by_past(past)
    after.set(xlabel="Hearing of the word", ylabel="Correct", ylim=(0.15, 0.8), xticks=range(2, 7))
    sizes = people["objects"]["objects"].unique()
    for ax in (old, new):
        ax.plot(sizes, 1 / sizes, color=GREY, lw=0.8, ls=":")
        ax.set(
            xlabel="Objects on the trial", ylabel="Old object chosen", xticks=sizes, ylim=(0, None)
        )
    old.set_ylim(0, 1.05)
    headings = [
        "An object's past",
        "After a right (solid) or wrong (dashed) guess",
        "Same (solid) and Switch (dashed) probes",
        "Probes with a new word",
    ]
    for ax, heading in zip(figure.axes, headings, strict=True):
        ax.set_title(heading, loc="left")
    key = [Line2D([], [], color=colour(MODELS[name]), label=MODELS[name].title) for name in SHOWN]
    key.insert(0, Line2D([], [], color=PEOPLE, marker="o", ms=4, ls="", label="People"))
    figure.legend(handles=key, loc="outside upper center", ncols=4)
    return with_numbers(figure, pd.concat(numbers, ignore_index=True))


def _with_span(rows: pd.DataFrame) -> pd.Series:
    means = rows["mean"].map("{:z.3f} ".format).str.replace("-", "−")
    return means + spans(rows["low"], rows["high"])


def lead_table(leads: pd.DataFrame) -> pd.DataFrame:
    cells = _with_span(leads).unstack(0).loc[leads.index.unique("laboratory"), list(TESTS)]
    return cells.rename(columns=TESTS).rename_axis("Laboratory").reset_index()


def ablation_table(costs: pd.DataFrame) -> pd.DataFrame:
    stages, parts = zip(*costs.index.str.split("/"), strict=True)
    stage = pd.Series(stages, costs.index)
    left = pd.DataFrame({"Part removed": parts, "From": stage.str.lower()})
    return (
        left.join(costs.drop(columns=INTERVAL).round(3) + 0.0)
        .assign(All=_with_span(costs))
        .reset_index(drop=True)
    )


def sample_table(found: Scores) -> pd.DataFrame:
    people = found.people.assign(log=found.people.index.str.partition("/").get_level_values(0))
    samples = people.groupby("sample", sort=False)
    return pd.DataFrame(
        {
            "Sample": [f"{k}. {name}" for k, (name, _) in zip(LETTERS, samples, strict=True)],
            "Data set": "`" + samples["log"].first() + "`",
            "Laboratory": samples["laboratory"].first(),
            "People": samples.size(),
            "Scored answers": samples["answers"].sum(),
        }
    ).reset_index(drop=True)


def within_table(found: Scores) -> pd.DataFrame:
    bits = found.bits["within"]
    ordered = bits[bits.sum().sort_values().index].rename(columns=lambda n: found.models[n].title)
    ends = found.people[["trees", "chance"]].rename(columns=str.capitalize)
    means = found.means(pd.concat([ends["Trees"], ordered, ends["Chance"]], axis=1))
    return means.set_axis(list(LETTERS), axis=1).reset_index(names="Model")


def between_table(found: Scores) -> pd.DataFrame:
    between, level = (found.means(found.bits[test], "laboratory") for test in ("between", "level"))
    cells = between.map("{:.3f}".format) + " / " + level.map("{:.3f}".format)
    cells = cells.loc[between.mean(axis=1).sort_values().index]
    return cells.rename(lambda name: found.models[name].title).reset_index(names="Model")


def leaderboard_table(standings: pd.DataFrame, found: Scores) -> pd.DataFrame:
    headings = {"cv_bits": "Within", "cv_bits_between": "Between", "cv_loss": "Benchmark"}
    gaps = standings[["behind", "behind_low", "behind_high"]].set_axis(INTERVAL, axis=1)
    table = standings[list(headings)].rename(columns=headings).assign(Behind=_with_span(gaps))
    table.insert(0, "Model", [found.models[name].title for name in standings["model"]])
    return table


def rule_table(ruled: pd.DataFrame) -> pd.DataFrame:
    cells = ruled["bits"].unstack().loc[ruled.index.unique("learner"), ruled.index.unique("rule")]
    cells["Behind ours"] = _with_span(ruled.xs("Best", level="rule"))
    return cells.rename(lambda name: MODELS[name].title).reset_index(names="Learner")


def parameter_table(fits: Mapping[str, Mapping[str, float]], recovery: pd.Series) -> pd.DataFrame:
    names = pd.Series({name: f"{p.symbol} `{name}`" for name, p in OURS.free.items()})
    return pd.DataFrame({"Parameter": names, **fits, "Recovery": recovery}, names.index)


def benchmark_table(ranking: Ranking) -> pd.DataFrame:
    losses, rows = ranking.table["cv_loss"], []
    for name in (name for name in ranking.models if "+" in name):
        learner = name.partition("+")[0]
        excess = ranking.difference(name, OURS.name)
        rows.append((MODELS[learner].title, losses[learner], losses[name], *excess))
    table = pd.DataFrame(rows, columns=["Learner", "Own rule", "Richer rule", *INTERVAL])
    return table.assign(**{"Behind ours": _with_span(table)}).drop(columns=INTERVAL)
