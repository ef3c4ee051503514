"""The tangent model in several folds at once, and its refits on permuted residuals."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from sklearn.utils import check_array

from asdlib.evaluation.folds import Fold
from asdlib.evaluation.runner import Arrays
from asdlib.evaluation.tasks import Lesson
from asdlib.method.training import one_core
from asdlib.models.ridge import TEST_ALPHA, Ridge, penalised_inverses
from asdlib.models.tangent import TangentClassifier
from asdlib.models.tangent_space import Space

FEWEST_IN_REFERENCE, LEAST_SHARE = 40, 1 / 3


@dataclass(frozen=True, eq=False)
class Batch:
    """What some folds share."""

    reference: np.ndarray | None  # rows in all their training sets; None for a fold on its own
    design: np.ndarray | None  # to regress out, for the adjusted scores
    targets: np.ndarray | None  # the real residuals and the permuted ones


def make_batches(
    folds: list[Fold], n_rows: int, design: np.ndarray | None, targets: np.ndarray | None
) -> list[Batch]:
    """Each fold's batch."""
    return [
        batch
        for reference, length in _share(folds, n_rows)
        for batch in [Batch(reference, design, targets)] * length
    ]


def _share(folds: list[Fold], n_rows: int) -> Iterator[tuple[np.ndarray | None, int]]:
    """Halve each repeat's folds until enough subjects train in all of a run of them.

    Yields those subjects' rows, and the length of the run.
    """
    for _, repeat in groupby(folds, lambda fold: fold.repeat):
        run = list(repeat)
        uses = np.array([np.bincount(np.r_[f.train, f.test], minlength=n_rows) for f in run])
        trains = np.bincount(np.concatenate([fold.train for fold in run]), minlength=n_rows)
        common = np.flatnonzero(trains == len(run))
        if len(run) == 1:
            yield None, 1
        elif uses.max() == 1 and len(common) >= max(FEWEST_IN_REFERENCE, LEAST_SHARE * n_rows):
            yield common, len(run)
        else:
            yield from _share(run[: len(run) // 2], n_rows)
            yield from _share(run[len(run) // 2 :], n_rows)


def score(
    model: TangentClassifier, batch: Batch, splits: list[tuple[Lesson, np.ndarray]], X: np.ndarray
) -> Arrays:
    """What `tasks.score` gives for each lesson and its test rows, with its position in the names.

    The embedding never sees a label, so it serves every column of the targets.
    """
    first, first_test = splits[0]
    rows: np.ndarray | slice = slice(None)
    reference, places = batch.reference, [(lesson.rows, test) for lesson, test in splits]
    if reference is None:  # its rows may repeat, as in a bootstrap
        rows = np.r_[first.rows, first_test]
        reference = np.arange(len(first.rows))
        places = [(reference, len(reference) + np.arange(len(first_test)))]
    inputs = check_array(first.inputs(X, rows), dtype=[np.float64, np.float32])
    frees = [np.ones((len(inputs), 1)), *([] if batch.design is None else [batch.design[rows]])]
    found: list[dict] = [{"n_features": inputs.shape[1]} for _ in splits]
    with one_core():
        fits = [
            [Ridge(train, test, lesson.labels, free, lesson.families) for free in frees]
            for (lesson, _), (train, test) in zip(splits, places, strict=True)
        ]
        features = Space(model.space).fit_transform(inputs, reference)
        alphas = max((plain.alphas for plain, *_ in fits), key=len)
        for alpha, inverse in penalised_inverses(features, alphas):
            for ridges, (lesson, test), arrays in zip(fits, splits, found, strict=True):
                for ridge in ridges:
                    ridge.offer(alpha, inverse)
                if alpha == TEST_ALPHA and batch.targets is not None:
                    scores = ridges[-1].refit(inverse, batch.targets[lesson.rows])
                    arrays["agreement"] = _agreement(scores, batch.targets[test])
    for (plain, *adjusted), arrays in zip(fits, found, strict=True):
        scores = plain.scores - plain.threshold(model.balanced)
        arrays |= {"scores": scores, "predicted": scores > 0}
        for ridge in adjusted:
            scores = ridge.scores - ridge.threshold()
            arrays |= {"candidate_names": ["adjusted"], "candidates": [scores]}
    return {f"{name} {k}": np.array(each[name]) for k, each in enumerate(found) for name in each}


def _agreement(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each column's sum of score times target, with the scores scaled to a mean square of 1."""
    return (scores * targets).sum(axis=0) / np.sqrt(np.square(scores).mean(axis=0)).clip(1e-30)


def by_split(found: Arrays) -> list[Arrays]:
    """The arrays of `score`, for each of its splits."""
    splits: dict[int, Arrays] = {}
    for key, values in found.items():
        name, position = key.split()
        splits.setdefault(int(position), {})[name] = values
    return [splits[position] for position in sorted(splits)]
