"""The method as scikit-learn estimators, so that cross-validation cannot leak."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from asdlib.errors import InputError
from asdlib.method.binary import BinaryClassifier, integer_seed
from asdlib.method.classifiers import decide, make_classifier
from asdlib.method.forward import choose_count
from asdlib.method.recipes import Recipe, resolve_recipe
from asdlib.method.student import rank_edges, teach


class TeacherStudentSelector(SelectorMixin, BaseEstimator):
    """Stages 1 and 2: keep the `k` edges that the student relies on most.

    Parameters
    ----------
    k : int
        How many edges to keep; all of them if there are fewer.
    recipe : "quick", "paper" or Recipe
    penalty : float, optional
    epochs : int, optional
        For both networks. None takes the recipe's value, as for `penalty`.
    random_state : int, RandomState or None
    balanced : bool
        Give each class the same total weight.

    Attributes
    ----------
    scores_ : ndarray of shape (n_edges,)
    ranking_ : ndarray of shape (n_edges,)
        Edge indices, best first.
    teacher_, student_
        The trained networks and their loss histories.

    Examples
    --------
    >>> import asdlib
    >>> cohort = asdlib.simulate_cohort(n_subjects=100, n_regions=20)
    >>> asdlib.TeacherStudentSelector(k=12).fit_transform(cohort.X, cohort.y).shape
    (100, 12)
    """

    def __init__(
        self,
        k: int = 256,
        recipe: str | Recipe = "quick",
        penalty: float | None = None,
        epochs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        balanced: bool = False,
    ) -> None:
        self.k = k
        self.recipe = recipe
        self.penalty = penalty
        self.epochs = epochs
        self.random_state = random_state
        self.balanced = balanced

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Train teacher and student, and score every edge."""
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        if not isinstance(self.k, int | np.integer) or self.k < 1:
            raise InputError(f"k must be a whole number from 1 up, not {self.k!r}.")
        if len(np.unique(y)) < 2:
            raise InputError("The teacher needs two groups to tell apart, but y has one class.")
        self.teacher_, self.student_ = teach(
            X,
            y,
            resolve_recipe(self.recipe, self.penalty, self.epochs),
            balanced=self.balanced,
            random_state=integer_seed(self.random_state),
        )
        self.scores_ = self.student_.scores
        self.ranking_ = rank_edges(self.scores_)
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.ranking_[: self.k])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class ThreeStageClassifier(BinaryClassifier):
    """All three stages in one fit: rank the edges, choose how many to keep, and classify.

    Parameters
    ----------
    classifier : "LR", "SVM", "LD", "RF" or "DT"
    recipe : "quick", "paper" or Recipe
    random_state : int, RandomState or None
    balanced : bool
        Give both classes the same total weight, and choose the count by balanced accuracy.

    Attributes
    ----------
    selector_ : TeacherStudentSelector
        Its `k` is the count that an inner 5-fold chose, from 50 to 500.
    classifier_ : the fitted scikit-learn classifier

    Examples
    --------
    >>> import asdlib
    >>> cohort = asdlib.simulate_cohort(n_subjects=100, n_regions=20)
    >>> model = asdlib.ThreeStageClassifier().fit(cohort.X[:80], cohort.y[:80])
    >>> model.predict(cohort.X[80:]).shape
    (20,)
    """

    def __init__(
        self,
        classifier: str = "LR",
        recipe: str | Recipe = "quick",
        random_state: int | np.random.RandomState | None = 0,
        balanced: bool = False,
    ) -> None:
        self.classifier = classifier
        self.recipe = recipe
        self.random_state = random_state
        self.balanced = balanced

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Run the three stages. Rows that share a value of `groups` stay in one inner fold."""
        X, y = self._read_training_data(X, y)
        seed = integer_seed(self.random_state)
        classifier = make_classifier(self.classifier, self.balanced, seed)
        selector = TeacherStudentSelector(
            recipe=self.recipe, random_state=seed, balanced=self.balanced
        ).fit(X, y)
        count = choose_count(
            X,
            y,
            selector.ranking_,
            self.classifier,
            families=groups,
            balanced=self.balanced,
            random_state=seed,
        )
        self.selector_ = selector.set_params(k=count)
        self.classifier_ = classifier.fit(self._keep(X), y)
        return self

    def _keep(self, X: np.ndarray) -> np.ndarray:
        return X[:, self.selector_.ranking_[: self.selector_.k]].astype(np.float64)

    def _decide(self, X: np.ndarray) -> np.ndarray:
        return decide(self.classifier_, self._keep(X))
