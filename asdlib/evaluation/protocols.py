"""The two protocols. They differ in one thing: whom the ranking may learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator, clone

from asdlib.evaluation import tasks
from asdlib.evaluation.metrics import Outcome
from asdlib.evaluation.rankers import Ranker, Ranking
from asdlib.evaluation.study import Fold, Study
from asdlib.method.forward import CANDIDATE_COUNTS, usable_counts

SEED_STRIDE = 1000


@dataclass(frozen=True)
class Trial:
    """Rank on `ranked_on`, fit on the fold's training rows, and score its test rows.

    It is scored at each of `counts` and, with `chosen_on`, at the count that an inner
    cross-validation of those rows prefers.
    """

    fold: Fold
    ranker: Ranker
    ranked_on: np.ndarray
    seed: int
    classifier: str
    counts: Sequence[int]
    chosen_on: np.ndarray | None
    tags: dict[str, object]


def published(
    study: Study,
    folds: list[Fold],
    ranker: Ranker,
    classifiers: Iterable[str] = ("LR",),
    counts: Sequence[int] = (),
    **tags: object,
) -> list[Trial]:
    """One ranking, learned from every subject, serves every fold."""
    return [
        Trial(
            fold,
            ranker,
            np.union1d(fold.train, fold.test),
            study.seed,
            name,
            counts,
            None,
            {"protocol": "published", **tags},
        )
        for name in classifiers
        for fold in folds
    ]


def nested(
    study: Study,
    folds: list[Fold],
    ranker: Ranker,
    classifiers: Iterable[str] = ("LR",),
    counts: Sequence[int] = (),
    *,
    choose: bool = True,
    **tags: object,
) -> list[Trial]:
    """Each fold's ranking and count are learned from its training rows alone."""
    return [
        Trial(
            fold,
            ranker,
            fold.train,
            fold_seed(study, fold),
            name,
            counts,
            fold.train if choose else None,
            {"protocol": "nested", **tags},
        )
        for name in classifiers
        for fold in folds
    ]


def fold_seed(study: Study, fold: Fold) -> int:
    """A training seed per fold, so that folds do not agree merely by starting alike."""
    return study.seed + SEED_STRIDE * fold.seed_offset


def rankings(study: Study, trials: list[Trial]) -> list[Ranking]:
    """Each trial's ranking. Trials that share one share the fit."""
    calls = [_call(study, trial, trial.ranked_on, ranker=trial.ranker) for trial in trials]
    return study.map(tasks.rank, calls, "Ranking edges")


def run_trials(study: Study, trials: list[Trial]) -> list[Outcome]:
    """Run the three stages for every trial."""
    n_edges = study.cohort.X.shape[1]
    orders = [ranking.order for ranking in rankings(study, trials)]
    choices = {
        k: _call(
            study,
            trial,
            trial.chosen_on,
            order=orders[k][: CANDIDATE_COUNTS[-1]],
            classifier=trial.classifier,
        )
        for k, trial in enumerate(trials)
        if trial.chosen_on is not None
    }
    chosen = dict(
        zip(
            choices, study.map(tasks.choose, list(choices.values()), "Choosing counts"), strict=True
        )
    )

    wanted, calls = [], []
    for k, trial in enumerate(trials):
        cells = [("fixed", count) for count in usable_counts(trial.counts, n_edges)]
        cells += [("chosen", chosen[k])] if k in chosen else []
        counts = sorted({count for _, count in cells})
        wanted.append(cells)
        calls.append(
            _call(
                study,
                trial,
                trial.fold.train,
                test=trial.fold.test,
                order=orders[k][: counts[-1]],
                counts=counts,
                classifier=trial.classifier,
            )
        )
    scores = study.map(tasks.score, calls, "Classifying")
    return [
        _outcome(
            trial.fold,
            by_count[call["counts"].index(count)],
            **trial.tags,
            classifier=trial.classifier,
            count_rule=rule,
            n_features=count,
        )
        for trial, cells, call, by_count in zip(trials, wanted, calls, scores, strict=True)
        for rule, count in cells
    ]


def run_model(
    study: Study,
    folds: list[Fold],
    name: str,
    model: BaseEstimator,
    features: np.ndarray | None = None,
    **tags: object,
) -> list[Outcome]:
    """Cross-validate an estimator that does all of its own learning inside `fit`.

    A model that chooses among candidates also yields "name: candidate" for each of them.
    """
    calls = []
    for fold in folds:
        seeded = clone(model)
        if "random_state" in seeded.get_params(deep=False):
            seeded.set_params(random_state=fold_seed(study, fold))
        calls.append(
            {
                "rows": fold.train,
                "labels": fold.y[fold.train],
                "test": fold.test,
                "model": seeded,
                "features": features,
            }
        )
    return [
        _outcome(fold, scores, model=name if candidate is None else f"{name}: {candidate}", **tags)
        for fold, result in zip(folds, study.map(tasks.fit_and_score, calls, name), strict=True)
        for candidate, scores in result.items()
    ]


def _call(study: Study, trial: Trial, rows: np.ndarray, **arguments: object) -> dict:
    # A task is handed the labels of the rows it may learn from, and no others.
    return {
        "rows": rows,
        "labels": trial.fold.y[rows],
        "seed": trial.seed,
        "balanced": study.balanced,
        **arguments,
    }


def _outcome(fold: Fold, scores: np.ndarray, **tags: object) -> Outcome:
    return Outcome({**tags, **fold.tags}, fold.test, fold.y[fold.test], scores)
