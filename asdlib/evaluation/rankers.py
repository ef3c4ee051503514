"""Ways to rank edges: the paper's, and the ordinary ones that it should beat."""

import warnings
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from sklearn.feature_selection import RFE, f_classif
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.preprocessing import scale

from asdlib.method.recipes import Recipe
from asdlib.method.student import rank_edges, teach
from asdlib.method.training import one_core


@dataclass(frozen=True)
class Ranking:
    """A score per edge and, for the two networks, their loss by epoch."""

    scores: np.ndarray
    history: pd.DataFrame | None = None

    @property
    def order(self) -> np.ndarray:
        return rank_edges(self.scores)


class Ranker(Protocol):
    def __call__(self, X: np.ndarray, y: np.ndarray, seed: int, balanced: bool) -> Ranking: ...


@dataclass(frozen=True)
class TeacherStudent:
    """Stages 1 and 2. `teacher_rows` limits the teacher to some of the student's subjects."""

    recipe: str | Recipe
    teacher_rows: np.ndarray | None = None

    def __call__(self, X: np.ndarray, y: np.ndarray, seed: int, balanced: bool) -> Ranking:
        rows = slice(None) if self.teacher_rows is None else self.teacher_rows
        teacher, student = teach(
            X, y, self.recipe, balanced=balanced, random_state=seed, teacher_rows=rows
        )
        losses = {"teacher": teacher.history, "student": student.history}
        return Ranking(student.scores, pd.concat(losses, names=["network"]).fillna(0))


@dataclass(frozen=True)
class Given:
    """Scores that were worked out already."""

    scores: np.ndarray

    def __call__(self, X: np.ndarray, y: np.ndarray, seed: int, balanced: bool) -> Ranking:
        return Ranking(self.scores)


def at_random(X: np.ndarray, y: np.ndarray, seed: int, balanced: bool) -> Ranking:
    return Ranking(np.random.default_rng(seed).random(X.shape[1:]))


def by_f_test(X: np.ndarray, y: np.ndarray, seed: int, balanced: bool) -> Ranking:
    # An edge that is constant has no F statistic, and goes last.
    with warnings.catch_warnings(action="ignore"):
        return Ranking(np.nan_to_num(f_classif(X.astype(np.float64), y)[0]))


def by_ridge(X: np.ndarray, y: np.ndarray, seed: int, balanced: bool) -> Ranking:
    with one_core():
        return Ranking(np.abs(_ridge(X).fit(_z_scores(X), y).coef_.ravel()))


def by_l1(X: np.ndarray, y: np.ndarray, seed: int, balanced: bool) -> Ranking:
    model = LogisticRegression(l1_ratio=1, solver="liblinear", random_state=0)
    weights = np.abs(model.fit(_z_scores(X), y).coef_.ravel())
    return _with_ties_broken(weights, by_f_test(X, y, seed, balanced))


def by_elimination(X: np.ndarray, y: np.ndarray, seed: int, balanced: bool) -> Ranking:
    with one_core():
        rounds = (
            RFE(_ridge(X), n_features_to_select=min(50, X.shape[1]), step=100)
            .fit(_z_scores(X), y)
            .ranking_
        )
    return _with_ties_broken(-rounds, by_ridge(X, y, seed, balanced))


def _z_scores(X: np.ndarray) -> np.ndarray:
    return scale(X.astype(np.float64))


def _ridge(X: np.ndarray) -> RidgeClassifier:
    # The penalty equals a z-scored subject's expected squared norm: a scale, not a tuned value.
    return RidgeClassifier(alpha=X.shape[1])


def _with_ties_broken(scores: np.ndarray, fallback: Ranking) -> Ranking:
    return Ranking(np.lexsort((fallback.scores, scores)).argsort().astype(float))
