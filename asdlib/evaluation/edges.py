"""Which single edges differ between the groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from asdlib.data.cohort import Cohort
from asdlib.evaluation.confounds import remove
from asdlib.evaluation.permutations import Null

EDGES_AT_ONCE = 4000


def edge_tests(
    cohort: Cohort, covariates: Sequence[str] = (), permutations: int = 999, random_state: int = 0
) -> pd.DataFrame:
    """The F-test of every edge, with site and covariates allowed for and family-wise error control.

    Each edge is compared with the largest F of any edge under each permutation. Permutations
    respect site, covariates and families, as in `evaluate`.

    Parameters
    ----------
    cohort : Cohort
    covariates : sequence of str
        Columns of `cohort.phenotypes`.
    permutations : int
    random_state : int

    Returns
    -------
    DataFrame
        `Cohort.describe_edges()`, strongest first, with `f`, the `partial_r` of edge and group,
        and `p_fwe`. Where no edge differs, a `p_fwe` of 0.05 or less arises in one cohort in
        twenty. It is NaN if the cohort allows no test.

    Examples
    --------
    >>> import asdlib
    >>> tests = asdlib.edge_tests(asdlib.simulate_cohort(n_subjects=100, n_regions=12, effect=0.5))
    >>> int((tests["p_fwe"] <= 0.05).sum())
    6
    """
    null = Null(cohort, [covariates] if isinstance(covariates, str) else covariates, random_state)
    labels = _unit(null.residuals(permutations))
    partial_r, largest = [], np.zeros(permutations)
    for start in range(0, cohort.X.shape[1], EDGES_AT_ONCE):
        edges = _unit(remove(null.with_risk, cohort.X[:, start : start + EDGES_AT_ONCE]))
        correlations = edges.T @ labels
        partial_r.append(correlations[:, 0].astype(float))
        largest = np.maximum(largest, np.abs(correlations[:, 1:]).max(axis=0))
    r = np.concatenate(partial_r)
    freedom = len(cohort.y) - np.linalg.matrix_rank(null.with_risk) - 1
    as_large = permutations - np.sort(largest).searchsorted(np.abs(r) - 1e-6)
    table = cohort.describe_edges().assign(
        partial_r=r,
        f=freedom * r**2 / np.maximum(1 - r**2, 1e-12),
        p_fwe=np.nan if null.unanswerable else (1 + as_large) / (1 + permutations),
    )
    return table.sort_values("f", ascending=False, kind="stable", ignore_index=True)


def _unit(columns: np.ndarray) -> np.ndarray:
    """Scaled to length 1. A column that is only rounding error becomes 0."""
    lengths = np.linalg.norm(columns, axis=0)
    return columns / np.where(lengths > 1e-6 * len(columns) ** 0.5, lengths, np.inf)
