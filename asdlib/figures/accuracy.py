"""Accuracy against the number of edges, and accuracies with their intervals."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from asdlib.figures.style import (
    GREY,
    INK,
    PALE,
    edge_count_axis,
    legend_below,
    look,
    panels,
    styled,
)

CHANCE = 0.5


def _draw_curves(axes: Axes, table: pd.DataFrame, by: str, rate: str, band: bool = False) -> None:
    for position, (name, rows) in enumerate(table.groupby(by, sort=False)):
        rows, style = rows.sort_values("n_features"), look(name, position)
        axes.plot(
            rows["n_features"], rows[rate], label=str(name), linewidth=1.4, markersize=3.5, **style
        )
        if band:
            bounds = rows[f"{rate}_low"], rows[f"{rate}_high"]
            axes.fill_between(
                rows["n_features"], *bounds, color=style["color"], alpha=0.13, linewidth=0
            )
    axes.axhline(CHANCE, color=GREY, linestyle=":", linewidth=1)
    edge_count_axis(axes)


@styled
def curves(table: pd.DataFrame, by: str, rate: str = "accuracy", band: bool = False) -> Figure:
    """One line per value of `by`, optionally with its 95% band."""
    figure, (axes,) = panels()
    _draw_curves(axes, table, by, rate, band)
    axes.set_ylabel(rate.replace("_", " "))
    legend_below(figure, axes)
    return figure


@styled
def protocols(sweep: pd.DataFrame, quoted: pd.Series, permutations: pd.DataFrame) -> Figure:
    """One classifier under both protocols, with the printed values and shuffled-label bands."""
    figure, (axes,) = panels(height=4.4)
    _draw_curves(axes, sweep, "protocol", "accuracy")
    axes.plot(
        quoted.index,
        quoted,
        linestyle="none",
        label="printed (quoted)",
        markersize=7,
        **look("printed (quoted)", 0),
    )
    for protocol, rows in permutations.query("count_rule == 'fixed'").groupby(
        "protocol", sort=False
    ):
        low, high = (rows.groupby("n_features")["accuracy"].quantile(q) for q in (0.025, 0.975))
        colour = look(protocol, 0)["color"]
        axes.fill_between(
            low.index,
            low,
            high,
            color=colour,
            alpha=0.17,
            linewidth=0,
            label=f"{protocol}, shuffled labels",
        )
    axes.set_ylabel("10-fold accuracy")
    legend_below(figure, axes, 3)
    return figure


@styled
def sweeps(sweep: pd.DataFrame, selected: tuple[int, int]) -> Figure:
    """Figure 2: every classifier under each protocol, with the paper's three regions marked."""
    figure, both = panels(2, 4.2, sharey=True)
    for axes, (protocol, rows) in zip(both, sweep.groupby("protocol", sort=False), strict=True):
        _draw_curves(axes, rows, "classifier", "accuracy")
        axes.axvspan(*selected, color=PALE, alpha=0.6, linewidth=0, zorder=0)
        axes.set_title(str(protocol))
        bounds = [rows["n_features"].min(), *selected, rows["n_features"].max()]
        for k, word in enumerate(("biased", "selected", "variance")):
            middle = np.sqrt(bounds[k] * bounds[k + 1])
            axes.text(
                middle,
                0.98,
                word,
                transform=axes.get_xaxis_transform(),
                ha="center",
                va="top",
                fontsize=9,
            )
    both[0].set(ylabel="10-fold accuracy", ylim=(None, sweep["accuracy"].max() + 0.05))
    legend_below(figure, both[0], 5)
    return figure


@styled
def forest(
    table: pd.DataFrame,
    label: str,
    by: str | None = None,
    value: str = "accuracy",
    reference: float = CHANCE,
    xlabel: str | None = None,
) -> Figure:
    """A row per value of `label`: a dot for each value of `by`, with its interval if it has one."""
    names = list(dict.fromkeys(table[label]))
    series = list(table.groupby(by, sort=False)) if by else [("nested", table)]
    figure, (axes,) = panels(height=1.1 + len(names) * (0.2 + 0.09 * len(series)))
    for position, (name, rows) in enumerate(series):
        y = rows[label].map(names.index) + 0.7 * ((position + 0.5) / len(series) - 0.5)
        style = look(name, position)
        if f"{value}_low" in rows:
            axes.hlines(
                y, rows[f"{value}_low"], rows[f"{value}_high"], color=style["color"], linewidth=1.3
            )
        axes.plot(rows[value], y, linestyle="none", label=str(name), markersize=5.5, **style)
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color=PALE, alpha=0.35, linewidth=0, zorder=0)
    axes.axvline(reference, color=GREY, linestyle=":", linewidth=1)
    axes.set_yticks(range(len(names)), [textwrap.fill(str(name), 44) for name in names])
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=xlabel or value.replace("_", " "))
    axes.tick_params(axis="y", length=0)
    if by:
        legend_below(figure, axes, 3 if len(series) > 4 else 4)
    return figure


@styled
def null_distribution(null: pd.Series, observed: float, xlabel: str) -> Figure:
    """Where the result lies among those from shuffled labels."""
    figure, (axes,) = panels(height=2.8)
    axes.hist(
        null,
        bins=min(20, max(5, len(null) // 2)),
        color=PALE,
        edgecolor=GREY,
        label="shuffled labels",
    )
    axes.axvline(observed, color=INK, linewidth=2, label="real labels")
    axes.set(xlabel=xlabel, ylabel="permutations")
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    legend_below(figure, axes)
    return figure


@styled
def printed_against_implied(rows: pd.DataFrame) -> Figure:
    """Each printed accuracy against the one that its own sensitivity and specificity imply."""
    figure, (axes,) = panels(height=4.2)
    axes.axline((0.5, 0.5), slope=1, color=GREY, linewidth=1)
    for position, (fits, name) in enumerate(
        [(True, "fits a confusion matrix"), (False, "fits none")]
    ):
        part = rows[rows["consistent"] == fits]
        axes.plot(
            part["implied_accuracy"],
            part["accuracy"],
            linestyle="none",
            label=name,
            **look(name, position),
        )
    axes.set(
        xlabel="accuracy implied by the printed sensitivity and specificity",
        ylabel="printed accuracy (quoted)",
    )
    legend_below(figure, axes)
    return figure
