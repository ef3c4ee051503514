"""Kernel ridge regressions on parts of one cohort, which share the inverse of its kernel."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import torch

# For a kernel whose diagonal averages 1. The first of equals wins.
ALPHAS = np.logspace(1.5, -1.5, 7).tolist()
# A permutation test needs no search: a heavy penalty suits the weak signals that are in doubt.
TEST_ALPHA = ALPHAS[1]
# Each penalty costs the cube of the number of subjects, so more than this many get only two.
MOST_SEARCHED, FEW_ALPHAS = 1200, [TEST_ALPHA, 1.0]


def invert(matrices: torch.Tensor) -> torch.Tensor:
    """The inverses of positive definite matrices."""
    return torch.cholesky_inverse(torch.linalg.cholesky(matrices))


def penalised_inverses(
    features: np.ndarray, alphas: Iterable[float]
) -> Iterator[tuple[float, np.ndarray]]:
    """Each penalty, with the inverse of the rows' kernel once it is added to the diagonal."""
    narrow = 2 * features.shape[1] < len(features)
    products = features.T @ features if narrow else features @ features.T
    for alpha in alphas:
        penalised = torch.tensor(products)
        penalised.diagonal().add_(alpha)
        inverse = invert(penalised).numpy().T  # it is symmetric, and rows are quicker to take
        if narrow:  # Woodbury's identity
            inverse = features @ (inverse / -alpha) @ features.T
            inverse[np.diag_indices(len(inverse))] += 1 / alpha
        yield alpha, inverse


class Ridge:
    """A ridge on the `train` rows of a kernel, which keeps the best penalty that it is offered.

    Every other row is given an unpenalised indicator. That fits it exactly, so it has no say, and
    the indicator's coefficient is minus its prediction. So one inverse serves many training sets.

    Parameters
    ----------
    train, test : ndarray of int
        Distinct rows, to learn from and to score.
    y : ndarray of shape (n_train,)
        Labels, 0 or 1.
    free : ndarray of shape (n_rows, n_columns)
        Regressors that are not penalised, such as the intercept. Scores leave out their part.
    families : ndarray of shape (n_train,) or None
        Rows that share a value are left out together when a penalty is judged.
    """

    def __init__(
        self,
        train: np.ndarray,
        test: np.ndarray,
        y: np.ndarray,
        free: np.ndarray,
        families: np.ndarray | None,
    ) -> None:
        self.train, self.y = train, y
        self.alphas = ALPHAS if len(train) <= MOST_SEARCHED else FEW_ALPHAS
        self._unseen = np.setdiff1d(np.arange(len(free)), train)
        _, values, axes = np.linalg.svd(free[train], full_matrices=False)
        kept = values > 1e-10 * values[0]
        basis = free @ (axes[kept].T / values[kept])  # orthonormal among the training rows
        self.target = y - basis[train] @ (y @ basis[train])
        # From the coefficients of `free` and of the indicators to the test rows' scores.
        self._scoring = np.hstack([basis[test], -1.0 * (test[:, None] == self._unseen)])
        basis[self._unseen] = 0
        self._basis = basis.T
        self._blocks = [train[rows] for rows in _by_size(train if families is None else families)]
        self._least = np.inf

    def offer(self, alpha: float, inverse: np.ndarray) -> None:
        """Take this penalty if its error, with a family at a time left out, is the least so far."""
        if alpha not in self.alphas:
            return
        spanned, coefficients = self._unpenalised(inverse)
        target = np.zeros(len(inverse), inverse.dtype)
        target[self.train] = self.target
        fitted = coefficients @ target
        dual, residuals = inverse @ target - fitted @ spanned, np.zeros(len(inverse))
        for rows in self._blocks:
            own = inverse[rows[:, :, None], rows[:, None]]
            # Someone alone at a site is fitted exactly, and has no say in the penalty.
            own *= 1 + 1e-4 * np.eye(rows.shape[1], dtype=own.dtype)
            own -= np.einsum("fik,fjk->fij", spanned.T[rows], coefficients.T[rows])
            residuals[rows] = np.linalg.solve(own, dual[rows, None])[..., 0]
        if (error := float(residuals @ residuals)) < self._least:
            self._least, self.alpha = error, alpha
            self.dual, self.residuals = dual[self.train], residuals[self.train]
            self.scores = self._scoring @ fitted

    def refit(self, inverse: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The test rows' scores for each column of the training rows' `targets`."""
        coefficients = self._unpenalised(inverse)[1]
        coefficients[: len(self._basis)] -= self._basis
        weights = self._scoring.astype(inverse.dtype) @ coefficients.take(self.train, axis=1)
        return weights @ targets

    def threshold(self, balanced: bool = True) -> float:
        """Midway between the two classes' expected scores or, unless `balanced`, their labels.

        A ridge pulls every score toward the larger class, so that the second calls almost nobody
        the smaller one.
        """
        if not balanced:
            return float(0.5 - self.y.mean())
        # Leaving someone out moves the intercept away from them, which is added back.
        left_out = self.target - self.residuals + self.target / (len(self.y) - 1)
        gap = max(left_out[self.y == 1].mean() - left_out[self.y == 0].mean(), 0)
        return float(gap * (0.5 - self.y.mean()))

    def _unpenalised(self, inverse: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those regressors times the inverse, and the map from a target to their coefficients."""
        basis = self._basis.astype(inverse.dtype)
        spanned = np.vstack([basis @ inverse, inverse[self._unseen]])
        products = torch.from_numpy(np.hstack([spanned @ basis.T, spanned[:, self._unseen]]))
        return spanned, invert(products).numpy() @ spanned


def _by_size(families: np.ndarray) -> list[np.ndarray]:
    """For each size of family, their positions, of shape (n_families, size)."""
    codes = pd.factorize(np.asarray(families))[0]
    order = np.argsort(codes, kind="stable")
    sizes = np.bincount(codes)[codes[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
