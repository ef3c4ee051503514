"""Edges inside the brain: still views, and files for BrainNet Viewer."""

from html import escape

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from asdlib.plotting.connectogram import add_key, lobe_colours, sign_style
from asdlib.plotting.names import shorten
from asdlib.plotting.style import GREY, literal_text

AXES = ["x", "y", "z"]
NAMES_A_SIDE = 50
# Rows: the page's rightward, upward and toward-the-reader directions, in MNI space.
VIEWS = {
    "From the left": np.array([[0, -1, 0], [0, 0, 1], [-1, 0, 0]]),
    "From above": np.eye(3),
    "From the right": np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
}


def adjacency(edges: pd.DataFrame, n_regions: int) -> np.ndarray:
    """The symmetric matrix with 1 at `edges` and zeros elsewhere."""
    matrix = np.zeros((n_regions, n_regions))
    matrix[edges["i"], edges["j"]] = 1
    return matrix + matrix.T


def hemispheres() -> list:
    """The cortical surface in MNI mm. nilearn's own plots recentre it, leaving nodes outside."""
    from nilearn.datasets import load_fsaverage

    return list(load_fsaverage("fsaverage5")["pial"].parts.values())


@literal_text
def brain_views(edges: pd.DataFrame, regions: pd.DataFrame, cases: str = "autism") -> Figure:
    """Draw edges in a pale cortex from three sides, and name their regions in the view from above.

    Parameters
    ----------
    edges, regions, cases
        As for `connectogram`. `regions` needs `x`, `y` and `z`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    triangles = np.vstack([part.coordinates[part.faces] for part in hemispheres()])
    degree = adjacency(edges, len(regions)).sum(axis=0)
    colours, shown = lobe_colours(regions), regions[degree > 0]
    figure = plt.figure(figsize=(6.6, 8.4), layout="constrained")
    mosaic = [["From above", "From above"], ["From the left", "From the right"]]
    every = figure.subplot_mosaic(mosaic, height_ratios=[2.3, 1])  # type: ignore[arg-type]
    for title, view in VIEWS.items():
        axes = every[title]
        axes.add_collection(_shaded(triangles @ view.T))
        nodes = regions[AXES].to_numpy(float) @ view.T
        for edge in edges.itertuples():
            axes.plot(*nodes[[edge.i, edge.j], :2].T, linewidth=0.9, **sign_style(edge.effect_size))
        fill = shown["lobe"].map(colours) if colours else GREY
        axes.scatter(
            nodes[degree > 0, 0],
            nodes[degree > 0, 1],
            s=12 + 7 * degree[degree > 0],
            c=fill,
            edgecolors="white",
            linewidths=0.5,
            zorder=3,
        )
        axes.set(aspect="equal", ylim=(-130, 95) if title == "From above" else (-55, 85))
        axes.margins(x=0.01)
        axes.set_title(title, loc="center")
        axes.axis("off")
    _name_nodes(every["From above"], shown)
    add_key(figure, colours, cases)
    return figure


def _name_nodes(axes: Axes, nodes: pd.DataFrame) -> None:
    """List the names down both margins, each with a line to its node."""
    across = nodes.sort_values("x", kind="stable")
    n_left = np.clip((across["x"] < 0).sum(), len(nodes) - NAMES_A_SIDE, NAMES_A_SIDE)
    n_left = len(nodes) // 2 if len(nodes) > 2 * NAMES_A_SIDE else n_left
    for side, half in ((-1, across[:n_left]), (1, across[n_left:])):
        reach = min(110, 5 * len(half))
        heights = np.linspace(-17 - reach, -17 + reach, len(half))
        look: dict = {"ha": "left" if side > 0 else "right", "va": "center"}
        size = min(8, 340 / max(len(half), 1))
        for height, node in zip(heights, half.sort_values("y").to_dict("records"), strict=True):
            axes.plot([node["x"], 78 * side], [node["y"], height], color=GREY, lw=0.35, zorder=1.5)
            axes.text(80 * side, height, shorten(node["name"], 22), size=size, **look)
    axes.set_xlim(-148, 148)


def _shaded(triangles: np.ndarray) -> PolyCollection:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    facing = normals[:, 2] / np.linalg.norm(normals, axis=1).clip(1e-9)
    far_to_near = np.argsort(triangles[:, :, 2].mean(axis=1))
    far_to_near = far_to_near[facing[far_to_near] > 0]  # the rest are hidden
    greys = np.repeat(0.74 + 0.23 * facing[far_to_near, None], 3, axis=1)
    return PolyCollection(
        triangles[far_to_near, :, :2],  # type: ignore[arg-type]  # an array is faster than a list
        facecolors=greys,
        edgecolors="face",
        rasterized=True,
        linewidths=0.2,
    )


def rotatable_view(edges: pd.DataFrame, regions: pd.DataFrame) -> str:
    """An HTML page with edges in a translucent brain that turns. Needs plotly.

    Parameters
    ----------
    edges, regions : DataFrame
        As for `brain_views`. `regions` needs `lobe` too.

    Returns
    -------
    str
    """
    import plotly.graph_objects as go

    figure = go.Figure()
    for mesh in hemispheres():
        arrays = dict(zip("xyzijk", [*mesh.coordinates.T, *mesh.faces.T], strict=True))
        figure.add_mesh3d(**arrays, color="grey", opacity=0.1, hoverinfo="skip")
    for edge in edges.itertuples():
        line = {"color": sign_style(edge.effect_size)["color"], "width": 5}
        ends = regions.loc[[edge.i, edge.j], AXES].to_dict("list")
        figure.add_scatter3d(**ends, mode="lines", line=line, hoverinfo="skip")
    nodes = regions[regions.index.isin([*edges["i"], *edges["j"]])]
    marker = {"size": 5, "color": nodes["lobe"].map(lobe_colours(regions)).tolist()}
    figure.add_scatter3d(**nodes[AXES].to_dict("list"), mode="markers", marker=marker)
    # The surface would take the pointer from a marker. Annotations lie in front of the whole scene.
    blank = {"text": " ", "showarrow": False, "width": 10, "height": 10, "borderpad": 0}
    names = [
        blank | {axis: node[axis] for axis in AXES} | {"hovertext": escape(node["name"])}
        for node in nodes.to_dict("records")
    ]
    scene = {f"{axis}axis": {"visible": False} for axis in AXES}
    camera = {"eye": {"x": -1.5, "y": 0.5, "z": 0.55}}
    figure.update_layout(
        scene=scene | {"aspectmode": "data", "camera": camera, "annotations": names},
        hovermode=False,
        showlegend=False,
        margin=dict.fromkeys("lrtb", 0),
    )
    return figure.to_html(div_id="figure", config={"displayModeBar": False}, default_height="96vh")


def brainnet_files(edges: pd.DataFrame, regions: pd.DataFrame) -> dict[str, str]:
    """BrainNet Viewer's two files: colour by lobe, size by degree.

    Parameters
    ----------
    edges, regions : DataFrame
        As for `brain_views`.

    Returns
    -------
    dict of str to str
        The text of the ".node" and of the ".edge" file.
    """
    matrix = adjacency(edges, len(regions)).astype(int)
    nodes = regions[AXES].assign(
        colour=pd.factorize(regions["lobe"])[0] + 1 if "lobe" in regions else 1,
        size=matrix.sum(axis=0),
        label=regions["name"].str.replace(r"\s", "_", regex=True),
    )
    tables = {".node": nodes, ".edge": pd.DataFrame(matrix)}
    return {
        suffix: table.to_csv(sep="\t", header=False, index=False, lineterminator="\n")
        for suffix, table in tables.items()
    }
