"""The book's main picture. `make picture` saves it for the README."""

import sys
from pathlib import Path

from matplotlib.figure import Figure

from asdlib.figures.accuracy import protocols
from asdlib.pages.display import to_png
from asdlib.pages.paper_tables import printed_curve
from asdlib.pages.results import Results, open_results


def headline_figure(recorded: Results) -> Figure:
    """LR under both protocols, with the printed values and the shuffled-label bands."""
    return protocols(
        recorded["sweep"].query("classifier == 'LR'"), printed_curve(), recorded["permutations"]
    )


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(to_png(headline_figure(open_results(["tables", "permutations"]))))
