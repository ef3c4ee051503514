"""What the notebooks use to put results on a page, in the book and in JupyterLab alike."""

from asdlib.pages.display import embed, offer, say, show, table
from asdlib.pages.numbers import pick, with_interval, with_intervals
from asdlib.pages.results import live_cohort, open_results

__all__ = [
    "embed",
    "live_cohort",
    "offer",
    "open_results",
    "pick",
    "say",
    "show",
    "table",
    "with_interval",
    "with_intervals",
]
