"""When a rerun earns an experiment's wider tolerances, and when it does not."""

from dataclasses import replace

import numpy as np
import pandas as pd

from asdlib.paper.cells import label_columns
from asdlib.paper.compare import Comparison
from asdlib.paper.contents import Experiment
from asdlib.paper.store import Tables


def one_tie(found: Tables, expected: Tables) -> dict | None:
    """The labels of the inner choice of count that went the other way, if exactly one did.

    One subject can make that happen.
    """
    choices: set[frozenset] = set()
    for name in found.keys() & expected.keys():
        new, old = found[name], expected[name]
        place = "fold" if "fold" in old else "site"
        by_site = place == "site" and "selection" not in old  # pooled over folds
        if by_site or not {"count_rule", "n_features", "auc", place} <= {*old} & {*new}:
            continue
        new, old = Comparison().align(new, old)
        moved = old[(new["n_features"] != old["n_features"]) & (new["auc"] != old["auc"])]
        labels = {*label_columns(old)} - {"n_features", "site" if place == "fold" else ""}
        choices |= {frozenset(row.items()) for row in moved[[*labels]].to_dict("records")}
    return dict(choices.pop()) if len(choices) == 1 else None


def drifting_where_tied(experiment: Experiment, tie: dict, table: pd.DataFrame) -> Experiment:
    """With `drift` for only those rows of `table` that hold the tied choice."""
    labels = tie | {"count_rule": "chosen"}
    chosen = " and ".join(f"{name} == {value!r}" for name, value in labels.items() if name in table)
    drift = {f"{chosen} and ({rows or chosen})": wider for rows, wider in experiment.drift.items()}
    return replace(experiment, drift=drift)


def same_scores(new: pd.DataFrame, old: pd.DataFrame) -> bool:
    """Only the same networks give the same AUC in every row."""
    return "auc" in new and "auc" in old and np.array_equal(new["auc"], old["auc"], equal_nan=True)
