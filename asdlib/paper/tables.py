"""Tables that more than one chapter makes."""

import numpy as np
import pandas as pd

from asdlib.evaluation.metrics import RATES
from asdlib.names import CLASSIFIERS, PROTOCOLS
from asdlib.paper import printed


def side_by_side(number: int, rows: pd.DataFrame) -> pd.DataFrame:
    """One of the paper's tables beside ours.

    Parameters
    ----------
    number : int
        2 to 9, or 11.
    rows : DataFrame
        Pooled results, a row per `classifier` and `protocol`.

    Returns
    -------
    DataFrame
        A row per classifier, and a column per rate and protocol. Accuracies come first, and
        computed ones carry the half-width of their interval.
    """
    parts = {printed.LABEL: printed.rates(number)}
    for name in PROTOCOLS:
        part = rows[rows["protocol"] == name].set_index("classifier")
        margin = (part["accuracy_high"] - part["accuracy_low"]) / 2
        parts[name] = part[RATES].assign(
            accuracy=part["accuracy"].map("{:.2f}".format) + margin.map(" ±{:.2f}".format)
        )
    return pd.concat(parts, axis=1).swaplevel(axis=1).loc[list(CLASSIFIERS), RATES]


def with_printed(rows: pd.DataFrame, quoted: pd.Series, label: str) -> pd.DataFrame:
    """Our rows under the printed accuracies, which become a third `protocol`.

    Parameters
    ----------
    rows : DataFrame
        Pooled results.
    quoted : Series
        Printed accuracies.
    label : str
        The column of `rows` that the index of `quoted` stands for.

    Returns
    -------
    DataFrame
    """
    first = quoted.rename("accuracy").rename_axis(label).reset_index()
    first = first.assign(accuracy_low=first["accuracy"], accuracy_high=first["accuracy"])
    return pd.concat([first.assign(protocol=printed.LABEL), rows], ignore_index=True)


def site_wins(ours: pd.DataFrame, rivals: pd.DataFrame) -> pd.DataFrame:
    """Each `classifier`'s `wins`, `ties` and `losses` against the best rival at each site.

    Parameters
    ----------
    ours, rivals : DataFrame
        Accuracies by site (rows) and method. They count to two places, as printed.

    Returns
    -------
    DataFrame
        A row per classifier, and a last one for the best of our five at each site.
    """
    ours = ours[list(CLASSIFIERS)].round(2)
    ours["best of five"] = ours.max(axis=1)
    margin = ours.sub(rivals.round(2).max(axis=1), axis=0).round(2)
    counts = {"wins": (margin > 0).sum(), "ties": (margin == 0).sum(), "losses": (margin < 0).sum()}
    return pd.DataFrame(counts).rename_axis("classifier").reset_index()


def count_by_anatomy(regions: pd.DataFrame, selected: np.ndarray) -> pd.DataFrame:
    """Count edges by lobe and by hemisphere, beside chance.

    Parameters
    ----------
    regions : DataFrame
        With `lobe` and `hemisphere`.
    selected : ndarray of int, of shape (n_selected,)
        Edge indices.

    Returns
    -------
    DataFrame
        A row per `kind` and `category`: its `edges`, the `expected` count and 95% range (`low`,
        `high`) for as many random edges, and a two-sided hypergeometric `p`.
    """
    from scipy.stats import hypergeom

    ends = [regions.iloc[side].reset_index() for side in np.triu_indices(len(regions), 1)]
    lobe_a, lobe_b = (end["lobe"] for end in ends)
    side_a, side_b = (end["hemisphere"] for end in ends)
    categories = {}
    for lobe in regions["lobe"].unique():
        categories["intralobe", lobe] = (lobe_a == lobe) & (lobe_b == lobe)
        categories["interlobe", lobe] = (lobe_a == lobe) != (lobe_b == lobe)
    for side in ("left", "right"):
        categories["hemisphere", f"within {side}"] = (side_a == side) & (side_b == side)
    categories["hemisphere", "between"] = side_a != side_b
    rows = []
    for (kind, name), members in categories.items():
        chance = hypergeom(len(members), members.sum(), len(selected))
        count = members.to_numpy()[selected].sum()
        p = min(1, 2 * min(chance.cdf(count), chance.sf(count - 1)))
        rows.append((kind, name, count, members.mean() * len(selected), *chance.interval(0.95), p))
    return pd.DataFrame(rows, columns=["kind", "category", "edges", "expected", "low", "high", "p"])
