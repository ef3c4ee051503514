"""Prose, figures, tables and downloads as notebook output. Text from data is always escaped."""

from base64 import b64encode
from html import escape
from io import BytesIO
from textwrap import dedent

import pandas as pd
from IPython.display import HTML, Markdown, display
from matplotlib.figure import Figure

from asdlib.figures.style import styled

DOTS_PER_INCH = 170


def say(markdown: str) -> None:
    """Show prose whose numbers were computed. Never pass it a user's text: use `paragraph`."""
    display(Markdown(dedent(markdown).strip()))


def paragraph(text: str, kind: str = "") -> None:
    """Show plain text, whatever characters it has."""
    display(HTML(f'<p class="{kind}">{escape(text)}</p>'))


@styled
def to_png(figure: Figure) -> bytes:
    buffer = BytesIO()
    figure.savefig(
        buffer,
        format="png",
        dpi=DOTS_PER_INCH,
        bbox_inches="tight",
        pad_inches=0.05,
        facecolor="white",
        metadata={"Software": None},
    )
    return buffer.getvalue()


def show(figure: Figure, title: str, what_to_see: str) -> None:
    """Show a figure. `title` says what is drawn, and is also its alternative text."""
    source = f"data:image/png;base64,{b64encode(to_png(figure)).decode()}"
    _figure(
        f'<img src="{source}" alt="{escape(title)}" style="width:100%;max-width:760px">',
        title,
        what_to_see,
    )


def embed(page: str, title: str, what_to_see: str) -> None:
    """Show a self-contained HTML page as a figure."""
    style = "width:100%;height:460px;border:0;background:white"
    _figure(
        f'<iframe srcdoc="{escape(page)}" title="{escape(title)}" style="{style}"></iframe>',
        title,
        what_to_see,
    )


def _figure(content: str, title: str, what_to_see: str) -> None:
    caption = f"<figcaption><strong>{escape(title)}</strong> {escape(what_to_see)}</figcaption>"
    display(HTML(f'<figure class="asdlib">{content}{caption}</figure>'))


def table(rows: pd.DataFrame, caption: str, decimals: int = 2) -> None:
    """Show a table, with its index as row headings unless that only counts rows."""
    labelled = rows.index.names != [None] or rows.index.dtype.kind not in "iu"
    flat = rows.rename_axis(columns=[None] * rows.columns.nlevels).rename_axis(
        index=[None] * rows.index.nlevels
    )
    wordy = any(isinstance(cell, str) and len(cell) > 28 for cell in flat.to_numpy().ravel())
    body = flat.to_html(
        index=labelled,
        na_rep="–",
        float_format=f"{{:.{decimals}f}}".format,
        border=0,
        classes="wordy" if wordy else None,
    )
    display(
        HTML(
            f'<div class="asdlib-table"><p class="caption">{escape(caption)}</p><div class="scroll"'
            f' tabindex="0">{body}</div></div>'
        )
    )


def offer(files: dict[str, str]) -> None:
    """Show download links for text made in the notebook, by file name."""
    links = [
        f'<a download="{escape(name)}"'
        f' href="data:text/plain;base64,{b64encode(text.encode()).decode()}">{escape(name)}</a>'
        for name, text in files.items()
    ]
    display(HTML(f"<p>Download: {', '.join(links)}</p>"))
