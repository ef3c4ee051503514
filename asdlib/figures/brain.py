"""Edges inside the brain: still views, and files for BrainNet Viewer."""

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from nilearn.datasets import load_fsaverage
from nilearn.surface import InMemoryMesh

from asdlib.figures.connectogram import add_key, lobe_colours, sign_style
from asdlib.figures.style import GREY, panels, styled

AXES = ["x", "y", "z"]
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


def hemispheres() -> list[InMemoryMesh]:
    """The cortical surface in MNI mm. nilearn's own plots recentre it, leaving nodes outside."""
    return list(load_fsaverage("fsaverage5")["pial"].parts.values())


@styled
def brain_views(edges: pd.DataFrame, regions: pd.DataFrame, cases: str = "autism") -> Figure:
    """Figure 5: `edges` in a pale cortical surface, from three sides."""
    triangles = np.vstack([part.coordinates[part.faces] for part in hemispheres()])
    degree = adjacency(edges, len(regions)).sum(axis=0)
    colours, shown = lobe_colours(regions), regions[degree > 0]
    figure, every = panels(3, 3.4, width_ratios=[1.25, 1, 1.25])
    for axes, (title, view) in zip(every, VIEWS.items(), strict=True):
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
        axes.set(aspect="equal", ylim=(-108, 75) if title == "From above" else (-78, 105))
        axes.margins(x=0.01)
        axes.set_title(title, loc="center")
        axes.axis("off")
    add_key(figure, colours, cases)
    return figure


def _shaded(triangles: np.ndarray) -> PolyCollection:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    facing = np.abs(normals[:, 2]) / np.linalg.norm(normals, axis=1).clip(1e-9)
    far_to_near = np.argsort(triangles[:, :, 2].mean(axis=1))
    greys = np.repeat(0.74 + 0.23 * facing[far_to_near, None], 3, axis=1)
    return PolyCollection(
        list(triangles[far_to_near, :, :2]), facecolors=greys, edgecolors="face", linewidths=0.2
    )


def brainnet_files(edges: pd.DataFrame, regions: pd.DataFrame) -> dict[str, str]:
    """The text of BrainNet Viewer's `.node` and `.edge` files: colour by lobe, size by degree."""
    matrix = adjacency(edges, len(regions)).astype(int)
    nodes = regions[AXES].assign(
        colour=pd.factorize(regions["lobe"])[0] + 1,
        size=matrix.sum(axis=0),
        label=regions["name"].str.replace(r"\s", "_", regex=True),
    )
    tables = {".node": nodes, ".edge": pd.DataFrame(matrix)}
    return {
        suffix: table.to_csv(sep="\t", header=False, index=False, lineterminator="\n")
        for suffix, table in tables.items()
    }
