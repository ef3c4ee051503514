"""Counts of edges beside what chance would give."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from asdlib.figures.style import BLUE, GREY, INK, PALE, SKY, legend_below, panels, styled


@styled
def counts(anatomy: pd.DataFrame, kinds: list[str]) -> Figure:
    """Figures 4 and 6: a panel of bars for each kind of category, with chance ranges."""
    figure, every = panels(len(kinds), 3.1)
    for axes, kind in zip(every, kinds, strict=True):
        rows = anatomy[anatomy["kind"] == kind]
        y = np.arange(len(rows))
        axes.barh(y, rows["edges"], 0.65, color=SKY, label="selected edges")
        axes.hlines(
            y,
            rows["low"],
            rows["high"],
            color=INK,
            linewidth=1.2,
            label="95% range of random edges",
        )
        axes.plot(rows["expected"], y, "D", color=INK, label="their mean")
        axes.set_yticks(y, rows["category"])
        axes.set(xlabel="edges", ylim=(len(rows) - 0.5, -0.5), title=kind if len(kinds) > 1 else "")
        axes.locator_params(axis="x", integer=True)
    legend_below(figure, every[0])
    return figure


@styled
def recurrence(table: pd.DataFrame) -> Figure:
    """How many edges recur across folds, under real and under shuffled labels."""
    figure, (axes,) = panels(height=3.5)
    real, shuffled = (
        table[table["labels"] == labels].groupby("min_folds")["edges"]
        for labels in ("real", "shuffled")
    )
    axes.fill_between(
        list(shuffled.groups),
        shuffled.min(),
        shuffled.max(),
        color=PALE,
        label="shuffled labels, range",
    )
    axes.plot(shuffled.mean(), color=GREY, linestyle="--", label="shuffled labels, mean")
    axes.plot(real.mean(), color=BLUE, marker="o", label="real labels, mean")
    axes.set_yscale("symlog", linthresh=1)
    ticks = [1, 3, 10, 30, 100, 300, 1000]
    axes.set_yticks(
        [tick for tick in ticks if tick <= table["edges"].max()],
        labels=[str(tick) for tick in ticks if tick <= table["edges"].max()],
    )
    axes.set(
        xlabel="selected in at least this many folds", ylabel="edges", xticks=list(real.groups)
    )
    legend_below(figure, axes)
    return figure
