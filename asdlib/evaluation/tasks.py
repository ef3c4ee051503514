"""The units of work that are cached and spread over processes. Each returns plain arrays."""

from contextlib import nullcontext
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from asdlib.evaluation.runner import Arrays
from asdlib.method.binary import BinaryClassifier
from asdlib.method.classifiers import decide
from asdlib.method.estimators import TeacherStudentSelector, ThreeStageClassifier
from asdlib.method.folds import inner_splits
from asdlib.method.forward import INNER_FOLDS
from asdlib.method.training import one_core


@dataclass(frozen=True)
class Lesson:
    """The rows that a task may learn from. It is handed their labels, and no others."""

    rows: np.ndarray
    labels: np.ndarray
    families: np.ndarray | None
    features: np.ndarray | None  # everyone's, in place of the edges

    def inputs(self, X: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        return (X if self.features is None else self.features)[rows]

    def fit(self, model: BaseEstimator, X: np.ndarray) -> BaseEstimator:
        model, X = clone(model), self.inputs(X, self.rows)
        extra = {} if self.families is None else self._keep_families_whole(model, X)
        # The selector's result is the same on any number of threads; other models' may not be.
        with nullcontext() if isinstance(model, TeacherStudentSelector) else one_core():
            return model.fit(X, self.labels, **extra)

    def _keep_families_whole(self, model: BaseEstimator, X: np.ndarray) -> dict:
        """Give a model's inner cross-validation whole families, and return its `fit` arguments."""
        if isinstance(model, Pipeline):
            return {
                f"{name}__{key}": value
                for name, step in model.steps
                if hasattr(step, "fit")
                for key, value in self._keep_families_whole(step, X).items()
            }
        cv = getattr(model, "get_params", dict)().get("cv", "none")  # type: ignore[call-overload]
        if "Group" in type(cv).__name__:
            model.set_params(cv=list(cv.split(X, self.labels, self.families)))
        elif cv is None or isinstance(cv, Integral) or hasattr(cv, "get_n_splits"):
            n_folds = cv if isinstance(cv, Integral) else getattr(cv, "n_splits", INNER_FOLDS)
            model.set_params(cv=inner_splits(self.labels, int(n_folds), self.families))
        elif has_fit_parameter(model, "groups"):
            return {"groups": self.families}
        return {}


def transform(steps: Pipeline, lesson: Lesson, X: np.ndarray) -> Arrays:
    """Everyone's features after a pipeline's first steps."""
    features = lesson.fit(steps, X).transform(lesson.inputs(X, slice(None)))
    return {"features": features.toarray() if issparse(features) else np.asarray(features)}


def rank(ranker: BaseEstimator, lesson: Lesson, X: np.ndarray) -> Arrays:
    """A score per edge."""
    return {"scores": np.asarray(lesson.fit(ranker, X).scores_)}


def choose(model: ThreeStageClassifier, lesson: Lesson, X: np.ndarray) -> Arrays:
    """How many edges the model keeps."""
    return {"k": np.array(lesson.fit(model, X).k_)}


def score(
    model: BaseEstimator, lesson: Lesson, test: np.ndarray, counts: list[int], X: np.ndarray
) -> Arrays:
    """The held-out rows' scores and predictions, and those of the model's variants."""
    fitted, new = lesson.fit(model, X), lesson.inputs(X, test)
    last = fitted[-1] if isinstance(fitted, Pipeline) else fitted
    with one_core():
        scores = decide(fitted, new)
        # Another library's model may put its threshold elsewhere.
        predicted = scores > 0 if isinstance(last, BinaryClassifier) else fitted.predict(new) == 1
        n_features = getattr(last, "k_", getattr(last, "n_features_in_", new.shape[1]))
        arrays = {"scores": scores, "predicted": predicted, "n_features": np.array(n_features)}
        if counts:
            known = lesson.inputs(X, lesson.rows)
            arrays["sweep"] = fitted.sweep(known, lesson.labels, new, counts)
        if hasattr(fitted, "candidate_decisions"):
            names, decisions = zip(*fitted.candidate_decisions(new).items(), strict=True)
            arrays |= {"candidate_names": np.array(names), "candidates": np.array(decisions)}
    return arrays
