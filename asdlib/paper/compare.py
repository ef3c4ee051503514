"""A table from the record's own seed against the record's, under the declared tolerances."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from asdlib.evaluation.metrics import COUNTS
from asdlib.paper.cells import label_columns, labelled, recurring
from asdlib.paper.contents import Experiment
from asdlib.paper.integrity import BOUNDS, RATIOS
from asdlib.paper.store import read_rankings

POOLED = 1000  # a tolerance on accuracy is for this many predictions
BORDERLINE = 2  # subjects, however small the row
PRINTED = 2e-5  # the relative error of two numbers that were each written to six digits
TOPS = (256, 1000)
COUNT_COLUMNS = ("n_features", "n_features_min", "n_features_max")


@dataclass
class Comparison:
    """`cells` has each compared value's `row`, `column`, `old`, `new` and `allowed` difference."""

    problems: list[str] = field(default_factory=list)
    cells: list[pd.DataFrame] = field(default_factory=list)

    def add(self, column: str, new: pd.Series, old: pd.Series, allowed: pd.Series | float) -> None:
        cells = pd.DataFrame({"old": old, "new": new, "allowed": allowed}, dtype=float)
        close = (cells["new"] - cells["old"]).abs() <= cells["allowed"] + 1e-12
        for row, cell in cells[~close & cells[["old", "new"]].notna().any(axis=1)].iterrows():
            self.problems.append(
                f"{row}: {column} is {cell['new']:.6g}, the record has {cell['old']:.6g}"
                f" ± {cell['allowed']:.2g}"
            )
        self.cells.append(cells.assign(column=column).rename_axis("row").reset_index())

    def add_overlap(self, shared: pd.Series, top: int, allowed: pd.Series | float) -> None:
        self.add(f"the share of the top {top} that recur", shared, shared * 0 + 1, allowed)

    def align(
        self, new: pd.DataFrame, old: pd.DataFrame, complete: bool = True
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows that both have. Unless they need not be `complete`, any other is a problem."""
        labels = label_columns(old)
        new, old = labelled(new, labels), labelled(old, labels)
        self.problems += [
            f"{row}: the row occurs twice" for row in new.index[new.index.duplicated()]
        ]
        if complete:
            self.problems += [f"{row}: missing" for row in old.index.difference(new.index)]
            self.problems += [
                f"{row}: not in the record" for row in new.index.difference(old.index)
            ]
        old = old[old.index.isin(new.index)]
        return new[~new.index.duplicated()].reindex(old.index), old


def limits(rows: pd.DataFrame, experiment: Experiment, drifted: bool) -> pd.DataFrame:
    """Each row's declared tolerances. A later query overrides an earlier one."""
    table = pd.DataFrame(experiment.tolerance, rows.index, dtype=float)
    for query, wider in experiment.drift.items() if drifted else ():
        with suppress(pd.errors.UndefinedVariableError):  # it is about another table
            chosen = rows.eval(query) if query else np.ones(len(rows), bool)
            table.loc[chosen, list(wider)] = list(wider.values())
    return table.fillna(0)


def subjects_allowed(tolerance: pd.Series | float, n: pd.Series) -> pd.Series:
    """Chance differences grow with the root of the number of predictions."""
    return np.floor((tolerance * np.sqrt(POOLED * n)).clip(lower=BORDERLINE))


def compare_table(
    new: pd.DataFrame, old: pd.DataFrame, experiment: Experiment, drifted: bool, sourced: bool
) -> Comparison:
    """Compare every column that `check_integrity` does not recompute.

    A table has `drifted` if it comes from other networks than the record's, and is `sourced` if it
    was recomputed from another table.
    """
    result = Comparison()
    result.problems += [f"the column {name} is missing" for name in old if name not in new]
    result.problems += [f"the column {name} is not checked" for name in new if name not in old]
    result.problems += ["the table is empty"] * (len(new) == 0 < len(old))
    counted = set(COUNTS) <= set(old)
    if result.problems:
        return result
    if "ranking" in old:
        return _compare_rankings(new, old, experiment)
    loose_list = drifted and "rank" in old  # its tail is another with each training
    if loose_list:
        shared = recurring(new, old, TOPS[0])
        result.add_overlap(shared, TOPS[0], experiment.drift.get("", {}).get("ranking", 0.0))
    new, old = result.align(new, old, complete=not loose_list)
    if sourced and not counted:
        return result
    allowed = limits(old, experiment, drifted)
    done = {*label_columns(old)} - {"n_features"}
    if counted:
        _compare_counts(result, new, old, allowed.get("accuracy", 0.0))
        if drifted and len(old) and (shift := experiment.drift.get("", {}).get("mean accuracy")):
            # Other networks move rows both ways. A fault moves them together.
            means = (pd.Series({"all rows": _mean_accuracy(table)}) for table in (new, old))
            result.add("mean accuracy", next(means), next(means), shift)
        done |= {*COUNTS, *RATIOS, "auc", "p_holm", *(BOUNDS if "folds" in old else ())}
    for column in old.columns.drop(list(done), errors="ignore"):
        limit = allowed.get(column, 0.0)
        if column in COUNT_COLUMNS:
            limit = allowed.get("n_features", 0.0) * (old.get("count_rule", "") != "fixed")
        before = old[column].astype(float)
        result.add(column, new[column], before, limit + PRINTED * before.abs().fillna(0))
    return result


def _compare_counts(
    result: Comparison, new: pd.DataFrame, old: pd.DataFrame, tolerance: pd.Series | float
) -> None:
    n = old[COUNTS].sum(axis=1)
    subjects = subjects_allowed(tolerance, n)
    for name, a, b in (("cases", "tp", "fn"), ("controls", "tn", "fp")):
        result.add(f"the number of {name}", new[a] + new[b], old[a] + old[b], 0)
        result.add(a, new[a], old[a], subjects)
    result.add("accuracy", (new["tp"] + new["tn"]) / n, (old["tp"] + old["tn"]) / n, subjects / n)
    if "auc" in old:
        result.add("auc", new["auc"], old["auc"], subjects / n)


def _mean_accuracy(table: pd.DataFrame) -> float:
    return (table["tp"] + table["tn"]).sum() / table[COUNTS].to_numpy().sum()


def _compare_rankings(new: pd.DataFrame, old: pd.DataFrame, experiment: Experiment) -> Comparison:
    """Whole rankings, as training gave them."""
    result = Comparison()
    new, old = result.align(new, old)
    result.add("people", new["people"], old["people"], 0)
    pairs = list(zip(read_rankings(new).values(), read_rankings(old).values(), strict=True))
    if not all(np.array_equal(np.sort(a), np.sort(b)) for a, b in pairs):
        result.problems.append("a ranking does not hold each edge once")
    allowed = limits(old, experiment, drifted=True).get("ranking", 0.0)
    for top in TOPS:
        shared = pd.Series([np.isin(b[:top], a[:top]).mean() for a, b in pairs], old.index)
        result.add_overlap(shared, top, allowed)
    return result
