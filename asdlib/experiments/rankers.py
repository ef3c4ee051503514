"""Does the teacher-student ranking beat ordinary ones?"""

from collections.abc import Sequence

import pandas as pd

from asdlib.evaluation import rankers
from asdlib.evaluation.inference import compare_to
from asdlib.evaluation.metrics import Outcome, pool, tally
from asdlib.evaluation.protocols import nested, run_trials
from asdlib.evaluation.study import Fold, Study
from asdlib.experiments.common import (
    COUNTS,
    METHOD,
    NO_SELECTION,
    QUICK,
    REPEATS,
    final_rows,
    unselected,
)

RANKERS: dict[str, rankers.Ranker] = {
    METHOD: QUICK,
    "random edges": rankers.at_random,
    "F-test": rankers.by_f_test,
    "ridge weights": rankers.by_ridge,
    "L1": rankers.by_l1,
    "recursive elimination": rankers.by_elimination,
}


def ranker_outcomes(
    study: Study,
    folds: list[Fold],
    chosen: dict[str, rankers.Ranker],
    counts: Sequence[int] = (),
    classifier: str = "LR",
) -> list[Outcome]:
    """Each ranker, and no selection, under `nested` on the same folds."""
    trials = [
        trial
        for name, ranker in chosen.items()
        for trial in nested(study, folds, ranker, [classifier], counts, selection=name)
    ]
    return run_trials(study, trials + unselected(study, folds, classifier, selection=NO_SELECTION))


def compare_rankers(study: Study) -> dict[str, pd.DataFrame]:
    """Six rankings and no selection, with paired tests against the paper's."""
    folds = tally(
        ranker_outcomes(study, study.units(study.folds(repeats=REPEATS)), RANKERS, COUNTS)
    )
    tables = {"rankers": pool(folds), "ranker_folds": folds}
    if not study.sample:
        tables["ranker_tests"] = compare_to(final_rows(folds), "selection", METHOD)
    return tables
