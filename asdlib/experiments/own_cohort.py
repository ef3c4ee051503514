"""The book's experiments on a user's cohort, under `nested` alone."""

import numpy as np
import pandas as pd

from asdlib.data.cohort import Cohort
from asdlib.errors import InputError
from asdlib.evaluation.inference import compare_to
from asdlib.evaluation.metrics import pool, tally
from asdlib.evaluation.protocols import Trial, nested, run_trials
from asdlib.evaluation.rankers import TeacherStudent, by_f_test
from asdlib.evaluation.study import N_FOLDS, Fold, Study
from asdlib.experiments.common import COUNTS, METHOD, final_rows
from asdlib.experiments.confounds import leave_site_out, without_imaging
from asdlib.experiments.rankers import ranker_outcomes
from asdlib.experiments.sites import usable_sites, within_sites
from asdlib.experiments.stability import edge_frequencies, selections
from asdlib.method.forward import INNER_FOLDS

SITE_ALONE = "site alone"


def check_enough_subjects(cohort: Cohort) -> None:
    """Each of the ten folds should be able to hold someone from each group."""
    if (fewest := _smaller_group(cohort, np.arange(len(cohort.y)))) < N_FOLDS:
        unit = "subjects" if cohort.families is None else "unrelated families"
        raise InputError(
            f"{cohort.source}: the smaller group has {fewest} usable {unit}, and {N_FOLDS}-fold"
            f" cross-validation needs {N_FOLDS} in each. Add subjects, or see the ledger for who"
            " was left out."
        )


def analyse_cohort(
    study: Study, classifier: str = "LR", n_permutations: int = 0
) -> dict[str, pd.DataFrame]:
    """Accuracy on new people, baselines, stable edges, sites and an optional permutation test."""
    cohort, folds, ranker = study.cohort, study.folds(), TeacherStudent(study.recipe)
    by_fold = tally(
        ranker_outcomes(study, folds, {METHOD: ranker, "F-test": by_f_test}, COUNTS, classifier)
    )
    pooled = pool(by_fold, independent=cohort.independent_share)
    trials = nested(study, folds, ranker, [classifier])
    tables = {
        "performance": final_rows(pooled),
        "comparisons": compare_to(final_rows(by_fold), "selection", METHOD, "balanced_accuracy"),
        "sweep": pooled[pooled["count_rule"] == "fixed"],
        "folds": by_fold,
        "stable_edges": edge_frequencies(cohort, selections(study, trials)),
    }
    if len(set(cohort.sites)) > 1:
        tables |= _site_tables(study, folds, trials)
    if n_permutations:
        shuffled = [
            trial
            for k in range(n_permutations)
            for trial in nested(
                study, study.folds(y=study.permuted_labels(k)), ranker, [classifier], permutation=k
            )
        ]
        tables["permutations"] = pool(tally(run_trials(study, shuffled)))
    return tables


def _site_tables(study: Study, folds: list[Fold], trials: list[Trial]) -> dict[str, pd.DataFrame]:
    cohort, share = study.cohort, study.cohort.independent_share
    alone = without_imaging(study, folds, {SITE_ALONE: pd.DataFrame({"site": cohort.sites})})
    tables = {"site_alone": pool(tally(alone), independent=share)}
    usable = usable_sites(study, folds)
    if usable:
        tables["within_site"] = pool(
            tally(run_trials(study, within_sites(study, trials, usable))), independent=share
        )
    site_folds = study.site_folds()
    leavable = [fold for fold in site_folds if _smaller_group(cohort, fold.train) >= INNER_FOLDS]
    if leavable:
        tables["leave_site_out"] = leave_site_out(
            study, leavable, trials[0].ranker, trials[0].classifier
        )
    sites, left_out = (
        [fold.tags["site"] for fold in site_folds],
        {fold.tags["site"] for fold in leavable},
    )
    tables["sites"] = pd.DataFrame(
        {
            "site": sites,
            "cases": [cohort.y[fold.test].sum() for fold in site_folds],
            "comparison": [(1 - cohort.y[fold.test]).sum() for fold in site_folds],
            "within_site": [
                "run" if site in usable else "skipped: too small or one-sided" for site in sites
            ],
            "leave_site_out": [
                "run" if site in left_out else "skipped: too few subjects elsewhere"
                for site in sites
            ],
        }
    )
    return tables


def _smaller_group(cohort: Cohort, rows: np.ndarray) -> int:
    """The number of unrelated subjects in the smaller group of `rows`."""
    families = rows if cohort.families is None else cohort.families[rows]
    return min(len(set(families[cohort.y[rows] == label])) for label in (0, 1))
