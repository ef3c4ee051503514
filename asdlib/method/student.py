"""Stage 2: a shallow network that must reproduce the teacher's codes from few edges."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler
from torch import nn

from asdlib.errors import CollapsedStudentError
from asdlib.method.recipes import Recipe, resolve_recipe
from asdlib.method.teacher import Teacher, edge_scaler, train_teacher
from asdlib.method.training import dense, predict, train

# A student that explains less of the codes' variance than this, and whose output hardly varies,
# has collapsed. One that is merely undertrained also explains little, but its output varies.
COLLAPSE_LEVEL = 0.05


@dataclass(frozen=True)
class Student:
    """A trained student: its `network`, loss `history` and share of code variance `explained`."""

    network: nn.Sequential
    history: pd.DataFrame
    explained: float

    @property
    def weights(self) -> np.ndarray:
        """The first layer, of shape (n_edges, student_width)."""
        return self.network.get_parameter("0.weight").detach().numpy().T

    @property
    def scores(self) -> np.ndarray:
        """Each edge's squared weight norm, the diagonal of W Wᵀ in the paper's Algorithm 1."""
        return np.square(self.weights, dtype=np.float64).sum(axis=1)


def build_student(
    n_edges: int, code_size: int, width: int, rng: np.random.Generator
) -> nn.Sequential:
    """One ReLU layer and a linear output."""
    return nn.Sequential(dense(n_edges, width, rng), nn.ReLU(), dense(width, code_size, rng))


def train_student(
    X: np.ndarray,
    codes: np.ndarray,
    recipe: str | Recipe = "quick",
    *,
    penalty: float | None = None,
    random_state: int | None = 0,
) -> Student:
    """Train the student on standardised codes under the row-sparsity penalty.

    Parameters
    ----------
    X : ndarray of shape (n_subjects, n_edges)
    codes : ndarray of shape (n_subjects, code_size)
    recipe : "quick", "paper" or Recipe
    penalty : float, optional
        Replaces the recipe's penalty.
    random_state : int or None

    Raises
    ------
    CollapsedStudentError
        If the penalty left the student predicting a constant.

    Examples
    --------
    >>> import asdlib
    >>> cohort = asdlib.simulate_cohort(n_subjects=100, n_regions=20)
    >>> codes = asdlib.train_teacher(cohort.X, cohort.y).codes(cohort.X)
    >>> asdlib.train_student(cohort.X, codes).weights.shape
    (190, 100)
    """
    recipe = resolve_recipe(recipe, penalty)
    rng = np.random.default_rng(random_state)
    inputs = edge_scaler(recipe).fit_transform(X)
    targets = StandardScaler().fit_transform(codes)
    network = build_student(X.shape[1], codes.shape[1], recipe.student_width, rng)
    history = train(network, inputs, targets, recipe.student, rng, penalty=recipe.penalty)
    output = predict(network, inputs)
    explained = 1 - float(np.mean((output - targets) ** 2))
    if not targets.any():
        raise CollapsedStudentError(
            "Every subject has the same code, so there is nothing to rank edges by. "
            "Check that the edges differ between subjects."
        )
    if max(explained, output.var(axis=0).mean()) < COLLAPSE_LEVEL:
        raise CollapsedStudentError(
            f"The student collapsed: it explains {max(explained, 0):.0%} of the codes' variance, "
            f"so its ranking would be noise. Lower the penalty from {recipe.penalty:g}, "
            f"for example to {recipe.penalty / 10:g}."
        )
    return Student(network, history, explained)


def rank_edges(scores: np.ndarray) -> np.ndarray:
    """Edge indices from the highest score to the lowest; ties keep their order.

    Examples
    --------
    >>> rank_edges(np.array([0.1, 0.9, 0.5])).tolist()
    [1, 2, 0]
    """
    return np.argsort(-np.asarray(scores), kind="stable")


def teach(
    X: np.ndarray,
    y: np.ndarray,
    recipe: str | Recipe,
    *,
    balanced: bool = False,
    random_state: int | None = 0,
    teacher_rows: np.ndarray | slice = slice(None),
) -> tuple[Teacher, Student]:
    """Run stages 1 and 2. The teacher learns from `teacher_rows`; the student, from every row."""
    teacher = train_teacher(
        X[teacher_rows], y[teacher_rows], recipe, balanced=balanced, random_state=random_state
    )
    return teacher, train_student(X, teacher.codes(X), recipe, random_state=random_state)
