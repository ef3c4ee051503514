"""Tests that allow for cross-validation's overlapping training sets."""

import numpy as np
import pandas as pd
from scipy import stats

from asdlib.evaluation.metrics import FOLD_KEYS, with_rates


def compare_to(
    folds: pd.DataFrame, column: str, reference: str, rate: str = "accuracy"
) -> pd.DataFrame:
    """Each value of `column` against `reference`, in `rate` on the same folds.

    Uses the corrected resampled t-test, which adds test size over training size to the usual
    1 / n_folds in the variance of the mean. `p_holm` adjusts for the number of comparisons.
    """
    accuracy = with_rates(folds).pivot(index=FOLD_KEYS, columns=column, values=rate)
    differences = accuracy.drop(columns=reference).sub(accuracy[reference], axis=0)
    n, per_repeat = len(differences), max(folds["fold"].nunique(), 2)
    error = np.sqrt(differences.var() * (1 / n + 1 / (per_repeat - 1)))
    mean, margin = differences.mean(), stats.t.ppf(0.975, n - 1) * error
    p = pd.Series(2 * stats.t.sf((mean / error).abs(), n - 1), mean.index).sort_values()
    holm = (p * np.arange(len(p), 0, -1)).cummax().clip(upper=1)
    table = {
        "difference": mean,
        "low": mean - margin,
        "high": mean + margin,
        "p": p,
        "p_holm": holm,
    }
    return pd.DataFrame(table).rename_axis(column).reset_index()


def permutation_p(observed: float, null: pd.Series) -> float:
    """How often shuffled labels do as well, counting the real labels as one arrangement."""
    return float((1 + (null >= observed).sum()) / (1 + len(null)))
