"""The units of work that the runner caches and spreads over processes."""

import numpy as np
from sklearn.base import BaseEstimator, clone

from asdlib.data.cohort import Cohort
from asdlib.evaluation.rankers import Ranker, Ranking
from asdlib.method.classifiers import decide, make_classifier, score_prefixes
from asdlib.method.forward import choose_count
from asdlib.method.training import one_core


def rank(
    cohort: Cohort, rows: np.ndarray, labels: np.ndarray, ranker: Ranker, seed: int, balanced: bool
) -> Ranking:
    """Rank edges from `rows` alone."""
    return ranker(cohort.X[rows], labels, seed, balanced)


def choose(
    cohort: Cohort,
    rows: np.ndarray,
    labels: np.ndarray,
    order: np.ndarray,
    classifier: str,
    seed: int,
    balanced: bool,
) -> int:
    """Choose a count of edges from `rows` alone."""
    families = None if cohort.families is None else cohort.families[rows]
    return choose_count(
        cohort.X[rows],
        labels,
        order,
        classifier,
        families=families,
        balanced=balanced,
        random_state=seed,
    )


def score(
    cohort: Cohort,
    rows: np.ndarray,
    labels: np.ndarray,
    test: np.ndarray,
    order: np.ndarray,
    counts: list[int],
    classifier: str,
    seed: int,
    balanced: bool,
) -> np.ndarray:
    """Fit on `rows` at each count, and score `test`."""
    model = make_classifier(classifier, balanced, seed)
    return score_prefixes(model, cohort.X[rows][:, order], labels, cohort.X[test][:, order], counts)


def fit_and_score(
    cohort: Cohort,
    rows: np.ndarray,
    labels: np.ndarray,
    test: np.ndarray,
    model: BaseEstimator,
    features: np.ndarray | None,
) -> dict[str | None, np.ndarray]:
    """Fit any estimator on `rows` and score `test`, on the edges unless `features` are given.

    The model's scores are under None. One that chooses among candidates adds theirs by name.
    """
    X = cohort.X if features is None else features
    with one_core():
        model = clone(model).fit(X[rows], labels)
        if hasattr(model, "candidate_decisions"):
            candidates = model.candidate_decisions(X[test])
            return {None: candidates[model.choice_], **candidates}
        return {None: decide(model, X[test])}
