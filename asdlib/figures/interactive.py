"""Figures that respond to the pointer, each as a self-contained HTML page."""

import pandas as pd
import plotly.graph_objects as go

from asdlib.figures.brain import AXES, hemispheres
from asdlib.figures.connectogram import lobe_colours, sign_style
from asdlib.figures.style import look

SYMBOLS = ("circle", "square", "triangle-up", "diamond", "triangle-down")


def interactive_sweeps(sweep: pd.DataFrame) -> str:
    """Figure 2 with a switch between the protocols. Every hover gives both protocols' values."""
    wide = sweep.pivot(index=["classifier", "n_features"], columns="protocol", values="accuracy")
    figure, protocols = go.Figure(), ("nested", "published")
    for protocol in protocols:
        for position, name in enumerate(sweep["classifier"].unique()):
            rows = wide.loc[name]
            figure.add_scatter(
                x=rows.index.tolist(),
                y=rows[protocol].tolist(),
                customdata=rows[list(protocols)].to_numpy().tolist(),
                name=name,
                meta=protocol,
                mode="lines+markers",
                marker={"symbol": SYMBOLS[position], "color": look(name, position)["color"]},
                visible=protocol == "nested",
                hovertemplate=(
                    f"{name}, %{{x}} edges<br>nested %{{customdata[0]:.3f}}<br>published"
                    " %{customdata[1]:.3f}<extra></extra>"
                ),
            )
    buttons = [
        {
            "label": protocol,
            "method": "restyle",
            "args": [{"visible": [trace.meta == protocol for trace in figure.data]}],
        }
        for protocol in protocols
    ]
    figure.update_layout(
        template="simple_white",
        margin={"l": 55, "r": 10, "t": 50, "b": 45},
        xaxis={"type": "log", "title": "edges kept", "tickvals": [10, 30, 100, 300, 1000, 4000]},
        yaxis={"title": "10-fold accuracy", "range": [0.45, sweep["accuracy"].max() + 0.03]},
        updatemenus=[
            {
                "type": "buttons",
                "direction": "right",
                "buttons": buttons,
                "x": 0,
                "xanchor": "left",
                "y": 1.02,
                "yanchor": "bottom",
            }
        ],
    )
    return _as_page(figure)


def rotatable_view(edges: pd.DataFrame, regions: pd.DataFrame) -> str:
    """`edges` in a translucent brain that the reader can turn."""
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
    figure.add_scatter3d(
        **nodes[AXES].to_dict("list"),
        mode="markers",
        marker=marker,
        text=nodes["name"].tolist(),
        hoverinfo="text",
    )
    scene = {f"{axis}axis": {"visible": False} for axis in AXES}
    camera = {"eye": {"x": -1.35, "y": 0.45, "z": 0.5}}
    figure.update_layout(
        scene=scene | {"aspectmode": "data", "camera": camera},
        showlegend=False,
        margin=dict.fromkeys("lrtb", 0),
    )
    return _as_page(figure)


def _as_page(figure: go.Figure) -> str:
    return figure.to_html(div_id="figure", config={"displayModeBar": False}, default_height="96vh")
