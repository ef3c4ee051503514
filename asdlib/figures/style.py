"""One look for every figure. The colours are Okabe and Ito's, safe for colour-blind readers."""

from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
)
YELLOW, INK, GREY, PALE = "#F0E442", "#222222", "#767676", "#DDDDDD"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, INK, GREY)
MARKERS = "os^DvPXh"
# These mean the same thing in every figure.
FIXED = {"published": (VERMILION, "s"), "nested": (BLUE, "o"), "printed (quoted)": (INK, "x")}
WIDTH = 7.5  # inches
_SETTINGS: Any = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "lines.markersize": 4.5,
    "text.parse_math": False,  # a $ in a region's name is not a formula
}
styled = mpl.rc_context(_SETTINGS)


def look(name: object, position: int) -> dict[str, Any]:
    """Colour and marker of a series, so that it is told apart by shape too."""
    colour, marker = FIXED.get(str(name), (PALETTE[position % 8], MARKERS[position % 8]))
    return {"color": colour, "marker": marker}


def panels(columns: int = 1, height: float = 3.8, **sharing: Any) -> tuple[Figure, list[Axes]]:
    """A page-wide figure and its row of axes."""
    figure = Figure((WIDTH, height), layout="constrained")
    return figure, list(figure.subplots(1, columns, squeeze=False, **sharing)[0])


def legend_below(figure: Figure, axes: Axes, columns: int = 4) -> None:
    """The legend of `axes`, where it can cover no data."""
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns)


def edge_count_axis(axes: Axes) -> None:
    """A logarithmic axis of edge counts with plain labels."""
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    ticks = [tick for tick in (10, 30, 100, 300, 1000, 4000, 20_000) if low <= tick <= high]
    axes.set_xticks(ticks, map(str, ticks))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel("edges kept")
