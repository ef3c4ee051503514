"""Where the published accuracy comes from."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from asdlib.evaluation.metrics import COUNTED, at_best_count, pool, tally
from asdlib.evaluation.protocols import Trial, nested, published, run_trials
from asdlib.evaluation.rankers import TeacherStudent
from asdlib.evaluation.study import Study
from asdlib.experiments.common import COUNTS, QUICK, REPEATS
from asdlib.method.forward import CANDIDATE_COUNTS, usable_counts

PUBLISHED_PERMUTATIONS, NESTED_PERMUTATIONS = 100, 20


def permuted(
    study: Study, protocol: Callable[..., list[Trial]], n_permutations: int
) -> list[Trial]:
    """A whole protocol, ranking included, on labels shuffled within site."""
    return [
        trial
        for k in study.units(range(n_permutations))
        for trial in protocol(
            study, study.folds(y=study.permuted_labels(k)), QUICK, counts=COUNTS, permutation=k
        )
    ]


def permutations(study: Study) -> dict[str, pd.DataFrame]:
    """What each protocol reports when there is nothing to find."""
    trials = permuted(study, published, PUBLISHED_PERMUTATIONS)
    if not study.sample:
        trials += permuted(study, nested, NESTED_PERMUTATIONS)
    table = pool(tally(run_trials(study, trials)))
    return {
        "permutations": table[
            ["protocol", "permutation", "classifier", "count_rule", "n_features", *COUNTED]
        ]
    }


def leaks(study: Study) -> dict[str, pd.DataFrame]:
    """Who the ranking saw, crossed with where the count was chosen; and two kinder readings."""
    counts = sorted({*COUNTS, *CANDIDATE_COUNTS})
    folds = study.units(study.folds(repeats=REPEATS))
    leaky = published(study, folds, QUICK, counts=counts, reading="everyone")
    trials = [replace(trial, chosen_on=trial.fold.train) for trial in leaky]
    trials += nested(study, folds, QUICK, counts=counts, reading="training fold")
    by_fold = tally(run_trials(study, trials))
    # Both rules pick from the same candidates, once per repeat, as a paper with one split would.
    candidates = by_fold[
        by_fold["n_features"].isin(usable_counts(CANDIDATE_COUNTS, study.cohort.X.shape[1]))
    ]
    peeked = [
        at_best_count(rows, ["reading"], "peeked") for _, rows in candidates.groupby("repeat")
    ]
    by_fold = pd.concat([by_fold, *peeked], ignore_index=True)
    tables = {"leaks": pool(by_fold), "leak_folds": by_fold}
    return tables if study.sample else tables | {"kinder": _kinder_readings(study)}


def _kinder_readings(study: Study) -> pd.DataFrame:
    """The teacher sees a training split, while the student still sees everyone."""
    folds, split = study.folds(), study.folds(5)[0]
    one_list = published(
        study,
        folds,
        TeacherStudent("quick", split.train),
        counts=COUNTS,
        reading="teacher on one 80% split",
    )
    outcomes = run_trials(study, one_list)
    seen = np.where(
        np.isin(np.arange(len(split.y)), split.train),
        "seen by the teacher",
        "unseen by the teacher",
    )
    by_subgroup = [part for outcome in outcomes for part in outcome.split("subjects", seen)]
    per_fold = [
        trial
        for fold in folds
        for trial in published(
            study,
            [fold],
            TeacherStudent("quick", fold.train),
            counts=COUNTS,
            reading="teacher on each training fold",
        )
    ]
    everyone = tally(outcomes + run_trials(study, per_fold)).assign(subjects="everyone")
    return pool(pd.concat([everyone, tally(by_subgroup)], ignore_index=True))
