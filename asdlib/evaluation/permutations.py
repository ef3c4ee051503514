"""Labels as they might have been if connectivity said nothing beyond site and the covariates."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from asdlib.data.cohort import Cohort
from asdlib.evaluation.confounds import design_matrix, remove, why_unanswerable

SWAP_ROUNDS = 30


class Null:
    """Exchanges whole families with others of the same size at the same sites."""

    def __init__(self, cohort: Cohort, covariates: Sequence[str], seed: int) -> None:
        self.cohort, self.covariates, self.seed = cohort, covariates, seed
        self.design = design_matrix(cohort, covariates)
        families = np.arange(len(cohort.y)) if cohort.families is None else cohort.families
        blocks = defaultdict(list)
        for rows in pd.Series(families).groupby(families).indices.values():
            rows = rows[np.argsort(cohort.sites[rows], kind="stable")]
            blocks[tuple(cohort.sites[rows])].append(rows)
        self.blocks = [np.array(members) for members in blocks.values()]  # family by member

    @cached_property
    def unanswerable(self) -> str | None:
        """Why no test is possible, if none is."""
        movable = np.zeros(len(self.cohort.y), bool)
        for block in self.blocks:
            movable[block] = len(block) > 1
        return why_unanswerable(self.cohort, self.design, movable)

    @cached_property
    def with_risk(self) -> np.ndarray:
        """The design, and the chance of being a case that it gives.

        Two influences add in the odds, and so multiply in the chance. A large cohort would take
        that for signal. The column is fitted to everyone's labels, so only tests may use it.
        """
        if len(self.covariates) + (len(set(self.cohort.sites)) > 1) < 2:
            return self.design
        return np.column_stack([self.design, expit(self._fit_log_odds(C=1))])

    def residuals(self, n_permutations: int) -> np.ndarray:
        """What `with_risk` leaves of the labels, in column 0, and of their permuted residuals.

        This is Freedman and Lane's scheme. It suits a statistic that is linear in the labels.
        """
        rng = np.random.default_rng([self.seed, len(self.cohort.y)])
        real = remove(self.with_risk, self.cohort.y)
        columns = np.repeat(real[:, None], 1 + n_permutations, axis=1)
        for block in self.blocks:
            order = rng.random((n_permutations, len(block))).argsort(axis=1)
            drawn = real[block][order]
            if self._at_one_site(block):
                drawn = rng.permuted(drawn, axis=2)
            columns[block, 1:] = np.moveaxis(drawn, 0, 2)
        return remove(self.with_risk, columns).astype(np.float32)

    def labels(self, permutation: int) -> np.ndarray:
        """Two-class labels, for any classifier, that go with the covariates as the real ones do."""
        rng = np.random.default_rng([permutation, len(self.cohort.y), self.seed])
        y = self.cohort.y.copy()
        for block in self.blocks:
            block = rng.permuted(block, axis=1) if self._at_one_site(block) else block
            y[block] = self.cohort.y[rng.permutation(block)]
            for _ in range(SWAP_ROUNDS if self.covariates else 0):
                # Berrett and colleagues' conditional permutation: each swap is made by its odds.
                pairs = rng.permutation(block)[: len(block) // 2 * 2]
                first, second = np.split(pairs, 2)
                self._swap(y, first, second, rng)
                if self._at_one_site(block):
                    relatives = rng.permuted(block, axis=1)
                    self._swap(y, relatives[:, :1], relatives[:, 1:2], rng)
        return y

    def _swap(self, y: np.ndarray, a: np.ndarray, b: np.ndarray, rng: np.random.Generator) -> None:
        gain = ((y[b] - y[a]) * (self._log_odds[a] - self._log_odds[b])).sum(axis=1)
        made = rng.logistic(size=len(gain)) < gain
        y[a[made]], y[b[made]] = y[b[made]], y[a[made]]

    @cached_property
    def _log_odds(self) -> np.ndarray:
        return self._fit_log_odds(C=100)

    def _fit_log_odds(self, C: float) -> np.ndarray:
        model = LogisticRegression(C=C, solver="newton-cholesky")
        return model.fit(scale(self.design), self.cohort.y).decision_function(scale(self.design))

    def _at_one_site(self, block: np.ndarray) -> bool:
        return block.shape[1] > 1 and len(set(self.cohort.sites[block[0]])) == 1


def permutation_p(observed: float, null: pd.Series | np.ndarray) -> float:
    """How often shuffled labels do as well, counting the real labels as one arrangement.

    Parameters
    ----------
    observed : float
        A score under the real labels; higher is better.
    null : array of shape (n_permutations,)
        The same score under each permutation.

    Returns
    -------
    float
        From 1 / (1 + n_permutations) to 1.

    Examples
    --------
    >>> import asdlib
    >>> asdlib.permutation_p(0.9, [0.5] * 19)
    0.05
    """
    worse = np.asarray(null) < observed - 1e-6  # a tie, up to rounding, is not a win
    return float((1 + (~worse).sum()) / (1 + len(null)))
