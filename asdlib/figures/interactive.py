"""Figure 2 with hover values and a switch between the protocols."""

import pandas as pd
import plotly.graph_objects as go

from asdlib.figures.style import look

SYMBOLS = ("circle", "square", "triangle-up", "diamond", "triangle-down")


def interactive_sweeps(sweep: pd.DataFrame) -> str:
    """A self-contained HTML page. Every hover gives the other protocol's figure too."""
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
    return figure.to_html(div_id="sweep", config={"displayModeBar": False}, default_height="96vh")
