"""Table 12: five-fold accuracy within each site."""

from dataclasses import replace

import numpy as np
import pandas as pd

from asdlib.evaluation.metrics import at_best_count, pool, tally
from asdlib.evaluation.protocols import Trial, nested, published, run_trials
from asdlib.evaluation.rankers import TeacherStudent
from asdlib.evaluation.study import Fold, Study
from asdlib.experiments.tables import published_trials
from asdlib.names import CLASSIFIERS

SITE_FOLDS = 5


def usable_sites(study: Study, folds: list[Fold]) -> list[str]:
    """Sites that keep two subjects of each group to learn from in every fold."""
    cohort = study.cohort
    return [
        site
        for site in sorted(set(cohort.sites.tolist()), key=str.casefold)
        if all(
            np.bincount(cohort.y[fold.train[cohort.sites[fold.train] == site]], minlength=2).min()
            >= 2
            for fold in folds
        )
    ]


def within(study: Study, fold: Fold, site: str) -> Fold:
    """The part of a pooled fold that belongs to one site."""
    train, test = (rows[study.cohort.sites[rows] == site] for rows in (fold.train, fold.test))
    return replace(fold, train=train, test=test, tags={"site": site, **fold.tags})


def within_sites(study: Study, trials: list[Trial], sites: list[str]) -> list[Trial]:
    """Keep each trial's pooled ranking and count, but fit and score one site at a time."""
    local = [
        replace(trial, fold=within(study, trial.fold, site)) for site in sites for trial in trials
    ]
    return [trial for trial in local if len(trial.fold.test)]


def site_table(study: Study) -> dict[str, pd.DataFrame]:
    """Rank edges and choose their count on the pooled sites, then classify within each site."""
    folds, ranker = study.folds(SITE_FOLDS, by_site=True), TeacherStudent(study.recipe)
    best = at_best_count(tally(run_trials(study, published_trials(study))), ["classifier"])
    trials = [
        trial
        for name, count in best.groupby("classifier", sort=False)["n_features"].first().items()
        for trial in published(study, folds, ranker, [name], [count])
    ]
    if not study.sample:
        trials += nested(study, folds, ranker, CLASSIFIERS)
    outcomes = run_trials(study, within_sites(study, trials, usable_sites(study, folds)))
    by_fold = tally(outcomes).assign(count_rule="chosen")
    return {"table_12": pool(by_fold), "site_folds": by_fold}
