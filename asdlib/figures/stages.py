"""Pictures of the data and of each stage's inner workings."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from asdlib.figures.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PALE,
    legend_below,
    look,
    panels,
    styled,
)


@styled
def site_counts(counts: pd.DataFrame) -> Figure:
    """Subjects at each site (rows) in each group (columns), the largest site first."""
    counts = counts.loc[counts.sum(axis=1).sort_values(ascending=False).index]
    figure, (axes,) = panels(height=3.4)
    for position, group in enumerate(counts):
        x = np.arange(len(counts)) + 0.4 * position - 0.2
        axes.bar(x, counts[group], 0.4, label=str(group), color=(ORANGE, BLUE)[position])
    axes.set_xticks(
        range(len(counts)), counts.index, rotation=45, ha="right", rotation_mode="anchor"
    )
    axes.set_ylabel("subjects")
    legend_below(figure, axes)
    return figure


@styled
def series_and_matrix(series: np.ndarray, matrix: np.ndarray, names: pd.Series) -> Figure:
    """A few regions' signals beside the correlation matrix of them all."""
    figure, (left, right) = panels(2, 3.4)
    shown = np.r_[0:2, np.linspace(2, len(names) - 1, 5).astype(int)[1:]]
    for row, region in enumerate(shown):
        signal = series[:, region] - series[:, region].mean()
        left.plot(row - signal / (2.2 * np.abs(signal).max() or 1), color=BLUE, linewidth=0.9)
    left.set_yticks(range(len(shown)), names.iloc[shown], fontsize=8)
    left.set(xlabel="time point", ylim=(len(shown) - 0.5, -0.5), title="Signals")
    image = right.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1)
    right.set(xlabel="region", ylabel="region", title="Correlations")
    figure.colorbar(image, shrink=0.8, label="Pearson r")
    return figure


@styled
def losses(history: pd.DataFrame) -> Figure:
    """Each column of a training history against the epoch."""
    figure, every = panels(len(history.columns), 2.8)
    for axes, column in zip(every, history, strict=True):
        axes.plot(history[column], color=BLUE)
        axes.set(xlabel="epoch", ylabel=str(column), ylim=(0, None))
    return figure


@styled
def codes(parts: dict[str, tuple[np.ndarray, np.ndarray]], group_names: tuple[str, str]) -> Figure:
    """The first two code units, one panel for each (codes, labels)."""
    figure, every = panels(len(parts), 3.6, sharex=True, sharey=True)
    for axes, (title, (values, y)) in zip(every, parts.items(), strict=True):
        for label, name in enumerate(group_names):
            axes.scatter(
                values[y == label, 0],
                values[y == label, 1],
                s=14,
                alpha=0.65,
                linewidths=0,
                label=name,
                **look(name, label),
            )
        axes.set(title=title, xlabel="code unit 1", xticks=[-1, 0, 1], yticks=[-1, 0, 1])
    every[0].set_ylabel("code unit 2")
    legend_below(figure, every[0])
    return figure


@styled
def weight_norms(scores: dict[str, np.ndarray]) -> Figure:
    """Each student's edge norms, sorted from the largest."""
    figure, (axes,) = panels(height=3.2)
    for position, (name, values) in enumerate(scores.items()):
        norms = np.sqrt(np.sort(values)[::-1])
        axes.plot(
            np.arange(len(norms)) + 1,
            norms,
            label=name,
            color=look(name, position)["color"],
            linestyle=["-", "--", ":"][position % 3],
        )
    axes.set(xlabel="rank of the edge", ylabel="norm of its weights", ylim=(0, None))
    legend_below(figure, axes)
    return figure


@styled
def three_stages() -> Figure:
    """Figure 1: what each stage takes, does and hands on."""
    figure, (axes,) = panels(height=3.1)
    axes.set(xlim=(0, 30), ylim=(0, 12))
    axes.axis("off")
    stages = [
        (
            "1  Teacher",
            BLUE,
            [5, 4.2, 3.3, 2.4, 1.6, 1],
            "learns the diagnosis\nfrom all edges",
            "codes",
        ),
        (
            "2  Student",
            ORANGE,
            [5, 2.6, 1],
            "copies the codes, and pays\nfor each edge that it uses",
            "ranking",
        ),
        (
            "3  Forward selection",
            GREEN,
            [1, 1.8, 2.6, 3.4, 4.2, 5],
            "adds edges in ranked order\nand keeps the best count",
            "",
        ),
    ]
    for k, (title, colour, heights, text, product) in enumerate(stages):
        left = 0.35 + 10.85 * k
        axes.add_patch(
            FancyBboxPatch(
                (left, 0.5), 7.6, 11, boxstyle="round,pad=0.2", facecolor="white", edgecolor=GREY
            )
        )
        axes.text(left + 3.8, 10.5, title, ha="center", va="center", weight="bold")
        x = left + 3.8 + np.linspace(-2.6, 2.6, len(heights))
        half = np.array(heights) / 2
        if product:
            axes.fill_between(x, 6.4 - half, 6.4 + half, color=PALE, linewidth=0)
        axes.bar(x, heights, 0.55, bottom=6.4 - half if product else 3.9, color=colour)
        axes.text(left + 3.8, 2, text, ha="center", va="center", fontsize=9)
        if product:
            axes.annotate(
                "",
                (left + 10.55, 6.4),
                (left + 7.9, 6.4),
                arrowprops={"arrowstyle": "-|>", "color": INK},
            )
            axes.text(left + 9.22, 6.9, product, ha="center", fontsize=9)
    return figure
