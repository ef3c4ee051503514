"""A ridge classifier on correlation matrices in tangent space."""

from typing import Self

import numpy as np

from asdlib.method.binary import BinaryClassifier
from asdlib.method.training import one_core
from asdlib.models.ridge import Ridge, penalised_inverses
from asdlib.models.tangent_space import Space


class TangentClassifier(BinaryClassifier):
    """The strongest model here: a ridge classifier on every edge, in tangent space.

    Each matrix is shrunk 30% toward the identity, and expressed as its deviation from a reference
    that is learned from the training subjects. Leave-one-out error picks the ridge penalty:
    one of seven from 0.03 to 30 or, for over 1,200 subjects, 1 or 10.

    Parameters
    ----------
    space : "tangent" or "edges"
        "tangent" needs whole correlation matrices, in the order of `cohort.X`, and refuses other
        values. "edges" is the same ridge on the columns as they are, whatever they hold.
    balanced : bool
        Put the threshold midway between the classes, so that a small one is not overlooked. With
        False it favours the larger class, as plain accuracy does.

    Attributes
    ----------
    alpha_ : float
        The penalty, for subjects scaled to an average squared length of 1.

    Examples
    --------
    >>> import asdlib
    >>> cohort = asdlib.simulate_cohort(n_subjects=60, n_regions=12)
    >>> asdlib.TangentClassifier().fit(cohort.X, cohort.y).predict(cohort.X).shape
    (60,)
    """

    def __init__(self, space: str = "tangent", balanced: bool = True) -> None:
        self.space = space
        self.balanced = balanced

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        reference: np.ndarray | None = None,
    ) -> Self:
        """Learn the reference and the ridge.

        Parameters
        ----------
        X : ndarray of shape (n_subjects, n_edges)
        y : ndarray of shape (n_subjects,)
            Labels of two classes.
        groups : ndarray of shape (n_subjects,), optional
            Rows that share a value are left out together when the penalty is picked.
        reference : ndarray of bool or int, optional
            The rows that the reference and the scale are learned from, if not all. `evaluate`
            gives neighbouring folds one reference, from those who are in all their training sets.

        Returns
        -------
        self
        """
        X, y = self._read_training_data(X, y)
        self.space_ = Space(self.space)
        ridge = Ridge(np.arange(len(y)), np.arange(0), y, np.ones((len(y), 1)), groups)
        with one_core():
            features = self.space_.fit_transform(X, slice(None) if reference is None else reference)
            for penalised in penalised_inverses(features, ridge.alphas):
                ridge.offer(*penalised)
            self.alpha_, self.coef_ = ridge.alpha, ridge.dual @ features
            middle = float(features.mean(axis=0) @ self.coef_)
        self.intercept_ = -middle - ridge.threshold(self.balanced)
        return self

    def _decide(self, X: np.ndarray) -> np.ndarray:
        with one_core():
            return self.space_.transform(X) @ self.coef_.astype(float) + self.intercept_
