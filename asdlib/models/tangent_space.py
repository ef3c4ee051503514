"""Correlation matrices as deviations from a reference that is learned from some subjects."""

from collections.abc import Callable, Iterator

import numpy as np
import torch

from asdlib.data.connectivity import count_regions, to_edges, to_matrix
from asdlib.errors import InputError
from asdlib.models.ridge import invert

SHRINKAGE = 0.3  # toward the identity: a scan can have fewer time points than regions
VALUES_AT_ONCE = 250_000  # of matrices, to stay in the processor's cache
SPACES = ("tangent", "edges")
# log x = 2 atanh u, for u = (x - 1) / (x + 1). This is that over u, as a polynomial in u squared.
_U = 0.93 * np.sin(np.linspace(0.01, np.pi / 2, 100))
LOGARITHM = np.polynomial.polynomial.polyfit(_U**2, 2 * np.arctanh(_U) / _U, 6, w=_U).tolist()


class Space:
    """The tangent space, or the plain edges, centred and scaled to a mean squared length of 1."""

    def __init__(self, name: str) -> None:
        if name not in SPACES:
            raise InputError(f"Unknown space {name!r}. Choose from: {', '.join(SPACES)}.")
        self.name = name

    def fit_transform(self, X: np.ndarray, reference: np.ndarray | slice) -> np.ndarray:
        """Learn from the `reference` rows alone, and give every row's features."""
        if self.name == "tangent":
            _require_correlations(X)
            self.whitening = _whitening(X[reference])
        features = self._embed(X)
        known = features[reference]
        self.centre = known.mean(axis=0)
        self.length = float(known.var(axis=0).sum()) ** 0.5 or 1.0
        return self._standardise(features)

    def transform(self, X: np.ndarray) -> np.ndarray:
        """New subjects' features."""
        if self.name == "tangent":
            _require_correlations(X)
        return self._standardise(self._embed(X))

    def _standardise(self, features: np.ndarray) -> np.ndarray:
        features -= self.centre
        features /= self.length
        return features

    def _embed(self, X: np.ndarray) -> np.ndarray:
        if self.name == "edges":
            return X.astype(float)  # unlike logarithms, they may differ by orders of magnitude
        embedded = np.empty(X.shape, np.float32)
        for rows, matrices in _chunks(X, SHRINKAGE):
            embedded[rows] = to_edges(logarithm(self.whitening @ matrices @ self.whitening).numpy())
        return embedded


def logarithm(matrices: torch.Tensor) -> torch.Tensor:
    """The logarithms of positive definite matrices, three times as fast as by their eigenvalues.

    It is within 0.002 for eigenvalues from 1/25 to 25, and levels off beyond them.
    """
    identity = torch.eye(matrices.shape[-1])
    u = identity - 2 * invert(matrices + identity)
    u2 = u @ u
    u4 = u2 @ u2
    u6 = u4 @ u2
    c = LOGARITHM
    higher = (c[6] * u6).add_(u4, alpha=c[5]).add_(u2, alpha=c[4]).add_(c[3] * identity)
    return u @ (u6 @ higher).add_(u4, alpha=c[2]).add_(u2, alpha=c[1]).add_(c[0] * identity)


def are_correlations(X: np.ndarray) -> bool:
    """Whether each row is the upper triangle of a correlation matrix, up to rounding."""
    # Values rounded to two places can take an eigenvalue about this far below zero.
    slack = min(0.01 + 0.006 * count_regions(X.shape[1]) ** 0.5, 0.2)
    return max(X.max(), -X.min()) <= 1.001 and not any(
        torch.linalg.cholesky_ex(matrices).info.any() for _, matrices in _chunks(X, slack)
    )


def _require_correlations(X: np.ndarray) -> None:
    if not are_correlations(X):
        raise InputError(
            "These edges cannot be correlation matrices in asdlib's order: the upper triangle, row"
            ' by row. For nilearn\'s vectors, use Cohort.from_arrays(..., triangle="lower"). For'
            ' Fisher z, tangent or other values, use TangentClassifier(space="edges").'
        )


def _chunks(X: np.ndarray, shrinkage: float) -> Iterator[tuple[slice, torch.Tensor]]:
    step = max(1, VALUES_AT_ONCE // (2 * X.shape[1]))
    for start in range(0, len(X), step):
        rows = slice(start, start + step)
        yield rows, torch.from_numpy(to_matrix((X[rows] * (1 - shrinkage)).astype(np.float32)))


def _apply(
    function: Callable[[torch.Tensor], torch.Tensor], matrices: torch.Tensor
) -> torch.Tensor:
    """A function of positive definite matrices, through their eigenvalues."""
    values, vectors = torch.linalg.eigh(matrices)
    return (vectors * function(values.clamp(min=1e-6))[..., None, :]) @ vectors.mT


def _whitening(X: np.ndarray) -> torch.Tensor:
    """The inverse square root of the reference: the midpoint of the arithmetic and harmonic means.

    That is close to the geometric mean, which would cost a decomposition per subject per iteration.
    """
    mean, mean_inverse = torch.zeros(2, *2 * [count_regions(X.shape[1])], dtype=torch.float64)
    for _, matrices in _chunks(X, SHRINKAGE):
        mean += matrices.sum(0) / len(X)
        mean_inverse += invert(matrices).sum(0) / len(X)
    root = _apply(torch.sqrt, mean)
    reference = root @ _apply(torch.rsqrt, root @ mean_inverse @ root) @ root
    return _apply(torch.rsqrt, reference).float()
